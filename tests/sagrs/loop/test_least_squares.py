"""`least_squares` beside scipy: its arguments, and its standard errors."""

import numpy as np
import pytest
from scipy import optimize

import sagrs

TIMES = np.linspace(0, 4, 60)
READINGS = 2.5 * np.exp(-1.3 * TIMES) + 0.5 + np.random.default_rng(0).normal(0, 0.05, 60)
BOX = [(0, 5), (0.1, 10), (-1, 2)]


def decay(times, height, rate, level):
    return height * np.exp(-rate * times) + level


def residuals(x):
    return decay(TIMES, *x[:3]) - READINGS


def by_curve_fit(box=BOX):
    best, covariance = optimize.curve_fit(
        decay, TIMES, READINGS, [1, 1, 0], bounds=np.transpose(box)
    )
    return best, np.sqrt(covariance.diagonal())


def rounded(decimals):
    return lambda x: decay(TIMES, *x).round(decimals) - READINGS


def jittered(size):
    rng = np.random.default_rng(1)
    return lambda x: residuals(x) + rng.normal(0, size, 60)


@pytest.mark.parametrize("budget", [30, 70])
@pytest.mark.parametrize(("model", "amount"), [(rounded, 4), (rounded, 7), (jittered, 1e-4)])
def test_rounding_and_jitter_leave_the_standard_errors_as_curve_fit_has_them(model, amount, budget):
    fit = sagrs.least_squares(model(amount), BOX, x0=[1, 1, 0], budget=budget, seed=1)
    assert fit.stderr == pytest.approx(by_curve_fit()[1], rel=0.1)
    assert (fit.stderr_note, fit.active_mask.tolist()) == ("", [0, 0, 0])


def fit_through(settings, model, box):
    """The result of having evaluated these settings."""
    optimizer = sagrs.Optimizer(box, residuals=True)
    for x in settings:
        optimizer.add(x, model(x))
    return optimizer.result()


def closing_in(centre, count=40, nearest=1e-7):
    """Settings such as a search makes, each nearer to the centre than the last."""
    distances = np.geomspace(0.5, nearest, count)[:, None]
    return centre * (1 + distances * np.random.default_rng(0).uniform(-1, 1, (count, len(centre))))


@pytest.mark.parametrize("high", [10, 1e6, 1e12])
def test_the_width_of_the_bounds_does_not_matter(high):
    best, errors = by_curve_fit()
    far = np.random.default_rng(0).uniform(0, high, (8, 3))
    fit = fit_through([*far, *closing_in(best)], rounded(5), [(0, high)] * 3)
    assert fit.stderr == pytest.approx(errors, rel=0.05)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("unit", [1e-120, 1, 1e100])
def test_wild_results_and_the_residuals_unit_do_not_matter(unit):
    best, errors = by_curve_fit()
    wild = [[1, -rate, 0] for rate in (8, 15, 20, 28)]  # up to 1e48
    box = [(0, 5), (-30, 10), (-1, 2)]
    fit = fit_through([*wild, *closing_in(best)], lambda x: unit * residuals(x), box)
    assert fit.stderr == pytest.approx(errors, rel=0.05)
    assert fit.jac[:, 2] / unit == pytest.approx(1, rel=0.05)


@pytest.mark.parametrize(
    ("settings", "model", "reason"),
    [
        (closing_in(by_curve_fit()[0], count=4), residuals, "too few results"),
        (closing_in(by_curve_fit()[0])[-15:], jittered(1e-3), "too rough"),
        (closing_in(np.array([2, 1, 0.4]))[20:], residuals, "has not converged"),
    ],
)
def test_standard_errors_that_cannot_be_known_are_none_with_the_reason(settings, model, reason):
    fit = fit_through(settings, model, BOX)
    assert fit.stderr is None and fit.covariance is None and reason in fit.stderr_note


def test_a_parameter_on_its_bound_is_flagged():
    box = [(0, 2.2), *BOX[1:]]
    fit = sagrs.least_squares(residuals, box, x0=[1, 1, 0], budget=30, seed=1)
    exact = optimize.least_squares(residuals, [1, 1, 0], bounds=np.transpose(box))
    assert fit.active_mask.tolist() == exact.active_mask.tolist() == [1, 0, 0]
    assert fit.stderr_note == "x0 is on its upper bound"
    assert fit.stderr == pytest.approx(by_curve_fit(box)[1], rel=0.1)


@pytest.mark.parametrize("decimals", [15, 4])
def test_an_unused_parameter_spoils_no_other(decimals):
    fit = sagrs.least_squares(lambda x: rounded(decimals)(x[:3]), [*BOX, (0, 1)], budget=45, seed=1)
    assert fit.stderr == pytest.approx([*by_curve_fit()[1], np.inf], rel=0.1)


@pytest.mark.parametrize(
    "bounds",
    [
        np.array([[0, 1], [5, 9]]),
        [[0, 1], [5, 9]],
        ((0, 1), (5, 9)),
        [(0, 1), (5, 9)],
        (np.array([0, 1]), [5, 9]),
        (0, [5, 9]),
        np.array([0, 9]),
        optimize.Bounds([0, 1], [5, 9]),
    ],
)
def test_beside_a_start_bounds_are_scipys(bounds):
    def beyond(x):
        return x - [-3, 20]

    theirs = optimize.least_squares(beyond, [1, 6], bounds=bounds)
    ours = sagrs.least_squares(beyond, [1, 6], bounds=bounds, max_nfev=1)
    first, second = ours.space.variables.values()
    assert [first.low, second.high] == pytest.approx(theirs.x, abs=1e-6)
    assert ours.x.tolist() == [1, 6]


@pytest.mark.parametrize(
    ("x0", "bounds", "pairs"),
    [
        ([0.5, 2.5], ([0, 2], [1, 3]), [(0, 1), (2, 3)]),
        ([0.5, 2.5], (0, 3), [(0, 3), (0, 3)]),
        (0.5, (0, 3), [(0, 3)]),
        ([1, 2, 3], [(0, 1), (2, 3), (3, 4)], [(0, 1), (2, 3), (3, 4)]),
        (None, [(0, 1), (2, 3)], [(0, 1), (2, 3)]),
        (None, ([0, 2], [1, 3]), [(0, 1), (2, 3)]),
    ],
)
def test_other_forms_of_bounds(x0, bounds, pairs):
    result = sagrs.least_squares(lambda x: x, x0, bounds=bounds, budget=1)
    assert [(each.low, each.high) for each in result.space.variables.values()] == pairs


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bounds": ((0, 2), (1, 3))}, "two ways"),
        ({"x0": [1, 1], "bounds": [(0, 5), (0, 2)]}, r"\(lower, upper\), as in scipy"),
        ({"x0": [9, 1], "bounds": ([0, 0], [5, 5])}, "outside the bounds"),
        ({"space": BOX, "args": 2}, r"args=\(2,\)"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.least_squares(lambda x: x, **arguments)


def test_args_and_kwargs_reach_the_model_as_in_scipy():
    def model(x, data, *, scale):
        return scale * x[0] * TIMES - data

    given = {"bounds": (0, 3), "args": (READINGS,), "kwargs": {"scale": 2}}
    ours = sagrs.least_squares(model, [1], **given, max_nfev=10, seed=1)
    assert ours.x == pytest.approx(optimize.least_squares(model, [1], **given).x, rel=1e-4)


def test_complex_residuals_are_to_be_split():
    with pytest.raises(sagrs.InputError, match="real and imaginary parts"):
        sagrs.least_squares(lambda x: x - 1j, BOX, budget=5)
    with pytest.raises(sagrs.InputError, match="real and imaginary parts"):
        sagrs.least_squares(lambda x: {"error": x - 1j}, BOX, residuals="error", budget=5)


@pytest.mark.parametrize("x0", [[0.5, 2], np.array([0.5, 2]), 0.5])
def test_scipys_form_without_bounds_is_told_that_it_needs_them(x0):
    with pytest.raises(sagrs.InputError, match=r"needs finite bounds.*bounds=\(lower, upper\)"):
        sagrs.least_squares(lambda x: x - 1, x0)

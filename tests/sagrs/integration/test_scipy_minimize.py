import pickle

import numpy as np
import pytest
from scipy import optimize

import sagrs


def solve(budget=30, x0=(0, 0), options=(), **arguments):
    return optimize.minimize(
        lambda x, centre: float(np.sum((x - centre) ** 2)),
        x0,
        args=(1,),
        method=sagrs.scipy_method,
        options={"maxfev": budget, "seed": 1, **dict(options)},
        **{"bounds": optimize.Bounds(-2, 2), **arguments},
    )


def test_starts_at_x0_and_returns_an_optimize_result():
    result = solve(40)
    assert isinstance(result, optimize.OptimizeResult)
    assert (result.success, result.status, result.nfev) == (True, 0, 40)
    assert result.history[0].x.tolist() == [0, 0]
    assert result.x == pytest.approx([1, 1], abs=0.05)


@pytest.mark.parametrize(
    "constraint",
    [
        {"type": "ineq", "fun": lambda x, most: most - x.sum(), "args": (1,)},
        [optimize.LinearConstraint([1, 1], ub=1)],
        optimize.NonlinearConstraint(np.sum, -np.inf, 1),
    ],
)
def test_every_point_obeys_a_constraint_even_if_x0_does_not(constraint):
    result = solve(x0=(2, 2), constraints=constraint)
    assert max(trial.x.sum() for trial in result.history) <= 1
    assert result.fun == pytest.approx(0.5, abs=0.2)  # at (0.5, 0.5)


@pytest.mark.parametrize(
    ("constraint", "best"),
    [
        ({"type": "eq", "fun": lambda x: x @ x - 1}, [0.5**0.5] * 2),
        (optimize.LinearConstraint([[1, 2], [1, 0]], [1, -np.inf], [1, 0.4]), [0.4, 0.3]),
    ],
)
def test_an_equality_is_followed_to_its_optimum_and_the_result_pickles(constraint, best):
    result = pickle.loads(pickle.dumps(solve(25, constraints=constraint)))
    assert result.x == pytest.approx(best, abs=1e-3)
    if isinstance(constraint, dict):
        assert max(abs(constraint["fun"](trial.x)) for trial in result.history) <= 1e-6


@pytest.mark.parametrize("bounds", [[(-2, 2)], (-2, 2), np.array([[-2, 2]])])
@pytest.mark.parametrize("options", [{"maxiter": 3e0}, {"maxfun": 3, "maxiter": np.inf}])
def test_scipys_spellings_of_bounds_and_budgets(bounds, options):
    result = solve(bounds=bounds, options=options)
    assert (result.nfev, result.x.shape) == (3, (2,))


def test_both_kinds_of_callback():
    seen = []
    assert solve(5, callback=seen.append).x.tolist() == seen[-1].tolist()

    def stop(intermediate_result):
        if intermediate_result.nfev == 3:
            raise StopIteration

    assert solve(callback=stop).nfev == 3


def test_a_callback_that_stops_the_run_gives_scipys_status():
    def stop(x):
        raise StopIteration

    ours, theirs = solve(callback=stop), optimize.minimize(optimize.rosen, [0, 0], callback=stop)
    assert [ours[key] for key in ("status", "success", "message", "nfev")] == [
        99,
        False,
        theirs.message,
        1,
    ]
    assert (theirs.status, theirs.success) == (99, False)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"bounds": None}, "bounds"),
        ({"bounds": [(0, 1), (0, None)]}, "x1"),
        ({"bounds": [(0, 1)] * 3}, "2 variables, but bounds for 3"),
        ({"constraints": {"type": "less", "fun": sum}}, "none of scipy's"),
    ],
)
def test_refusals(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        solve(**arguments)


def test_a_study_tells_one_function_from_another(tmp_path):
    def drag(x, scale):
        return scale * x[0]

    def price(x, scale):
        return -scale * x[0]

    options = {"maxfev": 2, "study": tmp_path / "a.db"}
    shared = {"args": (2,), "bounds": [(0, 1)], "method": sagrs.scipy_method, "options": options}
    optimize.minimize(drag, [0.5], **shared)
    with pytest.raises(sagrs.StudyError, match="drag"):
        optimize.minimize(price, [0.5], **shared)
    options["maxfev"] = 3
    assert optimize.minimize(drag, [0.5], **shared).nfev == 3
    options["maxfev"] = 4
    edited = optimize.minimize(drag, [0.5], **shared | {"args": (3,)})
    assert [trial.outdated for trial in edited.history] == [True, True, True, False]
    assert edited.fun == 3 * edited.x[0]


def test_says_what_it_does_not_use():
    with pytest.warns(optimize.OptimizeWarning, match="ftol, tol"):
        assert solve(2, tol=1e-3, options={"ftol": 1e-9}).nfev == 2

import numpy as np
import pandas as pd
import pytest

from sagrs import Choice, InputError, Integer, Optimizer, Outcome, Permutation


def truth(a, kind):
    return np.sin(3 * a) + 2 * (kind == "q")


@pytest.fixture(scope="module")
def optimizer():
    optimizer = Optimizer({"a": (0, 1), "kind": Choice(["p", "q"])}, objectives={"yield": "max"})
    noise = np.random.default_rng(0)
    for a in np.linspace(0, 1, 20):
        for kind in "pq":
            outputs = {"yield": truth(a, kind), "cost": a + noise.normal(0, 0.1), "who": "me"}
            optimizer.add({"a": a, "kind": kind}, outputs | {"wave": [0, 5 * a]})
    return optimizer


def test_one_setting_gives_numbers_and_a_table_gives_arrays(optimizer):
    one = optimizer.predict({"a": 0.5, "kind": "q"})
    assert isinstance(one.mean, float)
    assert one.mean == pytest.approx(truth(0.5, "q"), abs=0.02)
    frame = pd.DataFrame({"kind": ["p", "q"], "a": [0.33, 0.5], "idea": ["x", "y"]})
    for settings in (frame, ["a=0.33,kind=p", {"a": 0.5, "kind": "q"}]):
        means = optimizer.predict(settings).mean
        assert means == pytest.approx([truth(0.33, "p"), one.mean], abs=0.02)


def test_any_output_is_predicted_with_the_deviation_of_a_new_reading(optimizer):
    cost = optimizer.predict("a=0.5,kind=p", output="cost")
    assert (cost.mean, cost.std) == pytest.approx((0.5, 0.1), abs=0.05)
    assert optimizer.predict("a=0.5,kind=p", "wave[1]").mean == pytest.approx(2.5, abs=0.05)


@pytest.mark.parametrize(
    ("output", "cause"),
    [("cots", "did you mean 'cost'"), ("who", "two numbers for who"), ("wave", r"wave\[0\]")],
)
def test_what_cannot_be_predicted_is_explained(optimizer, output, cause):
    with pytest.raises(InputError, match=cause):
        optimizer.predict("a=0.5,kind=p", output)


def test_the_model_follows_a_correction():
    optimizer = Optimizer([(0, 1)])
    for a in np.linspace(0, 1, 6):
        optimizer.add([a], 100 if a == 1 else a)
    assert optimizer.predict([1.0]).mean > 10
    optimizer.amend(6, 1)
    assert optimizer.predict([1.0]).mean == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(("direction", "penalty"), [("min", 1e9), ("max", -1e300), ("min", 9999)])
def test_a_penalty_does_not_bend_the_predictions(direction, penalty):
    optimizer = Optimizer({"a": (0, 1)}, objectives=[direction])
    for a in np.linspace(0, 1, 15):
        optimizer.add({"a": a}, penalty if a > 0.9 else truth(a, "p"))
    assert optimizer.predict({"a": 0.4}).mean == pytest.approx(truth(0.4, "p"), abs=0.02)


@pytest.mark.parametrize(("direction", "wild"), [("min", 731.5), ("max", -731.5)])
def test_an_outlier_is_named_and_does_not_bend_the_predictions(caplog, direction, wild):
    optimizer = Optimizer({"a": (0, 1)}, objectives=[direction])
    optimizer.add({"a": 0.9}, None)
    for i, a in enumerate(np.linspace(0, 1, 15)):
        optimizer.add({"a": a}, wild if i == 5 else truth(a, "p"))
    assert optimizer.predict({"a": 0.4}).mean == pytest.approx(truth(0.4, "p"), abs=0.02)
    assert "leave out trial 7," in caplog.text


@pytest.mark.parametrize("nullable", [False, True])
def test_a_studys_own_table_is_read_back_with_its_empty_cells(nullable):
    space = {"kind": Choice([None, "p"]), "n": Integer(1, 9, when="kind == 'p'"), "a": (0, 1)}
    optimizer = Optimizer(space, seed=1)
    for trial in (trials := optimizer.ask(8)):
        optimizer.tell(trial, trial.x["a"] + trial.x.get("n", 0))
    frame = optimizer.to_dataframe().convert_dtypes() if nullable else optimizer.to_dataframe()
    assert optimizer.predict(frame).mean == pytest.approx(optimizer.predict(trials).mean)
    offered = Optimizer(space).ask(8, among=frame)
    assert {repr(trial.x) for trial in offered} == {repr(trial.x) for trial in trials}


@pytest.mark.parametrize("limit", ["strength >= 5", "5 <= strength", "2 * strength > a + 9"])
@pytest.mark.parametrize(("wild", "expected"), [(9, 9), (-731.5, 1.05), (-1e9, 1.05)])
def test_only_a_reading_on_the_bad_side_of_a_limit_is_left_out(limit, wild, expected):
    optimizer = Optimizer({"a": (0, 1)}, constraints=limit)
    for i, a in enumerate(np.linspace(0, 1, 15)):
        optimizer.add({"a": a}, {"value": a, "strength": wild if i == 7 else 1 + a / 10})
    prediction = optimizer.predict({"a": 0.5}, "strength")
    spread = 4 * prediction.std if wild == expected else 0  # one high reading may pass for noise
    assert prediction.mean == pytest.approx(expected, abs=0.01 + spread)


def measured_from_40_to_120(function, bounds):
    optimizer = Optimizer({"heat": bounds})
    for heat in np.linspace(40, 120, 12):
        optimizer.add({"heat": heat}, function(heat))
    return optimizer


@pytest.mark.parametrize("bounds", [(40, 120), (0, 200), (70, 90)])
@pytest.mark.parametrize("surrogate", [None, "rbf", "polynomial"])
def test_a_line_goes_on_beyond_the_data_with_growing_doubt(bounds, surrogate):
    optimizer, heats = measured_from_40_to_120(lambda h: h / 2, bounds), [45, 20, 120, 130, 160]
    prediction = optimizer.predict([{"heat": heat} for heat in heats], surrogate=surrogate)
    assert prediction.mean == pytest.approx(np.divide(heats, 2), abs=1)
    assert prediction.std[2] < 0.1 < 2 < prediction.std[3] < prediction.std[4] / 3


@pytest.mark.parametrize("bounds", [(40, 120), (0, 200)])
@pytest.mark.parametrize(
    "curve",
    [
        lambda h: (h - 85) ** 2,
        lambda h: np.sin(h / 25),
        lambda h: h / (30 + h),
        lambda h: np.exp(h / 40),
        lambda h: min(h, 125),
    ],
)
def test_the_doubt_beyond_the_data_covers_a_curve_that_bends_there(curve, bounds):
    heats = [20, 130, 160]
    prediction = measured_from_40_to_120(curve, bounds).predict([{"heat": h} for h in heats])
    assert (np.abs(prediction.mean - list(map(curve, heats))) < 2.5 * prediction.std).all()


def test_only_the_variable_that_lies_outside_is_extrapolated(optimizer):
    prediction = optimizer.predict([f"a={a},kind={kind}" for kind in "pq" for a in (1.1, -0.1)])
    expected = [truth(a, kind) for kind in "pq" for a in (1.1, -0.1)]
    assert prediction.mean == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_stopped_trial_counts_with_its_forecast(sign):
    optimizer = Optimizer([(0, 1)], maximize=sign < 0)
    for a in np.linspace(0, 1, 15):
        curve = sign * (4 * a**2 + 1 / np.arange(1, 11))
        early = Outcome(curve=curve[:3], stopped=True)
        optimizer.add([a], Outcome(curve[-1], curve=curve) if a < 0.3 else early)
    assert optimizer.predict([0.9]).mean == pytest.approx(sign * (4 * 0.9**2 + 0.1), abs=0.02)


@pytest.mark.parametrize("count", [1, 5, 3000])
def test_a_calibrations_cost_is_the_sum_of_its_modelled_residuals(count):
    def residuals(x):
        times = np.linspace(1, 2, count)
        return x[0] * np.exp(-x[1] * times) - 2 * np.exp(-times)

    optimizer, rng = Optimizer([(0, 5), (0, 2)], residuals=True), np.random.default_rng(0)
    for x in optimizer.space.decode_all(optimizer.space.sample(25, rng)):
        optimizer.add(x, residuals(x))
    settings = [*rng.uniform([0, 0], [5, 2], (200, 2)), np.array([2.0, 1])]
    costs = np.array([residuals(x) @ residuals(x) / 2 for x in settings])
    prediction = optimizer.predict(settings)
    assert prediction.mean.min() >= 0 and prediction.mean[-1] < 1e-3 * costs.mean()
    assert np.median(np.abs(prediction.mean / (costs + 1e-9) - 1)) < 0.05
    assert np.mean(np.abs(prediction.mean - costs) < 2 * prediction.std) > 0.9


def test_the_deviation_of_a_noisy_cost_is_that_of_its_readings():
    optimizer, rng = Optimizer([(0, 4)], residuals=True, noisy=True), np.random.default_rng(0)
    for a in np.linspace(0, 4, 200):
        optimizer.add([a], a + rng.normal(0, 0.1, 4))
    prediction = optimizer.predict([3.0])
    assert prediction.mean == pytest.approx(4 * 3**2 / 2, abs=0.3)
    assert prediction.std == pytest.approx(2 * 3 * 0.1, rel=0.35)


def test_a_penalty_in_one_objective_leaves_the_trial_out_of_every_model():
    optimizer = Optimizer([(0, 1)], objectives={"a": "min", "b": "min"})
    for x in np.linspace(0, 1, 21):
        optimizer.add([x], {"a": 1e9, "b": 0} if 0.4 < x < 0.6 else {"a": x, "b": 2 - x})
    assert optimizer.predict([0.5], "b").mean == pytest.approx(1.5, abs=0.01)


def test_results_that_lack_a_later_objective_still_teach_the_others(tmp_path):
    optimizer = Optimizer([(0, 1)], objectives={"a": "min"}, study=tmp_path / "s.db")
    for x in np.linspace(0, 1, 9):
        optimizer.add([x], {"a": x**2} | ({"b": 1} if x == 0 else {}))
    both = Optimizer([(0, 1)], objectives={"a": "min", "b": "min"}, study=tmp_path / "s.db")
    assert both.predict([0.7], "a").mean == pytest.approx(0.49, abs=0.01)


def test_doubt_also_grows_for_a_number_beside_a_permutation():
    optimizer = Optimizer({"heat": (40, 120), "order": Permutation(list("abcd"))})
    for x in optimizer.space.decode_all(optimizer.space.sample(30, np.random.default_rng(0))):
        optimizer.add(x, x["heat"] / 2 + x["order"].index("a"))
    prediction = optimizer.predict([{"heat": heat, "order": list("abcd")} for heat in (80, 160)])
    assert prediction.mean == pytest.approx([40, 80], abs=3)
    assert prediction.std[1] > 3 * prediction.std[0]

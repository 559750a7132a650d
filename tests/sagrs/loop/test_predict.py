import numpy as np
import pandas as pd
import pytest

from sagrs import Choice, InputError, Integer, Optimizer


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

import pytest

from sagrs import Choice, Fixed, Mixture, Optimizer, Real, Rows, Subset


def test_the_best_row_outside_the_bounds_is_named():
    study = Optimizer({"ratio": (0.5, 2.5), "heat": (20, 80)}, maximize=True)
    for ratio, heat, value in [(1, 30, 60), (2.508, 40, 98), (2.508, 90, 70), (0.4, 50, 10)]:
        study.add({"ratio": ratio, "heat": heat}, value)
    study.add({"ratio": 3, "heat": 30}, None)
    assert study.left_out.describe() == {
        "trials": [2, 3, 4],
        "reasons": {"ratio is outside 0.5 to 2.5": [2, 3, 4], "heat is outside 20 to 80": [3]},
        "better": [2, 3],
    }
    assert "trial 2 has 98, at ratio=2.508, heat=40" in dict(study.left_out.facts())["better"]
    study.change_space({"ratio": (0, 3), "heat": (20, 90)})
    assert not study.left_out
    assert (study.left_out.facts(), study.best.value) == ([], 98)


@pytest.mark.parametrize(
    ("before", "value", "after", "reason"),
    [
        (Real(20, 80), 60, Fixed(40), "v is not 40"),
        (Real(20, 80), 60, Real(40, 40), "v is not 40"),
        (Real(0, 1), 0, Real(0.1, 1, log=True), "v is outside 0.1 to 1"),
        (Choice(["a", "b"]), "b", Fixed("a"), "v is not a"),
        (Choice(["a", "b", "c"]), "c", Choice(["a", "b"]), "v is not among those offered"),
        (Subset(3), [0, 1, 2], Subset(3, size=1), "v is not among those offered"),
        (Rows({"n": [1, 2, 3]}), {"n": 3}, Rows({"n": [1, 2]}), "v is not among those offered"),
        (
            Mixture(["a", "b"]),
            {"a": 0.9, "b": 0.1},
            Mixture({"a": (0, 0.5), "b": (0, 1)}),
            "v has a share outside its bounds",
        ),
    ],
)
def test_each_kind_of_variable_says_why(before, value, after, reason):
    study = Optimizer({"v": before, "w": (0, 1)})
    study.add({"v": value, "w": 0.5}, 1)
    study.change_space({"v": after, "w": (0, 1)})
    assert study.best is None
    assert study.left_out.describe() == {"trials": [1], "reasons": {reason: [1]}, "better": [1]}


def test_a_broken_rule_is_named_and_a_function_sees_nothing_out_of_bounds():
    def small(x):
        assert x[0] <= 1
        return bool(x[0] < 0.8)

    study = Optimizer([(0, 1), (0, 1)], rules=["x0 < x1", small])
    for x in [(0.1, 0.2), (0.3, 0.2), (0.9, 1), (2, 0)]:
        study.add(x, 1)
    assert study.left_out.reasons == {
        "x0 is outside 0 to 1": [4],
        "the rule x0 < x1 is broken": [2],
        "the rule small is broken": [3],
    }
    assert study.left_out.better == []


def test_only_a_feasible_trial_that_the_front_does_not_dominate_is_better():
    study = Optimizer([(0, 1)], objectives={"a": "max", "b": "min"}, constraints="c <= 0")
    results = [(0, 5, 5, 0), (1, 1, 1, 0), (2, 4, 6, 0), (3, 3, 2, 0), (4, 9, 0, 1), (5, 6, 9, 0)]
    for x, *outputs in results:
        study.add([x], dict(zip("abc", outputs, strict=True)))
    assert [trial.number for trial in study.left_out.better] == [6, 4]


def test_a_pinned_variable_does_not_hide_that_other_results_were_feasible():
    study = Optimizer({"heat": (20, 80), "dose": (0, 1)}, constraints="sag <= 1")
    study.add({"heat": 60, "dose": 0.5}, {"value": 3, "sag": 0})
    study.add({"heat": 40, "dose": 0.5}, {"value": 1, "sag": 2})
    study.change_space({"heat": Fixed(40), "dose": (0, 1)})
    result = study.result()
    assert result.message == "nothing within the bounds and rules was feasible"
    assert "heat is not 40 in trial 1" in repr(result)
    assert "trial 1 has 3, at heat=60" in repr(result)

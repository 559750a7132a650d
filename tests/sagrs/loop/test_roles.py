"""`minimize` with named outputs, constraints, residuals and several objectives."""

import math
from collections import namedtuple
from dataclasses import make_dataclass

import numpy as np
import pandas as pd
import pytest

import sagrs

LINE = [(0, 1)]
ROLES = {"objectives": {"yield": "max"}, "constraints": ["impurity <= 0.5"]}


def reactor(x):
    return {"yield": x[0], "impurity": x[0] ** 2, "operator": "A"}


def test_the_best_is_feasible_and_every_output_is_kept():
    result = sagrs.minimize(reactor, LINE, budget=20, seed=1, **ROLES)
    assert math.sqrt(0.5) - 0.02 < result.fun <= math.sqrt(0.5)
    assert all(trial.outputs == reactor(trial.x) for trial in result.history)


@pytest.mark.parametrize(
    ("roles", "cause", "evaluations"),
    [
        ({}, "which of yield", 1),
        (ROLES | {"objectives": {"yeild": "max"}}, "'yield'", 1),
        (ROLES | {"constraints": ["impurty <= 0.5"]}, "'impurity'", 1),
        (ROLES | {"constraints": ["heat <= 0.5"]}, "'heat'", 5),
    ],
)
def test_a_wrong_name_stops_the_run_and_loses_no_result(tmp_path, roles, cause, evaluations):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.minimize(reactor, LINE, study=tmp_path / "s.db", **roles)
    trials = sagrs.load_study(tmp_path / "s.db", **ROLES).trials
    assert [trial.value for trial in trials] == [trial.x[0] for trial in trials]
    assert len(trials) == evaluations


@pytest.mark.parametrize("name", ["yield", "impurity"])
@pytest.mark.parametrize("bad", ["absent", "n/a", None, math.nan, [1, 2]])
def test_an_output_that_is_no_number_in_some_trials_is_never_the_best(name, bad):
    def fun(x):
        outputs = {"yield": x[0], "impurity": 0, "cost": 3}
        if x[0] > 0.5:
            outputs[name] = bad
        return {key: value for key, value in outputs.items() if value != "absent"}

    result = sagrs.minimize(fun, LINE, x0=[[1], [0.2], [0.9]], budget=3, **ROLES)
    assert (result.fun, result.nfev) == (0.2, 3)
    assert [trial.outputs["cost"] for trial in result.history] == [3] * 3


@pytest.mark.parametrize(("bad", "cause"), [([0, 0], "2 residuals"), ([0, math.nan, 0], "nan")])
def test_bad_residuals_fail_their_trial(bad, cause):
    starts = [[0], [1], [0.5]]
    result = sagrs.minimize(
        lambda x: bad if x[0] == 1 else [1, 2, x[0]], LINE, x0=starts, budget=3, residuals=True
    )
    assert cause in result.history[1].error
    assert result.fun == 2.5


class TwoEnds:
    space, objectives = LINE, ("min", "max")

    def __call__(self, x):
        return x[0], min(x[0], 0.5)


def test_a_plugin_declares_its_objectives_and_stall_follows_the_front():
    seen, starts = [], [[0.2], [0.6], [0.9], [0.1], [0.7], [0.8], [0.3]]
    result = sagrs.minimize(TwoEnds(), x0=starts, stall=2, callback=seen.append)
    assert [len(progress.front) for progress in seen] == [1, 2, 2, 3, 3, 3]
    assert [trial.x[0] for trial in result.front] == [0.1, 0.2, 0.6]
    assert tuple(seen[-1].fun) == result.best.values


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"target": 1}, "one objective"),
        ({"maximize": True}, "not both"),
        ({"objectives": ["min", "up"]}, "'up'"),
    ],
)
def test_what_suits_one_objective_is_refused_beside_several(tmp_path, options, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.minimize(TwoEnds(), study=tmp_path / "s.db", **options)
    assert not list(tmp_path.iterdir())


def test_the_wrong_number_of_values_says_what_to_write(tmp_path):
    with pytest.raises(sagrs.InputError, match=r"objectives=\['min', 'min'\]"):
        sagrs.minimize(lambda x: (1, 2), LINE, study=tmp_path / "s.db")
    assert sagrs.load_study(tmp_path / "s.db", objectives=["min", "min"]).best.values == (1, 2)
    with pytest.raises(sagrs.InputError, match="3 numbers"):
        sagrs.minimize(lambda x: (1, 2), LINE, objectives=["min"] * 3)


def test_one_of_several_objectives_may_be_a_variable(tmp_path):
    space, study = {"hours": (1, 9), "heat": (0, 1)}, tmp_path / "s.db"
    sagrs.minimize(
        lambda x: {"yield": x["hours"] - x["heat"]},
        space,
        objectives={"yield": "max"},
        budget=3,
        study=study,
    )
    optimizer = sagrs.Optimizer(space, objectives={"yield": "max", "hours": "min"}, study=study)
    optimizer.write_sheet(sheet := tmp_path / "w.csv", optimizer.ask())
    header, row = sheet.read_text("utf-8-sig").splitlines()
    assert header == "trial,hours,heat,yield,note"
    sheet.write_text(f"{header}\n{row[:-1]}20,\n")
    optimizer.read_sheet(sheet)
    assert [t.values for t in optimizer.trials] == [
        (t.outputs["yield"], t.x["hours"]) for t in optimizer.trials
    ]
    assert optimizer.front[0].number == 4


@pytest.mark.parametrize(
    "kind", [namedtuple("Both", "cost gain"), make_dataclass("Both", ["cost", "gain"])]
)
def test_a_results_fields_are_taken_by_name(kind):
    optimizer = sagrs.Optimizer([(0, 1)], objectives={"gain": "max", "cost": "min"})
    assert optimizer.add([0.5], kind(cost=1, gain=2)).values == (2, 1)


def test_residuals_may_be_a_series_and_a_masked_one_does_not_count():
    optimizer = sagrs.Optimizer([(0, 1)], residuals=True)
    assert optimizer.add([0.5], pd.Series([3.0, 4.0])).value == 12.5
    assert optimizer.add([0.6], np.ma.masked_equal([1.0, -9999, 3], -9999)).value == 5
    with pytest.raises(sagrs.InputError, match="earlier results have 2"):
        optimizer.add([0.7], np.ma.masked_equal([1.0, -9999], -9999))


def test_a_study_that_stopped_at_two_unnamed_values_goes_on_once_they_are_named(tmp_path):
    def run(**roles):
        return sagrs.minimize(
            lambda x: (x[0], -x[0]), [(0, 1)], budget=3, study=tmp_path / "s.db", **roles
        )

    with pytest.raises(sagrs.InputError, match="--min NAME"):
        run()
    assert run(objectives={"a": "min", "b": "min"}).success


def test_a_result_that_calls_itself_infeasible_is_not_passed_over(caplog):
    optimizer = sagrs.Optimizer([(0, 1)])
    for x in (0.1, 0.2):
        optimizer.add([x], {"value": 1, "feasible": False})
    assert caplog.text.count('"feasible == true"') == 1
    assert optimizer.add([0.5], {"value": 1, "constraints": [2, -1]}).constraints == (2, -1)


def test_a_constraint_may_name_a_choice():
    def beam(x):
        return {"value": -x["width"], "mass": 3 * x["width"]}

    space = {"width": (1, 5), "metal": sagrs.Choice(["steel", "alu"])}
    result = sagrs.minimize(
        beam, space, constraints="metal == 'alu' or mass <= 9", budget=14, seed=1
    )
    for trial in result.history:
        assert trial.feasible == (trial.x["metal"] == "alu" or trial.x["width"] <= 3)
    assert result.x == {"width": pytest.approx(5, abs=0.3), "metal": "alu"}
    with pytest.raises(sagrs.InputError, match="'alu'"):
        sagrs.Optimizer(space, constraints="metal == 'allu' or mass <= 9")


@pytest.mark.parametrize("metals", [["steel", "alu", "brass"], ["steel", "brass"]])
def test_a_study_takes_a_new_option_together_with_a_constraint_on_it(tmp_path, metals):
    def opened(metals, constraint):
        space = {"metal": sagrs.Choice(metals)}
        return sagrs.Optimizer(space, constraints=constraint, study=tmp_path / "beam.db")

    opened(["steel", "alu"], "metal == 'alu' or mass <= 9")
    optimizer = opened(metals, "metal == 'brass' or mass <= 9")
    added = [optimizer.add({"metal": m}, {"value": 1, "mass": 10}) for m in ("steel", "brass")]
    assert [trial.feasible for trial in added] == [False, True]


def test_least_squares_takes_scipys_name_for_the_budget():
    assert sagrs.least_squares(lambda x: x - 0.3, LINE, max_nfev=4).nfev == 4


def test_least_squares_refuses_two_budgets():
    with pytest.raises(sagrs.InputError, match="budget or max_nfev"):
        sagrs.least_squares(lambda x: x - 0.3, LINE, max_nfev=4, budget=5)


@pytest.mark.parametrize(
    "dose",
    [
        sagrs.Real(0, 1, when="heat > 0.5"),
        sagrs.Choice([1, None]),
        sagrs.Choice(["low", "high"]),
        sagrs.Permutation(3),
    ],
)
def test_a_variable_that_is_not_always_a_number_is_no_objective(dose):
    with pytest.raises(sagrs.InputError, match="'dose' is a variable that is not a number"):
        sagrs.Optimizer({"heat": (0, 1), "dose": dose}, objectives={"yield": "max", "dose": "min"})


TIMES = np.linspace(0, 1, 9)
GAPPY = np.where(np.isin(np.arange(9), [1, 4, 5]), np.nan, 2 * TIMES + TIMES**2)


@pytest.mark.parametrize("name", [None, "misfit"])
@pytest.mark.parametrize("workers", [1, 2])
def test_masked_residuals_are_left_out(name, workers):
    times, data = TIMES, np.ma.masked_invalid(GAPPY)

    def misfit(x):
        residuals = x[0] * times + x[1] - data
        return {name: residuals} if name else residuals

    options = {"residuals": name, "workers": workers, "budget": 14, "seed": 1}
    result = sagrs.least_squares(misfit, [(-5, 5)] * 2, **options)
    assert result.x == pytest.approx(np.ma.polyfit(times, data, 1), abs=1e-3)
    assert len(result.fun) == 6


def test_a_masked_objective_is_no_number_and_neither_are_residuals_that_are_all_masked():
    both = sagrs.Optimizer([(0, 1)], objectives=["min", "min"])
    assert both.add([0.5], np.ma.masked_equal([1.0, 2], 1)).state == "failed"
    fit = sagrs.Optimizer([(0, 1)], residuals=True)
    assert fit.add([0.5], np.ma.masked_all(3)).state == "failed"


def test_the_second_result_with_nan_at_the_same_places_stops_the_run():
    with pytest.raises(sagrs.InputError, match=r"residuals\[1, 4, 5\].*masked_invalid") as caught:
        sagrs.least_squares(lambda x: x[0] * TIMES - GAPPY, [(0, 5)], budget=20)
    assert caught.value.result.nfev == 2


@pytest.mark.parametrize(("starts", "gaps"), [([0, 3, 4], GAPPY), ([3, 4, 0], TIMES * np.nan)])
def test_nan_that_a_setting_causes_is_only_a_failure(starts, gaps):
    def misfit(x):
        return x[0] * TIMES - (gaps if x[0] > 2 else TIMES)

    assert sagrs.least_squares(misfit, [(0, 5)], x0=[[x] for x in starts], budget=5).nfev == 5


def test_complex_results_are_to_be_split():
    with pytest.raises(sagrs.InputError, match="real and imaginary"):
        sagrs.least_squares(lambda x: x[0] * TIMES + 1j, [(0, 1)])


def test_an_exact_equation_on_a_real_variable_or_a_fraction_is_refused():
    with pytest.raises(sagrs.InputError, match="tolerance"):
        sagrs.Optimizer({"a": (0, 1)}, constraints="a == 1")
    assert sagrs.Optimizer({"a": sagrs.Real(0, 1, step=0.5)}, constraints="a == 0.5").ask()
    with pytest.raises(sagrs.InputError, match="tolerance") as caught:
        sagrs.minimize(lambda x: {"value": 1, "n": 2.5}, [(0, 1)], constraints="n == 3")
    assert caught.value.result.nfev == 1


@pytest.mark.parametrize("seed", range(3))
def test_ties_are_broken_as_by_sorting_also_once_the_study_is_reopened(tmp_path, seed):
    roles = {"score": "max", "size": "then min"}
    optimizer, rows = sagrs.Optimizer([(0, 1)], objectives=roles, study=tmp_path / "s.db"), []
    for number, (score, size) in enumerate(
        np.random.default_rng(seed).integers(3, size=(12, 2)), 1
    ):
        optimizer.add([number / 10], {"score": score, "size": size})
        rows += [(-score, size, number)] * (number <= 10)  # the others lie outside the bounds
        assert optimizer.best.number == min(rows)[2]
    reopened = sagrs.load_study(tmp_path / "s.db")
    assert [trial.number for trial in reopened.ranking()] == [row[2] for row in sorted(rows)]
    assert reopened.result().best == optimizer.best

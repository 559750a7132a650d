"""`minimize` with named outputs, constraints, residuals and several objectives."""

import math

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

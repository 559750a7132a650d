import logging
import math
import random
import time
from functools import partial

import numpy as np
import pandas as pd
import pytest

import sagrs
from sagrs.evaluation.pool import Inline

BOX = [(-5, 5), (-5, 5)]


def bowl(x):
    return float((x[0] - 1) ** 2 + (x[1] + 2) ** 2)


class Counted:
    def __init__(self, function=bowl, interrupt_at=None):
        self.function, self.interrupt_at, self.calls = function, interrupt_at, []

    def __call__(self, x):
        self.calls.append(x.copy())
        if len(self.calls) == self.interrupt_at:
            raise KeyboardInterrupt
        return self.function(x)


def points(result):
    return [trial.x.tolist() for trial in result.history]


def test_finds_the_bottom_of_a_bowl():
    result = sagrs.minimize(bowl, bounds=BOX, budget=40, seed=1)
    assert result.x == pytest.approx([1, -2], abs=0.05)
    assert result.fun == bowl(result.x)


@pytest.mark.parametrize(
    ("budget", "options"),
    [
        (1, {}),
        (5, {"preset": "paper", "pool_size": 20, "population_size": 20}),
        (10, {"batch_size": 4}),
        (15, {"preset": "paper", "pool_size": 8, "batch_size": 4, "generations": 2}),
    ],
)
def test_never_one_call_over_the_budget(budget, options):
    fun = Counted()
    result = sagrs.minimize(fun, BOX, budget=budget, seed=1, **options)
    assert len(fun.calls) == result.nfev == len(result.history) == budget
    assert "budget" in result.message


def test_the_default_budget_counts_variables_not_coordinates():
    space = {"a": (0, 1), "b": sagrs.Choice(["p", "q", "r", "s"]), "c": sagrs.Fixed(1)}
    budgets = []
    sagrs.minimize(lambda x: 0, space, callback=lambda p: budgets.append(p.budget) or True)
    assert budgets == [200]


def test_a_finite_space_is_used_up():
    space = {"a": sagrs.Integer(0, 2), "b": sagrs.Integer(0, 2)}
    result = sagrs.minimize(lambda x: x["a"] + x["b"], space, budget=20, seed=1)
    assert len({tuple(trial.x.values()) for trial in result.history}) == result.nfev == 9
    assert "used up" in result.message


def test_starting_points_come_first():
    result = sagrs.minimize(bowl, BOX, x0=[[0, 0], [1, -2]], budget=4, seed=1)
    assert points(result)[:2] == [[0, 0], [1, -2]]


@pytest.mark.parametrize("sign", [1, -1])
def test_stops_at_the_first_value_that_reaches_the_target(sign):
    result = sagrs.minimize(
        lambda x: sign * bowl(x), BOX, maximize=sign < 0, target=sign * 0.5, seed=1
    )
    reached = [sign * trial.value <= 0.5 for trial in result.history]
    assert reached.index(True) == result.nfev - 1
    assert "target" in result.message


def test_an_infeasible_value_does_not_reach_the_target():
    result = sagrs.minimize(lambda x: sagrs.Outcome(0, [1]), BOX, target=1, budget=4, seed=1)
    assert result.nfev == 4
    assert not result.success


def test_stall_counts_from_the_last_improvement_across_a_resume(tmp_path):
    values = iter([5, 6, 4, 4, 7, 8, 9, 9])
    options = {"stall": 4, "seed": 1, "study": tmp_path / "s.db"}
    sagrs.minimize(lambda x: next(values), BOX, budget=5, **options)
    result = sagrs.minimize(lambda x: next(values), BOX, budget=20, **options)
    assert result.nfev == 7
    assert "no improvement" in result.message


def test_no_evaluation_starts_after_the_time_limit():
    result = sagrs.minimize(lambda x: time.sleep(0.3) or 1, BOX, max_time=0.25)
    assert result.nfev <= 1
    assert "time limit" in result.message


def test_the_callback_sees_each_trial_and_can_stop():
    seen = []
    result = sagrs.minimize(bowl, BOX, seed=1, callback=lambda p: seen.append(p) or p.nfev == 6)
    assert [p.trial.number for p in seen] == [1, 2, 3, 4, 5, 6]
    assert [p.fun for p in seen] == np.minimum.accumulate([p.trial.value for p in seen]).tolist()
    assert "callback" in result.message


@pytest.mark.parametrize("form", [np.float32, lambda v: np.array([v]), lambda v: (v,), int])
def test_accepts_the_usual_forms_of_a_number(form):
    assert sagrs.minimize(lambda x: form(3), BOX, budget=2).fun == 3


def test_an_objective_that_overwrites_its_argument_or_reseeds_changes_nothing():
    def unruly(x):
        value, x[:] = bowl(x), 0
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        return value

    runs = [sagrs.minimize(fun, BOX, budget=25, seed=1) for fun in (bowl, unruly)]
    assert points(runs[0]) == points(runs[1])


@pytest.mark.parametrize("bad", [lambda: math.nan, lambda: -math.inf, lambda: None, lambda: 1 / 0])
def test_failures_are_recorded_shown_and_never_best(bad, caplog):
    result = sagrs.minimize(lambda x: bad() if x[0] < 0 else bowl(x), BOX, budget=12, seed=1)
    failed = [trial for trial in result.history if trial.state == "failed"]
    assert failed == [trial for trial in result.history if trial.x[0] < 0] != []
    assert result.nfev == 12
    assert result.x[0] >= 0
    assert f"Trial {failed[0].number} failed" in caplog.text


def test_gives_up_with_the_first_error_and_its_traceback():
    def broken(x):
        raise KeyError(f"call {len(fun.calls)}")

    fun = Counted(broken)
    with pytest.raises(sagrs.EvaluationError, match=r"(?s)call 1'.*Traceback.*in broken") as caught:
        sagrs.minimize(fun, BOX, budget=100)
    assert len(fun.calls) == caught.value.result.nfev == 15


def test_a_callback_that_raises_loses_no_result():
    with pytest.raises(ZeroDivisionError) as caught:
        sagrs.minimize(bowl, BOX, callback=lambda progress: 1 / (3 - progress.nfev))
    assert caught.value.result.nfev == 3


def test_a_result_that_is_no_number_stops_only_a_run_that_never_worked():
    fun = Counted(lambda x: x)
    with pytest.raises(sagrs.InputError, match="one number"):
        sagrs.minimize(fun, BOX)
    assert len(fun.calls) == 1
    values = iter([1, "oops", 2])
    result = sagrs.minimize(lambda x: next(values), BOX, budget=3)
    assert [trial.state for trial in result.history] == ["complete", "failed", "complete"]


@pytest.mark.parametrize("workers", [1, 2])
def test_a_base_exception_passes_through(workers):
    class Finished(BaseException):
        pass

    def finish(x):
        raise Finished

    with pytest.raises(Finished):
        sagrs.minimize(finish, BOX, workers=workers)


@pytest.mark.parametrize("stop", [3, 12])
@pytest.mark.parametrize("options", [{}, {"batch_size": 4}])
def test_an_interrupted_study_ends_as_an_unbroken_one(tmp_path, caplog, stop, options):
    options = {"budget": 20, "seed": 1, **options}
    unbroken = sagrs.minimize(bowl, BOX, **options)
    options |= {"study": tmp_path / "s.db", "fingerprint": "whenever it is interrupted"}
    with pytest.raises(KeyboardInterrupt) as caught:
        sagrs.minimize(Counted(interrupt_at=stop), BOX, **options)
    assert caught.value.result.nfev == stop - 1

    fun = Counted()
    with caplog.at_level(logging.WARNING):
        assert points(sagrs.minimize(fun, BOX, **options)) == points(unbroken)
    assert len(fun.calls) == 21 - stop
    assert f"{stop - 1} of 20" in caplog.text
    assert sagrs.minimize(fun, BOX, **options | {"budget": 23}).nfev == 23
    assert len(fun.calls) == 24 - stop


def test_a_study_of_another_objective_is_refused(tmp_path):
    sagrs.minimize("ackley", BOX, budget=2, study=tmp_path / "s.db")
    with pytest.raises(sagrs.StudyError, match="ackley"):
        sagrs.minimize("schwefel", BOX, budget=4, study=tmp_path / "s.db")


def test_earlier_results_can_be_added_first():
    result = sagrs.minimize(bowl, BOX, budget=2, prepare=lambda study: study.add([1, -2], 0))
    assert (result.fun, result.nfev, len(result.history)) == (0, 2, 3)


def test_a_plugin_says_whether_it_is_maximised():
    class Hill:
        space, maximize = BOX, True

        def __call__(self, x):
            return -bowl(x)

    result = sagrs.minimize(Hill(), budget=5, seed=1)
    assert result.fun == max(trial.value for trial in result.history)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"budget": 0}, "budget"),
        ({"budget": 2.5}, "budget"),
        ({"stall": -1}, "stall"),
        ({"target": math.nan}, "target"),
        ({"max_time": "1h"}, "max_time"),
        ({"workers": 0}, "workers"),
        ({"executor": 4}, "executor"),
        ({"callback": True}, "callback"),
        ({"callback": lambda study, trial: None}, "callback"),
        ({"x0": pd.DataFrame([[1, 2], [3, 4]])}, "x0"),
        ({"maximize": "no"}, "True or False"),
        ({"space": {"a": (0, 1)}, "dim": 3}, "3 variables, but bounds for 1"),
        ({"space": {"loss": ["l1", "l2"]}}, "Choice"),
        ({"budgte": 5}, "did you mean 'budget'"),
        ({"timeout": 5}, "trial_timeout"),
        ({"bounds": BOX}, "not both"),
        ({"space": (0, 1)}, "pair"),
    ],
)
def test_bad_input_costs_no_evaluation_and_leaves_no_file(tmp_path, options, cause):
    fun = Counted()
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.minimize(fun, **{"space": BOX, "study": tmp_path / "s.db", **options})
    assert fun.calls == list(tmp_path.iterdir()) == []


def test_idle_workers_get_one_batch_once_every_result_that_waits_is_told(monkeypatch):
    asks, ask = [], sagrs.Optimizer.ask

    def watched(optimizer, *arguments, **options):
        pending, trials = len(optimizer.pending), ask(optimizer, *arguments, **options)
        asks.extend([(pending, len(trials))] if trials else [])
        return trials

    monkeypatch.setattr(sagrs.Optimizer, "ask", watched)
    sagrs.minimize(sum, [(0, 1)] * 2, budget=10, seed=1, executor=Inline(), workers=4)
    assert asks == [(0, 4), (0, 4), (0, 2)]


def test_under_noise_one_lucky_reading_does_not_meet_the_target():
    readings = [1.1, 0.9, 1.2, 0.8, 1.0, 1.15, 0.85, 0.55, 1.2, 1.1, 1.0, 0.9]
    for noisy, nfev in (False, 8), (True, 12):
        fun = partial(lambda x, values: next(values), values=iter(readings))
        assert (
            sagrs.minimize(fun, [(0, 1)], budget=12, target=0.6, noisy=noisy, seed=1).nfev == nfev
        )

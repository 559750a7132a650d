import math
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sagrs
from sagrs.evaluation.early_stopping import Curves
from sagrs.results.outputs import Outputs
from sagrs.results.trial import Trial

LINE, STEPS = [(0, 1)], 16
RISING = [[x] for x in np.linspace(0.1, 0.9, 8)]  # each is worse than those before


def after(curves, number):
    finished = [Trial(0, {}, "complete", curve=tuple(c), values=(c[-1],)) for c in curves]
    [rule] = Curves(Outputs(), finished).cutoffs_for(Trial(number, {}))
    return rule


def train(x):
    for step in range(1, STEPS + 1):
        yield x[0] + 1 / step


@pytest.mark.parametrize("sign", [1, -1])
def test_bad_trials_are_stopped_and_closed_and_never_have_a_value(sign):
    steps = []

    def counted(x):
        done = 0
        try:
            for done, loss in enumerate(train(x), 1):
                yield {"loss": sign * loss, "step": done}
        finally:
            steps.append(done)

    objectives = {"loss": "min" if sign > 0 else "max"}
    result = sagrs.minimize(counted, LINE, x0=RISING, budget=8, objectives=objectives)
    assert steps == [len(trial.curve) for trial in result.history]
    assert sum(steps) < 3 * STEPS
    for trial in result.history:
        whole = [sign * loss for loss in train(trial.x)]
        assert list(trial.curve) == whole[: len(trial.curve)]
        ended = ("complete", whole[-1]) if len(trial.curve) == STEPS else ("stopped", None)
        assert (trial.state, trial.value) == ended
    assert (result.nfev, result.best.outputs["step"], result.x[0]) == (8, STEPS, 0.1)


def test_a_resumed_run_stops_the_same_trials(tmp_path):
    whole = sagrs.minimize(train, LINE, x0=RISING, budget=8)
    for budget in (1, 4, 8):
        resumed = sagrs.minimize(train, LINE, x0=RISING, budget=budget, study=tmp_path / "s.db")
    assert resumed.history == whole.history


def test_workers_stop_trials_too():
    def local(x):  # sent by value, since a worker cannot import this module
        for step in range(1, STEPS + 1):
            yield x[0] + 1 / step

    result = sagrs.minimize(local, LINE, x0=RISING, budget=8, workers=2)
    assert "stopped" in {trial.state for trial in result.history}
    assert result.fun == 0.1 + 1 / STEPS


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_a_slow_starter_that_ends_best_is_found(seed):
    def slow_is_best(x):
        for step in range(1, STEPS + 1):
            yield (x[0] - 0.8) ** 2 + 3 * x[0] * (1 - step / STEPS)

    assert sagrs.minimize(slow_is_best, LINE, budget=25, seed=seed).fun < 0.01


@pytest.mark.parametrize("seed", range(3))
def test_a_slow_starter_is_found_although_its_curve_flattens(seed):
    def slow_is_best(x):
        for step in range(40):
            yield (1 - x[0]) / 2 + math.exp(-step * (0.98 - 0.9 * x[0]))

    best = sagrs.minimize(slow_is_best, LINE, budget=15, seed=seed).fun
    assert best == pytest.approx(0.0304, abs=0.005)


def test_a_curve_goes_on_while_it_falls_steadily_enough_to_end_best():
    rule = after([np.linspace(start, start - 1, STEPS) for start in range(2, 8)], 7)
    assert not rule.stop([20, 18, 16])
    assert not rule.stop([-20, -18, -16], sign=-1)
    assert rule.stop([20, 19.5, 19])
    assert rule.stop([30, 18, 16])


def test_more_go_on_where_early_ranks_have_misled():
    starts = np.arange(10.0)
    agreeing = [np.linspace(start, start, STEPS) for start in starts]
    crossing = [np.linspace(start, -start, STEPS) for start in starts]
    middling = [4.5] * 3
    assert after(agreeing, 10).stop(middling)
    assert not after(crossing, 10).stop(middling)


def test_a_curve_that_ends_is_finished_whatever_its_length():
    def uneven(x):
        for step in range(1, 1 + (STEPS if x[0] < 0.15 else 1 + int(x[0] * 5))):
            yield x[0] + 1 / step

    result = sagrs.minimize(uneven, LINE, x0=RISING[::-1], budget=8)
    assert result.fun == 0.1 + 1 / STEPS
    for trial in result.history:
        assert trial.value in (None, list(uneven(trial.x))[-1])


def test_infeasible_curves_stop_nothing():
    def limited(x):
        for loss in train(x):
            yield sagrs.Outcome(loss, [0.6 - x[0]])

    result = sagrs.minimize(limited, LINE, x0=RISING, budget=8)
    assert result.x[0] == min(x for [x] in RISING if x >= 0.6)


@pytest.mark.parametrize(
    ("values", "value", "error"),
    [
        ([], None, "yielded nothing"),
        ([3, 2, math.nan], None, "nan"),
        ([3, *[math.nan] * 3, 1], None, "nan at step 4"),
        ([3, 2, ZeroDivisionError], None, "ZeroDivisionError"),
        ([*[math.nan] * 5, 3, math.nan, 2], 2, None),
    ],
)
def test_a_curve_with_gaps(values, value, error):
    def steps(x):
        for each in values if x[0] == 0 else [9]:
            yield 1 / 0 if each is ZeroDivisionError else each

    trial = sagrs.minimize(steps, LINE, x0=[[0], [1]], budget=2).history[0]
    assert trial.value == value
    assert trial.error is None if error is None else error in trial.error


def test_what_a_generator_returns_is_its_result():
    def steps(x):
        yield from [3, 1, 2]
        return 1

    trial = sagrs.minimize(steps, LINE, budget=1).best
    assert (trial.value, trial.curve) == (1, (3, 1, 2))


def test_an_interrupt_passes_through_a_generator():
    def interrupted(x):
        yield 1
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sagrs.minimize(interrupted, LINE)


def test_residuals_are_not_taken_for_a_curve():
    with pytest.raises(sagrs.InputError, match="return a list"):
        sagrs.minimize(lambda x: (x[0] - y for y in range(3)), LINE, residuals=True)


@pytest.mark.skipif(os.name != "posix", reason="the program is a shell script")
def test_a_program_that_prints_its_progress_is_stopped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.sh").write_text(
        "for step in 9 8 7 6 5 4 3 2; do\n"
        "  echo epoch $step val_loss=0 loss=$1$step; [ $1 = 1 ] || sleep 600\n"
        "done"
    )
    program = sagrs.Program("sh train.sh {size}", value="loss", progress=True)
    space, starts = {"size": sagrs.Integer(1, 2)}, [{"size": 1}, {"size": 2}]
    with ThreadPoolExecutor(1) as executor:
        good, bad = sagrs.minimize(program, space, x0=starts, executor=executor).history
    assert (good.value, good.curve) == (12, tuple(range(19, 11, -1)))
    assert (bad.state, bad.value, bad.curve) == ("stopped", None, (29,))


def test_a_curve_that_misleads_about_the_returned_value_stops_little():
    def train(x):
        for epoch in range(STEPS):
            yield (x[0] - 0.3) ** 2 + 1 / (epoch + 1)  # a loss
        return 1 - (x[0] - 0.3) ** 2  # an accuracy

    result = sagrs.minimize(train, LINE, maximize=True, budget=20, seed=0)
    assert result.x[0] == pytest.approx(0.3, abs=0.03)


def test_curves_from_outside_the_present_bounds_stop_nothing(tmp_path):
    sagrs.minimize(train, LINE, x0=RISING, budget=8, study=tmp_path / "s.db")
    result = sagrs.minimize(train, [(0.5, 1)], x0=[0.55], budget=14, study=tmp_path / "s.db")
    assert result.history[8].state == "complete"
    assert result.fun <= 0.55 + 1 / STEPS
    assert "stopped" in {trial.state for trial in result.history[9:]}


@pytest.mark.parametrize("direction", ["min", "max"])
def test_curves_of_another_objective_stop_nothing_and_forecast_nothing(tmp_path, direction):
    def both(x):
        for loss in train(x):
            yield {"loss": loss, "other": (5 + loss - 2 * x[0]) * (1 if direction == "min" else -1)}

    options = {"study": tmp_path / "s.db", "seed": 1}
    sagrs.minimize(both, LINE, x0=RISING, budget=8, objectives={"loss": "min"}, **options)
    sagrs.load_study(tmp_path / "s.db", objectives={"other": direction}).amend(1, note="seen")
    result = sagrs.minimize(both, LINE, budget=18, **options)
    assert result.history[8].state == "complete"
    assert result.x[0] > 0.9


def test_curves_from_before_an_edit_stop_nothing(tmp_path):
    for floor, budget in (0, 8), (5, 14):

        def raised(x, floor=floor):
            yield from (floor + loss for loss in train(x))

        result = sagrs.minimize(raised, LINE, budget=budget, seed=1, study=tmp_path / "s.db")
    assert result.history[8].state == "complete"
    assert result.fun == 5 + result.x[0] + 1 / STEPS


def sized(x):
    """Any waste makes a trial worse than another of its size; with none, it is on the front."""
    for step in range(1, STEPS + 1):
        yield {"loss": 1 - x["size"] + x["waste"] + 1 / step, "bytes": x["size"]}


def in_order(x):
    yield from ((step["loss"], step["bytes"]) for step in sized(x))


def size_at_first(x):
    yield {"bytes": x["size"]}
    yield from ({"loss": step["loss"]} for step in sized(x))


def size_as_a_variable(x):
    yield from ({"loss": step["loss"]} for step in sized(x))


def size_at_last(x):
    yield from (losses := [step["loss"] for step in sized(x)])
    return losses[-1], x["size"]


def shrinking(x):
    for step, outputs in enumerate(sized(x), 1):
        yield outputs["loss"], x["size"] + (1 / step - 1 / STEPS) / 4


SIZED = {"size": (0, 1), "waste": (0, 3)}
TRADED = [(0.8, 0), (0.4, 0), (0.9, 2), (0.1, 0), (0.6, 2), (0.6, 0), (0.05, 2)]
STARTS = [dict(zip(SIZED, pair, strict=True)) for pair in TRADED]


@pytest.mark.parametrize("fun", [sized, in_order, size_at_first, size_as_a_variable])
def test_with_two_objectives_only_trials_that_cannot_join_the_front_are_stopped(fun):
    objectives = {"loss": "min", "size" if fun is size_as_a_variable else "bytes": "min"}
    result = sagrs.minimize(fun, SIZED, x0=STARTS, budget=7, objectives=objectives)
    assert [trial.number for trial in result.history if trial.state == "stopped"] == [3, 5]
    assert sorted(trial.number for trial in result.front) == [1, 2, 4, 6, 7]


@pytest.mark.parametrize(("fun", "stopped"), [(size_at_last, []), (shrinking, [3, 5])])
def test_a_trial_goes_on_while_its_other_objective_is_unknown_or_may_yet_win(fun, stopped):
    result = sagrs.minimize(fun, SIZED, x0=STARTS, budget=7, objectives=["min", "min"])
    assert [trial.number for trial in result.history if trial.state == "stopped"] == stopped
    assert sorted(trial.number for trial in result.front) == [1, 2, 4, 6, 7]


@pytest.mark.skipif(os.name != "posix", reason="the program is a shell script")
def test_a_program_with_two_objectives_is_stopped(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("train.sh").write_text(
        "echo speed=$(($1 == 2 ? 9 : 5))\n"
        "for step in 9 8 7 6 5 4 3 2; do\n"
        "  echo loss=$1$step; [ $1$step != 36 ] || sleep 600\n"
        "done"
    )
    program = sagrs.Program("sh train.sh {size}", progress=True)
    options = {
        "x0": [{"size": n} for n in (1, 2, 3)],
        "objectives": {"loss": "min", "speed": "max"},
    }
    history = sagrs.minimize(program, {"size": sagrs.Integer(1, 3)}, **options).history
    assert [trial.state for trial in history] == ["complete", "complete", "stopped"]

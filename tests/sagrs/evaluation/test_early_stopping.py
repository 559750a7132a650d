import math
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import sagrs
from sagrs.evaluation.early_stopping import cutoffs

LINE, STEPS = [(0, 1)], 16
RISING = [[x] for x in np.linspace(0.1, 0.9, 8)]  # each is worse than those before


def after(curves, number):
    return cutoffs(curves, [curve[-1] for curve in curves], [], number)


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

"""Limits on time and cost. The clock is a stand-in, which the objectives move."""

import random
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import numpy as np
import pytest
from deap import base, creator, tools

import sagrs
from sagrs.algorithms import eaSurrogate
from sagrs.loop import allowance

SPACE = {"a": (0.0, 1.0), "b": (0.0, 1.0), "size": (0.0, 1.0)}
LIMIT = {"cost": "euros", "max_cost": 300}


def priced(x):  # the size costs much, and gains nothing
    value = np.sin(9 * x["a"]) + (x["b"] - 0.3) ** 2
    return {"value": value, "euros": 100 ** x["size"]}


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    monkeypatch.setattr(allowance, "time", clock)
    return clock


def test_cheap_settings_are_preferred_and_the_limit_holds():
    result = sagrs.minimize(priced, SPACE, seed=1, budget=40, **LIMIT)
    costs = [trial.outputs["euros"] for trial in result.history]
    assert result.spent == pytest.approx(sum(costs))
    assert result.spent <= 300
    assert result.nfev > 2 * 300 / 21.5  # the mean cost over the space is 99 / ln 100
    assert result.fun < -0.99


def test_nothing_starts_that_cannot_end_in_time(clock):
    def timed(x):
        clock.now += (seconds := 10 * 10 ** x["size"])
        return sagrs.Outcome(priced(x)["value"], seconds=seconds)

    result = sagrs.minimize(timed, SPACE, seed=1, max_time=400)
    assert 380 < clock.now <= 400
    assert "too little is left of the time limit of 400 s" in result.message


def test_a_limit_that_cannot_bind_or_tell_settings_apart_changes_no_trial():
    def history(**limits):
        return sagrs.minimize(priced, SPACE, seed=1, budget=12, **limits).history

    assert history() == history(max_time=1000) == history(cost="euros", max_cost=1e4)


def test_only_a_limit_on_cost_lifts_the_default_budget(clock):
    def tick(x):
        clock.now += 1
        return {"value": x[0], "euros": 1}

    options = {"seed": 1, "preset": "plain-ga", "population_size": 60}
    assert sagrs.minimize(tick, [(0, 1)], max_time=110, **options).nfev == 100
    assert sagrs.minimize(tick, [(0, 1)], cost="euros", max_cost=110, **options).nfev == 110


def test_a_resumed_study_keeps_its_limit_and_counts_what_it_has_spent(tmp_path):
    def run(**limit):
        flat = lambda x: priced(x) | {"euros": 10}  # noqa: E731
        return sagrs.minimize(flat, SPACE, study=tmp_path / "s.db", seed=1, **limit)

    assert run(cost="euros", max_cost=65, budget=4).spent == 40
    assert run().spent == 60
    assert run(max_cost=80).message == "the limit of 80 euros is reached"
    assert run(max_cost=np.inf, budget=9).nfev == 9


def test_pending_trials_draw_on_what_is_left_and_imported_ones_do_not():
    optimizer = sagrs.Optimizer(SPACE, seed=1, cost="euros", max_cost=35)
    for size in 0.2, 0.8:
        optimizer.add({"a": size, "b": 0.5, "size": size}, {"value": size, "euros": 10})
    trials = optimizer.ask(8)
    assert len(trials) == 3
    assert (optimizer.ask(), optimizer.exhausted) == ([], None)
    for trial in trials:
        optimizer.tell(trial, priced(trial.x) | {"euros": 10})
    assert (optimizer.ask(), optimizer.spent) == ([], 30)
    assert "35 euros" in optimizer.exhausted


def test_workers_share_the_limit():
    with ThreadPoolExecutor(3) as pool:
        flat = lambda x: priced(x) | {"euros": 10}  # noqa: E731
        assert sagrs.minimize(flat, SPACE, executor=pool, cost="euros", max_cost=95).spent == 90


def test_a_cost_that_is_missing_or_impossible_counts_as_the_mean(caplog):
    optimizer = sagrs.Optimizer(SPACE, seed=1, **LIMIT)
    trials = optimizer.ask(6)
    for trial, euros in zip(trials, [{"euros": e} for e in (4, 8, 0, -1)] + [{}], strict=False):
        optimizer.tell(trial, {"value": 1} | euros)
    assert caplog.text.count("'euros' is missing or not above 0") == 3
    assert optimizer.spent == 5 * 6
    optimizer.tell(trials[5], sagrs.Outcome({"euros": 0}, error="it never started"))
    assert optimizer.spent == 6 * 4
    optimizer.tell(trials[4], {"euros": 12})
    assert optimizer.spent == 6 * 6


@pytest.mark.parametrize("outputs", [{"euro": 3}, {"euros": 0}, {"euros": "cheap"}])
def test_a_run_that_learns_no_cost_ends_at_once_and_keeps_its_result(outputs):
    with pytest.raises(sagrs.InputError, match="max_cost needs the output 'euros'") as error:
        sagrs.minimize(lambda x: {"value": 1} | outputs, SPACE, **LIMIT)
    assert (error.value.result.nfev, error.value.result.fun) == (1, 1)


@pytest.mark.parametrize(
    "limit", [{"cost": "euros"}, {"max_cost": 5}, LIMIT | {"max_cost": 0}, LIMIT | {"cost": 3}]
)
def test_half_a_limit_is_refused(limit):
    with pytest.raises(sagrs.InputError, match="max_cost"):
        sagrs.minimize(pytest.fail, SPACE, **limit)


def test_a_stopped_trial_costs_what_it_last_reported():
    def train(x):
        for step in range(1, 33):
            yield {"value": x["a"] + 1 / step, "euros": step}

    result = sagrs.minimize(train, SPACE, seed=1, budget=12, **LIMIT)
    assert "stopped" in {trial.state for trial in result.history}
    assert result.spent == pytest.approx(sum(len(trial.curve) for trial in result.history))


def test_quick_failures_do_not_attract_the_search():
    def brittle(x):
        return sagrs.Outcome({"euros": 0.01}, error="no") if x["a"] > 0.7 else priced(x)

    result = sagrs.minimize(brittle, SPACE, seed=1, budget=30, **LIMIT)
    assert sum(trial.state == "failed" for trial in result.history) < 0.3 * result.nfev


def test_the_cost_may_be_a_variable_or_the_measured_seconds():
    space = {"a": (0.0, 1.0), "runs": sagrs.Integer(1, 9)}
    result = sagrs.minimize(lambda x: x["a"], space, cost="runs", max_cost=30, seed=1)
    assert result.spent == pytest.approx(sum(trial.x["runs"] for trial in result.history))
    fit = sagrs.least_squares(
        lambda x: sagrs.Outcome(x - 0.3, seconds=2), [(0, 1)] * 2, cost="seconds", max_cost=15
    )
    assert (fit.nfev, fit.spent) == (7, 14)


@pytest.mark.parametrize("goals", [{"value": "min", "b": "max"}, {"value": 0.2}])
def test_a_front_or_a_target_under_a_constraint_and_noise_keeps_the_limit(goals):
    options = {"constraints": ["value <= 0.9"], "noisy": True, "cost": "euros", "max_cost": 150}
    result = sagrs.minimize(priced, SPACE, objectives=goals, seed=1, budget=14, **options)
    assert result.success
    assert result.spent <= 150


def test_a_deap_script_keeps_its_time(clock, monkeypatch):
    def evaluate(bits):
        clock.now += 1 + sum(bits[:5])
        return (sum(bits),)

    # Each evaluation is timed by the same clock.
    timer = SimpleNamespace(perf_counter=clock.monotonic)
    monkeypatch.setattr("sagrs.evaluation.function.time", timer)
    random.seed(1)
    creator.create("TimedFitness", base.Fitness, weights=(1.0,))
    creator.create("TimedBits", list, fitness=creator.TimedFitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", evaluate)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [creator.TimedBits(random.choices([0, 1], k=20)) for _ in range(10)]
    eaSurrogate(population, toolbox, budget=500, max_time=60, verbose=False)
    assert 50 < clock.now <= 61


def test_a_cost_that_is_a_variable_never_exceeds_the_limit():
    space = {"a": (0.0, 1.0), "runs": sagrs.Integer(1, 9)}
    optimizer = sagrs.Optimizer(space, cost="runs", max_cost=15, seed=1)
    trials = optimizer.ask(8) + optimizer.ask(8)
    assert 9 < sum(trial.x["runs"] for trial in trials) <= 15
    assert [trial.number for trial in trials] == list(range(1, len(trials) + 1))
    dear = sagrs.minimize(pytest.fail, space, cost="runs", max_cost=3, x0={"a": 0, "runs": 4})
    assert "too little is left" in dear.message
    with pytest.raises(sagrs.InputError, match="the cost 'size' is a variable that is not a"):
        sagrs.Optimizer({"size": sagrs.Choice(["S", "L"])}, cost="size", max_cost=3)


def test_a_failure_needs_no_cost(caplog):
    optimizer = sagrs.Optimizer(SPACE, **LIMIT)
    assert optimizer.tell(optimizer.ask()[0], {"value": np.nan}).state == "failed"
    assert not caplog.text


def test_any_time_limit_allows_a_first_trial():
    assert sagrs.minimize(priced, SPACE, max_time=1e-12).nfev == 1


@pytest.mark.parametrize(("pending", "room"), [(0, 3), (2, 1), (3, 0)])
def test_one_known_cost_stands_for_every_trial(pending, room):
    optimizer = sagrs.Optimizer([(0, 1)] * 5, cost="euros", max_cost=45, seed=1)
    optimizer.tell(optimizer.ask(1 + pending)[0], {"value": 1, "euros": 10})
    assert len(optimizer.ask(8)) == room

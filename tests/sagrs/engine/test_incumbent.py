"""The answer under noise, which the models judge on all the readings."""

import numpy as np
import pytest

import sagrs

LIMIT = {"objectives": {"gain": "max"}, "constraints": "size <= 110", "noisy": True}


def noisy_line(optimizer, rng, settings):
    """The gain rises with a, and so does the size, which passes its limit at 0.5."""
    for a in settings:
        optimizer.add(
            {"a": a}, {"gain": a + rng.normal(0, 0.02), "size": 100 + 20 * a + rng.normal()}
        )


@pytest.mark.parametrize("seed", range(5))
def test_one_lucky_reading_does_not_meet_a_limit(seed):
    optimizer = sagrs.Optimizer({"a": (0, 1)}, **LIMIT)
    noisy_line(optimizer, np.random.default_rng(seed), np.linspace(0, 1, 25))
    for size in 109.7, 114, 115, 113:
        optimizer.add({"a": 0.7}, {"gain": 0.7, "size": size})
    result = optimizer.result()
    assert 0.35 < result.x["a"] <= 0.5
    assert result.feasibility > 0.9
    assert abs(result.fun - result.x["a"]) < 3 * result.std["gain"] < 0.05
    assert "±" in repr(result) and "chance" in repr(result)


def test_there_is_no_answer_if_the_only_feasible_reading_is_lucky():
    optimizer = sagrs.Optimizer({"a": (0, 1)}, **LIMIT)
    for a, size in (0.7, 109.7), (0.7, 114), (0.7, 115), (0.7, 113), (0.9, 118):
        optimizer.add({"a": a}, {"gain": a, "size": size})
    result = optimizer.result()
    assert (result.x, result.front, result.success) == (None, [], False)
    assert "likely to meet" in result.message
    assert "trial 1: meets the limits only by its own reading" in repr(result)


def test_a_limit_on_a_variable_is_met_exactly():
    options = LIMIT | {"constraints": "n <= 5"}
    optimizer, rng = (
        sagrs.Optimizer({"n": sagrs.Integer(1, 9)}, **options),
        np.random.default_rng(0),
    )
    for n in [*range(1, 10)] * 2:
        optimizer.add({"n": n}, {"gain": n + rng.normal(0, 0.1)})
    result = optimizer.result()
    assert (result.x, result.feasibility) == ({"n": 5}, None)


@pytest.mark.parametrize("seed", range(3))
def test_a_lucky_reading_is_not_on_the_front(seed):
    rng = np.random.default_rng(seed)
    optimizer = sagrs.Optimizer([(0, 1)] * 2, objectives=["min", "min"], noisy=True)
    for a in np.linspace(0, 1, 12):
        for b in 0, 0.4, 0.8:  # only b = 0 is on the true front
            optimizer.add([a, b], np.array([a + b, 1 - a + b]) + rng.normal(0, 0.05, 2))
    for luck in -0.45, 0.1, 0.15, 0.2:
        optimizer.add([0.5, 0.4], [0.9 + luck, 0.9 + luck])
    front = optimizer.result().front
    assert len(front) > 6
    assert {trial.x[1] for trial in front} == {0}


@pytest.mark.parametrize("seed", range(3))
def test_a_noisy_search_ends_inside_its_limit(seed):
    rng = np.random.default_rng(seed)

    def objective(x):
        return sagrs.Outcome(-x.sum() + rng.normal(0, 0.05), [x @ x - 1 + rng.normal(0, 0.05)])

    result = sagrs.minimize(objective, [(0, 1)] * 3, noisy=True, budget=50, seed=seed)
    assert 0.8 < result.x @ result.x < 1.02

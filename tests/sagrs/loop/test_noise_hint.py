"""A result points out undeclared noise only if readings at nearly one setting disagree."""

import numpy as np
import pytest

import sagrs

LINE = [(0, 1)]


def test_noise_that_was_not_declared_is_named_with_an_estimate():
    noise, optimizer = np.random.default_rng(0), sagrs.Optimizer(LINE, maximize=True)
    for a in noise.random(30).repeat(2):
        optimizer.add([a], 10 - (a - 0.5) ** 2 + noise.normal())
    result = optimizer.result()
    assert result.noise == pytest.approx({"deviation": 1, "estimate": 10}, abs=0.5)
    assert result.fun > 11
    assert "--noisy" in repr(result)


@pytest.mark.parametrize("name", ["ackley", "rastrigin", "schaffer"])
@pytest.mark.parametrize("dim", [3, 5])
def test_a_rugged_function_is_not_called_noisy(name, dim):
    rugged = sagrs.load_objective(name, dim)
    assert sagrs.minimize(lambda x: rugged(x), rugged.space, budget=30, seed=1).noise is None


@pytest.mark.parametrize(("change", "noisy"), [(0, False), (0.5, True)])
def test_a_second_reading_tells_the_finest_ripples_from_noise(change, noisy):
    optimizer = sagrs.Optimizer(LINE)
    for a in np.random.default_rng(0).random(60) / 100:
        optimizer.add([a], np.sin(1e9 * a))
    optimizer.replicate(1, optimizer.trials[0].value + change)
    assert bool(optimizer.result().noise) == noisy

"""The first few dozen trials: the design, the global search and its hand-over."""

from collections import Counter

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import sagrs
from sagrs.engine.training import training_rows
from sagrs.results.observations import Observations


def origins(trials):
    return [trial.origin for trial in trials]


@pytest.mark.parametrize("count", [4, 8, 13])
def test_a_first_batch_uses_options_evenly_and_repeats_nothing(count):
    space = {"a": sagrs.Choice(range(8)), "b": sagrs.Choice([*"xyz"]), "c": sagrs.Choice([0, 1])}
    batch = sagrs.Optimizer(space, seed=count, noisy=True).ask(count)
    assert len({tuple(trial.x.values()) for trial in batch}) == count
    for name, variable in space.items():
        uses = Counter(trial.x[name] for trial in batch)
        assert len(uses) == min(count, len(variable.options))
        assert max(uses.values()) - min(uses.values()) <= 1


def test_a_first_batch_covers_an_option_that_a_rule_makes_rare():
    space = {"kind": sagrs.Choice(["a", "b"]), "x": (0, 1)}
    optimizer = sagrs.Optimizer(space, rules=lambda p: p["kind"] == "a" or p["x"] < 0.1, seed=1)
    assert Counter(trial.x["kind"] for trial in optimizer.ask(4)) == {"a": 2, "b": 2}


def test_only_the_first_noisy_batch_is_blind_and_later_ones_are_spread():
    optimizer, rng = sagrs.Optimizer([(0, 1)] * 4, seed=1, noisy=True), np.random.default_rng(0)
    means = []
    for week in range(4):
        batch = optimizer.ask(8)
        points = np.array([trial.x for trial in batch])
        assert [trial.predicted is None for trial in batch] == [week == 0] * 8
        assert pdist(points).min() > 0.03
        means.append(np.mean(values := ((points - 0.85) ** 2).sum(axis=1)))
        for trial, value in zip(batch, values, strict=True):
            optimizer.tell(trial, value + rng.normal(0, 0.05))
    assert means[-1] < means[0] / 3


@pytest.mark.parametrize("seed", range(3))
def test_under_noise_the_better_of_two_far_apart_options_wins(seed):
    rng = np.random.default_rng(seed)

    def cost(p):
        floor, best = {"narrow": (0, 0.9), "wide": (0.3, 0.15)}[p["kind"]]
        return floor + 4 * (p["x"] - best) ** 2 + rng.normal(0, 0.15)

    space = {"kind": sagrs.Choice(["wide", "narrow"]), "x": (0, 1)}
    assert sagrs.minimize(cost, space, budget=45, seed=seed, noisy=True).x["kind"] == "narrow"


@pytest.mark.parametrize("residuals", [None, True])
def test_three_of_twelve_ingredients_are_found(residuals):
    names, recipe = [f"i{k}" for k in range(12)], np.zeros(12)
    recipe[[1, 6, 10]] = 0.4, 0.7, 0.55

    def misses(p):
        each = np.array([*p.values()]) - recipe
        return each if residuals else each @ each / 2

    result = sagrs.minimize(
        misses,
        dict.fromkeys(names, (0, 1)),
        rules=" + ".join(f"({name} > 0)" for name in names) + " <= 3",
        budget=45,
        seed=1,
        residuals=residuals,
    )
    assert result.fun < 0.05  # one wrong ingredient costs 0.08 or more


def test_a_trace_of_an_ingredient_does_not_take_up_a_place():
    space = sagrs.Space(dict.fromkeys("abc", (0, 1)), "(a > 0) + (b > 0) + (c > 0) <= 2")
    assert space.snap(np.array([[0.5, 1e-11, 0.25]])).tolist() == [[0.5, 0, 0.25]]


def test_three_variables_among_a_hundred_are_found_and_refined():
    def cost(x):
        return 3 * (x[7] - 0.3) ** 2 + (x[40] - 0.9) ** 2 + 2 * (x[81] - x[7] - 0.4) ** 2

    assert sagrs.minimize(cost, [(0, 1)] * 100, budget=75, seed=1, target=1e-3).fun <= 1e-3


def test_the_best_row_of_a_table_is_found_early():
    rng = np.random.default_rng(0)
    effects = {name: dict(zip("abcdefgh", rng.normal(size=8), strict=True)) for name in "pqr"}
    rows = [{"p": p, "q": q, "r": r} for p in "abcdefgh" for q in "abcdefgh" for r in "abcdefgh"]

    def cost(x):
        return sum(effects[name][option] for name, option in x["row"].items())

    result = sagrs.minimize(cost, {"row": sagrs.Rows(rows)}, budget=40, seed=1)
    assert result.fun == pytest.approx(sum(min(own.values()) for own in effects.values()))


@pytest.mark.parametrize("skew", ["decades", "outliers"])
def test_the_best_row_is_found_among_skewed_features(skew):
    units = np.random.default_rng(0).random((1000, 3))
    cells = 1e4**units if skew == "decades" else units + 100 * np.eye(1000, 3)
    costs = ((units - [0.2, 0.4, 0.3]) ** 2).sum(axis=1)
    rows = sagrs.Rows(dict(zip("abc", cells.T, strict=True)) | {"cost": costs}, features=[*"abc"])
    runs = [
        sagrs.minimize(lambda x: x["row"]["cost"], {"row": rows}, budget=25, seed=seed)
        for seed in range(3)
    ]
    assert np.median([run.fun for run in runs]) == costs.min()


def test_refining_starts_early_in_a_bowl_and_late_where_the_best_is_on_bounds():
    def first_local(centre):
        result = sagrs.minimize(
            lambda x: ((x - centre) ** 2).sum(), [(0, 1)] * 4, budget=30, seed=1
        )
        return [*origins(result.history), "local"].index("local")

    assert first_local(0.4) <= 9 < first_local(np.array([0.4, 2, -1, 2]))


def test_results_at_other_values_of_a_fixed_number_guide_the_first_suggestion():
    optimizer = sagrs.Optimizer({"a": (0, 1), "load": sagrs.Fixed(5.0)}, seed=1)
    for a in np.linspace(0, 1, 6):
        for load in 1, 2, 10:
            optimizer.add({"a": a, "load": load}, (a - 0.7) ** 2 - load / 100)
    [trial] = optimizer.ask()
    assert trial.x["a"] == pytest.approx(0.7, abs=0.12)


def test_a_space_is_called_used_up_only_when_it_is():
    space = [sagrs.Integer(0, 19)] * 4
    result = sagrs.minimize(
        lambda x: x.sum(), space, rules=lambda x: x.sum() <= 2, budget=30, seed=1
    )
    assert result.nfev == 15


def test_stopped_curves_are_forecast_by_those_that_went_on():
    curves = {0: [5, 4, 3, 1], 1: [7, 6], 2: [9], 3: [np.nan]}
    values = np.array([[1], [np.nan], [np.nan], [np.nan]])
    observations = Observations(
        np.eye(4), values, np.empty((4, 0)), np.empty((0, 4)), curves=curves
    )
    forecast = training_rows(observations)
    assert forecast.values == pytest.approx([1, 3, 5, np.nan], nan_ok=True)
    assert np.isnan(observations.values[1:]).all()


def test_stopped_trials_teach_the_model():
    def train(x):
        for step in range(1, 31):
            yield ((x - 0.8) ** 2).sum() + 1 / step

    result = sagrs.minimize(train, [(0, 1)] * 3, x0=[[0.7] * 3], budget=19, seed=1)
    later = [trial for trial in result.history[4:] if trial.state == "stopped"]
    assert len(later) > 5
    assert set(origins(later)) <= {"global", "local"}
    assert result.fun < 0.02 + 1 / 30

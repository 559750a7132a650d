"""The default engine, on problems whose answers are known in closed form."""

import itertools
import sys
from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from scipy.stats import special_ortho_group

import sagrs

SQUARE = [(-2, 3)] * 2


def bowl(x):
    return float(((x - 0.7) ** 2).sum())


def banana(x):
    return float(100 * (x[1] - x[0] ** 2) ** 2 + (1 - x[0]) ** 2)


def points(result):
    return np.array([trial.x for trial in result.history])


def test_a_rotated_narrow_valley_is_solved_in_few_evaluations():
    axes = special_ortho_group.rvs(5, random_state=1) * np.geomspace(1, 300, 5)
    result = sagrs.minimize(
        lambda x: (((x - 1.3) @ axes) ** 2).sum(), [(-5, 5)] * 5, budget=150, seed=1, target=1e-8
    )
    assert result.fun <= 1e-8


@pytest.mark.parametrize(("factor", "offset"), [(1, 0), (1e-18, 0), (1e18, 0), (1, 1e6)])
def test_the_values_units_do_not_matter(factor, offset):
    result = sagrs.minimize(lambda x: factor * banana(x) + offset, SQUARE, budget=90, seed=1)
    assert banana(result.x) < 1e-6


def test_the_variables_units_do_not_matter():
    scales = np.array([1e-9, 1e9])
    result = sagrs.minimize(
        lambda x: banana(x / scales), scales[:, None] * SQUARE, budget=90, seed=1
    )
    assert result.fun < 1e-6


@pytest.mark.parametrize("dim", [1, 4])
def test_an_optimum_in_a_corner_is_hit_exactly(dim):
    result = sagrs.minimize(lambda x: bowl(x - 9), [(1, 2)] * dim, budget=12 * dim, seed=1)
    assert result.x.tolist() == [2] * dim


def test_a_tilted_valley_that_runs_into_a_bound():
    # With x0 held at its bound of 0, the least of 50 (x1 - 0.5)² + 1 lies at x1 = 0.5.
    def valley(x):
        return 50 * (x[1] - 0.5 - x[0]) ** 2 + (x[0] + 1) ** 2

    assert sagrs.minimize(valley, [(0, 1)] * 2, budget=40, seed=1).fun == pytest.approx(1, abs=1e-8)


@pytest.mark.parametrize("name", ["bohachevsky", "ackley", "schwefel"])
def test_the_papers_objectives_are_solved_off_centre(name):
    errors = [
        sagrs.minimize(f"{name},shift=0.03", budget=200, seed=seed, target=1e-6).fun
        for seed in range(3)
    ]
    assert np.median(errors) <= 1e-6


@pytest.mark.parametrize("objective", [lambda x: 3.0, lambda x: round(bowl(x))])
def test_constants_and_plateaus_get_their_budget_of_different_points(objective):
    result = sagrs.minimize(objective, SQUARE, budget=50, seed=1)
    assert len(np.unique(points(result), axis=0)) == 50
    assert result.fun == objective(np.full(2, 0.7))


def test_one_enormous_value_does_not_spoil_the_search():
    calls = itertools.count()
    result = sagrs.minimize(
        lambda x: 1e38 if next(calls) == 2 else bowl(x), SQUARE, budget=45, seed=1
    )
    assert result.fun < 1e-6


@pytest.mark.parametrize("surrogate", ["gp", "rbf", "polynomial"])
def test_it_learns_to_keep_out_of_the_half_that_fails(surrogate):
    def half(x):  # the slope leads into the failures
        return None if x[0] > 0.5 else bowl(x - 1)

    result = sagrs.minimize(half, [(-2, 3)] * 3, budget=90, seed=1, surrogate=surrogate)
    # Finding the edge takes failures just beyond it, as a bisection does, but few farther out.
    assert np.mean([trial.x[0] > 0.8 for trial in result.history]) < 0.2
    assert result.fun < 1.2**2 + 0.15


def test_a_measured_constraint_is_followed_to_the_optimum():
    def on_a_disc(x):
        return sagrs.Outcome(x.sum(), constraints=[x @ x - 1])

    result = sagrs.minimize(on_a_disc, SQUARE, budget=60, seed=1)
    assert result.fun == pytest.approx(-np.sqrt(2), abs=1e-3)


def test_a_rule_is_followed_to_the_optimum():
    space = {"x": (0, 3), "y": (0, 3)}
    result = sagrs.minimize(
        lambda p: (p["x"] - 2) ** 2 + (p["y"] - 2) ** 2,
        space,
        rules="x * y <= 2",
        budget=60,
        seed=1,
    )
    assert result.fun == pytest.approx(2 * (2 - np.sqrt(2)) ** 2, abs=2e-3)


def test_integers_and_choices_are_settled_with_the_reals():
    space = {"a": (0, 1), "n": sagrs.Integer(0, 30), "c": sagrs.Choice(["p", "q", "r", "s"])}

    def cost(x):
        return (x["a"] - 0.3) ** 2 + (x["n"] - 22) ** 2 / 100 + 0.2 * (x["c"] != "r")

    result = sagrs.minimize(cost, space, budget=70, seed=1)
    assert (result.x["n"], result.x["c"]) == (22, "r")
    assert result.fun < 1e-4


@pytest.mark.parametrize("seed", [3, 7])
def test_numbers_that_were_refined_under_one_option_serve_the_others(seed):
    space = {"x": (0, 1), "y": (0, 1), "z": (0, 1), "c": sagrs.Choice(["p", "q", "r"])}

    def cost(s):
        valley = (
            16 * (s["x"] + s["y"] - 1.1) ** 2 + (s["x"] - 0.3) ** 2 + 4 * (s["z"] - s["y"]) ** 2
        )
        return np.log1p(valley + {"p": 0.2, "q": 0, "r": 0.1}[s["c"]])

    assert sagrs.minimize(cost, space, budget=45, seed=seed).fun < 1e-6


def test_a_batch_is_spread_and_still_converges():
    optimizer = sagrs.Optimizer(SQUARE, seed=1)
    for _ in range(10):
        batch = optimizer.ask(4)
        gaps = pdist([trial.x for trial in batch])
        assert gaps.min() > 0.01 * gaps.max()
        for trial in batch:
            optimizer.tell(trial, bowl(trial.x))
    assert optimizer.best.value < 1e-8


def test_declared_noise_is_averaged_away():
    rng = np.random.default_rng(0)
    runs = [
        sagrs.minimize(lambda x: bowl(x) + rng.normal(), SQUARE, budget=80, seed=seed, noisy=True)
        for seed in range(3)
    ]
    result = sorted(runs, key=lambda run: bowl(run.x))[1]
    assert bowl(result.x) < 0.1
    assert result.fun_is == "predicted"
    assert abs(result.fun) < 0.5 < -min(trial.value for trial in result.history)


def test_undeclared_noise_does_not_collapse_the_search():
    rng = np.random.default_rng(0)
    result = sagrs.minimize(lambda x: bowl(x) + rng.normal(0, 0.3), SQUARE, budget=120, seed=1)
    # A trust region may shrink onto a lucky reading, but it ends, and the search goes elsewhere.
    assert np.quantile(pdist(points(result)[-60:]), 0.75) > 0.2
    assert bowl(result.x) < 0.5


def test_a_moved_optimum_is_found_again_and_the_old_one_forgotten():
    calls = itertools.count()

    def moving(x):
        return bowl(x) if next(calls) < 50 else bowl(x + 1) + 2

    result = sagrs.minimize(moving, SQUARE, budget=100, seed=1, changing=True)
    assert result.x == pytest.approx([-0.3, -0.3], abs=0.05)
    assert result.fun == pytest.approx(2, abs=0.01)


def test_a_surrogates_pool_and_the_state_stay_bounded():
    class Counting:
        most = 0

        def fit(self, X, y):
            Counting.most = max(self.most, len(X))

        def predict(self, X):
            return X.sum(axis=1)

    optimizer = sagrs.Optimizer([(0, 1)] * 3, seed=1, surrogate=Counting())
    for x in np.random.default_rng(0).random((2000, 3)):
        optimizer.add(x, bowl(x))
    for _ in range(100):
        [trial] = optimizer.ask()
        optimizer.tell(trial, bowl(trial.x))
    assert 0 < Counting.most <= 200


@pytest.mark.parametrize("options", [{}, {"noisy": True}, {"changing": True}])
def test_a_constraint_that_cannot_be_measured_is_not_met(options):
    def partly_known(x):
        return sagrs.Outcome(bowl(x), constraints=[np.nan if x[0] > 0.5 else -1])

    # The last two seeds begin where it cannot be measured.
    runs = [sagrs.minimize(partly_known, SQUARE, budget=40, seed=s, **options) for s in (1, 4, 10)]
    assert all(run.x[0] <= 0.5 for run in runs)
    assert np.median([bowl(run.x) for run in runs]) == pytest.approx(0.2**2, abs=0.02)
    assert np.mean([points(run)[:, 0] > 0.5 for run in runs]) < 2 / 3  # half, along an edge


def test_under_noise_other_choices_get_their_turn():
    space = {"c": sagrs.Choice([0, 1, 2, 3]), "x": (-5, 5)}

    def cost(x, rng):
        return x["c"] + (x["x"] - [4, -3, 0, 2][x["c"]]) ** 2 + rng.normal(0, 0.1)

    runs = (
        sagrs.minimize(
            partial(cost, rng=np.random.default_rng(s)), space, budget=120, seed=s, noisy=True
        )
        for s in range(3)
    )
    assert sum(result.x["c"] == 0 for result in runs) >= 2


@pytest.mark.parametrize("declared", ["noisy", "changing"])
def test_a_finite_space_is_never_used_up_under_noise_or_change(declared):
    space = {"a": sagrs.Integer(0, 2)}
    assert sagrs.minimize(lambda x: x["a"], space, budget=12, **{declared: True}).nfev == 12


def test_a_failed_check_is_no_change():
    rng = np.random.default_rng(0)
    result = sagrs.minimize(
        lambda x: None if rng.random() < 0.3 else bowl(x), SQUARE, budget=50, seed=1, changing=True
    )
    assert result.fun < 0.01


@pytest.mark.filterwarnings("error")
def test_the_largest_float_will_do_as_a_penalty():
    result = sagrs.minimize(
        lambda x: sys.float_info.max if x[0] < 0 else bowl(x), SQUARE, budget=70, seed=1
    )
    assert result.fun < 1e-3


def test_bunched_imports_do_not_stand_in_for_a_design():
    optimizer = sagrs.Optimizer(SQUARE, seed=1)
    for x in np.random.default_rng(0).normal(-1.5, 1e-6, (12, 2)):
        optimizer.add(x, bowl(x))
    for _ in range(30):
        [trial] = optimizer.ask()
        optimizer.tell(trial, bowl(trial.x))
    assert optimizer.best.value < 1e-4


def test_successes_that_crowd_an_edge_do_not_make_its_failures_seem_random():
    def partly(x):
        return None if x.sum() > 1 else ((x - 1) ** 2).sum()

    runs = [sagrs.minimize(partly, [(-2, 3)] * 2, budget=50, give_up=50, seed=s) for s in range(7)]
    assert np.median([run.fun for run in runs]) == pytest.approx(0.5, abs=0.025)


@pytest.mark.parametrize("seed", range(4))
def test_failures_by_chance_do_not_drive_the_search_away(seed):
    rng, calls = np.random.default_rng(seed), []

    def flaky(x):
        calls.append(x)
        return None if rng.random() < 0.3 else bowl(x)

    assert sagrs.minimize(flaky, SQUARE, budget=45, seed=seed).fun < 1e-3
    assert len(calls) == 45

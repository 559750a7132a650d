"""Batches, failures and penalties: what the cycle does for every search."""

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import sagrs

SEEDS = range(1, 4)
CENTRE = np.array([0.8, 0.4, 0.6, 0.3])


def bowl(x):
    return float(((x - CENTRE) ** 2).sum())


def in_rounds(optimizer, objective, size, rounds):
    """Each round's settings."""
    batches = []
    for _ in range(rounds):
        trials = optimizer.ask(size)
        for trial in trials:
            optimizer.tell(trial, objective(trial.x))
        batches.append(np.array([trial.x for trial in trials]))
    return batches


def sum_with_product(x):
    return sagrs.Outcome(x.sum(), [1 - x.prod()])


@pytest.mark.parametrize("seed", SEEDS)
def test_rounds_under_a_constraint_are_distinct_and_reach_the_optimum(seed):
    optimizer = sagrs.Optimizer([(0, 5)] * 4, seed=seed)
    batches = in_rounds(optimizer, sum_with_product, 16, 5)
    assert min(pdist(batch).min() for batch in batches) > 1e-5
    assert optimizer.result().fun == pytest.approx(4, rel=0.03)  # by the inequality of means


@pytest.mark.parametrize("seed", range(1, 7))
def test_a_constraint_that_flattens_out_does_not_strand_the_search(seed):
    result = sagrs.minimize(sum_with_product, [(0, 5)] * 4, budget=80, seed=seed)
    assert result.fun == pytest.approx(4, abs=1e-3)


@pytest.mark.parametrize("rolling", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_eight_at_a_time_fit_a_curve_in_a_few_rounds(seed, rolling):
    times, truth = np.linspace(0, 4, 15), np.array([1.3, 0.7, 2.1])

    def residuals(p):
        return [q[0] * np.exp(-q[1] * times) + np.sin(q[2] * times) for q in (p, truth)]

    optimizer = sagrs.Optimizer([(0.5, 2), (0.1, 2), (1.7, 2.6)], residuals=True, seed=seed)
    running = []
    while len(optimizer.trials) < 56:
        running += optimizer.ask(8 - len(running))
        for trial in running[: 1 if rolling else 8]:
            optimizer.tell(running.pop(0), np.subtract(*residuals(trial.x)))
    assert optimizer.result().x == pytest.approx(truth, abs=1e-3)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_batch_for_a_front_is_spread_after_a_large_import(seed):
    rng = np.random.default_rng(seed)
    optimizer = sagrs.Optimizer([(0, 1)] * 4, objectives=["min", "min"], seed=seed)
    for x in rng.random((96, 4)):
        optimizer.add(x, [((x - best) ** 2).sum() + rng.normal(0, 0.02) for best in (0.3, 0.6)])
    assert pdist([trial.x for trial in optimizer.ask(4)]).min() > 0.05


@pytest.mark.parametrize("surrogate", ["gp", "rbf"])
def test_a_policy_that_knows_nothing_of_batches_gets_a_spread_one(surrogate):
    class Greedy:
        def score(self, candidates, context):
            return context.predict(candidates)

    optimizer = sagrs.Optimizer([(0, 1)] * 4, policy=Greedy(), surrogate=surrogate, seed=1)
    batch = in_rounds(optimizer, bowl, 8, 2)[-1]
    assert pdist(batch).min() > 0.02


def test_a_large_batch_is_distinct_and_reaches_the_rim():
    optimizer = sagrs.Optimizer([(0, 1)] * 4, seed=1)
    first, second = in_rounds(optimizer, bowl, 96, 2)
    assert (first.min(axis=0) < 0.1).all() and (first.max(axis=0) > 0.9).all()
    assert pdist(second).min() > 1e-6
    assert optimizer.result().fun < 1e-3


@pytest.mark.parametrize("limited", [False, True])
@pytest.mark.parametrize("seed", SEEDS)
def test_no_batch_crashes_whole(seed, limited):
    def objective(x):
        if x[0] + 0.3 * x[1] > 0.8:  # the bowl's centre crashes
            return None
        return sagrs.Outcome(bowl(x), [x[2] - 0.5] if limited else [])

    batches = in_rounds(sagrs.Optimizer([(0, 1)] * 4, seed=seed), objective, 16, 5)
    crashes = [sum(objective(x) is None for x in batch) for batch in batches]
    assert max(crashes) < 16
    assert sum(crashes) < 30


@pytest.mark.parametrize("objectives", [1, 2])
@pytest.mark.parametrize("seed", SEEDS)
def test_a_failing_design_widens_to_the_rim(seed, objectives):
    def objective(x):
        return [bowl(x), x[1]][:objectives] if x[0] < 0.14 else None

    options = {"objectives": ["min"] * objectives, "give_up": 40}
    result = sagrs.minimize(objective, [(0, 1)] * 4, budget=50, seed=seed, **options)
    assert sum(trial.state == "complete" for trial in result.history) > 2 * 0.14 * 50


@pytest.mark.parametrize("seed", SEEDS)
def test_a_front_that_failures_cut_is_searched_where_it_works(seed):
    def objective(x):
        return None if x[0] > 0.6 else (((x - 0.2) ** 2).sum(), ((x - 0.9) ** 2).sum())

    result = sagrs.minimize(objective, [(0, 1)] * 3, objectives=["min"] * 2, budget=60, seed=seed)
    assert sum(trial.state == "failed" for trial in result.history[30:]) <= 5


@pytest.mark.parametrize("kind", ["one", "two", "limited"])
def test_the_size_of_a_penalty_does_not_matter(kind):
    starts = [[0.3] * 4, [0.1, 0.5, 0.4, 0.2], [0.2, 0.1, 0.1, 0.6]]

    def settings(penalty):
        def objective(x):
            if x[0] > 0.6:
                values = [penalty] * (1 + (kind == "two"))
            else:
                values = [bowl(x), x[1]][: 1 + (kind == "two")]
            return sagrs.Outcome(values, [x[2] - 0.5] if kind == "limited" else [])

        options = {"objectives": ["min"] * (1 + (kind == "two")), "x0": starts}
        result = sagrs.minimize(objective, [(0, 1)] * 4, budget=30, seed=1, **options)
        return np.array([trial.x for trial in result.history])

    points = settings(1e9)
    assert (points[:, 0] > 0.6).any()
    assert (points == settings(1e300)).all()
    assert (points == settings(9999)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_search_that_began_on_a_penalty_recovers(seed):
    def objective(x):
        return sagrs.Outcome(1e9 if x[0] > 0.6 else bowl(x), [x[2] - 0.5])

    result = sagrs.minimize(objective, [(0, 1)] * 4, x0=[0.7] * 4, budget=60, seed=seed)
    assert result.fun < 0.2**2 + 0.1**2 + 0.03


@pytest.mark.parametrize("seed", SEEDS)
def test_bounds_that_span_decades_do_not_hinder_a_fit(seed):
    """Meyer's thermistor model, on data that its certified parameters give."""
    temperatures, truth = 50 + 5 * np.arange(16), np.array([5.6096e-3, 6181.3, 345.22])

    def resistance(b):
        with np.errstate(over="ignore"):
            return b[0] * np.exp(b[1] / (temperatures + b[2]))

    result = sagrs.least_squares(
        lambda b: resistance(b) - resistance(truth),
        [(0.0028, 4), (2000, 8e5), (125, 5e4)],
        x0=[0.02, 4000, 250],
        budget=150,
        target=1e-4,
        seed=seed,
    )
    assert result.x == pytest.approx(truth, rel=1e-3)


def test_a_batch_among_given_settings_is_spread_too():
    rng, optimizer = np.random.default_rng(0), sagrs.Optimizer([(0, 1)] * 4, seed=1)
    in_rounds(optimizer, bowl, 6, 1)
    twins = np.repeat(rng.random((40, 4)), 4, axis=0) * 0.99 + 1e-4 * rng.random((160, 4))
    assert pdist([trial.x for trial in optimizer.ask(4, among=list(twins))]).min() > 0.01

"""What the core promises, whatever the plugins and the preset."""

import json
import random

import numpy as np
import pytest
from deap import base, tools
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor

import sagrs
from sagrs.engine.encoding import Encoding
from sagrs.engine.model import Model
from sagrs.results.observations import Observations
from sagrs.strategies.presets import configure

BOX = [(-2, 3)] * 2
SMALL_PAPER = {"preset": "paper", "pool_size": 10, "population_size": 20, "generations": 4}
CONFIGURATIONS = [
    {},
    {"batch_size": 3},
    {"surrogate": "ensemble"},
    {"islands": "gp+rbf+polynomial"},
    {"crossover": "cixl2"},
    {"surrogate": "rbf", "policy": "uncertain"},
    {"surrogate": "polynomial", "policy": "cluster", "batch_size": 3},
    {"policy": "generational,every=2"},
    SMALL_PAPER,
    SMALL_PAPER | {"surrogate": "rbf", "reset": True, "policy": "novelty"},
    SMALL_PAPER | {"islands": ["rbf", "polynomial"]},
    {"preset": "random-recommender", "pool_size": 10},
    {"preset": "plain-ga", "population_size": 15},
]


def bowl(x):
    return float(((x - 0.7) ** 2).sum())


def run(budget=30, **options):
    result = sagrs.minimize(bowl, BOX, budget=budget, seed=1, **options)
    return np.array([trial.x for trial in result.history])


@pytest.mark.parametrize("options", CONFIGURATIONS, ids=str)
def test_points_are_new_and_inside(options):
    points = run(**options)
    assert len(np.unique(points, axis=0)) == len(points) == 30
    assert points.min() >= -2 and points.max() <= 3


@pytest.mark.parametrize("options", [*CONFIGURATIONS, {"noisy": True}, {"changing": True}], ids=str)
def test_a_new_engine_goes_on_alike_from_the_state_as_json(options):
    space = sagrs.Space(BOX)

    def trace(restarting):
        engine, state, points = configure(space, **options), {}, np.empty((0, 2))
        for count in range(22):
            if restarting:
                engine, state = configure(space, **options), json.loads(json.dumps(state))
            seen = Observations(points, (points**2).sum(1)[:, None], points[:, :0], points[:0])
            [suggestion] = engine.suggest(seen, state, 1, np.random.default_rng(count))
            points = np.vstack([points, suggestion.genome])
        return points

    assert (trace(True) == trace(False)).all()


@pytest.mark.parametrize("options", [{}, SMALL_PAPER])
def test_stock_operators_change_the_search(options):
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.2, indpb=1)
    assert (run(toolbox=toolbox, **options) != run(**options)).any()


def test_an_unseeded_estimator_gives_a_repeatable_run_and_is_left_alone():
    forest = RandomForestRegressor(n_estimators=3)
    before = random.getstate(), np.random.get_state()[1].copy()  # noqa: NPY002
    assert (run(10, surrogate=forest) == run(10, surrogate=forest)).all()
    assert random.getstate() == before[0]
    assert (np.random.get_state()[1] == before[1]).all()  # noqa: NPY002
    assert forest.random_state is None


def test_interleaved_optimizers_match_their_solo_runs():
    optimizers = [sagrs.Optimizer(BOX, seed=1), sagrs.Optimizer(BOX, seed=2)]
    for _ in range(15):
        for optimizer in optimizers:
            [trial] = optimizer.ask()
            optimizer.tell(trial, bowl(trial.x))
    assert (np.array([trial.x for trial in optimizers[0].trials]) == run(15)).all()


def test_a_failed_fit_fills_a_gap_and_says_so():
    class Singular:
        def fit(self, X, y):
            raise np.linalg.LinAlgError("singular matrix")

        def predict(self, X):
            raise AssertionError("it was never fitted")

    with pytest.warns(RuntimeWarning, match="singular matrix"):
        result = sagrs.minimize(bowl, BOX, budget=8, seed=1, surrogate=Singular())
    assert [trial.origin for trial in result.history[-3:]] == ["fallback"] * 3


def test_generation_based_control_evaluates_whole_generations():
    class Counting:
        fits = 0

        def fit(self, X, y):
            Counting.fits += 1

        def predict(self, X):
            return X.sum(axis=1)

    surrogate = Counting()
    run(29, **SMALL_PAPER, surrogate=surrogate, policy="generational,every=3", reset=True)
    assert 0 < Counting.fits <= 2  # against five cycles of four suggestions


def test_the_accepted_share_and_cycle_of_convergence_follow_the_paper():
    engine = configure(sagrs.Space(BOX), preset="paper", pool_size=3, batch_size=2)
    values = np.array([5.0, 6, 7, 1, 2, 4, 9, 8, 8])  # the pool's worst is 7, then 5, then 4
    points = np.zeros((9, 2))
    summary = engine.summary(Observations(points, values[:, None], points[:, :0], points[:0]))
    assert summary == {
        "accepted_shares": [1, 0.5, 0],
        "accepted_share": 0.5,
        "convergence_cycle": 2,
    }


def test_the_plain_ga_stops_after_as_many_generations_as_individuals():
    result = sagrs.minimize(bowl, BOX, budget=400, seed=1, preset="plain-ga")
    assert "20 generations" in result.message
    assert 20 < result.nfev < 400


def test_distance_stands_in_for_a_missing_uncertainty():
    model = Model(
        sagrs.load_plugin("surrogate", "rbf"), np.array([[0.0], [1], [2]]), np.array([0.0, 3, 6])
    )
    assert model.predict_with_std(np.array([[1.0], [1.5], [4]]))[1] == pytest.approx([0, 1.5, 6])


GRID_POINTS = st.lists(st.tuples(*[st.integers(0, 3)] * 3), max_size=30)


@given(GRID_POINTS, GRID_POINTS)
def test_new_rows_agrees_with_sets(candidates, known):
    expected = [i for i, p in enumerate(candidates) if p not in known and p not in candidates[:i]]
    points, taken = (np.array(each).reshape(-1, 3) / 3 for each in (candidates, known))
    assert Encoding(sagrs.Space([(0, 1)] * 3)).new(points, taken).tolist() == expected


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"preset": "papper"}, "did you mean 'paper'"),
        ({"reset": True}, "'default' has no setting 'reset'"),
        ({"batch_size": 0}, "batch_size must be a whole number"),
        ({"islands": "gp+rbf", "surrogate": "gp"}, "not both"),
        ({"islands": 3}, "islands must name"),
        ({"preset": "catalogue"}, "finite"),
        ({"crossover": lambda a, b: a}, "tuple of individuals"),
    ],
)
def test_bad_settings_name_their_cause(options, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.Optimizer(BOX, **options)


def test_a_setting_that_does_not_suit_the_problem_is_not_blamed_on_the_preset():
    with pytest.raises(sagrs.InputError, match=r"kind of problem has no setting 'crossover'$"):
        sagrs.Optimizer({"order": sagrs.Permutation(5)}, crossover="blend")


def test_a_batch_heeds_a_limit_that_no_result_has_broken():
    """The first round's lift is seldom under the limit, and less lift means less drag."""
    induced = {"square": 0.045, "round": 0.04, "winglet": 0.03}
    space = {"angle": (0, 15), "camber": (0, 0.1), "tip": sagrs.Choice(list(induced))}

    def wing(x):
        if x["camber"] > 0.09 or x["angle"] > 12:
            return None
        lift = 0.1 * x["angle"] + 10 * x["camber"]
        return {"value": induced[x["tip"]] * lift**2 + 4 * (x["camber"] - 0.035) ** 2, "lift": lift}

    def feasible_in_second_round(seed):
        optimizer = sagrs.Optimizer(space, constraints=["lift >= 0.8"], seed=seed)
        for _ in range(2):
            told = [optimizer.tell(trial, wing(trial.x)) for trial in optimizer.ask(8)]
        return any(trial.feasible for trial in told)

    assert sum(map(feasible_in_second_round, range(20))) >= 18

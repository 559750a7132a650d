"""The Pareto strategy, against fronts that are known."""

import itertools
from functools import partial

import moocore
import numpy as np
import pytest
from deap import base, tools
from sklearn.neighbors import KNeighborsRegressor

import sagrs
from sagrs.results.observations import Observations
from sagrs.strategies.presets import configure

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")  # as from a fit that failed

BOX = [(0, 1)] * 3
A, B = np.array([0.2, 0.7, 0.3]), np.array([0.8, 0.4, 0.15])
search = partial(sagrs.minimize, objectives=["min", "min"], seed=1)


def bowls(x):
    """The front is the segment from A to B, where √f₁ + √f₂ = 1."""
    return tuple(np.sum((x - centre) ** 2) / np.sum((A - B) ** 2) for centre in (A, B))


def share(result):
    """Of the area that the bowls' true front dominates in the unit square, which is 5/6."""
    return moocore.hypervolume([bowls(trial.x) for trial in result.front], ref=1) * 6 / 5


@pytest.mark.parametrize("batch_size", [1, 8])
def test_it_finds_a_front_inside_the_box(batch_size):
    assert share(search(bowls, BOX, budget=32, batch_size=batch_size)) > 0.95


def test_the_objectives_scales_and_directions_change_nothing():
    usual = search(bowls, BOX, budget=14)
    factors = np.array([2.0**-60, -(2.0**70)])
    scaled = search(lambda x: factors * bowls(x), BOX, budget=14, objectives=["min", "max"])
    assert np.array_equal([t.x for t in scaled.history], [t.x for t in usual.history])


def test_it_follows_an_active_constraint():
    result = search(lambda x: sagrs.Outcome(x, [0.64 - x @ x]), BOX[:2], budget=25)
    radii = np.linalg.norm([trial.x for trial in result.front], axis=1)
    assert np.sum((radii >= 0.8) & (radii < 0.81)) >= 12


@pytest.mark.parametrize("second", [lambda f: 3 * f + 1, lambda f: 7.0], ids=["agrees", "constant"])
def test_with_no_conflict_the_front_is_the_optimum(second):
    result = search(lambda x: (bowls(x)[0], second(bowls(x)[0])), BOX, budget=25)
    assert len(result.front) == 1
    assert result.x == pytest.approx(A, abs=0.01)


def test_constant_objectives_leave_every_trial_on_the_front():
    assert len(search(lambda x: (1.0, 2.0), BOX, budget=10).front) == 10


@pytest.mark.parametrize("bad", [np.nan, 1e30])
def test_it_keeps_out_of_a_region_that_fails(bad):
    result = search(lambda x: (0.5, bad) if x[2] > 0.6 else bowls(x), BOX, budget=35)
    assert share(result) > 0.9
    assert sum(trial.x[2] > 0.6 for trial in result.history[10:]) <= 4


def test_under_noise_it_still_nears_the_front():
    rng = np.random.default_rng(0)
    result = search(lambda x: bowls(x) + rng.normal(0, 0.05, 2), BOX, budget=35, noisy=True)
    assert share(result) > 0.85
    assert result.best in result.front


def test_it_finds_the_whole_front_of_a_mixed_space():
    gain, price = {"a": 1.0, "b": 1.6, "c": 1.2}, {"a": 1.0, "b": 2.2, "c": 3.0}

    def plant(x):
        return -gain[x["kind"]] * np.sqrt(x["units"]), price[x["kind"]] * x["units"] + x["spares"]

    values = {"kind": list(gain), "units": range(1, 9), "spares": range(6)}
    every = [dict(zip(values, row, strict=True)) for row in itertools.product(*values.values())]
    truth = moocore.filter_dominated(
        np.array([plant(x) for x in every if x["units"] + x["spares"] >= 3])
    )
    space = {
        "kind": sagrs.Choice(list(gain)),
        "units": sagrs.Integer(1, 8),
        "spares": sagrs.Integer(0, 5),
    }
    result = search(plant, space, rules=["units + spares >= 3"], budget=35)
    assert {trial.values for trial in result.front} == set(map(tuple, truth.tolist()))


def test_it_breeds_subsets():
    worth = dict(zip("abcdefgh", [9, 1, 7, 2, 8, 3, 6, 4], strict=True))

    def load(x):
        return -sum(worth[item] for item in x["items"]), len(x["items"])

    result = search(load, {"items": sagrs.Subset(list(worth), size=(1, 5))}, budget=35)
    assert {t.values for t in result.front} == {(-9, 1), (-17, 2), (-24, 3), (-30, 4), (-34, 5)}


@pytest.mark.parametrize(
    "select",
    [partial(tools.selNSGA3, ref_points=tools.uniform_reference_points(2, 8)), tools.selSPEA2],
    ids=["nsga3", "spea2"],
)
def test_a_toolbox_selects_on_real_objectives(select):
    weights, toolbox = set(), base.Toolbox()

    def watched(individuals, count):
        weights.add(individuals[0].fitness.weights)
        return select(individuals, count)

    toolbox.register("select", watched)
    optimizer = sagrs.Optimizer(BOX, objectives=["min", "min"], toolbox=toolbox, seed=1)
    weights.clear()  # of the dry run
    for _ in range(20):
        [trial] = optimizer.ask()
        optimizer.tell(trial, bowls(trial.x))
    assert weights == {(-1.0, -1.0)}
    assert share(optimizer) > 0.9


@pytest.mark.parametrize(
    "options",
    [
        {"surrogate": "polynomial"},
        {"surrogate": KNeighborsRegressor(2)},
        {"islands": "rbf+kriging"},
    ],
    ids=["polynomial", "neighbours", "islands"],
)
def test_any_surrogate_will_do(options):
    assert share(search(bowls, BOX, budget=25, **options)) > 0.75


def test_a_resumed_study_goes_on_as_an_unbroken_one(tmp_path):
    search(bowls, BOX, budget=8, study=tmp_path / "a.db")
    resumed = search(bowls, BOX, budget=12, study=tmp_path / "a.db")
    unbroken = search(bowls, BOX, budget=12)
    assert np.array_equal([t.x for t in resumed.history], [t.x for t in unbroken.history])


@pytest.mark.parametrize("objectives", [2, 6])
def test_it_adds_to_a_front_of_thousands(objectives):
    rng, space = np.random.default_rng(0), sagrs.Space([(0, 1)] * 6)
    centres = rng.uniform(0.2, 0.8, (objectives, 6))

    def distances(points):
        return np.sum((points[:, None] - centres) ** 2, axis=2)

    points = rng.dirichlet(np.ones(objectives), 3000) @ centres + rng.normal(0, 0.01, (3000, 6))
    engine, state = configure(space, objectives), {}
    for _ in range(4):
        known = Observations(points, distances(points), points[:, :0], points[:0])
        [new] = engine.suggest(known, state, 1, rng)
        points = np.vstack([points, new.genome])
    assert moocore.is_nondominated(distances(points))[-4:].sum() >= 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"policy": "expected-improvement"}, "scores one objective, not 2"),
        ({"preset": "paper"}, "takes one objective, not 2"),
        ({"changing": True}, "changing=True takes one objective"),
        ({"preset": "pareto", "objectives": ["min"]}, "needs two or more objectives"),
    ],
)
def test_options_that_do_not_suit_are_refused_before_any_evaluation(options, message):
    calls = []
    with pytest.raises(sagrs.InputError, match=message):
        search(calls.append, BOX, budget=10, **options)
    assert not calls


@pytest.mark.parametrize("seed", range(3))
def test_a_first_batch_tries_every_option(seed):
    space = {"salt": sagrs.Choice(list("abcdefgh")), "heat": sagrs.Real(0, 1)}
    optimizer = sagrs.Optimizer(space, objectives=["min", "max"], seed=seed)
    assert {trial.x["salt"] for trial in optimizer.ask(8)} == set("abcdefgh")

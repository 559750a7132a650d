import copy
import random

import numpy as np
import pytest
from deap import base, tools

import sagrs
from sagrs.evolution.islands import evolve_islands
from sagrs.evolution.population import Scores


def bowl(genes):
    return ((genes - 0.3) ** 2).sum(axis=1)


def start(size=40, dim=3):
    return np.random.default_rng(0).random((size, dim))


@pytest.mark.parametrize("dim", [1, 2, 8])
def test_the_defaults_find_the_bottom_of_a_bowl(dim):
    evolved = sagrs.evolve(sagrs.default_toolbox(), bowl, start(dim=dim), generations=80, seed=1)
    assert evolved.best == pytest.approx(np.full(dim, 0.3), abs=0.01)
    assert evolved.scores == pytest.approx(bowl(evolved.genes))


def test_a_generation_is_scored_in_one_call_and_the_best_never_worsens():
    calls, bests = [], []

    def score(genes):
        calls.append(len(genes))
        return bowl(genes)

    sagrs.evolve(
        None, score, start(), generations=9, callback=lambda _, e: bests.append(e.best_score)
    )
    assert len(calls) == 10
    assert bests == sorted(bests, reverse=True)


def test_the_callback_can_stop_the_loop():
    seen = []
    sagrs.evolve(None, bowl, start(), callback=lambda number, _: seen.append(number) or number == 3)
    assert seen == [1, 2, 3]


def test_gaussian_mutation_with_bounded_sbx_stays_inside():
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=5, low=0, up=1)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=2, indpb=1)
    seen = []
    sagrs.evolve(toolbox, lambda g: seen.append(g) or bowl(g), start(), generations=20, seed=1)
    assert ((np.vstack(seen) >= 0) & (np.vstack(seen) <= 1)).all()


@pytest.mark.parametrize("select", [tools.selRoulette, tools.selStochasticUniversalSampling])
def test_proportional_selection_prefers_the_better_of_negative_scores(select):
    toolbox = base.Toolbox()
    toolbox.register("select", select)
    scheme, genes = sagrs.Scheme(mating=0, mutation=0, elites=0), start(200)
    after = sagrs.evolve(
        toolbox, lambda g: bowl(g) - 9, genes, generations=3, scheme=scheme, seed=1
    )
    assert bowl(after.genes).mean() < 0.6 * bowl(genes).mean()
    assert {tuple(row) for row in after.genes} <= {tuple(row) for row in genes}


def test_a_nan_never_wins():
    def score(genes):
        return np.where(genes[:, 0] < 0.5, np.nan, bowl(genes))

    assert sagrs.evolve(None, score, start(), seed=1).best[0] == pytest.approx(0.5, abs=0.02)


def test_a_score_that_reseeds_changes_nothing_and_the_callers_state_is_kept():
    def reseeding(genes):
        random.seed(0)
        return bowl(genes)

    before = random.getstate()
    plain = sagrs.evolve(None, bowl, start(), generations=5, seed=1)
    assert random.getstate() == before
    assert (
        sagrs.evolve(None, reseeding, start(), generations=5, seed=1).genes == plain.genes
    ).all()


def test_repair_holds_for_every_scored_individual():
    toolbox = base.Toolbox()
    toolbox.register("repair", lambda genes: (genes + 1e-9) / (genes + 1e-9).sum(1, keepdims=True))
    evolved = sagrs.evolve(toolbox, bowl, start(), generations=10, seed=1)
    assert evolved.genes.sum(axis=1) == pytest.approx(1)


def test_outsiders_are_ranked_among_the_members():
    def factory(population):
        best, worst = population.evaluate([[0.3] * 3, [1.0] * 3])
        assert best.fitness > population[0].fitness > population[-1].fitness > worst.fitness
        assert worst.fitness.values[0] > 0
        assert copy.deepcopy(best).fitness == best.fitness
        return lambda first, second: (best.clone(), second)

    toolbox = base.Toolbox()
    toolbox.register("mate_factory", factory)
    assert sagrs.evolve(toolbox, bowl, start(), generations=1, seed=1).best_score == 0


def test_the_papers_scheme_keeps_nine_tenths_and_fills_up_with_newcomers():
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selBest)
    scheme, genes = sagrs.Scheme(selection=0.9, mating=0, mutation=0, parents_stay=True), start(100)
    after = sagrs.evolve(toolbox, bowl, genes, generations=1, scheme=scheme, seed=1)
    kept = {tuple(row) for row in after.genes} & {tuple(row) for row in genes}
    assert kept == {tuple(row) for row in genes[bowl(genes).argsort()[:90]]}
    assert len(after.genes) == 100


def test_migrants_carry_a_good_individual_to_the_next_island():
    genes = start(20)
    genes[0] = 0.3
    still = sagrs.Scheme(mating=0, mutation=0)
    islands = evolve_islands(None, [bowl, bowl], genes, 4, still, np.random.default_rng(0))
    assert [bowl(island)[0] for island in islands] == [0, 0]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((None, bowl, [0.1, 0.2]), "one row an individual"),
        ((None, lambda genes: [1.0], start()), "1 numbers for 40"),
        ((None, lambda genes: Scores(bowl(genes), genes), start()), "one violation for each of 40"),
        (({"mate": None}, bowl, start()), "must be a deap.base.Toolbox"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.evolve(*arguments)


@pytest.mark.parametrize("count", [-1, 2.5])
def test_a_count_must_be_whole(count):
    with pytest.raises(sagrs.InputError, match="generations must be a whole number"):
        sagrs.evolve(None, bowl, start(), generations=count)
    for name in "elites", "offspring":
        with pytest.raises(sagrs.InputError, match=f"{name} must be a whole number"):
            sagrs.Scheme(**{name: count})


def disorder(orders):
    return np.abs(np.asarray(orders) - np.arange(8)).sum(axis=1)


def test_permutations_stay_permutations():
    first = np.random.default_rng(0).random((30, 8)).argsort()
    evolved = sagrs.evolve(None, disorder, first, scheme=sagrs.Scheme(selection=0.9), seed=1)
    assert (np.sort(evolved.genes) == np.arange(8)).all()
    assert evolved.best.tolist() == list(range(8))


def test_bits_stay_bits():
    evolved = sagrs.evolve(None, lambda bits: -bits.sum(1), (start(30, 12) < 0.5) * 1, seed=1)
    assert evolved.best.tolist() == [1] * 12


@pytest.mark.parametrize("kind", [int, float])
def test_genes_in_their_own_units_are_never_clipped(kind):
    first = (10 + 10 * start()).astype(kind)
    with pytest.raises(sagrs.InputError, match='"mate"'):
        sagrs.evolve(None, bowl, first)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutUniformInt, low=5, up=30, indpb=0.5)
    evolved = sagrs.evolve(toolbox, lambda genes: np.abs(genes - 25).sum(1), first, seed=1)
    assert evolved.best.tolist() == [25] * 3


class Gain(base.Fitness):
    weights = (2.0,)


class Basket(set):
    def __init__(self, items=()):
        super().__init__(items)
        self.fitness = Gain()


@pytest.mark.parametrize("scheme", [sagrs.Scheme(selection=0.8), sagrs.Scheme(offspring=20)])
def test_a_users_individuals_keep_their_class_and_weights(scheme):
    toolbox = base.Toolbox()
    toolbox.register("mate", lambda one, other: (Basket(one | other), other))
    toolbox.register("mutate", lambda one: (Basket(one ^ {np.random.randint(9)}),))  # noqa: NPY002
    first = [Basket({item}) for item in range(9)]

    def run():
        return sagrs.evolve(
            toolbox, lambda all: [len(b ^ {2, 3, 5}) - 6 for b in all], first, scheme=scheme, seed=1
        )

    evolved = run()
    assert (type(evolved.best), evolved.best) == (Basket, {2, 3, 5})
    assert evolved.best.fitness.values == (3.0,)
    assert run().genes == evolved.genes
    assert first == [{item} for item in range(9)] and not first[0].fitness.valid


def two_goals(genes):
    """The front is where the second gene is 0."""
    return np.c_[genes[:, 0] + genes[:, 1], 1 - genes[:, 0] + genes[:, 1]]


@pytest.mark.parametrize("select", [None, "selSPEA2", "selNSGA3"])
def test_several_objectives_spread_along_the_front(select):
    toolbox = base.Toolbox()
    if select:
        options = {"ref_points": tools.uniform_reference_points(2, 19)} if "3" in select else {}
        toolbox.register("select", getattr(tools, select), **options)
    evolved = sagrs.evolve(toolbox, two_goals, start(20, 2), generations=25, seed=1)
    assert evolved.scores == pytest.approx(two_goals(evolved.genes))
    assert np.median(evolved.genes[:, 1]) < 0.01
    assert np.diff(np.sort(np.r_[0, evolved.genes[:, 0], 1])).max() < 0.2


def test_the_feasible_survive_and_a_nan_does_not():
    def score(genes):
        goals = np.where(genes[:, :1] > 0.98, np.nan, two_goals(genes))
        return Scores(goals, 0.95 - genes[:, 0])

    genes = sagrs.evolve(None, score, start(20, 2) / 2, generations=40, seed=1).genes
    assert ((genes[:, 0] >= 0.95) & (genes[:, 0] <= 0.98)).all()


def test_one_objective_under_a_constraint_ends_on_its_boundary():
    evolved = sagrs.evolve(None, lambda g: Scores(bowl(g), 0.5 - g[:, 0]), start(), seed=1)
    assert evolved.best == pytest.approx([0.5, 0.3, 0.3], abs=0.03)
    assert evolved.violations[0] == 0

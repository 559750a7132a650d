import copy
import random

import numpy as np
import pytest
from deap import base, tools

import sagrs
from sagrs.evolution.islands import evolve_islands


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
        (({"mate": None}, bowl, start()), "must be a deap.base.Toolbox"),
    ],
)
def test_bad_input_names_its_cause(arguments, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.evolve(*arguments)

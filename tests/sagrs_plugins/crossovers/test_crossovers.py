import random

import numpy as np
import pytest
from deap import base
from scipy import stats

import sagrs
from sagrs import Individual, InputError, Population, load_plugin

GENES = np.random.default_rng(0).uniform(0.3, 0.7, (40, 3))
FITTEST = GENES[GENES.sum(axis=1).argsort()[:10]]
LOWER, UPPER = stats.t.interval(0.9, 9, FITTEST.mean(axis=0), stats.sem(FITTEST))
MEAN = FITTEST.mean(axis=0)
CIXL2 = "cixl2,confidence=0.9,parents=0.25"


def population(score=lambda genes: genes.sum(axis=1), repair=lambda genes: genes):
    return Population([Individual(row) for row in GENES.tolist()], score, repair)


def children(members, genes, rank=()):
    """Children of a parent with these genes."""
    mate = load_plugin("crossover", CIXL2).mate_factory(members)
    parent = Individual(genes, rank) if rank else members.evaluate([genes])[0]
    random.seed(0)
    return np.array([mate(parent.clone(), members[0].clone())[0] for _ in range(400)])


def assert_uniform(draws):
    assert draws.min() >= 0 and draws.max() <= 1
    assert stats.kstest(draws.ravel(), "uniform").pvalue > 0.01
    assert abs(np.corrcoef(draws.T)[0, 1]) < 0.15  # each gene has a draw of its own


def test_the_virtual_parents_are_students_interval_and_are_evaluated_once():
    scored = []
    members = population(lambda genes: scored.append(genes) or genes.sum(axis=1))
    mate = load_plugin("crossover", CIXL2).mate_factory(members)
    for member in members:
        mate(member.clone(), member.clone())
    assert len(scored) == 2
    np.testing.assert_allclose(scored[1], [LOWER, MEAN, UPPER])


def test_a_weaker_parent_has_children_beyond_the_virtual_parents():
    x = np.array([LOWER[0] - 0.1, MEAN[1] + 0.01, UPPER[2] + 0.5])
    v = np.array([LOWER[0], MEAN[1], UPPER[2]])
    assert_uniform((children(population(), x) - v) / (v - x))


def test_a_fitter_parent_has_children_beyond_itself():
    x = np.array([LOWER[0] - 0.5, MEAN[1] + 0.01, UPPER[2] + 0.1])
    v = np.array([LOWER[0], MEAN[1], UPPER[2]])
    assert_uniform((children(population(), x, rank=(100,)) - x) / (x - v))


def test_each_gene_is_settled_with_its_own_virtual_parent():
    x = np.array([LOWER[0] - 0.01, MEAN[1] - 0.01, UPPER[2] + 0.005])
    assert LOWER.sum() < x.sum() < MEAN.sum()
    fitter, weaker = np.array([LOWER[0], x[1], x[2]]), np.array([x[0], MEAN[1], UPPER[2]])
    assert_uniform((children(population(), x) - fitter) / (fitter - weaker))


def test_the_virtual_parents_are_repaired():
    def repair(genes):
        return genes + 0.001 if len(genes) == 3 else genes

    x = UPPER + 0.2
    v = UPPER + 0.001
    assert_uniform((children(population(repair=repair), x) - v) / (v - x))


@pytest.mark.parametrize("dim", [1, 4])
@pytest.mark.parametrize("name", ["cixl2", "blend", "sbx", "uniform", "one-point", "two-point"])
def test_each_crossover_finds_an_optimum_off_centre(name, dim):
    crossover, toolbox = load_plugin("crossover", name), base.Toolbox()
    if name == "cixl2":
        toolbox.register("mate_factory", crossover.mate_factory)
    else:
        toolbox.register("mate", crossover)
    first = np.random.default_rng(1).random((40, dim))
    evolved = sagrs.evolve(toolbox, lambda genes: ((genes - 0.83) ** 2).sum(axis=1), first, seed=1)
    np.testing.assert_allclose(evolved.best, 0.83, atol=0.02)


def test_a_population_of_one_has_an_interval_of_no_width():
    alone = Population([Individual([0.4])], np.ravel, np.asarray)
    assert np.ravel(load_plugin("crossover", "cixl2").interval(alone)).tolist() == [0.4] * 3


@pytest.mark.parametrize(
    "spec",
    ["cixl2,confidence=1", "cixl2,parents=50", "blend,alpha=-1", "sbx,eta=-1", "uniform,chance=2"],
)
def test_an_option_out_of_range_is_named(spec):
    with pytest.raises(InputError, match=spec.split(",")[1].split("=")[0] + " must"):
        load_plugin("crossover", spec)

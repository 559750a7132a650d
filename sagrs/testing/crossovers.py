"""What the generation loop counts on in a crossover."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.evolution.generations import Scheme, evolve
from sagrs.evolution.population import Individual, Population
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import with_crossover
from sagrs.testing.tools import Make, bowl, require, unit_points

SIZE = 20


def _population(genes: Array) -> Population:
    return Population([Individual(row) for row in genes.tolist()], bowl, lambda G: G.clip(0, 1))


def _children(crossover: Any, population: Population) -> Array:
    """One child of each member, with the member before it."""
    with private_random(np.random.default_rng(0)):
        has_factory = hasattr(crossover, "mate_factory")
        mate = crossover.mate_factory(population) if has_factory else crossover
        broods = [mate(one.clone(), population[i - 1].clone()) for i, one in enumerate(population)]
    advice = "it must return a tuple of individuals, as in `return child,`"
    require(all(np.ndim(brood) == 2 for brood in broods), advice)
    children = np.array([brood[0] for brood in broods])
    require(children.shape == np.shape(population), "a child's length differs from its parents'")
    require(np.isrealobj(children) and np.isfinite(children).all(), "a gene is not a real number")
    return children


def gives_children_in_any_dimension(make: Make) -> None:
    for dim in 1, 2, 10:
        _children(make(), _population(unit_points(SIZE, dim)))


def copes_with_equal_and_extreme_parents(make: Make) -> None:
    for genes in np.full((SIZE, 3), 0.5), unit_points(SIZE, 3).round():
        _children(make(), _population(genes))


def makes_something_new(make: Make) -> None:
    population = _population(unit_points(SIZE, 10))
    children = _children(make(), population).tolist()
    require(any(child not in population for child in children), "every child copies a parent")


def leaves_the_population_alone(make: Make) -> None:
    genes = unit_points(SIZE, 3)
    population = _population(genes)
    _children(make(), population)
    require(population == _population(genes), "it changed or reordered the population")


def is_repeatable(make: Make) -> None:
    crossover = make()
    first, second = (_children(crossover, _population(unit_points(SIZE, 10))) for _ in range(2))
    require(np.array_equal(first, second), "one seed gave other children; draw from `random` alone")


def improves_a_population(make: Make) -> None:
    genes, toolbox = unit_points(2 * SIZE, 10), with_crossover(None, make())
    evolved = evolve(toolbox, bowl, genes, generations=20, scheme=Scheme(mutation=0), seed=0)
    require(evolved.best_score < bowl(genes).min(), "20 generations found nothing better")

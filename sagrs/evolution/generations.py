"""The one generation loop."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from sagrs.arrays import Array, Seed
from sagrs.errors import InputError
from sagrs.evolution.population import Individual, Population, Repair, Score, repair_all
from sagrs.evolution.toolbox import default_toolbox, merged, private_random

_DEFAULTS = default_toolbox()


@dataclass(frozen=True)
class Scheme:
    """How one generation becomes the next. Places left empty go to uniform newcomers."""

    selection: float = 1.0  # the share of the places that go to selected parents
    mating: float = 0.9  # the chance that a parent has a child with a random other
    mutation: float = 0.3  # the chance that a parent's place is mutated
    elites: int = 1  # this many of the best go on unchanged
    parents_stay: bool = False  # a child joins its parent, or else takes its place

    def __post_init__(self) -> None:
        for name in ("selection", "mating", "mutation"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {getattr(self, name)}")
        if self.elites < 0:
            raise InputError(f"elites must be 0 or more, not {self.elites}")


@dataclass(frozen=True)
class Evolved:
    """A generation's genes and scores, best first."""

    genes: Array
    scores: Array

    @property
    def best(self) -> Array:
        return np.array(self.genes[0])

    @property
    def best_score(self) -> float:
        return float(self.scores[0])


def evolve(
    toolbox: Any,
    score: Score,
    genes: ArrayLike,
    *,
    generations: int = 50,
    scheme: Scheme = Scheme(),
    seed: Seed = None,
    callback: Callable[[int, Evolved], object] | None = None,
) -> Evolved:
    """Evolve a population towards low scores, and return its last generation.

    Args:
        toolbox: a `deap.base.Toolbox` with any of `select`, `mate`, `mate_factory`, `mutate` and
            `repair`. Slots that it lacks get the defaults.
        score: maps (n, d) genes to n numbers. It is called once a generation, on the new genes.
        genes: the first generation, (n, d), in [0, 1].
        callback: called with each generation's number and members; a true result stops the loop.
    """
    first = np.asarray(genes, dtype=float)
    if first.ndim != 2 or not first.size or not np.isfinite(first).all():
        raise InputError("genes must be a table of finite numbers, one row an individual")
    toolbox, rng = merged(_DEFAULTS, toolbox), np.random.default_rng(seed)

    def repair(rows: Array) -> Array:
        inside = rows.clip(0, 1)
        return np.asarray(toolbox.repair(inside)) if hasattr(toolbox, "repair") else inside

    population = Population([Individual(row) for row in first.tolist()], score, repair)
    for generation in range(1, generations + 1):
        offspring = _breed(population, toolbox, scheme, repair, rng)
        newcomers = rng.random((len(first) - len(offspring), first.shape[1]))
        offspring += map(Individual, newcomers.tolist())
        population = Population(offspring, score, repair)
        if callback and callback(generation, Evolved(np.array(population), population.scores)):
            break
    return Evolved(np.array(population), population.scores)


def _breed(
    population: Population, toolbox: Any, scheme: Scheme, repair: Repair, rng: np.random.Generator
) -> list[Individual]:
    """Select, mate and mutate. An individual that nothing touches keeps its score."""
    mate = toolbox.mate
    if hasattr(toolbox, "mate_factory"):
        with private_random(rng):  # on its own: it may call a score that reseeds `random`
            mate = toolbox.mate_factory(population)
    elites = population[: scheme.elites]
    with private_random(rng):
        parents = toolbox.select(population, round(scheme.selection * len(population)))
        places = _without(parents, elites)[: max(len(parents) - len(elites), 0)]
        children = {
            place: _individual(mate(places[place].clone(), random.choice(parents).clone()))
            for place in _drawn(len(places), scheme.mating, rng)
        }
        if children:  # bounded mutations give complex numbers on genes out of bounds
            repair_all(list(children.values()), repair)
        if not scheme.parents_stay:
            places = [children.pop(place, parent) for place, parent in enumerate(places)]
        for place in _drawn(len(places), scheme.mutation, rng):
            places[place] = _individual(toolbox.mutate(places[place].clone()))
    return [*elites, *places, *children.values()][: len(population)]


def _without(parents: list[Individual], elites: list[Individual]) -> list[Individual]:
    """The parents, less one copy of each elite: those have their places already."""
    rest = list(parents)
    for elite in elites:
        if elite in rest:
            rest.remove(elite)
    return rest


def _drawn(count: int, chance: float, rng: np.random.Generator) -> list[int]:
    return list((rng.random(count) < chance).nonzero()[0].tolist())


def _individual(returned: Any) -> Individual:
    """DEAP's operators return a tuple of individuals; the first is ours."""
    first = returned[0]
    return first if isinstance(first, Individual) else Individual(first)

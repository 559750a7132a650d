"""The one generation loop."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import tools

from sagrs.arrays import Array, Seed
from sagrs.errors import InputError
from sagrs.evolution.population import Individual, Population, Score, repair_all
from sagrs.evolution.representations import Representation, represent
from sagrs.evolution.toolbox import private_random


@dataclass(frozen=True)
class Scheme:
    """How one generation becomes the next. Places left empty go to newcomers.

    With `offspring`, several objectives or violations, it is the (mu + lambda) scheme instead:
    random parents have children, and `select` chooses the survivors from among both.
    """

    selection: float = 1.0  # the share of the places that go to selected parents
    mating: float = 0.9  # the chance that a parent has a child with a random other
    mutation: float = 0.3  # the chance that a parent's place is mutated
    elites: int = 1  # this many of the best go on unchanged
    parents_stay: bool = False  # a child joins its parent, or else takes its place
    offspring: int | None = None  # lambda; by default as many as there are parents

    def __post_init__(self) -> None:
        for name in ("selection", "mating", "mutation"):
            if not 0 <= getattr(self, name) <= 1:
                raise InputError(f"{name} must lie between 0 and 1, not {getattr(self, name)}")
        if self.elites < 0:
            raise InputError(f"elites must be 0 or more, not {self.elites}")
        if self.offspring is not None and self.offspring < 1:
            raise InputError(f"offspring must be 1 or more, not {self.offspring}")


@dataclass(frozen=True)
class Evolved:
    """A generation, best first: the feasible by score or by Pareto front, and then the rest."""

    genes: Any  # a table, or a list of the user's own individuals
    scores: Array  # (n,), or (n, k) for several objectives
    violations: Array

    @property
    def best(self) -> Any:
        return self.genes[0] if isinstance(self.genes, list) else np.array(self.genes[0])

    @property
    def best_score(self) -> Any:
        return self.scores[0].tolist()


def evolve(
    toolbox: Any,
    score: Score,
    genes: Any,
    *,
    generations: int = 50,
    scheme: Scheme = Scheme(),
    seed: Seed = None,
    callback: Callable[[int, Evolved], object] | None = None,
) -> Evolved:
    """Evolve a population towards low scores, and return its last generation.

    Args:
        toolbox: a `deap.base.Toolbox` with any of `select`, `mate`, `mate_factory`, `mutate` and
            `repair`. Slots that it lacks get defaults that suit the genes.
        score: maps n individuals to n numbers, to (n, k) objectives, or to `Scores` with
            violations. It is called once a generation, on the new individuals.
        genes: the first generation: an (n, d) table, or a list of DEAP individuals. Real genes
            that start in [0, 1] are kept there, and no others are clipped.
        callback: called with each generation's number and members; a true result stops the loop.
    """
    kind, rng = represent(toolbox, genes), np.random.default_rng(seed)
    population, size = Population(kind.first, score, kind.repair), len(kind.first)
    for generation in range(1, generations + 1):
        mate = _mate_for(population, kind, rng)
        if scheme.offspring or population.scores.ndim > 1 or population.violations[-1]:
            children = _children(population, kind, mate, scheme, rng)
            rivals = Population([*children, *population], score, kind.repair)
            members = _survivors(rivals, size, kind, rng)
        else:
            members = _successors(population, kind, mate, scheme, rng)
            members += kind.newcomers(size - len(members), rng)
        population = Population(members, score, kind.repair)
        if callback and callback(generation, _evolved(population, kind)):
            break
    return _evolved(population, kind)


def _evolved(population: Population, kind: Representation) -> Evolved:
    return Evolved(kind.export(population), population.scores, population.violations)


def _mate_for(population: Population, kind: Representation, rng: np.random.Generator) -> Any:
    if not hasattr(kind.toolbox, "mate_factory"):
        return kind.toolbox.mate
    with private_random(rng):  # on its own: it may call a score that reseeds `random`
        return kind.toolbox.mate_factory(population)


def _successors(
    population: Population,
    kind: Representation,
    mate: Any,
    scheme: Scheme,
    rng: np.random.Generator,
) -> list[Any]:
    """Select, mate and mutate. An individual that nothing touches keeps its score."""
    elites, select = population[: scheme.elites], getattr(kind.toolbox, "select", _tournament)
    with private_random(rng, kind.uses_numpy):
        parents = select(population, round(scheme.selection * len(population)))
        places = _without(parents, elites)[: max(len(parents) - len(elites), 0)]
        children = _mated(places, parents, kind, mate, _drawn(len(places), scheme.mating, rng))
        if not scheme.parents_stay:
            places = [children.pop(place, parent) for place, parent in enumerate(places)]
        _mutate(places, kind, _drawn(len(places), scheme.mutation, rng))
    return [*elites, *places, *children.values()][: len(population)]


def _children(
    population: Population,
    kind: Representation,
    mate: Any,
    scheme: Scheme,
    rng: np.random.Generator,
) -> list[Any]:
    """Lambda children of random parents. One that is not mated is always mutated."""
    count = scheme.offspring or len(population)
    with private_random(rng, kind.uses_numpy):
        places = random.choices(population, k=count)
        mated = _mated(places, population, kind, mate, _drawn(count, scheme.mating, rng))
        places = [mated.get(place, parent) for place, parent in enumerate(places)]
        spared = mated.keys() - _drawn(count, scheme.mutation, rng)
        _mutate(places, kind, [place for place in range(count) if place not in spared])
    return places


def _mated(
    places: list[Any], partners: list[Any], kind: Representation, mate: Any, chosen: list[int]
) -> dict[int, Any]:
    """One child for each chosen place, with a random partner."""
    clone = kind.clone
    children = {
        place: kind.adopt(mate(clone(places[place]), clone(random.choice(partners)))[0])
        for place in chosen
    }
    if children:  # bounded mutations give complex numbers on genes out of bounds
        repair_all(list(children.values()), kind.repair)
    return children


def _mutate(places: list[Any], kind: Representation, chosen: list[int]) -> None:
    for place in chosen:
        places[place] = kind.adopt(kind.toolbox.mutate(kind.clone(places[place]))[0])


def _survivors(
    rivals: Population, size: int, kind: Representation, rng: np.random.Generator
) -> list[Any]:
    """`select` chooses among the feasible. Repeated scores, and the infeasible, only fill up."""
    eligible = np.zeros(len(rivals), dtype=bool)
    eligible[np.unique(rivals.scores, axis=0, return_index=True)[1]] = True
    eligible &= rivals.violations == 0
    if eligible.sum() <= size:
        return [rivals[index] for index in np.argsort(~eligible, kind="stable")[:size]]
    default = tools.selNSGA2 if rivals.scores.ndim > 1 else tools.selBest
    with private_random(rng, numpy=True):  # selNSGA3 shuffles with NumPy
        select = getattr(kind.toolbox, "select", default)
        return list(select([rivals[index] for index in eligible.nonzero()[0]], size))


def _tournament(population: Population, count: int) -> Any:
    return tools.selTournament(population, count, tournsize=3)


def _without(parents: list[Any], elites: list[Any]) -> list[Any]:
    """The parents, less one copy of each elite: those have their places already."""
    rest = list(parents)
    for elite in elites:
        if not isinstance(elite, Individual):  # a user's arrays do not compare as a whole
            copies = [place for place, parent in enumerate(rest) if parent is elite]
            rest = [parent for place, parent in enumerate(rest) if place not in copies[:1]]
        elif elite in rest:
            rest.remove(elite)
    return rest


def _drawn(count: int, chance: float, rng: np.random.Generator) -> list[int]:
    return list((rng.random(count) < chance).nonzero()[0].tolist())

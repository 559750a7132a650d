"""The one generation loop."""

import random
from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import tools
from numpy.typing import NDArray

from sagrs.arrays import Array, Seed, clamp
from sagrs.errors import InputError, require_count, require_whole
from sagrs.evolution.population import Fitness, Individual, Population, Repair, Score, repair_all
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import in_unit_box, tournament, with_defaults


@dataclass(frozen=True)
class Scheme:
    """How one generation becomes the next. Places left empty go to new individuals.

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
        require_whole(0, elites=self.elites)
        require_count(offspring=self.offspring)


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
        generations: how many to breed after the first.
        scheme: the rates of selection, mating and mutation.
        seed: a number or a NumPy generator. The operators' random numbers come from it too.
        callback: called with each generation's number and members; a true result stops the loop.
    """
    require_whole(0, generations=generations)
    breeding = _Breeding(toolbox, genes, scheme, np.random.default_rng(seed))
    repair, size = breeding.repair, len(breeding.first)
    population = Population(breeding.first, score, repair)
    for generation in range(1, generations + 1):
        if scheme.offspring or population.scores.ndim > 1 or population.violations[-1]:
            rivals = Population([*breeding.offspring(population), *population], score, repair)
            members = breeding.survivors(rivals, size)
        else:
            members = breeding.successors(population)
            members += breeding.newcomers(size - len(members))
        population = Population(members, score, repair)
        if callback and callback(generation, breeding.evolved(population)):
            break
    return breeding.evolved(population)


class _Breeding:
    """Selection, crossover and mutation. An individual that is left alone keeps its score.

    Attributes:
        first: the first generation: a table's rows as `Individual`s, or copies of a user's own.
        repair: for a table; None for a user's own individuals, which only their operators touch.
    """

    def __init__(self, toolbox: Any, genes: Any, scheme: Scheme, rng: np.random.Generator) -> None:
        self.scheme, self.rng = scheme, rng
        self.repair: Repair | None = None
        self._clone: Callable[[Any], Any] = Individual.clone
        if _are_own_individuals(genes):
            self.toolbox = with_defaults(toolbox, None)
            self._own_fitness, self._clone = type(genes[0].fitness), self._clone_own
            self._in_box, self._seeds_numpy = False, True
            self.first = list(map(self._clone, genes))
        else:
            table = _as_table(genes)
            self.toolbox, self.repair = with_defaults(toolbox, table), self._repair_table
            # Seeding NumPy is slow, so it is left to the genes that sagrs has no operators for.
            self._in_box, self._seeds_numpy = in_unit_box(table), table.dtype == object
            self.first = list(map(Individual, table.tolist()))

    def successors(self, population: Population) -> list[Any]:
        """The next generation: the elites, and the selected parents or their children."""
        scheme, mate = self.scheme, self._crossover(population)
        elites, select = population[: scheme.elites], getattr(self.toolbox, "select", tournament)
        with private_random(self.rng, self._seeds_numpy):
            parents = select(population, round(scheme.selection * len(population)))
            places = _without(parents, elites)[: max(len(parents) - len(elites), 0)]
            children = self._mate(mate, places, parents)
            if not scheme.parents_stay:
                places = [children.pop(place, parent) for place, parent in enumerate(places)]
            self._mutate(places, self._drawn(len(places), scheme.mutation))
        return [*elites, *places, *children.values()][: len(population)]

    def offspring(self, population: Population) -> list[Any]:
        """Lambda children of random parents. One that is not mated is always mutated."""
        count, mate = self.scheme.offspring or len(population), self._crossover(population)
        with private_random(self.rng, self._seeds_numpy):
            places = random.choices(population, k=count)
            mated = self._mate(mate, places, population)
            places = [mated.get(place, parent) for place, parent in enumerate(places)]
            unmutated = mated.keys() - self._drawn(count, self.scheme.mutation)
            self._mutate(places, [place for place in range(count) if place not in unmutated])
        return places

    def survivors(self, rivals: Population, size: int) -> list[Any]:
        """The `size` that `select` chooses among the feasible rivals with distinct scores.

        If there are too few of those, the best of the others fill up.
        """
        eligible = np.zeros(len(rivals), dtype=bool)
        eligible[np.unique(rivals.scores, axis=0, return_index=True)[1]] = True
        eligible &= rivals.violations == 0
        if eligible.sum() <= size:
            return [rivals[index] for index in np.argsort(~eligible, kind="stable")[:size]]
        default = tools.selNSGA2 if rivals.scores.ndim > 1 else tools.selBest
        with private_random(self.rng, numpy=True):  # selNSGA3 shuffles with NumPy
            select = getattr(self.toolbox, "select", default)
            return list(select([rivals[index] for index in eligible.nonzero()[0]], size))

    def newcomers(self, count: int) -> list[Any]:
        """New individuals: uniform in the box, from `toolbox.individual`, or else mutants."""
        if not count:
            return []
        if self._in_box:
            return list(map(Individual, self.rng.random((count, len(self.first[0]))).tolist()))
        with private_random(self.rng, self._seeds_numpy):
            if hasattr(self.toolbox, "individual"):
                return [self._unscored(self.toolbox.individual()) for _ in range(count)]
            places = random.choices(self.first, k=count)
            self._mutate(places, range(count))
        return places

    def evolved(self, population: Population) -> Evolved:
        """A generation, in the form in which the first was given."""
        if self.repair:
            return Evolved(np.array(population), population.scores, population.violations)
        copies = list(map(self.toolbox.clone, population))
        negated = -population.scores.reshape(len(population), -1)
        for copy, wvalues in zip(copies, negated.tolist(), strict=True):
            copy.fitness = self._own_fitness()
            copy.fitness.wvalues = tuple(wvalues)
        return Evolved(copies, population.scores, population.violations)

    def _crossover(self, population: Population) -> Any:
        """This generation's `mate`."""
        if not hasattr(self.toolbox, "mate_factory"):
            return self.toolbox.mate
        with private_random(self.rng):  # on its own: it may call a score that reseeds `random`
            return self.toolbox.mate_factory(population)

    def _mate(self, mate: Any, places: list[Any], partners: list[Any]) -> dict[int, Any]:
        """For each place that is drawn to mate, its child with a random partner."""
        clone, unscored = self._clone, self._unscored
        children = {
            place: unscored(mate(clone(places[place]), clone(random.choice(partners)))[0])
            for place in self._drawn(len(places), self.scheme.mating)
        }
        if children:  # bounded mutations give complex numbers on genes out of bounds
            repair_all(list(children.values()), self.repair)
        return children

    def _mutate(self, places: list[Any], chosen: Iterable[int]) -> None:
        clone, unscored, mutate = self._clone, self._unscored, self.toolbox.mutate
        for place in chosen:
            places[place] = unscored(mutate(clone(places[place]))[0])

    def _drawn(self, count: int, chance: float) -> list[int]:
        return list((self.rng.random(count) < chance).nonzero()[0].tolist())

    def _clone_own(self, individual: Any) -> Any:
        return self._unscored(self.toolbox.clone(individual))

    def _unscored(self, child: Any) -> Any:
        """What an operator returned, as an individual that is yet to be scored."""
        if self.repair:
            return child if isinstance(child, Individual) else Individual(child)
        child.fitness = Fitness(child.fitness.wvalues)
        return child

    def _repair_table(self, genes: Array) -> Array:
        if self._in_box:
            genes = clamp(genes.astype(float, copy=False), 0, 1)
        return np.asarray(self.toolbox.repair(genes)) if hasattr(self.toolbox, "repair") else genes


def _are_own_individuals(genes: Any) -> bool:
    head = genes[0] if isinstance(genes, list | tuple) and genes else None
    return hasattr(head, "fitness") and not isinstance(head, Individual)


def _as_table(genes: Any) -> NDArray[Any]:
    """The genes as a table: of finite numbers, or of objects if that is what was given."""
    with suppress(TypeError, ValueError):  # rows of different lengths, or text
        table = np.asarray(genes)
        of_objects = table is genes and table.dtype == object
        if table.ndim == 2 and table.size and (of_objects or np.isfinite(table).all()):
            return table
    raise InputError(
        "genes must be a table of finite numbers, one row an individual, "
        "or a list of DEAP individuals"
    )


def _without(parents: list[Any], elites: list[Any]) -> list[Any]:
    """The parents, less one copy of each elite: those have their places already."""
    rest = list(parents)
    for elite in elites:
        if isinstance(elite, Individual):
            found = [rest.index(elite)] if elite in rest else []
        else:  # a user's arrays do not compare as a whole
            found = [place for place, parent in enumerate(rest) if parent is elite]
        if found:
            del rest[found[0]]
    return rest

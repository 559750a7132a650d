"""What the generation loop breeds: rows of a table of genes, or a user's own individuals."""

import random
from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sagrs.arrays import Array, clamp
from sagrs.errors import InputError
from sagrs.evolution.population import Fitness, Individual, Population, Repair
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import bit_toolbox, merged, permutation_toolbox, real_toolbox

_DEFAULTS = real_toolbox()


class Representation(ABC):
    """How individuals of one kind are copied, repaired and handed back.

    Attributes:
        toolbox: the user's operators, with any defaults.
        first: the first generation.
        repair: for a table of genes, or None if a score takes the individuals themselves.
    """

    toolbox: Any
    first: list[Any]
    repair: Repair | None = None
    uses_numpy = False  # whether the operators may draw from NumPy's global generator

    @abstractmethod
    def clone(self, individual: Any) -> Any:
        """A copy that an operator may change."""

    @abstractmethod
    def unscored(self, child: Any) -> Any:
        """What an operator returned, as an individual that is yet to be scored."""

    @abstractmethod
    def export(self, population: Population) -> Any:
        """A generation, in the form in which the first was given."""

    def mutant(self, parent: Any) -> Any:
        return self.unscored(self.toolbox.mutate(self.clone(parent))[0])

    def newcomers(self, count: int, rng: np.random.Generator) -> list[Any]:
        """New individuals: from the toolbox's `individual`, or mutants of the first generation."""
        if not count:
            return []
        with private_random(rng, self.uses_numpy):
            if hasattr(self.toolbox, "individual"):
                return [self.unscored(self.toolbox.individual()) for _ in range(count)]
            return list(map(self.mutant, random.choices(self.first, k=count)))


class GeneTable(Representation):
    """Rows of numbers. Real genes that all start in [0, 1] are kept there."""

    def __init__(self, toolbox: Any, genes: Any) -> None:
        first = _as_table(genes)
        self._in_box = first.dtype.kind == "f" and first.min() >= 0 and first.max() <= 1
        self.toolbox = merged(_DEFAULTS if self._in_box else _defaults_for(first), toolbox)
        _require_operators(self.toolbox, "genes that are not bits, permutations or reals in [0, 1]")
        self.first, self.repair = list(map(Individual, first.tolist())), self._repair

    def _repair(self, genes: Array) -> Array:
        if self._in_box:
            genes = clamp(genes.astype(float, copy=False), 0, 1)
        return np.asarray(self.toolbox.repair(genes)) if hasattr(self.toolbox, "repair") else genes

    def clone(self, individual: Any) -> Any:
        return Individual(individual, individual.fitness.wvalues)

    def unscored(self, child: Any) -> Any:
        return child if isinstance(child, Individual) else Individual(child)

    def export(self, population: Population) -> Any:
        return np.array(population)

    def newcomers(self, count: int, rng: np.random.Generator) -> list[Any]:
        if self._in_box:
            return list(map(Individual, rng.random((count, len(self.first[0]))).tolist()))
        return super().newcomers(count, rng)


class OwnIndividuals(Representation):
    """Instances of a user's class, which only their operators and their `clone` touch."""

    uses_numpy = True

    def __init__(self, toolbox: Any, individuals: Any) -> None:
        self.toolbox = merged(toolbox)
        _require_operators(self.toolbox, "your own individuals")
        self._fitness = type(individuals[0].fitness)
        self.first = list(map(self.clone, individuals))

    def clone(self, individual: Any) -> Any:
        return self.unscored(self.toolbox.clone(individual))

    def unscored(self, child: Any) -> Any:
        child.fitness = Fitness(child.fitness.wvalues)
        return child

    def export(self, population: Population) -> Any:
        """Copies with their own class of fitness, whose weighted values are the negated scores."""
        copies = [self.toolbox.clone(member) for member in population]
        negated = -population.scores.reshape(len(population), -1)
        for copy, wvalues in zip(copies, negated.tolist(), strict=True):
            copy.fitness = self._fitness()
            copy.fitness.wvalues = tuple(wvalues)
        return copies


def represent(toolbox: Any, genes: Any) -> Representation:
    """The representation that suits a first generation."""
    head = genes[0] if isinstance(genes, list | tuple) and genes else None
    if hasattr(head, "fitness") and not isinstance(head, Individual):
        return OwnIndividuals(toolbox, genes)
    return GeneTable(toolbox, genes)


def _as_table(genes: Any) -> Array:
    try:
        table = np.asarray(genes)
        if table.ndim == 2 and table.size and np.isfinite(table).all():
            return table
    except (TypeError, ValueError):  # rows of different lengths, or genes that are not numbers
        pass
    raise InputError(
        "genes must be a table of finite numbers, one row an individual, "
        "or a list of DEAP individuals"
    )


def _defaults_for(genes: Array) -> Any:
    if genes.dtype.kind != "f":
        if genes.shape[1] > 2 and (np.sort(genes) == np.arange(genes.shape[1])).all():
            return permutation_toolbox()
        if genes.min() >= 0 and genes.max() <= 1:
            return bit_toolbox()
    return None


def _require_operators(toolbox: Any, genes: str) -> None:
    for slot in "mate", "mutate":
        if not hasattr(toolbox, slot) and not hasattr(toolbox, f"{slot}_factory"):
            raise InputError(f'{genes} need toolbox.register("{slot}", ...): there is no default')

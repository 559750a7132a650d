"""What the generation loop breeds: rows of a table of genes, or a user's own individuals."""

import random
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.evolution.population import Fitness, Individual, Population
from sagrs.evolution.toolbox import (
    bit_toolbox,
    merged,
    permutation_toolbox,
    private_random,
    real_toolbox,
    require_slots,
)

_DEFAULTS = real_toolbox()


class Table:
    """Rows of numbers. Only real genes that start in [0, 1] are kept there."""

    uses_numpy = False

    def __init__(self, toolbox: Any, genes: Any) -> None:
        first = _as_table(genes)
        self._in_box = first.dtype.kind == "f" and first.min() >= 0 and first.max() <= 1
        self.toolbox = merged(_DEFAULTS if self._in_box else _defaults_for(first), toolbox)
        require_slots(self.toolbox, "genes that are not bits, permutations or reals in [0, 1]")
        self.first: list[Any] = [Individual(row) for row in first.tolist()]

    def repair(self, genes: Array) -> Array:
        if self._in_box:
            genes = genes.astype(float, copy=False).clip(0, 1)
        return np.asarray(self.toolbox.repair(genes)) if hasattr(self.toolbox, "repair") else genes

    clone = staticmethod(Individual.clone)

    def adopt(self, child: Any) -> Any:
        """What an operator returned, as an individual that is yet to be scored."""
        return child if isinstance(child, Individual) else Individual(child)

    def newcomers(self, count: int, rng: np.random.Generator) -> list[Any]:
        if self._in_box:
            return list(map(Individual, rng.random((count, len(self.first[0]))).tolist()))
        return _newcomers(self, count, rng)

    def export(self, population: Population) -> Any:
        return np.array(population)


class OwnIndividuals:
    """Instances of a user's class, which only their operators and their `clone` touch."""

    uses_numpy = True  # their operators may draw from NumPy's global generator
    repair = None

    def __init__(self, toolbox: Any, individuals: Any) -> None:
        self.toolbox = merged(toolbox)
        require_slots(self.toolbox, "your own individuals")
        self._fitness = type(individuals[0].fitness)
        self.first = [self.clone(individual) for individual in individuals]

    def clone(self, individual: Any) -> Any:
        return self.adopt(self.toolbox.clone(individual))

    def adopt(self, child: Any) -> Any:
        child.fitness = Fitness(child.fitness.wvalues)
        return child

    def newcomers(self, count: int, rng: np.random.Generator) -> list[Any]:
        return _newcomers(self, count, rng)

    def export(self, population: Population) -> Any:
        """Copies with their own class of fitness, whose weighted values are the negated scores."""
        copies = [self.toolbox.clone(member) for member in population]
        negated = -population.scores.reshape(len(population), -1)
        for copy, wvalues in zip(copies, negated.tolist(), strict=True):
            copy.fitness = self._fitness()
            copy.fitness.wvalues = tuple(wvalues)
        return copies


Representation = Table | OwnIndividuals


def represent(toolbox: Any, genes: Any) -> Representation:
    head = genes[0] if isinstance(genes, list | tuple) and genes else None
    if hasattr(head, "fitness") and not isinstance(head, Individual):
        return OwnIndividuals(toolbox, genes)
    return Table(toolbox, genes)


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


def _newcomers(kind: Representation, count: int, rng: np.random.Generator) -> list[Any]:
    """From the toolbox's `individual`, or else mutants of the first generation."""
    if not count:
        return []
    with private_random(rng, kind.uses_numpy):
        if hasattr(kind.toolbox, "individual"):
            return [kind.adopt(kind.toolbox.individual()) for _ in range(count)]
        parents = random.choices(kind.first, k=count)
        return [kind.adopt(kind.toolbox.mutate(kind.clone(parent))[0]) for parent in parents]

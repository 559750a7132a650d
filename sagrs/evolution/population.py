"""Individuals as DEAP's operators expect them, without DEAP's global `creator`."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
from deap import base
from numpy.typing import ArrayLike

from sagrs.arrays import Array
from sagrs.errors import InputError

Score = Callable[[Array], ArrayLike]
Repair = Callable[[Array], Array]


class Fitness(base.Fitness):  # type: ignore[misc]
    """A rank in the generation: positive and higher is better, as every stock selector needs."""

    weights = (1.0,)

    def __init__(self, wvalues: tuple[float, ...] = ()) -> None:
        self.wvalues = wvalues


class Individual(list[float]):
    """Genes in [0, 1]. `score` is lower for the better, and None until the genes are scored."""

    def __init__(self, genes: Iterable[float] = (), rank: tuple[float, ...] = ()) -> None:
        super().__init__(genes)
        self.fitness = Fitness(rank)
        self.score: float | None = None

    def clone(self) -> "Individual":
        """A copy that may be changed: it keeps the fitness, and will be scored anew."""
        return Individual(self, self.fitness.wvalues)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Individual":
        return self.clone()


class Population(list[Individual]):
    """One generation, scored and ranked, best first."""

    def __init__(self, members: list[Individual], score: Score, repair: Repair) -> None:
        self._score, self._repair = score, repair
        self._assess([member for member in members if member.score is None])
        scores = np.array([member.score for member in members], dtype=float)
        order = scores.argsort(kind="stable")
        super().__init__([members[index] for index in order.tolist()])
        self.scores: Array = scores[order]
        self._rank(self, self.scores)

    def evaluate(self, rows: ArrayLike) -> list[Individual]:
        """Repair and score other genes, giving each a fitness that compares with the members'."""
        outsiders = [Individual(row) for row in np.asarray(rows, dtype=float).tolist()]
        self._assess(outsiders)
        self._rank(outsiders, np.array([outsider.score for outsider in outsiders]))
        return outsiders

    def _assess(self, individuals: list[Individual]) -> None:
        if not individuals:
            return
        genes = repair_all(individuals, self._repair)
        scores = np.asarray(self._score(genes), dtype=float).ravel()
        if len(scores) != len(genes):
            raise InputError(f"score returned {len(scores)} numbers for {len(genes)} individuals")
        # fmin turns NaN into infinity: in DEAP a NaN would win comparisons.
        for individual, score in zip(individuals, np.fmin(scores, np.inf).tolist(), strict=True):
            individual.score = score

    def _rank(self, individuals: list[Individual], scores: Array) -> None:
        place = self.scores.searchsorted(scores, "left") + self.scores.searchsorted(scores, "right")
        for individual, rank in zip(individuals, (len(self) + 1 - place / 2).tolist(), strict=True):
            individual.fitness.wvalues = (rank,)


def repair_all(individuals: list[Individual], repair: Repair) -> Array:
    """Repair in place, in one call, and return the genes."""
    genes = repair(np.array(individuals, dtype=float))
    for individual, row in zip(individuals, genes.tolist(), strict=True):
        individual[:] = row
    return genes

"""Individuals and their fitness as DEAP's operators expect them, without its global `creator`."""

from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from deap import base
from numpy.typing import ArrayLike

from sagrs.arrays import Array, midranks
from sagrs.errors import InputError


class Scores(NamedTuple):
    """What a score returns under constraints. Less violation wins, and then a lower score."""

    objectives: ArrayLike  # (n,) or (n, k)
    violations: ArrayLike  # (n,), and 0 where feasible


Score = Callable[[Any], ArrayLike | Scores]
Repair = Callable[[Array], Array]


class Fitness(base.Fitness):  # type: ignore[misc]
    """A rank in the generation: positive and higher is better, as every stock selector needs.

    With several objectives it holds the objectives themselves, each with a weight of -1.
    """

    __slots__ = ("score", "violation", "wvalues")  # read for every member in every generation
    weights: tuple[float, ...] = (1.0,)

    def __init__(self, wvalues: tuple[float, ...] = ()) -> None:
        self.wvalues = wvalues
        self.score: Any = None  # a number or a list of them, lower for the better, once scored
        self.violation = 0.0
        if len(wvalues) > 1:
            self.weights = (-1.0,) * len(wvalues)  # type: ignore[misc]  # in the base's dict

    def __gt__(self, other: "Fitness") -> bool:
        return self.wvalues > other.wvalues  # DEAP's goes through `<=`, in every tournament

    def __deepcopy__(self, memo: dict[int, Any]) -> "Fitness":
        return Fitness(self.wvalues)


class Individual(list[float]):
    """A list of genes with a fitness."""

    __slots__ = ("__dict__", "fitness")

    def __init__(self, genes: Iterable[float] = (), rank: tuple[float, ...] = ()) -> None:
        self.extend(genes)
        self.fitness = Fitness(rank)

    @property
    def score(self) -> Any:
        """Lower for the better, and None until the genes are scored."""
        return self.fitness.score

    def clone(self) -> "Individual":
        """A copy that may be changed: it keeps the fitness, and will be scored anew."""
        return Individual(self, self.fitness.wvalues)

    def __deepcopy__(self, memo: dict[int, Any]) -> "Individual":
        return self.clone()


class Population(list[Any]):
    """One generation, scored and ranked, best first: by violation, and by score or Pareto front.

    With a `repair`, `score` is given a table of genes; without one, the individuals themselves.
    """

    def __init__(self, members: list[Any], score: Score, repair: Repair | None) -> None:
        self._score, self._repair = score, repair
        self._score_all([member for member in members if member.fitness.score is None])
        scores = np.array([member.fitness.score for member in members], dtype=float)
        amounts = [member.fitness.violation for member in members]
        violations = np.array(amounts) if any(amounts) else np.zeros(len(members))
        levels = scores if scores.ndim == 1 else _fronts(scores, violations)
        order = np.lexsort((levels, violations))
        super().__init__([members[index] for index in order.tolist()])
        self.scores: Array = scores[order]
        self.violations: Array = violations[order]
        self._rank(self, self.scores)

    def evaluate(self, rows: ArrayLike) -> list[Individual]:
        """Repair and score other genes, giving each a fitness that compares with the members'."""
        outsiders = [Individual(row) for row in np.asarray(rows, dtype=float).tolist()]
        self._score_all(outsiders)
        self._rank(outsiders, np.array([outsider.score for outsider in outsiders]))
        return outsiders

    def _score_all(self, individuals: list[Any]) -> None:
        if not individuals:
            return
        count = len(individuals)
        returned = self._score(repair_all(individuals, self._repair))
        objectives, violations = returned if isinstance(returned, Scores) else (returned, None)
        if violations is not None and np.shape(violations) != (count,):
            raise InputError(f"score must return one violation for each of {count} individuals")
        # fmin turns NaN into infinity: in DEAP a NaN would win comparisons.
        scores = np.fmin(np.asarray(objectives, dtype=float), np.inf)
        if scores.size == count:
            scores = scores.ravel()
        elif scores.ndim != 2 or len(scores) != count:
            raise InputError(f"score returned {scores.size} numbers for {count} individuals")
        elif not (finite := np.isfinite(scores).all(axis=1)).all():
            # An infinite objective has no crowding distance, so it counts as infeasible.
            violations = np.where(finite, 0 if violations is None else violations, np.inf)
        for individual, score in zip(individuals, scores.tolist(), strict=True):
            individual.fitness.score = score
        if violations is not None and np.count_nonzero(violations):
            amounts = np.maximum(np.fmin(violations, np.inf), 0).tolist()
            for individual, amount in zip(individuals, amounts, strict=True):
                individual.fitness.violation = amount

    def _rank(self, individuals: list[Any], scores: Array) -> None:
        if scores.ndim > 1:
            for individual, negated in zip(individuals, (-scores).tolist(), strict=True):
                individual.fitness.weights = (-1.0,) * len(negated)
                individual.fitness.wvalues = tuple(negated)
            return
        ordered = np.sort(self.scores) if self.violations[-1] else self.scores
        ranks = len(self) + 1 - midranks(scores, ordered)
        for individual, rank in zip(individuals, ranks.tolist(), strict=True):
            individual.fitness.wvalues = (rank,)


def repair_all(individuals: list[Any], repair: Repair | None) -> Any:
    """Repair in place, in one call, and return what a score is given."""
    if repair is None:
        return individuals
    genes = repair(np.array(individuals))
    for individual, row in zip(individuals, genes.tolist(), strict=True):
        individual[:] = row
    return genes


def _fronts(scores: Array, violations: Array) -> Array:
    """The number of each feasible row's Pareto front."""
    from moocore import pareto_rank

    fronts = np.zeros(len(scores))
    if (feasible := violations == 0).any():
        fronts[feasible] = pareto_rank(scores[feasible])
    return fronts

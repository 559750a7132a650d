"""CIXL2 (Ortiz-Boyer, Hervás-Martínez and García-Pedrajas, JAIR 24, 2005)."""

import math
import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from sagrs import Array, InputError, Mate, Population


@dataclass(frozen=True)
class CIXL2:
    """Moves genes by the confidence interval of the fittest individuals' mean.

    Options:
        confidence: the interval's two-sided level.
        parents: the share of the population, from the fittest down, that makes the interval.
    """

    confidence: float = 0.7
    parents: float = 0.1

    def __post_init__(self) -> None:
        if not 0 < self.confidence < 1:
            raise InputError(f"confidence must be above 0 and below 1, not {self.confidence}")
        if not 0 < self.parents <= 1:
            raise InputError(f"parents must be above 0 and at most 1, not {self.parents}")

    def mate_factory(self, population: Population) -> Mate:
        """This generation's crossover. It evaluates three virtual parents, and needs no partner."""
        lower, mean, upper = self.interval(population)
        below, inside, above = population.evaluate([lower, mean, upper])
        limits = list(zip(lower.tolist(), upper.tolist(), strict=True))

        def mate(parent: Any, partner: Any) -> tuple[Any, Any]:
            rivals = (below, inside, above)
            wins = [parent.fitness > rival.fitness for rival in rivals]
            for gene, (low, high) in enumerate(limits):
                x = parent[gene]
                side = 0 if x < low else 2 if x > high else 1
                v = rivals[side][gene]
                fitter, weaker = (x, v) if wins[side] else (v, x)
                parent[gene] = fitter + random.random() * (fitter - weaker)
            return parent, partner

        return mate

    def interval(self, population: Population) -> tuple[Array, Array, Array]:
        """Each gene's lower limit, mean and upper limit: m ± t·s/√n over the n fittest."""
        fittest = np.array(population[: max(2, round(self.parents * len(population)))])
        n, mean = len(fittest), fittest.mean(axis=0)
        if n == 1:
            return mean, mean, mean
        t = stdtrit(n - 1, (1 + self.confidence) / 2)
        margin = t * fittest.std(axis=0, ddof=1) / math.sqrt(n)
        return mean - margin, mean, mean + margin

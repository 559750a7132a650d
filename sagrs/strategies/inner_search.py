"""Evolving candidates on an acquisition."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Step
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands

SCHEME = Scheme(mating=0.8, mutation=0.3, elites=2)


@dataclass(frozen=True)
class InnerSearch:
    """A DEAP toolbox, and how much work it may do for one suggestion."""

    toolbox: Any
    size: int
    generations: int

    def evolve(
        self,
        step: Step[Any],
        acquisitions: list[Acquisition],
        decode: Callable[[Array], Array],
        genes: Array,
    ) -> list[Array]:
        """Each island's last generation, best first, as the points that `decode` makes of it."""
        scores = [lambda rows, each=each: each(decode(rows)) for each in acquisitions]
        islands = evolve_islands(self.toolbox, scores, genes, self.generations, SCHEME, step.rng)
        return list(map(decode, islands))

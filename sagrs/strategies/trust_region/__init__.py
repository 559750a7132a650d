"""The local search: a model near one point, trusted in a region that follows its results."""

from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.step import Step
from sagrs.strategies.trust_region.local_search import LocalSearch
from sagrs.strategies.trust_region.noisy import NoisyLocalSearch


def start_local_search(
    step: Step[Any], start: int, known: Indices, noisy: bool
) -> LocalSearch | None:
    """The kind that suits the problem, or None if the start has no number to refine.

    It moves the numbers that apply at the start, and keeps its choices.
    """
    free = step.encoding.ordered & step.space.applies(step.observations.genomes[[start]])[0]
    if not free.any():
        return None
    kind = NoisyLocalSearch if noisy else LocalSearch
    search = kind(start, np.flatnonzero(free).tolist(), len(step.observations))
    search.members = search.comparable(step, known).tolist()
    return search

"""The global search: one model of the whole space."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.step import Pool, Step
from sagrs.strategies.archive import RESOLUTION
from sagrs.strategies.inner_search import Domain, InnerSearch

ALONG_ONE = 0.5  # the share of the steps that change one variable alone
NEARBY = 0.2  # the widest deviation of the samples around the best point


def pool(
    step: Step[Any], rows: Indices, best: int, memory: dict[str, Any], fits: int
) -> Pool | None:
    """These results and the best; None while all are alike."""
    observations, rows = step.observations, np.union1d(rows, [best])
    values = observations.values[observations.succeeded(rows)]
    varied = np.ptp(values) or observations.violations(rows).any()
    return Pool(rows, memory, "global", best, fits, surrogate="gp") if varied else None


def search(
    step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch, best: Array
) -> Array:
    """Start from the best of a wide sample, and evolve, away from the points in the pool."""
    space, rng, free = step.space, step.rng, _free_axes(step)
    known = np.vstack([step.observations.genomes[acquisitions[0].rows], step.observations.pending])
    domain = Domain(
        lambda genes: space.snap(np.where(free, genes, best)),
        np.asarray,
        known,
        RESOLUTION * np.sqrt(space.dim),
    )
    shape = 3 * inner.size, space.dim
    nearby = best + rng.uniform(RESOLUTION, NEARBY, (shape[0], 1)) * rng.standard_normal(shape)
    genes = np.vstack([rng.random(shape), nearby.clip(0, 1)])
    genes = genes[np.lexsort(domain.score(acquisitions[0], genes))[: inner.size]]
    return domain.least_crowded(np.vstack(inner.evolve(step, acquisitions, domain, genes)))


def _free_axes(step: Step[Any]) -> Mask:
    """All of them, or by turns one variable's: a better point often differs in only one."""
    if step.rng.random() >= ALONG_ONE:
        return np.ones(step.space.dim, dtype=bool)
    variables = [own for own in step.space.slices.values() if own.stop > own.start]
    free = np.zeros(step.space.dim, dtype=bool)
    free[variables[step.observations.trials % len(variables)]] = True
    return free

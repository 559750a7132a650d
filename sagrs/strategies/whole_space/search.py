"""The global search's pool and plugins, and its candidates."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import RESOLUTION
from sagrs.engine.step import Pool, Step
from sagrs.space import Rows, Space
from sagrs.strategies.inner_search import Domain, InnerSearch

# Along a range, a tiny sure gain is always on offer, and only a margin keeps the search from taking
# it. A list has no tiny steps, and its neighbours differ more.
BOLDNESS, MARGIN_EACH, MOST_MARGIN = 1.4, 0.04, 0.25  # the margin grows with the variables
LISTED = {"surrogate": "kriging,rough=true", "policy": "expected-improvement,boldness=0.75"}
MOST_LISTED = 5_000  # settings that are all scored; a table's rows always are
CHUNK = 2_000

# The first generation: the best of a sample, and of some rounds of their mutants.
SAMPLES, MUTANTS, PARENTS, ROUNDS = 56, 72, 6, 3
MUTATED = 0.35  # the share of a mutant's variables that change
STRIDES = 0.08, 0.8  # the range of their deviations; the long ones reach the bounds
PENDING_GAP = 0.06  # a root mean square over the variables


def pool(
    step: Step[Any], rows: Indices, memory: dict[str, Any], fits: int, noisy: bool
) -> Pool | None:
    """A pool of these results, with the plugins that suit the space; None while all are alike."""
    observations = step.observations
    finished = observations.succeeded(rows)
    stopped = len(rows) - len(finished) - observations.failed[rows].sum()
    if not len(finished) or len(finished) + stopped < 2:
        return None
    if not (
        stopped or np.ptp(observations.values[finished]) or observations.violations(finished).any()
    ):
        return None
    margin = min(MARGIN_EACH * step.space.group_count, MOST_MARGIN)
    policy = f"expected-improvement,boldness={BOLDNESS},margin={margin}"
    plugins: dict[str, Any] = LISTED if _is_listed(step.space) else {"policy": policy}
    return Pool(rows, memory, "global", fits=fits, noisy=noisy, **plugins)


def search(
    step: Step[Any],
    acquisitions: list[Acquisition],
    inner: InnerSearch,
    along_one: bool,
    new_basin: bool,
) -> Array:
    """The best of all settings if they can be listed, and else evolved ones, away from the known.

    Args:
        along_one: they differ from the best point in a single variable.
        new_basin: they evolve from a plain sample, as mutants lead back to the known basins.
    """
    space, observations, first = step.space, step.observations, acquisitions[0]
    if _is_listed(space):
        return np.vstack([_best_listed(step, each, inner.size) for each in acquisitions])
    leaders = space.snap(observations.genomes[first.step.observations.rank(first.rows)[:4]])
    free = _one_variable(step) if along_one else True
    known, pending = observations.genomes[first.pool.rows], observations.pending
    gaps = np.repeat([RESOLUTION, PENDING_GAP], [len(known), len(pending)])
    domain = Domain(
        lambda genes: space.snap(np.where(free, genes, leaders[0])),
        np.asarray,
        np.vstack([known, pending]),
        gaps * np.sqrt(space.group_count),
    )
    genes, parents = space.sample(SAMPLES, step.rng), leaders
    for _ in range(0 if new_basin else ROUNDS):
        genes = np.vstack([genes, _mutants(space, parents, step.rng)])
        genes = genes[np.lexsort(np.array(domain.score(first, genes)))[: inner.size]]
        parents = genes[:PARENTS]
    genes = np.resize(genes, (inner.size, space.dim))
    return domain.least_crowded(np.vstack(inner.evolve(step, acquisitions, domain, genes)))


def _is_listed(space: Space) -> bool:
    varied = [variable for variable in space.variables.values() if variable.dim]
    is_table = len(varied) == 1 and isinstance(varied[0], Rows)
    return is_table or 0 < (space.combinations or 0) <= MOST_LISTED


def _best_listed(step: Step[Any], acquisition: Acquisition, count: int) -> Array:
    points = step.space.enumerate()
    taken = step.observations.taken(acquisition.pool.noisy, since=acquisition.pool.rows[0])
    rows = step.rng.permutation(step.encoding.new(points, taken))  # for ties
    if not len(rows):
        return points[:0]
    chunks = np.array_split(rows, len(rows) // CHUNK + 1)
    scores = np.hstack([np.array(acquisition(points[chunk])) for chunk in chunks])
    return np.take(points, rows[np.lexsort(scores)[:count]], axis=0)


def _mutants(space: Space, parents: Array, rng: np.random.Generator) -> Array:
    """Copies of random parents, in which some numbers are moved and some choices drawn anew."""
    points, fresh = rng.choice(parents, MUTANTS), space.scatter(MUTANTS, rng)
    variables = space.group_count
    changes = (rng.random((MUTANTS, variables)) < max(MUTATED, 1 / variables))[:, space.groups]
    moved = points + rng.uniform(*STRIDES, (MUTANTS, 1)) * rng.standard_normal(points.shape)
    mutants = np.where(changes, np.where(space.categorical, fresh, moved.clip(0, 1)), points)
    if not space.is_sparse:
        return mutants
    # Where a rule counts the non-zeros, zeros stay; but one may join the others, and one leave.
    unused = space.counted & (points == space.zeros)
    joins, leaves = _one_of(unused, rng), _one_of(space.counted & ~unused, rng)
    return np.where(joins, fresh, np.where(unused | leaves, space.zeros, mutants))


def _one_of(eligible: Mask, rng: np.random.Generator) -> Mask:
    """In about half of the rows, one of the eligible places."""
    draws = rng.random(eligible.shape) * eligible
    chosen = eligible & (draws == draws.max(axis=1, keepdims=True))
    return np.asarray(chosen & (rng.random((len(eligible), 1)) < 0.5))


def _one_variable(step: Step[Any]) -> Mask:
    """The coordinates of one variable, which is the next at each trial."""
    variables = [own for own in step.space.slices.values() if own.stop > own.start]
    free = np.zeros(step.space.dim, dtype=bool)
    free[variables[step.observations.trials % len(variables)]] = True
    return free

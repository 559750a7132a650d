"""The global search: one model of the whole space, and candidates from all over it."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Genomes
from sagrs.engine.sampling import RESOLUTION
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Pool, Step
from sagrs.space import Rows, Space
from sagrs.strategies.inner_search import InnerSearch

MAX_LISTED = 5_000  # settings that are all scored; a table's rows always are
CHUNK = 2_000  # of those, scored at once


@dataclass(frozen=True)
class Tuning:
    """The global search's tuned constants."""

    # Along a range a tiny sure gain is always on offer, and only a margin keeps the search from
    # taking it. A list has no tiny steps, and its neighbours differ more.
    boldness: float = 1.4
    listed_boldness: float = 0.75
    margin: float = 0.04  # for each variable
    max_margin: float = 0.25
    knee: float = 0.8  # deviations above the median, past which values count by their logarithm
    max_knee: float = 4.0  # times the median's rise above the best
    # The first generation is the best of a sample, and of some rounds of mutants.
    samples: int = 56
    rounds: int = 3
    parents: int = 6
    mutants: int = 72
    mutated: float = 0.35  # the share of a mutant's variables that change
    strides: tuple[float, float] = 0.08, 0.8  # their deviations; the long ones reach the bounds


TUNING = Tuning()


@dataclass(frozen=True)
class TailWarp(Scaling):
    """Values above the median grow logarithmically: how bad the worst are says little."""

    @classmethod
    def of(cls, values: Array) -> Self:
        level = float(np.median(values))
        rise = level - values.min() or float(np.abs(values - level).max()) or 1.0
        spread = np.std((values - level).clip(max=100 * rise) / rise)
        height = rise * (min(TUNING.knee * spread, TUNING.max_knee) or 1)
        return cls(level=level, height=height, ceiling=1e3)

    def values(self, values: Array) -> Array:
        rises = super().values(values)
        return np.where(rises > 0, np.log1p(np.abs(rises)), rises)

    def true_values(self, values: Array) -> Array:
        return super().true_values(np.where(values > 0, np.expm1(values.clip(0, 50)), values))


class WholeAcquisition(Acquisition):
    """An acquisition on warped values, which keeps candidates off the results that it has."""

    def _scaling(self, points: Array, outputs: Array) -> Scaling:
        if self.pool.centre is not None:  # its surrogate learns a warp of its own
            return super()._scaling(points, outputs)
        return TailWarp.of(outputs[self.rows])

    def crowding(self, genomes: Genomes) -> Array:
        crowding, space = super().crowding(genomes), self.step.space
        if _is_listed(space):
            return crowding
        distances = cdist(genomes, self.step.observations.genomes[self.pool.rows]).min(axis=1)
        gap = RESOLUTION * np.sqrt(space.group_count)
        return np.asarray(np.maximum(crowding, 1 - distances / gap))


def pool(step: Step[Any], rows: Indices, memory: dict[str, Any]) -> Pool | None:
    """A pool of these results, with the plugins that suit the space; None while all are alike."""
    observations = step.observations
    modelled = observations.modelled(rows)
    if len(modelled) < 2 or not len(observations.succeeded(rows)):
        return None
    varied = np.ptp(observations.values[modelled]) or observations.violations(modelled).any()
    if not (varied or observations.stopped[rows].any()):
        return None
    surrogate, boldness = None, TUNING.boldness
    margin = min(TUNING.margin * step.space.group_count, TUNING.max_margin)
    if _is_listed(step.space):
        surrogate, boldness, margin = "kriging,rough=true", TUNING.listed_boldness, 0
    policy = f"expected-improvement,boldness={boldness},margin={margin}"
    return Pool(
        rows, memory, "global", acquisition=WholeAcquisition, surrogate=surrogate, policy=policy
    )


def search(
    step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch, variable: int | None
) -> Array:
    """The best of all settings if they can be listed, and else evolved ones.

    With the number of a `variable`, they differ from the best point in that one alone.
    """
    space, observations, first = step.space, step.observations, acquisitions[0]
    if _is_listed(space):
        return np.vstack([_best_listed(step, each, inner.size) for each in acquisitions])
    leaders = space.snap(observations.genomes[observations.rank(first.rows)[:4]])
    free = True if variable is None else _coordinates(space, variable)

    def decode(genes: Array) -> Array:
        return space.snap(np.where(free, genes, leaders[0]))

    genes, parents = space.sample(TUNING.samples, step.rng), leaders
    # A pool with a centre is in search of a new basin, and mutants would lead back to the known.
    for _ in range(TUNING.rounds if first.pool.centre is None else 0):
        genes = np.vstack([genes, _mutants(space, parents, step.rng)])
        genes = genes[first.best_rows(decode(genes), inner.size)]
        parents = genes[: TUNING.parents]
    genes = np.resize(genes, (inner.size, space.dim))
    return np.vstack(inner.evolve(step, acquisitions, decode, genes))


def _is_listed(space: Space) -> bool:
    varied = [variable for variable in space.variables.values() if variable.dim]
    is_table = len(varied) == 1 and isinstance(varied[0], Rows)
    return is_table or 0 < (space.combinations or 0) <= MAX_LISTED


def _best_listed(step: Step[Any], acquisition: Acquisition, count: int) -> Array:
    points = step.space.enumerate()
    taken = step.observations.taken(step.noisy, since=acquisition.pool.rows[0])
    rows = step.rng.permutation(step.encoding.new(points, taken))  # for ties
    if not len(rows):
        return points[:0]
    chunks = np.array_split(rows, len(rows) // CHUNK + 1)
    scores = np.hstack([np.array(acquisition(points[chunk])) for chunk in chunks])
    return np.take(points, rows[np.lexsort(scores)[:count]], axis=0)


def _mutants(space: Space, parents: Array, rng: np.random.Generator) -> Array:
    """Copies of random parents, in which some numbers are moved and some choices drawn anew."""
    count, variables = TUNING.mutants, space.group_count
    points, fresh = rng.choice(parents, count), space.scatter(count, rng)
    changes = (rng.random((count, variables)) < max(TUNING.mutated, 1 / variables))[:, space.groups]
    moved = points + rng.uniform(*TUNING.strides, (count, 1)) * rng.standard_normal(points.shape)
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


def _coordinates(space: Space, number: int) -> Mask:
    """Those of one variable. The numbers wrap around the variables that can vary."""
    variables = [space.slices[name] for name, each in space.variables.items() if each.size != 1]
    free = np.zeros(space.dim, dtype=bool)
    free[variables[number % len(variables)] if variables else slice(0)] = True
    return free

"""The first design: a Latin hypercube that is drawn one point at a time, and can be extended."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.sampling import COARSE, NEIGHBOURS
from sagrs.engine.step import Step
from sagrs.space import Real, Space

WIDTH = 0.7  # of each range: the rim of the box is farther, on average, from wherever the best lies
WIDENING = 0.1  # of each range, for each failure: what works may lie in the rim
MAX_IN_MIDDLE = 24  # points; a larger design can afford the rim
UNDER_COST = 2  # points: the fewest from which a model can tell cheap from dear
DRAWS, DRAWS_FOR_AN_OPTION, MAX_DRAWS = 60, 10, 600


def design_size(step: Step[Any]) -> int:
    """How many points it has. Under a limit on cost they are few, since they are blind to it."""
    if step.observations.spending:
        return UNDER_COST
    return round(2.2 + 0.75 * float(np.sqrt(step.space.group_count)))


def design_point(step: Step[Any], since: int, size: int, width: float = WIDTH) -> Array:
    """An untried point whose options and strata have been used least; (0, dim) if none is found.

    Args:
        since: the first row that counts as tried.
        size: how many points are planned. Past that, the strata get finer.
        width: the share of each range that a small design spans.
    """
    space, observations = step.space, step.observations
    known = observations.taken(since=since)
    widths = _widths(step, width)
    drawn = _draw(step, widths)
    strata, known = max(size, len(known) + 1), known[-NEIGHBOURS:]
    uses = _uses(space, widths, drawn, known, strata)
    mixed = drawn[uses.argmin(axis=0)[space.groups], np.arange(space.dim)]  # each variable's best
    points = np.vstack([mixed, drawn])
    successes = observations.succeeded(observations.since(since))
    if mostly_fails := 0 < len(successes) < observations.failed[since:].sum():
        # Half of the variables then come from a success, since those hold the cause half the time.
        kept = (step.rng.random((len(points), space.group_count)) < 0.5)[:, space.groups]
        points = np.where(kept, observations.genomes[step.rng.choice(successes, len(kept))], points)
    points = space.snap(points)
    points = points[space.allows(points)]
    points = points if len(points) else space.sample(DRAWS, step.rng)
    points = points[step.encoding.new(points, known)]
    if mostly_fails:
        return points[:1]
    uses = _uses(space, widths, points, known, strata)
    choices = np.unique(space.groups[space.categorical])
    return points[np.lexsort((uses.sum(axis=1), uses[:, choices].sum(axis=1)))[:1]]


def _draw(step: Step[Any], widths: Array) -> Array:
    space = step.space
    count = min(DRAWS + DRAWS_FOR_AN_OPTION * np.bincount(space.groups).max(), MAX_DRAWS)
    if space.rules:  # which may leave nothing in the middle of the box
        return space.sample(count, step.rng)
    return 0.5 + widths * (space.scatter(count, step.rng) - 0.5)


def _widths(step: Step[Any], width: float) -> Array:
    """The share of each coordinate's range that the design spans."""
    space, widths = step.space, np.ones(step.space.dim)
    is_large = step.observations.trials >= MAX_IN_MIDDLE
    width = min(width + WIDENING * step.observations.failed.sum() + (1 - WIDTH) * is_large, 1)
    for name, variable in space.variables.items():
        if isinstance(variable, Real) and not space.rules and (variable.steps <= COARSE).all():
            widths[space.slices[name]] = width
    return widths


def _uses(space: Space, widths: Array, points: Array, known: Array, strata: int) -> Array:
    """(points, variables): how many known points share the option or the stratum."""
    columns, one_hot = np.arange(space.dim), np.bincount(space.groups)[space.groups] > 1

    def cells(points: Array) -> Any:
        return (((points - 0.5) / widths + 0.5) * strata).astype(int).clip(0, strata - 1)

    counts = np.zeros((space.dim, strata))
    np.add.at(counts, (columns, cells(known)), 1)
    uses = counts[columns, cells(points)] * np.where(space.categorical & one_hot, points, 1)
    return np.asarray(uses @ np.eye(space.group_count)[space.groups])

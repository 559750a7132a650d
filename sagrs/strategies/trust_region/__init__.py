"""The local search: a model near one point, trusted in a region that follows its results.

There are two kinds of region, because neither does the other's job. Under constraints, the
ellipsoid needs five times the box's evaluations; on a lone objective, it is the other way round.
"""

from typing import Any

import numpy as np

from sagrs.arrays import Indices, Mask
from sagrs.engine.step import Step
from sagrs.engine.strategy import Settings
from sagrs.space import Choice, Space
from sagrs.strategies.trust_region.box_search import BoxSearch
from sagrs.strategies.trust_region.ellipsoid_search import TUNING, EllipsoidSearch
from sagrs.strategies.trust_region.local_search import LocalSearch
from sagrs.strategies.trust_region.noisy_search import NoisySearch

MAX_OPTIONS = 12  # in all; each is a dimension of the region, and with more it learns too slowly


def start_local_search(
    step: Step[Any], start: int, known: Indices, changing: bool = False
) -> LocalSearch | None:
    """The kind that suits the problem, or None if the start has no number to refine.

    Only the plain kind moves choices, as grids, so that all their options teach one model.
    """
    free = _movable(step, start)
    if not free.any():
        return None
    kind: type[LocalSearch] = NoisySearch if step.noisy else EllipsoidSearch
    [complete] = step.observations.has_constraints(np.array([start]))
    interpolates = complete and not (step.noisy or changing)
    if interpolates and _has_many_outputs(step) and not step.space.steps[free].all():
        kind = BoxSearch
    if kind is EllipsoidSearch:
        free |= _movable_choices(step.space)
    search = kind(start, np.flatnonzero(free).tolist(), len(step.observations))
    # A forecast that is wrong would be a wall to so exact a model, so it takes only its own.
    search.members = search.comparable(step, known[~step.observations.stopped[known]]).tolist()
    return search


def _movable(step: Step[Any], row: int) -> Mask:
    """The numbers that apply at a result, but not the zeros that a rule counts."""
    genome = step.observations.genomes[row]
    unused = step.space.counted & (genome == step.space.zeros)
    return np.asarray(step.space.ordered & step.space.applies(genome[None])[0] & ~unused)


def starts_at_once(step: Step[Any], settings: Settings) -> bool:
    """Whether a local search from the first result beats a design of the whole space.

    It does not if there is anything to choose first: an option, or which variables to leave at 0.
    """
    pays = is_wide(step.space) or (_is_numbers(step.space) and _has_many_outputs(step))
    return pays and not (settings.noisy or settings.changing)


def is_wide(space: Space) -> bool:
    """Whether it is so many numbers that no model of the whole space could be learned in time."""
    return space.group_count >= TUNING.many and _is_numbers(space)


def _is_numbers(space: Space) -> bool:
    return bool(space.ordered.all() and not space.steps.all() and not space.is_sparse)


def _movable_choices(space: Space) -> Mask:
    """The coordinates of all the choices; or none, if they are many or a condition may use them."""
    choices = np.zeros(space.dim, dtype=bool)
    for name, variable in space.variables.items():
        choices[space.slices[name]] = isinstance(variable, Choice)
    return choices & (choices.sum() <= MAX_OPTIONS and not space.conditions)


def _has_many_outputs(step: Step[Any]) -> bool:
    """Whether there are outputs for a joint model. The distance from a target is too sharp."""
    observations = step.observations
    has_more = observations.residuals is not None or observations.constraints.shape[1] > 0
    return has_more and not observations.offsets

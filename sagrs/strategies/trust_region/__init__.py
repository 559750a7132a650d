"""The local search: a model near one point, trusted in a region that follows its results."""

from typing import Any

import numpy as np

from sagrs.arrays import Indices, Mask
from sagrs.engine.step import Step
from sagrs.engine.strategy import Settings
from sagrs.space import Choice, Space
from sagrs.strategies.trust_region.local_search import LocalSearch
from sagrs.strategies.trust_region.multi_output import MultiOutputSearch
from sagrs.strategies.trust_region.noisy import NoisyLocalSearch

MOST_OPTIONS = 12  # in all; each is a dimension of the region, and with more it learns too slowly


def start_local_search(
    step: Step[Any],
    start: int,
    known: Indices,
    noisy: bool,
    changing: bool = False,
    matter: Mask | bool = True,
) -> LocalSearch | None:
    """The kind that suits the problem, or None if the start has no number to refine.

    It moves the variables that apply at the start and `matter`, but keeps the zeros that a rule
    counts. Only the plain kind moves choices, as grids, so that all their options teach one model.
    """
    free = step.space.ordered & step.space.applies(step.observations.genomes[[start]])[0]
    unused = step.space.counted & (step.observations.genomes[start] == step.space.zeros)
    free &= matter & ~unused
    if not free.any():
        return None
    kind = NoisyLocalSearch if noisy else LocalSearch
    [complete] = step.observations.has_constraints(np.array([start]))
    interpolates = complete and not (noisy or changing)
    if interpolates and _has_many_outputs(step) and not step.space.steps[free].all():
        kind = MultiOutputSearch
    if kind is LocalSearch:
        free |= matter & _movable_choices(step.space)
    search = kind(start, np.flatnonzero(free).tolist(), len(step.observations))
    search.members = search.comparable(step, known).tolist()
    return search


def starts_at_once(step: Step[Any], settings: Settings) -> bool:
    """Whether a local search from the first result beats a design of the whole space.

    It does not if there is anything to choose first: an option, or which variables to leave at 0.
    """
    space = step.space
    numbers = space.ordered.all() and not space.steps.all() and not space.is_sparse
    return bool(numbers) and _has_many_outputs(step) and not (settings.noisy or settings.changing)


def _movable_choices(space: Space) -> Mask:
    """The coordinates of all the choices; or none, if they are many or a condition may use them."""
    choices = np.zeros(space.dim, dtype=bool)
    for name, variable in space.variables.items():
        choices[space.slices[name]] = isinstance(variable, Choice)
    return choices & (choices.sum() <= MOST_OPTIONS and not space.conditions)


def _has_many_outputs(step: Step[Any]) -> bool:
    return step.observations.residuals is not None or step.observations.constraints.shape[1] > 0

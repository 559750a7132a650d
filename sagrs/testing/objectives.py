"""What a run counts on in an objective. Evaluations may be costly, so these spend few."""

from typing import Any

import numpy as np
from loky.backend.reduction import dumps, loads

from sagrs.space.space import Space
from sagrs.testing.tools import Make, NotOffered, require
from sagrs.trial import Outcome, as_outcome

SAMPLE = 4


def _outcomes(objective: Any, count: int) -> list[Outcome]:
    """Its outcomes at the same `count` random points, each time."""
    space = Space(objective.space)
    points = space.sample(count, np.random.default_rng(0))
    return [as_outcome(objective(space.decode(point))) for point in points]


def _values(objective: Any) -> list[float]:
    outcomes = _outcomes(objective, SAMPLE)
    values = [outcome.value for outcome in outcomes if outcome.error is None]
    require(values, f"all {len(outcomes)} evaluations failed: {outcomes[0].error}")
    return values


def has_a_valid_space(make: Make) -> None:
    require(Space(make().space).dim > 0, "its space has nothing to vary")


def returns_numbers_that_vary(make: Make) -> None:
    values = _values(make())
    require(len(values) == 1 or len(set(values)) > 1, f"it gave {values[0]} at every point tried")


def is_repeatable(make: Make) -> None:
    objective = make()
    if getattr(objective, "noisy", False) or getattr(objective, "changing", False):
        raise NotOffered("declared noisy or changing")
    (first,), (second,) = _outcomes(objective, 1), _outcomes(objective, 1)
    require(
        first.value == second.value,
        f"one point gave {first.value}, then {second.value}; seed it, or set noisy = True",
    )


def never_beats_its_optimum(make: Make) -> None:
    objective = make()
    optimum = getattr(objective, "optimum", None)
    if optimum is None or getattr(objective, "noisy", False):
        raise NotOffered("no optimum, or noisy")
    best = max if getattr(objective, "maximize", False) else min
    found = best(_values(objective))
    require(best(found, optimum) == optimum, f"it gave {found}, but its optimum is {optimum}")


def can_be_sent_to_a_worker(make: Make) -> None:
    objective = make()
    if getattr(objective, "changing", False):
        raise NotOffered("declared changing")
    _outcomes(loads(dumps(objective)), 1)


CHECKS = [
    has_a_valid_space,
    returns_numbers_that_vary,
    is_repeatable,
    never_beats_its_optimum,
    can_be_sent_to_a_worker,
]

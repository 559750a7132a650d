"""What a run counts on in an objective. Evaluations may be costly, so these spend few."""

from typing import Any

import numpy as np
from loky.backend.reduction import dumps, loads

from sagrs.arrays import Array
from sagrs.results.outcome import as_outcome
from sagrs.space import Space
from sagrs.testing.evaluating import declared_roles, named_values, run_to_end
from sagrs.testing.tools import CheckSkipped, Make, require

SAMPLE = 4


def _results(objective: Any, count: int) -> list[tuple[float, ...] | str]:
    """Its objectives' values, or its error, at the same `count` random points each time."""
    space, roles = Space(objective.space), declared_roles(objective)
    results: list[tuple[float, ...] | str] = []
    for point in space.sample(count, np.random.default_rng(0)):
        outcome = as_outcome(run_to_end(objective(space.decode(point)), roles))
        if outcome.error:
            results.append(outcome.error)
        else:
            named = named_values(outcome, roles, space, space.decode(point))
            results.append(roles.why_unusable(named, None) or roles.values(named))
    return results


def _values(objective: Any) -> Array:
    """A row for each evaluation that succeeded."""
    results = _results(objective, SAMPLE)
    values = [result for result in results if not isinstance(result, str)]
    require(values, f"all {len(results)} evaluations failed: {results[0]}")
    return np.array(values)


def _shown(result: Any) -> str:
    return ", ".join(map(str, np.ravel(result).tolist()))


def has_a_valid_space(make: Make) -> None:
    require(Space(make().space).dim > 0, "its space has nothing to vary")


def returns_numbers_that_vary(make: Make) -> None:
    values = _values(make())
    require(
        len(values) == 1 or np.ptp(values, axis=0).any(),
        f"it gave {_shown(values[0])} at every point tried",
    )


def is_repeatable(make: Make) -> None:
    objective = make()
    if getattr(objective, "noisy", False) or getattr(objective, "changing", False):
        raise CheckSkipped("declared noisy or changing")
    (first,), (second,) = _results(objective, 1), _results(objective, 1)
    require(
        first == second,
        f"one point gave {_shown(first)}, then {_shown(second)}; seed it, or set noisy = True",
    )


def never_beats_its_optimum(make: Make) -> None:
    objective = make()
    optimum = getattr(objective, "optimum", None)
    if optimum is None or getattr(objective, "noisy", False):
        raise CheckSkipped("no optimum, or noisy")
    best = max if declared_roles(objective).maximize else min
    found = best(_values(objective)[:, 0])
    require(best(found, optimum) == optimum, f"it gave {found}, but its optimum is {optimum}")


def can_be_sent_to_a_worker(make: Make) -> None:
    objective = make()
    if getattr(objective, "changing", False):
        raise CheckSkipped("declared changing")
    _results(loads(dumps(objective)), 1)

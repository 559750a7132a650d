"""What a run counts on in an objective. Evaluations may be costly, so these spend few."""

import inspect
from typing import Any

import numpy as np
from loky.backend.reduction import dumps, loads

from sagrs.arrays import Array
from sagrs.evaluation.function import FunctionRunner
from sagrs.evaluation.job import Goal, Job
from sagrs.outcome import as_outcome
from sagrs.outputs import Outputs
from sagrs.space.space import Space
from sagrs.study.mismatches import missing_output, wrong_count
from sagrs.testing.tools import Make, NotOffered, require
from sagrs.trial import Trial

SAMPLE = 4


def run_to_end(returned: Any, roles: Outputs) -> Any:
    """What an objective returned; or if that is a generator, its outcome with no early stop."""
    if not inspect.isgenerator(returned):
        return returned
    return FunctionRunner(lambda x: returned, Goal.of(roles))(Job(Trial(0, {})))


def _results(objective: Any, count: int) -> list[tuple[float, ...] | str]:
    """Its objectives' values, or its error, at the same `count` random points each time."""
    space, roles = Space(objective.space), _roles(objective)
    results: list[tuple[float, ...] | str] = []
    for point in space.sample(count, np.random.default_rng(0)):
        outcome = as_outcome(run_to_end(objective(space.decode(point)), roles))
        require(not (misfit := wrong_count(roles, outcome.value)), str(misfit))
        measured = roles.named(outcome.value)
        lacking = [
            missing_output(roles, name, measured) for name in roles.scored if name not in measured
        ]
        error = outcome.error or roles.why_unusable(measured, None) or "; ".join(lacking)
        results.append(error or roles.values(measured))
    return results


def _roles(objective: Any) -> Outputs:
    maximize = getattr(objective, "maximize", False)
    return Outputs(getattr(objective, "objectives", None) or ["max" if maximize else "min"])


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
        raise NotOffered("declared noisy or changing")
    (first,), (second,) = _results(objective, 1), _results(objective, 1)
    require(
        first == second,
        f"one point gave {_shown(first)}, then {_shown(second)}; seed it, or set noisy = True",
    )


def never_beats_its_optimum(make: Make) -> None:
    objective = make()
    optimum = getattr(objective, "optimum", None)
    if optimum is None or getattr(objective, "noisy", False):
        raise NotOffered("no optimum, or noisy")
    best = max if getattr(objective, "maximize", False) else min
    found = best(_values(objective)[:, 0])
    require(best(found, optimum) == optimum, f"it gave {found}, but its optimum is {optimum}")


def can_be_sent_to_a_worker(make: Make) -> None:
    objective = make()
    if getattr(objective, "changing", False):
        raise NotOffered("declared changing")
    _results(loads(dumps(objective)), 1)


CHECKS = [
    has_a_valid_space,
    returns_numbers_that_vary,
    is_repeatable,
    never_beats_its_optimum,
    can_be_sent_to_a_worker,
]

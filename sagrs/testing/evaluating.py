"""Evaluating an objective outside a study, as the checks and the benchmarks do."""

import inspect
from typing import Any

from sagrs.errors import InputError
from sagrs.evaluation.function import evaluate
from sagrs.evaluation.job import Job
from sagrs.results.outcome import Outcome
from sagrs.results.outputs import Outputs
from sagrs.results.trial import Setting, Trial
from sagrs.space import Space
from sagrs.study.mismatches import missing_output, wrong_count


def declared_roles(objective: Any) -> Outputs:
    """The roles that an objective gives its own outputs."""
    maximize = getattr(objective, "maximize", False)
    return Outputs(getattr(objective, "objectives", None) or ["max" if maximize else "min"])


def run_to_end(returned: Any, roles: Outputs) -> Any:
    """What an objective returned; or if that is a generator, its outcome with no early stop."""
    if not inspect.isgenerator(returned):
        return returned
    return evaluate(lambda x: returned, Job.of(Trial(0, {}), roles, ()))


def named_values(outcome: Outcome, roles: Outputs, space: Space, x: Setting) -> dict[str, Any]:
    """The outputs of a successful evaluation by name, with any variables that have a role.

    It raises InputError if an objective is not among them.
    """
    if complaint := wrong_count(roles, outcome.value):
        raise InputError(complaint)
    measured = roles.named(outcome.value)
    for name in roles.measured_objectives(space.columns):
        if name not in measured:
            raise InputError(missing_output(roles, name, measured))
    if all(name in measured for name in [*roles.scored, *roles.limited]):
        return measured
    return space.arguments(x) | measured

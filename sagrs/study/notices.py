"""What a user is told about a change that affects a study's earlier results."""

import logging
from collections.abc import Sequence

from sagrs.results.outputs import constraint_number
from sagrs.results.trial import Trial, trial_numbers
from sagrs.study.problem import Problem
from sagrs.study.record import Record

logger = logging.getLogger(__name__)


def log_changes(stored: Problem, problem: Problem, record: Record, study: str) -> None:
    """Log what has changed, and what that means for the results so far."""
    before, after = stored.described_space(), problem.described_space()
    if before != after:
        dropped = [r for key in ("rules", "functions") for r in before[key] if r not in after[key]]
        logger.warning("The space of %s has changed. %s", study, _what_stays(dropped))
    if problem.outputs != stored.outputs:
        dropped = [c for c in stored.outputs.constraints if c not in problem.outputs.constraints]
        goal = problem.outputs
        logger.warning("The goal of %s is now to %s. %s", study, goal, _what_stays(dropped))
        needed = problem.outputs.required(record.space.columns)
        results = [t for t in record.in_order() if t.state == "complete" and not t.outdated]
        for name in sorted(needed):
            measured = problem.outputs.is_measured
            if lacking := [t.number for t in results if not measured(name, t.outputs.get(name))]:
                logger.warning(
                    "Until %r is told for %s, none of them can be the best.",
                    name,
                    trial_numbers(lacking),
                )


def _what_stays(dropped: Sequence[str]) -> str:
    return "Its results are kept." + f" No longer in force: {'; '.join(dropped)}." * bool(dropped)


def new_constraint_notice(record: Record, trials: Sequence[Trial]) -> str | None:
    """A notice if these results have a numbered constraint that feasible earlier ones lack."""
    names = {name for t in trials if t.finished for name in t.outputs if name not in record.names}
    if (count := max(map(constraint_number, names), default=0)) <= record.numbered_constraints:
        return None
    changed = {trial.number for trial in trials}
    lost = [t.number for t in record.in_order() if t.feasible and t.number not in changed]
    if not lost:
        return None
    return (
        f"With constraint {count} told here, {trial_numbers(lost)} can no longer be the best, "
        f"until it is told for {'them' if lost[1:] else 'that trial'} too."
    )


def feasible_output_notice(record: Record, trials: Sequence[Trial]) -> str | None:
    """A notice for the first result with `feasible` false, if that output has no role."""
    for trial in trials:
        if trial.outputs.get("feasible") is False and not record.has_role("feasible"):
            earlier = (each.outputs.get("feasible") for each in record.trials.values())
            if not any(verdict is False for verdict in earlier):
                return (
                    f"The output 'feasible' has no role, so trial {trial.number} can still be the "
                    'best. To make it count, give the constraint "feasible == true".'
                )
    return None

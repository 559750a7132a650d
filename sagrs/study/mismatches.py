"""Messages that say why a result does not fit the outputs' roles."""

import difflib
import reprlib
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from sagrs.results.outputs import MAX_OBJECTIVES, VALUE, Measured, Outputs


def wrong_count(roles: Outputs, value: Any) -> str | None:
    """Why unnamed numbers cannot be the objectives, or None if they can."""
    count = len(value) if isinstance(value, tuple) else 1
    if isinstance(value, Mapping | None) or roles.residuals or count == len(roles.objectives):
        return None
    if len(roles.objectives) > 1:
        wanted = f"{len(roles.objectives)} numbers ({', '.join(roles.scored)})"
        return f"a result must be {wanted}, not {count}: {reprlib.repr(value)}"
    example = ["min"] * min(count, MAX_OBJECTIVES)
    return (
        f"a result must be one number, not {count}: {reprlib.repr(value)}. For several "
        f"objectives, give objectives={example} (--min NAME or --max NAME for each); for "
        "residuals, use least_squares (--least-squares); for "
        "constraints, return sagrs.Outcome(value, constraints)"
    )


def wrong_kind(roles: Outputs, given: Measured, residual_count: int | None) -> str | None:
    """Why an output that has a role cannot serve in it, or None if all can."""
    for name in filter(given.__contains__, [*roles.scored, *roles.limited]):
        output = given[name]
        if name == roles.residuals:
            if isinstance(output, str):
                return (
                    f"the output {name!r} must be real numbers, not {reprlib.repr(output)}; give "
                    "complex ones as their real and imaginary parts"
                )
            if residual_count not in (None, np.size(output)):
                return roles.why_unusable(given, residual_count)
        elif isinstance(output, str | np.ndarray):
            return f"the output {name!r} must be one number, not {reprlib.repr(output)}"
        elif isinstance(output, bool) and f"{name} <= 0" in roles.constraints:
            return f"{name} is {output}, not a number; write '{name} == true' or '{name} == false'"
    return None


def missing_output(roles: Outputs, name: str, measured: Iterable[str]) -> str:
    """The message for an output that is not among those measured, with the likely cause."""
    others = [n for n in measured if n not in roles.scored and n not in roles.limited]
    message = f"there is no output {name!r}"
    if longer := ending_in(name, others):
        return f"{message} by itself; give its whole name: {' or '.join(map(repr, longer[:8]))}"
    if near := difflib.get_close_matches(name, others, n=1):
        return f"{message}; is {near[0]!r} a misspelling, or the other way round?"
    if name == roles.residuals and others:
        return f"{message} beside {', '.join(others[:8])}; give the residuals as one vector"
    if name.startswith(VALUE) and others:
        return (
            f"which of {', '.join(others)} is the objective? Give it as --min NAME or "
            f"--max NAME, or in Python as objectives={{{others[0]!r}: 'min'}}"
        )
    return f"{message} beside {', '.join(others)}" if others else message


def ending_in(name: str, others: Iterable[str]) -> list[str]:
    """The other names whose last part this is: "final drag" and "test.drag" for "drag"."""
    return [other for other in others if other.endswith((f" {name}", f".{name}"))]

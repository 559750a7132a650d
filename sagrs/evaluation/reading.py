"""Finds the value in what a program printed. Where that is in doubt, it says so."""

import difflib
import json
import re
from collections.abc import Sequence
from contextlib import suppress

import numpy as np

from sagrs.errors import EvaluationError
from sagrs.trial import NotANumber, Outcome

_NAMED_NUMBER = re.compile(r"""\b([^\W\d]\w*)["']?[ \t]*[=:][ \t]*[-+]?(?:\.?\d|nan|inf)""", re.I)


def read_outcome(output: str, value: str | None, constraints: Sequence[str] = ()) -> Outcome:
    """The numbers printed after the given names. With no name, the last line gives the value."""
    limits = [_after(name, output) for name in constraints]
    if value is not None:
        return Outcome(_after(value, output), limits)

    last_line = output.rstrip().rpartition("\n")[2]
    with suppress(ValueError):
        return Outcome(_number(last_line), limits)
    if last_line.startswith("{") and '"value"' in last_line:
        try:
            record = json.loads(last_line)
            own = np.array(record.get("constraints", []), dtype=float).ravel().tolist()
            return Outcome(float(record["value"]), [*own, *limits])
        except (ValueError, TypeError, KeyError):
            problem = f"its last line is not JSON with a value and constraints: {last_line[:80]}"
            raise EvaluationError(problem) from None

    names = [name for name in _NAMED_NUMBER.findall(output) if name not in constraints]
    if len(names) == 1:
        return Outcome(_after(names[0], output), limits)
    if names:
        latest = ", ".join(list(dict.fromkeys(reversed(names)))[:8])
        # A program that ends on a named number has done its work, and needs only --value.
        blame = NotANumber if _NAMED_NUMBER.search(last_line) else EvaluationError
        raise blame(f"the program printed several numbers; name one with --value: {latest}")
    if last_line:
        raise EvaluationError(f"its last line is not a number: {last_line[:80]!r}")
    raise EvaluationError("it printed nothing")


def _after(name: str, output: str) -> float:
    """The number after the last `name = `, `name: ` or `name `."""
    label = rf"""(?<!\w){re.escape(name.rstrip(" =:"))}["']?"""
    found = re.findall(
        rf"{label}(?:[ \t]*[=:][ \t]*|[ \t]+(?=[-+.\d]|(?i:nan|inf)\b))(\S*)", output
    )
    if not found:
        missing = f"the program printed no number after {name!r}"
        printed = {other.lower(): other for other in _NAMED_NUMBER.findall(output)}
        for near in difflib.get_close_matches(name.lower(), printed, n=1, cutoff=0.75):
            raise NotANumber(f"{missing}; did you mean {printed[near]!r}?")
        raise EvaluationError(missing)
    try:
        return _number(found[-1].rstrip(",;.)}"))
    except ValueError:
        raise EvaluationError(f"{name} is not a number: {found[-1][:80]!r}") from None


def _number(text: str) -> float:
    return float(text.lower().replace("d", "e"))  # Fortran writes 1.5D-03

"""Finds the outputs in what a program printed. Where they are ambiguous, it says so."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from typing import Any, Self

import numpy as np

from sagrs.errors import EvaluationError
from sagrs.evaluation.printed import (
    NUMBER,
    Printed,
    as_json,
    as_number,
    named_in,
    numbers_in,
    plain,
    spaced_in,
)
from sagrs.results.outcome import MAX_OUTPUTS, InvalidResult, Outcome
from sagrs.results.outputs import RESIDUALS, VALUE, Outputs
from sagrs.space import Space

READ_BYTES = 10_000_000  # outputs are looked for in this much of the end of stdout
RECORDED_LINES = 10_000  # before these last ones, only outputs with a role are looked for

_ANY_NUMBER = re.compile(rf"(?<![\w.])(?=[-+]?\.?\d|(?i:nan|inf)\b)(?>{NUMBER})")
_ERROR_WORDS = re.compile(r"\b(error|fatal|fail|abort|diverg|exception)", re.IGNORECASE)
_FATAL = re.compile(r"\W*(ERROR|FATAL)\b")
_WRAPPED_VECTOR = re.compile(rf"\[(?:\s*(?>{NUMBER}),?)++\s*\]")


@dataclass(frozen=True, slots=True)
class Reading(Outcome):
    """An outcome that was read from a program's output."""

    label: str | None = None  # the words before a value that the user gave no name for


@dataclass(frozen=True)
class Reader:
    """What to look for in a program's output. Every other named number is recorded too."""

    objectives: Sequence[str] = (VALUE,)  # or the residuals
    limited: Sequence[str] = ()  # what constraints name, the cost and the uncontrolled variables
    unnamed: bool = True  # whether the objectives may be bare numbers at the end
    residuals: bool = False
    variables: Sequence[str] = ()  # a program often repeats these, and they are not outputs
    stored_as: dict[str, str] = field(default_factory=dict)  # where a study has other names
    texts: Sequence[str] = ()  # those of the `limited` that may be text

    @classmethod
    def of(
        cls,
        roles: Outputs,
        space: Space,
        stored_as: dict[str, str] | None = None,
        named: bool = False,
    ) -> Self:
        """The reader for a study. `named` says that even an objective called "value" is named."""
        variables, measured = space.columns, space.uncontrolled_columns
        printed = {stored: name for name, stored in (stored_as or {}).items()}
        limited = [name for name in [*roles.limited, roles.cost] if name and name not in variables]
        default = all(re.fullmatch(rf"{VALUE}( \d)?|{RESIDUALS}", name) for name in roles.scored)
        return cls(
            [printed.get(name, name) for name in roles.measured_objectives(variables)],
            [*limited, *measured, *(name for stored, name in printed.items() if stored != VALUE)],
            unnamed=default and not named,
            residuals=bool(roles.residuals),
            variables=list(variables),
            stored_as=stored_as or {},
            texts=[*roles.words, *measured],
        )

    def read(self, output: str) -> Reading:
        """The outputs. Raises EvaluationError if there are none, InvalidResult if ambiguous."""
        lines = _lines(output)
        if not lines:
            raise EvaluationError("it printed nothing")
        if _FATAL.match(lines[-1]) and not named_in(lines[-1], self.objectives):
            raise EvaluationError(f"it ended with {lines[-1][:80]!r}")
        outputs, label = self._named(lines), None
        record = as_json(lines[-1]) or {}
        limits = outputs.pop("constraints") if "constraints" in record else ()
        if self.unnamed and not record.keys() >= set(self.objectives):
            label, values = self._unnamed(lines, outputs)
            outputs |= dict(zip(self.objectives, values, strict=True))
        for name in [*self.objectives, *self.limited]:
            if name not in self.texts and _has_text(outputs.get(name)):
                raise EvaluationError(f"{name} is not a number: {str(outputs[name])[:80]!r}")
        missing = [name for name in self.stored_as if name not in outputs]
        if missing and (headed := [n for n in outputs if n.endswith(f": {missing[0]}")]):
            raise InvalidResult(
                f"{missing[0]!r} may be {' or '.join(map(repr, headed[:8]))}; name one"
            )
        if missing or not outputs:
            problem = f"it printed no number after {[*missing, *self.objectives][0]!r}"
            raise EvaluationError(f"{problem}; its last line is {lines[-1][:80]!r}")
        outputs = {self.stored_as.get(name, name): value for name, value in outputs.items()}
        return Reading(outputs, limits, label=label)

    def has_result(self, outcome: Outcome) -> bool:
        """Whether a reading has every objective, and finite."""
        found = [outcome.value.get(self.stored_as.get(name, name)) for name in self.objectives]
        return all(np.isfinite(np.array(value, dtype=float)).all() for value in found)

    def steps(self, output: str, name: str | None = None) -> list[float]:
        """An output, by default the first objective, each time that it is printed."""
        values, name = [], name or self.objectives[0]
        bare = r"[\s,;]+".join([f"({NUMBER})"] * len(self.objectives))
        for line in _lines(output):
            if self.unnamed and name in self.objectives and (numbers := re.fullmatch(bare, line)):
                values.append(as_number(numbers[self.objectives.index(name) + 1]))
            elif _mentions(line, name):
                values += [each.value for each in named_in(line, [name]) if each.name == name]
        return [float(value) for value in values if type(value) in (int, float)]

    def _named(self, lines: list[str]) -> dict[str, Any]:
        """The last value printed for each name. Residuals may come a line each."""
        wanted = {*self.objectives, *self.limited}
        pairs = [pair for line in lines[-RECORDED_LINES:] for pair in named_in(line, wanted)]
        vectors = set(self.objectives if self.residuals else ())
        older, sought = [], (wanted - {each.name for each in pairs}) | vectors
        for line in reversed(lines[:-RECORDED_LINES]):
            if any(_mentions(line, name) for name in sought):
                older += (found := [p for p in named_in(line, wanted) if p.name in sought])[::-1]
                sought -= {each.name for each in found} - vectors
        pairs = older[::-1] + pairs
        outputs = _last_of_each(pairs)
        if self.residuals and isinstance(outputs.get(vector := self.objectives[0]), float):
            outputs[vector] = [each.value for each in pairs if each.name == vector]
        others = [name for name in outputs if name not in wanted and name not in self.variables]
        kept = wanted.union(others[len(wanted) - MAX_OUTPUTS :])
        return {name: value for name, value in outputs.items() if name in kept}

    def _unnamed(self, lines: list[str], outputs: dict[str, Any]) -> tuple[str, list[Any]]:
        """The label and values of objectives for which the user gave no names."""
        if self.limited:
            lines = [line for line in lines if not self._only_limits(line)] or [""]
        last = lines[-1]
        if self.residuals:
            return "", [outputs.get(self.objectives[0]) or _residuals(lines)]
        numbers = numbers_in(last)
        if numbers and len(numbers) == len(self.objectives):
            return "", numbers
        pairs = [
            pair for pair in named_in(last) or spaced_in(last) if pair.name not in self.limited
        ]
        if (values := _last_of_each(pairs)).keys() == set(self.objectives):
            return "", [values[name] for name in self.objectives]
        count = len(_ANY_NUMBER.findall("\n".join(lines[-RECORDED_LINES:])))
        if count == len(pairs) == len(self.objectives) == 1:
            name, value, _ = pairs[0]
            begins_line = re.match(rf"\W*{re.escape(name)}\W*[\s=:]", last)
            is_error = _ERROR_WORDS.search(name) and "=" not in last and name != "error"
            if value is not None and begins_line and not is_error:
                outputs.pop(name, None)
                return name, [value]
        raise self._unreadable(lines, count)

    def _only_limits(self, line: str) -> bool:
        names = {each.name for each in named_in(line, self.limited)}
        return bool(names) and names <= set(self.limited)

    def _unreadable(self, lines: list[str], count: int) -> Exception:
        """The error for a value that was not found: the program's failure, or a missing name."""
        last = lines[-1]
        if not count or (_ERROR_WORDS.search(last) and not named_in(last)):
            return EvaluationError(f"its last line is not a number: {last[:80]!r}")
        shown = [line[:80] for line in lines[-RECORDED_LINES:] if _ANY_NUMBER.search(line)][-8:]
        wanted = "the value" if len(self.objectives) == 1 else f"{len(self.objectives)} values"
        return InvalidResult(
            f"cannot tell {wanted} from what the program printed:\n    "
            + "\n    ".join(shown)
            + "\nName it with --value, --min NAME or --max NAME (value=NAME in Python), "
            "or print it last, on a line of its own"
        )


def _mentions(line: str, name: str) -> bool:
    return name.rpartition(": ")[2] in line


def _last_of_each(pairs: list[Printed]) -> dict[str, Any]:
    """The last value of each name. One that differs between headings gets those in its name."""
    by_name: dict[str, dict[str, Any]] = {}
    for each in pairs:
        by_name.setdefault(each.name, {})[each.in_full] = each.value
    outputs: dict[str, Any] = {}
    for name, values in by_name.items():
        first, *others = values.values()
        outputs |= {name: first} if all(value == first for value in others) else values
    return outputs


def _has_text(value: Any) -> bool:
    items = value if isinstance(value, list) else [value]
    return not all(isinstance(item, int | float | None) for item in items)


def _lines(output: str) -> list[str]:
    """The lines that are not blank. A vector that NumPy has wrapped is one, as is a JSON file."""
    text = _WRAPPED_VECTOR.sub(lambda match: " ".join(match[0].split()), plain(output))
    lines = [line for line in map(str.strip, text.splitlines()) if line]
    return [whole] if lines[:1] == ["{"] and as_json(whole := " ".join(lines)) else lines


def _residuals(lines: list[str]) -> list[float]:
    """The numbers at the end: all on one line, or a line each."""
    rows = [row for row in takewhile(bool, map(numbers_in, reversed(lines))) if row][::-1]
    if len(rows) == 1 or (rows and all(len(row) == 1 for row in rows)):
        return [number for row in rows for number in row]
    if not rows and _ERROR_WORDS.search(lines[-1]):
        raise EvaluationError(f"its last line is not numbers: {lines[-1][:80]!r}")
    raise InvalidResult(
        f"cannot tell the residuals from what the program printed, which ends {lines[-1][:80]!r}. "
        "Print them last, on one line or a line each, or as `residuals = 0.1 -0.3 0.2`; "
        "or name them with --value"
    )

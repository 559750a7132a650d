"""What a column of a sheet holds, as a variable or an output: a value for each row, or EMPTY."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.results.outputs import Outputs, number
from sagrs.results.trial import State, Trial
from sagrs.space import Space
from sagrs.space.parsing import cell_reader, why_not_per_cent
from sagrs.study.record import Record
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number, matcher, name_key, read_number

FAILURES = ("failed", "fail", "failure", "error", "nan")
RowState: TypeAlias = State | Literal["outdated"]  # an export's word for a result before an edit
STATES: dict[RowState, tuple[str, ...]] = {
    "complete": ("complete", "completed", "done", "ok", "success", "finished"),
    "pending": ("pending", "running", "waiting"),
    "failed": FAILURES,
    "stopped": ("stopped", "pruned", "earlystopped"),
    "retracted": ("retracted", "withdrawn", "cancelled", "canceled", "abandoned", "excluded"),
    "outdated": ("outdated",),
}
EMPTY = object()  # None may be an option of a choice

_TRUTHS = {"true": True, "false": False}
_CODE = re.compile(r"0\d+|\d{16,}")  # such as 007, which a number would not keep


@dataclass(frozen=True)
class Unreadable:
    """A cell that is no value in the present space. It may be one that was withdrawn."""

    text: str
    problem: str

    def stands_for(self, cell: Any) -> bool:
        """Whether the text stands for this value."""
        with suppress(InputError):
            return bool(matcher([cell])(self.text) == cell)
        return False


def of_variable(table: Table, space: Space, column: str, heading: str) -> list[Any]:
    """The cells of a variable, as `Space.flatten` has them for its `column`."""
    variable = space.variables[space.columns[column][0]]
    if (read := cell_reader(space, column, table.decimal_marks)) is None:
        numbers = table.numbers(heading)
        if table.unit(heading) == "%" and (doubt := why_not_per_cent(space, column)):
            raise InputError(
                f"{table.name}: the column {heading!r} is in per cent, but {doubt}; write it as "
                "plain numbers"
            )
        return _without_nan(numbers)
    (codes, texts), meanings = table.codes(heading), []
    for text in texts:
        try:
            meanings.append(read(text))
        except InputError as error:
            absent = not text or (variable.when is not None and is_missing(text))
            meanings.append(EMPTY if absent else Unreadable(text, str(error)))
    return [meanings[code] for code in codes.tolist()]


def state(text: str) -> RowState | None:
    """The state that a word stands for, if any."""
    word = name_key(text).removeprefix("trialstate.")
    return next((state for state, words in STATES.items() if word in words), None)


def failures(table: Table, column: str) -> Mask:
    """Which cells hold a word for a failure."""
    codes, texts = table.codes(column)
    return np.array([text.casefold() in FAILURES for text in texts], bool).take(codes)


def of_output(table: Table, record: Record, name: str, column: str) -> list[Any]:
    """The cells of an output, read as its role demands."""
    if words := record.outputs.words.get(name):  # a constraint compares it with text
        unmeasured = {"", *STATES["pending"]}
        texts = table.text(column)
        return [t if t in words or t.casefold() not in unmeasured else EMPTY for t in texts]
    if not record.has_role(name):
        return _as_typed(table, column)
    results = _results(table, column, may_fail=name in record.scored)
    if {text.casefold() for text in results.codes(column)[1]} <= {"", *_TRUTHS}:
        return _as_typed(results, column)
    return _without_nan(results.numbers(column))


def of_vector(table: Table, columns: Sequence[str]) -> list[Any]:
    """The cells of a vector, which has a column for each element."""
    rows = np.transpose([_results(table, c, may_fail=True).numbers(c) for c in columns])
    return [EMPTY if np.isnan(row).all() else row for row in rows]


def _results(table: Table, column: str, may_fail: bool) -> Table:
    """The column of an output with a role, without the words that stand in for a result."""
    words = {*STATES["pending"], *(FAILURES if may_fail else ())}
    return table.blanked(column, lambda text: text.casefold() in words)


def _without_nan(numbers: Array) -> list[Any]:
    return [EMPTY if math.isnan(number) else number for number in numbers.tolist()]


def _as_typed(table: Table, column: str) -> list[Any]:
    """A column's numbers and booleans where they are clear, and otherwise its text."""
    texts = table.text(column)
    cells: list[Any] = [_TRUTHS.get(text.casefold(), text) if text else EMPTY for text in texts]
    if any(map(_CODE.fullmatch, texts)):
        return cells
    with suppress(InputError):  # 1,234 stays text
        numbers = table.blanked(column, lambda text: not is_number(text)).numbers(column).tolist()
        return [cell if math.isnan(n) else n for cell, n in zip(cells, numbers, strict=True)]
    return cells


def of_word(text: str) -> float | bool | str:
    """One word of a command, read like the cell of an output with no role."""
    if is_number(text) and not is_missing(text) and not _CODE.fullmatch(text):
        with suppress(InputError):
            return read_number(text)
    return _TRUTHS.get(text.casefold(), text)


def per_cent_doubt(
    roles: Outputs, earlier: Collection[Trial], in_per_cent: Mapping[str, Sequence[Any]]
) -> tuple[str, str] | None:
    """One of the outputs given in per cent that the study counts in fractions, and the evidence."""
    if limited := roles.fraction_limit(in_per_cent.keys()):
        return limited[0], f"its limit is {limited[1]}"
    for name, cells in in_per_cent.items():
        sizes = [abs(kept) for t in earlier if math.isfinite(kept := number(t.outputs.get(name)))]
        largest = max(sizes, default=0)
        # Ten times as large is nearer to a change of unit than to a like result.
        if 0 < largest <= 1 and any(abs(number(cell)) > max(1, 10 * largest) for cell in cells):
            return name, f"its earlier results go up to {largest:g}"
    return None


def lists(table: Table, column: str | None) -> Iterator[tuple[float, ...]]:
    """The numbers in each cell such as [0.5, 0.4]. With no column, each row has none."""
    for index, text in enumerate(table.text(column) if column else [""] * len(table)):
        try:
            yield tuple(map(float, re.findall(r"[^][()\s,]+", text)))
        except ValueError:
            raise table.error(index, column or "", f"{text!r} is not a list of numbers") from None

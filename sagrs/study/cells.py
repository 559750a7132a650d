"""What a column of a sheet holds, as a variable or an output: a value for each row, or NaN."""

import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np

from sagrs.errors import InputError
from sagrs.results.outputs import Outputs, number
from sagrs.results.trial import State, Trial
from sagrs.space import Space
from sagrs.space.parsing import cell_reader, why_not_per_cent
from sagrs.study.record import Record
from sagrs.tables import Table
from sagrs.tables.cells import is_missing, is_number, name_key, read_number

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
UNSUCCESSFUL: tuple[State, ...] = ("failed", "stopped", "retracted")

_TRUTHS = {"true": True, "false": False}
_CODE = re.compile(r"0\d+|\d{16,}")  # such as 007, which a number would not keep


class Unreadable(NamedTuple):
    """A cell that is no value in the present space. It may be one that was withdrawn."""

    text: str
    problem: str


def of_variable(table: Table, space: Space, column: str, heading: str) -> list[Any]:
    """The cells of a variable, as `Space.flatten` has them for its `column`."""
    variable = space.variables[space.columns[column][0]]
    if (read := cell_reader(space, column, table.decimal_marks)) is None:
        if table.unit(heading) == "%" and (doubt := why_not_per_cent(space, column)):
            raise per_cent_error(table, heading, doubt)
        return [*table.numbers(heading).tolist()]
    (codes, texts), meanings = table.codes(heading), []
    for text in texts:
        try:
            meanings.append(read(text))
        except InputError as error:
            absent = not text or (variable.when is not None and is_missing(text))
            meanings.append(math.nan if absent else Unreadable(text, str(error)))
    return [meanings[code] for code in codes.tolist()]


def state(text: str) -> RowState | None:
    """The state that a word stands for, if any."""
    word = name_key(text).removeprefix("trialstate.")
    return next((state for state, words in STATES.items() if word in words), None)


def of_output(table: Table, record: Record, name: str, column: str) -> list[Any]:
    """The cells of an output, read as its role demands."""
    if words := record.outputs.words.get(name):  # a constraint compares it with text
        unmeasured = {"", *STATES["pending"]}
        texts = table.text(column)
        return [t if t in words or t.casefold() not in unmeasured else math.nan for t in texts]
    if not record.has_role(name):
        return _as_typed(table, column)
    results = _results(table, column, may_fail=name in record.scored)
    if {text.casefold() for text in results.codes(column)[1]} <= {"", *_TRUTHS}:
        return _as_typed(results, column)
    return [*results.numbers(column).tolist()]


def of_vector(table: Table, columns: Sequence[str]) -> list[Any]:
    """The cells of a vector, which has a column for each element."""
    rows = np.transpose([_results(table, c, may_fail=True).numbers(c) for c in columns])
    return [math.nan if np.isnan(row).all() else row for row in rows]


def _results(table: Table, column: str, may_fail: bool) -> Table:
    """The column of an output with a role, without the words that stand in for a result."""
    words = {*STATES["pending"], *(FAILURES if may_fail else ())}
    return table.blanked(column, lambda text: text.casefold() in words)


def _as_typed(table: Table, column: str) -> list[Any]:
    """A column's numbers and booleans where they are clear, and otherwise its text."""
    texts = table.text(column)
    cells: list[Any] = [_TRUTHS.get(text.casefold(), text) if text else math.nan for text in texts]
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


def per_cent_error(table: Table, column: str, doubt: str) -> InputError:
    problem = f"is in per cent, but {doubt}; write it as plain numbers"
    return InputError(f"{table.name}: the column {column!r} {problem}")


def lists(table: Table, column: str | None) -> Iterator[tuple[float, ...]]:
    """The numbers in each cell such as [0.5, 0.4]. With no column, each row has none."""
    for index, text in enumerate(table.text(column) if column else [""] * len(table)):
        try:
            yield tuple(map(float, re.findall(r"[^][()\s,]+", text)))
        except ValueError:
            raise table.error(index, column or "", f"{text!r} is not a list of numbers") from None

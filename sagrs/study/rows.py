"""What each row of a filled-in sheet, or of a file of earlier results, says."""

import math
from dataclasses import dataclass
from os import PathLike
from typing import Any

from sagrs.errors import InputError
from sagrs.results.outputs import Outputs, is_blank, numbered_constraints
from sagrs.results.trial import Setting, State
from sagrs.space import Space
from sagrs.space.parsing import nested
from sagrs.study import cells
from sagrs.study.cells import RowState
from sagrs.study.headings import Headings
from sagrs.study.record import Record
from sagrs.tables.cells import is_missing


@dataclass(frozen=True)
class Row:
    """One row of a table, without its empty cells."""

    index: int
    number: int | None  # of its trial
    cells: dict[str, Any]  # the setting, as `Space.flatten` has it
    outputs: dict[str, Any]
    state: State  # as the objectives' cells show it
    stated: RowState | None  # in the column of states
    error: str
    curve: tuple[float, ...]
    note: str


def read_rows(headings: Headings, numbered: bool) -> list[Row]:
    """The rows of a table. With `numbered`, they may have the numbers of the study's trials."""
    table, own, scored = headings.table, headings.own, headings.record.scored

    def texts(column: str | None) -> list[str]:
        return table.text(column) if column else [""] * len(table)

    numbers = table.numbers(own["trial"]).tolist() if numbered else [math.nan] * len(table)
    settings, outputs = _variable_cells(headings), _outputs(headings)
    objectives = [texts(headings.column(name)) for name in scored]
    states, notes = texts(own.get("state")), texts(own.get("note"))
    errors = texts(headings.outputs["error"] if "error" in headings.recorded else own.get("error"))
    curves = list(cells.lists(table, own.get("curve")))

    def row(i: int, number: float) -> Row:
        if not (math.isnan(number) or number.is_integer()):
            raise table.error(i, own["trial"], f"there is no trial {number}")
        if not ((stated := cells.state(states[i])) or is_missing(states[i])):
            problem = (
                f"{states[i]!r} is none of {', '.join(cells.STATES)}; write one of those, or "
                "rename the column to have it only recorded"
            )
            raise table.error(i, own["state"], problem)
        state: State = "complete" if outputs[i].keys() & scored else "pending"
        if any(column[i].casefold() in cells.FAILURES for column in objectives):
            state = "failed"
        trial = None if math.isnan(number) else int(number)
        return Row(i, trial, settings[i], outputs[i], state, stated, errors[i], curves[i], notes[i])

    return [row(*each) for each in enumerate(numbers)]


def read_settings(path: str | PathLike[str], space: Space) -> list[Setting]:
    """The setting in each row of a table. Its other columns are not read."""
    headings = Headings(path, Record(space, Outputs()))
    headings.find_with_units()
    return [setting_of(headings, *each) for each in enumerate(_variable_cells(headings))]


def setting_of(
    headings: Headings, index: int, row: dict[str, Any], earlier: Setting = None
) -> Setting:
    """The setting that a row's cells give: all of it, or their changes to an `earlier` one."""
    space, table = headings.record.space, headings.table
    for name, cell in row.items():
        if isinstance(cell, cells.Unreadable):
            raise table.error(index, headings.variables[name], cell.problem)
    try:
        values = nested(space, row)
        return space.clean(values) if earlier is None else space.revise(earlier, values)
    except InputError as error:
        name = next((n for n in space.names if str(error).startswith(f"variable {n!r}: ")), "")
        if name in space.columns and name not in headings.variables:
            table.require(name)
        problem = str(error).removeprefix(f"variable {name!r}: ")
        raise table.error(index, headings.variables.get(name, name), problem) from None


def _variable_cells(headings: Headings) -> list[dict[str, Any]]:
    table, space, found = headings.table, headings.record.space, headings.variables.items()
    return _by_row({n: cells.of_variable(table, space, n, c) for n, c in found}, len(table))


def _outputs(headings: Headings) -> list[dict[str, Any]]:
    table, record, found = headings.table, headings.record, headings.outputs
    columns = {name: cells.of_output(table, record, name, found[name]) for name in found}
    per_cent = {n: columns[n] for n in found if record.has_role(n) and table.unit(found[n]) == "%"}
    if doubt := cells.per_cent_doubt(record.outputs, record.trials.values(), per_cent):
        raise cells.per_cent_error(table, found[doubt[0]], doubt[1])
    columns |= {name: cells.of_vector(table, parts) for name, parts in headings.vectors.items()}
    rows = zip(
        _by_row(columns, len(table)), cells.lists(table, headings.constraint_list), strict=True
    )
    return [row | numbered_constraints(limits) for row, limits in rows]


def _by_row(columns: dict[str, list[Any]], count: int) -> list[dict[str, Any]]:
    """Columns of cells as rows, without the empty cells."""
    return [
        {name: each[i] for name, each in columns.items() if not is_blank(each[i])}
        for i in range(count)
    ]

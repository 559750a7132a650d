"""Related studies, results and tables, as settings to start from: their best, in this space.

A model with the related results as its trend gains no more than these starts, and loses where
they mislead.
"""

import logging
import os
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.results.observations import Observations
from sagrs.results.outputs import Outputs, is_finite, number
from sagrs.results.trial import Setting, Trial
from sagrs.space import Real, Rows, Space
from sagrs.space.held import HeldSpace
from sagrs.space.parsing import nested
from sagrs.space.variables.item_list import ItemList
from sagrs.study.cells import UNSUCCESSFUL
from sagrs.study.headings import Headings
from sagrs.study.record import Record
from sagrs.study.rows import read_rows

if TYPE_CHECKING:
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)

Cells: TypeAlias = Mapping[str, Any]  # a setting, as `Space.flatten` has it

MAX_STARTS = 10
MAX_READ = 1000  # of a source's best results
MAX_TRIED = 20  # of those, for some that obey this space's rules
SQLITE = b"SQLite format 3"  # how a study's file begins


def related_starts(related: Any, space: Space, roles: Outputs, seed: int) -> list[Setting]:
    """Each source's best setting, and in a finite space its runner-up too.

    A source that cannot guide is refused.
    """
    sources = related if isinstance(related, list | tuple | Iterator) else [related]
    # Along a range, a search's runner-up is nearly its best again.
    bests, each = [], 2 if space.size else 1
    for place, source in enumerate(sources, 1):
        name = f"related {source if isinstance(source, str | os.PathLike) else place}"
        try:
            ranked = _in_space(space, _best_first(source, space, roles))
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        rng = np.random.default_rng([seed, place])
        found = (_completed(space, cells, rng) for cells in ranked[:MAX_TRIED])
        bests.append(list(islice((x for x in found if x is not None), each)))
        if not bests[-1]:
            logger.warning("None of the best settings of %s obeys this study's rules.", name)
    starts = {space.key(x): x for rank in zip_longest(*bests) for x in rank if x is not None}
    return list(starts.values())[:MAX_STARTS]


def _best_first(source: Any, space: Space, roles: Outputs) -> list[Cells]:
    """The settings of a source's best results."""
    from sagrs.loop.optimizer import Optimizer, load_study
    from sagrs.loop.result import Result

    if hasattr(source, "to_csv"):
        with tempfile.TemporaryDirectory() as folder:
            source.to_csv(path := Path(folder, "table.csv"), index=any(source.index.names))
            try:
                return _of_table(path, space, roles)
            except InputError as error:
                raise InputError(str(error).replace(str(path), "the DataFrame")) from None
    if isinstance(source, str | os.PathLike):
        try:
            with Path(source).expanduser().open("rb") as file:
                is_study = file.read(len(SQLITE)) == SQLITE
        except OSError as error:
            raise InputError(f"cannot read it: {error.strerror}") from None
        if not is_study:
            return _of_table(Path(source).expanduser(), space, roles)
        source = load_study(source)
    result = source.result() if isinstance(source, Optimizer) else source
    if not isinstance(result, Result):
        raise InputError(f"give a study, a result or a table, not {type(source).__name__}")
    return _of_result(result, space, roles)


def _of_result(result: "Result", space: Space, roles: Outputs) -> list[Cells]:
    """The settings in a result, ranked by its own roles, but by our targets and limits too."""
    theirs, columns = result.outputs, _shared_objectives(result.outputs, roles)
    trials: list[Trial] = [t for t in result.history if t.state == "complete" and not t.outdated]
    settings = [result.space.flatten(trial.setting) for trial in trials]
    cells = [{**x, **trial.outputs} for x, trial in zip(settings, trials, strict=True)]
    values = np.reshape([t.values for t in trials], (-1, len(theirs.signs)))
    for column, name in enumerate(theirs.scored):
        if name in roles.targets:
            values[:, column] = [roles.value_of(name, number(each.get(name))) for each in cells]
    broken = _broken(cells, space, roles)
    feasible = np.array([trial.feasible for trial in trials], dtype=bool) & ~broken
    rows = _ranking((theirs.signs * values)[:, columns], feasible)
    has_our_aims = len(columns) == len(theirs.signs) and theirs.targets == roles.targets
    # Where a model has chosen its answer, its best reading may be luck.
    best = trials.index(result.best) if result.best and result.predicted else None
    if best is not None and has_our_aims and not broken[best]:
        return [result.space.flatten(result.x), *(settings[row] for row in rows if row != best)]
    return [settings[row] for row in rows]


def _shared_objectives(theirs: Outputs, ours: Outputs) -> list[int]:
    """The places of their objectives that stand for ours: those of the same name, or else all."""

    def aims(roles: Outputs) -> dict[str, str]:
        named = roles.sources.items()
        return {n: "near" if n in roles.targets else roles.objectives[o] for o, n in named}

    own, other = aims(ours), aims(theirs)
    shared = [name for name in other if name in own]
    if [own[name] for name in shared or own] != [other[name] for name in shared or other]:
        raise InputError(f"it is to {theirs}, but this study is to {ours}")
    return [list(other).index(name) for name in shared or other]


def _of_table(path: Path, space: Space, roles: Outputs) -> list[Cells]:
    """The settings in a table that is read as an import is, though it may lack variables."""
    headings = Headings(path, Record(space, roles))
    headings.find_results(numbered=False)
    for name in headings.record.scored:
        if not headings.column(name):
            raise InputError(f"it has no column {name!r}, for the results")
    rows = [row for row in read_rows(headings, numbered=False) if row.state == "complete"]
    rows = [row for row in rows if row.stated not in (*UNSUCCESSFUL, "outdated")]
    cells = [{**row.cells, **row.outputs} for row in rows]
    values = np.reshape(list(map(roles.values, cells)), (-1, len(roles.signs)))
    return [rows[r].cells for r in _ranking(roles.signs * values, ~_broken(cells, space, roles))]


def _broken(results: Sequence[Cells], space: Space, roles: Outputs) -> Mask:
    """Which results are known to break one of this study's constraints."""
    return np.asarray((roles.margins(results, space.columns) > 0).any(axis=1))


def _ranking(objectives: Array, feasible: Mask) -> list[int]:
    """The best results, of which the feasible come first. Lower is better."""
    violations = np.where(feasible, 0.0, 1.0)[:, None]
    results = Observations(violations, objectives, violations, violations[:0])
    if not len(rows := np.flatnonzero(np.isfinite(objectives).all(axis=1))):
        raise InputError("it has no results")
    return list(results.rank(rows)[:MAX_READ])


def _in_space(space: Space, ranked: Sequence[Cells]) -> list[Cells]:
    """Their cells that this space has a place for. Settings that lose none of them come first."""
    columns = {column for cells in ranked for column in cells}
    kept: list[dict[str, Any]] = [{} for _ in ranked]
    lost = np.zeros(len(ranked), dtype=bool)
    for column, (name, _) in space.columns.items():
        if column in columns and space.variables[name].dim and name not in space.uncontrolled:
            theirs = [cells.get(column) for cells in ranked]
            offered = _offered(space, column, theirs)
            for row in np.flatnonzero(offered):
                kept[row][column] = theirs[row]
            lost |= any(offered) & ~np.array(offered) & [cell is not None for cell in theirs]
    if not any(kept):
        raise InputError(
            f"it shares no variable with this study, which has {', '.join(space.names)}"
        )
    return [kept[row] for row in lost.argsort(kind="stable") if kept[row]]


def _offered(space: Space, column: str, cells: Sequence[Any]) -> list[bool]:
    """Which cells a column could hold, if need be by moving a number within its bounds."""
    variable = space.variables[space.columns[column][0]]
    if (listed := space.listed(column)) is None:
        return [is_finite(cell) for cell in cells]
    if not isinstance(variable, ItemList):
        options = set(map(variable.cell, listed))
        return [cell in options for cell in cells]

    def is_offered(cell: Any) -> bool:
        with suppress(InputError):
            return bool(variable.offers([variable.clean(cell)])[0])
        return False

    return list(map(is_offered, cells))


def _completed(space: Space, cells: Cells, rng: np.random.Generator) -> Setting | None:
    """A setting that is nearest to these cells, and otherwise drawn; None if none is allowed."""
    values = nested(space, cells)
    for name, value in values.items():
        variable = space.variables[name]
        if isinstance(variable, Real):
            values[name] = min(max(value, variable.low), variable.high)
            if variable.size:
                values[name] = variable.decode(variable.encode([values[name]])).item()
        elif isinstance(variable, Rows):  # its other cells may have been edited since
            values[name] = {
                n: v for n, v in value.items() if n in (variable.features or ())
            } or value
        elif variable.part_names:  # a mixture, in which a part that they lack is not used
            shares = dict.fromkeys(variable.part_names, 0.0) | value
            values[name] = variable.decode(variable.encode([shares]).clip(0, 1)).item()
    with suppress(InputError):
        held = HeldSpace(space, values, applying={})
        return held.decode(held.sample(1, rng)[0])
    return None

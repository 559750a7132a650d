"""Compares a table's row with a trial, allowing for the digits that a spreadsheet drops."""

import math
from collections import defaultdict, deque
from collections.abc import Container, Hashable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.results.outputs import Measured
from sagrs.results.trial import Setting, State, Trial
from sagrs.space import Space
from sagrs.study.cells import Unreadable
from sagrs.study.record import Record
from sagrs.study.rows import Row
from sagrs.tables.cells import matcher

MAX_SCANNED = 8  # replicates compared with a row one by one; more are looked up by their outputs


def differences(space: Space, row: Row, trial: Trial) -> Row:
    """The row without those of its cells, outputs and note that the trial has already."""
    kept = space.flatten(trial.setting) if row.cells else {}
    return replace(
        row,
        cells={name: cell for name, cell in row.cells.items() if not _same(kept[name], cell)},
        outputs=changed_outputs(row.outputs, trial),
        note="" if row.note == trial.note else row.note,
    )


def changed_outputs(outputs: Measured, trial: Trial) -> dict[str, Any]:
    """Those of a row's outputs that the trial lacks, or has another value for."""
    return {name: v for name, v in outputs.items() if not _same(trial.outputs.get(name), v)}


class Matcher:
    """Finds the trial that a row with no number stands for, by its setting and result."""

    def __init__(self, record: Record):
        self._space, self._scored = record.space, record.scored
        self._groups: defaultdict[Hashable, deque[Trial]] = defaultdict(deque)
        for trial in record.trials.values():
            for version in [trial, *record.superseded.get(trial.number, [])]:
                if version.state != "retracted":
                    setting = self._setting_key(version.setting)
                    for key in self._result_keys(version.outputs, version.state):
                        self._groups[setting, key].append(version)

    def find(self, row: Row, setting: Setting, taken: Container[int]) -> Trial | None:
        """A trial that has this result or waits for one, and whose number is not `taken`.

        One that agrees in every output comes before one that agrees only in the objectives.
        """
        where, outputs = self._setting_key(setting), row.outputs
        objectives = {name: outputs[name] for name in self._scored if name in outputs}
        results = list(self._result_keys(outputs, row.state))
        for keys, cells in product([results, ["pending"]], [outputs, objectives]):
            for group in self._narrowed([(where, key) for key in keys], cells):
                while group and group[0].number in taken:
                    group.popleft()
                for trial in group:
                    differs = changed_outputs(cells, trial).keys() & trial.outputs.keys()
                    if not differs and trial.number not in taken:
                        return trial
        return None

    def _narrowed(self, keys: list[Hashable], cells: Measured) -> list[deque[Trial]]:
        """The groups with these keys. If they are large, only the parts that may fit the cells."""
        groups = self._groups
        for name, cell in cells.items():
            if sum(len(groups[key]) for key in keys) <= MAX_SCANNED:
                break
            for key in keys:
                self._split(key, name)
            parts = product(keys, [name], [_first(cell), None])
            keys = [part for part in parts if part in groups]
        return [groups[key] for key in keys]

    def _split(self, key: Hashable, name: str) -> None:
        """Index a group's trials by each rounding of one output, or by None if they lack it."""
        if (lacking := (key, name, None)) in self._groups:
            return
        self._groups[lacking] = deque()
        for trial in self._groups[key]:
            kept = _first(trial.outputs[name]) if name in trial.outputs else None
            for cell in {kept, *_roundings(kept)}:
                self._groups[key, name, cell].append(trial)

    def _setting_key(self, setting: Setting) -> object:
        space = self._space
        values = setting if space.named else space.plain(setting)
        return _rounded({n: space.variables[n].canonical(v) for n, v in values.items()})

    def _result_keys(self, outputs: Measured, state: State) -> Iterator[object]:
        if state != "complete":
            yield state
        for name in self._scored if state in ("complete", "failed") else ():
            if name in outputs:
                yield name, _rounded(np.ravel(outputs[name])[:3].tolist())


def _rounded(plain: Any) -> object:
    """Plain data as a key, whatever a spreadsheet did to its last digits."""
    if isinstance(plain, dict):
        return frozenset((name, _rounded(item)) for name, item in plain.items())
    if isinstance(plain, list | tuple):
        return tuple(map(_rounded, plain))
    return f"{plain:.12g}" if type(plain) in (int, float) else plain


def _same(kept: Any, cell: Any) -> bool:
    """Whether a cell holds what the study keeps, allowing for a spreadsheet's rounding."""
    if isinstance(cell, Unreadable):
        with suppress(InputError):
            return bool(matcher([kept])(cell.text) == kept)
        return False
    if isinstance(kept, np.ndarray) or isinstance(cell, np.ndarray):
        kept, cell = np.ravel(kept).tolist(), np.ravel(cell).tolist()
        return len(kept) <= len(cell) and all(map(_same, kept + [math.nan] * len(cell), cell))
    return bool(kept == cell or (kept != kept and cell != cell) or cell in _roundings(kept))


def _roundings(kept: Any) -> Iterator[float]:
    """What a spreadsheet may make of a number that is too long to show."""
    if isinstance(kept, float) and float(f"{kept:.9g}") != kept:
        yield from (float(f"{kept:.{digits}g}") for digits in range(6, 17))


def _first(output: Any) -> Hashable:
    """An output, or a vector's first element, as a key. NaN equals nothing, so it becomes ""."""
    first = next(iter(np.ravel(output).tolist()), math.nan)
    return first if first == first else ""

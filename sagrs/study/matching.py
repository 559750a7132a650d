"""Compares a table's row with a trial, allowing for the digits that a spreadsheet drops."""

import math
from collections.abc import Container, Iterator, Mapping
from typing import Any

import numpy as np

from sagrs.outputs import Measured
from sagrs.space import Space
from sagrs.study.cells import Unreadable
from sagrs.study.record import Record
from sagrs.trial import Setting, State, Trial


def changed_cells(space: Space, cells: Mapping[str, Any], trial: Trial) -> dict[str, Any]:
    """Those of a row's cells for the variables that differ from the trial's setting."""
    kept = space.flatten(trial.setting) if cells else {}
    return {column: cell for column, cell in cells.items() if not _same(kept[column], cell)}


def changed_outputs(outputs: Measured, trial: Trial) -> dict[str, Any]:
    """Those of a row's outputs that the trial lacks, or has another value for."""
    return {name: v for name, v in outputs.items() if not _same(trial.outputs.get(name), v)}


class Matcher:
    """Finds the trial that a row with no number stands for, by its setting and result."""

    def __init__(self, record: Record):
        self._space, self._scored = record.space, record.scored
        self._versions: dict[tuple[object, ...], list[Trial]] = {}
        for trial in record.trials.values():
            for version in [trial, *record.superseded.get(trial.number, [])]:
                if version.state != "retracted":
                    setting = self._setting_key(version.setting)
                    for key in self._result_keys(version.outputs, version.state):
                        self._versions.setdefault((setting, key), []).append(version)

    def find(
        self, outputs: Measured, state: State, setting: Setting, taken: Container[int]
    ) -> Trial | None:
        """A trial that has this result or waits for one, and whose number is not `taken`."""
        where, nearest = self._setting_key(setting), None
        for key in [*self._result_keys(outputs, state), "pending"]:
            for trial in self._versions.get((where, key), ()):
                if trial.number in taken:
                    continue
                differing = changed_outputs(outputs, trial).keys() & trial.outputs.keys()
                if not differing and (trial.finished or not nearest):
                    return trial
                if differing.isdisjoint(self._scored):
                    nearest = nearest or trial
        return nearest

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
        return cell.spells(kept)
    if isinstance(kept, np.ndarray) or isinstance(cell, np.ndarray):
        kept, cell = np.ravel(kept).tolist(), np.ravel(cell).tolist()
        return len(kept) <= len(cell) and all(map(_same, kept + [math.nan] * len(cell), cell))
    if not (isinstance(kept, float) and isinstance(cell, float)):
        return bool(kept == cell)
    if kept == cell or (kept != kept and cell != cell):
        return True
    too_long_to_show = float(f"{kept:.9g}") != kept
    return too_long_to_show and any(float(f"{kept:.{n}g}") == cell for n in range(6, 17))

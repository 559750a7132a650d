"""The changes to a study that a table of results calls for. Nothing is changed here."""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.outcome import Outcome, as_outcome
from sagrs.outputs import is_blank
from sagrs.study.cells import Unreadable
from sagrs.study.entries import Entries, Entry
from sagrs.study.record import Record
from sagrs.study.telling import amended
from sagrs.trial import Setting, State, Trial

HOW_TO_AMEND = (
    "to change that, amend it (--amend on the command line); a second reading goes in a new row, "
    "with no trial number"
)


@dataclass
class Intake:
    """What became of a table's rows and columns."""

    told: list[Trial] = field(default_factory=list)  # were pending
    added: list[Trial] = field(default_factory=list)  # were not asked for
    amended: list[Trial] = field(default_factory=list)
    updated: list[Trial] = field(default_factory=list)  # gained a note, or some of their outputs
    known: int = 0  # rows whose result the study had already
    empty: int = 0  # rows with no result
    skipped: Counter[str] = field(default_factory=Counter)  # rows that do not count, by state
    recorded: list[str] = field(default_factory=list)  # new outputs, which have no role
    left_out: list[str] = field(default_factory=list)  # another tool's own columns

    @property
    def trials(self) -> list[Trial]:
        return [*self.told, *self.amended, *self.updated, *self.added]


class Reconciler:
    """Sets a table's rows against a study's trials."""

    def __init__(self, entries: Entries, record: Record, amend: bool):
        self._entries, self._record, self._amend = entries, record, amend
        self._intake = Intake(left_out=entries.headings.left_out)
        self._seen: set[int] = set()

    def intake(self) -> Intake:
        entries, intake = self._entries, self._intake
        if not entries.numbered:
            entries.headings.require_roles(every=True)
        rows = list(entries)
        for entry in rows:
            if entry.number is not None:
                self._take_numbered(entry, entry.number)
        self._take_unnumbered([entry for entry in rows if entry.number is None])
        given = {name for trial in intake.trials for name in trial.outputs}
        intake.recorded = [name for name in entries.headings.recorded if name in given]
        return intake

    def _take_numbered(self, entry: Entry, number: int) -> None:
        trial = self._record.trials.get(number)
        if trial is None or not trial.finished:
            self._entries.headings.require_roles(every=False)
        state = self._state(entry, trial)
        if state == "pending" and not (entry.outputs or entry.note):
            self._intake.empty += 1
            return
        with self._entries.blaming(entry, "trial"):
            if trial is None:
                raise InputError(f"the study has no trial {number}")
            if number in self._seen:
                raise InputError(
                    f"trial {number} has a result further up; "
                    "leave the number out for a repeated measurement"
                )
        self._reconcile(entry, state, trial)

    def _state(self, entry: Entry, trial: Trial | None) -> State:
        """What the row says of its trial. Results outrank a state that an export left there."""
        scored = [name in entry.outputs for name in self._record.scored]
        stale = trial is not None and entry.state == trial.state and all(scored)
        if entry.state in ("failed", "stopped", "retracted") and not stale:
            return entry.state
        return "failed" if entry.says_failed else "complete" if any(scored) else "pending"

    def _reconcile(self, entry: Entry, state: State, trial: Trial) -> None:
        intake, has_result = self._intake, state != "pending"
        self._seen.add(trial.number)
        if not (self._amend or trial.state == "pending"):
            entry, state = self._without_outdated(entry, state, trial)
        if self._says_nothing_new(entry, state, trial):
            intake.known += has_result
            intake.empty += not has_result
            return
        conflict = self._conflict(entry, state, trial)
        if conflict and not self._amend:
            with self._entries.blaming(entry, conflict[0]):
                raise InputError(f"trial {trial.number} {conflict[1]}; {HOW_TO_AMEND}")
        after = self._applied(entry, state, trial)
        answered = after.state != "pending" and after.state != trial.reported_state
        (intake.amended if conflict else intake.told if answered else intake.updated).append(after)

    def _changed_cells(self, entry: Entry, trial: Trial) -> dict[str, Any]:
        kept = self._record.space.flatten(trial.setting)
        return {c: cell for c, cell in entry.cells.items() if not _same(kept[c], cell)}

    def _changed_outputs(self, entry: Entry, trial: Trial) -> dict[str, Any]:
        return {n: v for n, v in entry.outputs.items() if not _same(trial.outputs.get(n), v)}

    def _without_outdated(self, entry: Entry, state: State, trial: Trial) -> tuple[Entry, State]:
        """A sheet may be read again after its trial was corrected elsewhere, and undoes nothing."""
        if not (earlier := self._record.superseded.get(trial.number)):
            return entry, state
        cells, outputs = entry.cells, entry.outputs
        for version in earlier:
            cells = self._changed_cells(replace(entry, cells=cells), version)
            outputs = self._changed_outputs(replace(entry, outputs=outputs), version)
        note = "" if any(entry.note == version.note for version in earlier) else entry.note
        scored = not outputs.keys().isdisjoint(self._record.scored)
        if not scored and any(state in (v.state, v.reported_state) for v in earlier):
            state = "pending"
        return replace(entry, cells=cells, outputs=outputs, note=note), state

    def _says_nothing_new(self, entry: Entry, state: State, trial: Trial) -> bool:
        if entry.note not in ("", trial.note):
            return False
        if trial.state == "retracted" and state in ("pending", "retracted"):
            return True
        partial = state == "complete" and trial.state == "pending"
        return (partial or state in ("pending", trial.state, trial.reported_state)) and not (
            self._changed_outputs(entry, trial) or self._changed_cells(entry, trial)
        )

    def _conflict(self, entry: Entry, state: State, trial: Trial) -> tuple[str, str] | None:
        """The name in which the row contradicts what counts in a trial, and the trial's side."""
        has_had_result = trial.finished or (
            trial.state == "retracted" and trial.number in self._record.superseded
        )
        if has_had_result and state not in ("pending", trial.state, trial.reported_state):
            return "state" if state == entry.state else self._record.scored[0], trial.status
        for name in filter(self._record.counts, self._changed_outputs(entry, trial)):
            if not is_blank(kept := trial.outputs.get(name, math.nan)) and not isinstance(
                kept, str
            ):
                return name, trial.status
        if trial.finished and (changed := self._changed_cells(entry, trial)):
            return next(iter(changed)), "was told with another setting"
        return None

    def _applied(self, entry: Entry, state: State, trial: Trial) -> Trial:
        if state == "retracted" or (state == "pending" and trial.state == "retracted"):
            return trial.without_result("retracted", entry.note or trial.note)
        space, setting = self._record.space, None
        if changes := self._entries.by_variable(entry.index, self._changed_cells(entry, trial)):
            with self._entries.blaming_variable(entry.index):
                setting = space.revise(trial.setting, changes)
        error = (entry.error or "failed") if state == "failed" else None
        # Where a cell is the study's own number rounded, that number stays.
        outputs = {name: trial.outputs.get(name) for name in entry.outputs}
        outputs |= self._changed_outputs(entry, trial)
        outcome = Outcome(outputs, (), error, None, entry.curve, state == "stopped")
        with self._entries.blaming(entry, self._record.scored[0]):
            if state == "stopped" and not entry.curve:
                raise InputError("a stopped trial needs its curve; write failed or retracted")
            return amended(self._record, trial, as_outcome(outcome), setting, entry.note, "wait")

    def _take_unnumbered(self, rows: list[Entry]) -> None:
        """Rows are counted off against the study's: replicates stay, and a re-import adds none."""
        record, intake = self._record, self._intake
        alike: dict[tuple[object, ...], list[Trial]] = {}
        for trial in record.trials.values() if rows else ():
            for version in [trial, *record.superseded.get(trial.number, [])]:
                if version.state != "retracted":
                    for key in self._keys(version.setting, version.outputs, version.state):
                        alike.setdefault(key, []).append(version)
        for entry in rows:
            state = self._state(entry, None)
            if state == "pending":
                intake.empty += 1
            elif (setting := self._usable_setting(entry, state)) is None:
                intake.skipped[state] += 1
            elif twin := self._twin(entry, state, setting, alike):
                self._reconcile(replace(entry, cells={}), state, record.trials[twin.number])
            else:
                # One that lacks an objective is complete: nobody may ever measure it.
                number = record.last + len(intake.added) + 1
                new = Trial(number, setting, "complete", origin="imported")
                intake.added.append(self._applied(replace(entry, cells={}), state, new))

    def _usable_setting(self, entry: Entry, state: State) -> Setting:
        """None for a row that teaches nothing. A run may fail before it has chosen every value."""
        if state == "retracted" or (state == "stopped" and not entry.curve):
            return None
        try:
            return self._entries.setting(entry.index, entry.cells)
        except InputError:
            if state == "failed" and len(entry.cells) < len(self._entries.headings.variables):
                return None
            raise

    def _keys(self, setting: Setting, outputs: Any, state: State) -> Iterator[tuple[object, ...]]:
        """What a row shares with a trial that has its result, or is waiting for it."""
        space = self._record.space
        values = setting if space.named else space.plain(setting)
        place = _rounded({n: space.variables[n].canonical(v) for n, v in values.items()})
        if state != "complete":
            yield place, state
        for name in self._record.scored if state in ("complete", "failed") else ():
            if name in outputs:
                yield place, name, _rounded(np.ravel(outputs[name])[:3].tolist())

    def _twin(
        self, entry: Entry, state: State, setting: Setting, alike: dict[Any, list[Trial]]
    ) -> Trial | None:
        scored, best = self._record.scored, None
        keys = [*self._keys(setting, entry.outputs, state), *self._keys(setting, {}, "pending")]
        for key in keys:
            for trial in alike.get(key, ()):
                if trial.number in self._seen:
                    continue
                differing = self._changed_outputs(entry, trial).keys() & trial.outputs.keys()
                if not differing and (trial.finished or not best):
                    return trial
                if differing.isdisjoint(scored):
                    best = best or trial
        return best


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

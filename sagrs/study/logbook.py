"""Recording results and looking them up: the half of an Optimizer that needs no engine."""

import reprlib
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError, StudyError
from sagrs.space import Space
from sagrs.study.entries import Entries
from sagrs.study.file import StorageError
from sagrs.study.intake import HOW_TO_AMEND, Intake, take_in
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe, check_writable, tabulate
from sagrs.study.store import Store
from sagrs.tables import write_table
from sagrs.trial import Outcome, Setting, Trial, as_outcome

if TYPE_CHECKING:
    import pandas as pd


class Logbook:
    def __init__(self, store: Store):
        self._store = store

    # One result at a time

    def tell(self, trial: Trial | int, value: Any, x: Setting = None, note: str = "") -> Trial:
        """Record a trial's result, and return the trial as it now stands.

        `value` is a number, an Outcome, or None or NaN for a failure. `x` is the setting really
        used, if it differs; a dict needs only the variables that differ.
        """
        outcome = as_outcome(value)
        try:
            with self._store.writing():
                record, before = self._store.record, self._current(trial)
                after = before.with_result(outcome, self._used(before, x), note)
                if before.finished or before.number in record.superseded:
                    if after == before:
                        return before
                    raise StudyError(f"trial {before.number} {before.status}; {HOW_TO_AMEND}")
                self._store.save([after])
        except StorageError as error:
            number = getattr(trial, "number", trial)
            result = outcome.value if outcome.error is None else "a failure"
            raise StorageError(f"{error}. Not saved: trial {number} gave {result}") from error
        return after

    def add(self, x: Setting, value: Any, note: str = "") -> Trial:
        """Record a result that was not asked for. Its setting may lie outside the bounds."""
        outcome = as_outcome(value)
        with self._store.writing():
            record = self._store.record
            trial = Trial(len(record.trials) + 1, record.space.clean(x), origin="imported")
            self._store.save([trial := trial.with_result(outcome, note=note)])
        return trial

    def amend(
        self, trial: Trial | int, value: Any = ..., x: Setting = None, note: str = ""
    ) -> Trial:
        """Correct a result, the setting used, or both. The history keeps the earlier version.

        A bare number leaves the trial's constraints as they were.
        """
        with self._store.writing():
            before = self._current(trial)
            if value is ...:
                if not before.finished:
                    raise StudyError(f"trial {before.number} {before.status}; give a value")
                value = Outcome(before.value, before.constraints, before.error)
            elif not isinstance(value, Outcome):
                value = Outcome(value, before.constraints)
            after = before.with_result(as_outcome(value), self._used(before, x), note)
            self._save_corrections([after])
        return after

    def retract(self, trial: Trial | int, note: str = "") -> Trial:
        """Leave a result out of the search, or cancel a pending trial. The history keeps it."""
        with self._store.writing():
            after = self._current(trial).retracted(note)
            self._save_corrections([after])
        return after

    def _save_corrections(self, trials: Sequence[Trial]) -> None:
        known = self._store.record.trials
        if any(trial.number in known and known[trial.number].finished for trial in trials):
            self._store.restart_search()
        self._store.save(trials)

    def _current(self, trial: Trial | int) -> Trial:
        record, name = self._store.record, self._store.name
        number = trial.number if isinstance(trial, Trial) else trial
        if not isinstance(number, int | np.integer):
            raise InputError(f"give one trial or its number, not {reprlib.repr(trial)}")
        if (current := record.trials.get(int(number))) is None:
            have = f"its trials are 1 to {len(record.trials)}" if record.trials else "it has none"
            raise StudyError(f"{name} has no trial {number}; {have}")
        if (
            isinstance(trial, Trial)
            and trial.state == current.state == "pending"
            and trial != current
        ):
            raise StudyError(f"this trial {number} was asked for in another study")
        return current

    def _used(self, trial: Trial, x: Setting) -> Setting:
        space = self._store.record.space
        if isinstance(x, Mapping):
            return space.revise(trial.setting, x)
        return None if x is None else space.clean(x)

    # Tables

    def write_sheet(self, path: str | PathLike[str], trials: Sequence[Trial] | None = None) -> None:
        """Write trials, by default all pending ones, to a new CSV file with a column to fill in."""
        check_writable(path)
        record = self._record
        trials = record.waiting() if trials is None else trials
        write_table(path, *tabulate(record.space, trials, ["note"], record.constraint_count))

    def read_sheet(
        self, path: str | PathLike[str], *, amend: bool = False, value_column: str | None = None
    ) -> Intake:
        """Record the results in a filled-in sheet: all of them, or if one is refused, none.

        A row with no trial number is a result that was not asked for. One that contradicts the
        study is refused, unless `amend` is set.
        """
        return self._take_in(Entries(path, self.space, True, value_column), amend)

    def import_csv(self, path: str | PathLike[str], *, value_column: str | None = None) -> Intake:
        """Add earlier results, from a table with a column for each variable and one for the value.

        It adds all rows or none, and leaves out those that the study has already.
        """
        return self._take_in(Entries(path, self.space, False, value_column), False)

    def _take_in(self, entries: Entries, amend: bool) -> Intake:
        with self._store.writing():
            intake = take_in(entries, self._store.record, amend)
            self._save_corrections(intake.trials)
        return intake

    def export_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every trial to a CSV file."""
        if Path(path).resolve() == self.path:
            raise InputError(f"{path} is the study itself")
        check_writable(path, overwrite)
        write_table(path, *tabulate(self.space, self.trials))

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.trials)

    # Looking

    @property
    def _record(self) -> Record:
        with self._store.reading():
            return self._store.record

    @property
    def path(self) -> Path | None:
        """The study's file."""
        return self._store.path

    @property
    def problem(self) -> str | None:
        return self._store.problem

    @property
    def maximize(self) -> bool:
        return self._store.record.maximize

    @property
    def space(self) -> Space:
        return self._record.space

    @property
    def nfev(self) -> int:
        """How many trials have been evaluated. Imported results do not count."""
        return self._record.nfev

    @property
    def trials(self) -> list[Trial]:
        """Every trial as it now stands, by number."""
        with self._store.reading():
            return self._store.record.in_order()

    @property
    def pending(self) -> list[Trial]:
        with self._store.reading():
            return self._store.record.waiting()

    @property
    def best(self) -> Trial | None:
        """The best measured trial that is feasible, within the bounds and allowed by the rules."""
        with self._store.reading():
            return self._store.record.best

    def ranking(self) -> list[Trial]:
        """Every trial that could be `best`, the best first."""
        with self._store.reading():
            return self._store.record.ranking()

    def versions(self, trial: Trial | int) -> list[Trial]:
        """The results that a trial had before, oldest first, and then the trial as it stands."""
        with self._store.reading():
            current = self._current(trial)
            return [*self._store.record.superseded.get(current.number, []), current]

"""Looking at a study, and writing it out as a table."""

import reprlib
from collections.abc import Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sagrs.errors import InputError, StudyError
from sagrs.files import any_file, no_file
from sagrs.outputs import Outputs
from sagrs.space import Space
from sagrs.study.left_out import LeftOut, left_out
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe, export, output_widths, tabulate
from sagrs.study.store import Store
from sagrs.tables import check_table_name, write_table
from sagrs.trial import Trial

if TYPE_CHECKING:
    import pandas as pd


class StudyView:
    """The part of an Optimizer that only reads the study."""

    def __init__(self, store: Store):
        self._store = store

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
        """The objective's name."""
        return self._store.problem.name

    @property
    def fingerprint(self) -> str | None:
        """The digest of the objective's code that the study was last run with."""
        return self._store.problem.fingerprint

    @property
    def identity(self) -> str:
        """A random text that tells this study from any other, even one of the same file name."""
        return self._store.identity

    @property
    def outputs(self) -> Outputs:
        """The outputs' roles."""
        return self._store.record.outputs

    @property
    def output_names(self) -> list[str]:
        """The name of every output that any trial has."""
        record = self._record
        partial = (name for trial in record.pending.values() for name in trial.outputs)
        return list(dict.fromkeys([*record.names, *partial]))

    @property
    def maximize(self) -> bool:
        """Whether the first objective is maximised."""
        return self.outputs.maximize

    @property
    def space(self) -> Space:
        """The variables and rules now in force."""
        with self._store.reading():
            return self._store.problem.space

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
        """The trials that have no result yet, by number."""
        with self._store.reading():
            return self._store.record.pending_in_order()

    @property
    def best(self) -> Trial | None:
        """The best measured trial that is feasible, within the bounds and allowed by the rules.

        Of several objectives, it is the most balanced trial of the front.
        """
        with self._store.reading():
            return self._store.record.front.best

    @property
    def front(self) -> list[Trial]:
        """The trials that could be `best` and that no other dominates, by the first objective."""
        with self._store.reading():
            return self._store.record.front.trials

    @property
    def left_out(self) -> LeftOut:
        """The results outside the bounds and rules, and which of them beat `front`."""
        with self._store.reading():
            return left_out(self._store.record, self._store.record.front.trials)

    def ranking(self) -> list[Trial]:
        """Every trial that could be `best`, the best first."""
        with self._store.reading():
            return self._store.record.front.ranking()

    def versions(self, trial: Trial | int) -> list[Trial]:
        """The results that a trial had before, oldest first, and then the trial as it stands."""
        with self._store.reading():
            return self._store.record.versions(self._current(trial).number)

    def attempts(self, trial: Trial) -> int:
        """How many runs in a row have claimed a pending trial, and neither told nor released it."""
        with self._store.reading():
            return self._store.attempts(trial.number)

    def write_sheet(self, path: str | PathLike[str], trials: Sequence[Trial] | None = None) -> None:
        """Write trials, by default all pending ones, to a new .csv or .xlsx file to fill in."""
        check_table_name(path)
        record = self._record
        widths = output_widths(record.space, record.outputs, record.in_order())
        trials = record.pending_in_order() if trials is None else trials
        write_table(path, *tabulate(record.space, widths, trials, ["note"]))

    def export_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every trial to a .csv or .xlsx file, which must be new unless `overwrite`."""
        if Path(path).resolve() == self.path:
            raise InputError(f"{path} is the study itself")
        check_table_name(path, overwrite)
        table = export(self.space, self.outputs, self.trials)
        write_table(path, *table, replaceable=any_file if overwrite else no_file)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.outputs, self.trials)

    def _current(self, trial: Trial | int) -> Trial:
        """The latest version of a trial. Call it inside a transaction."""
        record, name = self._store.record, self._store.name
        number = trial.number if isinstance(trial, Trial) else trial
        if not isinstance(number, int | np.integer):
            raise InputError(f"give one trial or its number, not {reprlib.repr(trial)}")
        if (current := record.trials.get(int(number))) is None:
            have = f"its trials are 1 to {record.last}" if record.trials else "it has none"
            raise StudyError(f"{name} has no trial {number}; {have}")
        if (
            isinstance(trial, Trial)
            and trial.state == current.state == "pending"
            and trial.setting is not current.setting
            and record.space.key(trial.setting) != record.space.key(current.setting)
            and current.asked is None
        ):
            raise StudyError(f"this trial {number} was asked for in another study")
        return current

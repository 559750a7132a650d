"""Recording results and looking them up: the half of an Optimizer that needs no engine."""

import logging
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError, StudyError
from sagrs.files import anything, nothing
from sagrs.outcome import as_outcome
from sagrs.outputs import VALUE, Outputs, listing
from sagrs.space import Space
from sagrs.study.file import StorageError
from sagrs.study.record import Record
from sagrs.study.sheets import as_dataframe, check_table_name, export, output_widths, tabulate
from sagrs.study.store import RELEASED, Store
from sagrs.study.telling import Missing, amended, corrects, idle_verdict, late_constraint, told
from sagrs.tables import write_table
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    import pandas as pd

    from sagrs.study.intake import Intake

logger = logging.getLogger(__name__)


class Study:
    def __init__(self, store: Store):
        self._store = store
        # Is given the surprising effect of a result before that is saved, and may raise.
        self.warn: Callable[[str], None] = logger.warning

    # One result at a time

    def tell(
        self,
        trial: Trial | int,
        value: Any,
        x: Setting = None,
        note: str = "",
        *,
        missing: Missing = "refuse",
    ) -> Trial:
        """Record a trial's result, and return the trial as it now stands.

        Args:
            value: a number, several, a dict of outputs, an Outcome, or None or NaN for a failure.
                A trial that has a result may be told further outputs.
            x: the setting really used, if it differs; a dict needs only the variables that differ.
            missing: what to do with a result that lacks an output which has a role. "refuse" it;
                keep it and "wait" for the rest; or keep it, and count the rest as a "fail".
        """
        outcome = as_outcome(value)
        try:
            with self._store.writing():
                record, before = self._store.record, self._current(trial)
                after = told(record, before, outcome, self._used(before, x), note, missing)
                if after == before and after.note == before.note:
                    return before
                self._save([after])
        except StorageError as error:
            number = getattr(trial, "number", trial)
            outputs = self.outputs.named(outcome.value, outcome.constraints)
            result = outputs[VALUE] if list(outputs) == [VALUE] else listing(outputs)
            result = result if outcome.error is None else "a failure"
            raise StorageError(f"{error}. Not saved: trial {number} gave {result}") from error
        return self._saved(after)

    def add(self, x: Setting, value: Any, note: str = "", *, missing: Missing = "refuse") -> Trial:
        """Record a result that was not asked for. Its setting may lie outside the bounds."""
        outcome = as_outcome(value)
        with self._store.writing():
            record = self._store.record
            trial = Trial(record.last + 1, record.space.clean(x), origin="imported")
            self._save([trial := told(record, trial, outcome, None, note, missing)])
        return self._saved(trial)

    def replicate(
        self,
        trial: Trial | int,
        value: Any,
        x: Setting = None,
        note: str = "",
        *,
        missing: Missing = "refuse",
    ) -> Trial:
        """Record another reading at a trial's setting, as a new trial."""
        outcome = as_outcome(value)
        with self._store.writing():
            record = self._store.record
            again = Trial(record.last + 1, self._current(trial).setting, origin="replicate")
            self._save([again := told(record, again, outcome, self._used(again, x), note, missing)])
        return self._saved(again)

    def amend(
        self,
        trial: Trial | int,
        value: Any = ...,
        x: Setting = None,
        note: str = "",
        *,
        missing: Missing = "refuse",
    ) -> Trial:
        """Correct a result, the setting used, or both. The history keeps the earlier version.

        Outputs that are left out stay as they were.
        """
        with self._store.writing():
            before = self._current(trial)
            if value is ... and not before.finished:
                raise StudyError(f"trial {before.number} {before.status}; give a value")
            outcome = as_outcome({} if value is ... else value)
            after = amended(
                self._store.record, before, outcome, self._used(before, x), note, missing
            )
            self._save([after])
        return self._saved(after)

    def retract(self, trial: Trial | int, note: str = "") -> Trial:
        """Leave a result out of the search, or cancel a pending trial. The history keeps it."""
        with self._store.writing():
            after = self._current(trial).without_result("retracted", note)
            self._save([after])
        return after

    def retry(self, trials: Iterable[Trial | int] | None = None) -> list[Trial]:
        """Put failed trials back in the queue, so that the next `ask` offers them first.

        By default, that is all but the imported. The search forgets that they failed.
        """
        with self._store.writing():
            if trials is None:
                asked = [t for t in self._store.record.in_order() if t.origin != "imported"]
                failed = [trial for trial in asked if trial.state == "failed"]
            else:
                failed = list(map(self._current, trials))
            for trial in failed:
                if trial.state != "failed":
                    raise StudyError(f"trial {trial.number} has not failed; it {trial.status}")
            again = [trial.without_result("pending", trial.note, RELEASED) for trial in failed]
            self._save(again)
        return again

    def _saved(self, trial: Trial) -> Trial:
        """A trial that was just saved, with all that follows from the roles."""
        return self._store.record.trials[trial.number]

    def _save(self, trials: Sequence[Trial]) -> None:
        record = self._store.record
        if consequence := late_constraint(record, trials) or idle_verdict(record, trials):
            self.warn(consequence)
        if any(corrects(record, trial) for trial in trials) or record.is_widened_by(trials):
            self._store.restart_search()
        self._store.save(trials)

    def _current(self, trial: Trial | int) -> Trial:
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

    def _used(self, trial: Trial, x: Setting) -> Setting:
        space = self._store.record.space
        if isinstance(x, Mapping):
            return space.revise(trial.setting, x)
        return None if x is None else space.clean(x)

    # Tables

    def write_sheet(self, path: str | PathLike[str], trials: Sequence[Trial] | None = None) -> None:
        """Write trials, by default all pending ones, to a new .csv or .xlsx file to fill in."""
        check_table_name(path)
        record = self._record
        widths = output_widths(record.space, record.outputs, record.in_order())
        trials = record.waiting() if trials is None else trials
        write_table(path, *tabulate(record.space, widths, trials, ["note"]))

    def read_sheet(
        self, path: str | PathLike[str], *, amend: bool = False, value_column: str | None = None
    ) -> "Intake":
        """Record the results in a filled-in sheet: all of them, or if one is refused, none.

        A row with no trial number is a result that was not asked for. One that contradicts the
        study is refused, unless `amend` is set.
        """
        return self._take_in(path, True, value_column, amend)

    def import_csv(
        self, path: str | PathLike[str], *, amend: bool = False, value_column: str | None = None
    ) -> "Intake":
        """Add earlier results, from a table with a column for each variable and each output.

        It adds all rows or none, and leaves out those that the study has already.
        """
        return self._take_in(path, False, value_column, amend)

    def _take_in(
        self, path: str | PathLike[str], numbered: bool, value_column: str | None, amend: bool
    ) -> "Intake":
        from sagrs.study.entries import Entries
        from sagrs.study.intake import Reconciler

        entries = Entries(path, self._record, numbered, value_column)
        with self._store.writing():
            intake = Reconciler(entries, self._store.record, amend).intake()
            self._save(intake.trials)
        for trials in (intake.told, intake.added, intake.amended, intake.updated):
            trials[:] = map(self._saved, trials)
        return intake

    def export_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every trial to a .csv or .xlsx file."""
        if Path(path).resolve() == self.path:
            raise InputError(f"{path} is the study itself")
        check_table_name(path, overwrite)
        table = export(self.space, self.outputs, self.trials)
        write_table(path, *table, own=anything if overwrite else nothing)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return as_dataframe(self.space, self.outputs, self.trials)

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
        return self._store.problem.name

    @property
    def fingerprint(self) -> str | None:
        """The digest of the objective's code that the study was last run with."""
        return self._store.problem.fingerprint

    @property
    def identity(self) -> str:
        """What tells this study from any other, even one that takes its file's name."""
        return self._store.identity

    @property
    def outputs(self) -> Outputs:
        """The outputs' roles."""
        return self._store.record.outputs

    @property
    def maximize(self) -> bool:
        return self.outputs.maximize

    @property
    def space(self) -> Space:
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
        with self._store.reading():
            return self._store.record.waiting()

    @property
    def best(self) -> Trial | None:
        """The best measured trial that is feasible, within the bounds and allowed by the rules.

        Of several objectives, it is the most balanced trial of the front.
        """
        with self._store.reading():
            return self._store.record.matrix.best

    @property
    def front(self) -> list[Trial]:
        """The trials that could be `best` and that no other dominates, by the first objective."""
        with self._store.reading():
            return self._store.record.matrix.front

    def ranking(self) -> list[Trial]:
        """Every trial that could be `best`, the best first."""
        with self._store.reading():
            return self._store.record.matrix.ranking()

    def versions(self, trial: Trial | int) -> list[Trial]:
        """The results that a trial had before, oldest first, and then the trial as it stands."""
        with self._store.reading():
            return self._store.record.versions(self._current(trial).number)

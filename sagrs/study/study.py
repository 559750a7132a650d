"""A study's interface: its trials, and telling results one at a time or from a table.

`telling` makes a trial's new version from a result. A table of results passes through `headings`
(which column is what), `rows` and `cells` (what each row says), and `intake` with `matching`
(which trials that changes). `sheets` writes trials as a table.
"""

import logging
import reprlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError, StudyError
from sagrs.files import any_file, no_file
from sagrs.results.outcome import Outcome, as_outcome
from sagrs.results.outputs import VALUE, Outputs, listing
from sagrs.results.trial import Setting, Trial
from sagrs.space import Space
from sagrs.study import sheets
from sagrs.study.file import StorageError, copy_in_memory
from sagrs.study.left_out import LeftOut, left_out
from sagrs.study.problem import Statement
from sagrs.study.record import Record
from sagrs.study.store import RELEASED, Search, Store
from sagrs.study.telling import Missing, amended, corrects, notice, told, with_conditions
from sagrs.tables import check_table_name, write_table

if TYPE_CHECKING:
    import pandas as pd

    from sagrs.study.intake import Intake

logger = logging.getLogger(__name__)


class Study:
    """The part of an Optimizer that needs no engine: it reads trials, and records results.

    Wherever a trial is taken, so is its number. A `note` is any text to keep with it.
    """

    def __init__(self, store: Store):
        self._store = store
        # Gets each notice before its results are saved, and may raise to refuse them.
        self.warn: Callable[[str], None] = logger.warning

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
        x = outcome.x if x is None else x
        try:
            return self._tell(lambda _: self._current(trial), outcome, x, note, missing, told)
        except StorageError as error:
            number = getattr(trial, "number", trial)
            outputs = self.outputs.named(outcome.value, outcome.constraints)
            result = outputs[VALUE] if list(outputs) == [VALUE] else listing(outputs)
            result = result if outcome.error is None else "a failure"
            raise StorageError(f"{error}. Not saved: trial {number} gave {result}") from error

    def add(self, x: Setting, value: Any, note: str = "", *, missing: Missing = "refuse") -> Trial:
        """Record a result that was not asked for, as `tell` does. `x` may be out of bounds."""

        def new(record: Record) -> Trial:
            return Trial(record.last + 1, record.space.clean(x), origin="imported")

        return self._tell(new, as_outcome(value), None, note, missing)

    def replicate(
        self,
        trial: Trial | int,
        value: Any,
        x: Setting = None,
        note: str = "",
        *,
        missing: Missing = "refuse",
    ) -> Trial:
        """Record another reading at a trial's setting, as a new trial. See `tell`."""

        def new(record: Record) -> Trial:
            return Trial(record.last + 1, self._current(trial).setting, origin="replicate")

        return self._tell(new, as_outcome(value), x, note, missing)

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

        The arguments are those of `tell`. Outputs that are left out stay as they were.
        """
        if value is ... and not (before := self.versions(trial)[-1]).finished:
            raise StudyError(f"trial {before.number} {before.status}; give a value")
        outcome = as_outcome({} if value is ... else value)
        return self._tell(lambda _: self._current(trial), outcome, x, note, missing)

    def _tell(
        self,
        find: Callable[[Record], Trial],
        outcome: Outcome,
        x: Setting,
        note: str,
        missing: Missing,
        revised: Callable[..., Trial] = amended,
    ) -> Trial:
        """In one transaction, `find` a trial and save its `revised` version."""
        with self._store.writing():
            record = self._store.record
            before = find(record)
            if isinstance(x, Mapping):
                x = record.space.revise(before.setting, x)
            elif x is not None:
                x = record.space.clean(x)
            outcome, x = with_conditions(record.space, before, outcome, x, missing)
            if (after := revised(record, before, outcome, x, note, missing)) is not before:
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
                trials = [trial for trial in asked if trial.state == "failed"]
            failed = list(map(self._current, trials))
            for trial in failed:
                if trial.state != "failed":
                    raise StudyError(f"trial {trial.number} has not failed; it {trial.status}")
            again = [trial.without_result("pending", trial.note, RELEASED) for trial in failed]
            self._save(again)
        return again

    def write_sheet(self, path: str | PathLike[str], trials: Sequence[Trial] | None = None) -> None:
        """Write trials, by default all pending ones, to a new .csv or .xlsx file to fill in."""
        check_table_name(path)
        record = self._record
        trials = record.pending_in_order() if trials is None else trials
        write_table(path, *sheets.to_fill_in(record, trials))

    def export_csv(self, path: str | PathLike[str], *, overwrite: bool = False) -> None:
        """Write every trial to a .csv or .xlsx file, which must be new unless `overwrite`."""
        if Path(path).resolve() == self.path:
            raise InputError(f"{path} is the study itself")
        check_table_name(path, overwrite)
        table = sheets.export(self.space, self.outputs, self.trials)
        write_table(path, *table, replaceable=any_file if overwrite else no_file)

    def to_dataframe(self) -> "pd.DataFrame":
        """One row for each trial."""
        return sheets.as_dataframe(self.space, self.outputs, self.trials)

    def read_sheet(
        self, path: str | PathLike[str], *, amend: bool = False, value_column: str | None = None
    ) -> "Intake":
        """Record the results in a filled-in sheet: all of them, or if one is refused, none.

        A row with no trial number is a result that was not asked for. One that contradicts the
        study is refused, unless `amend` is set. `value_column` names the one objective's column.
        """
        return self._read_table(path, True, value_column, amend)

    def import_csv(
        self, path: str | PathLike[str], *, amend: bool = False, value_column: str | None = None
    ) -> "Intake":
        """Add earlier results, from a table with a column for each variable and each output.

        It adds all rows or none, and leaves out those that the study has already. The arguments
        are those of `read_sheet`.
        """
        return self._read_table(path, False, value_column, amend)

    def _read_table(
        self, path: str | PathLike[str], numbered: bool, value_column: str | None, amend: bool
    ) -> "Intake":
        from sagrs.study.headings import Headings
        from sagrs.study.intake import Reconciler

        with self._store.writing():
            headings = Headings(path, self._store.record, value_column)
            intake = Reconciler(headings, amend).intake(numbered)
            self._save(intake.trials)
        for trials in (intake.told, intake.added, intake.amended, intake.updated):
            trials[:] = map(self._saved, trials)
        return intake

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

    def _saved(self, trial: Trial) -> Trial:
        """A trial that was just saved, with all that follows from the roles."""
        return self._store.record.trials[trial.number]

    def _save(self, trials: Sequence[Trial]) -> None:
        record = self._store.record
        if warning := notice(record, trials):
            self.warn(warning)
        if any(corrects(record, trial) for trial in trials) or record.widens_space(trials):
            self._store.restart_search()
        self._store.save(trials)


def preview(path: str | PathLike[str], **stated: Any) -> Study:
    """A copy in memory of a study as the fields of a `Statement` would change or start it."""
    statement = Statement(**stated)
    copy = copy_in_memory(path, statement.space)
    if copy.defined:
        copy.define(statement.resume(copy.problem, copy.record, copy.name))
    else:
        copy.create(statement.begin(), Search(0, {}))
    return Study(copy)

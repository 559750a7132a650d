"""Recording results in a study: one at a time, or from a table."""

import logging
from collections.abc import Callable, Iterable, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any

from sagrs.errors import StudyError
from sagrs.outcome import as_outcome
from sagrs.outputs import VALUE, listing
from sagrs.study.file import StorageError
from sagrs.study.notices import feasible_output_notice, new_constraint_notice
from sagrs.study.store import RELEASED, Store
from sagrs.study.telling import Missing, amended, corrects, told
from sagrs.study.view import StudyView
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    from sagrs.study.intake import Intake

logger = logging.getLogger(__name__)


class Study(StudyView):
    """The part of an Optimizer that records results, and needs no engine.

    Wherever a trial is taken, so is its number. A `note` is any text to keep with it.
    """

    def __init__(self, store: Store):
        super().__init__(store)
        # Gets each notice before its results are saved, and may raise to refuse them.
        self.warn: Callable[[str], None] = logger.warning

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
        """Record a result that was not asked for, as `tell` does. `x` may be out of bounds."""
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
        """Record another reading at a trial's setting, as a new trial. See `tell`."""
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

        The arguments are those of `tell`. Outputs that are left out stay as they were.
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
        from sagrs.study.entries import Entries
        from sagrs.study.intake import Reconciler

        entries = Entries(path, self._record, numbered, value_column)
        with self._store.writing():
            intake = Reconciler(entries, self._store.record, amend).intake()
            self._save(intake.trials)
        for trials in (intake.told, intake.added, intake.amended, intake.updated):
            trials[:] = map(self._saved, trials)
        return intake

    def _saved(self, trial: Trial) -> Trial:
        """A trial that was just saved, with all that follows from the roles."""
        return self._store.record.trials[trial.number]

    def _save(self, trials: Sequence[Trial]) -> None:
        record = self._store.record
        if notice := new_constraint_notice(record, trials) or feasible_output_notice(
            record, trials
        ):
            self.warn(notice)
        if any(corrects(record, trial) for trial in trials) or record.widens_space(trials):
            self._store.restart_search()
        self._store.save(trials)

    def _used(self, trial: Trial, x: Setting) -> Setting:
        """The whole setting that was used in a trial, or None if `x` is."""
        space = self._store.record.space
        if isinstance(x, Mapping):
            return space.revise(trial.setting, x)
        return None if x is None else space.clean(x)

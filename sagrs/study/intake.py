"""The changes to a study that a table of results calls for. Nothing is changed here."""

from collections import Counter
from dataclasses import dataclass, field, replace

from sagrs.errors import InputError
from sagrs.results.outcome import Outcome, as_outcome
from sagrs.results.trial import Setting, Trial
from sagrs.study.cells import UNSUCCESSFUL
from sagrs.study.headings import Headings
from sagrs.study.matching import Matcher, differences
from sagrs.study.rows import Row, read_rows, setting_of
from sagrs.study.telling import amended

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
        """Every trial that is new or has changed."""
        return [*self.told, *self.amended, *self.updated, *self.added]


class Reconciler:
    """Compares a table's rows with a study's trials, and gives the trials that they change."""

    def __init__(self, headings: Headings, amend: bool):
        self._headings, self._record, self._amend = headings, headings.record, amend
        self._intake = Intake(left_out=headings.left_out)
        self._seen: set[int] = set()

    def intake(self, numbered: bool) -> Intake:
        """The changes that the table calls for. A row that cannot be taken is an error."""
        headings, intake = self._headings, self._intake
        headings.find_results(numbered)
        if not numbered:
            headings.require_roles(every=True)
        rows = read_rows(headings, numbered)
        for row in rows:
            if row.number is not None:
                self._take_numbered(row, row.number)
        if unnumbered := [row for row in rows if row.number is None]:
            self._take_unnumbered(unnumbered)
        given = {name for trial in intake.trials for name in trial.outputs}
        intake.recorded = [name for name in headings.recorded if name in given]
        return intake

    def _take_numbered(self, row: Row, number: int) -> None:
        trial = self._record.trials.get(number)
        if trial is None or not trial.finished:
            self._headings.require_roles(every=False)
        # Being outdated follows from the study's own trials.
        stated = trial.state if trial and row.stated == "outdated" else row.stated
        # A whole result overrides the state that its trial was exported with.
        overridden = (
            trial and stated == trial.state and row.outputs.keys() >= {*self._record.scored}
        )
        if stated in UNSUCCESSFUL and not overridden:
            row = replace(row, state=stated)
        if row.state == "pending" and not (row.outputs or row.note):
            self._intake.empty += 1
        elif trial is None:
            raise self._headings.error(row.index, "trial", f"the study has no trial {number}")
        elif number in self._seen:
            problem = "has a result further up; leave the number out for a repeated measurement"
            raise self._headings.error(row.index, "trial", f"trial {number} {problem}")
        else:
            self._reconcile(row, trial)

    def _take_unnumbered(self, rows: list[Row]) -> None:
        """Add the rows that match no trial. Each trial matches one row, so replicates are kept."""
        record, intake, matcher = self._record, self._intake, Matcher(self._record)
        for row in rows:
            if row.stated in UNSUCCESSFUL:
                row = replace(row, state=row.stated)
            if row.stated == "outdated":
                intake.skipped[row.stated] += 1
            elif row.state == "pending":
                intake.empty += 1
            elif (setting := self._usable_setting(row)) is None:
                intake.skipped[row.state] += 1
            elif match := matcher.find(row, setting, self._seen):
                self._reconcile(replace(row, cells={}), record.trials[match.number])
            else:
                # One that lacks an objective is complete: nobody may ever measure it.
                number = record.last + len(intake.added) + 1
                new = Trial(number, setting, "complete", origin="imported")
                intake.added.append(self._applied(replace(row, cells={}), new))

    def _usable_setting(self, row: Row) -> Setting:
        """A row's setting, or None if it is of no use, as that of a failure may be incomplete."""
        if row.state == "retracted" or (row.state == "stopped" and not row.curve):
            return None
        try:
            return setting_of(self._headings, row.index, row.cells)
        except InputError:
            if row.state == "failed" and len(row.cells) < len(self._headings.variables):
                return None
            raise

    def _reconcile(self, row: Row, trial: Trial) -> None:
        """Note what a row changes in its trial. Changing a result needs `amend`."""
        intake, has_result = self._intake, row.state != "pending"
        self._seen.add(trial.number)
        if not (self._amend or trial.state == "pending"):
            row = self._without_superseded(row, trial)
        new = differences(self._record.space, row, trial)
        if _says_nothing(new, trial):
            intake.known += has_result
            intake.empty += not has_result
            return
        if (conflict := self._conflict(new, trial)) and not self._amend:
            problem = f"trial {trial.number} {conflict[1]}; {HOW_TO_AMEND}"
            raise self._headings.error(row.index, conflict[0], problem)
        # Where a cell is the study's own number rounded, that number stays.
        outputs = {name: trial.outputs.get(name) for name in row.outputs} | new.outputs
        after = self._applied(replace(new, outputs=outputs), trial)
        answered = after.state not in ("pending", trial.reported_state)
        (intake.amended if conflict else intake.told if answered else intake.updated).append(after)

    def _without_superseded(self, row: Row, trial: Trial) -> Row:
        """The row without what earlier versions had, so that an old sheet undoes no correction."""
        record, states = self._record, set[str]()
        for version in record.superseded.get(trial.number, []):
            row = differences(record.space, row, version)
            states.update((version.state, version.reported_state))
        is_old = row.state in states and row.outputs.keys().isdisjoint(record.scored)
        return replace(row, state="pending") if is_old else row

    def _conflict(self, new: Row, trial: Trial) -> tuple[str, str] | None:
        """Where a row's differences contradict a result, and what the trial has instead."""
        record = self._record
        withdrawn = trial.state == "retracted" and trial.number in record.superseded
        if (trial.finished or withdrawn) and not _keeps_state(new, trial):
            return "state" if new.state == new.stated else record.scored[0], trial.status
        for name in filter(record.has_role, new.outputs):
            if record.outputs.is_measured(name, trial.outputs.get(name)):
                return name, trial.status
        if trial.finished and new.cells:
            return next(iter(new.cells)), "was told with another setting"
        return None

    def _applied(self, row: Row, trial: Trial) -> Trial:
        """The trial with all that the row says. The row's cells are changes to its setting."""
        headings, state = self._headings, row.state
        if state == "retracted" or (state == "pending" and trial.state == "retracted"):
            return trial.without_result("retracted", row.note or trial.note)
        used = setting_of(headings, row.index, row.cells, trial.setting) if row.cells else None
        error = (row.error or "failed") if state == "failed" else None
        outcome = Outcome(row.outputs, (), error, None, row.curve, state == "stopped")
        try:
            if state == "stopped" and not row.curve:
                raise InputError("a stopped trial needs its curve; write failed or retracted")
            return amended(self._record, trial, as_outcome(outcome), used, row.note, "wait")
        except InputError as problem:
            raise headings.error(row.index, self._record.scored[0], str(problem)) from None


def _keeps_state(row: Row, trial: Trial) -> bool:
    return row.state in ("pending", trial.state, trial.reported_state)


def _says_nothing(new: Row, trial: Trial) -> bool:
    """Whether a row's differences from its trial change nothing."""
    if trial.state == "retracted":
        return _keeps_state(new, trial) and not new.note
    partial = new.state == "complete" and trial.state == "pending"
    return (partial or _keeps_state(new, trial)) and not (new.note or new.outputs or new.cells)

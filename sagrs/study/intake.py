"""The changes to a study that a table of results calls for. Nothing is changed here."""

from collections import Counter
from dataclasses import dataclass, field, replace

from sagrs.errors import InputError
from sagrs.results.outcome import Outcome, as_outcome
from sagrs.results.trial import Setting, State, Trial
from sagrs.study.entries import Entries, Entry
from sagrs.study.matching import Matcher, changed_cells, changed_outputs
from sagrs.study.record import Record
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

    def __init__(self, entries: Entries, record: Record, amend: bool):
        self._entries, self._record, self._amend = entries, record, amend
        self._intake = Intake(left_out=entries.headings.left_out)
        self._seen: set[int] = set()

    def intake(self) -> Intake:
        """The changes that the table calls for. A row that cannot be taken is an error."""
        entries, intake = self._entries, self._intake
        if not entries.numbered:
            entries.headings.require_roles(every=True)
        rows = list(entries)
        for entry in rows:
            if entry.number is not None:
                self._take_numbered(entry, entry.number)
        if unnumbered := [entry for entry in rows if entry.number is None]:
            self._take_unnumbered(unnumbered)
        given = {name for trial in intake.trials for name in trial.outputs}
        intake.recorded = [name for name in entries.headings.recorded if name in given]
        return intake

    def _take_numbered(self, entry: Entry, number: int) -> None:
        trial = self._record.trials.get(number)
        if trial is None or not trial.finished:
            self._entries.headings.require_roles(every=False)
        if trial and entry.state == "outdated":  # which follows from the study's own trials
            entry = replace(entry, state=trial.state)
        state = self._state(entry, trial)
        if state == "pending" and not (entry.outputs or entry.note):
            self._intake.empty += 1
            return
        with self._entries.errors_at(entry, "trial"):
            if trial is None:
                raise InputError(f"the study has no trial {number}")
            if number in self._seen:
                raise InputError(
                    f"trial {number} has a result further up; "
                    "leave the number out for a repeated measurement"
                )
        self._reconcile(entry, state, trial)

    def _state(self, entry: Entry, trial: Trial | None) -> State:
        """The state that a row gives its trial. A result overrides a state that was exported."""
        scored = [name in entry.outputs for name in self._record.scored]
        stale = trial is not None and entry.state == trial.state and all(scored)
        if entry.state in ("failed", "stopped", "retracted") and not stale:
            return entry.state
        return "failed" if entry.says_failed else "complete" if any(scored) else "pending"

    def _reconcile(self, entry: Entry, state: State, trial: Trial) -> None:
        """Note what a row changes in its trial. Changing a result needs `amend`."""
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
            with self._entries.errors_at(entry, conflict[0]):
                raise InputError(f"trial {trial.number} {conflict[1]}; {HOW_TO_AMEND}")
        after = self._applied(entry, state, trial)
        answered = after.state != "pending" and after.state != trial.reported_state
        (intake.amended if conflict else intake.told if answered else intake.updated).append(after)

    def _without_outdated(self, entry: Entry, state: State, trial: Trial) -> tuple[Entry, State]:
        """The row without what earlier versions had, so that an old sheet undoes no correction."""
        if not (earlier := self._record.superseded.get(trial.number)):
            return entry, state
        cells, outputs = entry.cells, entry.outputs
        for version in earlier:
            cells = changed_cells(self._record.space, cells, version)
            outputs = changed_outputs(outputs, version)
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
            changed_outputs(entry.outputs, trial)
            or changed_cells(self._record.space, entry.cells, trial)
        )

    def _conflict(self, entry: Entry, state: State, trial: Trial) -> tuple[str, str] | None:
        """The column in which a row contradicts a result, and what the trial has instead."""
        has_had_result = trial.finished or (
            trial.state == "retracted" and trial.number in self._record.superseded
        )
        if has_had_result and state not in ("pending", trial.state, trial.reported_state):
            return "state" if state == entry.state else self._record.scored[0], trial.status
        for name in filter(self._record.has_role, changed_outputs(entry.outputs, trial)):
            if self._record.outputs.is_measured(name, trial.outputs.get(name)):
                return name, trial.status
        if trial.finished and (changed := changed_cells(self._record.space, entry.cells, trial)):
            return next(iter(changed)), "was told with another setting"
        return None

    def _applied(self, entry: Entry, state: State, trial: Trial) -> Trial:
        """The trial with all that the row says."""
        if state == "retracted" or (state == "pending" and trial.state == "retracted"):
            return trial.without_result("retracted", entry.note or trial.note)
        space, setting = self._record.space, None
        if changes := self._entries.by_variable(
            entry.index, changed_cells(self._record.space, entry.cells, trial)
        ):
            with self._entries.errors_in_setting(entry.index):
                setting = space.revise(trial.setting, changes)
        error = (entry.error or "failed") if state == "failed" else None
        # Where a cell is the study's own number rounded, that number stays.
        outputs = {name: trial.outputs.get(name) for name in entry.outputs}
        outputs |= changed_outputs(entry.outputs, trial)
        outcome = Outcome(outputs, (), error, None, entry.curve, state == "stopped")
        with self._entries.errors_at(entry, self._record.scored[0]):
            if state == "stopped" and not entry.curve:
                raise InputError("a stopped trial needs its curve; write failed or retracted")
            return amended(self._record, trial, as_outcome(outcome), setting, entry.note, "wait")

    def _take_unnumbered(self, rows: list[Entry]) -> None:
        """Add the rows that match no trial. Each trial matches one row, so replicates are kept."""
        record, intake = self._record, self._intake
        matcher = Matcher(record)
        for entry in rows:
            state = self._state(entry, None)
            if entry.state == "outdated":
                intake.skipped[entry.state] += 1
            elif state == "pending":
                intake.empty += 1
            elif (setting := self._usable_setting(entry, state)) is None:
                intake.skipped[state] += 1
            elif match := matcher.find(entry.outputs, state, setting, self._seen):
                self._reconcile(replace(entry, cells={}), state, record.trials[match.number])
            else:
                # One that lacks an objective is complete: nobody may ever measure it.
                number = record.last + len(intake.added) + 1
                new = Trial(number, setting, "complete", origin="imported")
                intake.added.append(self._applied(replace(entry, cells={}), state, new))

    def _usable_setting(self, entry: Entry, state: State) -> Setting:
        """A row's setting, or None if it is of no use, as that of a failure may be incomplete."""
        if state == "retracted" or (state == "stopped" and not entry.curve):
            return None
        try:
            return self._entries.setting(entry.index, entry.cells)
        except InputError:
            if state == "failed" and len(entry.cells) < len(self._entries.headings.variables):
                return None
            raise

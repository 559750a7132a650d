"""The changes to a study that a table of results calls for. Nothing is changed here."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from sagrs.errors import InputError
from sagrs.space.text import nested
from sagrs.study.entries import Entries, Entry
from sagrs.study.record import Record
from sagrs.trial import Outcome, Setting, Trial

HOW_TO_AMEND = "to change that, amend it (--amend on the command line)"


@dataclass
class Intake:
    """What became of a table's rows."""

    told: list[Trial] = field(default_factory=list)  # were pending
    added: list[Trial] = field(default_factory=list)  # were not asked for
    amended: list[Trial] = field(default_factory=list)
    known: int = 0  # rows whose result the study had already
    empty: int = 0  # rows with no result

    @property
    def trials(self) -> list[Trial]:
        return [*self.told, *self.amended, *self.added]


def take_in(entries: Entries, record: Record, amend: bool = False) -> Intake:
    intake, seen = Intake(), set()
    unnumbered = []
    for entry in entries:
        if entry.outcome is None:
            intake.empty += 1
        elif entry.number is None:
            unnumbered.append((entry, entry.outcome))
        else:
            with entries.blaming(entry, entries.trial_column):
                if entry.number not in record.trials:
                    raise InputError(f"the study has no trial {entry.number}")
                if entry.number in seen:
                    raise InputError(
                        f"trial {entry.number} has a result further up; "
                        "leave the number out for a repeated measurement"
                    )
            seen.add(entry.number)
            _take_numbered(intake, entries, entry, entry.outcome, record, amend)
    if unnumbered:
        _take_unnumbered(intake, entries, unnumbered, record)
    return intake


def _take_numbered(
    intake: Intake, entries: Entries, entry: Entry, outcome: Outcome, record: Record, amend: bool
) -> None:
    space, trial = record.space, record.trials[entry.number or 0]
    earlier = record.superseded.get(trial.number, [])

    def changes(version: Trial) -> dict[str, Any]:
        kept = space.flatten(version.setting)
        return {c: cell for c, cell in entry.cells.items() if not _same(kept[c], cell)}

    # A sheet may be read again after one of its results was corrected elsewhere.
    versions = [trial] if amend and trial.finished else [*earlier, trial]
    if any(_agrees(version, outcome) and not changes(version) for version in versions):
        intake.known += 1
        return
    if (trial.finished or earlier) and not amend:
        column, problem = entries.value_column, trial.status
        if _agrees(trial, outcome):
            column, problem = next(iter(changes(trial))), "was told with another setting"
        with entries.blaming(entry, column):
            raise InputError(f"trial {trial.number} {problem}; {HOW_TO_AMEND}")
    setting = trial.setting
    for name, change in nested(space, changes(trial)).items():
        with entries.blaming(entry, name):
            setting = space.revise(setting, {name: change})
    if not outcome.constraints and trial.finished and outcome.error is None:
        outcome = Outcome(outcome.value, trial.constraints)
    told = trial.with_result(
        outcome,
        record.outputs.named(outcome.value, outcome.constraints),
        None if setting is trial.setting else setting,
        entry.note,
    )
    (intake.amended if trial.finished or earlier else intake.told).append(told)


def _take_unnumbered(
    intake: Intake, entries: Entries, rows: list[tuple[Entry, Outcome]], record: Record
) -> None:
    """Rows are counted off against the study's: replicates stay, and a second import adds none."""

    def rounded(setting: Setting, *results: Any) -> tuple[object, ...]:
        cells = [*record.space.flatten(setting).values(), *results]
        return tuple(f"{c:.12g}" if type(c) in (int, float) else c for c in cells)

    results = [trial for trial in record.trials.values() if trial.finished]
    results += [trial for versions in record.superseded.values() for trial in versions]
    known = Counter(rounded(trial.setting, trial.value) for trial in results)
    answered = {trial.number for trial in intake.told}
    waiting = {rounded(t.setting): t for t in record.waiting() if t.number not in answered}
    for entry, outcome in rows:
        setting = _whole_setting(entries, entry, record)
        if known[key := rounded(setting, outcome.value)]:
            known[key] -= 1
            intake.known += 1
        elif trial := waiting.pop(rounded(setting), None):
            intake.told.append(
                trial.with_result(
                    outcome,
                    record.outputs.named(outcome.value, outcome.constraints),
                    note=entry.note,
                )
            )
        else:
            trial = Trial(record.last + len(intake.added) + 1, setting, origin="imported")
            intake.added.append(
                trial.with_result(
                    outcome,
                    record.outputs.named(outcome.value, outcome.constraints),
                    note=entry.note,
                )
            )


def _whole_setting(entries: Entries, entry: Entry, record: Record) -> Setting:
    space, given = record.space, nested(record.space, entry.cells)
    values = []
    for name, variable in space.variables.items():
        try:
            values.append(variable.clean(given[name]) if name in given else variable.only_value())
        except InputError as error:
            if not variable.part_names:
                entries.table.require(name)
            raise entries.table.error(entry.index, name, str(error)) from None
    return space.assemble(values)


def _agrees(trial: Trial, outcome: Outcome) -> bool:
    limits = outcome.constraints or trial.constraints  # a sheet may leave them out
    return (
        trial.finished
        and _same(trial.value, outcome.value)
        and len(limits) >= len(trial.constraints)
        and all(map(_same, [*trial.constraints, *[float("nan")] * len(limits)], limits))
    )


def _same(kept: Any, cell: Any) -> bool:
    """Whether a cell holds what the study keeps, allowing for a spreadsheet's rounding."""
    if not (isinstance(kept, float) and isinstance(cell, float)):
        return bool(kept == cell)
    if kept == cell or (kept != kept and cell != cell):
        return True
    too_long_to_show = float(f"{kept:.9g}") != kept
    return too_long_to_show and any(float(f"{kept:.{n}g}") == cell for n in range(6, 17))

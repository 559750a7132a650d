"""`sagrs tell`: record, amend or retract results, one at a time or from a table."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import by_hand, options, output
from sagrs.errors import InputError, SagrsError, unknown

if TYPE_CHECKING:
    from sagrs import Optimizer, Trial
    from sagrs.study.intake import Intake

PROBLEM = ("space", "objectives", "constraints", "residuals")  # the options that change it


# Unknown options are let through as arguments, so that a value may be negative.
@click.command(cls=by_hand.StudyCommand, context_settings={"ignore_unknown_options": True})
@by_hand.study
@click.argument("words", nargs=-1, metavar="[TRIAL [VALUE] [NAME=VALUE]...]")
@click.option("--set", "used", multiple=True, metavar="NAME=VALUE", help="What was really used.")
@click.option("--note", default="", metavar="TEXT", help="Kept with the trial.")
@click.option("--amend", is_flag=True, help="Correct what was told before.")
@click.option("--replicate", is_flag=True, help="Add another reading at the trial's setting.")
@click.option("--retract", is_flag=True, help="Leave a result out, or cancel a pending trial.")
@click.option(
    "--retry-failed", "--retry", is_flag=True, help="Offer TRIAL, or every failed trial, again."
)
@click.option("--sheet", type=by_hand.FILE, metavar="FILE", help="Read a filled-in sheet.")
@click.option("--import", "earlier", type=by_hand.FILE, metavar="FILE", help="Add earlier results.")
@click.option("--value-column", metavar="NAME", help="The column with the one objective's values.")
@click.option("--yes", is_flag=True, help="Go ahead with a constraint that earlier results lack.")
@by_hand.problem
@options.as_json
def tell(
    study: Path,
    words: tuple[str, ...],
    used: tuple[str, ...],
    note: str,
    amend: bool,
    replicate: bool,
    retract: bool,
    retry_failed: bool,
    sheet: Path | None,
    earlier: Path | None,
    value_column: str | None,
    yes: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Record, amend or retract results. VALUE is a number, or the word "failed".

    \b
    sagrs tell lab.db 3 5.2                       trial 3 gave 5.2
    sagrs tell lab.db 3 yield=71 cost=3.4         several outputs, by name
    sagrs tell lab.db 3 5.2 --set heat=30.4       at a setting other than asked
    sagrs tell lab.db 3 5.2 --constraint -0.1     with a limit that is met at 0 or below
    sagrs tell lab.db new 4.1 --set heat=25 ...   a result that was not asked for
    sagrs tell lab.db 3 0.52 --amend
    sagrs tell lab.db 3 --retract
    sagrs tell lab.db --sheet week2.xlsx
    sagrs tell lab.db --import old.csv --value-column yield
    sagrs tell lab.db --space wider.toml          other bounds from now on
    sagrs tell lab.db --max yield --min cost      other goals from now on
    """
    from sagrs.cli.readings import read_reading, take_numbers

    _refuse_unknown_options(words)
    limits, given["constraints"] = take_numbers(given["constraints"])
    redefines = any(given[name] is not None for name in PROBLEM)
    if bool(words) + bool(sheet) + bool(earlier) > 1 or not (
        words or sheet or earlier or redefines or retry_failed
    ):
        raise click.UsageError(
            "give one of: a trial's number, --sheet, --import, --space or a goal"
        )
    if redefines and (words or sheet):
        raise click.UsageError("change the space or the goals in one command, and tell in another")
    if not words and (used or limits or note or retract or replicate):
        raise click.UsageError("give the number of the trial that these options are for")
    if amend + replicate + retract + retry_failed > 1 or (retry_failed and (sheet or earlier)):
        raise click.UsageError(
            "give only one of --amend, --replicate, --retract and --retry-failed"
        )
    if (amend and not (words or sheet or earlier)) or (value_column and not (sheet or earlier)):
        raise click.UsageError(f"--{'amend' if amend else 'value-column'} has nothing to act on")
    if given["noisy"] and not given["space"]:
        raise click.UsageError("--noisy goes with --space, or with `sagrs ask`")
    if (retract or retry_failed) and (words[1:] or used or limits or (note and retry_failed)):
        raise click.UsageError(
            "--retract takes only a trial's number and a --note; --retry, a number"
        )
    if words[:1] == ("new",) and (amend or replicate or retract or retry_failed):
        raise click.UsageError("give the number of the trial that this is for")
    if len(words) == 1 and not (retract or retry_failed or limits or note or (amend and used)):
        raise click.UsageError('give a value after the trial\'s number: a number, or "failed"')

    if earlier and redefines:
        _rehearse_import(study, given, earlier, amend, value_column, yes)
    optimizer = _open(study, given, yes)
    if sheet or earlier:
        take_in = optimizer.read_sheet if sheet else optimizer.import_csv
        _report(
            optimizer,
            take_in(sheet or earlier or "", amend=amend, value_column=value_column),
            as_json,
        )
    elif retry_failed:
        _report_retry(optimizer.retry(list(map(_number, words)) or None), as_json)
    elif retract:
        _report_trial(optimizer, optimizer.retract(_number(words[0]), note), as_json)
    elif words:
        number = None if words[0] == "new" else _number(words[0])
        outcome, x = read_reading(optimizer, number, words[1:], used, limits)
        if number is None:
            trial = optimizer.add(x or {}, outcome, note, missing="wait")
        elif replicate:
            trial = optimizer.replicate(number, outcome, x, note, missing="wait")
        elif amend:
            trial = optimizer.amend(number, outcome, x, note, missing="wait")
        else:
            trial = optimizer.tell(number, outcome, x, note, missing="wait")
        _report_trial(optimizer, trial, as_json)
    if not as_json:
        _report_best(optimizer)


def _refuse_unknown_options(words: tuple[str, ...]) -> None:
    known = [name for parameter in tell.params for name in parameter.opts if name[0] == "-"]
    for word in words:
        if word.startswith("--"):
            raise unknown("option", word.partition("=")[0], known)


def _open(study: Path, given: dict[str, Any], yes: bool) -> "Optimizer":
    def refuse(consequence: str) -> None:
        raise InputError(f"{consequence} Nothing was recorded; to go ahead, add --yes.")

    optimizer = by_hand.open_study(study, **given)
    optimizer.warn = output.note if yes else refuse
    return optimizer


def _rehearse_import(
    study: Path, given: dict[str, Any], table: Path, amend: bool, column: str | None, yes: bool
) -> None:
    """Import into a copy first, so that a refused file neither makes a study nor changes one."""
    import io
    import shutil
    import tempfile
    from contextlib import redirect_stderr

    with tempfile.TemporaryDirectory() as folder, redirect_stderr(io.StringIO()):
        copy = Path(folder, study.name)
        if study.exists():
            shutil.copyfile(study, copy)
        try:
            rehearsal = _open(copy, given, yes)
        except SagrsError:
            return  # the study itself gives the same error, under its own name
        rehearsal.import_csv(table, amend=amend, value_column=column)


def _number(word: str) -> int:
    if not word.isdecimal():
        raise InputError(f'give a trial\'s number, or "new", not {word!r}')
    return int(word)


def _report_trial(optimizer: "Optimizer", trial: "Trial", as_json: bool) -> None:
    from sagrs.study.telling import shortcomings

    if as_json:
        output.print_json(by_hand.trial_json(optimizer.space, trial))
        return
    click.echo(f"Trial {trial.number} {trial.status}.")
    if faults := shortcomings(optimizer.outputs, trial):
        click.echo(f"It {' and '.join(faults)}, so it cannot be the best.")


def _report_retry(trials: list["Trial"], as_json: bool) -> None:
    from sagrs.study.problem import trial_numbers

    numbers = [trial.number for trial in trials]
    if as_json:
        output.print_json({"retried": numbers})
    else:
        offered = f"The next ask or run offers {trial_numbers(numbers)} again."
        click.echo(offered if numbers else "No trial has failed.")


def _report(optimizer: "Optimizer", intake: "Intake", as_json: bool) -> None:
    from sagrs.study.problem import trial_numbers
    from sagrs.study.telling import shortcomings

    kinds = {kind: getattr(intake, kind) for kind in ("told", "added", "amended", "updated")}
    if as_json:
        numbers = {kind: [trial.number for trial in trials] for kind, trials in kinds.items()}
        output.print_json(vars(intake) | numbers)
        return
    counts = {kind: len(trials) for kind, trials in kinds.items()}
    counts |= {"in the study already": intake.known, "with no value": intake.empty}
    counts |= {f"{state} and left out": count for state, count in intake.skipped.items()}
    click.echo(f"Rows: {', '.join(f'{n} {what}' for what, n in counts.items() if n) or 'none'}.")
    if intake.recorded:
        click.echo(f"Only recorded, with no role: {', '.join(intake.recorded)}.")
    if intake.left_out:
        click.echo(f"Columns left out: {', '.join(intake.left_out)}.")
    if changed := [str(trial.number) for trial in intake.told if trial.asked is not None]:
        click.echo(f"Trials with another setting than was asked for: {', '.join(changed)}.")
    for trial in intake.amended:
        click.echo(f"Trial {trial.number} now {trial.status}.")
    flawed: dict[str, list[int]] = {}
    for trial in sorted(intake.trials, key=lambda trial: trial.number):
        waits = trial.state == "pending" and trial.outputs.keys() & {*optimizer.outputs.scored}
        for fault in ["waits for the rest"] if waits else shortcomings(optimizer.outputs, trial):
            flawed.setdefault(fault, []).append(trial.number)
    for fault, which in flawed.items():
        click.echo(f"{fault[0].upper()}{fault[1:]}: {trial_numbers(which)}.")


def _report_best(optimizer: "Optimizer") -> None:
    if not (best := optimizer.best):
        return
    if len(best.values) == 1:
        click.echo(f"Best measured: {output.cell(best.value)} (trial {best.number}).")
        return
    pairs = zip(optimizer.outputs.objectives, best.values, strict=True)
    values = ", ".join(f"{name}={output.cell(value)}" for name, value in pairs)
    click.echo(f"Front: {len(optimizer.front)}. Balanced choice: {values} (trial {best.number}).")

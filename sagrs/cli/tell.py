"""`sagrs tell`: record, amend or retract results, one at a time or from a table."""

import atexit
import gc
from pathlib import Path
from typing import TYPE_CHECKING, Any, BinaryIO

import click

from sagrs.cli import options, output, printing, studies
from sagrs.errors import InputError, unknown

if TYPE_CHECKING:
    from sagrs import Optimizer, Trial
    from sagrs.study.intake import Intake

PROBLEM = ("space", "objectives", "constraints", "residuals", "cost", "max_cost")  # which change it
SECTIONS = {
    "Corrections": "--amend --retract --retry-failed --yes",
    "Changing the problem": "--space --no-rules --maximize --min --max --near --constraint "
    "--least-squares --cost --max-cost --same-problem --noisy",
}


# Unknown options are let through as arguments, so that a value may be negative.
@click.command(
    cls=options.Command, sections=SECTIONS, context_settings={"ignore_unknown_options": True}
)
@studies.study
@click.argument("words", nargs=-1, metavar="[TRIAL [VALUE] [NAME=VALUE]...]")
@options.repeated("--set", "used", metavar="NAME=VALUE", help="What was really used.")
@click.option(
    "--from",
    "printed",
    type=click.File("rb"),
    metavar="FILE",
    help="Read the result from a job's output or JSON; - is stdin.",
)
@click.option("--note", default="", metavar="TEXT", help="Kept with the trial.")
@options.flag("--amend", help="Correct what was told before.")
@options.flag("--replicate", help="Add another reading at the trial's setting.")
@options.flag("--retract", help="Leave a result out, or cancel a pending trial.")
@options.flag("--retry-failed", help="Offer TRIAL, or every failed trial, again.")
@options.file("--sheet", help="Read a filled-in sheet.")
@options.file("--import", "earlier", help="Add earlier results.")
@options.named("--value-column", help="The column with the one objective's values.")
@options.flag("--yes", help="Go ahead despite a missing cost, or a constraint new to the study.")
@studies.problem
@options.as_json
def tell(
    study: Path,
    words: tuple[str, ...],
    used: tuple[str, ...],
    printed: BinaryIO | None,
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
    sagrs tell lab.db 3 --from job3.out           as a program printed it
    sagrs tell lab.db 3 0.52 --amend
    sagrs tell lab.db 3 --retract
    sagrs tell lab.db --sheet week2.xlsx
    sagrs tell lab.db --import old.csv --value-column yield
    sagrs tell lab.db --space wider.toml          other bounds from now on
    sagrs tell lab.db --max yield --min cost      other goals from now on
    """
    from sagrs.cli.readings import read_printed, read_result, split_constraints
    from sagrs.study.study import preview

    atexit.register(gc.freeze)  # Python's last garbage collections would take a tenth of the time
    _refuse_unknown_options((str(study), *words))
    limits, given["constraints"] = split_constraints(given["constraints"])
    redefines = any(given[name] is not None for name in PROBLEM)
    verbs, table = amend + replicate + retract + retry_failed, sheet or earlier
    sources = bool(words) + bool(sheet) + bool(earlier)
    details = words[1:] or used or limits or printed
    lacks_trial = (
        (not words and (details or note or retract or replicate))
        or (amend and not sources)
        or (retry_failed and table)
        or (verbs and words[:1] == ("new",))
    )
    _refuse(
        sources > 1 or not (sources or redefines or retry_failed),
        "give one of: a trial's number, --sheet, --import, --space or a goal",
    )
    _refuse(
        redefines and (words or sheet),
        "change the space or the goal in one command, and tell in another",
    )
    _refuse(verbs > 1, "give only one of --amend, --replicate, --retract and --retry-failed")
    _refuse(lacks_trial, "give the number of the trial that these options are for")
    _refuse(value_column and not table, "--value-column goes with --sheet or --import")
    _refuse(given["noisy"] and not given["space"], "--noisy goes with --space, or with `sagrs ask`")
    _refuse(retract and details, "--retract takes only a trial's number and a --note")
    _refuse(retry_failed and (details or note), "--retry-failed takes only a trial's number")
    _refuse(printed and (words[1:] or limits), "give a result or --from, not both")
    says_enough = retract or retry_failed or limits or note or printed or (amend and used)
    _refuse(
        len(words) == 1 and not says_enough,
        'give a value after the trial\'s number: a number, or "failed"',
    )

    noisy = given.pop("noisy")
    if earlier and redefines:  # a refused table must neither make a study nor change one
        copy = preview(study, **studies.stated(study, **given))
        copy.warn = (lambda notice: None) if yes else _refuse_surprise
        copy.import_csv(earlier, amend=amend, value_column=value_column)
    optimizer = studies.open_study(study, noisy=noisy, **given)
    optimizer.warn = output.note if yes else _refuse_surprise
    if table:
        read = optimizer.read_sheet if sheet else optimizer.import_csv
        intake = read(table, amend=amend, value_column=value_column)
        _print_intake(optimizer, intake, as_json)
    elif retry_failed:
        _print_retried(optimizer.retry(list(map(_number, words)) or None), as_json)
    elif retract:
        _print_trial(optimizer, optimizer.retract(_number(words[0]), note), as_json)
    elif words:
        number = None if words[0] == "new" else _number(words[0])
        outcome, x = read_result(optimizer, number, words[1:], used, limits)
        outcome = read_printed(optimizer, number, printed) if printed else outcome
        if number is None:
            trial = optimizer.add(x or {}, outcome, note, missing="wait")
        else:
            record = (
                optimizer.replicate if replicate else optimizer.amend if amend else optimizer.tell
            )
            trial = record(number, outcome, x, note, missing="wait")
        _print_trial(optimizer, trial, as_json)
        if printed and trial.error:
            output.note(f"It failed because {trial.error}.")
    elif as_json:
        _print_problem(optimizer)
    if not as_json:
        _print_best(optimizer)


def _refuse(mistake: object, message: str) -> None:
    if mistake:
        raise click.UsageError(message)


def _refuse_unknown_options(words: tuple[str, ...]) -> None:
    known = [name for parameter in tell.params for name in parameter.opts if name[0] == "-"]
    for word in words:
        if word.startswith("--"):
            raise unknown("option", word.partition("=")[0], known)


def _refuse_surprise(notice: str) -> None:
    raise InputError(f"{notice} Nothing was recorded; to go ahead, add --yes.")


def _number(word: str) -> int:
    if not word.isdecimal():
        raise InputError(f'give a trial\'s number, or "new", not {word!r}')
    return int(word)


def _print_trial(optimizer: "Optimizer", trial: "Trial", as_json: bool) -> None:
    if as_json:
        output.print_json(printing.trial_json(optimizer.space, trial))
        return
    click.echo(f"Trial {trial.number} {trial.status}.")
    if faults := trial.shortcomings(optimizer.outputs):
        click.echo(f"It {' and '.join(faults)}, so it cannot be the best.")


def _print_problem(optimizer: "Optimizer") -> None:
    """As JSON, the space and the goal that are now in force, and the best reading under them."""
    from sagrs.space.stored import describe

    space, best = optimizer.space, optimizer.best
    problem = {"space": describe(space), "outputs": optimizer.outputs.describe()}
    output.print_json(problem | {"best": best and printing.trial_json(space, best)})


def _print_retried(trials: list["Trial"], as_json: bool) -> None:
    from sagrs.results.trial import trial_numbers

    numbers = [trial.number for trial in trials]
    if as_json:
        output.print_json({"retried": numbers})
    else:
        offered = f"The next ask or run offers {trial_numbers(numbers)} again."
        click.echo(offered if numbers else "No trial has failed.")


def _print_intake(optimizer: "Optimizer", intake: "Intake", as_json: bool) -> None:
    from sagrs.results.trial import trial_numbers

    kinds = {kind: getattr(intake, kind) for kind in ("told", "added", "amended", "updated")}
    if as_json:
        numbers = {kind: [trial.number for trial in trials] for kind, trials in kinds.items()}
        output.print_json(vars(intake) | numbers | {"outside": optimizer.left_out.describe()})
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
        for fault in ["waits for the rest"] if waits else trial.shortcomings(optimizer.outputs):
            flawed.setdefault(fault, []).append(trial.number)
    for fault, which in flawed.items():
        click.echo(f"{fault[0].upper()}{fault[1:]}: {trial_numbers(which)}.")


def _print_best(optimizer: "Optimizer") -> None:
    """The best reading or the front's size, and what is left out of that. It fits no model."""
    best, size, roles = optimizer.best, len(optimizer.front), optimizer.outputs
    values = best and roles.format(best.values, best.outputs)
    if best and len(best.values) == 1 and not roles.targets:
        values = output.cell(best.value)
    if best and (optimizer.noisy or optimizer.space.uncontrolled):
        readings = f"Trials on the front of the readings: {size}"
        if len(best.values) == 1:
            readings = f"Best reading: {values} (trial {best.number})"
        click.echo(f"{readings}. That may be luck; `sagrs show` judges by all the results.")
    elif best and len(best.values) == 1:
        click.echo(f"Best measured: {values} (trial {best.number}).")
    elif best:
        click.echo(f"Front: {size}. Balanced choice: {values} (trial {best.number}).")
    if roles.cost:
        click.echo(f"Spent: {optimizer.spent:.6g} of {roles.max_cost:g} {roles.cost}.")
    if best and optimizer.check_due:
        click.echo("The objective has changed since then; the next ask or run checks that result.")
    for label, text in optimizer.left_out.facts():
        click.echo(f"{label.capitalize()}: {text}.")

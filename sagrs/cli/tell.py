"""`sagrs tell`: record, amend or retract results, one at a time or from a table."""

import math
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import by_hand, options, output
from sagrs.errors import InputError, unknown

if TYPE_CHECKING:
    from sagrs import Optimizer, Outcome, Trial
    from sagrs.study.intake import Intake


# Unknown options are let through as arguments, so that a value may be negative.
@click.command(cls=by_hand.StudyCommand, context_settings={"ignore_unknown_options": True})
@by_hand.study
@click.argument("words", nargs=-1, metavar="[TRIAL [VALUE]]")
@click.option("--set", "used", multiple=True, metavar="NAME=VALUE", help="What was really used.")
@click.option(
    "--constraint",
    "constraints",
    multiple=True,
    metavar="NUMBER",
    help="A measured constraint: feasible at 0 or below. Repeat it for several.",
)
@click.option("--note", default="", metavar="TEXT", help="Kept with the trial.")
@click.option("--amend", is_flag=True, help="Correct what was told before.")
@click.option("--retract", is_flag=True, help="Leave a result out, or cancel a pending trial.")
@click.option("--sheet", type=by_hand.FILE, metavar="FILE.csv", help="Read a filled-in sheet.")
@click.option(
    "--import", "earlier", type=by_hand.FILE, metavar="FILE.csv", help="Add earlier results."
)
@click.option(
    "--value-column", metavar="NAME", help="The column with the results.  [default: value]"
)
@by_hand.problem
@options.as_json
def tell(
    study: Path,
    words: tuple[str, ...],
    used: tuple[str, ...],
    constraints: tuple[str, ...],
    note: str,
    amend: bool,
    retract: bool,
    sheet: Path | None,
    earlier: Path | None,
    value_column: str | None,
    as_json: bool,
    **given: Any,
) -> None:
    """Record, amend or retract results. VALUE is a number, or the word "failed".

    \b
    sagrs tell lab.db 3 5.2                       trial 3 gave 5.2
    sagrs tell lab.db 3 5.2 --set heat=30.4       at a setting other than asked
    sagrs tell lab.db new 4.1 --set heat=25 ...   a result that was not asked for
    sagrs tell lab.db 3 0.52 --amend
    sagrs tell lab.db 3 --retract
    sagrs tell lab.db --sheet week2.csv
    sagrs tell lab.db --import old.csv --value-column yield
    sagrs tell lab.db --space wider.toml          other bounds from now on
    """
    _refuse_unknown_options(words)
    if bool(words) + bool(sheet) + bool(earlier or given["space"]) != 1:
        raise click.UsageError("give one of: a trial's number, --sheet, or --import or --space")
    if not words and (used or constraints or note or retract or (amend and not sheet)):
        raise click.UsageError("give the number of the trial that these options are for")
    if given["noisy"] and not given["space"]:
        raise click.UsageError("--noisy goes with --space, or with `sagrs ask`")
    if len(words) > 2:
        raise click.UsageError(f"give one value, not {' '.join(words[1:])}")
    if retract and (words[1:] or used or constraints or amend):
        raise click.UsageError("--retract takes only a trial's number and a --note")
    if words[:1] == ("new",) and (amend or retract):
        raise click.UsageError("give the number of the trial to amend or retract")
    if len(words) == 1 and not (retract or (amend and (used or constraints or note))):
        raise click.UsageError('give a value after the trial\'s number: a number, or "failed"')
    if earlier and given["space"]:
        _rehearse_import(given["space"], earlier, value_column)
    optimizer = by_hand.open_study(study, **given)
    if sheet:
        _report(optimizer.read_sheet(sheet, amend=amend, value_column=value_column), as_json)
    elif earlier:
        _report(optimizer.import_csv(earlier, value_column=value_column), as_json)
    elif words:
        if retract:
            trial = optimizer.retract(_number(words[0]), note)
        else:
            trial = _record(optimizer, words, used, constraints, note, amend)
        if as_json:
            output.print_json(by_hand.trial_json(optimizer.space, trial))
        else:
            click.echo(f"Trial {trial.number} {trial.status}.")
    if not as_json and (best := optimizer.best):
        click.echo(f"Best measured: {output.cell(best.value)} (trial {best.number}).")


def _refuse_unknown_options(words: tuple[str, ...]) -> None:
    known = [name for parameter in tell.params for name in parameter.opts if name[0] == "-"]
    for word in words:
        if word.startswith("--"):
            raise unknown("option", word.partition("=")[0], known)


def _rehearse_import(space: Path, earlier: Path, value_column: str | None) -> None:
    """Import into memory first, so that a refused file neither makes a study nor changes one."""
    from sagrs import Optimizer, Space

    Optimizer(Space.from_toml(space)).import_csv(earlier, value_column=value_column)


def _number(word: str) -> int:
    if not word.isdecimal():
        raise InputError(f'give a trial\'s number, or "new", not {word!r}')
    return int(word)


def _record(
    optimizer: "Optimizer",
    words: tuple[str, ...],
    used: tuple[str, ...],
    constraints: tuple[str, ...],
    note: str,
    amend: bool,
) -> "Trial":
    from sagrs import Outcome
    from sagrs.space.text import read_assignments, read_number

    x = read_assignments(optimizer.space, used) or None
    limits = tuple(map(read_number, constraints))
    if not amend:
        outcome = _outcome(words[1], limits)
        if words[0] == "new":
            return optimizer.add(x or {}, outcome, note)
        return optimizer.tell(_number(words[0]), outcome, x, note)
    before = optimizer.versions(_number(words[0]))[-1]
    limits = limits or before.constraints
    if words[1:]:
        return optimizer.amend(before.number, _outcome(words[1], limits), x, note)
    kept = Outcome(before.value, limits, before.error) if before.finished else ...
    return optimizer.amend(before.number, kept, x, note)


def _outcome(word: str, constraints: tuple[float, ...]) -> "Outcome":
    from sagrs import Outcome
    from sagrs.space.text import read_number
    from sagrs.study.entries import FAILURES

    if word.casefold() in FAILURES:
        return Outcome(None, constraints, "failed")
    if math.isnan(value := read_number(word)):
        raise InputError(f'the value is a number or "failed", not {word!r}')
    return Outcome(value, constraints)


def _report(intake: "Intake", as_json: bool) -> None:
    if as_json:
        numbers = {k: [t.number for t in getattr(intake, k)] for k in ("told", "added", "amended")}
        output.print_json(numbers | {"known": intake.known, "empty": intake.empty})
        return
    counts = {
        "told": len(intake.told),
        "added": len(intake.added),
        "amended": len(intake.amended),
        "in the study already": intake.known,
        "with no value": intake.empty,
    }
    click.echo(f"Rows: {', '.join(f'{n} {what}' for what, n in counts.items() if n) or 'none'}.")
    if changed := [str(trial.number) for trial in intake.told if trial.asked is not None]:
        click.echo(f"Trials with another setting than was asked for: {', '.join(changed)}.")
    for trial in intake.amended:
        click.echo(f"Trial {trial.number} now {trial.status}.")

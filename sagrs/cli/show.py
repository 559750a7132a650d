"""`sagrs show`: look at a study, or export it."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sagrs.cli import options, output, printing, studies

if TYPE_CHECKING:
    from sagrs import Optimizer, Result, Trial

MAX_SHOWN = 10  # of the best or the failed trials


@click.command()
@studies.study
@click.argument("trial", type=int, required=False)
@options.flag("--all", "everything", help="List every trial.")
@options.repeated("--set", "held", metavar="NAME=VALUE", help="The best under this condition.")
@options.file("--export", help="Write every trial to a .csv or .xlsx.")
@options.flag("--overwrite", help="Let --export replace a file.")
@options.file("--sheet", help="Write the pending trials, to fill in.")
@options.as_json
def show(
    study: Path,
    trial: int | None,
    everything: bool,
    held: tuple[str, ...],
    export: Path | None,
    overwrite: bool,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Show a study's best or its front, what is pending or failed, or one TRIAL's history."""
    from sagrs.space.parsing import read_setting

    if overwrite and not export:
        raise click.UsageError("--overwrite goes with --export")
    optimizer = studies.open_study(study)
    given = read_setting(optimizer.space, ",".join(held)) if held else None
    if export:
        optimizer.export_csv(export, overwrite=overwrite)
        output.note(f"Wrote every trial to {export}.")
    if sheet:
        optimizer.write_sheet(sheet)
        output.note(f"Wrote the pending trials to {sheet}.")
    if trial is not None:
        _history(optimizer, trial, as_json)
    elif as_json:
        output.print_json(printing.result_json(optimizer.result(given=given), with_trials=True))
    elif everything or not (export or sheet):
        _overview(optimizer, optimizer.result(given=given), everything)


def _overview(optimizer: "Optimizer", result: "Result", everything: bool) -> None:
    from sagrs.space.held import HeldSpace
    from sagrs.study.front import inside

    roles = optimizer.outputs
    rules = "; ".join(rule for rule in result.space.rules if isinstance(rule, str))
    about = {"problem": optimizer.problem, "goal": roles, "rules": rules}
    output.print_facts([*about.items(), *result.facts()])
    printing.print_front(result, whole=True)
    if everything:
        _print_group(result, "Every trial", result.history)
        return
    if result.best and len(roles.objectives) == 1:
        others = [trial for trial in optimizer.ranking() if trial.number != result.best.number]
        if result.given and not result.predicted:
            others = inside(HeldSpace(result.space, result.given), others)
        title = "The answer, and the best readings" if result.predicted else "Best"
        _print_group(result, title, [result.best, *others], MAX_SHOWN)
    _print_group(result, "Better, but left out", result.left_out.better, MAX_SHOWN)
    _print_group(result, "Pending", [t for t in result.history if t.state == "pending"])
    incomplete = [t for t in result.history if t.state == "complete" and _lacking(result, t)]
    _print_group(result, "Incomplete", incomplete, MAX_SHOWN)
    _print_group(result, "Failed", [t for t in result.history if t.state == "failed"], MAX_SHOWN)


def _print_group(
    result: "Result", title: str, trials: list["Trial"], limit: int | None = None
) -> None:
    if not (shown := trials[:limit]):
        return
    click.echo()
    title += f" ({len(shown)} of {len(trials)})" if len(shown) < len(trials) else ""
    # Under noise the answer is the model's choice, and need not have the best reading.
    answer = result.best if result.predicted else None
    more = {
        "choice": ["answer" if trial == answer else "" for trial in shown],
        "lacks": [", ".join(_lacking(result, t)) if t.state == "pending" else "" for t in shown],
    }
    digits = result.near_a_limit(shown)
    printing.print_trials(result.space, result.outputs, shown, title, more, digits)


def _lacking(result: "Result", trial: "Trial") -> list[str]:
    """The outputs with a role that a trial has no value for."""
    roles = result.outputs
    needed = roles.required(result.space.columns)
    return [name for name in needed if not roles.is_measured(name, trial.outputs.get(name))]


def _history(optimizer: "Optimizer", number: int, as_json: bool) -> None:
    from sagrs.results.outputs import listing
    from sagrs.space.printing import digits_near_limits

    space, versions = optimizer.space, optimizer.versions(number)
    if as_json:
        output.print_json([printing.trial_json(space, v) | {"time": v.time} for v in versions])
        return
    trial, first = versions[-1], next(iter(optimizer.outputs.objectives))
    click.echo(f"Trial {number} {trial.status}.")
    [digits] = digits_near_limits(space, optimizer.outputs, optimizer.trials, [trial])
    facts = {
        "at": space.format(trial.setting, digits),
        "asked for": None if trial.asked is None else space.format(trial.asked),
        "outputs": None if trial.state in ("complete", "pending") else listing(trial.outputs),
        "but": "; ".join(trial.shortcomings(optimizer.outputs)),
        "curve": ", ".join(map(output.cell, trial.curve)),
        f"predicted {first}" if optimizer.outputs.targets else "predicted": trial.predicted,
        "origin": trial.origin,
        "seconds": trial.seconds,
        "note": trial.note,
        "error": trial.error,
    }
    output.print_facts(facts.items())
    if len(versions) > 1:
        click.echo()
        rows = [
            [_date(v.time), v.state, listing(v.outputs), space.format(v.setting), v.note]
            for v in versions
        ]
        output.print_table(["when", "state", "outputs", "at", "note"], rows, "History")


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))

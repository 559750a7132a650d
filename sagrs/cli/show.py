"""`sagrs show`: look at a study, or export it."""

import time
from pathlib import Path
from typing import TYPE_CHECKING

import click

from sagrs.cli import by_hand, options, output

if TYPE_CHECKING:
    from sagrs import Optimizer

SHOWN = 10  # trials of each kind


@click.command(cls=by_hand.StudyCommand)
@by_hand.study
@click.argument("trial", type=int, required=False)
@click.option("--all", "everything", is_flag=True, help="List every trial.")
@click.option("--export", type=by_hand.FILE, metavar="FILE.csv", help="Write every trial.")
@click.option("--overwrite", is_flag=True, help="Let --export replace a file.")
@click.option(
    "--sheet", type=by_hand.FILE, metavar="FILE.csv", help="Write the pending trials, to fill in."
)
@options.as_json
def show(
    study: Path,
    trial: int | None,
    everything: bool,
    export: Path | None,
    overwrite: bool,
    sheet: Path | None,
    as_json: bool,
) -> None:
    """Show a study's best, pending and failed trials, or one TRIAL with its history."""
    optimizer = by_hand.open_study(study)
    if export:
        optimizer.export_csv(export, overwrite=overwrite)
        output.note(f"Wrote every trial to {export}.")
    if sheet:
        optimizer.write_sheet(sheet)
        output.note(f"Wrote the pending trials to {sheet}.")
    if trial is not None:
        _history(optimizer, trial, as_json)
    elif as_json:
        _json(optimizer)
    elif everything or not (export or sheet):
        _overview(optimizer, everything)


def _json(optimizer: "Optimizer") -> None:
    result, space = optimizer.result(), optimizer.space
    best = by_hand.trial_json(space, result.best) if result.best else None
    keys = ("fun", "fun_is", "nfev", "success", "message", "accuracy", "maximize", "seed")
    trials = [by_hand.trial_json(space, trial) for trial in result.history]
    summary = {"x": best and best["x"]} | {key: result[key] for key in keys}
    output.print_json(summary | {"best": best, "trials": trials})


def _overview(optimizer: "Optimizer", everything: bool) -> None:
    result = optimizer.result()
    goal = f"{'maximise' if result.maximize else 'minimise'} {optimizer.problem or 'the value'}"
    output.print_table(["", ""], [("goal", goal), *result.facts()])
    groups = {"Every trial": result.history}
    if not everything:
        failed = [trial for trial in result.history if trial.state == "failed"]
        groups = {"Best": optimizer.ranking(), "Pending": optimizer.pending, "Failed": failed}
    for title, trials in groups.items():
        shown = trials if everything else trials[:SHOWN]
        if shown:
            click.echo()
            rest = f" ({len(shown)} of {len(trials)})" if len(shown) < len(trials) else ""
            by_hand.print_trials(result.space, shown, title + rest)


def _history(optimizer: "Optimizer", number: int, as_json: bool) -> None:
    space, versions = optimizer.space, optimizer.versions(number)
    if as_json:
        output.print_json([by_hand.trial_json(space, v) | {"time": v.time} for v in versions])
        return
    trial = versions[-1]
    click.echo(f"Trial {number} {trial.status}.")
    facts = {
        "at": space.format(trial.setting),
        "asked for": None if trial.asked is None else space.format(trial.asked),
        "constraints": ", ".join(map(output.cell, trial.constraints)),
        "predicted": trial.predicted,
        "origin": trial.origin,
        "seconds": trial.seconds,
        "note": trial.note,
        "error": trial.error,
    }
    output.print_table(["", ""], [fact for fact in facts.items() if fact[1] not in (None, "")])
    if len(versions) > 1:
        click.echo()
        rows = [
            [_date(v.time), v.state, v.value, space.format(v.setting), v.note] for v in versions
        ]
        output.print_table(["when", "state", "value", "at", "note"], rows, "History")


def _date(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))

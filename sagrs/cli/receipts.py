"""What `sagrs tell` says that it did."""

from typing import TYPE_CHECKING

import click

from sagrs.cli import output, printing
from sagrs.loop.optimizer import Optimizer
from sagrs.trial import Trial, trial_numbers

if TYPE_CHECKING:
    from sagrs.study.intake import Intake


def print_trial(optimizer: Optimizer, trial: Trial, as_json: bool) -> None:
    if as_json:
        output.print_json(printing.trial_json(optimizer.space, trial))
        return
    click.echo(f"Trial {trial.number} {trial.status}.")
    if faults := trial.shortcomings(optimizer.outputs):
        click.echo(f"It {' and '.join(faults)}, so it cannot be the best.")


def print_retried(trials: list[Trial], as_json: bool) -> None:
    numbers = [trial.number for trial in trials]
    if as_json:
        output.print_json({"retried": numbers})
    else:
        offered = f"The next ask or run offers {trial_numbers(numbers)} again."
        click.echo(offered if numbers else "No trial has failed.")


def print_intake(optimizer: Optimizer, intake: "Intake", as_json: bool) -> None:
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


def print_best(optimizer: Optimizer) -> None:
    """The best reading or the front's size, and what is left out of that."""
    if (best := optimizer.best) and len(best.values) == 1:
        click.echo(f"Best measured: {output.cell(best.value)} (trial {best.number}).")
    elif best:
        pairs = zip(optimizer.outputs.objectives, best.values, strict=True)
        values = ", ".join(f"{name}={output.cell(value)}" for name, value in pairs)
        size = len(optimizer.front)
        click.echo(f"Front: {size}. Balanced choice: {values} (trial {best.number}).")
    for label, text in optimizer.left_out.facts():
        click.echo(f"{label.capitalize()}: {text}.")

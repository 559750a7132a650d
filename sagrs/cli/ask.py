"""`sagrs ask`: settings to try by hand."""

import shlex
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output, printing, studies
from sagrs.errors import InputError, PluginError, StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer, Trial
    from sagrs.loop.prediction import Prediction

MIN_RESULTS = 5  # before an expectation is worth showing


@click.command(cls=options.Command)
@studies.study
@options.count("-n", "--count", default=1, help="How many.")
@options.file("--sheet", help="Also write a .csv or .xlsx to fill in.")
@options.repeated("--set", "held", metavar="NAME=VALUE", help="Hold a variable in these trials.")
@options.repeated("--same", help="A variable with one value in all of them, which sagrs chooses.")
@options.x0
@options.related
@studies.problem
@options.seed
@options.engine
@options.as_json
def ask(
    study: Path,
    count: int,
    sheet: Path | None,
    held: tuple[str, ...],
    same: tuple[str, ...],
    as_json: bool,
    **given: Any,
) -> None:
    """Get settings to try by hand. They wait for their results for as long as it takes.

    \b
    sagrs ask lab.db --space space.toml --maximize    start a study
    sagrs ask lab.db --space space.toml --max yield --min cost
    sagrs ask lab.db                                  the next trial
    sagrs ask lab.db -n 8 --sheet week2.xlsx          eight, to fill in
    sagrs ask lab.db -n 8 --same heat --set humidity=41
    """
    from sagrs.tables import check_table_name

    if sheet:
        check_table_name(sheet)
    take = partial(_take, count=count, held=held, same=same)
    if any(given.values()):
        studies.rehearse(take, study, **given)
    optimizer = studies.open_study(study, **given)
    trials, values = take(optimizer)
    expected = _expected(optimizer, trials)
    if as_json:
        output.print_json(
            [
                printing.trial_json(optimizer.space, trial) | printing.expected_json(expected, i)
                for i, trial in enumerate(trials)
            ]
        )
    else:
        more = printing.expected_columns(expected)
        printing.print_trials(optimizer.space, optimizer.outputs, trials, more=more)
    if len(trials) < count:
        output.note(f"No more than {len(trials)} can be offered now.")
    if earlier := len(optimizer.pending) - len(trials):
        output.note(f"Earlier trials still pending: {earlier}. `sagrs show` lists them.")
    if kept := [name for name in optimizer.space.uncontrolled if name not in values]:
        output.note(
            f"Assumed to be as last time: {', '.join(kept)}. Correct that with the results."
        )
    if given["x0"] and not any(trial.origin == "start" for trial in trials):
        output.note("No --x0 is among them: each was tried before, or has other held values.")
    if sheet:
        optimizer.write_sheet(sheet, trials)
        command = shlex.join(["sagrs", "tell", str(study), "--sheet", str(sheet)])
        output.note(f"Fill in the results in {sheet}, then: {command}")
    elif not as_json:
        words = [str(study), str(trials[0].number), *_placeholders(optimizer)]
        output.note(f"With a result: {shlex.join(['sagrs', 'tell', *words])}")


def _take(
    optimizer: "Optimizer", count: int, held: tuple[str, ...], same: tuple[str, ...]
) -> tuple[list["Trial"], dict[str, Any]]:
    """At least one trial, and the values that are held in all."""
    from sagrs.space.held import HeldSpace, columns_of
    from sagrs.space.parsing import read_setting

    space = optimizer.space
    values = read_setting(space, ",".join(held)) if held else {}
    shared = [
        part for name in same for part in ([name] if name in space.columns else name.split(","))
    ]
    trials = optimizer.ask(count, given=values, same=shared)
    if 0 < len(trials) < count:  # those that were back in the queue came alone
        if shared:
            values = HeldSpace.sharing(
                HeldSpace(space, values), trials[0].setting, columns_of(space, shared)
            ).given
        trials += optimizer.ask(count - len(trials), given=values)
    if not trials:
        raise StudyError(optimizer.exhausted or "tell the pending trials' results first")
    return trials, values


def _expected(optimizer: "Optimizer", trials: list["Trial"]) -> list["Prediction"]:
    """Predictions of the main outputs, once there are enough results."""
    expected = []
    if sum(trial.state == "complete" for trial in optimizer.trials) >= MIN_RESULTS:
        for name in studies.main_outputs(optimizer):
            with suppress(InputError, PluginError):  # the trials are made, and must be shown
                expected.append(optimizer.predict(trials, name))
    return expected


def _placeholders(optimizer: "Optimizer") -> list[str]:
    """What stands for the result in an example of `sagrs tell`."""
    if optimizer.outputs.residuals:
        return ["RESIDUAL", "..."]
    names = studies.main_outputs(optimizer)
    texts = [name for name in optimizer.outputs.words if name not in optimizer.space.columns]
    if (cost := optimizer.outputs.cost) and cost not in [*names, *optimizer.space.columns]:
        names.append(cost)
    numbers = [f"{name}=NUMBER" if name != "value" else "VALUE" for name in names]
    return [*numbers, *(f"{name}=TEXT" for name in texts)]

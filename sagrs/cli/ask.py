"""`sagrs ask`: settings to try by hand."""

import shlex
from contextlib import suppress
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
@studies.problem
@options.seed
@options.engine
@options.as_json
def ask(study: Path, count: int, sheet: Path | None, as_json: bool, **given: Any) -> None:
    """Get settings to try by hand. They wait for their results for as long as it takes.

    \b
    sagrs ask lab.db --space space.toml --maximize    start a study
    sagrs ask lab.db --space space.toml --max yield --min cost
    sagrs ask lab.db                                  the next trial
    sagrs ask lab.db -n 8 --sheet week2.xlsx          eight, to fill in
    """
    from sagrs.tables import check_table_name

    if sheet:
        check_table_name(sheet)
    optimizer = studies.open_study(study, **given)
    trials = optimizer.ask(count)
    if 0 < len(trials) < count:  # those that were back in the queue came alone
        trials += optimizer.ask(count - len(trials))
    if not trials:
        raise StudyError(optimizer.exhausted or "tell the pending trials' results first")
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
    if sheet:
        optimizer.write_sheet(sheet, trials)
        command = shlex.join(["sagrs", "tell", str(study), "--sheet", str(sheet)])
        output.note(f"Fill in the results in {sheet}, then: {command}")
    elif not as_json:
        words = [str(study), str(trials[0].number), *_placeholders(optimizer)]
        output.note(f"With a result: {shlex.join(['sagrs', 'tell', *words])}")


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

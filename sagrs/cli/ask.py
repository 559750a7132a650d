"""`sagrs ask`: settings to try by hand."""

import shlex
from pathlib import Path
from typing import Any

import click

from sagrs.cli import by_hand, options, output
from sagrs.errors import StudyError


@click.command(cls=by_hand.StudyCommand)
@by_hand.study
@click.option("-n", "--count", type=options.POSITIVE, default=1, metavar="N", help="How many.")
@click.option(
    "--sheet", type=by_hand.FILE, metavar="FILE.csv", help="Also write them to a sheet to fill in."
)
@by_hand.problem
@options.seed
@options.engine
@options.as_json
def ask(study: Path, count: int, sheet: Path | None, as_json: bool, **given: Any) -> None:
    """Get settings to try by hand. They wait for their results for as long as it takes.

    \b
    sagrs ask lab.db --space space.toml --maximize    start a study
    sagrs ask lab.db                                  the next trial
    sagrs ask lab.db -n 8 --sheet week2.csv           eight, to fill in
    """
    from sagrs.study.sheets import check_table_name

    if sheet:
        check_table_name(sheet)
    optimizer = by_hand.open_study(study, **given)
    trials = optimizer.ask(count)
    if not trials:
        raise StudyError(optimizer.exhausted or "tell the pending trials' results first")
    if as_json:
        output.print_json([by_hand.trial_json(optimizer.space, trial) for trial in trials])
    else:
        by_hand.print_trials(optimizer.space, trials)
    if len(trials) < count:
        output.note(f"No more than {len(trials)} can be offered now.")
    if earlier := len(optimizer.pending) - len(trials):
        output.note(f"Earlier trials still pending: {earlier}. `sagrs show` lists them.")
    if sheet:
        optimizer.write_sheet(sheet, trials)
        command = shlex.join(["sagrs", "tell", str(study), "--sheet", str(sheet)])
        output.note(f"Fill in the values in {sheet}, then: {command}")
    elif not as_json:
        command = shlex.join(["sagrs", "tell", str(study), str(trials[0].number), "VALUE"])
        output.note(f"With a result: {command}")

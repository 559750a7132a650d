"""`sagrs predict`: what a model of a study's results expects at other settings."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output, printing, studies

if TYPE_CHECKING:
    from sagrs import Optimizer


@click.command()
@studies.study
@click.argument("words", nargs=-1, metavar="[NAME=VALUE... | TABLE]")
@click.option(
    "--trial", type=int, metavar="N", help="Start from this trial's setting, and change the rest."
)
@options.repeated(
    "--output",
    "outputs",
    help="What to predict.  [default: the objectives, and what constraints limit]",
)
@options.file("--export", help="Write a .csv or .xlsx.")
@options.surrogate
@options.as_json
def predict(
    study: Path,
    words: tuple[str, ...],
    trial: int | None,
    outputs: tuple[str, ...],
    export: Path | None,
    surrogate: str | None,
    as_json: bool,
) -> None:
    """Predict a study's outputs at other settings: the mean ± one deviation of a new reading.

    \b
    sagrs predict lab.db heat=80 hours=3 base=acetate
    sagrs predict lab.db --trial 12 heat=85        trial 12, but hotter
    sagrs predict lab.db ideas.csv --output cost   each row of a table
    sagrs predict lab.db                           the best setting
    """
    from sagrs.study.rows import read_settings
    from sagrs.tables import check_table_name, write_table

    is_table = len(words) == 1 and ("=" not in words[0] or Path(words[0]).is_file())
    if is_table and trial is not None:
        raise click.UsageError("give a table or one setting, not both")
    if export:
        check_table_name(export)
    optimizer = studies.open_study(study)
    space = optimizer.space
    settings = read_settings(words[0], space) if is_table else [_setting(optimizer, words, trial)]
    names = outputs or studies.main_outputs(optimizer)
    predictions = [optimizer.predict(settings, name, surrogate) for name in names]
    outside = ~space.holds(settings)
    if export:
        headings = [f"{kind} {name}" for name in names for kind in ("expected", "deviation of")]
        numbers = [column.tolist() for p in predictions for column in (p.mean, p.std)]
        rows = [[*space.flatten(x).values(), *r] for x, *r in zip(settings, *numbers, strict=True)]
        write_table(export, [*space.columns, *headings], rows)
        output.note(f"Wrote the predictions to {export}.")
    if as_json:
        output.print_json(
            [
                {"x": printing.setting_json(space, x)} | printing.expected_json(predictions, row)
                for row, x in enumerate(settings)
            ]
        )
    elif not export:
        columns = printing.expected_columns(predictions)
        cells = zip(settings, *columns.values(), strict=True)
        lines = [[*space.readable(x).values(), *texts] for x, *texts in cells]
        output.print_table([*space.columns, *columns], lines)
    if outside.any():
        which = f"{outside.sum()} of the settings lie" if is_table else "The setting lies"
        output.note(f"{which} outside the study's bounds or rules.")


def _setting(optimizer: "Optimizer", assignments: tuple[str, ...], trial: int | None) -> Any:
    """The setting that was typed, over a trial's if one is named. By default, the best."""
    from sagrs.space.parsing import read_setting

    space = optimizer.space
    given = read_setting(space, ",".join(assignments)) if assignments else {}
    if trial is not None:
        return space.revise(optimizer.versions(trial)[-1].setting, given)
    if given:
        return space.clean(given)
    if not (result := optimizer.result()).success:
        raise click.UsageError(f"give a setting or a table: {result.message}")
    return result.x

"""`sagrs replay`: the recommender beside its baselines."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.progress import progress_bar

if TYPE_CHECKING:
    from sagrs.recommend import Dataset
    from sagrs.recommend.replay import Replay


@click.command()
@options.catalogue
@click.option(
    "--surrogate", metavar="NAME", help="The plugin for the row that learns from attributes alone."
)
@click.option(
    "--people", type=options.POSITIVE, metavar="N", help="The most to replay.  [default: 1000]"
)
@click.option(
    "--length",
    type=click.IntRange(2, 1000),
    default=20,
    metavar="N",
    help="Picks and predictions for each person; lower it for short histories.  [default: 20]",
)
@click.option(
    "--split",
    type=click.IntRange(min=0),
    metavar="N",
    help="The seed of random folds.  [default: by user id modulo 5]",
)
@options.seed
@options.as_json
def replay(
    source: str,
    ratings: str | None,
    scale: tuple[float, float] | None,
    as_json: bool,
    **settings: Any,
) -> None:
    """Measure the recommender on people whom it has never seen.

    DATA is a folder or zip with items and ratings, a table of ratings, or the name of a MovieLens
    edition to download, such as ml-100k.
    """
    from sagrs.recommend import load
    from sagrs.recommend.replay import replay as run

    with output.logging_as_notes():
        dataset = load(source, ratings=ratings, scale=scale)
    with progress_bar("People replayed") as update:
        result = run(
            dataset,
            progress=lambda done, total: update(done, total=total),
            **options.given(**settings),
        )
    if as_json:
        output.print_json({"data": dataset.name, **asdict(result)})
    else:
        _show(dataset, result, settings["length"])


def _show(dataset: "Dataset", result: "Replay", length: int) -> None:
    turns = result.methods["sagrs"].hits
    columns = ["", *(f"Hits in {turn}" for turn in turns), "Ranking", "MAE", "Rounded"]
    rows = [
        [name, *(f"{hits:.2f}" for hits in figures.hits.values())]
        + [
            "" if mean is None else f"{mean:.3f}"
            for mean in (figures.ranking, figures.cold_start_mae, figures.rounded_mae)
        ]
        for name, figures in result.methods.items()
    ]
    rows.sort(key=lambda row: -float(row[len(turns)]))
    title = f"{dataset.name}: {len(dataset.catalogue):,} items, {len(dataset.ratings):,} ratings"
    aligned = [[name, *map(str.rjust, cells, map(len, columns[1:]))] for name, *cells in rows]
    output.print_table(columns, aligned, title)
    click.echo()
    meanings = {
        "discovery": f"Hits: suggestions that were rated {dataset.scale.liked:g} or more",
        "ranking": f"Ranking: the mean rating of {length} picks among the items they rated",
        "cold start": f"MAE: the error on their last {length} ratings, given the first 5",
    }
    for protocol, meaning in meanings.items():
        count = result.people[protocol]
        who = f"{count:,} people" if count else "nobody has ratings enough; lower --length"
        click.echo(f"{meaning} ({who}).")
    click.echo("Rounded: the MAE once predictions are rounded to ratings that can be given.")

"""`sagrs preferences`: which attributes matter to one person."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from sagrs.cli import options
from sagrs.cli.output import logging_as_notes, print_json

SHARE = click.FloatRange(0, 1)


@click.command(
    cls=options.Command,
    sections={
        "Fitting similar people instead": "--first --neighbours",
        "Crossover and mutation": "--confidence --parents --mutation --mutated-genes",
    },
)
@options.catalogue
@click.option(
    "--user", metavar="ID", help="Whose ratings to fit.  [default: yours, from `sagrs recommend`]"
)
@click.option(
    "--saved",
    type=click.Path(exists=True, dir_okay=False, path_type=Path),
    help="Your ratings, if kept elsewhere.",
)
@click.option(
    "--preset",
    metavar="NAME",
    help="default: signed weights. paper: shares that sum to one, with the paper's settings.",
)
@click.option(
    "--first",
    type=options.POSITIVE,
    metavar="N",
    help="Know only the user's first N ratings, and fit the people who rated those alike.",
)
@click.option(
    "--neighbours", type=options.POSITIVE, metavar="N", help="How many such people.  [default: 10]"
)
@click.option(
    "--held-out",
    type=SHARE,
    metavar="SHARE",
    help="Latest ratings kept for scoring.  [default: 0.1]",
)
@click.option("--population-size", type=int, metavar="N", help="Individuals that evolve.")
@click.option("--generations", type=int, metavar="N", help="Generations that they evolve for.")
@click.option("--crossover", metavar="NAME", help="A crossover plugin.  [default: cixl2]")
@click.option("--confidence", type=SHARE, metavar="LEVEL", help="Of cixl2's interval.")
@click.option("--parents", type=SHARE, metavar="SHARE", help="The fittest, who make the interval.")
@click.option("--mutation", type=SHARE, metavar="CHANCE", help="That an individual mutates.")
@click.option("--mutated-genes", type=int, metavar="N", help="Genes that a mutation changes.")
@options.seed
@options.as_json
def preferences(
    source: str,
    user: str | None,
    saved: Path | None,
    ratings: str | None,
    scale: tuple[float, float] | None,
    as_json: bool,
    **chosen: Any,
) -> None:
    """Find what a person likes and dislikes, from their ratings.

    DATA is a MovieLens folder or zip, a folder with items.csv and ratings.csv, a name to download
    such as ml-100k, or "example".

    \b
      sagrs preferences ml-100k --user 276
      sagrs preferences ml-100k --user 276 --preset paper
      sagrs preferences ml-100k --user 276 --preset paper --first 3 --neighbours 10
    """
    from sagrs.cli.rating_output import note_unused, print_preferences
    from sagrs.recommend.app.store import AnswerStore, default_path
    from sagrs.recommend.app.views import Wording
    from sagrs.recommend.data import load
    from sagrs.recommend.preferences import fit_preferences

    if user is not None and saved:
        raise click.UsageError("give --user or --saved, not both")
    with logging_as_notes():
        dataset = load(source, ratings=ratings, scale=scale)
    if user is None:
        path = saved or default_path(dataset)
        with closing(AnswerStore(dataset, path if path.exists() else None)) as store:
            note_unused(store, Wording(dataset, thumbs=False))
            own = store.ratings()
        if not own:
            raise click.UsageError(
                f"you have rated nothing in {dataset.name}; name a --user, or run `sagrs recommend`"
            )
    found = fit_preferences(dataset, own if user is None else user, **options.given(**chosen))
    if as_json:
        print_json(asdict(found))
    else:
        print_preferences(found, dataset)

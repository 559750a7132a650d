"""`sagrs preferences`: which attributes matter to one person."""

from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options
from sagrs.cli.output import logging_as_notes, print_json, print_table

if TYPE_CHECKING:
    from sagrs.recommend.data import Dataset
    from sagrs.recommend.preferences import Preferences

SHARE = click.FloatRange(0, 1)
HEADINGS = {
    "essential": "Essential",
    "likes": "Essential: likes",
    "dislikes": "Essential: dislikes",
    "minor": "Minor",
    "dispensable": "Dispensable",
    "no clear effect": "Dispensable: no clear effect",
    "too few ratings to say": "Too few ratings to say",
}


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
    from sagrs.recommend.data import load
    from sagrs.recommend.preferences import fit_preferences

    if user is not None and saved:
        raise click.UsageError("give --user or --saved, not both")
    with logging_as_notes():
        dataset = load(source, ratings=ratings, scale=scale)
    person = _own_ratings(dataset, saved) if user is None else user
    found = fit_preferences(dataset, person, **options.given(**chosen))
    if as_json:
        print_json(asdict(found))
        return
    _print_weights(found, dataset)
    _print_scores(found)


def _own_ratings(dataset: "Dataset", path: Path | None) -> dict[str, float]:
    from sagrs.cli.rating_output import note_unused
    from sagrs.recommend.app.store import AnswerStore, default_path
    from sagrs.recommend.app.views import Wording

    path = path or default_path(dataset)
    with closing(AnswerStore(dataset, path if path.exists() else None)) as store:
        note_unused(store, Wording(dataset, thumbs=False))
        if ratings := store.ratings():
            return ratings
    raise click.UsageError(
        f"you have rated nothing in {dataset.name}; name a --user, or run `sagrs recommend`"
    )


def _name(user: str | None) -> str:
    from sagrs.recommend.data.items import one_line
    from sagrs.recommend.preferences.fitting import NEWCOMER

    return "you" if user == NEWCOMER else one_line(f"user {user}")


def _print_weights(found: "Preferences", dataset: "Dataset") -> None:
    from sagrs.cli.rating_output import bar_chart
    from sagrs.recommend.app.views import count_ratings
    from sagrs.recommend.taste_profile import label

    whose = f"Weights for {_name(found.user)}"
    if found.cluster:
        whose = f"Weights for the {len(found.cluster)} people most like {_name(found.user)}"
    count = count_ratings(found.train_count)
    click.secho(f"{whose}, from {count} in {dataset.name}", bold=True)
    if found.optimum is None:
        click.echo("Rating points that an attribute adds, beyond what people in general give.")
        rows = [
            (label(dataset.catalogue, name), weight, f"{weight:+.2f}")
            for name, weight in found.weights.items()
        ]
        lines = bar_chart(rows, least_width=dataset.ratings.scale.span / 5)
    else:
        click.echo("Each attribute's share of a rating. This model cannot tell a dislike.")
        lines = bar_chart(
            [
                (name, share, f"{share:6.1%}  (exact optimum {found.optimum[name]:.1%})")
                for name, share in found.weights.items()
            ]
        )
    verdicts = list(zip(lines, found.verdicts.values(), strict=True))
    for verdict, heading in HEADINGS.items():
        if group := [line for line, its in verdicts if its == verdict]:
            click.echo("\n".join(["", heading, *group]))


def _print_scores(found: "Preferences") -> None:
    methods = {
        "weights": "these weights",
        "optimum": "the exact optimum",
        "general": "general ratings alone",
        "constant": f"always {found.constant:g}",
    }
    groups = {
        "user": _name(found.user),
        "cluster": "the cluster",
        "outsider": f"{_name(found.outsider)}, the next most similar",
    }
    exact = "" if found.optimum is None else f" (exact optimum {found.optimum_train_mae:.4f})"
    unit = "on a scale from 0 to 1" if found.preset == "paper" else "in rating points"
    click.echo(f"\nTraining MAE {found.train_mae:.4f}{exact}. Errors are {unit}.")
    for group, scores in found.scores.items():
        click.echo()
        print_table(
            ["predicted by", "   MAE", "   MSE", " right"],
            [
                [words, f"{row.mae:.4f}", f"{row.mse:.4f}", f"{row.right:6.1%}"]
                for method, words in methods.items()
                if (row := scores.get(method))
            ],
            title=f"Held out from {groups[group]}: the latest {scores['weights'].count}",
        )
        if scores["weights"].mae > scores["constant"].mae:
            click.echo("A constant predicts these ratings better than the weights do.")

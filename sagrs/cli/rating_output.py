"""What `recommend` and `preferences` print: items, lists, imports, and a person's taste."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict

import click

from sagrs.cli.output import note, print_json, print_table
from sagrs.recommend.app.controller import GUESSES_SHOWN, TASTES_SHOWN, Controller
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.app.transfer import Merge
from sagrs.recommend.app.views import ItemView, Wording, count_ratings
from sagrs.recommend.data import Dataset
from sagrs.recommend.data.catalogue import Years
from sagrs.recommend.data.items import one_line
from sagrs.recommend.importing import OwnRatings
from sagrs.recommend.preferences.fitting import NEWCOMER, Preferences
from sagrs.recommend.taste_profile import attribute_label, tastes_of

_BAR_CELLS = 24
_MAX_UNUSED = 10  # saved answers that are named
_HEADINGS = {
    "essential": "Essential",
    "likes": "Essential: likes",
    "dislikes": "Essential: dislikes",
    "minor": "Minor",
    "dispensable": "Dispensable",
    "no clear effect": "Dispensable: no clear effect",
    "too few ratings to say": "Too few ratings to say",
}


def print_recommendations(
    controller: Controller, top: int, tags: Sequence[str], years: Years
) -> None:
    items = controller.recommendations(top, tags, years)
    click.secho(f"\n{controller.catalogue.kind.heading}", bold=True)
    if not items:
        started = controller.has_ratings
        click.echo("  Nothing is left." if started else "  Rate something first.")
    for item in items:
        predicted = controller.wording.prediction(item.predicted or 0.0)
        click.echo(f"  {predicted:>4}  {item.title}  {item.byline}".rstrip())
        _print_dim(item.why, indent=8)


def print_ratings(controller: Controller, text: str) -> None:
    """Print all of their ratings, or those that match the text, with the newest last."""
    items = controller.history(len(controller.catalogue), text)
    click.secho("\nYour ratings", bold=True)
    said = [controller.wording.rating(item.rating or 0.0) for item in items]
    width = max([4, *map(len, said)])
    for rating, item in zip(said[::-1], items[::-1], strict=True):
        click.echo(f"  {rating:>{width}}  {item.title}  {item.byline}".rstrip())
    if not items:
        click.echo("  None.")


def print_taste(controller: Controller) -> None:
    click.secho("\nYour taste", bold=True)
    effect = controller.wording.effect
    rows = [
        (one.name, one.effect, effect(one.effect) + ("" if one.sure else "  few ratings"))
        for one in tastes_of(controller.session, TASTES_SHOWN)
    ]
    lines = _bar_chart(rows, controller.scale.span / 5)
    click.echo("\n".join(lines) or "  Nothing shows yet.")


def print_item(item: ItemView, wording: Wording) -> None:
    click.secho(f"\n{item.title}", bold=True, nl=False)
    details = "  ".join(filter(None, [item.byline, ", ".join(item.tags)]))
    click.secho(f"  {details}".rstrip(), fg="cyan")
    said = "" if item.rating is None else wording.rating(item.rating)
    own = f"You {said} it. " if wording.thumbs else f"You gave it {said}. "
    _print_dim(own + item.why if said else item.why)


def print_as_json(controller: Controller, items: list[ItemView], imports: list[OwnRatings]) -> None:
    """Print the recommended items, the person's taste and ratings, and what was imported."""
    watch = [*map(asdict, items)]
    for item in watch:
        del item["version"]  # only an answer needs it
    print_json(
        {
            "watch": watch,
            "taste": [asdict(taste) for taste in tastes_of(controller.session)],
            "ratings": controller.session.ratings,
            "imports": [asdict(own) for own in imports],
        }
    )


def note_store(controller: Controller) -> None:
    """Say how many ratings there are, and where they are kept."""
    store, count = controller.store, len(controller.items("rated"))
    kept = f"kept in {store.path}" if store.path else "and nothing is saved"
    note(f"{controller.dataset.name}: {count:,} rated so far, {kept}")
    note_unused(store, controller.wording)


def note_import(controller: Controller, own: OwnRatings, merged: Merge) -> None:
    """Say what an import did. The longest list is first, so the rest stays on the screen."""
    label, rated = controller.catalogue.label, controller.wording.rated
    for row in own.unknown:
        note(f"Not in the catalogue: {row.name} (row {row.number})")
    for item in merged.kept:
        note(f"Left as you have changed it (--reimport imports it again): {label(item)}")
    for row in own.close:
        note(f"Matched {row.name} to {label(row.items[0])}")
    for item, (before, after) in merged.changed.items():
        note(f"Replaced: {label(item)} was {rated(before)}, and is now {rated(after)}")
    for row in own.doubtful:
        guesses = " or ".join(map(label, row.items[:GUESSES_SHOWN]))
        note(f"Doubtful, so not imported: {row.name}, {rated(row.rating)}. Is it {guesses}?")
    note(merged.summary(own))


def print_preferences(found: Preferences, dataset: Dataset) -> None:
    """Print the weights, grouped by their verdicts, and then how well they predict."""
    whose = f"Weights for {_name(found.user)}"
    if found.cluster:
        whose = f"Weights for the {len(found.cluster)} people most like {_name(found.user)}"
    count = count_ratings(found.train_count)
    click.secho(f"{whose}, from {count} in {dataset.name}", bold=True)
    if found.optimum is None:
        click.echo("Rating points that an attribute adds, beyond what people in general give.")
        rows = [
            (attribute_label(dataset.catalogue, name), weight, f"{weight:+.2f}")
            for name, weight in found.weights.items()
        ]
        lines = _bar_chart(rows, least_width=dataset.scale.span / 5)
    else:
        click.echo("Each attribute's share of a rating. This model cannot tell a dislike.")
        lines = _bar_chart(
            [
                (name, share, f"{share:6.1%}  (exact optimum {found.optimum[name]:.1%})")
                for name, share in found.weights.items()
            ]
        )
    verdicts = list(zip(lines, found.verdicts.values(), strict=True))
    for verdict, heading in _HEADINGS.items():
        if group := [line for line, its in verdicts if its == verdict]:
            click.echo("\n".join(["", heading, *group]))
    _print_scores(found)


def _print_scores(found: Preferences) -> None:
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


def _name(user: str | None) -> str:
    return "you" if user == NEWCOMER else one_line(f"user {user}")


def _bar_chart(rows: Sequence[tuple[str, float, str]], least_width: float = 0.0) -> list[str]:
    """A line for each (name, value, words): red to the left of zero, green to the right.

    The chart's scale covers at least `least_width`, so that small values look small.
    """
    names, values = [row[0] for row in rows], [row[1] for row in rows]
    low, high = min([0, *values]), max([0, *values])
    cell = (max(high - low, least_width) or 1) / _BAR_CELLS
    block, axis = "█│" if "utf" in (sys.stdout.encoding or "").lower() else "#|"
    widest = max(map(len, names), default=0)

    def line(name: str, value: float, words: str) -> str:
        length = round(value / cell)
        left = click.style((block * -length).rjust(round(-low / cell)), fg="red")
        right = click.style((block * length).ljust(round(high / cell)), fg="green")
        return f"  {name:<{widest}}  {left}{axis}{right}  {words}"

    return [line(*row) for row in rows]


def note_unused(store: AnswerStore, wording: Wording) -> None:
    """Name the saved answers whose items the data lacks."""
    unused = store.unused()
    for answer in unused[:_MAX_UNUSED]:
        said = f"{one_line(answer.title)}, {wording.answer(answer)}"
        note(f"Not used, as this data has no such id and title: {said}")
    if len(unused) > _MAX_UNUSED:
        note(f"Not used: {len(unused):,} saved answers in all")


def _print_dim(text: str, indent: int = 0) -> None:
    for line in textwrap.wrap(text, max(shutil.get_terminal_size().columns - indent, 20)):
        click.secho(" " * indent + line, dim=True)

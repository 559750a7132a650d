"""What `sagrs recommend` prints: items, lists, a person's taste, and what an import did."""

import shutil
import sys
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import click

from sagrs.cli.output import note, print_json
from sagrs.recommend.app.controller import GUESSES_SHOWN, TASTES_SHOWN, Controller
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.app.transfer import Merge
from sagrs.recommend.app.views import ItemView, Wording
from sagrs.recommend.data.catalogue import Years
from sagrs.recommend.data.items import one_line
from sagrs.recommend.importing import OwnRatings
from sagrs.recommend.taste_profile import tastes_of

_BAR_CELLS = 24
_MAX_UNUSED = 10  # saved answers that are named


@dataclass(frozen=True)
class Printer:
    """Prints lists of `top` items. `tags` and `years` filter them, unless others are given."""

    controller: Controller
    top: int
    tags: Sequence[str]
    years: Years

    def print_recommendations(self, tags: Sequence[str] = (), years: Years | None = None) -> None:
        items = self.controller.recommendations(self.top, tags or self.tags, years or self.years)
        click.secho(f"\n{self.controller.catalogue.kind.heading}", bold=True)
        if not items:
            started = self.controller.has_ratings
            click.echo("  Nothing is left." if started else "  Rate something first.")
        for item in items:
            predicted = self.controller.wording.prediction(item.predicted or 0.0)
            click.echo(f"  {predicted:>4}  {item.title}  {item.byline}".rstrip())
            _print_dim(item.why, indent=8)

    def print_ratings(self, text: str) -> None:
        """Print all of their ratings, or those that match the text, with the newest last."""
        items = self.controller.history(len(self.controller.catalogue), text)
        click.secho("\nYour ratings", bold=True)
        said = [self.controller.wording.rating(item.rating or 0.0) for item in items]
        width = max([4, *map(len, said)])
        for rating, item in zip(said[::-1], items[::-1], strict=True):
            click.echo(f"  {rating:>{width}}  {item.title}  {item.byline}".rstrip())
        if not items:
            click.echo("  None.")

    def print_taste(self) -> None:
        click.secho("\nYour taste", bold=True)
        effect = self.controller.wording.effect
        rows = [
            (one.name, one.effect, effect(one.effect) + ("" if one.sure else "  few ratings"))
            for one in tastes_of(self.controller.session, TASTES_SHOWN)
        ]
        lines = bar_chart(rows, self.controller.scale.span / 5)
        click.echo("\n".join(lines) or "  Nothing shows yet.")

    def print_item(self, item: ItemView) -> None:
        click.secho(f"\n{item.title}", bold=True, nl=False)
        details = "  ".join(filter(None, [item.byline, ", ".join(item.tags)]))
        click.secho(f"  {details}".rstrip(), fg="cyan")
        if item.rating is None:
            _print_dim(item.why)
        else:
            wording = self.controller.wording
            said = wording.rating(item.rating)
            _print_dim(
                (f"You {said} it. " if wording.thumbs else f"You gave it {said}. ") + item.why
            )

    def print_json(self, imports: Sequence[OwnRatings]) -> None:
        watch = [*map(asdict, self.controller.recommendations(self.top, self.tags, self.years))]
        for item in watch:
            del item["version"]  # only an answer needs it
        print_json(
            {
                "watch": watch,
                "taste": [asdict(taste) for taste in tastes_of(self.controller.session)],
                "ratings": self.controller.session.ratings,
                "imports": [asdict(own) for own in imports],
            }
        )

    def note_store(self) -> None:
        """Say how many ratings there are, and where they are kept."""
        store, count = self.controller.store, len(self.controller.items("rated"))
        kept = f"kept in {store.path}" if store.path else "and nothing is saved"
        note(f"{self.controller.dataset.name}: {count:,} rated so far, {kept}")
        note_unused(store, self.controller.wording)

    def note_import(self, own: OwnRatings, merged: Merge) -> None:
        """Say what an import did. The longest list is first, so the rest stays on the screen."""
        label, rated = self.controller.catalogue.label, self.controller.wording.rated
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


def bar_chart(rows: Sequence[tuple[str, float, str]], least_width: float = 0.0) -> list[str]:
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

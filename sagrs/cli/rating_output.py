"""What `sagrs recommend` prints: items, lists, a person's taste, and what an import did."""

import re
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import asdict, dataclass

import click

from sagrs.cli.bars import bar_chart
from sagrs.cli.output import note, print_json
from sagrs.errors import InputError
from sagrs.recommend.app.controller import GUESSES_SHOWN, TASTES_SHOWN, Controller
from sagrs.recommend.app.merging import Merge
from sagrs.recommend.app.views import ItemView
from sagrs.recommend.data.catalogue import Years
from sagrs.recommend.importing import OwnRatings
from sagrs.recommend.taste_profile import tastes_of


def year_range(text: str) -> Years:
    """The first and last year of '1994', '1990-1999', '1990-' or '-1999'."""
    if not re.fullmatch(r"\d{1,4}(-\d{0,4})?|-\d{1,4}", text):
        raise InputError(f"years are given as 1994, 1990-1999, 1990- or -1999, not {text!r}")
    ends = [int(year) if year else None for year in text.split("-")]
    if (first := ends[0]) and (last := ends[-1]) and first > last:
        raise InputError(f"the years {text} run backwards; write them like 1990-1999")
    return ends[0], ends[-1]


@dataclass(frozen=True)
class Printer:
    """Prints lists of `top` items. `tags` and `years` filter them, unless others are given."""

    controller: Controller
    top: int
    thumbs: bool
    tags: Sequence[str]
    years: Years

    def print_recommendations(self, tags: Sequence[str] = (), years: Years | None = None) -> None:
        items = self.controller.recommendations(self.top, tags or self.tags, years or self.years)
        click.secho(f"\n{self.controller.catalogue.kind.heading}", bold=True)
        if not items:
            started = self.controller.has_ratings
            click.echo("  Nothing is left." if started else "  Rate something first.")
        for item in items:
            click.echo(f"  {self._predicted(item)}  {item.title}  {item.byline}".rstrip())
            _print_dim(item.why, indent=8)

    def print_ratings(self, text: str) -> None:
        """Print all of their ratings, or those that match the text, with the newest last."""
        items = self.controller.history(len(self.controller.catalogue), text)
        click.secho("\nYour ratings", bold=True)
        for item in reversed(items):
            click.echo(f"  {item.rating:4.3g}  {item.title}  {item.byline}".rstrip())
        if not items:
            click.echo("  None.")

    def print_taste(self) -> None:
        click.secho("\nYour taste", bold=True)
        rows = [
            (one.name, one.effect, f"{one.effect:+.2f}{'' if one.sure else '  few ratings'}")
            for one in tastes_of(self.controller.session, TASTES_SHOWN)
        ]
        lines = bar_chart(rows, self.controller.scale.span / 5)
        click.echo("\n".join(lines) or "  Nothing shows yet.")

    def print_item(self, item: ItemView) -> None:
        click.secho(f"\n{item.title}", bold=True, nl=False)
        details = "  ".join(filter(None, [item.byline, ", ".join(item.tags)]))
        click.secho(f"  {details}".rstrip(), fg="cyan")
        mine = "" if item.rating is None else f"You gave it {item.rating:g}. "
        _print_dim(mine + item.why)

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
        if unused := store.unused():
            note(f"Not used: {unused:,} saved answers whose id and title are not in this data")

    def note_import(self, own: OwnRatings, merged: Merge) -> None:
        """Say what an import did. The longest list is first, so the rest stays on the screen."""
        label = self.controller.catalogue.label
        for row in own.unknown:
            note(f"Not in the catalogue: {row.name} (row {row.number})")
        for item in merged.kept:
            note(f"Left as you have changed it (--reimport imports it again): {label(item)}")
        for row in own.close:
            note(f"Matched {row.name} to {label(row.items[0])}")
        for row in own.doubtful:
            guesses = " or ".join(map(label, row.items[:GUESSES_SHOWN]))
            note(f"Doubtful, so not imported: {row.name}, rated {row.rating:g}. Is it {guesses}?")
        note(merged.summary(own))

    def _predicted(self, item: ItemView) -> str:
        scale, predicted = self.controller.scale, item.predicted or 0.0
        if self.thumbs or self.controller.dataset.ratings.only_likes:
            return f"{(predicted - scale.low) / scale.span:4.0%}"
        return f"{predicted:4.1f}"


def _print_dim(text: str, indent: int = 0) -> None:
    for line in textwrap.wrap(text, max(shutil.get_terminal_size().columns - indent, 20)):
        click.secho(" " * indent + line, dim=True)

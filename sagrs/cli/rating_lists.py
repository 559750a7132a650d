"""What `sagrs recommend` prints: items, lists, a person's taste, and what an import did."""

import re
import shutil
import textwrap
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import TYPE_CHECKING

import click

from sagrs.cli.bars import bar_chart
from sagrs.cli.output import note
from sagrs.errors import InputError

if TYPE_CHECKING:
    from sagrs.recommend.answers import Changes
    from sagrs.recommend.cards import Card
    from sagrs.recommend.own_ratings import OwnRatings
    from sagrs.recommend.sitting import Sitting

Years = tuple[int | None, int | None]

_TASTES_SHOWN = 10


def year_range(text: str) -> Years:
    """'1994', '1990-1999', '1990-' or '-1999'."""
    if not re.fullmatch(r"\d{1,4}(-\d{0,4})?|-\d{1,4}", text):
        raise InputError(f"years are given as 1994, 1990-1999, 1990- or -1999, not {text!r}")
    ends = [int(year) if year else None for year in text.split("-")]
    return ends[0], ends[-1]


@dataclass(frozen=True)
class Listing:
    sitting: "Sitting"
    top: int
    thumbs: bool
    tags: Sequence[str] = ()
    years: Years = (None, None)

    def print_next(self, tags: Sequence[str] = (), years: Years | None = None) -> None:
        cards = self.sitting.watch_next(self.top, tags or self.tags, years or self.years)
        click.secho(f"\n{self.sitting.catalogue.wording.next}", bold=True)
        if not cards:
            click.echo("  Nothing is left." if self.sitting.informed else "  Rate something first.")
        for card in cards:
            click.echo(f"  {self._expected(card)}  {card.title}  {card.byline}".rstrip())
            _print_aside(card.why, indent=8)

    def print_ratings(self, text: str) -> None:
        """All of them, or those that fit the text; the newest is nearest to the prompt."""
        cards = self.sitting.history(len(self.sitting.ratings), text)
        click.secho("\nYour ratings", bold=True)
        for card in reversed(cards):
            click.echo(f"  {card.rating:4.3g}  {card.title}  {card.byline}".rstrip())
        if not cards:
            click.echo("  None.")

    def print_taste(self) -> None:
        click.secho("\nYour taste", bold=True)
        rows = [
            (name, effect, f"{effect:+.2f}{'' if sure else '  few ratings'}")
            for name, effect, sure in map(astuple, self.sitting.taste(_TASTES_SHOWN))
        ]
        click.echo(
            "\n".join(bar_chart(rows, self.sitting.scale.span / 5)) or "  Nothing shows yet."
        )

    def print_card(self, card: "Card") -> None:
        click.secho(f"\n{card.title}", bold=True, nl=False)
        details = "  ".join(filter(None, [card.byline, ", ".join(card.tags)]))
        click.secho(f"  {details}".rstrip(), fg="cyan")
        mine = "" if card.rating is None else f"You gave it {card.rating:g}. "
        _print_aside(mine + card.why)

    def note_import(self, own: "OwnRatings", changes: "Changes") -> None:
        """The longest list comes first, so that what needs a look stays on the screen."""
        label = self.sitting.catalogue.label
        for row in own.unknown:
            note(f"Not in the catalogue: {row.name} (row {row.number})")
        for item in changes.overruled:
            note(f"Left as you have changed it (--reimport imports it again): {label(item)}")
        for row in own.close:
            note(f"Imported {row.name} as {label(row.items[0])}")
        for row in own.doubtful:
            guesses = " or ".join(map(label, row.items[:4]))
            note(f"Doubtful, so not imported: {row.name}, rated {row.rating:g}. Is it {guesses}?")
        note(own.summary(changes))

    def _expected(self, card: "Card") -> str:
        scale, predicted = self.sitting.scale, card.predicted or 0.0
        if self.thumbs or self.sitting.dataset.ratings.only_likes:
            return f"{(predicted - scale.low) / scale.span:4.0%}"
        return f"{predicted:4.1f}"


def _print_aside(text: str, indent: int = 0) -> None:
    for line in textwrap.wrap(text, max(shutil.get_terminal_size().columns - indent, 20)):
        click.secho(" " * indent + line, dim=True)

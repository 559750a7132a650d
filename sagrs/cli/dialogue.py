"""Rating in the terminal, a line at a time."""

import shutil
import textwrap
from collections.abc import Sequence
from contextlib import suppress

import click

from sagrs.cli.bars import bar_chart
from sagrs.errors import InputError
from sagrs.recommend.sitting import Card, Sitting

_TASTES_SHOWN = 10
_MATCHES_SHOWN = 8


class Dialogue:
    def __init__(self, sitting: Sitting, top: int, thumbs: bool) -> None:
        self._sitting, self._scale, self._top = sitting, sitting.scale, top
        self._thumbs = thumbs or sitting.scale.is_thumbs
        self._range = "y or n" if self._thumbs else str(self._scale)

    def run(self) -> None:
        """Until they quit, or the input ends."""
        self._print_keys()
        picked, shown = None, None
        while True:
            card = picked or self._sitting.question()
            if card is None:
                click.echo("\nNothing is left to ask about.")
            elif card != shown:
                self._print_card(card)
            shown = card
            reply = _read(self._prompt(card))
            if reply is None or reply.lower() in ("q", "quit", "exit"):
                return
            try:
                picked = self._act(reply, card, picked)
            except InputError as error:
                click.secho(f"  {error}", fg="red")
            else:
                shown = None

    def print_watch_list(self) -> None:
        click.secho("\nWatch next", bold=True)
        if not (cards := self._sitting.watch_next(self._top)):
            click.echo("  Nothing is left." if self._sitting.ratings else "  Rate something first.")
        for card in cards:
            click.echo(f"  {self._expected(card)}  {card.title}")
            _print_aside(card.why, indent=8)

    def print_taste(self) -> None:
        click.secho("\nYour taste", bold=True)
        rows = [
            (
                taste.name,
                taste.effect,
                f"{taste.effect:+.2f}{'' if taste.sure else '  few ratings'}",
            )
            for taste in self._sitting.taste(_TASTES_SHOWN)
        ]
        click.echo("\n".join(bar_chart(rows, self._scale.span / 5)) or "  Nothing shows yet.")

    def _prompt(self, card: Card | None) -> str:
        if card is None:
            return "u, /title, w, t or q"
        if card.rating is None:
            return f"{self._range}, or Enter if not seen"
        return f"{self._range}, s if not seen, or Enter to keep it"

    def _act(self, reply: str, card: Card | None, picked: Card | None) -> Card | None:
        """Do as they typed, and return the item to show in place of the next question, if any."""
        match reply.lower():
            case "u" | "undo":
                undone = self._sitting.undo()
                click.echo("  Undone." if undone else "  Nothing to undo.")
                return undone or picked
            case text if text.startswith("/"):
                return self._choose(self._sitting.search(reply[1:], _MATCHES_SHOWN)) or picked
            case "w":
                self.print_watch_list()
            case "t":
                self.print_taste()
            case "?" | "h" | "help":
                self._print_keys()
            case "" if card and card.rating is not None:
                return None
            case text if card:
                self._sitting.answer(card.id, self._rating(text))
                return None
        return picked

    def _rating(self, text: str) -> float | None:
        if text in ("", "s"):
            return None
        if text in ("y", "yes", "n", "no"):
            return self._scale.thumb(text.startswith("y"))
        with suppress(ValueError):  # an InputError is one
            if not self._thumbs:
                return self._scale.rating(float(text.replace(",", ".")))
        raise InputError(f"type {self._range}, /title to search, or ? for help")

    def _choose(self, found: Sequence[Card]) -> Card | None:
        if not found:
            raise InputError("no title matches")
        if len(found) == 1:
            return found[0]
        numbered = {str(number): card for number, card in enumerate(found, 1)}
        for number, card in numbered.items():
            click.echo(f"  {number}  {card.title}")
        return numbered.get(_read("Which one? Its number, or Enter for none") or "")

    def _print_card(self, card: Card) -> None:
        click.secho(f"\n{card.title}", bold=True, nl=False)
        click.secho(f"  {', '.join(card.tags)}".rstrip(), fg="cyan")
        mine = "" if card.rating is None else f"You gave it {card.rating:g}. "
        _print_aside(mine + card.why)

    def _print_keys(self) -> None:
        click.echo("/title search   u undo   w watch next   t your taste   q quit")

    def _expected(self, card: Card) -> str:
        if self._thumbs:
            return f"{(card.predicted - self._scale.low) / self._scale.span:4.0%}"
        return f"{card.predicted:4.1f}"


def _print_aside(text: str, indent: int = 0) -> None:
    for line in textwrap.wrap(text, max(shutil.get_terminal_size().columns - indent, 20)):
        click.secho(" " * indent + line, dim=True)


def _read(prompt: str) -> str | None:
    """None at the end of the input, or on Ctrl-C."""
    try:
        return str(
            click.prompt(prompt, default="", show_default=False, prompt_suffix=" > ")
        ).strip()
    except click.Abort:
        click.echo()
        return None

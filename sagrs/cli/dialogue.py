"""Rating in the terminal, a line at a time."""

import re
from collections.abc import Sequence

import click

from sagrs.cli.rating_lists import Listing, year_range
from sagrs.errors import InputError
from sagrs.recommend.answers import State
from sagrs.recommend.cards import Card
from sagrs.recommend.sitting import Sitting, Stale

_MATCHES_SHOWN = 8
_STATES: dict[str, State] = {"": "skipped", "s": "skipped", "x": "removed", "d": "dismissed"}


class Dialogue:
    def __init__(self, sitting: Sitting, listing: Listing) -> None:
        self._sitting, self._scale, self._listing = sitting, sitting.scale, listing
        self._range = "y or n" if listing.thumbs else str(self._scale)
        self._window = sitting.open_window()

    def run(self) -> None:
        """Until they quit, or the input ends."""
        self._print_keys()
        picked, shown = None, None
        while True:
            card = picked or self._sitting.question()
            if card is None:
                click.echo("\nNothing is left to ask about.")
            elif card != shown:
                self._listing.print_card(card)
            shown = card
            reply = _read(self._prompt(card))
            if reply is None or reply.lower() in ("q", "quit", "exit"):
                return
            try:
                picked = self._act(reply, card, picked)
            except InputError as error:
                click.secho(f"  {error}", fg="red")
                picked = None if isinstance(error, Stale) else card
            else:
                shown = None

    def _prompt(self, card: Card | None) -> str:
        if card is None:
            return "u, /title, w, r, t or q"
        if card.rating is None:
            return f"{self._range}, or Enter if {self._sitting.catalogue.wording.skipped}"
        return f"{self._range}, x to remove it, or Enter to keep it"

    def _act(self, reply: str, card: Card | None, picked: Card | None) -> Card | None:
        """Do as they typed, and return the item to show in place of the next question, if any."""
        command, _, rest = reply.lower().partition(" ")
        match command:
            case "u" | "undo":
                return self._undo() or picked
            case text if text.startswith("/"):
                return self._choose(self._sitting.search(reply[1:], _MATCHES_SHOWN)) or picked
            case "w":
                self._listing.print_next(*_filters(rest))
            case "r":
                self._listing.print_ratings(rest)
            case "t":
                self._listing.print_taste()
            case "?" | "h" | "help":
                self._print_keys()
            case "" if card and card.rating is not None:
                return None
            case _ if card:
                self._sitting.answer(card.id, self._said(reply.lower()), card.seen, self._window)
                return None
        return picked

    def _undo(self) -> Card | None:
        if (last := self._sitting.undoable(self._window)) is None:
            click.echo("  Nothing to undo.")
            return None
        undone = self._sitting.undo(last.item, last.number)
        click.echo(f"  Undone: {undone.title}, {self._sitting.describe(last)}.")
        return undone

    def _said(self, text: str) -> float | State:
        if text in _STATES:
            return _STATES[text]
        if text in ("y", "yes", "n", "no"):
            return self._scale.thumb(text.startswith("y"))
        if not self._listing.thumbs and re.fullmatch(r"-?\d*[.,]?\d+", text):
            rating = float(text.replace(",", "."))
            if self._scale.low <= rating <= self._scale.high:
                return rating
        raise InputError(f"type {self._range}, /title to search, or ? for help")

    def _choose(self, found: Sequence[Card]) -> Card | None:
        if not found:
            raise InputError("no title matches")
        numbered = {str(number): card for number, card in enumerate(found, 1)}
        if len(found) > 1:
            for number, card in numbered.items():
                click.echo(f"  {number}  {card.title}  {card.byline}".rstrip())
        reply = "1" if len(found) == 1 else _read("Which one? Its number, or Enter for none")
        return self._sitting.card(numbered[reply].id) if reply in numbered else None

    def _print_keys(self) -> None:
        upcoming = self._sitting.catalogue.wording.next.lower()
        click.echo(f"/title search   w [tag, 1990-1999] {upcoming}   d dismiss   x remove")
        click.echo("r [title] your ratings   t your taste   u undo   q quit")


def _filters(text: str) -> tuple[list[str], tuple[int | None, int | None] | None]:
    """The tags and the years in 'comedy, romance 1990-1999'."""
    found = re.search(r"(?<![^\s,])(\d{4}-\d{4}|\d{4}-?|-\d{4})$", text.strip())
    tags = text.strip()[: found.start()] if found else text
    return [tag.strip() for tag in tags.split(",") if tag.strip()], found and year_range(found[1])


def _read(prompt: str) -> str | None:
    """None at the end of the input, or on Ctrl-C."""
    try:
        return str(
            click.prompt(prompt, default="", show_default=False, prompt_suffix=" > ")
        ).strip()
    except click.Abort:
        click.echo()
        return None

"""Rating in the terminal, a line at a time."""

import re
from collections.abc import Sequence

import click

from sagrs.cli.rating_output import print_item, print_ratings, print_recommendations, print_taste
from sagrs.errors import InputError
from sagrs.recommend.app.controller import ConflictError, Controller
from sagrs.recommend.app.store import State
from sagrs.recommend.app.views import ItemView, count_ratings
from sagrs.recommend.data.catalogue import Years, year_range

_STATES: dict[str, State] = {"": "skipped", "s": "skipped", "x": "removed", "d": "dismissed"}


class Dialogue:
    """Shows an item, reads a rating or a command, and repeats.

    It lists `top` items, with these `tags` and `years` unless others are typed.
    """

    def __init__(self, controller: Controller, top: int, tags: Sequence[str], years: Years):
        self._controller, self._scale = controller, controller.scale
        self._top, self._tags, self._years = top, tags, years
        self._range = "y or n" if controller.wording.thumbs else str(self._scale)
        self._window = controller.open_window()

    def run(self) -> None:
        """Ask and answer until the person quits, or the input ends."""
        self._print_keys()
        picked, shown = None, None
        while True:
            item = picked or self._controller.question()
            if item is None:
                click.echo("\nNothing is left to ask about.")
            elif item != shown:
                print_item(item, self._controller.wording)
            shown = item
            reply = _read(self._prompt(item))
            if reply is None or reply.lower() in ("q", "quit", "exit"):
                return
            try:
                self._controller.refresh()  # another window may have answered meanwhile
                picked = self._act(reply, item, picked)
            except InputError as error:
                click.secho(f"  {error}", fg="red")
                picked = None if isinstance(error, ConflictError) else item
            else:
                shown = None

    def _prompt(self, item: ItemView | None) -> str:
        if item is None:
            return "u, /title, w, r, t or q"
        if item.rating is None:
            return f"{self._range}, or Enter if {self._controller.catalogue.kind.skipped}"
        return f"{self._range}, x to remove it, or Enter to keep it"

    def _act(self, reply: str, item: ItemView | None, picked: ItemView | None) -> ItemView | None:
        """Do as they typed, and return the item to show in place of the next question, if any."""
        command, _, rest = reply.lower().partition(" ")
        match command:
            case "u" | "undo" if not rest:
                return self._undo() or picked
            case "u" | "undo" if rest == "import":
                self._undo_import()
                return None
            case text if text.startswith("/"):
                return self._choose(self._controller.search(reply[1:])) or picked
            case "w":
                tags, years = _filters(rest, self._controller.catalogue.tag_names)
                print_recommendations(
                    self._controller, self._top, tags or self._tags, years or self._years
                )
            case "r":
                print_ratings(self._controller, rest)
            case "t" if not rest:
                print_taste(self._controller)
            case "?" | "h" | "help":
                self._print_keys()
            case "" if item and item.rating is not None:
                return None
            case _ if item:
                said = self._said(reply.lower())
                if said == "dismissed" and item.rating is not None:
                    raise InputError("it is rated, so it is not on the list; x removes the rating")
                self._controller.answer(item.id, said, item.version, self._window)
                return None
        return picked

    def _undo(self) -> ItemView | None:
        if (last := self._controller.undoable(self._window)) is None:
            click.echo("  Nothing to undo.")
            return None
        undone = self._controller.undo(last.item, last.number, self._window)
        click.echo(f"  Undone: {undone.title}, {self._controller.wording.answer(last)}.")
        return undone

    def _undo_import(self) -> None:
        if not (imports := self._controller.imports):
            raise InputError("there is no import to undo")
        batch, answers = [*imports.items()][-1]
        self._controller.undo_import(batch)
        click.echo(f"  Undone: the latest import, of {count_ratings(len(answers))}.")

    def _said(self, text: str) -> float | State:
        if text in _STATES:
            return _STATES[text]
        if text in ("y", "yes", "n", "no"):
            return self._scale.rating(text.startswith("y"))
        if not self._controller.wording.thumbs and re.fullmatch(r"-?\d*[.,]?\d+", text):
            rating = float(text.replace(",", "."))
            if self._scale.low <= rating <= self._scale.high:
                return rating
        raise InputError(f"type {self._range}, /title to search, or ? for help")

    def _choose(self, found: Sequence[ItemView]) -> ItemView | None:
        if not found:
            raise InputError("no title matches")
        numbered = {str(number): item for number, item in enumerate(found, 1)}
        if len(found) > 1:
            for number, item in numbered.items():
                click.echo(f"  {number}  {item.title}  {item.byline}".rstrip())
        reply = "1" if len(found) == 1 else _read("Which one? Its number, or Enter for none")
        return self._controller.view(numbered[reply].id) if reply in numbered else None

    def _print_keys(self) -> None:
        upcoming = self._controller.catalogue.kind.heading.lower()
        click.echo(f"/title search   w [tag, 1990-1999] {upcoming}   d dismiss   x remove")
        click.echo("r [title] your ratings   t your taste   u [import] undo   q quit")


def _filters(text: str, known: Sequence[str]) -> tuple[list[str], Years | None]:
    """The tags and the years in 'comedy, romance 1990-1999'. A known tag may have a comma."""
    found = re.search(r"(?<![^\s,])(\d{2,4}-\d{2,4}|\d{2,4}-?|-\d{2,4})$", text.strip())
    whole = [
        re.escape(tag.casefold())
        for name in known
        for tag in (name, name.partition(": ")[2])
        if "," in tag
    ]
    pattern = "|".join([*sorted(whole, key=len, reverse=True), r"[^,\s][^,]*"])
    tags = re.findall(pattern, text.strip()[: found.start()] if found else text)
    return [tag.strip() for tag in tags], found and year_range(found[1])


def _read(prompt: str) -> str | None:
    """The line that is typed; None at the end of the input, or on Ctrl-C."""
    try:
        reply = click.prompt(prompt, default="", show_default=False, prompt_suffix=" > ")
    except click.Abort:
        click.echo()
        return None
    return str(reply).strip()

"""The controller of the terminal and the page: all that either shows, and all that it can do."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

from sagrs.errors import InputError
from sagrs.recommend.app.store import Answer, AnswerStore, State, latest_answers
from sagrs.recommend.app.transfer import Merge, merge
from sagrs.recommend.app.views import ItemView, Wording
from sagrs.recommend.data.catalogue import ANY_YEAR, Years
from sagrs.recommend.recommender import Recommender

MATCHES_SHOWN = 8  # of a search
GUESSES_SHOWN = 4  # for a doubtful row of an import
TASTES_SHOWN = 10


class ConflictError(InputError):
    """The item has had another answer since it was shown."""


class Window(NamedTuple):
    """A tab or a terminal."""

    name: str
    opened: int  # the number of the latest answer when it opened


class Controller:
    """Keeps a session in step with a store of answers, which any number of windows may share.

    Every answer goes to the store first, and reaches the session through `refresh`. The seed
    breaks ties; it has a fixed default so that a restart shows the same list.
    """

    def __init__(
        self, recommender: Recommender, store: AnswerStore, seed: int = 0, thumbs: bool = False
    ):
        self.dataset, self.catalogue = recommender.dataset, recommender.catalogue
        self.scale, self.store, self._recommender = recommender.scale, store, recommender
        self.session, self.wording = recommender.session(seed), Wording(self.dataset, thumbs)
        self._revision: object = None
        self.refresh()

    def refresh(self) -> None:
        """Read the store again if it has changed, and give the session its answers."""
        if (revision := self.store.revision()) == self._revision:
            return
        log = self.store.log()
        self.latest, self._revision = latest_answers(log), revision
        self.session.reset({a.item: a.rating for a in self.latest.values() if a.state != "removed"})
        self.imports: dict[int, list[Answer]] = {}  # the ratings of each that can be undone
        for answer in log:
            if answer.batch is not None and not answer.undone:
                self.imports.setdefault(answer.batch, []).append(answer)

    def open_window(self) -> Window:
        """A name for a new tab or terminal, under which its answers are saved."""
        return Window(secrets.token_hex(6), max((a.number for a in self.store.log()), default=0))

    # What is shown

    @property
    def has_ratings(self) -> bool:
        """Whether this person or anyone in the data has rated anything."""
        return bool(len(self.dataset.ratings) or self.items("rated"))

    def items(self, state: str) -> list[str]:
        """The items whose latest answer is of this kind, oldest first."""
        return [item for item, answer in self.latest.items() if answer.state == state]

    def question(self) -> ItemView | None:
        """The item to ask about, until it is answered. None when there are no more."""
        offered = self.session.offered or self.session.suggest(1)
        return self.view(offered[0]) if offered else None

    def recommendations(
        self, count: int, tags: Sequence[str] = (), years: Years = ANY_YEAR
    ) -> list[ItemView]:
        """The best items that are not dismissed. Without any ratings there is no order, so none."""
        among = self.catalogue.select(tags, years) if tags or years != ANY_YEAR else None
        dismissed = set(self.items("dismissed"))
        best = self.session.recommend(count + len(dismissed), among) if self.has_ratings else []
        return self._explained([item for item in best if item not in dismissed][:count])

    def search(self, text: str) -> list[ItemView]:
        return self.views(self._recommender.search(text, MATCHES_SHOWN))

    def history(self, count: int, text: str = "", state: str = "rated") -> list[ItemView]:
        """The person's answers of one kind: the newest first, or those that match the text."""
        items = self.items(state)[::-1]
        if text.strip():
            items = self.catalogue.search(text, count, among=items)
        return self.views(items[:count])

    def views(self, items: Iterable[str]) -> list[ItemView]:
        """These items without predictions or reasons, which cost more."""
        return [ItemView.of(self.dataset, item, self.latest.get(item)) for item in items]

    def view(self, item: str) -> ItemView:
        """The item with its prediction and reasons."""
        return self._explained([item])[0]

    def undoable(self, window: Window) -> Answer | None:
        """The latest answer that the window gave itself, or that was there when it opened."""
        for answer in reversed(self.latest.values()):
            if answer.window == window.name or answer.number <= window.opened:
                return answer
        return None

    # What can be done

    def answer(
        self, item: str, said: float | State, version: int, window: Window, batch: int | None = None
    ) -> None:
        """Save a rating or another answer, given to a view of the item that had this `version`.

        A rating that settles a doubtful row has its import's `batch`, and is undone with it.
        """
        if not isinstance(said, str):
            self.scale.check_entered(said)
        with self._unless_changed(item, version, window):
            self.store.append(item, said, window.name, batch)

    def undo(self, item: str, number: int, window: Window) -> ItemView:
        """Take back the answer with this number, if it is still the latest about its item."""
        with self._unless_changed(item, number, window):
            self.store.undo(number)
        return self.view(item)

    def import_ratings(
        self, ratings: Mapping[str, float], window: Window, overwrite: bool = False
    ) -> Merge:
        result = merge(self.store, ratings, window.name, overwrite)
        self.refresh()
        return result

    def undo_import(self, batch: int) -> None:
        """Take back all the ratings of an import, so that those it replaced count again."""
        with self.store.transaction():
            self.store.undo_batch(batch)
        self.refresh()

    @contextmanager
    def _unless_changed(self, item: str, version: int, window: Window) -> Iterator[None]:
        """A transaction that fails unless the item still has this version (optimistic locking)."""
        title = self.catalogue.label(item)
        with self.store.transaction():
            self.refresh()
            now = self.latest.get(item)
            if (now.number if now else 0) != version:
                change = f"is now {self.wording.answer(now)}" if now else "had its answer undone"
                elsewhere = now and now.number > version and now.window != window.name
                where = ", in another window" if elsewhere else ""
                raise ConflictError(f"Nothing was changed: {title} {change}{where}.")
            yield
        self.refresh()

    def _explained(self, items: list[str]) -> list[ItemView]:
        predicted = self.session.predict(items).tolist()
        whys = [""] * len(items)
        if self.has_ratings:
            whys = self.session.explain_all(items, thumbs=self.wording.thumbs)
        parts = zip(self.views(items), predicted, whys, strict=True)
        return [replace(view, predicted=rating, why=why) for view, rating, why in parts]

"""A person at the recommender: what the terminal and the page both show and do."""

import secrets
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.answers import Answer, Changes, State, standing
from sagrs.recommend.cards import Card, Taste, card_of, tastes_of
from sagrs.recommend.recommender import Recommender
from sagrs.recommend.saved import SavedAnswers
from sagrs.recommend.session import Session


class Stale(InputError):
    """Another window has answered about this item since it was shown."""


class Window(NamedTuple):
    """A tab or a terminal."""

    name: str
    opened: int  # the number of the latest answer at that time


class Sitting:
    """The saved answers are the only state, so any number of windows may share them."""

    def __init__(self, recommender: Recommender, saved: SavedAnswers, seed: int | None = None):
        self.dataset, self.catalogue = recommender.dataset, recommender.catalogue
        self.name, self.scale, self.saved = recommender.dataset.name, recommender.scale, saved
        self._recommender = recommender
        self._seed = int(np.random.default_rng().integers(2**32)) if seed is None else seed
        self._log: list[Answer] = []
        self.session: Session
        self._follow(saved.log())

    def refresh(self) -> None:
        """Catch up with the saved answers."""
        if (log := self.saved.log()) != self._log:
            self._follow(log)

    def open_window(self) -> Window:
        return Window(secrets.token_hex(6), self._log[-1].number if self._log else 0)

    # What is shown

    def question(self) -> Card | None:
        """The item to ask about, until it is answered. None when there are no more."""
        offered = self.session.offered or self.session.suggest(1)
        return self.card(offered[0]) if offered else None

    def watch_next(
        self,
        count: int,
        tags: Sequence[str] = (),
        years: tuple[int | None, int | None] = (None, None),
    ) -> list[Card]:
        """Empty while nobody has rated anything, since any order would be chance."""
        among = self.catalogue.select(tags, years) if tags or years != (None, None) else None
        best = self.session.recommend(count + len(self.dismissed), among) if self.informed else []
        dismissed = set(self.dismissed)
        return self._explained([item for item in best if item not in dismissed][:count])

    def search(self, text: str, count: int) -> list[Card]:
        return self.cards(self._recommender.search(text, count))

    def history(self, count: int, text: str = "", state: State = "rated") -> list[Card]:
        """Their answers of one kind: the newest first, or those that fit the text."""
        items = self._items(state)[::-1]
        if text.strip():
            items = self.catalogue.search(text, count, among=items)
        return self.cards(items[:count])

    def taste(self, count: int | None = None) -> list[Taste]:
        return tastes_of(self.session, count)

    def cards(self, items: Iterable[str]) -> list[Card]:
        """Without predictions or reasons, which cost more."""
        return [card_of(self.catalogue, item, self._standing.get(item)) for item in items]

    def card(self, item: str) -> Card:
        return self._explained([item])[0]

    def undoable(self, window: Window) -> Answer | None:
        """The window's own latest answer or, failing that, the latest from before it opened."""
        for answer in reversed(self._standing.values()):
            if answer.window == window.name or answer.number <= window.opened:
                return answer
        return None

    def describe(self, answer: Answer) -> str:
        """'rated 4', 'not seen' and the like."""
        if answer.rating is None:
            return self.catalogue.wording.skipped if answer.state == "skipped" else answer.state
        if self.scale.is_thumbs:
            return "liked" if answer.rating >= self.scale.middle else "disliked"
        return f"rated {answer.rating:g}"

    # What is done

    def answer(self, item: str, said: float | State, seen: int, window: Window) -> None:
        """Save a rating or another answer, unless the card, which had `seen`, is out of date."""
        if not isinstance(said, str):
            self.scale.check_offered(said)
        with self._unchanged(item, seen):
            if isinstance(said, str):
                self.saved.append(item, None, said, window.name)
            else:
                self.saved.append(item, said, "rated", window.name)

    def undo(self, item: str, number: int) -> Card:
        """Take back that answer, if it is still the latest about its item."""
        with self._unchanged(item, number):
            self.saved.strike([number])
        return self.card(item)

    def bring(
        self, ratings: Mapping[str, float], window: Window, overrule: bool = False
    ) -> tuple[int, Changes]:
        brought = self.saved.bring(ratings, window.name, overrule)
        self.refresh()
        return brought

    def unbring(self, batch: int) -> None:
        self.saved.unbring(batch)
        self.refresh()

    @contextmanager
    def _unchanged(self, item: str, seen: int) -> Iterator[None]:
        title = self.catalogue.label(item)
        try:
            with self.saved.writing() as log:
                now = standing(log).get(item)
                if (now.number if now else 0) != seen:
                    news = f"is now {self.describe(now)}" if now else "had its answer undone"
                    raise Stale(f"Nothing was changed: {title} {news}, in another window.")
                yield
        finally:
            self.refresh()

    def _follow(self, log: list[Answer]) -> None:
        news = standing(log[len(self._log) :])
        if not self._log or log[: len(self._log)] != self._log:  # more than new answers
            self.session, news = self._recommender.session(self._seed), standing(log)
        self._log, self._standing = log, standing(log)
        for item in self.session.offered:
            self.session.forget(item)
        for item, answer in news.items():
            if answer.state == "removed":
                self.session.forget(item)
            elif answer.rating is None:
                self.session.skip(item)
            else:
                self.session.rate(item, answer.rating)
        self.ratings = self.session.ratings
        self.skipped, self.dismissed = self._items("skipped"), self._items("dismissed")
        self.informed = bool(self.ratings or len(self.dataset.ratings))

    def _items(self, state: State) -> list[str]:
        return [item for item, answer in self._standing.items() if answer.state == state]

    def _explained(self, items: list[str]) -> list[Card]:
        predicted = self.session.predict(items).tolist()
        whys = self.session.explain_all(items) if self.informed else [""] * len(items)
        parts = zip(self.cards(items), predicted, whys, strict=True)
        return [replace(card, predicted=rating, why=why) for card, rating, why in parts]

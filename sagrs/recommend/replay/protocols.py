"""Three ways to replay one person, whose recorded ratings stand in for their answers."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Scale

KNOWN_AT_FIRST = 5
CANDIDATES_PER_PICK = 5


class Conversation(Protocol):
    """The part of a Session that a baseline has too."""

    def suggest(self, n: int = 1, among: Iterable[str] | None = None) -> list[str]: ...
    def rate(self, item: str, rating: float) -> None: ...
    def skip(self, item: str) -> None: ...
    def predict(self, items: Iterable[str]) -> Array: ...


def discovery(session: Conversation, ratings: dict[str, float], scale: Scale, rounds: int) -> Array:
    """Hits so far, after each suggestion from the whole catalogue. An unrated item is skipped."""
    hits = np.zeros(rounds)
    for turn in range(rounds):
        for item in session.suggest(1):
            if item in ratings:
                session.rate(item, ratings[item])
                hits[turn] = ratings[item] >= scale.liked
            else:
                session.skip(item)
    return hits.cumsum()


def ranking(session: Conversation, ratings: dict[str, float], picks: int) -> float:
    """The mean rating of the first picks among the items that the person rated."""
    total = 0.0
    for _ in range(picks):
        (item,) = session.suggest(1, among=ratings)
        session.rate(item, ratings[item])
        total += ratings[item]
    return total / picks


def cold_start(session: Conversation, ratings: dict[str, float], scale: Scale, last: int) -> Array:
    """The mean absolute error on their last ratings, given the first: as predicted, and rounded."""
    items = list(ratings)
    for item in items[:KNOWN_AT_FIRST]:
        session.rate(item, ratings[item])
    predicted, given = session.predict(items[-last:]), [ratings[item] for item in items[-last:]]
    rounded = scale.low + scale.step * np.floor((predicted - scale.low) / scale.step + 0.5)
    return np.asarray(np.abs(np.array([predicted, rounded]) - given).mean(axis=1))

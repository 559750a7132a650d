"""Three ways to replay one person, whose recorded ratings stand in for their answers."""

from collections.abc import Iterable
from typing import Protocol

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Scale

KNOWN_AT_FIRST = 5
CANDIDATES_PER_PICK = 5

History = dict[str, float]  # ratings by item, oldest first


class SessionLike(Protocol):
    """The part of a Session that a baseline has too."""

    def suggest(self, n: int = 1, among: Iterable[str] | None = None) -> list[str]: ...
    def rate(self, item: str, rating: float) -> None: ...
    def skip(self, item: str) -> None: ...
    def predict(self, items: Iterable[str]) -> Array: ...


def ratings_needed(length: int) -> dict[str, int]:
    """How many ratings a person must have to take part in each protocol."""
    return {
        "discovery": 1,
        "ranking": CANDIDATES_PER_PICK * length,
        "cold start": KNOWN_AT_FIRST + length,
    }


def discovery(session: SessionLike, ratings: History, scale: Scale, length: int) -> Array:
    """Hits so far, over 2 × `length` suggestions from the whole catalogue. Unrated is unseen."""
    hits = np.zeros(2 * length)
    for turn in range(len(hits)):
        for item in session.suggest(1):
            if item in ratings:
                session.rate(item, ratings[item])
                hits[turn] = ratings[item] >= scale.liked
            else:
                session.skip(item)
    return hits.cumsum()


def ranking(session: SessionLike, ratings: History, scale: Scale, length: int) -> Array:
    """The mean rating of the first picks among the items that the person rated."""
    given = []
    for _ in range(length):
        (item,) = session.suggest(1, among=ratings)
        session.rate(item, ratings[item])
        given.append(ratings[item])
    return np.asarray(np.mean(given))


def cold_start(session: SessionLike, ratings: History, scale: Scale, length: int) -> Array:
    """The mean absolute error on their last ratings, given the first: as predicted, and rounded."""
    first, last = list(ratings)[:KNOWN_AT_FIRST], list(ratings)[-length:]
    for item in first:
        session.rate(item, ratings[item])
    predicted, given = session.predict(last), [ratings[item] for item in last]
    return np.asarray(np.abs(np.array([predicted, scale.rounded(predicted)]) - given).mean(axis=1))

"""Replays people whom the methods have never seen: each fifth is held out in turn.

A person's recorded ratings stand in for their answers, in three protocols.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.errors import InputError, require_whole
from sagrs.recommend.data import Dataset, Ratings, Scale
from sagrs.recommend.recommender import Recommender
from sagrs.recommend.replay.baselines import Baseline, BaselineSession, Ease, MostLiked
from sagrs.recommend.session import Session

FOLDS = 5
KNOWN_AT_FIRST = 5
CANDIDATES_PER_PICK = 5
EASE_PENALTIES = (200, 500, 1500)

History = dict[str, float]  # ratings by item, oldest first
SessionLike = Session | BaselineSession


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


_PROTOCOLS = {"discovery": discovery, "ranking": ranking, "cold start": cold_start}
_ALL = tuple(_PROTOCOLS)


@dataclass(frozen=True)
class Figures:
    """One method's means. None where it takes no part, or nobody has ratings enough."""

    hits: dict[int, float]  # by the number of suggestions
    ranking: float | None
    cold_start_mae: float | None
    rounded_mae: float | None


@dataclass(frozen=True)
class Replay:
    """What `replay` measured."""

    methods: dict[str, Figures]
    people: dict[str, int]  # how many each protocol replayed


def replay(
    dataset: Dataset,
    *,
    surrogate: Any = None,
    people: int = 1000,
    length: int = 20,
    split: int | None = None,
    seed: int = 0,
    progress: Callable[[int, int], None] | None = None,
) -> Replay:
    """Run discovery, ranking and cold start for the recommender and its baselines.

    Args:
        surrogate: the plugin that learns from attributes alone, in place of the built-in model.
        people: the most to replay. Everyone else's ratings are still learned from.
        length: the picks in ranking and the ratings predicted in cold start. Discovery makes twice
            as many suggestions.
        split: the seed of random folds. By default they go by user id modulo 5.
        seed: chooses the people, and breaks ties between items.
        progress: called with the number of people done, and the number in all.
    """
    ratings = dataset.ratings
    if (users := len(ratings.user_ids)) < FOLDS:
        raise InputError(f"a replay needs ratings by {FOLDS} people or more, and there are {users}")
    require_whole(1, people=people)
    require_whole(2, length=length)
    rng = np.random.default_rng(seed)
    folds, chosen = _folds(ratings, split), np.sort(rng.permutation(users)[:people])
    results: dict[str, dict[str, list[Any]]] = defaultdict(lambda: defaultdict(list))
    min_ratings = {
        "discovery": 1,
        "ranking": CANDIDATES_PER_PICK * length,
        "cold start": KNOWN_AT_FIRST + length,
    }
    done = 0
    for fold in np.unique(folds[chosen]):
        others = replace(dataset, ratings=ratings.where(folds[ratings.users] != fold))
        methods = list(_methods(others, surrogate))
        for user in chosen[folds[chosen] == fold]:
            theirs, own_seed = dataset.ratings_of(ratings.user_ids[user]), int(rng.integers(2**32))
            for name, method, parts in methods:
                for part in parts:
                    if len(theirs) >= min_ratings[part]:
                        run, session = _PROTOCOLS[part], method.session(own_seed)
                        results[name][part].append(run(session, theirs, ratings.scale, length))
            if progress:
                progress(done := done + 1, len(chosen))
    figures = {name: _figures(parts, length) for name, parts in results.items()}
    # EASE alone is tuned on the results: it is reported with the best of its penalties.
    eases = [figures.pop(f"EASE {penalty}") for penalty in EASE_PENALTIES]
    figures["EASE"] = max(eases, key=lambda ease: ease.hits[2 * length])
    return Replay(figures, {part: len(results["sagrs"][part]) for part in _ALL})


def _folds(ratings: Ratings, split: int | None) -> Indices:
    count = len(ratings.user_ids)
    if split is not None:
        return np.random.default_rng(split).permutation(count) % FOLDS
    if all(user.isdecimal() for user in ratings.user_ids):
        folds = np.array([int(user) % FOLDS for user in ratings.user_ids])
        if len(np.unique(folds)) == FOLDS:  # not so if the ids are 10, 20, 30
            return folds
    return np.arange(count) % FOLDS


def _methods(others: Dataset, surrogate: Any) -> Iterator[tuple[str, Any, tuple[str, ...]]]:
    """Each method's name, the method, and the protocols that it takes part in."""
    yield "sagrs", Recommender(others, cache=False), _ALL
    bare = replace(others, ratings=Ratings.none(others.scale))
    yield "attributes alone", Recommender(bare, surrogate), _ALL
    yield "most liked", MostLiked(others), _ALL
    yield "random", Baseline(others), _ALL[:2]
    for penalty in EASE_PENALTIES:
        yield f"EASE {penalty}", Ease(others, penalty), _ALL[:1]


def _figures(parts: dict[str, list[Any]], length: int) -> Figures:
    means = {part: np.mean(results, axis=0).tolist() for part, results in parts.items() if results}
    hits = {turn: means["discovery"][turn - 1] for turn in (length // 2, length, 2 * length)}
    return Figures(hits, means.get("ranking"), *means.get("cold start", (None, None)))

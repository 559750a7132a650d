"""Which ratings a model is fitted to, and which it is judged on."""

from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.errors import InputError, require_whole
from sagrs.recommend.data import Ratings

_RECENT = slice(-20, None)  # the ratings of a person on which a cluster's weights are judged


@dataclass(frozen=True)
class Split:
    """The ratings for fitting, for scoring, and for the items' general ratings."""

    training: Ratings
    tests: dict[str, Ratings]  # "user", and for a cluster "cluster" and "outsider"
    others: Ratings  # by the people who have no part in the above
    cluster: tuple[str, ...] = ()
    outsider: str | None = None  # the most similar user left out of the cluster


def split_ratings(
    ratings: Ratings, user: int, held_out: float, first: int | None, neighbours: int | None
) -> Split:
    """Train on the user's earlier ratings or, given `first` or `neighbours`, on a cluster's.

    The cluster is the `neighbours` people most like the user in the user's `first` ratings.
    """
    if first is None and neighbours is None:
        training, test = _hold_out(ratings.by(user), held_out)
        return Split(training, {"user": test}, ratings.where(ratings.users != user))
    first, neighbours = 3 if first is None else first, 10 if neighbours is None else neighbours
    name, count = ratings.user_ids[user], len(ratings.by(user))
    require_whole(1, first=first, neighbours=neighbours)
    if first > count:
        raise InputError(f"first is {first}, but user {name} has only {count} ratings")
    similar = most_similar(ratings, user, first)[: neighbours + 1]
    if len(similar) < neighbours:
        raise InputError(
            f"only {len(similar)} others rated any of user {name}'s first {first} items; "
            "lower neighbours or raise first"
        )
    members = similar[:neighbours]
    training, test = _hold_out(ratings.where(np.isin(ratings.users, members)), held_out)
    tests = {"user": ratings.by(user).where(slice(first, None)).where(_RECENT), "cluster": test}
    outsider = None
    if len(similar) > neighbours:
        outsider = ratings.user_ids[similar[-1]]
        tests["outsider"] = ratings.by(similar[-1]).where(_RECENT)
    others = ratings.where(~np.isin(ratings.users, [user, *similar]))
    return Split(training, tests, others, tuple(ratings.user_ids[at] for at in members), outsider)


def most_similar(ratings: Ratings, user: int, first: int) -> Indices:
    """The other users who rated any of this user's first items, as positions, most similar first.

    They go by how many of those items they rated, then by Pearson correlation on them (0 where it
    is undefined), then by mean absolute difference, then by their order in the data.
    """
    known = ratings.by(user).where(slice(first))
    shared = ratings.where(np.isin(ratings.items, known.items) & (ratings.users != user))
    order = known.items.argsort()
    mine = known.values[order[known.items.searchsorted(shared.items, sorter=order)]]
    others, whose, counts = np.unique(shared.users, return_inverse=True, return_counts=True)

    def mean(values: Array) -> Array:
        return np.asarray(np.bincount(whose, values) / counts)

    x, y = mine - mean(mine)[whose], shared.values - mean(shared.values)[whose]
    spread = np.sqrt(mean(x * x) * mean(y * y))
    pearson = np.divide(mean(x * y), spread, out=np.zeros(len(others)), where=spread > 1e-12)
    distance = mean(abs(mine - shared.values))
    # Rounding makes ties of what differs only by arithmetic.
    return others[np.lexsort((distance.round(9), -pearson.round(9), -counts))].astype(np.intp)


def _hold_out(ratings: Ratings, share: float) -> tuple[Ratings, Ratings]:
    """Each user's earlier ratings, and the last `share` of them, rounded up."""
    if not 0 <= share < 1:
        raise InputError(f"held_out must be at least 0 and below 1, not {share}")
    starts, ends = ratings.starts[ratings.users], ratings.starts[ratings.users + 1]
    cuts = np.maximum(ends - np.ceil(np.round(share * (ends - starts), 9)), starts + 1)
    earlier = np.arange(len(ratings)) < cuts
    return ratings.where(earlier), ratings.where(~earlier)

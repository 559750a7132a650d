"""People's ratings, and the dataset that joins them to a catalogue."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.recommend.data.catalogue import Catalogue, Id
from sagrs.recommend.data.scale import Scale

Said = TypeVar("Said")

_MIN_LIKES = 30  # fewer ratings may all be good by chance


@dataclass(frozen=True, eq=False)
class Ratings:
    """Ratings in parallel arrays, ordered by user, then time, then item."""

    user_ids: tuple[str, ...]
    users: NDArray[np.int32]  # positions in user_ids
    items: NDArray[np.int32]  # rows of the catalogue
    values: Array
    times: Array  # seconds since 1970; the row's number where the data has no times
    scale: Scale

    @classmethod
    def none(cls, scale: Scale) -> "Ratings":
        nobody, nothing = np.empty(0, np.int32), np.empty(0)
        return cls((), nobody, nobody, nothing, nothing, scale)

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{len(self):,} ratings by {len(self.user_ids):,} people, from {self.scale}>"

    def where(self, keep: Mask | Indices | slice) -> "Ratings":
        """Some of the ratings. Users keep their positions, even those left with none."""
        users, items, values = self.users[keep], self.items[keep], self.values[keep]
        return Ratings(self.user_ids, users, items, values, self.times[keep], self.scale)

    def user(self, user: Id) -> int:
        """A user's position."""
        if str(user) not in self._positions:
            raise InputError(f"the ratings have no user with the id {str(user)!r}")
        return self._positions[str(user)]

    def by(self, position: int) -> "Ratings":
        """The ratings of the user at this position, oldest first."""
        return self.where(slice(self.starts[position], self.starts[position + 1]))

    def matrix(self, values: Array, items: int) -> csr_array:
        """A value for each rating, in a row for each user who has rated anything."""
        starts = np.unique(self.starts).astype(np.int32)
        return csr_array((values, self.items, starts), (len(starts) - 1, items), copy=True)

    def shrunk_means(self, items: int, weight: float) -> Array:
        """Each item's mean rating, as if `weight` more people had given it the overall mean."""
        overall = self.values.mean() if len(self) else 0.0
        totals = np.bincount(self.items, self.values, items) + weight * overall
        return np.asarray(totals / (np.bincount(self.items, minlength=items) + weight))

    @cached_property
    def only_likes(self) -> bool:
        """Whether these are implicit feedback, such as purchases: all good, or all the same."""
        enough = len(self) >= (1 if self.scale.is_thumbs else _MIN_LIKES)
        return enough and bool(self.values.min() >= self.scale.liked or np.ptp(self.values) == 0)

    @cached_property
    def starts(self) -> Indices:
        """Where each user's ratings start, and at last where they all end."""
        return np.searchsorted(self.users, np.arange(len(self.user_ids) + 1))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {user: position for position, user in enumerate(self.user_ids)}


@dataclass(frozen=True)
class Dataset:
    """A catalogue, and people's ratings of its items."""

    name: str
    catalogue: Catalogue
    ratings: Ratings  # empty for a bare catalogue

    @property
    def scale(self) -> Scale:
        return self.ratings.scale

    def ratings_of(self, user: Id) -> dict[str, float]:
        """One user's ratings by item id, oldest first."""
        theirs = self.ratings.by(self.ratings.user(user))
        return dict(zip(self.catalogue.ids_at(theirs.items), theirs.values.tolist(), strict=True))

    @cached_property
    def counts(self) -> Indices:
        """How many ratings each item has."""
        return np.bincount(self.ratings.items, minlength=len(self.catalogue))

    @cached_property
    def means(self) -> Array:
        """Each item's mean rating; 0 where it has none."""
        totals = np.bincount(self.ratings.items, self.ratings.values, len(self.catalogue))
        return totals / np.maximum(self.counts, 1)

    @cached_property
    def thumbs_up(self) -> Indices:
        """How many of each item's ratings count as a thumb up."""
        up = self.ratings.values > self.scale.neutral
        return np.bincount(self.ratings.items[up], minlength=len(self.catalogue))

    @cached_property
    def overall_mean(self) -> float:
        return float(self.ratings.values.mean()) if len(self.ratings) else self.scale.middle


def latest_of_each(log: Iterable[tuple[str, Said]]) -> dict[str, Said]:
    """What was last said of each item, in the order in which those last things were said."""
    latest: dict[str, Said] = {}
    for item, said in log:
        latest.pop(item, None)
        latest[item] = said
    return latest

"""A catalogue of items, and what people thought of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.recommend.data.scale import Scale
from sagrs.recommend.data.titles import TitleIndex

Id = str | int
RELEASE_DATE = "release date"  # the name of that attribute


@dataclass(frozen=True, eq=False)
class Catalogue:
    """Items. Everywhere else an item is its row here."""

    ids: tuple[str, ...]
    titles: tuple[str, ...]
    attribute_names: tuple[str, ...]
    attributes: Array  # (items, attributes) in [0, 1]: flags, and numbers scaled to their range
    released: NDArray[np.datetime64]  # days; NaT where not known

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"<Catalogue of {len(self):,} items with {len(self.attribute_names)} attributes>"

    def row(self, item: Id) -> int:
        try:
            return self._rows[str(item)]
        except KeyError:
            raise InputError(f"the catalogue has no item with the id {str(item)!r}") from None

    def rows(self, items: Iterable[Id]) -> Indices:
        if isinstance(items, str | int | np.integer):
            items = [items]
        return np.array([self.row(item) for item in items], dtype=np.intp)

    def title(self, item: Id) -> str:
        return self.titles[self.row(item)]

    def tags(self, item: Id) -> list[str]:
        """The yes-or-no attributes that an item has, such as a film's genres."""
        held = self.flags & (self.attributes[self.row(item)] == 1)
        return [self.attribute_names[column] for column in np.flatnonzero(held)]

    def search(self, text: str, limit: int = 10, fame: Indices | None = None) -> list[str]:
        """The ids of the titles that have these words. `fame` orders those that match equally."""
        fame = np.zeros(len(self), np.intp) if fame is None else fame
        return [self.ids[row] for row in self._index.find(text, fame)[:limit]]

    @cached_property
    def flags(self) -> Mask:
        """Which attributes are yes-or-no."""
        return np.asarray(((self.attributes == 0) | (self.attributes == 1)).all(axis=0))

    @cached_property
    def _index(self) -> TitleIndex:
        return TitleIndex(self.titles)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return {item: row for row, item in enumerate(self.ids)}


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
        return replace(
            self,
            users=self.users[keep],
            items=self.items[keep],
            values=self.values[keep],
            times=self.times[keep],
        )

    def user(self, user: Id) -> int:
        """A user's position."""
        try:
            return self._positions[str(user)]
        except KeyError:
            raise InputError(f"the ratings have no user with the id {str(user)!r}") from None

    def by(self, position: int) -> "Ratings":
        """The ratings of the user at this position, oldest first."""
        return self.where(slice(self.starts[position], self.starts[position + 1]))

    def matrix(self, values: Array, items: int) -> csr_array:
        """A value for each rating, in a row for each user who has rated anything."""
        starts = np.unique(self.starts).astype(np.int32)
        return csr_array((values, self.items, starts), (len(starts) - 1, items), copy=True)

    @cached_property
    def starts(self) -> Indices:
        """Where each user's ratings start, and at last where they all end."""
        return np.searchsorted(self.users, np.arange(len(self.user_ids) + 1))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {user: position for position, user in enumerate(self.user_ids)}


@dataclass(frozen=True)
class Dataset:
    name: str
    catalogue: Catalogue
    ratings: Ratings  # empty for a bare catalogue

    def ratings_of(self, user: Id) -> dict[str, float]:
        """One user's ratings by item id, oldest first."""
        theirs = self.ratings.by(self.ratings.user(user))
        ids = [self.catalogue.ids[row] for row in theirs.items]
        return dict(zip(ids, theirs.values.tolist(), strict=True))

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
    def overall_mean(self) -> float:
        return float(self.ratings.values.mean()) if len(self.ratings) else self.ratings.scale.middle

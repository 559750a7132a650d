"""A catalogue of items, and what people thought of them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError

Id = str | int


@dataclass(frozen=True)
class Scale:
    """The ratings that can be given. Thumbs are a scale with a single step."""

    low: float = 1.0
    high: float = 5.0
    step: float = 1.0

    @classmethod
    def of(cls, values: Array) -> "Scale":
        """The scale on which these ratings were given."""
        levels = np.unique(values)
        if len(levels) < 2:
            return cls(min(0.0, *levels), max(1.0, *levels)) if len(levels) else cls()
        return cls(float(levels[0]), float(levels[-1]), round(float(np.diff(levels).min()), 9))

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def liked(self) -> float:
        """The lowest rating that is a hit: four stars of five."""
        return self.low + 0.75 * self.span

    def thumb(self, up: bool) -> float:
        """The rating that a thumb stands for."""
        return self.high if up else self.low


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
        if isinstance(items, str | int):
            items = [items]
        return np.array([self.row(item) for item in items], dtype=np.intp)

    def title(self, item: Id) -> str:
        return self.titles[self.row(item)]

    def tags(self, item: Id) -> list[str]:
        """The yes-or-no attributes that an item has, such as a film's genres."""
        held = self.flags & (self.attributes[self.row(item)] == 1)
        return [self.attribute_names[column] for column in np.flatnonzero(held)]

    @cached_property
    def flags(self) -> Mask:
        """Which attributes are yes-or-no."""
        return np.asarray(((self.attributes == 0) | (self.attributes == 1)).all(axis=0))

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

    def __len__(self) -> int:
        return len(self.values)

    def __repr__(self) -> str:
        return f"<{len(self):,} ratings by {len(self.user_ids):,} people on {self.scale}>"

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

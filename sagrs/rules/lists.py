"""A column of permutations or subsets, in a form that a rule can compute with at once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from sagrs.arrays import Array


@dataclass(frozen=True)
class Lists:
    """n lists of distinct items."""

    items: Sequence[Any]
    positions: Array  # (n, items): each item's index in each list, or NaN if it is not in it

    @classmethod
    def of(cls, lists: Sequence[Sequence[Any]]) -> Self:
        indices = [{item: index for index, item in enumerate(each)} for each in lists]
        items = list({item: None for each in lists for item in each})
        positions = [[own.get(item, np.nan) for item in items] for own in indices]
        return cls(items, np.array(positions, dtype=float).reshape(len(lists), len(items)))

    def lengths(self) -> Array:
        return np.asarray(np.isfinite(self.positions).sum(axis=1), dtype=float)

    def index(self, item: Any) -> Array:
        """The index in each list, or NaN, of one item or of an array with one for each list."""
        found = np.full(len(self.positions), np.nan)
        for one in set(item.tolist()) if isinstance(item, np.ndarray) else [item]:
            if one in self.items:
                found = np.where(item == one, self.positions[:, self.items.index(one)], found)
        return found

    def at(self, index: int) -> list[Any]:
        """The item at an index of each list, or None where the list is too short."""
        wanted = index + (index < 0) * self.lengths()
        rows, columns = np.nonzero(self.positions == wanted[:, None])
        found = dict(zip(rows.tolist(), columns.tolist(), strict=True))
        return [self.items[found[row]] if row in found else None for row in range(len(wanted))]

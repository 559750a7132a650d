"""Some of a list of items."""

import itertools
import math
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask, objects
from sagrs.errors import InputError
from sagrs.rules import Lists
from sagrs.space.variables.item_list import ItemList


class Subset(ItemList):
    """Some of `items`. The objective gets a list of them, in their given order.

    An item's coordinate is 1 if it is taken, and else 0.

    Args:
        items: distinct objects, or a number n for range(n).
        size: how many: a number, or (fewest, most). By default any number, 0 included.
        when: a rule on other variables. Where it is false, this one is left out of the setting.
    """

    family = "a subset"

    def __init__(
        self,
        items: Iterable[Any] | int,
        size: int | Sequence[int] | None = None,
        *,
        when: str | None = None,
    ):
        super().__init__(items, when=when)
        self._sizes = size

    def prepare(self) -> None:
        super().prepare()
        sizes: Any = (0, self.dim) if self._sizes is None else self._sizes
        sizes = list(sizes) if np.iterable(sizes) else [sizes, sizes]
        whole = len(sizes) == 2 and all(isinstance(size, Integral) for size in sizes)
        if not whole or not 0 <= sizes[0] <= min(sizes[1], self.dim):
            raise InputError(
                f"size must be a number from 0 to {self.dim}, or (fewest, most); not {self._sizes}"
            )
        self.fewest, self.most = int(sizes[0]), min(int(sizes[1]), self.dim)
        self._sizes = [self.fewest, self.most]
        self.size = sum(math.comb(self.dim, n) for n in range(self.fewest, self.most + 1))
        self.steps = self.widths = np.ones(self.dim)

    def categorical(self) -> Mask:
        return np.ones(self.dim, dtype=bool)

    def when_absent(self) -> Array:
        return np.zeros(self.dim)

    def clean(self, value: Any) -> list[Any]:
        return self._value(sorted(self._indices(value)))

    def fits(self, units: Array) -> Mask:
        sizes = (units > 0.5).sum(axis=1)
        return np.asarray((self.fewest <= sizes) & (sizes <= self.most))

    def encode(self, values: Sequence[Any]) -> Array:
        units = np.zeros((len(values), self.dim))
        for row, value in enumerate(values):
            taken: Any = [self._items.index(item) for item in value]
            if None in taken:
                units[row] = np.nan
            else:
                units[row, taken] = 1
        return units

    def decode(self, units: Array) -> NDArray[Any]:
        return objects([self._value(np.flatnonzero(row).tolist()) for row in self.snap(units)])

    def snap(self, units: Array) -> Array:
        return _highest(units, (units > 0.5).sum(axis=1).clip(self.fewest, self.most))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Each size is as likely as any other, or small subsets would never be drawn."""
        sizes = rng.integers(self.fewest, self.most + 1, count)
        return _highest(rng.random((count, self.dim)), sizes)

    def operand(self, units: Array, part: str | None) -> Lists:
        taken = self.snap(units)
        return Lists(self._items.labels, np.where(taken, taken.cumsum(axis=1) - 1, np.nan))

    def enumerate(self) -> Array:
        sizes, units = range(self.fewest, self.most + 1), np.zeros((self.size or 0, self.dim))
        subsets = (taken for n in sizes for taken in itertools.combinations(range(self.dim), n))
        for row, taken in enumerate(subsets):
            units[row, list(taken)] = 1
        return units

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"size": self._sizes}


def _highest(units: Array, sizes: Indices) -> Array:
    """1 for the `sizes` highest coordinates of each row, and 0 for the others."""
    ranks = (-units).argsort(axis=1, kind="stable").argsort(axis=1)
    return np.asarray(ranks < sizes[:, None], dtype=float)

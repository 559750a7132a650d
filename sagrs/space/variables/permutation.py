"""All of some items, in any order."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, objects
from sagrs.errors import InputError
from sagrs.rules import Lists
from sagrs.space.variables.item_list import ItemList


class Permutation(ItemList):
    """All of `items`, in some order. The objective gets a list.

    An item's coordinate is its position, scaled to [0, 1].

    Args:
        items: distinct objects, or a number n for range(n).
        when: a rule on other variables. Where it is false, this one is left out of the setting.
    """

    family = "a permutation"

    def prepare(self) -> None:
        super().prepare()
        if self.dim < 2:
            raise InputError("a permutation needs two or more items")
        self.size = math.factorial(self.dim)
        self.widths = np.full(self.dim, self.dim - 1.0)
        self.steps = 1 / self.widths

    def groups(self) -> Indices:
        return np.zeros(self.dim, dtype=int)

    def clean(self, value: Any) -> list[Any]:
        indices = self._indices(value)
        if missing := set(range(self.dim)) - set(indices):
            raise InputError(f"the order lacks {self._items.labels[min(missing)]!r}")
        return self._value(indices)

    def _units(self, orders: Any) -> Array:
        return _inverse(np.asarray(orders)) / (self.dim - 1)

    def encode(self, values: Sequence[Any]) -> Array:
        units = np.full((len(values), self.dim), np.nan)
        for row, value in enumerate(values):
            order = [self._items.index(item) for item in value]
            if len(order) == self.dim and None not in order:
                units[row] = self._units(order)
        return units

    def decode(self, units: Array) -> NDArray[Any]:
        return objects(list(map(self._value, units.argsort(axis=1, kind="stable").tolist())))

    def snap(self, units: Array) -> Array:
        return self._units(units.argsort(axis=1, kind="stable"))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.random((count, self.dim))

    def operand(self, units: Array, part: str | None) -> Lists:
        return Lists(self._items.labels, _inverse(units.argsort(axis=1, kind="stable")))

    def enumerate(self) -> Array:
        return self._units(list(itertools.permutations(range(self.dim))))


def _inverse(orders: Indices) -> Array:
    """Each item's position in each order."""
    positions = np.empty(orders.shape)
    np.put_along_axis(positions, orders, np.arange(orders.shape[-1]), axis=-1)
    return positions

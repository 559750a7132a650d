"""Variables whose value is a list of items: all of them in some order, or some of them."""

import csv
import itertools
import math
import reprlib
from abc import abstractmethod
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask, objects
from sagrs.errors import InputError
from sagrs.results.trial import Items
from sagrs.rules import Lists
from sagrs.space.variables.base import Variable, ranks
from sagrs.space.variables.labels import Labels
from sagrs.tables.cells import matcher

_DIALECTS = [(",", '"'), (",", "'"), (";", '"'), (" ", '"')]  # each a separator and a quote


class ItemList(Variable):
    """What `Permutation` and `Subset` share: a coordinate for each item, and a value as text."""

    def __init__(self, items: Iterable[Any] | int, *, when: str | None = None):
        self.items: Any = items
        self.when = when

    def prepare(self) -> None:
        given = range(int(self.items)) if isinstance(self.items, Integral) else self.items
        self._items = Labels(given, "item")
        if self._items.has_repeats:
            raise InputError("an item is listed twice; give each its own name")
        self.items = self._items.values
        self.dim = len(self.items)

    def _indices(self, value: Any) -> list[int]:
        """The places in `items` of a list that a user gave, or of its text."""
        if isinstance(value, str):
            value = self._read(value)
        if isinstance(value, Mapping) or not np.iterable(value):
            raise InputError(f"give a list of items, not {reprlib.repr(value)}")
        indices = [self._items.require(item) for item in value]
        if len(set(indices)) < len(indices):
            twice = Counter(indices).most_common(1)[0][0]
            raise InputError(f"the item {self._items.labels[twice]!r} is there twice")
        return indices

    def _read(self, text: str) -> list[Any]:
        """The items of `a, b`, and as people also write it: `a b`, `a; b` or `['a', 'b']`."""
        match, text = matcher(self._items.cells, what="item"), text.strip()
        inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "()", "{}") else text
        errors = []
        for listing, (separator, quote) in [(text, _DIALECTS[0]), *((inner, d) for d in _DIALECTS)]:
            lines = listing.splitlines()
            rows = csv.reader(lines, delimiter=separator, quotechar=quote, skipinitialspace=True)
            try:
                return [match(cell.strip()) for row in rows for cell in row if cell.strip()]
            except (InputError, csv.Error) as error:
                errors.append(error)
        raise InputError(str(errors[0]))

    def _value(self, indices: Iterable[int]) -> list[Any]:
        return Items(self.items[index] for index in indices)

    @abstractmethod
    def _units(self, indices: Any) -> Any:
        """The coordinates of the list that has these places in `items`."""

    def encode(self, values: Sequence[Any]) -> Array:
        units = np.empty((len(values), self.dim))
        for row, value in enumerate(values):
            indices = list(map(self._items.index, value))
            units[row] = np.nan if None in indices else self._units(indices)
        return units

    def listed(self, part: str | None) -> list[Any]:
        return self._items.labels

    def plain(self, value: Any) -> list[Any]:
        return [self._items.label(item) for item in value]

    def restore(self, plain: Any) -> list[Any]:
        return Items(map(self._items.restore, plain))

    def cell(self, plain: Any) -> str:
        # With the space, no spreadsheet takes 1,20 for a number.
        return ", ".join(_joined([self._items.cell(label)]) for label in plain) or "[]"

    def read_cell(self, text: str) -> str:
        """The cell of the value that a person wrote."""
        if not text:
            raise InputError("the list is missing; write [] for one with no items")
        return self.cell(self.plain(self.clean(text)))

    def argument(self, plain: Any) -> str:
        return _joined(plain)

    def describe(self) -> dict[str, Any]:
        return {"items": self._items.labels if hasattr(self, "_items") else self.items}


def _joined(labels: Sequence[Any]) -> str:
    """Labels between commas, in quotes if they hold one."""
    text = StringIO()
    csv.writer(text).writerow(map(str, labels))
    return text.getvalue().removesuffix("\r\n")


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

    def _units(self, indices: Any) -> Any:
        return np.argsort(indices) / (self.dim - 1) if len(indices) == self.dim else np.nan

    def decode(self, units: Array) -> NDArray[Any]:
        return objects(list(map(self._value, units.argsort(axis=1, kind="stable").tolist())))

    def snap(self, units: Array) -> Array:
        return ranks(units) / self.widths

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return rng.random((count, self.dim))

    def operand(self, units: Array, part: str | None) -> Lists:
        return Lists(self._items.labels, ranks(units).astype(float))

    def enumerate(self) -> Array:
        return np.argsort(list(itertools.permutations(range(self.dim)))) / self.widths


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

    def clean(self, value: Any) -> list[Any]:
        return self._value(sorted(self._indices(value)))

    def fits(self, units: Array) -> Mask:
        sizes = (units > 0.5).sum(axis=1)
        return np.asarray((self.fewest <= sizes) & (sizes <= self.most))

    def _units(self, indices: Any) -> Any:
        return np.bincount(indices, minlength=self.dim)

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
        sizes = range(self.fewest, self.most + 1)
        subsets = (taken for n in sizes for taken in itertools.combinations(range(self.dim), n))
        return np.fromiter(map(self._units, subsets), (float, self.dim), self.size or 0)

    def describe(self) -> dict[str, Any]:
        return super().describe() | {"size": self._sizes}


def _highest(units: Array, sizes: Indices) -> Array:
    """1 for the `sizes` highest coordinates of each row, and 0 for the others."""
    return np.asarray(ranks(-units) < sizes[:, None], dtype=float)

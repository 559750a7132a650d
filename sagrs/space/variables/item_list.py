"""Variables whose value is a list of items: all of them in some order, or some of them."""

import csv
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from numbers import Integral
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.space.variables.base import Variable
from sagrs.space.variables.labels import Labels
from sagrs.tables.cells import matcher
from sagrs.trial import Items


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
        inner = text[1:-1] if text[:1] + text[-1:] in ("[]", "()", "{}") else None
        readings = [(text, ",", '"'), *((inner, ",", quote) for quote in "\"'")]
        readings += [(text if inner is None else inner, separator, '"') for separator in "; "]
        errors = []
        for listing, separator, quote in readings:
            if listing is not None:
                cells = csv.reader(
                    listing.splitlines(),
                    delimiter=separator,
                    quotechar=quote,
                    skipinitialspace=True,
                )
                try:
                    return [match(cell.strip()) for row in cells for cell in row if cell.strip()]
                except (InputError, csv.Error) as error:
                    errors.append(error)
        raise InputError(str(errors[0]))

    def _value(self, indices: Iterable[int]) -> list[Any]:
        return Items(self.items[index] for index in indices)

    def listed(self, part: str | None) -> list[Any]:
        return self._items.labels

    def plain(self, value: Any) -> list[Any]:
        return [self._items.label(item) for item in value]

    def restore(self, plain: Any) -> list[Any]:
        return Items(map(self._items.restore, plain))

    def cell(self, plain: Any, part: str | None) -> str:
        # With the space, no spreadsheet takes 1,20 for a number.
        return ", ".join(_joined([self._items.cell(label)]) for label in plain) or "[]"

    def read_cell(self, text: str) -> str:
        """The cell of the value that a person wrote."""
        if not text:
            raise InputError("the list is missing; write [] for one with no items")
        return self.cell(self.plain(self.clean(text)), None)

    def argument(self, plain: Any, part: str | None) -> str:
        return _joined(plain)

    def describe(self) -> dict[str, Any]:
        return {"items": self._items.labels if hasattr(self, "_items") else self.items}


def _joined(labels: Sequence[Any]) -> str:
    """Labels between commas, in quotes if they hold one."""
    text = StringIO()
    csv.writer(text).writerow(map(str, labels))
    return text.getvalue().removesuffix("\r\n")

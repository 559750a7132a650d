"""The variable whose value is one row of a table."""

import itertools
from collections import defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from os import PathLike
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask, midranks, objects
from sagrs.errors import InputError, unknown
from sagrs.results.trial import Parts
from sagrs.rules import as_operand
from sagrs.space.variables.base import OneOf, Variable
from sagrs.space.variables.labels import MAX_OPTIONS
from sagrs.space.variables.row_sources import as_columns, index_of_ids, plain_cell, read_columns

MAX_CATEGORIES = 30  # a text column with more different entries is taken for a name
MAX_COORDINATES = 10**8  # of all the rows together
RANK_WEIGHT = 0.6  # of a numeric feature's rank, against its value
MAX_DISTANCES = 2**22  # held at once, in looking for the nearest rows


class Rows(OneOf):
    """One row of `table`. The objective gets a dict of its cells.

    A row is identified by its features and its name, if the table has a column of names.

    Args:
        table: a CSV or .xlsx file, a DataFrame, a list of dicts or a dict of columns. A DataFrame's
            index is a column too, unless it only numbers the rows and has no name.
        features: the columns that the search learns from. By default these are the numbers, and
            text that sorts the rows into groups.
        when: a rule on other variables. Where it is false, this one is left out of the setting.
        controlled: False if it is measured and never chosen.
    """

    family = "a row of a table"

    def __init__(
        self,
        table: Any,
        *,
        features: Sequence[str] | None = None,
        when: str | None = None,
        controlled: bool = True,
    ):
        self.table, self.features, self.when = table, features, when
        self.controlled = controlled

    def prepare(self) -> None:
        if self.features is not None:
            if isinstance(self.features, str) or not np.iterable(self.features):
                raise InputError(f"features must be a list, such as [{self.features!r}]")
            self.features = list(dict.fromkeys(map(str, self.features)))  # as columns are named
        if isinstance(self.table, str | PathLike):
            self.table = read_columns(self.table, self.features)
        columns, id_column = as_columns(self.table), index_of_ids(self.table)
        self.part_names = list(columns)
        rows = list(dict.fromkeys(zip(*columns.values(), strict=True)))
        rows = [row for row in rows if any(cell is not None for cell in row)]
        if not rows:
            raise InputError("the table has no rows")
        self._rows = rows
        self._lookups: dict[tuple[str, ...], dict[tuple[Any, ...], list[int]]] = {}
        self.table = dict(zip(columns, map(list, zip(*rows, strict=True)), strict=True))
        if self.features is None:
            self.features = [
                n for n, c in self.table.items() if n != id_column and _suits_a_feature(c)
            ]
        self._check_features(features := list(self.features))
        self._names, self._features = self._name_columns(features), features
        self._set_coordinates(list(map(self._feature, features)))

    def _check_features(self, features: Sequence[str]) -> None:
        width = 0
        for name in features:
            if name not in self.table:
                raise unknown("column", name, self.table)
            kinds = 1 if _numeric(self.table[name]) else len(set(self.table[name]))
            if kinds > MAX_OPTIONS:
                raise InputError(
                    f"the feature {name!r} has {kinds:,} different texts, and the most is "
                    f"{MAX_OPTIONS:,}; names teach a model nothing, so leave it out of features"
                )
            width += kinds
        if width * len(self._rows) > MAX_COORDINATES:
            raise InputError(
                f"{len(self._rows):,} rows times {width:,} features, counting one for each "
                f"different text, is more than the limit of {MAX_COORDINATES:,}"
            )

    def _name_columns(self, features: Sequence[str]) -> list[str]:
        """The columns that differ in every row: of text, or of ids at the table's start."""
        names = []
        for place, (name, cells) in enumerate(self.table.items()):
            kinds = set(map(type, cells))
            is_id = kinds == {int} and place == 0 and name not in features
            if (kinds == {str} or is_id) and len(set(cells)) == len(cells):
                names.append(name)
        return names

    def _identity(self, columns: Container[str]) -> list[str]:
        """The columns that identify a row, of those that an earlier table had too."""
        names = [name for name in self._names if name in columns]
        return names[:1] + [name for name in self._features if name in columns]

    def _feature(self, name: str) -> Array:
        """A column's coordinates before scaling: its numbers, evened out, or one-hot for text."""
        cells = self.table[name]
        if _numeric(cells):
            numbers = np.array(cells, dtype=float)
            return _towards_ranks(np.where(np.isnan(numbers), np.nanmean(numbers), numbers))
        kinds, codes = np.unique([str(cell) for cell in cells], return_inverse=True)
        return np.eye(len(kinds))[codes]

    def _set_coordinates(self, blocks: Sequence[Array]) -> None:
        coordinates = np.column_stack([np.empty((len(self._rows), 0)), *blocks])
        # A last coordinate numbers the rows that have the same features, to keep them apart.
        counters: dict[bytes, Iterator[int]] = defaultdict(itertools.count)
        repeats = [next(counters[row.tobytes()]) for row in coordinates + 0.0]
        coordinates = np.column_stack([coordinates, repeats])
        widths = np.ptp(coordinates, axis=0)
        self.widths = widths[widths > 0]
        owners = np.repeat(np.arange(len(blocks) + 1), [block[0].size for block in blocks] + [1])
        self._owners = owners[widths > 0]  # each coordinate's feature
        self._points: Array = (coordinates - coordinates.min(axis=0))[:, widths > 0] / self.widths
        self.size, self.dim = self._points.shape
        self.steps = np.array([1 / (len(np.unique(column)) - 1) for column in self._points.T])
        self._norms = np.einsum("nd,nd->n", self._points, self._points)
        self._factors = np.random.default_rng(0).integers(2**63, size=self.dim, dtype="u8") * 2 + 1
        self._by_hash = np.argsort(hashes := self._hash(self._points))
        self._hashes = hashes[self._by_hash]

    def _hash(self, points: Array) -> NDArray[np.uint64]:
        bits = (points + 0.0).view(np.uint64)
        return np.asarray((bits ^ (bits >> 32)) @ self._factors)  # 0 and 1 differ in high bits only

    def _nearest(self, units: Array) -> Indices:
        """A row's own point is found by its hash, and any other point by a matrix product.

        A k-d tree is slower than either once there are more than about ten coordinates.
        """
        found = self._by_hash.take(self._hashes.searchsorted(self._hash(units)), mode="clip")
        others = np.flatnonzero((self._points[found] != units).any(axis=1))
        batch = max(MAX_DISTANCES // self.size, 16)
        for start in range(0, len(others), batch):
            rows = others[start : start + batch]
            closeness = units[rows] @ self._points.T
            closeness -= self._norms / 2
            found[rows] = closeness.argmax(axis=1)
        return found

    def groups(self) -> Indices:
        return np.unique(self._owners, return_inverse=True)[1]

    def categorical(self) -> Mask:
        return np.asarray(np.bincount(self._owners)[self._owners] > 1)

    def can_replace(self, old: Variable) -> bool:
        if not isinstance(old, Rows):
            return False
        pairs = (self, old), (old, self)  # columns may have been dropped, or added
        return any(set(a._identity(a.table)) <= set(b.table) for a, b in pairs)

    def _matches(self, cells: Mapping[str, Any]) -> list[int]:
        """The rows that have these cells."""
        names = tuple(cells)
        if names not in self._lookups:
            lookup = self._lookups[names] = {}
            for index, key in enumerate(zip(*(self.table[name] for name in names), strict=True)):
                lookup.setdefault(key, []).append(index)
        return self._lookups[names].get(tuple(cells.values()), [])

    def _index(self, row: Mapping[str, Any]) -> int | None:
        """The index of a stored row in the table as it is now, or None if it is gone."""
        identity = {name: row[name] for name in self._identity(row)}
        found = self._matches(identity)
        if len(found) > 1 or not identity:  # only their other cells tell these rows apart
            found = self._matches({name: row[name] for name in self.part_names if name in row})
        return found[0] if len(found) == 1 else None

    def _row(self, index: int) -> Parts:
        return Parts(zip(self.part_names, self._rows[index], strict=True))

    def clean(self, value: Any) -> Parts:
        """The one row that has these cells. Any columns that identify it will do."""
        if not hasattr(value, "keys") or not set(value.keys()) <= set(self.table):
            raise InputError(f"give the row as a dict with some of: {', '.join(self.table)}")
        cells = {name: plain_cell(cell) for name, cell in value.items()}
        matches = self._matches(cells)
        identified = cells.keys() >= set(self._identity(self.table))
        if not matches and identified and (index := self._index(cells)) is not None:
            return Parts(self._row(index) | cells)  # as the row was when it was measured
        if len(matches) != 1:
            raise InputError(f"{len(matches) or 'no'} rows of the table match {dict(value)}")
        return self._row(matches[0])

    def revise(self, value: Any, change: Any) -> Parts:
        """The row with some cells changed; or if there is none, the row that `change` names."""
        with suppress(InputError, TypeError):
            return self.clean({**value, **change})
        return self.clean(change)

    def listed(self, part: str | None) -> list[Any]:
        return list(dict.fromkeys(self.table[part]))

    def decode(self, units: Array) -> NDArray[Any]:
        return objects([self._row(index) for index in self._nearest(units)])

    def at(self, indices: Indices) -> Array:
        return self._points[indices]

    def canonical(self, value: Any) -> Any:
        return value if (index := self._index(value)) is None else self._row(index)

    @cached_property
    def _operands(self) -> dict[str | None, NDArray[Any]]:
        return {name: as_operand(cells) for name, cells in self.table.items()}

    def operand(self, units: Array, part: str | None) -> NDArray[Any]:
        return self._operands[part][self._nearest(units)]

    def describe(self) -> dict[str, Any]:
        return {"table": self.table, "features": self.features}


def _numeric(cells: Sequence[Any]) -> bool:
    kinds = set(map(type, cells)) - {type(None)}
    return bool(kinds) and kinds <= {int, float, bool}


def _suits_a_feature(cells: Sequence[Any]) -> bool:
    return _numeric(cells) or len(set(cells)) <= min(MAX_CATEGORIES, len(cells) - 1)


def _towards_ranks(numbers: Array) -> Array:
    """Numbers moved towards their ranks, within their range: crowded values are told apart."""
    ranks = midranks(numbers, np.sort(numbers))
    even = np.interp(ranks, [ranks.min(), ranks.max()], [numbers.min(), numbers.max()])
    return np.asarray(numbers + RANK_WEIGHT * (even - numbers))

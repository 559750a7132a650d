"""Plain labels for a user's own objects: the options of a choice, or the items of a list."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import KeysView, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import numpy as np

from sagrs.arrays import objects
from sagrs.errors import InputError, unknown

MAX_OPTIONS = 1000
MAX_ORDERED = 100_000


class Labels:
    """Distinct objects, and the labels that stand for them outside Python.

    Attributes:
        values, objects: the objects without repeats, as a list and as an array.
        labels: for studies and rules. JSON can hold them.
        cells: for sheets. They stay distinct in a spreadsheet.
    """

    def __init__(self, given: Any, what: str = "option", most: int = MAX_OPTIONS):
        unordered = isinstance(given, Set | Mapping) and not isinstance(given, KeysView)
        if unordered or isinstance(given, str) or not np.iterable(given):
            raise InputError(f"the {what}s must be a list, not {reprlib.repr(given)}")
        listed = list(islice(given, MAX_ORDERED + 1))
        self.values = distinct(listed)
        if not 1 <= len(self.values) <= most or len(listed) > MAX_ORDERED:
            raise InputError(f"there must be 1 to {most:,} {what}s")
        self.has_repeats, self._what = len(listed) > len(self.values), what
        self.labels = _labels(self.values)
        self.cells = _cells(self.labels)
        self.objects = objects(self.values)
        self._by_identity = {id(value): i for i, value in enumerate(self.values)}
        # From loose to strict, so that 1.0 finds 1 unless it is an option itself.
        self._by_label = {_loose_key(label): i for i, label in enumerate(self.labels)}
        for spellings in (self.cells, self.labels):
            self._by_label |= {(type(each), each): i for i, each in enumerate(spellings)}

    def index(self, value: Any) -> int | None:
        """The place of an option that is given as itself, its label or its cell."""
        known = self._by_identity.get(id(value))
        if known is not None and self.values[known] is value:
            return known
        label = label_of(value)
        return self._by_label.get((type(label), label), self._by_label.get(_loose_key(label)))

    def require(self, value: Any) -> int:
        if (index := self.index(value)) is None:
            raise unknown(self._what, str(value), map(str, self.labels))
        return index

    # These three pass on an option that is no longer offered, which a study may still hold.

    def label(self, value: Any) -> Any:
        return label_of(value) if (index := self.index(value)) is None else self.labels[index]

    def cell(self, label: Any) -> Any:
        return label if (index := self.index(label)) is None else self.cells[index]

    def restore(self, label: Any) -> Any:
        return label if (index := self.index(label)) is None else self.values[index]

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)  # a copy's objects have other ids
        self._by_identity = {id(value): i for i, value in enumerate(self.values)}


def label_of(option: Any) -> Any:
    """What stands for an option in a study or a sheet: itself if JSON holds it, else its name."""
    if isinstance(option, np.generic):
        option = option.item()
    if option is None or type(option) in (str, int, bool):
        return option
    if type(option) is float and math.isfinite(option):
        return option
    # An address in memory would differ in the next process.
    return getattr(option, "__name__", None) or re.sub(r" at 0x\w+", "", repr(option))


def distinct(values: Sequence[Any]) -> list[Any]:
    """The values without repeats. 1, 1.0, True and "1" all differ."""
    firsts: dict[object, Any] = {}
    for value in values:
        firsts.setdefault(_identity(value), value)
    return list(firsts.values())


def _identity(value: Any) -> object:
    """A key that is equal for equal plain data, and otherwise for the very same object."""
    value = value.item() if isinstance(value, np.generic) else value
    if type(value) in (tuple, list, dict):
        parts = value.items() if isinstance(value, dict) else value
        return type(value), *map(_identity, parts)
    return (type(value), repr(value)) if isinstance(value, str | int | float) else id(value)


def _labels(options: Sequence[Any]) -> list[Any]:
    """Labels, numbered where different objects, such as two lambdas, share a name."""
    labels = []
    seen = Counter(option for option in options if isinstance(option, str))
    for option in options:
        label = label_of(option)
        if isinstance(label, str) and not isinstance(option, str):
            seen[label] += 1
            label += f" #{seen[label]}" if seen[label] > 1 else ""
        labels.append(label)
    return labels


def _cells(labels: Sequence[Any]) -> list[Any]:
    """Labels, marked with their type where a spreadsheet would not tell them apart."""
    kinds: dict[object, set[type]] = {}
    for label in labels:
        kinds.setdefault(_as_a_spreadsheet_reads(label), set()).add(type(label))
    marks = {str: "text", float: "float"}
    return [
        f"{label} ({marks[type(label)]})".lstrip()
        if type(label) in marks and len(kinds[_as_a_spreadsheet_reads(label)]) > 1
        else label
        for label in labels
    ]


def _as_a_spreadsheet_reads(label: Any) -> object:
    text = "" if label is None else str(label).strip().casefold()
    try:
        return text if math.isnan(float(text)) else float(text)  # NaN is no key
    except ValueError:
        return text


def _loose_key(label: Any) -> tuple[object, Any]:
    return isinstance(label, bool), label  # True is never 1

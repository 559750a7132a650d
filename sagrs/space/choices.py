"""One of a list of options, and the list of one."""

import math
import re
import reprlib
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence, Set
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError, unknown
from sagrs.space.variable import Variable, objects

MOST_OPTIONS = 1000


class Choice(Variable):
    """One of `options`, which have no order. The objective gets the very object given here."""

    def __init__(self, options: Iterable[Any]):
        self.options: Any = options

    def prepare(self) -> None:
        if isinstance(self.options, str | Set | Mapping) or not np.iterable(self.options):
            raise InputError(f"the options must be a list, not {reprlib.repr(self.options)}")
        self.options = list(islice(self.options, MOST_OPTIONS + 1))
        count = self.size = len(self.options)
        if not 1 <= count <= MOST_OPTIONS:
            raise InputError(f"there must be 1 to {MOST_OPTIONS} options")
        self._labels = _labels(self.options)
        self._by_label = {_key(label): i for i, label in enumerate(self._labels)}
        if len(self._by_label) < count:
            twice = Counter(map(_key, self._labels)).most_common(1)[0][0][1]
            raise InputError(f"the option {twice!r} is listed twice")
        self._objects = objects(self.options)
        self._codes = np.eye(count) if count > 2 else np.eye(count)[:, 1:]
        self.dim = self._codes.shape[1]
        self.steps = self.widths = np.ones(self.dim)

    def _index(self, value: Any) -> int | None:
        if type(value) not in (str, int, float, bool):
            for index, option in enumerate(self.options):
                if option is value:
                    return index
        return self._by_label.get(_key(label_of(value)))

    def _nearest(self, units: Array) -> Indices:
        return np.asarray(units.argmax(axis=1) if self.dim > 1 else (units > 0.5).sum(axis=1))

    def groups(self) -> Indices:
        return np.zeros(self.dim, dtype=int)

    def categorical(self) -> Mask:
        return np.ones(self.dim, dtype=bool)

    def clean(self, value: Any) -> Any:
        if (index := self._index(value)) is None:
            raise unknown("option", str(value), map(str, self._labels))
        return self.options[index]

    def listed(self, part: str | None) -> list[Any]:
        return self._labels

    def admits(self, value: Any) -> bool:
        return self._index(value) is not None

    def encode(self, values: Sequence[Any]) -> Array:
        indices = np.array([-1 if (i := self._index(v)) is None else i for v in values], dtype=int)
        return np.where(indices[:, None] < 0, np.nan, self._codes[indices])

    def decode(self, units: Array) -> NDArray[Any]:
        return self._objects[self._nearest(units)]

    def snap(self, units: Array) -> Array:
        return self._codes[self._nearest(units)]

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self._codes[rng.integers(len(self._codes), size=count)]

    def enumerate(self) -> Array:
        return self._codes

    def operand(self, units: Array, part: str | None) -> NDArray[Any]:
        return as_operand(self._labels)[self._nearest(units)]

    def plain(self, value: Any) -> Any:
        index = self._index(value)
        return label_of(value) if index is None else self._labels[index]

    def restore(self, plain: Any) -> Any:
        index = self._by_label.get(_key(plain))
        return plain if index is None else self.options[index]

    def describe(self) -> dict[str, Any]:
        return {"options": self._labels if hasattr(self, "_labels") else self.options}


class Fixed(Choice):
    """A value that is handed to the objective and never varied."""

    def __init__(self, value: Any):
        super().__init__([value])
        self.value = value

    def describe(self) -> dict[str, Any]:
        return {"value": label_of(self.value)}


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


def as_operand(labels: Sequence[Any]) -> NDArray[Any]:
    """Labels as a rule computes with them. Among numbers, None is NaN."""
    numeric = all(isinstance(label, int | float | None) for label in labels)
    return np.array(labels, dtype=float) if numeric else objects(labels)


def _labels(options: Sequence[Any]) -> list[Any]:
    """Labels, numbered where different objects, such as two lambdas, share a name."""
    labels = []
    seen: Counter[str] = Counter()
    for option in options:
        label = label_of(option)
        if isinstance(label, str) and not isinstance(option, str):
            seen[label] += 1
            label += f" #{seen[label]}" if seen[label] > 1 else ""
        labels.append(label)
    return labels


def _key(label: Any) -> tuple[bool, Any]:
    return isinstance(label, bool), label  # True and 1 are different options

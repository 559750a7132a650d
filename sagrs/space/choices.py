"""One of a list of options, and the list of one."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.space.options import Options, as_operand, label_of
from sagrs.space.variable import Variable, finite


class Choice(Variable):
    """One of `options`, which have no order. The objective gets the very object given here."""

    family = "a choice"

    def __init__(self, options: Iterable[Any], *, when: str | None = None):
        self.options: Any = options
        self.when = when

    def prepare(self) -> None:
        self._options = Options(self.options)
        self.options = self._options.values
        count = self.size = len(self.options)
        self.dim = count if count > 2 else count - 1
        self.steps = self.widths = np.ones(self.dim)
        self.is_number = all(type(label) in (int, float) for label in self._options.labels)
        self._operands = as_operand(self._options.labels)

    def groups(self) -> Indices:
        return np.zeros(self.dim, dtype=int)

    def categorical(self) -> Mask:
        return np.ones(self.dim, dtype=bool)

    def nowhere(self) -> Array:
        return np.full(self.dim, 0.0 if self.dim > 1 else 0.5)

    def at(self, indices: Indices) -> Array:
        ones = np.arange(len(self.options))[len(self.options) - self.dim :]
        return np.asarray(indices[:, None] == ones, dtype=float)

    def _nearest(self, units: Array) -> Indices:
        return np.asarray(units.argmax(axis=1) if self.dim > 1 else (units > 0.5).sum(axis=1))

    def clean(self, value: Any) -> Any:
        return self.options[self._options.require(value)]

    def listed(self, part: str | None) -> list[Any]:
        return self._options.labels

    def admits(self, value: Any) -> bool:
        return self._options.index(value) is not None

    def encode(self, values: Sequence[Any]) -> Array:
        found = map(self._options.index, values)
        indices = np.array([-1 if index is None else index for index in found], dtype=int)
        return np.where(indices[:, None] < 0, np.nan, self.at(indices))

    def decode(self, units: Array) -> NDArray[Any]:
        return self._options.objects[self._nearest(units)]

    def snap(self, units: Array) -> Array:
        return self.at(self._nearest(units))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.at(rng.integers(len(self.options), size=count))

    def operand(self, units: Array, part: str | None) -> NDArray[Any]:
        return self._operands[self._nearest(units)]

    def plain(self, value: Any) -> Any:
        return self._options.label(value)

    def cell(self, plain: Any, part: str | None) -> Any:
        return self._options.cell(plain)

    def restore(self, plain: Any) -> Any:
        return self._options.restore(plain)

    def describe(self) -> dict[str, Any]:
        return {"options": self._options.labels if hasattr(self, "_options") else self.options}


class Fixed(Choice):
    """A value that is handed to the objective and never varied."""

    def __init__(self, value: Any, *, when: str | None = None):
        super().__init__([value], when=when)
        self.value = value

    def clean(self, value: Any) -> Any:
        """Another number is taken, as one beyond a range's bounds is."""
        return finite(value) if self.is_number and not self.admits(value) else super().clean(value)

    def describe(self) -> dict[str, Any]:
        return {"value": label_of(self.value)}

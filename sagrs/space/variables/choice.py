"""One of a list of options, and a fixed value."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.rules import as_operand
from sagrs.space.variables.base import OneOf, finite
from sagrs.space.variables.labels import MAX_OPTIONS, MAX_ORDERED, Labels, label_of


class Choice(OneOf):
    """One of `options`. The objective gets the very object given here.

    Args:
        ordered: neighbours in the list are alike. By default the options have no order.
        when: a rule on other variables. Where it is false, this one is left out of the setting.
        controlled: False if it is measured and never chosen, as the humidity is.
    """

    family = "a choice"

    def __init__(
        self,
        options: Iterable[Any],
        *,
        ordered: bool = False,
        when: str | None = None,
        controlled: bool = True,
    ):
        self.options: Any = options
        self.ordered, self.when, self.controlled = ordered, when, controlled

    def prepare(self) -> None:
        if self.ordered not in (True, False):
            raise InputError(f"ordered must be true or false, not {self.ordered!r}")
        self._options = Labels(self.options, most=MAX_ORDERED if self.ordered else MAX_OPTIONS)
        self.options = self._options.values
        count = self.size = len(self.options)
        # One-hot, but two options or ordered ones lie along a single coordinate.
        self.dim = count if count > 2 and not self.ordered else min(count - 1, 1)
        self.widths = np.full(self.dim, 1.0 if self.dim > 1 else count - 1.0)
        self.steps = 1 / self.widths
        self.is_number = all(type(label) in (int, float) for label in self._options.labels)
        self._operands = as_operand(self._options.labels)

    def groups(self) -> Indices:
        return np.zeros(self.dim, dtype=int)

    def categorical(self) -> Mask:
        return np.full(self.dim, not self.ordered)

    def when_absent(self) -> Array:
        return np.full(self.dim, 0.0 if self.dim > 1 else 0.5)

    def at(self, indices: Indices) -> Array:
        if self.dim > 1:
            return np.asarray(indices[:, None] == np.arange(self.dim), dtype=float)
        return np.asarray(indices[:, None] / self.widths)

    def _index(self, value: Any) -> int | None:
        return self._options.index(value)

    def _nearest(self, units: Array) -> Indices:
        if self.dim > 1:
            return np.asarray(units.argmax(axis=1))
        places = np.fmin(np.fmax(units, 0), 1) @ self.widths  # NaN counts as 0
        return np.asarray(np.rint(places), dtype=int)

    def clean(self, value: Any) -> Any:
        return self.options[self._options.require(value)]

    def listed(self, part: str | None) -> list[Any]:
        return self._options.labels

    def why_not_offered(self) -> str:
        return super().why_not_offered() if self.dim else f"is not {self._options.labels[0]}"

    def decode(self, units: Array) -> NDArray[Any]:
        return self._options.objects[self._nearest(units)]

    def operand(self, units: Array, part: str | None) -> Any:
        return self._operands[self._nearest(units)]

    def plain(self, value: Any) -> Any:
        return self._options.label(value)

    def cell(self, plain: Any) -> Any:
        return self._options.cell(plain)

    def restore(self, plain: Any) -> Any:
        return self._options.restore(plain)

    def describe(self) -> dict[str, Any]:
        options = self._options.labels if hasattr(self, "_options") else self.options
        return {"options": options, "ordered": True} if self.ordered else {"options": options}


class Fixed(Choice):
    """A value that is handed to the objective and never varied."""

    def __init__(self, value: Any, *, when: str | None = None):
        super().__init__([value], when=when)
        self.value = value

    def clean(self, value: Any) -> Any:
        """A result may be told at another number, as it may beyond a range's bounds."""
        return finite(value) if self.is_number and not self.admits(value) else super().clean(value)

    def describe(self) -> dict[str, Any]:
        return {"value": label_of(self.value)}

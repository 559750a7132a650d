"""Numbers between two bounds."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, clamp
from sagrs.errors import InputError
from sagrs.space.variables.base import Variable, decimals, finite, with_digits


class Real(Variable):
    """A number from `low` to `high`, both included.

    Args:
        log: search on a log scale, on which each factor of ten is equally wide.
        step: suggest only low, low + step, ...
        when: a rule on other variables. Where it is false, this one is left out of the setting.
        controlled: False if it is measured and never chosen, as the humidity is.
    """

    family, is_number = "a range", True

    def __init__(
        self,
        low: float,
        high: float,
        *,
        log: bool = False,
        step: float | None = None,
        when: str | None = None,
        controlled: bool = True,
    ):
        self.low, self.high, self.log, self.step, self.when = low, high, log, step, when
        self.controlled = controlled

    def prepare(self) -> None:
        self.low, self.high = self._number(self.low, "low"), self._number(self.high, "high")
        width = finite(self.high - self.low, "high - low")
        if width < 0:
            raise InputError(f"low ({self.low}) is above high ({self.high})")
        if self.log not in (True, False):
            raise InputError(f"log must be true or false, not {self.log!r}")
        if self.log and self.low <= 0:
            raise InputError(f"a log scale needs low above 0, not {self.low}")
        self.dim, self.size, spacing = (1, None, 0.0) if width else (0, 1, 0.0)
        if self.step is not None and width:
            self.step = self._number(self.step, "step")
            count = width / self.step * (1 + 1e-12) if self.step > 0 else 0
            if not 1 <= count < math.inf:
                raise InputError(f"step must be above 0 and at most {width:g}, not {self.step}")
            self.size, spacing = math.floor(count) + 1, self.step / width
            self._last_index = float(self.size - 1)
            self._decimals = decimals(self.low, self.step)
        # A number this near to a 0 inside the range is 0, but for rounding.
        self.rounding = 4e-16 * width if self.low < 0 < self.high else 0.0
        self.steps, self.widths = np.full(self.dim, spacing), np.full(self.dim, width)

    def _number(self, value: Any, what: str) -> float:
        return finite(value, what)

    def clean(self, value: Any) -> float:
        number = self._number(value, "the value")
        if self.log and number <= 0:
            raise InputError(f"{number} is not on a log scale, which starts above 0")
        return number

    def format(self, cell: Any, more_digits: int = 0) -> str:
        if self.size:
            return with_digits(cell, 16 + more_digits)
        shared = math.log10(max(abs(cell) / (self.high - self.low), 1))  # digits that never vary
        text = with_digits(cell, 6 + int(shared) + more_digits)
        crosses = (self.low <= cell <= self.high) != (self.low <= float(text) <= self.high)
        return with_digits(cell, 17) if crosses else text

    def admits(self, value: Any) -> bool:
        return bool(value == self.low)

    def why_not_offered(self) -> str:
        low, high = with_digits(self.low, 17), with_digits(self.high, 17)
        return f"is outside {low} to {high}" if self.dim else f"is not {low}"

    def encode(self, values: Sequence[Any] | Array) -> Array:
        numbers = np.asarray(values, dtype=float)[:, None]
        if not self.log:
            return np.asarray((numbers - self.low) / (self.high - self.low))
        logs = np.log(np.where(numbers > 0, numbers, np.nan))
        start, end = np.log([float(self.low), float(self.high)])
        return np.asarray((logs - start) / (end - start))

    def decode(self, units: Array) -> NDArray[Any]:
        if not self.dim:
            return np.full(len(units), float(self.low))
        numbers = self._unrounded(units[:, 0])
        if self.step:
            numbers = self._grid(np.rint((numbers - self.low) / self.step))
        return clamp(numbers, float(self.low), float(self.high))

    def _unrounded(self, u: Array) -> Array:
        low, high = float(self.low), float(self.high)
        # Both forms give the bounds exactly at 0 and 1.
        return low ** (1 - u) * high**u if self.log else between(low, high, u, self.rounding)

    def operand(self, units: Array, part: str | None) -> Array:
        numbers = np.asarray(self.decode(units), dtype=float)  # products of integers can wrap round
        if self.size:
            return numbers
        u = units[:, 0]  # a solver needs the slope to go on beyond the bounds
        return np.where((u < 0) | (u > 1), self._unrounded(u), numbers)

    def _grid(self, indices: Array) -> Array:
        """Grid values as a person would write them: 30.3, not 30.299999999999997."""
        numbers = self.low + np.minimum(indices, self._last_index) * (self.step or 0)
        return numbers.round(self._decimals) + 0.0 if self._decimals > 0 else numbers

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        units = rng.random((count, 1))
        if self.size and not self.log:  # rounding would give the two ends half a share
            return self.encode(self._grid(np.floor(units[:, 0] * float(self.size))))
        return units

    def at(self, indices: Indices) -> Array:
        if not self.dim:
            return np.empty((len(indices), 0))
        return self.encode(self._grid(indices.astype(float)))

    def describe(self) -> dict[str, Any]:
        return {"low": self.low, "high": self.high, "log": bool(self.log), "step": self.step}


class Integer(Real):
    """A whole number from `low` to `high`, both included. The rest is as for `Real`."""

    def __init__(
        self,
        low: int,
        high: int,
        *,
        log: bool = False,
        step: int = 1,
        when: str | None = None,
        controlled: bool = True,
    ):
        step = 1 if step is None else step
        super().__init__(low, high, log=log, step=step, when=when, controlled=controlled)

    def _number(self, value: Any, what: str) -> int:
        number = finite(value, what)
        if not number.is_integer() or abs(number) > 2**53:
            raise InputError(f"{what} must be a whole number within ±2**53, not {value}")
        return int(number)

    def decode(self, units: Array) -> NDArray[Any]:
        return super().decode(units).astype(np.int64)


def between(low: Array | float, high: Array | float, units: Array, rounding: Any) -> Array:
    """The numbers at unit coordinates. They are exact at both bounds, and 0 within `rounding`."""
    numbers = low * (1 - units) + high * units
    numbers[abs(numbers) < rounding] = 0.0
    return numbers

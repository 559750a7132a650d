"""What every kind of variable provides."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from decimal import Decimal
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.trial import Parts


class Variable(ABC):
    """One named part of a setting. It owns `dim` unit coordinates, and works on n values at once.

    Constructors only keep their arguments. The space calls `prepare`, so that an error can name
    the variable.
    """

    dim: int
    size: int | None  # how many values there are, or None for infinitely many
    steps: Array  # (dim,) the grid's spacing in unit coordinates
    widths: Array  # (dim,) the extent of each coordinate in the variable's own units
    part_names: Sequence[str] = ()  # for a variable whose values are `Parts`

    @abstractmethod
    def prepare(self) -> None:
        """Check the arguments, and set the attributes above."""

    @abstractmethod
    def clean(self, value: Any) -> Any:
        """A value that a user gave, in its exact form. It may lie outside the bounds."""

    @abstractmethod
    def encode(self, values: Sequence[Any]) -> Array:
        """(n, dim) unit coordinates, with NaN for a value that has no place in them."""

    @abstractmethod
    def decode(self, units: Array) -> NDArray[Any]:
        """The nearest value to each of n points of the unit box."""

    @abstractmethod
    def snap(self, units: Array) -> Array:
        """`encode(decode(units))`, quickly."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Unit coordinates that are spread evenly over the values once snapped."""

    @abstractmethod
    def enumerate(self) -> Array:
        """The coordinates of every value of a finite variable."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The arguments as plain data, named as in a space file."""

    def groups(self) -> Indices:
        """(dim,) numbers from 0. Coordinates with the same one are one variable to a model."""
        return np.arange(self.dim)

    def categorical(self) -> Mask:
        """(dim,) whether each coordinate says yes or no to an option."""
        return np.zeros(self.dim, dtype=bool)

    def only_value(self) -> Any:
        """What a setting that leaves this variable out has for it."""
        if self.dim:
            raise InputError("a value is needed")
        return self.decode(np.empty((1, 0))).item()

    def revise(self, value: Any, change: Any) -> Any:
        """As `clean(change)`, but a change may leave out the parts that stay as in `value`."""
        partial = self.part_names and isinstance(change, Mapping)
        return self.clean({**value, **change} if partial else change)

    def listed(self, part: str | None) -> list[Any] | None:
        """The plain values that the variable, or one part of it, may take, unless any number."""
        return None

    def format(self, cell: Any) -> str:
        return str(cell)

    def admits(self, value: Any) -> bool:
        """Whether a variable with no coordinates takes this value."""
        return True

    def operand(self, units: Array, part: str | None) -> NDArray[Any]:
        """The values, or one part of them, for a rule to compute with."""
        return self.decode(units)

    def plain(self, value: Any) -> Any:
        """A value as JSON can hold it."""
        return value

    def restore(self, plain: Any) -> Any:
        """The value that `plain` stands for, even one that is no longer offered."""
        return Parts(plain) if self.part_names else plain

    def __repr__(self) -> str:
        arguments = ", ".join(f"{key}={reprlib.repr(v)}" for key, v in self.describe().items())
        return f"{type(self).__name__}({arguments})"


def finite(value: Any, what: str = "the value") -> float:
    try:
        if not isinstance(value, str | bool) and math.isfinite(value):
            return float(value)
    except (TypeError, OverflowError):
        pass
    raise InputError(f"{what} must be a finite number, not {reprlib.repr(value)}")


def clamp(numbers: Array, low: Array | float, high: Array | float) -> Array:
    """`np.clip`, without its overhead on small arrays."""
    return np.asarray(np.minimum(np.maximum(numbers, low), high))


def decimals(*numbers: float) -> int:
    """The decimal places that it takes to write all of these."""
    return max(-int(Decimal(repr(number)).as_tuple().exponent) for number in numbers)


def objects(values: Sequence[Any]) -> NDArray[np.object_]:
    """A flat array of exactly these objects, even if they are sequences themselves."""
    return np.fromiter(values, dtype=object, count=len(values))

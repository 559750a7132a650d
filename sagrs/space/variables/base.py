"""What every kind of variable provides."""

import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from decimal import Decimal
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.results.trial import Parts

MAX_LISTED = 20_000_000  # coordinates, in a list of all of one variable's values


class Variable(ABC):
    """One named part of a setting. It owns `dim` unit coordinates, and works on n values at once.

    A value has three more forms: *plain* for JSON, a *cell* for sheets, and an *operand* for rules.
    Constructors only keep their arguments. The space calls `prepare`, so that an error can name
    the variable.
    """

    dim: int
    size: int | None  # how many values there are, or None for infinitely many
    steps: Array  # (dim,) the grid's spacing in unit coordinates
    widths: Array  # (dim,) the extent of each coordinate in the variable's own units
    part_names: Sequence[str] = ()  # for a variable whose values are `Parts`
    when: str | None = None  # a rule on other variables; where it is false, this one is absent
    controlled = True  # False if it is only measured, so that a search never chooses it
    family = "a variable"  # its kind in words; a study may swap it only for another of that kind
    dtype: type = float  # of its coordinates
    is_number = False  # whether every value is a plain number

    @abstractmethod
    def prepare(self) -> None:
        """Check the arguments, and set the attributes above."""

    @abstractmethod
    def clean(self, value: Any) -> Any:
        """A value that a user gave, in its exact form. It may lie outside the bounds."""

    @abstractmethod
    def encode(self, values: Any) -> Array:
        """(n, dim) unit coordinates, with NaN for a value that has no place in them."""

    @abstractmethod
    def decode(self, units: Array) -> NDArray[Any]:
        """The nearest value to each of n points of the unit box."""

    @abstractmethod
    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """Unit coordinates that are spread evenly over the values once snapped."""

    @abstractmethod
    def describe(self) -> dict[str, Any]:
        """The arguments as plain data, named as in a space file."""

    def common_arguments(self) -> dict[str, Any]:
        """The arguments that `describe` leaves out, since many kinds take them, if they are set."""
        when = {} if self.when is None else {"when": self.when}
        return when if self.controlled else {**when, "controlled": False}

    def snap(self, units: Array) -> Array:
        """The coordinates of the nearest values."""
        return self.encode(self.decode(units))

    def enumerate(self) -> Array:
        """The coordinates of every value of a finite variable. Define either this or `at`."""
        return self.at(np.arange(self.size or 0))

    def at(self, indices: Indices) -> Array:
        """The coordinates of the values with these numbers, from 0 to `size` - 1."""
        return self._every_value[indices]

    @cached_property
    def _every_value(self) -> Array:
        return self.enumerate()

    @property
    def listable(self) -> bool:
        """Whether the variable is finite, and small enough for `at`."""
        direct = type(self).at is not Variable.at
        return 0 < (self.size or 0) <= (2**53 if direct else MAX_LISTED // max(self.dim, 20))

    def when_absent(self) -> Array:
        """(dim,) the coordinates of the variable where it does not apply."""
        return np.where(self.categorical(), 0.0, 0.5)

    def fits(self, units: Array) -> Mask | bool:
        """Whether encoded values keep to any bounds that the unit box does not express."""
        return True

    def offers(self, values: Sequence[Any]) -> Mask:
        """Which of these values lie within the variable's bounds or among its options."""
        if not self.dim:
            return np.array(list(map(self.admits, values)), dtype=bool)
        units = self.encode(values)
        return in_unit_box(units) & self.fits(units)

    def why_not_offered(self) -> str:
        """What is wrong with a value that it does not offer, in words that follow its name."""
        return "is not among those offered"

    def can_replace(self, old: "Variable") -> bool:
        """Whether a study's results for `old` still make sense for this variable."""
        alike = self.family == old.family and set(self.part_names) == set(old.part_names)
        return alike or (self.is_number and old.is_number)

    def groups(self) -> Indices:
        """(dim,) numbers from 0. A model takes coordinates with the same number as one variable."""
        return np.arange(self.dim)

    def categorical(self) -> Mask:
        """(dim,) whether each coordinate says yes or no to an option."""
        return np.zeros(self.dim, dtype=bool)

    def only_value(self) -> Any:
        """The value of a variable that is not varied, which a setting may leave out."""
        if self.dim:
            raise InputError("a value is needed")
        return self.decode(np.empty((1, 0))).item()

    def revise(self, value: Any, change: Any) -> Any:
        """As `clean(change)`, but a change may leave out the parts that stay as in `value`."""
        partial = self.part_names and isinstance(change, Mapping)
        return self.clean({**value, **change} if partial else change)

    def listed(self, part: str | None) -> list[Any] | None:
        """The plain values that the variable, or one part, may take; None if it is any number."""
        return None

    def format(self, cell: Any, more_digits: int = 0) -> str:
        """A cell as text for a person, with `more_digits` than usual if it is a number."""
        return str(cell)

    def admits(self, value: Any) -> bool:
        """Whether this is the one value of a variable that is not varied."""
        return True

    def operand(self, units: Array, part: str | None) -> Any:
        """The values, or one part of them, for a rule to compute with."""
        return self.decode(units)

    def plain(self, value: Any) -> Any:
        """A value as JSON can hold it."""
        return value

    def cell(self, plain: Any) -> Any:
        """A plain value, or one part of it, as a sheet holds it."""
        return plain

    def argument(self, plain: Any) -> Any:
        """A plain value, or one part of it, as a command line holds it."""
        return plain

    def canonical(self, value: Any) -> Any:
        """A plain value that is equal for equal values, as for a row before and after an edit."""
        return self.plain(value)

    def restore(self, plain: Any) -> Any:
        """The value that `plain` stands for, even one that is no longer offered."""
        return Parts(plain) if self.part_names else plain

    def __repr__(self) -> str:
        own = [f"{key}={reprlib.repr(v)}" for key, v in self.describe().items()]
        common = [f"{key}={v!r}" for key, v in self.common_arguments().items()]
        return f"{type(self).__name__}({', '.join(own + common)})"


class OneOf(Variable):
    """A variable whose value is one entry of a list: an option, or a row of a table."""

    size: int

    @abstractmethod
    def _index(self, value: Any) -> int | None:
        """A value's place in the list, if it is there."""

    @abstractmethod
    def _nearest(self, units: Array) -> Indices:
        """The place of the entry that is nearest to each point."""

    def admits(self, value: Any) -> bool:
        return self._index(value) is not None

    def encode(self, values: Any) -> Array:
        indices = np.array([-1 if i is None else i for i in map(self._index, values)], dtype=int)
        return np.where(indices[:, None] < 0, np.nan, self.at(indices))

    def snap(self, units: Array) -> Array:
        return self.at(self._nearest(units))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.at(rng.integers(self.size, size=count))


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Put a variable's name in front of any InputError that the block raises."""
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {name!r}: {error}") from None


def in_unit_box(points: Array) -> Mask:
    """Which points have every coordinate from 0 to 1, but for rounding."""
    return np.asarray((np.abs(points - 0.5) <= 0.5 + 1e-12).all(axis=1))


def ranks(numbers: Array) -> Indices:
    """Each number's place in its sorted row. Equal ones keep their order."""
    return numbers.argsort(axis=1, kind="stable").argsort(axis=1)


def with_digits(number: float, digits: int) -> str:
    """A number to this many significant digits, or fewer if they give it exactly."""
    rounded = float(f"{number:.{digits}g}")
    return repr(rounded).removesuffix(".0")


def finite(value: Any, what: str = "the value") -> float:
    """The value as a float. Text, True, NaN and infinity are refused."""
    with suppress(TypeError, OverflowError):
        if not isinstance(value, str | bool) and math.isfinite(value):
            return float(value)
    raise InputError(f"{what} must be a finite number, not {reprlib.repr(value)}")


def decimals(*numbers: float) -> int:
    """The decimal places that it takes to write all of these."""
    return max(-int(Decimal(repr(number)).as_tuple().exponent) for number in numbers)

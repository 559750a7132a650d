"""What an evaluation returns, checked and turned into plain data."""

import math
import reprlib
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, fields, is_dataclass
from numbers import Real
from typing import Any

import numpy as np

from sagrs.errors import InputError

MAX_OUTPUTS = 10_000
MAX_VECTOR_LENGTH = 100_000


class InvalidResult(InputError):
    """What an evaluation gave is not a result, or does not fit the outputs' roles."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """An evaluation's outputs with further details, for an objective to return.

    Args:
        value: a number, a sequence of numbers or a dict of named outputs.
        constraints: numbers that must each be at most 0 for the setting to be feasible.
        error: why the evaluation failed, if it did.
        seconds: how long it took. By default, `minimize` times the call.
        curve: the objective after each step.
        stopped: whether it was stopped early, so that it has a curve and no value.
        x: the setting really used, if the evaluation changed it.
    """

    value: Any = None
    constraints: Any = ()
    error: str | None = None
    seconds: float | None = None
    curve: Any = ()
    stopped: bool = False
    x: Any = None


class MaskedNumbers(tuple[float, ...]):
    """The numbers of a masked array, with NaN at its masked places. Residuals are the others."""

    unmasked: tuple[float, ...]


def as_outcome(returned: Any, seconds: float | None = None) -> Outcome:
    """Whatever an objective returned, as an Outcome of plain data. Roles are not checked.

    The value is a finite float, a tuple of two or more floats, a dict of outputs, or None.
    `seconds` is the time for an outcome that states none.
    """
    given = returned if isinstance(returned, Outcome) else Outcome(returned)
    if isinstance(returned, Mapping) and isinstance(
        returned.get("constraints"), list | tuple | np.ndarray
    ):
        others = dict(returned)
        given = Outcome(others, others.pop("constraints"))  # as in a program's line of JSON
    constraints = _numbers(given.constraints, "constraints must be numbers")
    if constraints and {bool, np.bool_} & set(map(type, np.array(given.constraints, object).flat)):
        raise InvalidResult(  # True would count as 1, and so as broken
            "constraints must be numbers that are at most 0 when they hold, not True or False: "
            "for a <= b, give a - b"
        )
    curve = _numbers(given.curve, "a curve must be numbers")
    value: Any = _named(given.value)
    error = None if given.error is None else storable(given.error)
    if error is None and given.stopped and not any(map(math.isfinite, curve)):
        error = "it was stopped before it gave a value"
    if error is None and value is None and not given.stopped:
        value = _numbers(given.value, "a result must be one number, or several, or a dict of them")
        if not value:
            raise InvalidResult("a result must be one number or more, not an empty sequence")
        if len(value) == 1 and not math.isfinite(value := value[0]):
            value, error = None, f"the value was {None if given.value is None else value}"
    seconds = seconds if given.seconds is None else given.seconds
    if not isinstance(seconds, Real | None):
        raise InvalidResult(f"seconds must be a number, not {seconds!r}")
    stopped = bool(given.stopped) and error is None
    return Outcome(value, constraints, error, seconds, curve, stopped, given.x)


def _named(given: Any) -> dict[str, Any] | None:
    """The outputs of a dict, a named tuple, a dataclass or a pandas Series that has names."""
    if hasattr(given, "_asdict") and len(given) > 1:
        given = given._asdict()
    elif is_dataclass(given):
        given = {each.name: getattr(given, each.name) for each in fields(given)}
    if not hasattr(given, "keys"):
        return None
    if hasattr(given, "__array__") and not all(isinstance(key, str) for key in given.keys()):  # noqa: SIM118
        return None
    if len(given) > MAX_OUTPUTS:
        raise InvalidResult(f"a result may have {MAX_OUTPUTS:,} outputs; give many as one vector")
    outputs = {}
    for name in given.keys():  # noqa: SIM118 (a pandas Series iterates over its values)
        if not isinstance(name, str) or not name.strip():
            raise InvalidResult(f"an output's name must be text, not {name!r}")
        outputs[storable(name)] = _output(given[name])
    return outputs


def _output(given: Any) -> Any:
    """A float, a bool or a tuple of floats. Anything else is kept as its text."""
    if isinstance(given, bool | np.bool_):
        return bool(given)
    try:
        numbers = _numbers(given, "")
    except InvalidResult:
        return storable(given)
    return numbers[0] if len(numbers) == 1 else numbers


def storable(text: object) -> str:
    """Text that SQLite can hold, which is only valid UTF-8."""
    return str(text).encode(errors="backslashreplace").decode()


def _numbers(given: Any, demand: str) -> tuple[float, ...]:
    """`given` as a flat tuple of floats, in which None or a masked number is NaN."""
    if type(given) is float:
        return (given,)
    if isinstance(given, MaskedNumbers) or (isinstance(given, tuple) and not given):
        return given
    kind = numbers = None
    with suppress(TypeError, ValueError, OverflowError):
        array = np.asarray(given)
        if (kind := array.dtype.kind) in "biufO":
            numbers = array.astype(float).ravel()
    if kind == "c":
        raise InvalidResult(
            "a result cannot be complex: give its real and imaginary parts as separate numbers, "
            "as in np.r_[z.real, z.imag]"
        )
    if numbers is None:
        raise InvalidResult(f"{demand}, not {reprlib.repr(given)}")
    if len(numbers) > MAX_VECTOR_LENGTH:
        raise InputError(f"a vector may have {MAX_VECTOR_LENGTH:,} numbers, not {len(numbers):,}")
    if not (isinstance(given, np.ndarray) and hasattr(given, "mask")):
        return tuple(numbers.tolist())
    mask = np.broadcast_to(given.mask, given.shape).ravel()
    masked = MaskedNumbers(np.where(mask, math.nan, numbers).tolist())
    masked.unmasked = tuple(numbers[~mask].tolist()) or tuple(masked)  # none at all is a failure
    return masked

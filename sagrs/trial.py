"""One evaluation: what was asked, and what came of it."""

import math
import reprlib
import time
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from sagrs.errors import InputError

Setting: TypeAlias = Any  # an array for a space of bounds, a dict for named variables
State: TypeAlias = Literal["pending", "complete", "failed", "retracted"]


class NotANumber(InputError):
    """What the objective gave cannot be a result."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an objective may return when a bare number says too little.

    The setting is feasible when every constraint is <= 0. With an `error`, or with no finite
    value, the evaluation counts as failed.
    """

    value: Any = None
    constraints: Any = ()
    error: str | None = None
    seconds: float | None = None


@dataclass(frozen=True, slots=True)
class Trial:
    """A trial at one moment. It never changes: telling its result gives a new one."""

    number: int  # from 1
    setting: Setting  # the record's own; `x` is a copy that is safe to hand out
    state: State = "pending"
    value: float | None = None
    constraints: tuple[float, ...] = ()
    error: str | None = None
    predicted: float | None = None  # by the surrogate, before the evaluation
    origin: str = ""  # why this setting: "start", "imported", "design", ...
    seconds: float | None = None
    note: str = ""
    asked: Setting = None  # the setting that was suggested, if another one was told
    claim: str | None = None  # the run that is evaluating it; None if it waits on a person
    time: float = field(default_factory=time.time)  # of this version, in seconds since 1970

    @property
    def x(self) -> Setting:
        if isinstance(self.setting, np.ndarray):
            return self.setting.copy()
        return {name: v.copy() if isinstance(v, Parts) else v for name, v in self.setting.items()}

    @property
    def finished(self) -> bool:
        return self.state in ("complete", "failed")

    @property
    def feasible(self) -> bool:
        return self.state == "complete" and all(c <= 0 for c in self.constraints)

    @property
    def status(self) -> str:
        """The state in words that follow "trial 3"."""
        return {
            "pending": "has no result yet",
            "complete": f"has the value {self.value}",
            "failed": "is recorded as failed",
            "retracted": "was retracted",
        }[self.state]

    def with_result(self, outcome: Outcome, setting: Setting = None, note: str = "") -> "Trial":
        """This trial with a result from `as_outcome`, and with the setting really used."""
        return Trial(
            self.number,
            self.setting if setting is None else setting,
            "complete" if outcome.error is None else "failed",
            outcome.value,
            outcome.constraints,
            outcome.error,
            self.predicted,
            self.origin,
            self.seconds if outcome.seconds is None else float(outcome.seconds),
            note or self.note,
            self.asked if self.asked is not None or setting is None else self.setting,
        )

    def retracted(self, note: str = "") -> "Trial":
        return Trial(
            self.number, self.setting, "retracted", origin=self.origin, note=note, asked=self.asked
        )

    def __eq__(self, other: object) -> bool:
        """The same number, setting and result, whenever they were recorded."""
        return isinstance(other, Trial) and self._facts() == other._facts()

    def __hash__(self) -> int:
        return self.number

    def _facts(self) -> tuple[object, ...]:
        x = self.setting.tolist() if isinstance(self.setting, np.ndarray) else self.setting
        return self.number, self.state, self.value, repr(self.constraints), x

    def __repr__(self) -> str:
        value = "" if self.value is None else f", value={self.value!r}"
        return f"Trial({self.number}, {self.state}, x={self.setting!r}{value})"


class Parts(dict[str, Any]):
    """The value of a variable with several named parts: a mixture, or a row of a table."""

    def copy(self) -> "Parts":
        return Parts(self)


def as_outcome(returned: Any) -> Outcome:
    """Whatever an objective returned, as an Outcome with either a finite float or an error."""
    if type(returned) is float and math.isfinite(returned):
        return Outcome(returned)
    given = returned if isinstance(returned, Outcome) else Outcome(returned)
    constraints = tuple(_numbers(given.constraints, "constraints must be numbers"))
    if any(isinstance(c, bool | np.bool_) for c in np.array(given.constraints, object).flat):
        raise NotANumber(  # True would count as 1, and so as broken
            "constraints must be numbers that are at most 0 when they hold, not True or False: "
            "for a <= b, give a - b"
        )
    if given.error is not None:
        error = str(given.error).encode(errors="backslashreplace").decode()  # storable as UTF-8
        return Outcome(None, constraints, error, given.seconds)
    values = _numbers(given.value, "a result must be one number")
    if len(values) != 1:
        raise NotANumber(
            f"a result must be one number, not {len(values)}: {reprlib.repr(given.value)}; "
            "give constraints as sagrs.Outcome(value, constraints)"
        )
    if math.isfinite(values[0]):
        return Outcome(values[0], constraints, None, given.seconds)
    error = f"the value was {None if given.value is None else values[0]}"
    return Outcome(None, constraints, error, given.seconds)


def _numbers(given: Any, demand: str) -> list[float]:
    """`given` as a flat list of floats, in which None is NaN."""
    try:
        array = np.asarray(given)
        if array.dtype.kind in "biufO":
            return list(array.astype(float).ravel().tolist())
    except (TypeError, ValueError, OverflowError):
        pass
    raise NotANumber(f"{demand}, not {reprlib.repr(given)}")

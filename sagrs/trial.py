"""One evaluation: what was asked, and what came of it."""

import math
import reprlib
import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from operator import attrgetter
from typing import Any, Literal, TypeAlias

import numpy as np

from sagrs.errors import InputError
from sagrs.outputs import VALUE, Measured

Setting: TypeAlias = Any  # an array for a space of bounds, a dict for named variables
State: TypeAlias = Literal["pending", "complete", "failed", "stopped", "retracted"]

MOST_OUTPUTS = 10_000
LONGEST_VECTOR = 100_000


class NotANumber(InputError):
    """What the objective gave cannot be a result."""


@dataclass(frozen=True, slots=True)
class Outcome:
    """What an objective may return when its outputs alone say too little.

    `value` is a number, a sequence of numbers or a dict of named outputs. The setting is feasible
    when every one of `constraints` is <= 0. With an `error`, the evaluation counts as failed.
    """

    value: Any = None
    constraints: Any = ()
    error: str | None = None
    seconds: float | None = None
    curve: Any = ()  # the objective after each step
    stopped: bool = False  # early, so that it has a curve and no value


@dataclass(frozen=True, slots=True)
class Trial:
    """A trial at one moment. It never changes: telling its result gives a new one."""

    number: int  # from 1
    setting: Setting  # the record's own; `x` is a copy that is safe to hand out
    state: State = "pending"
    outputs: Measured = field(default_factory=dict)
    failure: str | None = None  # the error that the evaluation itself reported
    curve: tuple[float, ...] = ()
    predictions: Mapping[str, float] = field(default_factory=dict)  # made before the evaluation
    origin: str = ""  # why this setting: "start", "imported", "design", ...
    seconds: float | None = None
    note: str = ""
    asked: Setting = None  # the setting that was suggested, if another one was told
    claim: str | None = None  # the run that is evaluating it; None if it waits on a person
    time: float = field(default_factory=time.time)  # of this version, in seconds since 1970

    # The record derives these from the study's present roles.
    values: tuple[float, ...] = ()  # of a complete trial's objectives; NaN if never measured
    constraints: tuple[float, ...] = ()  # each is met at 0 or below
    predicted: float | None = None  # for the first objective
    error: str | None = None  # the failure, or why the outputs are of no use

    @property
    def x(self) -> Setting:
        if isinstance(self.setting, np.ndarray):
            return self.setting.copy()
        return {
            name: value.copy() if isinstance(value, Parts | Items) else value
            for name, value in self.setting.items()
        }

    @property
    def value(self) -> float | None:
        """The first objective, which is usually the only one."""
        return self.values[0] if self.values and not math.isnan(self.values[0]) else None

    @property
    def finished(self) -> bool:
        return self.state in ("complete", "failed", "stopped")

    @property
    def reported_state(self) -> State:
        """The state before the roles, under which outputs of no use make a trial a failure."""
        return "complete" if self.state == "failed" and self.failure is None else self.state

    @property
    def feasible(self) -> bool:
        return self.state == "complete" and all(c <= 0 for c in self.constraints)

    @property
    def status(self) -> str:
        """The state in words that follow "trial 3"."""
        if self.state == "complete":
            alone = list(self.outputs) == [VALUE]
            return (
                f"has the value {self.outputs[VALUE]}" if alone else f"has {listing(self.outputs)}"
            )
        if self.state == "pending" and self.outputs:
            return f"has {listing(self.outputs)}, and waits for the rest"
        return {
            "pending": "has no result yet",
            "failed": "is recorded as failed",
            "stopped": f"was stopped after {len(self.curve)} steps",
            "retracted": "was retracted",
        }[self.state]

    def with_result(
        self, outcome: Outcome, outputs: Measured, setting: Setting = None, note: str = ""
    ) -> "Trial":
        """This trial with an outcome from `as_outcome`, its named outputs and the setting used."""
        return Trial(
            self.number,
            self.setting if setting is None else setting,
            "failed" if outcome.error is not None else "stopped" if outcome.stopped else "complete",
            outputs,
            outcome.error,
            outcome.curve,
            self.predictions,
            self.origin,
            self.seconds if outcome.seconds is None else float(outcome.seconds),
            note or self.note,
            self.asked if self.asked is not None or setting is None else self.setting,
        )

    def judged(self, state: State, *derived: Any) -> "Trial":
        """This trial with its last four fields. `replace` would double the time to open a study."""
        return Trial(self.number, self.setting, state, *_told_fields(self), *derived)

    def without_result(self, state: State, note: str = "", claim: str | None = None) -> "Trial":
        """This trial retracted, or pending again."""
        trial = Trial(self.number, self.setting, state, origin=self.origin, asked=self.asked)
        return replace(trial, note=note, claim=claim)

    def __eq__(self, other: object) -> bool:
        """The same number, setting and result, whenever they were recorded."""
        if not isinstance(other, Trial) or self.reported_state != other.reported_state:
            return False
        return self._facts() == other._facts()

    def __hash__(self) -> int:
        return self.number

    def _facts(self) -> tuple[object, ...]:
        x = self.setting.tolist() if isinstance(self.setting, np.ndarray) else self.setting
        outputs = {name: repr(np.asarray(v).tolist()) for name, v in self.outputs.items()}
        return self.number, outputs, repr(self.curve), x

    def __repr__(self) -> str:
        value = "" if self.value is None else f", value={self.value!r}"
        if len(self.values) > 1:
            value = f", values={self.values!r}"
        return f"Trial({self.number}, {self.state}, x={self.setting!r}{value})"


_told_fields = attrgetter(*(each.name for each in fields(Trial)[3:-4]))


class Parts(dict[str, Any]):
    """The value of a variable with several named parts: a mixture, or a row of a table."""

    def copy(self) -> "Parts":
        return Parts(self)


class Items(list[Any]):
    """The value of a permutation or a subset. Its copy is a plain list."""


def listing(outputs: Measured) -> str:
    """Outputs in one line, with every digit."""
    return ", ".join(
        f"{name}={reprlib.repr(v.tolist()) if isinstance(v, np.ndarray) else v}"
        for name, v in outputs.items()
    )


def as_outcome(returned: Any) -> Outcome:
    """Whatever an objective returned, as an Outcome of plain data. It knows nothing of roles.

    The value is a finite float, a tuple of two or more floats, a dict of outputs, or None.
    """
    if type(returned) is float and math.isfinite(returned):
        return Outcome(returned)
    given = returned if isinstance(returned, Outcome) else Outcome(returned)
    if isinstance(returned, Mapping) and isinstance(
        returned.get("constraints"), list | tuple | np.ndarray
    ):
        others = {name: output for name, output in returned.items() if name != "constraints"}
        given = Outcome(others, returned["constraints"])  # as in a program's line of JSON
    constraints = _numbers(given.constraints, "constraints must be numbers")
    if any(isinstance(c, bool | np.bool_) for c in np.array(given.constraints, object).flat):
        raise NotANumber(  # True would count as 1, and so as broken
            "constraints must be numbers that are at most 0 when they hold, not True or False: "
            "for a <= b, give a - b"
        )
    curve = _numbers(given.curve, "a curve must be numbers")
    value: Any = _named(given.value)
    error = None if given.error is None else _storable(given.error)
    if error is None and given.stopped and not any(map(math.isfinite, curve)):
        error = "it was stopped before it gave a value"
    if error is None and value is None and not given.stopped:
        value = _numbers(given.value, "a result must be one number, or several, or a dict of them")
        if not value:
            raise NotANumber("a result must be one number or more, not an empty sequence")
        if len(value) == 1 and not math.isfinite(value := value[0]):
            value, error = None, f"the value was {None if given.value is None else value}"
    stopped = bool(given.stopped) and error is None
    return Outcome(value, constraints, error, given.seconds, curve, stopped)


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
    if len(given) > MOST_OUTPUTS:
        raise NotANumber(f"a result may have {MOST_OUTPUTS:,} outputs; give many as one vector")
    outputs = {}
    for name in given.keys():  # noqa: SIM118 (a pandas Series iterates over its values)
        if not isinstance(name, str) or not name.strip():
            raise NotANumber(f"an output's name must be text, not {name!r}")
        outputs[_storable(name)] = _output(given[name])
    return outputs


def _output(given: Any) -> Any:
    """A float, a bool or a tuple of floats. Anything else is kept as its text."""
    if isinstance(given, bool | np.bool_):
        return bool(given)
    if type(given) is float:
        return given
    try:
        numbers = _numbers(given, "")
    except NotANumber:
        return _storable(given)
    return numbers[0] if len(numbers) == 1 else numbers


def _storable(text: object) -> str:
    return str(text).encode(errors="backslashreplace").decode()  # SQLite holds only UTF-8


def _numbers(given: Any, demand: str) -> tuple[float, ...]:
    """`given` as a flat tuple of floats, in which None or a masked number is NaN."""
    try:
        array = np.asarray(given)
        numbers = array.astype(float).ravel() if array.dtype.kind in "biufO" else None
        if numbers is not None and isinstance(given, np.ndarray) and hasattr(given, "mask"):
            numbers[np.broadcast_to(given.mask, given.shape).ravel()] = math.nan
    except (TypeError, ValueError, OverflowError):
        numbers = None
    if numbers is None:
        raise NotANumber(f"{demand}, not {reprlib.repr(given)}")
    if len(numbers) > LONGEST_VECTOR:
        raise InputError(f"a vector may have {LONGEST_VECTOR:,} numbers, not {len(numbers):,}")
    return tuple(numbers.tolist())

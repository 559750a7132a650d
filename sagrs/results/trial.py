"""One evaluation: what was asked, and what came of it."""

import itertools
import math
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeAlias

import numpy as np

from sagrs.results.outcome import Outcome, storable
from sagrs.results.outputs import VALUE, Measured, Outputs, is_blank, listing

Setting: TypeAlias = Any  # an array for a space of bounds, a dict for named variables
State: TypeAlias = Literal["pending", "complete", "failed", "stopped", "retracted"]

MAX_RANGES = 8  # of trial numbers in a message

# The origins of a trial that measures the best setting again, after an edit to the objective.
CHECK = "edit check"
EDIT = "edit"  # its result differed, so the results before it are outdated


@dataclass(frozen=True)
class Trial:
    """One setting and what came of it. It never changes: telling its result gives a new one."""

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
    cost: float | None = None  # if the study limits one, and the result has it
    predicted: float | None = None  # for the first objective
    error: str | None = None  # the failure, or why the outputs are of no use
    outdated: bool = False  # the objective has changed its values since; see `EDIT`

    @property
    def x(self) -> Setting:
        """A copy of the setting."""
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
        """Whether it has a result, be that a failure."""
        return self.state in ("complete", "failed", "stopped")

    @property
    def evaluated(self) -> bool:
        """Whether it counts toward the budget: it has a result that was not imported."""
        return self.finished and self.origin != "imported"

    @property
    def reported_state(self) -> State:
        """The state as it was told and is stored: a named objective of NaN is complete here."""
        return "complete" if self.state == "failed" and self.failure is None else self.state

    @property
    def feasible(self) -> bool:
        """Whether it is complete, meets every constraint, and is not outdated."""
        counts = self.state == "complete" and not self.outdated
        return counts and all(c <= 0 for c in self.constraints)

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

    def shortcomings(self, roles: Outputs) -> list[str]:
        """What keeps a complete trial from being the best, in words: "breaks sag <= 2"."""
        if self.state != "complete":
            return []
        if self.outdated:
            return ["is outdated"]
        lacking = [n for n, v in zip(roles.scored, self.values, strict=True) if math.isnan(v)]
        texts = itertools.chain(roles.margin_rules, (f"constraint {i}" for i in itertools.count(1)))
        broken = []
        for text, margin in zip(texts, self.constraints, strict=False):
            if margin > 0:
                broken.append(f"breaks {text}")
            elif math.isnan(margin):
                blank = [n for n in roles.read_by(text) if is_blank(self.outputs.get(n, math.nan))]
                lacking += blank or [text]
        return list(dict.fromkeys([*broken, *(f"lacks {name}" for name in lacking)]))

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
            storable(note or self.note),
            self.asked if self.asked is not None or setting is None else self.setting,
        )

    def with_fields(self, **changes: Any) -> "Trial":
        """As `dataclasses.replace`, which would double the time to open a large study."""
        trial = object.__new__(Trial)
        object.__setattr__(trial, "__dict__", self.__dict__ | changes)
        return trial

    def without_result(self, state: State, note: str = "", claim: str | None = None) -> "Trial":
        """This trial retracted, or pending again. If it had outdated others, they count again."""
        origin = CHECK if self.origin == EDIT else self.origin
        trial = Trial(self.number, self.setting, state, origin=origin, asked=self.asked)
        return trial.with_fields(note=storable(note or ""), claim=claim)

    def __eq__(self, other: object) -> bool:
        """The same number, setting and result, whenever they were recorded."""
        if not isinstance(other, Trial) or self.reported_state != other.reported_state:
            return False
        return self._identity() == other._identity()

    def __hash__(self) -> int:
        return self.number

    def _identity(self) -> tuple[object, ...]:
        x = self.setting.tolist() if isinstance(self.setting, np.ndarray) else self.setting
        outputs = {name: repr(np.asarray(v).tolist()) for name, v in self.outputs.items()}
        return self.number, outputs, repr(self.curve), x

    def __repr__(self) -> str:
        value = "" if self.value is None else f", value={self.value!r}"
        if len(self.values) > 1:
            value = f", values={self.values!r}"
        return f"Trial({self.number}, {self.state}, x={self.setting!r}{value})"


class Parts(dict[str, Any]):
    """The value of a variable with several named parts: a mixture, or a row of a table."""

    def copy(self) -> "Parts":
        return Parts(self)


class Items(list[Any]):
    """The value of a permutation or a subset. Its copy is a plain list."""


def trial_numbers(numbers: Sequence[int]) -> str:
    """Ascending numbers in words: "trials 1 to 4, 7"."""
    ranges: list[list[int]] = []
    for number in numbers:
        if ranges and number == ranges[-1][1] + 1:
            ranges[-1][1] = number
        else:
            ranges.append([number, number])
    texts = [str(first) if first == last else f"{first} to {last}" for first, last in ranges]
    listed = ", ".join(texts if len(texts) <= MAX_RANGES else [*texts[:MAX_RANGES], "..."])
    return f"trial{'s' * (len(numbers) > 1)} {listed}"

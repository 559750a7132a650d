"""What a study measures, and the role of each output: objective, constraint, residuals or cost."""

import itertools
import math
import re
import reprlib
from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, TypeAlias, TypeGuard

import numpy as np

from sagrs.arrays import Array, objects
from sagrs.errors import InputError
from sagrs.rules import NEEDS_TOLERANCE, Rule, as_operand

Measured: TypeAlias = Mapping[str, Any]  # by name: a number, a bool, a text or a vector

VALUE = "value"  # the name of an objective that was given none
RESIDUALS = "residuals"
SECONDS = "seconds"  # a cost of this name that is not reported is the trial's own time
MAX_OBJECTIVES = 6
MAX_CONSTRAINTS = 1000

_DIRECTIONS = {
    word: word[:3] for word in ("min", "minimize", "minimise", "max", "maximize", "maximise")
} | {"then min": "then min", "then max": "then max"}
_SIGNS = {"min": 1.0, "max": -1.0}
_BOUND = re.compile(r"(\w+) *([<>]=) *(-?[\d.]+(?:e[-+]?\d+)?)")
_COMPARISON = re.compile(  # `in` needs a list of constants, since "stress in [MPa]" is a name
    r"""[<>=≤≥≠]|\bin *[\[(] *(['"]|None\b|[-\d., ]+[\])])|\bis (not )?(None|True|False)\b"""
)
_AT_MOST = Rule("a <= b")
_NUMBERED = re.compile(r"constraint ([1-9]\d{0,2})")


class Outputs:
    """The roles of a study's outputs. An output with no role is only recorded.

    Outputs named "constraint 1", "constraint 2", ... are always constraints, met at 0 or below.

    Args:
        objectives: {"yield": "max", "cost": "min"}; or directions alone, for unnamed values.
            "then min" or "then max" is for an output that only breaks ties in the objectives.
            A number is a target: {"pH": 7.2} minimises the distance, an objective "|pH - 7.2|".
        constraints: rules on outputs, such as "impurity <= 0.05". A bare name means `name <= 0`.
        residuals: the name of a vector, or True. The objective is half its sum of squares.
        cost: the output that says what a trial cost. All trials together may cost `max_cost`.
    """

    def __init__(
        self,
        objectives: Any = None,
        constraints: Any = (),
        residuals: Any = None,
        cost: str | None = None,
        max_cost: float | None = None,
    ):
        self.cost, self.max_cost = _cost_limit(cost, max_cost)
        if not isinstance(residuals, str | bool | None):
            raise InputError(f"residuals must be True or an output's name, not {residuals!r}")
        self.residuals: str | None = RESIDUALS if residuals is True else residuals or None
        self._directions = _directions(["min"] if objectives is None else objectives)
        aims = self._directions.items()
        self.targets = {name: aim for name, aim in aims if isinstance(aim, float)}
        self.tie_breakers = {name: aim[-3:] for name, aim in aims if str(aim).startswith("then")}
        # The output behind each objective, which is itself unless it has a target.
        self.sources = {self._objective(n): n for n, _ in aims if n not in self.tie_breakers}
        self.objectives = {
            objective: "min" if name in self.targets else self._directions[name]
            for objective, name in self.sources.items()
        }
        if not self.objectives:
            raise InputError('an objective must be "min" or "max", before any that breaks its ties')
        if self.residuals and self.objectives != {VALUE: "min"}:
            raise InputError("least squares has its own objective; give no other, nor maximize")
        self.signs: Array = np.array([_SIGNS[way] for way in self.objectives.values()])
        self.constraints = _constraints(constraints)
        self._rules = [_rule(text) for text in self.constraints]
        self._bounds = {  # constraints like `name <= number`, as (name, sign, number)
            text: (match[1], 1.0 if match[2] == "<=" else -1.0, float(match[3]))
            for text in self.constraints
            if (match := _BOUND.fullmatch(text))
        }
        # The names in the constraints: outputs, and perhaps variables.
        self.limited = list(dict.fromkeys(n for rule in self._rules for n in sorted(rule.columns)))
        # The names that the constraints compare with text, each with those texts.
        self.words: dict[str, set[str]] = {}
        for rule in self._rules:
            for name, words in rule.words.items():
                self.words.setdefault(name, set()).update(words)
        self._example = dict.fromkeys(self.limited, np.full(1, 0.5))  # numbers, and not yes or no
        # The constraint behind each column of `margins`; a chain such as 1 <= a <= 2 has two.
        self.margin_rules = [rule.text for rule in self._rules for _ in rule.margins(self._example)]

    def _objective(self, name: str) -> str:
        if (target := self.targets.get(name)) is None:
            return name
        return f"|{name} {'+' if target < 0 else '-'} {abs(target):.15g}|"

    def describe(self) -> dict[str, Any]:
        """The arguments, as plain data."""
        return {
            "objectives": self._directions,
            "constraints": list(self.constraints),
            "residuals": self.residuals,
        } | ({"cost": self.cost, "max_cost": self.max_cost} if self.cost else {})

    def __eq__(self, other: object) -> bool:
        return self is other or (isinstance(other, Outputs) and repr(self) == repr(other))

    def __hash__(self) -> int:
        return hash(repr(self))

    def __repr__(self) -> str:
        return f"Outputs({', '.join(f'{k}={v!r}' for k, v in self.describe().items() if v)})"

    def __str__(self) -> str:
        """The goal in words."""
        aims = ", ".join(
            f"bring {name} near {aim:.15g}" if name in self.targets else f"{aim}imise {name}"
            for name, aim in self._directions.items()
        )
        if self.residuals:
            aims = f"minimise half the sum of squares of {self.residuals}"
        return f"{aims}, with {' and '.join(self.constraints)}" if self.constraints else aims

    @property
    def maximize(self) -> bool:
        """Whether the first objective is maximised."""
        return bool(self.signs[0] < 0)

    @property
    def scored(self) -> list[str]:
        """The outputs that the objectives are computed from."""
        return [self.residuals] if self.residuals else list(self.sources.values())

    def higher_is_better(self, name: str) -> bool:
        """Whether an output is maximised; or if it is no objective, limited only from below."""
        if name in self._directions:
            return str(self._directions[name]).endswith("max")
        rises = np.array([np.diff(ends) for _, ends in self._margins_between([name], 1e12)])
        return bool((rises < 0).any() and not (rises > 0).any())

    def _margins_between(self, names: Collection[str], high: float) -> list[tuple[Rule, Array]]:
        """Each margin of the constraints on these outputs, as they go from near 0 to `high`."""
        ends = self._example | dict.fromkeys(names, np.array([1e-12, high]))
        rules = [rule for rule in self._rules if rule.columns.intersection(names)]
        return [(rule, np.resize(margin, 2)) for rule in rules for margin in rule.margins(ends)]

    def measured_objectives(self, variables: Container[str]) -> list[str]:
        """The names in `scored` that must be measured, since an objective may be a variable."""
        return [name for name in self.scored if name not in variables] or self.scored

    def required(self, variables: Container[str]) -> list[str]:
        """The outputs that have a role, and are to be measured."""
        limited = [name for name in self.limited if name not in variables]
        return list(dict.fromkeys(self.measured_objectives(variables) + limited))

    def read_by(self, constraint: str) -> list[str]:
        """The outputs and variables that a constraint names."""
        return [name for r in self._rules if r.text == constraint for name in sorted(r.columns)]

    def named(self, value: Any, constraints: Sequence[float] = ()) -> dict[str, Any]:
        """The value and constraints of a checked `Outcome`, as outputs by name."""
        numbers = value if isinstance(value, tuple) else (value,)
        if value is None or isinstance(value, Mapping):
            measured = dict(value or {})
        elif self.residuals or len(numbers) > MAX_OBJECTIVES:
            measured = {self.residuals or RESIDUALS: numbers}
        else:
            fits = len(numbers) == len(self.objectives)
            names = self.scored if fits else default_names(len(numbers))
            measured = dict(zip(names, numbers, strict=True))
        if self.residuals in measured:  # of a masked array, only the unmasked numbers count
            given = measured[self.residuals]
            measured[self.residuals] = getattr(given, "unmasked", given)
        measured |= numbered_constraints(constraints)
        return {name: vector(v) if isinstance(v, tuple) else v for name, v in measured.items()}

    def values(self, measured: Measured) -> tuple[float, ...]:
        """The objectives in their own signs, with NaN for one that is absent or not a number."""
        if not self.residuals:
            return tuple(self.value_of(n, number(measured.get(n))) for n in self.sources.values())
        residuals = measured.get(self.residuals)
        if not isinstance(residuals, np.ndarray):
            residuals = np.array([number(residuals)])
        with np.errstate(all="ignore"):
            return (float(residuals @ residuals) / 2,)

    def value_of(self, name: str, readings: Any) -> Any:
        """An output's readings as its objective: themselves, or their distances from its target."""
        return abs(readings - self.targets[name]) if name in self.targets else readings

    def losses(self, curve: Sequence[float]) -> Array:
        """A curve of the first objective's output, in terms in which lower is better."""
        return np.asarray(self.signs[0] * self.value_of(self.scored[0], np.array(curve)))

    def format(self, values: Sequence[float], measured: Measured) -> str:
        """The objectives in one line, with their names unless there is only `value`."""
        if list(self.objectives) == [VALUE]:
            return f"{values[0]:.6g}"
        return ", ".join(
            f"{name}={number(measured[name]):.6g} is {value:.3g} from {self.targets[name]:.15g}"
            if name in self.targets and name in measured
            else f"{objective}={value:.6g}"
            for (objective, name), value in zip(self.sources.items(), values, strict=True)
        )

    def cost_of(self, measured: Measured, seconds: float | None, failed: bool) -> float | None:
        """What a result cost, if that is above 0. Only failures are free, so that a run ends."""
        cost = number(measured.get(self.cost or "", seconds if self.cost == SECONDS else None))
        return cost if 0 < cost < math.inf or (failed and cost == 0) else None

    def tie_key(self, measured: Measured) -> tuple[float, ...]:
        """The outputs that break ties, signed so that lower is better. A missing one loses."""
        signed = (_SIGNS[way] * number(measured.get(n)) for n, way in self.tie_breakers.items())
        return tuple(math.inf if math.isnan(value) else value for value in signed)

    def signed(self, predicted: Any) -> dict[str, float]:
        """The engine's predictions, in which lower is better, by name and in their own signs."""
        each = zip(self.objectives, self.signs, np.ravel(np.array(predicted, float)), strict=False)
        return {name: float(sign * value) for name, sign, value in each if math.isfinite(value)}

    def why_unusable(self, measured: Measured, residual_count: int | None) -> str | None:
        """Why an objective that was measured is of no use, which makes its trial a failure.

        Text, such as "not yet", counts as never measured.
        """
        if self.residuals and self.residuals in measured:
            name, given = self.residuals, measured[self.residuals]
            if residual_count not in (None, count := np.size(given)):
                return f"there are {count} {name}, where earlier results have {residual_count}"
            if math.isfinite(self.values(measured)[0]):
                return None
            if isinstance(given, np.ndarray) and len(bad := np.flatnonzero(~np.isfinite(given))):
                return f"{name}[{bad[0]}] was {given[bad[0]]}"
            return f"{name} have no finite sum of squares"
        for name in self.scored:
            if isinstance(output := measured.get(name), float) and not math.isfinite(output):
                return f"{name} was {output}"
        return None

    def is_measured(self, name: str, output: Any) -> bool:
        """Whether an output has a value. Text such as "not yet" is none where a number is due."""
        if isinstance(output, str):
            needs_number = name in self.scored or name in self.limited or constraint_number(name)
            return name in self.words or not needs_number
        return not (output is None or is_blank(output))

    def why_never_equal(self, measured: Measured) -> str | None:
        """Why an exact equation cannot be met, if one of its outputs proves to be no count."""
        for rule in self._rules:
            for name in sorted(rule.equated & measured.keys()):
                if number(measured[name]) % 1 > 0:
                    return f"{name} is {measured[name]}, in {rule.text!r}: {NEEDS_TOLERANCE}"
        return None

    def fraction_limit(self, names: Collection[str]) -> tuple[str, str] | None:
        """One of these outputs and its constraint, if that sets it a limit above 0 and up to 1."""
        for rule, (low, high) in self._margins_between(names, 1 + 1e-12):
            if (low <= 0) != (high <= 0):
                return min(rule.columns.intersection(names)), rule.text
        return None

    def check_options(
        self, options: Mapping[str, Sequence[Any]], sizes: Mapping[str, int | None]
    ) -> None:
        """Refuse a constraint that misspells an option, computes with text, or equates reals.

        Args:
            options: those of each variable that has any.
            sizes: how many values each variable has, with None for infinitely many.
        """
        for rule in self._rules:
            own = {name: options[name] for name in rule.columns if name in options}
            words = [w for name in rule.words.keys() - own.keys() for w in rule.words[name]]
            # A measured output is taken for a count, unless it is to equal a fraction.
            reals = (not sizes[n] if n in sizes else n in rule.fractional for n in rule.equated)
            rule.check([*itertools.chain(*own.values()), *words], continuous=any(reals))
            for name, listed in own.items():
                rule.margins(self._example | {name: as_operand(listed)})

    def margins(self, rows: Sequence[Measured], variables: Container[str] = ()) -> Array:
        """A column for each of `margin_rules`: at most 0 where it holds, NaN where not known.

        As in any rule, one of `variables` that a row lacks does not apply.
        """
        if not self._rules:
            return np.empty((len(rows), 0))
        columns, absent, unmeasured = {}, {}, {}
        for name in self.limited:
            cells = [row.get(name) for row in rows]
            if name in variables:
                columns[name] = as_operand(cells)
                absent[name] = np.array([name not in row for row in rows])
            elif name in self.words:
                columns[name] = objects([c if isinstance(c, str) else number(c) for c in cells])
                unmeasured[name] = np.array(list(map(is_blank, columns[name])), dtype=bool)
            else:
                columns[name] = np.array(list(map(number, cells)))
                unmeasured[name] = np.isnan(columns[name])
        bounded = dict(zip(self._bounds, self._bound_margins(columns), strict=True))
        margins = []
        for rule in self._rules:
            if rule.text in bounded and not rule.columns & absent.keys():
                margins.append(bounded[rule.text])
                continue
            unknown = np.any([unmeasured[name] for name in rule.columns & unmeasured.keys()], 0)
            own = rule.margins(columns, absent)
            if rule.equated or rule.words.keys() & unmeasured.keys():
                # A model of margins that are never below 0 would hardly ever predict one as met.
                own = [np.where(each == 0, -0.5, each) for each in own]
            margins += [np.where(unknown, math.nan, each) for each in own]
        return np.transpose(margins)

    def _bound_margins(self, columns: Mapping[str, Array]) -> Any:
        """The margins of all plain bounds, in one pass: fifty cost little more than one."""
        if not self._bounds:
            return []
        names, signs, limits = map(np.array, zip(*self._bounds.values(), strict=True))
        sides = signs[:, None] * [columns[name] for name in names]
        return _AT_MOST.margins({"a": sides, "b": (signs * limits)[:, None]})[0]


def is_blank(output: Any) -> bool:
    """Whether an output is NaN, which stands for one that was not measured."""
    return isinstance(output, float) and math.isnan(output)


def is_finite(given: object) -> TypeGuard[float]:
    """Whether an argument is a finite number. True and False are none."""
    return isinstance(given, Real) and not isinstance(given, bool) and math.isfinite(given)


def listing(outputs: Measured) -> str:
    """Outputs in one line, with every digit."""
    return ", ".join(
        f"{name}={reprlib.repr(v.tolist()) if isinstance(v, np.ndarray) else v}"
        for name, v in outputs.items()
    )


def number(output: Any) -> float:
    """An output as a float, or NaN if it is absent, text or a vector."""
    return float(output) if isinstance(output, float | int) else math.nan


def vector(numbers: Any) -> Array:
    """Numbers as a trial holds them: in an array that cannot be changed."""
    array = np.array(numbers, dtype=float)
    array.flags.writeable = False
    return array


def numbered_constraints(margins: Iterable[float]) -> dict[str, float]:
    """Constraints that were given by position, as outputs named "constraint 1" and so on."""
    return {f"constraint {i}": float(margin) for i, margin in enumerate(margins, 1)}


def constraint_number(name: str) -> int:
    """2 for "constraint 2", and 0 for an output that is not a numbered constraint."""
    return int(match[1]) if (match := _NUMBERED.fullmatch(name)) else 0


def default_names(count: int) -> list[str]:
    """The names of objectives that were given none: "value", or "value 1", "value 2", ..."""
    return [VALUE] if count == 1 else [f"{VALUE} {i + 1}" for i in range(count)]


def _cost_limit(cost: Any, limit: Any) -> tuple[str | None, float | None]:
    """The name of the cost and its limit, checked. An infinite limit is none."""
    if (cost is None and limit is None) or limit == math.inf:
        return None, None
    if not isinstance(cost, str) or not cost.strip() or limit is None:
        raise InputError(
            "a limit on cost needs an output's name and a total, as in "
            'cost="euros", max_cost=500 or --cost euros --max-cost 500'
        )
    if not (is_finite(limit) and limit > 0):
        raise InputError(f"max_cost must be a number above 0, not {limit!r}")
    return cost, float(limit)


def _directions(given: Any) -> dict[str, Any]:
    """Each output's direction, or its target. Unnamed numbers could be weights, and are refused."""
    example = 'such as {"yield": "max", "pH": 7.2} or ["min", "min"]'
    if not (named := isinstance(given, Mapping)):
        directions = list(given) if np.iterable(given) and not isinstance(given, str) else [given]
        given = dict(zip(default_names(len(directions)), directions, strict=True))
    if not 1 <= len(given) <= MAX_OBJECTIVES:
        raise InputError(f"there must be 1 to {MAX_OBJECTIVES} objectives, not {len(given)}")
    for name, direction in given.items():
        if not isinstance(name, str) or not name.strip() or constraint_number(name):
            raise InputError(f"{name!r} cannot be an objective's name")
        if str(direction).lower() not in _DIRECTIONS and not (named and is_finite(direction)):
            raise InputError(
                f'objectives are "min" or "max", or a named target, {example}; not {direction!r}'
            )
    return {name: _DIRECTIONS.get(str(aim).lower()) or float(aim) for name, aim in given.items()}


def _constraints(given: Any) -> tuple[str, ...]:
    texts = list(given) if np.iterable(given) and not isinstance(given, str | Mapping) else [given]
    if not all(isinstance(text, str) for text in texts):
        raise InputError(
            'constraints are texts about outputs, such as "impurity <= 0.05", not '
            f"{reprlib.repr(given)}; a function of the setting alone goes in `rules`"
        )
    if len(texts) > MAX_CONSTRAINTS:
        raise InputError(f"there may be {MAX_CONSTRAINTS} constraints, not {len(texts)}")
    return tuple(dict.fromkeys(map(_as_comparison, map(str.strip, texts))))


def is_comparison(constraint: str) -> bool:
    """Whether a constraint is written out, and not a bare name."""
    return bool(_COMPARISON.search(constraint))


def _as_comparison(text: str) -> str:
    if is_comparison(text):
        return text
    if negated := re.fullmatch(r"not +(\w+)", text):
        return f"{negated[1]} == false"
    if not re.search(r"[^\W\d]", re.sub(r"(?<=\d)[eE](?=[-+\d])", "", text)):
        raise InputError(f'a constraint names an output, as in "impurity <= 0.05"; not {text!r}')
    return f"{text} <= 0" if text.isidentifier() else f"x[{text!r}] <= 0"


def _rule(text: str) -> Rule:
    rule = Rule(text)
    rule.check((), continuous=False)
    if not rule.columns:
        raise InputError(f"the constraint {text!r} names no output")
    return rule

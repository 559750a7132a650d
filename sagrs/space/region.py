"""The part of the unit box that a space's rules allow."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence, Sized
from itertools import compress
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask, clamp
from sagrs.errors import InputError
from sagrs.results.trial import Setting
from sagrs.rules import MIN_VIOLATION, Rule, violation_of
from sagrs.space.conditions import Operands
from sagrs.space.unit_box import UnitBox
from sagrs.space.variables.base import naming
from sagrs.space.variables.labels import label_of

AnyRule: TypeAlias = str | Callable[[Setting], bool]


class Region(UnitBox):
    """A unit box with rules, which are texts or functions of a setting.

    A rule that is a function says yes or no. If it also has a method `margins(x)`, which gives
    numbers that are at most 0 where it holds, a search can follow those.
    """

    rules: list[AnyRule]

    def __init__(self, variables: Any, rules: AnyRule | Iterable[AnyRule] = ()):
        self.rules = as_rules(rules)
        if not all(isinstance(rule, str) or callable(rule) for rule in self.rules):
            raise InputError(f"a rule is a text or a function; the rules given are {self.rules}")
        if isinstance(variables, Region):
            self.rules = list(dict.fromkeys(variables.rules + self.rules))
        super().__init__(variables)
        self.text_rules = [Rule(rule, self.columns) for rule in self.rules if isinstance(rule, str)]
        self.function_rules = [rule for rule in self.rules if not isinstance(rule, str)]
        self.rule_columns = {column for rule in self.text_rules for column in rule.columns}
        self._margin_functions = [f.margins for f in self.function_rules if hasattr(f, "margins")]
        for rule in self.text_rules:
            self._check(rule)
        for name, rule in self.conditions.rules.items():
            with naming(name):
                self._check(rule)
                # A trial, so that an error in computing the rule also names the variable.
                rule.violation(self.operands_at(np.zeros((1, self.dim)), rule.columns))

    def _check(self, rule: Rule) -> None:
        options = [option for column in rule.columns for option in self.listed(column) or ()]
        sizes = [self.variables[self.columns[column][0]].size for column in rule.equated]
        rule.check(options, continuous=None in sizes)
        for column in rule.words.keys() & rule.columns:
            if self.listed(column) is None:
                raise InputError(f"the rule {rule.text!r} compares the number {column} with text")

    def _arguments(
        self, operands: Operands, batch: Sized
    ) -> tuple[dict[str, Any], dict[str, Mask]]:
        """What text rules take: their columns' values in a batch, and where each is absent."""
        absent = self.conditions.absent(operands, batch)
        names = ((column, self.columns[column][0]) for column in self.rule_columns)
        return operands(batch, self.rule_columns), {c: absent[n] for c, n in names if n in absent}

    def violation(self, points: Array, rules: Sequence[Rule] | None = None) -> Array:
        """0 where the rules hold, and elsewhere a measure of how badly they are broken.

        With `rules`, only those text rules count.
        """
        total, arguments = np.zeros(len(points)), self._arguments(self.operands_at, points)
        for rule in rules or self.text_rules:
            total += rule.violation(*arguments)
        for function in () if rules else self.function_rules:
            rows = np.flatnonzero(hasattr(function, "margins") | (total == 0))
            total[rows] += [_violation(function, x) for x in self.decode_all(points[rows])]
        return total

    def margins(self, points: Array) -> Array:
        """(n, m) constraints for a solver: the rules that have them hold where all are at most 0.

        They are smooth in the real coordinates, also slightly outside the box.
        """
        arguments = self._arguments(self.operands_at, points)
        each = [margin for rule in self.text_rules for margin in rule.margins(*arguments)]
        blocks = [np.broadcast_to(margin, len(points)) for margin in each]
        if self._margin_functions and len(points):
            # A user's function may be undefined beyond a bound, so it is mirrored there.
            inside = clamp(points, 0, 1)
            margins = self._function_margins(inside)
            if (rows := (points != inside).any(axis=1)).any():
                mirrored = self._function_margins(2 * inside[rows] - points[rows])
                margins[rows] = 2 * margins[rows] - mirrored
            blocks.append(margins)
        return np.column_stack([points[:, :0], *blocks])

    def _function_margins(self, points: Array) -> Array:
        settings = self.decode_all(points)
        return np.hstack(
            [np.array([margins(x) for x in settings]) for margins in self._margin_functions]
        )

    def allows(self, points: Array) -> Mask:
        """Which snapped points obey the rules."""
        return self.violation(points) == 0 if self.rules else np.ones(len(points), dtype=bool)

    def contains(self, points: Array) -> Mask:
        """Which points lie within the bounds and obey the rules."""
        inside = self.within_bounds(points)
        if self.rules:
            inside[inside] = self.allows(clamp(points[inside], 0, 1))
        return inside

    def holds(self, settings: Sequence[Setting]) -> Mask:
        """As `contains`, for settings. The rules judge them as they are, even off the grid."""
        inside = self.within_bounds(self.encode_all(settings))
        if len(self._varied) < len(self.names):
            inside &= np.array([self.has_fixed_values(x) for x in settings], dtype=bool)
        if self.rules:
            inside[inside] = ~self._broken(list(compress(settings, inside))).any(axis=0)
        return inside

    def why_outside(self, settings: Sequence[Setting]) -> dict[str, list[int]]:
        """The reasons why `holds` is false for any of these settings, each with their indices.

        Rules are named only for a setting within the bounds, since they may be undefined beyond.
        """
        outside = np.flatnonzero(~self.holds(settings)).tolist()
        values = {i: self.by_name(settings[i]) for i in outside}
        reasons: dict[str, set[int]] = defaultdict(set)  # two functions may share a name
        for name, variable in self.variables.items():
            if rows := [i for i in outside if name in values[i]]:
                offered = variable.offers([values[i][name] for i in rows])
                reasons[f"{name} {variable.why_not_offered()}"].update(compress(rows, ~offered))
        rows = sorted(set(outside).difference(*reasons.values()))
        names = [*(rule.text for rule in self.text_rules), *map(label_of, self.function_rules)]
        for name, broken in zip(names, self._broken([settings[i] for i in rows]), strict=True):
            reasons[f"the rule {name} is broken"].update(compress(rows, broken))
        return {why: sorted(rows) for why, rows in reasons.items() if rows}

    def _broken(self, settings: Sequence[Setting]) -> Mask:
        """(rules, n) which settings break each text rule, and then each function.

        A function is called only where the rules before it hold, since it may count on them.
        """
        broken = np.zeros((len(self.rules), len(settings)), dtype=bool)
        if not settings:
            return broken
        arguments = self._arguments(self.operands_of, settings)
        for place, rule in enumerate(self.text_rules):
            broken[place] = rule.violation(*arguments)
        for place, function in enumerate(self.function_rules, len(self.text_rules)):
            left = np.flatnonzero(~broken.any(axis=0)).tolist()
            broken[place, left] = [_violation(function, settings[i]) for i in left]
        return broken


def as_rules(rules: Any) -> list[AnyRule]:
    """None, one rule or several, as a list."""
    if isinstance(rules, str) or not np.iterable(rules):
        return [] if rules is None else [rules]
    return list(rules)


def _violation(function: Callable[[Setting], Any], x: Setting) -> float:
    if hasattr(function, "margins"):
        return float(violation_of(np.maximum(function.margins(x), 0)).sum())
    try:
        verdict = function(x)
    except KeyError as error:
        raise InputError(
            f"the rule {label_of(function)} reads {error}, which the setting {x} lacks; "
            "for a variable that does not always apply, use x.get(name)"
        ) from error
    if not isinstance(verdict, bool | np.bool_):
        raise InputError(
            f"the rule {label_of(function)} must return True or False, not {verdict!r}"
        )
    return 0.0 if verdict else MIN_VIOLATION

"""The part of the unit box that a space's rules allow."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask, clamp
from sagrs.errors import InputError
from sagrs.results.trial import Setting
from sagrs.rules import MIN_VIOLATION, Rule, violation_of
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
        self._margin_functions = [
            rule.margins for rule in self.function_rules if hasattr(rule, "margins")
        ]
        for rule in self.text_rules:
            self._check(rule)
        for name, rule in self.conditions.rules.items():
            with naming(name):
                self._check(rule)

    def _check(self, rule: Rule) -> None:
        options = [option for column in rule.columns for option in self.listed(column) or ()]
        sizes = [self.variables[self.columns[column][0]].size for column in rule.equated]
        rule.check(options, continuous=None in sizes)
        for column in rule.words.keys() & rule.columns:
            if self.listed(column) is None:
                raise InputError(f"the rule {rule.text!r} compares the number {column} with text")

    def _absent_columns(self, absent: Mapping[str, Mask]) -> dict[str, Mask]:
        return {
            c: absent[name] for c in self.rule_columns if (name := self.columns[c][0]) in absent
        }

    def _arguments(self, points: Array) -> tuple[dict[str, Any], dict[str, Mask]]:
        operands = self.operands_at(points, self.rule_columns)
        return operands, self._absent_columns(self.absent_at(points))

    def violation(self, points: Array, rules: Sequence[Rule] | None = None) -> Array:
        """0 where the rules hold, and elsewhere a measure of how badly they are broken.

        With `rules`, only those text rules count.
        """
        total, arguments = np.zeros(len(points)), self._arguments(points)
        for rule in self.text_rules if rules is None else rules:
            total += rule.violation(*arguments)
        for function in self.function_rules if rules is None else ():
            graded = hasattr(function, "margins")
            rows = np.flatnonzero(graded | (total == 0))
            total[rows] += [_violation(function, x) for x in self.decode_all(points[rows])]
        return total

    def margins(self, points: Array) -> Array:
        """(n, m) constraints for a solver: the rules that have them hold where all are at most 0.

        They are smooth in the real coordinates, also slightly outside the box.
        """
        arguments = self._arguments(points)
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
        if self.text_rules and (within := list(itertools.compress(settings, inside))):
            operands = self.operands_of(within, self.rule_columns)
            absent = self._absent_columns(self.absent_from(within))
            inside[inside] = sum(rule.violation(operands, absent) for rule in self.text_rules) == 0
        for function in self.function_rules:
            within = list(itertools.compress(settings, inside))
            inside[inside] = [not _violation(function, x) for x in within]
        return inside

    def why_outside(self, settings: Sequence[Setting]) -> dict[str, list[int]]:
        """The reasons why `holds` is false for any of these settings, each with their indices.

        Rules are named only for a setting within the bounds, since they may be undefined beyond.
        """
        outside = np.flatnonzero(~self.holds(settings)).tolist() if settings else []
        values = {i: settings[i] if self.named else self.plain(settings[i]) for i in outside}
        reasons = {}
        for name, variable in self.variables.items():
            if rows := [i for i in outside if name in values[i]]:
                offered = variable.offers([values[i][name] for i in rows])
                reasons[f"{name} {variable.why_not_offered()}"] = list(
                    itertools.compress(rows, ~offered)
                )
        if within := sorted(set(outside).difference(*reasons.values())):
            rest = [settings[i] for i in within]
            operands = self.operands_of(rest, self.rule_columns)
            absent = self._absent_columns(self.absent_from(rest))
            broken = {rule.text: rule.violation(operands, absent) for rule in self.text_rules}
            broken |= {label_of(f): [_violation(f, x) for x in rest] for f in self.function_rules}
            for rule, violations in broken.items():
                reasons[f"the rule {rule} is broken"] = list(itertools.compress(within, violations))
        return {why: rows for why, rows in reasons.items() if rows}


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

"""Variables and the rules between them, as one map to the unit box."""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.rules import BARELY, Rule
from sagrs.space.allowed import MOST_COUNTED, find_allowed, sample_allowed
from sagrs.space.choices import as_operand, label_of
from sagrs.space.ranges import Real
from sagrs.space.variable import clamp
from sagrs.space.variables import Variables
from sagrs.trial import Setting

AnyRule: TypeAlias = str | Callable[[Setting], bool]

MOST_ENUMERATED = 5_000_000


class Space(Variables):
    """Everything that may be suggested.

    `variables` is a dict of names to variables, and settings are then dicts. Or it is (low, high)
    pairs, an array or a `scipy.optimize.Bounds`, and settings are arrays. A rule is text such as
    "x * y <= 2", or a function that says whether a setting is allowed.
    """

    rules: list[AnyRule]

    def __init__(self, variables: Any, rules: AnyRule | Iterable[AnyRule] = ()):
        self.rules = [rules] if isinstance(rules, str) or callable(rules) else list(rules or ())
        if not all(isinstance(rule, str) or callable(rule) for rule in self.rules):
            raise InputError(f"a rule is a text or a function; the rules given are {self.rules}")
        if isinstance(variables, Space):
            self.rules = list(dict.fromkeys(variables.rules + self.rules))
        super().__init__(variables)
        each = list(self.variables.values())
        edges = list(itertools.accumulate((variable.dim for variable in each), initial=0))
        self.dim = edges[-1]
        self.slices = dict(zip(self.names, map(slice, edges, edges[1:]), strict=True))
        self.steps: Array = np.concatenate([variable.steps for variable in each])
        self.widths: Array = np.concatenate([variable.widths for variable in each])
        firsts = itertools.accumulate((len(set(v.groups().tolist())) for v in each), initial=0)
        self.groups: Indices = np.concatenate(
            [variable.groups() + first for variable, first in zip(each, firsts, strict=False)]
        )
        self.categorical: Mask = np.concatenate([variable.categorical() for variable in each])
        self._varied = [(v, self.slices[name]) for name, v in self.variables.items() if v.dim]
        # A box of plain ranges, the commonest space, is mapped in one array operation.
        ranges = [v for v in each if type(v) is Real and v.dim and not v.log and not v.step]
        self._is_box = len(ranges) == len(each)
        self._low = np.array([variable.low for variable in ranges])
        self._high = np.array([variable.high for variable in ranges])
        self._written = [Rule(rule, self.columns) for rule in self.rules if isinstance(rule, str)]
        self._functions = [rule for rule in self.rules if not isinstance(rule, str)]
        for rule in self._written:
            options = [option for column in rule.columns for option in self.listed(column) or ()]
            sizes = [self.variables[self.columns[column][0]].size for column in rule.columns]
            rule.check(options, continuous=None in sizes)
        if self.rules:
            self._allowed = find_allowed(self)  # which refuses rules that contradict each other

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "Space":
        from sagrs.space.files import read_space

        return read_space(path)

    def __repr__(self) -> str:
        variables = self.variables if self.named else list(self.variables.values())
        return f"Space({variables}, rules={self.rules})" if self.rules else f"Space({variables})"

    def encode(self, x: Setting) -> Array:
        return np.asarray(self.encode_all([x])[0])

    def encode_all(self, settings: Sequence[Setting] | Array) -> Array:
        """Unit coordinates. A setting with an option that is not offered gets NaN."""
        columns: Any = None if self.named else np.reshape(settings, (-1, len(self.names))).T
        if self._is_box and not self.named:
            return self._box_units(columns.T)
        points = np.empty((len(settings), self.dim))
        for position, (name, variable) in enumerate(self.variables.items()):
            if variable.dim:
                values = [x[name] for x in settings] if self.named else columns[position]
                points[:, self.slices[name]] = variable.encode(values)
        return points

    def decode(self, point: Array) -> Setting:
        return self.decode_all(np.asarray(point, dtype=float)[None])[0]

    def decode_all(self, points: Array) -> list[Setting]:
        if self._is_box:
            numbers = self._box_values(points)
            return list(map(self.assemble, numbers.tolist())) if self.named else list(numbers)
        points = clamp(points, 0, 1)
        values = [
            v.decode(points[:, self.slices[name]]).tolist() for name, v in self.variables.items()
        ]
        return [self.assemble(row) for row in zip(*values, strict=True)]

    def has_fixed_values(self, x: Setting) -> bool:
        """Whether a setting agrees with the variables that are not varied."""
        return len(self._varied) == len(self.names) or all(
            variable.dim or variable.admits(x[name if self.named else position])
            for position, (name, variable) in enumerate(self.variables.items())
        )

    def _box_values(self, points: Array) -> Array:
        numbers = self._low * (1 - points) + self._high * points
        return clamp(numbers, self._low, self._high)

    def _box_units(self, numbers: Array) -> Array:
        return np.asarray((numbers - self._low) / self.widths)

    def snap(self, points: Array) -> Array:
        """The nearest points that stand for a setting, whether or not the rules allow it."""
        if self._is_box:
            return self._box_units(self._box_values(points))
        snapped = clamp(points, 0, 1)
        for variable, coordinates in self._varied:
            snapped[:, coordinates] = variable.snap(snapped[:, coordinates])
        return snapped

    def _operands(self, points: Array) -> dict[str, Any]:
        operands = {}
        for column in {column for rule in self._written for column in rule.columns}:
            name, part = self.columns[column]
            operands[column] = self.variables[name].operand(points[:, self.slices[name]], part)
        return operands

    def margins(self, points: Array) -> Array:
        """(n, m) constraints for a solver: the rules hold where all are at most 0."""
        operands = self._operands(points)
        each = [margin for rule in self._written for margin in rule.margins(operands)]
        return np.column_stack([points[:, :0], *(np.broadcast_to(m, len(points)) for m in each)])

    def applies(self, points: Array) -> Mask:
        """(n, dim) whether the variable of each coordinate applies."""
        return np.ones(points.shape, dtype=bool)

    def violation(self, points: Array) -> Array:
        """0 where the rules hold; elsewhere a measure that falls on the way to where they do."""
        total = np.zeros(len(points))
        operands = self._operands(points)
        for rule in self._written:
            total += rule.violation(operands)
        for function in self._functions:
            rows = np.flatnonzero(total == 0)
            total[rows] = [BARELY * _forbids(function, x) for x in self.decode_all(points[rows])]
        return total

    def allows(self, points: Array) -> Mask:
        """Which snapped points obey the rules."""
        return self.violation(points) == 0 if self.rules else np.ones(len(points), dtype=bool)

    def contains(self, points: Array) -> Mask:
        """Which points lie within the bounds and obey the rules."""
        inside = _in_box(points)
        if self.rules:
            inside[inside] = self.allows(clamp(points[inside], 0, 1))
        return inside

    def holds(self, settings: Sequence[Setting]) -> Mask:
        """As `contains`, for settings. The rules judge them as they are, even off the grid."""
        inside = _in_box(self.encode_all(settings))
        inside &= np.array([self.has_fixed_values(x) for x in settings], dtype=bool)
        for rule in self._written:
            flats = [self.flatten(x) for x in itertools.compress(settings, inside)]
            operands = {c: as_operand([flat[c] for flat in flats]) for c in rule.columns}
            inside[inside] = rule.violation(operands) == 0 if flats else False
        for function in self._functions:
            inside[inside] = [
                not _forbids(function, x) for x in itertools.compress(settings, inside)
            ]
        return inside

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Snapped points, spread evenly, whether or not the rules allow them."""
        points = np.empty((count, self.dim))
        for variable, coordinates in self._varied:
            points[:, coordinates] = variable.sample(count, rng)
        return self.snap(points)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` allowed points, spread evenly."""
        if self.rules:
            return sample_allowed(self, self._allowed, count, rng)
        return self.draw(count, rng)

    @cached_property
    def combinations(self) -> int | None:
        """How many settings there are without the rules, or None for infinitely many."""
        sizes = [variable.size or 0 for variable in self.variables.values()]
        return math.prod(sizes) or None

    @cached_property
    def size(self) -> int | None:
        """How many settings there are. Past MOST_COUNTED, those that break a rule count too."""
        if self.rules and self.combinations and self.combinations <= MOST_COUNTED:
            return len(self.enumerate())
        return self.combinations

    def enumerate(self) -> Array:
        """Every allowed point of a finite space."""
        return self._every_point

    @cached_property
    def _every_point(self) -> Array:
        if not self.combinations or self.combinations > MOST_ENUMERATED:
            raise InputError(f"only a space of up to {MOST_ENUMERATED:,} settings can be listed")
        points = np.empty((1, 0))
        for variable, _ in self._varied:
            own = variable.enumerate()
            points = np.hstack([points.repeat(len(own), axis=0), np.tile(own, (len(points), 1))])
        return points[self.allows(points)]

    def sweep(self, name: str, point: Array, count: int = 50) -> Array:
        """`point` with one variable taken through its values in order, for a slice of a model."""
        variable = self.variables[name]
        if isinstance(variable, Real) and (variable.size or math.inf) > count:
            own = np.unique(variable.snap(np.linspace(0, 1, count)[:, None]), axis=0)
        else:
            own = variable.enumerate()
        points = np.tile(point, (len(own), 1))
        points[:, self.slices[name]] = own
        return points


def _in_box(points: Array) -> Mask:
    return np.asarray((np.abs(points - 0.5) <= 0.5 + 1e-12).all(axis=1))


def _forbids(function: Callable[[Setting], Any], x: Setting) -> bool:
    verdict = function(x)
    if not isinstance(verdict, bool | np.bool_):
        raise InputError(
            f"the rule {label_of(function)} must return True or False, not {verdict!r}"
        )
    return not verdict

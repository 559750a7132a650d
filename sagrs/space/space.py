"""Variables and the rules between them, as one map to the unit box."""

import itertools
import math
import reprlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from os import PathLike
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError, unknown
from sagrs.space.allowed import MOST_COUNTED, find_allowed, sample_allowed
from sagrs.space.choices import Choice, label_of
from sagrs.space.ranges import Real
from sagrs.space.rules import BARELY, Rule
from sagrs.space.variable import Variable, clamp
from sagrs.trial import Setting

AnyRule: TypeAlias = str | Callable[[Setting], bool]

MOST_ENUMERATED = 5_000_000


class Space:
    """Everything that may be suggested.

    `variables` is a dict of names to variables, and settings are then dicts. Or it is (low, high)
    pairs, an array or a `scipy.optimize.Bounds`, and settings are arrays. A rule is text such as
    "x * y <= 2", or a function that says whether a setting is allowed.
    """

    named: bool
    variables: dict[str, Variable]
    rules: list[AnyRule]

    def __init__(self, variables: Any, rules: AnyRule | Iterable[AnyRule] = ()):
        self.rules = [rules] if isinstance(rules, str) or callable(rules) else list(rules or ())
        if not all(isinstance(rule, str) or callable(rule) for rule in self.rules):
            raise InputError(f"a rule is a text or a function; the rules given are {self.rules}")
        if isinstance(variables, Space):
            self.named, self.variables = variables.named, variables.variables
            self.rules = list(dict.fromkeys(variables.rules + self.rules))
        else:
            self.named, self.variables = isinstance(variables, Mapping), _prepared(variables)
        self.names = list(self.variables)
        each = list(self.variables.values())
        edges = list(itertools.accumulate((variable.dim for variable in each), initial=0))
        self.dim = edges[-1]
        self.slices = dict(zip(self.names, map(slice, edges, edges[1:]), strict=True))
        self.steps: Array = np.concatenate([variable.steps for variable in each])
        self.widths: Array = np.concatenate([variable.widths for variable in each])
        # Flat names, as in sheets and rules: "rate", "blend.water". Each maps to (variable, part).
        self.columns: dict[str, tuple[str, str | None]] = {
            name if part is None else f"{name}.{part}": (name, part)
            for name, variable in self.variables.items()
            for part in variable.part_names or (None,)
        }
        self._varied = [(v, self.slices[name]) for name, v in self.variables.items() if v.dim]
        # A box of plain ranges, the commonest space, is mapped in one array operation.
        ranges = [v for v in each if type(v) is Real and v.dim and not v.log and not v.step]
        self._is_box = len(ranges) == len(each)
        self._low, self._high = (
            np.array([v.low for v in ranges]),
            np.array([v.high for v in ranges]),
        )
        self._written = [Rule(rule, self.columns) for rule in self.rules if isinstance(rule, str)]
        self._functions = [rule for rule in self.rules if not isinstance(rule, str)]
        for rule in self._written:
            rule.check_words([v for column in rule.columns for v in self.listed(column) or ()])
        if self.rules:
            self._allowed = find_allowed(self)  # which refuses rules that contradict each other

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> "Space":
        from sagrs.space.files import read_space

        return read_space(path)

    def __repr__(self) -> str:
        variables = self.variables if self.named else list(self.variables.values())
        return f"Space({variables}, rules={self.rules})" if self.rules else f"Space({variables})"

    def listed(self, column: str) -> list[Any] | None:
        """All that a column may hold, or None if it holds any number."""
        name, part = self.columns[column]
        return self.variables[name].listed(part)

    # Settings

    def clean(self, x: Any) -> Setting:
        """A setting that a user gave, checked and in its exact form. It may be out of bounds."""
        if not hasattr(x, "keys"):
            values = np.atleast_1d(np.asarray(x, dtype=object)).tolist()
            if len(values) != len(self.names):
                raise InputError(f"a setting needs {len(self.names)} values, not {reprlib.repr(x)}")
            x = dict(zip(self.names, values, strict=True))
        for name in set(x.keys()) - self.variables.keys():
            raise unknown("variable", str(name), self.names)
        cleaned = []
        for name, variable in self.variables.items():
            with naming(name):
                cleaned.append(variable.clean(x[name]) if name in x else variable.only_value())
        return self.assemble(cleaned)

    def revise(self, x: Setting, changes: Mapping[str, Any]) -> Setting:
        """`x` with other values for some variables, or for some of their parts."""
        values = dict(x) if self.named else self.plain(x)
        for name, value in changes.items():
            if name not in values:
                raise unknown("variable", str(name), self.names)
            with naming(name):
                values[name] = self.variables[name].revise(values[name], value)
        return self.assemble([values[name] for name in self.names])

    def assemble(self, values: Sequence[Any]) -> Setting:
        """The setting that has these values, one for each variable."""
        return dict(zip(self.names, values, strict=True)) if self.named else np.array(values, float)

    def plain(self, x: Setting) -> dict[str, Any]:
        """A setting as JSON can hold it, by variable."""
        if not self.named:
            return dict(zip(self.names, x.tolist(), strict=True))
        return {name: variable.plain(x[name]) for name, variable in self.variables.items()}

    def restore(self, plain: Mapping[str, Any]) -> Setting:
        if not self.named:
            return np.array([plain[name] for name in self.names], dtype=float)
        return {name: variable.restore(plain[name]) for name, variable in self.variables.items()}

    def flatten(self, x: Setting) -> dict[str, Any]:
        """A setting as one plain cell for each of `columns`."""
        plain = self.plain(x)
        return {
            column: plain[name] if part is None else plain[name][part]
            for column, (name, part) in self.columns.items()
        }

    def readable(self, x: Setting) -> dict[str, str]:
        """The cells of `flatten` with as many digits as a person needs."""
        return {
            column: self.variables[self.columns[column][0]].format(cell)
            for column, cell in self.flatten(x).items()
        }

    def format(self, x: Setting) -> str:
        """A setting in one line."""
        if not self.named:
            return f"[{', '.join(self.readable(x).values())}]"
        return ", ".join(f"{column}={cell}" for column, cell in self.readable(x).items())

    def key(self, x: Setting) -> str:
        """What equal settings have in common."""
        return repr(self.flatten(x))

    def encode(self, x: Setting) -> Array:
        return np.asarray(self.encode_all([x])[0])

    def encode_all(self, settings: Sequence[Setting]) -> Array:
        """Unit coordinates. A setting with an option that is not offered gets NaN."""
        if self._is_box and not self.named:
            return self._box_units(np.array(settings, dtype=float).reshape(-1, self.dim))
        points = np.empty((len(settings), self.dim))
        for position, (name, variable) in enumerate(self.variables.items()):
            if variable.dim:
                key = name if self.named else position
                points[:, self.slices[name]] = variable.encode([x[key] for x in settings])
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

    # Unit points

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

    def violation(self, points: Array) -> Array:
        """0 where the rules hold; elsewhere a measure that falls on the way to where they do."""
        total = np.zeros(len(points))
        operands = {}
        for column in {column for rule in self._written for column in rule.columns}:
            name, part = self.columns[column]
            operands[column] = self.variables[name].operand(points[:, self.slices[name]], part)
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
        inside: Mask = np.all(np.abs(points - 0.5) <= 0.5 + 1e-12, axis=1)
        if self.rules:
            inside[inside] = self.allows(clamp(points[inside], 0, 1))
        return inside

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Snapped points, spread evenly, whether or not the rules allow them."""
        points = np.empty((count, self.dim))
        for variable, coordinates in self._varied:
            points[:, coordinates] = variable.sample(count, rng)
        return self.snap(points)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` allowed points, spread evenly."""
        return (
            sample_allowed(self, self._allowed, count, rng) if self.rules else self.draw(count, rng)
        )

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


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a variable's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {name!r}: {error}") from None


def _forbids(function: Callable[[Setting], Any], x: Setting) -> bool:
    verdict = function(x)
    if not isinstance(verdict, bool | np.bool_):
        raise InputError(
            f"the rule {label_of(function)} must return True or False, not {verdict!r}"
        )
    return not verdict


def _prepared(given: Any) -> dict[str, Variable]:
    """Whatever describes variables, as checked variables by name."""
    named = isinstance(given, Mapping)
    if hasattr(given, "lb"):
        given = np.column_stack(np.broadcast_arrays(given.lb, given.ub))
    if isinstance(given, str) or not np.iterable(given):
        raise InputError(f"a space is a list of (low, high) pairs or a dict, not {given!r}")
    variables = {}
    items = given if isinstance(given, Mapping) else {f"x{i}": v for i, v in enumerate(given)}
    for name, item in items.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a variable's name must be text, not {name!r}")
        with naming(name):
            variables[name] = variable = _variable(item)
            variable.prepare()
            if not named and not _is_number(variable):
                raise InputError("it is not a number, so give the space as a dict of names")
    if not variables:
        raise InputError("the space has no variables")
    return variables


def _variable(item: Any) -> Variable:
    if isinstance(item, Variable):
        return item
    if isinstance(item, tuple | list | np.ndarray) and len(item) == 2:
        return Real(*item)
    raise InputError(
        "give a (low, high) pair for each variable, or a Real, Integer, Choice, Fixed, Mixture "
        f"or Rows; not {reprlib.repr(item)}"
    )


def _is_number(variable: Variable) -> bool:
    if isinstance(variable, Choice):
        return all(type(label_of(option)) in (int, float) for option in variable.options)
    return isinstance(variable, Real)

"""The map between settings and points of the unit box."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask, clamp
from sagrs.results.trial import Setting
from sagrs.space.settings import SettingForms
from sagrs.space.variables.base import in_unit_box
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Real, between

FIXED_AT = 0.5  # the coordinate of a fixed number, once there are results at other numbers


class UnitBox(SettingForms):
    """Variables with their unit coordinates. Equal settings have equal points.

    Attributes:
        slices: each variable's coordinates.
        steps, widths: each coordinate's grid spacing (0 if none), and its extent in own units.
        dtype: float, or object for a user's own individuals, which are their own points.
        groups, group_count: a model takes coordinates with the same number as one variable.
        categorical: whether each coordinate says yes or no to an option.
        ordered: whether each coordinate is a number on a scale: a range, or a mixture's share.
    """

    steps: Array
    widths: Array
    groups: Indices
    categorical: Mask
    ordered: Mask

    def __init__(self, variables: Any):
        super().__init__(variables)
        edges = list(itertools.accumulate((v.dim for v in self.variables.values()), initial=0))
        self.slices = dict(zip(self.names, map(slice, edges, edges[1:]), strict=True))
        self._varied = [(v, self.slices[name]) for name, v in self.variables.items() if v.dim]
        self.dtype = object if any(v.dtype is object for v in self.variables.values()) else float
        self._fixed_coordinates = slice(edges[-1], None)
        self._lay_out({})
        # A box of plain ranges, the commonest space, is mapped in one array operation.
        ranges = [v for v, _ in self._varied if type(v) is Real and not v.log and not v.step]
        self._is_box = len(ranges) == len(self.names) and not self.conditions
        limits = [(variable.low, variable.high, variable.rounding) for variable in ranges]
        self._low, self._high, self._rounding = np.reshape(limits, (-1, 3)).T.copy()

    def _lay_out(self, fixed_ranges: Mapping[str, float]) -> None:
        """Set the attributes that have an entry for each coordinate.

        Each fixed number in `fixed_ranges` gets a last coordinate, which spans that far each way.
        """
        self._fixed_ranges, fixed = fixed_ranges, self._fixed_coordinates
        self.dim = fixed.start + len(fixed_ranges)
        self.steps, self.widths = np.ones((2, self.dim))
        self.categorical, self.ordered = np.zeros((2, self.dim), dtype=bool)
        self.groups, count = np.zeros(self.dim, dtype=int), 0
        for variable, own in self._varied:
            self.steps[own], self.widths[own] = variable.steps, variable.widths
            self.categorical[own] = variable.categorical()
            self.ordered[own] = isinstance(variable, Real | Mixture)
            self.groups[own] = count + variable.groups()
            count = int(self.groups[own].max()) + 1
        self.group_count = count + len(fixed_ranges)
        self.groups[fixed] = range(count, self.group_count)
        self.widths[fixed] = [2 * distance for distance in fixed_ranges.values()]

    def encode(self, x: Setting) -> Array:
        return np.asarray(self.encode_all([x])[0])

    def encode_all(self, settings: Sequence[Setting] | Array) -> Array:
        """Unit coordinates. A setting with an option that is not offered gets NaN."""
        columns: Any = None if self.named else np.reshape(settings, (-1, len(self.names))).T
        if self._is_box and not self.named:
            return self._box_units(columns.T)
        points: Array = np.full((len(settings), self.dim), np.nan, self.dtype)
        fixed = dict(zip(self._fixed_ranges, points[:, self._fixed_coordinates].T, strict=True))
        for position, (name, variable) in enumerate(self.variables.items()):
            rows: Any = [name in x for x in settings] if self.named else slice(None)
            values = [x[name] for x in settings if name in x] if self.named else columns[position]
            if variable.dim:
                points[rows, self.slices[name]] = variable.encode(values)
            elif name in fixed:
                offsets = np.array(values, dtype=float) - variable.only_value()
                fixed[name][:] = FIXED_AT
                fixed[name][rows] += offsets / (2 * self._fixed_ranges[name])
        return self._mark_absent(points, self.conditions.absent(self.operands_of, settings))

    def decode(self, point: Array) -> Setting:
        return self.decode_all(np.asarray(point, dtype=self.dtype)[None])[0]

    def decode_all(self, points: Array) -> list[Setting]:
        """The nearest setting to each point."""
        if self._is_box:
            numbers = self._box_values(points)
            return list(map(self.assemble, numbers.tolist())) if self.named else list(numbers)
        points = clamp(points, 0, 1) if self.dtype is float else points
        values = [
            v.decode(points[:, self.slices[name]]).tolist() for name, v in self.variables.items()
        ]
        settings = [self.assemble(row) for row in zip(*values, strict=True)]
        for name, absent in self.absent_at(points).items():
            for x in itertools.compress(settings, absent):
                del x[name]
        return settings

    def _box_values(self, points: Array) -> Array:
        numbers = between(self._low, self._high, points, self._rounding)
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
        snapped[:, self._fixed_coordinates] = FIXED_AT
        return self._mark_absent(snapped, self.absent_at(snapped))

    def _mark_absent(self, points: Array, absent: Mapping[str, Mask]) -> Array:
        for name, rows in absent.items():
            points[rows, self.slices[name]] = self.variables[name].when_absent()
        return points

    def at(self, indices: Indices) -> Array:
        """The points of a finite space for (n, variables) numbers of the variables' values."""
        points = np.full((len(indices), self.dim), FIXED_AT)
        for own, (name, variable) in zip(indices.T, self.variables.items(), strict=True):
            if variable.dim:
                points[:, self.slices[name]] = variable.at(own)
        return self._mark_absent(points, self.absent_at(points))

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Snapped points, spread evenly, whether or not the rules allow them."""
        return self.snap(self.scatter(count, rng))

    def scatter(self, count: int, rng: np.random.Generator) -> Array:
        """As `draw`, but not snapped, so that a variable that does not apply still has a value."""
        if self._is_box:
            return np.ascontiguousarray(rng.random((self.dim, count)).T)
        points = np.zeros((count, self.dim))
        for variable, coordinates in self._varied:
            points[:, coordinates] = variable.sample(count, rng)
        return points

    def operands_at(self, points: Array, columns: Collection[str]) -> dict[str, Any]:
        """The values of some columns, for rules to compute with."""
        if self._is_box and columns and ((points >= 0) & (points <= 1)).all():
            numbers = self._box_values(points)
            return {column: numbers[:, self.slices[column].start] for column in columns}
        return {
            column: self.variables[name].operand(points[:, self.slices[name]], part)
            for column in columns
            for name, part in [self.columns[column]]
        }

    def absent_at(self, points: Array) -> dict[str, Mask]:
        """For each conditional variable, at which points it does not apply."""
        return self.conditions.absent(self.operands_at, points) if self.conditions else {}

    def applies(self, points: Array) -> Mask:
        """(n, dim) whether the variable of each coordinate applies."""
        applies = np.ones(points.shape, dtype=bool)
        for name, rows in self.absent_at(points).items():
            applies[rows, self.slices[name]] = False
        return applies

    def within_bounds(self, points: Array) -> Mask:
        """Which points lie in the box and stand for a setting, whatever the rules say."""
        if self.dtype is object:
            return np.ones(len(points), dtype=bool)
        inside = in_unit_box(points)
        if self._is_box:
            return inside
        absent = self.absent_at(points)
        for name, variable in self.variables.items():
            inside &= variable.fits(points[:, self.slices[name]]) | absent.get(name, False)
        return np.asarray(inside & (points[:, self._fixed_coordinates] == FIXED_AT).all(axis=1))

    def has_fixed_values(self, x: Setting) -> bool:
        """Whether a setting can be encoded: each fixed variable agrees, or has a coordinate."""
        return all(
            name in self._fixed_ranges or self.variables[name].admits(value)
            for name, value in self.fixed_values(x).items()
        )

    def fixed_values(self, x: Setting) -> dict[str, Any]:
        """What a setting has for the variables that are not varied."""
        if len(self._varied) == len(self.names):
            return {}
        values = self.by_name(x)
        return {n: values[n] for n, v in self.variables.items() if not v.dim and n in values}

"""A space in which some variables are held at given values.

It has the coordinates of the whole space, so results under any conditions train one model. To a
search, those under other conditions simply lie outside the space.
"""

import copy
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask, objects
from sagrs.errors import InputError, unknown
from sagrs.results.trial import Setting
from sagrs.space.region import AnyRule
from sagrs.space.sampling import Sampler, row_keys
from sagrs.space.space import Space
from sagrs.space.variables.base import Variable, naming
from sagrs.space.variables.labels import label_of

DIGITS = 12  # of a coordinate that tell two values apart


class Held(Variable):
    """A variable that is restricted to one value, or to those that have some given parts.

    Attributes:
        value: the one value in its exact form, or the given parts.
    """

    size: int

    def __init__(self, variable: Variable, value: Any):
        self._variable, self.value = variable, value
        self.dim, self.steps, self.widths = variable.dim, variable.steps, variable.widths
        self.part_names, self.when = variable.part_names, variable.when
        self.prepare()

    def prepare(self) -> None:
        variable, value = self._variable, self.value
        self._is_whole = not (
            isinstance(value, Mapping) and value.keys() < set(variable.part_names)
        )
        if self._is_whole:
            self.value = variable.clean(value)
            if not variable.offers([self.value])[0]:
                raise InputError(f"{value} {variable.why_not_offered()}")
            self._points = variable.encode([self.value]) if self.dim else np.empty((1, 0))
        elif not variable.listable:
            raise InputError("hold all of its parts; to hold only some, give it a coarse step")
        else:
            self._points = variable.enumerate()
            for part, cell in value.items():
                cells = variable.operand(self._points, part).tolist()
                is_empty = cell is None  # among numbers, an empty cell is NaN
                self._points = self._points[[c == cell or (is_empty and c != c) for c in cells]]
                if not len(self._points):
                    raise InputError(f"none of its values has {format_given(value)}")
        self.size = len(self._points)
        self._places = {key: place for place, key in enumerate(row_keys(self._points, DIGITS))}

    def _nearest(self, units: Array) -> Indices:
        if self.size == 1:
            return np.zeros(len(units), dtype=int)
        places = np.array([self._places.get(key, -1) for key in row_keys(units, DIGITS)], dtype=int)
        for row in np.flatnonzero(places < 0):
            places[row] = np.square(self._points - units[row]).sum(axis=1).argmin()
        return places

    def at(self, indices: Indices) -> Array:
        return self._points[indices]

    def snap(self, units: Array) -> Array:
        return self.at(self._nearest(units))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return self.at(rng.integers(self.size, size=count))

    def fits(self, units: Array) -> Mask:
        return np.array([key in self._places for key in row_keys(units, DIGITS)], dtype=bool)

    def decode(self, units: Array) -> NDArray[Any]:
        if self._is_whole:  # as it was given, with no rounding
            return objects([self.value] * len(units))
        return self._variable.decode(self.snap(units))

    def operand(self, units: Array, part: str | None) -> Any:
        if self._variable.is_number:  # which may lie between the steps
            return np.full(len(units), float(self.value))
        return self._variable.operand(self.snap(units), part)

    # The rest is the variable's own.

    def clean(self, value: Any) -> Any:
        return self._variable.clean(value)

    def encode(self, values: Any) -> Array:
        return self._variable.encode(values)

    def canonical(self, value: Any) -> Any:
        return self._variable.canonical(value)

    def listed(self, part: str | None) -> list[Any] | None:
        return self._variable.listed(part)

    def groups(self) -> Indices:
        return self._variable.groups()

    def categorical(self) -> Mask:
        return self._variable.categorical()

    def when_absent(self) -> Array:
        return self._variable.when_absent()

    def describe(self) -> dict[str, Any]:
        return {"value": self.value}


class HeldSpace(Space):
    """A space with some variables held. Values that it cannot have are refused.

    Args:
        given: values by variable, or by part, as in "blend.water".
        applying: conditional variables that must apply, or must not. By default, those must that
            are held and controlled.

    Attributes:
        whole: the space in which nothing is held.
        given: the values in their exact form, by variable.
    """

    def __init__(
        self, whole: Space, given: Mapping[str, Any], applying: Mapping[str, bool] | None = None
    ):
        if whole.dtype is object:
            raise InputError("individuals have no variables to hold")
        values, held = by_variable(whole, given), {}
        for name in filter(values.__contains__, whole.names):
            with naming(name):
                held[name] = Held(whole.variables[name], values[name])
        self.whole, self.given = whole, {name: each.value for name, each in held.items()}
        chosen = (name for name in held if name not in whole.uncontrolled)
        self._applying = dict.fromkeys(chosen, True) if applying is None else dict(applying)
        rules: list[AnyRule] = []
        for name, applies in self._applying.items():
            if when := whole.variables[name].when:
                rules += [_Applies(name, applies), *[when] * applies]  # a search can follow text
        narrowed = copy.copy(whole)
        narrowed.variables = whole.variables | {n: each for n, each in held.items() if each.dim}
        Sampler.__init__(self, narrowed, rules)
        self._lay_out(whole._fixed_ranges)
        try:
            self._prepare_sampling()
        except InputError as error:
            raise InputError(f"with {self}, {error}") from None

    def __str__(self) -> str:
        return self.label()

    def label(self, digits: int = 6) -> str:
        """What is held, in one line."""
        absent = [f"no {name}" for name, applies in self._applying.items() if not applies]
        return ", ".join(filter(None, [format_given(self.given, digits), *absent]))

    @classmethod
    def sharing(cls, space: Space, x: Setting, columns: Iterable[str]) -> "HeldSpace":
        """The part of a space, held already or not, that agrees with `x` in some columns."""
        given, applying = {}, {}
        if isinstance(space, HeldSpace):
            given, applying = dict(space.given), dict(space._applying)
            space = space.whole
        values = space.by_name(x)
        for name, part in map(space.columns.__getitem__, columns):
            applying[name] = name in values
            if name in values and part is None:
                given[name] = values[name]
            elif name in values:
                given[name] = {**given.get(name, {}), part: values[name][part]}
        return cls(space, given, applying)

    def moved(self, settings: Sequence[Setting], names: Iterable[str]) -> list[Setting | None]:
        """Settings with the held values of `names`, or None for each that is then outside."""
        changed = [self.by_name(x) for x in settings]
        for name in names:
            variable = self.variables[name]
            for values in changed:
                if isinstance(variable, Held) and variable.size > 1 and name in values:
                    nearest = variable.decode(np.nan_to_num(variable.encode([values[name]])))
                    values[name] = nearest[0]
                else:
                    values[name] = self.given[name]
        complete = {}
        for place, values in enumerate(changed):
            with suppress(InputError):  # it lacks a variable that now applies
                complete[place] = self.whole.clean(values)
        inside = set(compress(complete, self.holds(list(complete.values()))))
        return [complete[place] if place in inside else None for place in range(len(settings))]


class _Applies:
    """The rule that a conditional variable applies, or that it does not."""

    def __init__(self, name: str, applies: bool):
        self._name, self._applies = name, applies
        self.__name__ = f"{name} {'applies' if applies else 'does not apply'}"

    def __call__(self, x: Setting) -> bool:
        return (self._name in x) == self._applies


def by_variable(space: Space, given: Any) -> dict[str, Any]:
    """Values by variable or by part, as values by variable."""
    if not hasattr(given, "keys"):
        raise InputError(f"given must be a dict of names and values, not {given!r}")
    values: dict[str, Any] = {}
    for key, value in dict(given).items():
        name, part = _name_and_part(space, key)
        values[name] = value if part is None else {**values.get(name, {}), part: value}
    return values


def columns_of(space: Space, names: Iterable[str] | str) -> list[str]:
    """The columns that these variables or parts stand for."""
    if not np.iterable(names):
        raise InputError(f"same must list the names of variables, not {names!r}")
    wanted = {_name_and_part(space, key) for key in ([names] if isinstance(names, str) else names)}
    return [c for c, (name, part) in space.columns.items() if {(name, part), (name, None)} & wanted]


def format_given(given: Mapping[str, Any], digits: int = 6) -> str:
    """Held values in one line."""
    flat: dict[str, Any] = {}
    for name, value in given.items():
        parts = value if isinstance(value, Mapping) else {None: value}
        flat |= {name if part is None else f"{name}.{part}": v for part, v in parts.items()}
    texts = {n: f"{v:.{digits}g}" if isinstance(v, float) else label_of(v) for n, v in flat.items()}
    return ", ".join(f"{name}={text}" for name, text in texts.items())


def _name_and_part(space: Space, key: Any) -> tuple[str, str | None]:
    if key in space.variables:
        return key, None
    if key not in space.columns:
        raise unknown("variable", str(key), dict.fromkeys([*space.names, *space.columns]))
    return space.columns[key]

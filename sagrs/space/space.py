"""Variables and the rules between them, as one map to the unit box."""

import copy
import math
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.results.trial import Setting
from sagrs.space.enumeration import TooMany, allowed_points, count_settings
from sagrs.space.printing import Digits, readable
from sagrs.space.region import AnyRule, Region, as_rules
from sagrs.space.sampling import Sampler, check_conditions
from sagrs.space.space_file import read_toml

NEARLY_ZERO = 1e-8  # of a range: what a solver leaves of a 0, and a rule would count
MAX_COUNTED = 200_000  # the rules are tried on every point of a finite space up to this size
MAX_LISTED_POINTS, MAX_LISTED_COORDINATES = 5_000_000, 10**8


class Space(Region):
    """Everything that may be suggested.

    Args:
        variables: a dict of names to variables, and settings are then dicts. Or (low, high) pairs,
            an array or a `scipy.optimize.Bounds`, and settings are arrays. Or another space.
        rules: texts such as "x * y <= 2", or functions that say whether a setting is allowed.
    """

    is_sparse = False  # whether any coordinate is `counted`

    def __init__(self, variables: Any, rules: AnyRule | Iterable[AnyRule] = ()):
        rules = as_rules(rules)
        if isinstance(variables, Space) and not rules and not variables._fixed_ranges:
            vars(self).update(vars(variables))  # the search for allowed points is not repeated
            return
        super().__init__(variables, rules)
        if self.conditions and not isinstance(variables, Space):
            check_conditions(self)
        self._make_sampler()

    def _make_sampler(self) -> None:
        self.is_sparse = False  # while the sampler finds out
        self._sampler = Sampler(self)  # which refuses rules that contradict each other
        self.is_sparse = bool(self._sampler.sparsity)

    @classmethod
    def from_toml(cls, path: str | PathLike[str]) -> Self:
        """The space that a space file describes."""
        return read_toml(path, cls)

    def __repr__(self) -> str:
        variables = self.variables if self.named else list(self.variables.values())
        return f"Space({variables}, rules={self.rules})" if self.rules else f"Space({variables})"

    def covering(self, settings: Iterable[Setting]) -> Self:
        """This space, with a last coordinate for each fixed number that has results at others.

        A model then learns from those results, while every suggestion keeps the fixed number.
        """
        ranges = dict(self._fixed_ranges)
        for x in settings if self.dim else ():
            for name, value in self.fixed_values(x).items():
                variable = self.variables[name]
                if variable.is_number and isinstance(value, int | float):
                    ranges[name] = max(ranges.get(name, 0), abs(value - variable.only_value()))
        ranges = {name: ranges[name] for name in self.names if ranges.get(name)}
        if ranges == self._fixed_ranges:
            return self
        wider = copy.copy(self)
        vars(wider).pop("_every_point", None)
        wider._lay_out(ranges)
        wider._make_sampler()
        return wider

    @property
    def counted(self) -> Mask:
        """The coordinates whose non-zero values a rule counts, as in "at most two ingredients"."""
        return self._sampler.sparsity.counted

    @property
    def zeros(self) -> Array:
        """Each coordinate's place of the value 0, or NaN if it has none."""
        return self._sampler.sparsity.zeros

    def snap(self, points: Array) -> Array:
        """The nearest points that stand for a setting. Nearly 0 becomes 0 where `counted`."""
        if self.is_sparse:
            points = np.where(
                self.counted & (abs(points - self.zeros) < NEARLY_ZERO), self.zeros, points
            )
        return super().snap(points)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` allowed points, spread evenly."""
        return self._sampler.sample(count, rng)

    def repair(self, points: Array) -> Array:
        """Snapped points, moved just inside the rules' margins where Newton's method can do it."""
        return self._sampler.repair(self.snap(points), np.random.default_rng(0))

    def unseen(self, seen: Array, count: int, rng: np.random.Generator) -> tuple[Array, bool]:
        """Up to `count` allowed points that are not `seen`, and whether surely no more are left."""
        return self._sampler.unseen(seen, count, rng)

    @cached_property
    def combinations(self) -> int | None:
        """How many settings there are without the rules, or None for infinitely many."""
        product = math.prod(variable.size or 0 for variable in self.variables.values())
        if product and self.conditions:
            with suppress(TooMany):
                return count_settings(self, MAX_COUNTED)
        return product or None

    @cached_property
    def size(self) -> int | None:
        """How many settings there are. If they are too many to list, it is an upper bound."""
        if self.rules and self.combinations:
            small = self.combinations <= MAX_COUNTED
            with suppress(TooMany):
                if small or not self.function_rules:
                    return sum(map(len, allowed_points(self, math.inf if small else MAX_COUNTED)))
        return self.combinations

    def enumerate(self) -> Array:
        """Every allowed point of a finite space."""
        return self._every_point

    @cached_property
    def _every_point(self) -> Array:
        most = min(MAX_LISTED_POINTS, MAX_LISTED_COORDINATES // max(self.dim, 1))
        if self.size and self.size <= most:
            with suppress(TooMany):
                return np.vstack(list(allowed_points(self, math.inf)))
        raise InputError(f"only a space of up to {most:,} settings can be listed")

    def readable(self, x: Setting, exact: Digits = False) -> dict[str, str]:
        """The cells of `flatten` as text, with the digits to obey the rules and `exact` more."""
        return readable(self, x, exact)

    def format(self, x: Setting, exact: Digits = False) -> str:
        """A setting in one line, with the digits of `readable`."""
        texts = self.readable(x, exact)
        if not self.named:
            return f"[{', '.join(texts.values())}]"
        return ", ".join(f"{c}={text}" for c, text in texts.items() if self.columns[c][0] in x)

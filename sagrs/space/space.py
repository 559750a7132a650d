"""Variables and the rules between them, as one map to the unit box."""

import copy
import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from os import PathLike
from typing import Any, Self

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.results.trial import Parts, Setting
from sagrs.space.enumeration import TooMany, allowed_points, count_settings
from sagrs.space.printing import ALL_DIGITS, Digits
from sagrs.space.region import AnyRule, as_rules
from sagrs.space.sampling import Sampler
from sagrs.space.space_file import read_toml

MAX_COUNTED = 200_000  # the rules are tried on every point of a finite space up to this size
MAX_LISTED_POINTS, MAX_LISTED_COORDINATES = 5_000_000, 10**8


class Space(Sampler):
    """Everything that may be suggested.

    Args:
        variables: a dict of names to variables, and settings are then dicts. Or (low, high) pairs,
            an array or a `scipy.optimize.Bounds`, and settings are arrays. Or another space.
        rules: texts such as "x * y <= 2", or functions that say whether a setting is allowed.
    """

    def __init__(self, variables: Any, rules: AnyRule | Iterable[AnyRule] = ()):
        rules = as_rules(rules)
        if isinstance(variables, Space) and not rules and not variables._fixed_ranges:
            vars(self).update(vars(variables))  # the search for allowed points is not repeated
            return
        super().__init__(variables, rules)
        if self.conditions and not isinstance(variables, Space):
            self._check_conditions()
        self._prepare_sampling()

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
        wider._prepare_sampling()
        return wider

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
        if exact is True:
            return self._texts(x, dict.fromkeys(self.columns, ALL_DIGITS))
        texts = self._texts(x, more := exact or {})
        if self.rules and self.holds([x])[0]:
            ruled = self.columns if self.function_rules else self.rule_columns
            for digits in range(2, ALL_DIGITS, 2):
                if self.holds([self._as_printed(x, texts)])[0]:
                    break
                texts = self._texts(x, {**more, **{c: max(more.get(c, 0), digits) for c in ruled}})
        return texts

    def format(self, x: Setting, exact: Digits = False) -> str:
        """A setting in one line, with the digits of `readable`."""
        texts = self.readable(x, exact)
        if not self.named:
            return f"[{', '.join(texts.values())}]"
        return ", ".join(f"{c}={text}" for c, text in texts.items() if self.columns[c][0] in x)

    def _texts(self, x: Setting, more: Mapping[str, int]) -> dict[str, str]:
        texts = {c: v.format(v.cell(plain), more.get(c, 0)) for c, v, plain in self._by_column(x)}
        return dict.fromkeys(self.columns, "") | texts

    def _as_printed(self, x: Setting, texts: Mapping[str, str]) -> Setting:
        """The setting that a person who copies these texts would use."""
        values = self.by_name(x)
        for column, (name, part) in self.columns.items():
            if name in values and self.listed(column) is None:
                number = float(texts[column])
                number = int(number) if isinstance(values[name], int) else number
                values[name] = number if part is None else Parts(values[name] | {part: number})
        return values if self.named else self.assemble(list(values.values()))

"""A space's variables by name, and the forms that a setting of them takes."""

import reprlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, unknown
from sagrs.results.trial import Setting
from sagrs.rules import as_operand
from sagrs.space.conditions import Conditions
from sagrs.space.variables.base import Variable, naming
from sagrs.space.variables.item_list import ItemList
from sagrs.space.variables.ranges import Real

MAX_COORDINATES = 10_000


class SettingForms:
    """Converts a setting between what a user gives, the objective gets, and files hold.

    Attributes:
        named: whether settings are dicts. Otherwise they are arrays, of x0, x1, ...
        columns: the flat names of sheets and rules, such as "rate" and "blend.water", each with
            its variable and part.
        uncontrolled: the variables that are measured and never chosen.
    """

    named: bool
    variables: dict[str, Variable]

    def __init__(self, given: Any):
        if isinstance(given, SettingForms):
            self.named, self.variables = given.named, given.variables
        else:
            self.named, self.variables = isinstance(given, Mapping), _prepared(given)
        self.names = list(self.variables)
        self.uncontrolled = [n for n, v in self.variables.items() if v.dim and not v.controlled]
        self.columns: dict[str, tuple[str, str | None]] = {}
        for name, variable in self.variables.items():
            for part in variable.part_names or (None,):
                column = name if part is None else f"{name}.{part}"
                if self.columns.setdefault(column, (name, part)) != (name, part):
                    raise InputError(f"{column!r} stands for two things; rename a variable or part")
        self.conditions = Conditions(self.variables, self.columns)

    def listed(self, column: str) -> list[Any] | None:
        """All that a column may hold, or None if it holds any number. For a list, its items."""
        name, part = self.columns[column]
        return self.variables[name].listed(part)

    @property
    def uncontrolled_columns(self) -> list[str]:
        return [column for column, (name, _) in self.columns.items() if name in self.uncontrolled]

    def is_number(self, column: str) -> bool:
        """Whether a column holds one number in every setting."""
        variable = self.variables[self.columns[column][0]]
        numeric = all(isinstance(each, int | float) for each in self.listed(column) or ())
        return numeric and variable.when is None and not isinstance(variable, ItemList)

    def clean(self, x: Any) -> Setting:
        """A setting that a user gave, checked and in its exact form. It may be out of bounds.

        A value for a variable that does not apply is left out.
        """
        if not hasattr(x, "keys"):
            values = np.atleast_1d(np.asarray(x, dtype=object)).tolist()
            if len(values) != len(self.names):
                raise InputError(f"a setting needs {len(self.names)} values, not {reprlib.repr(x)}")
            x = dict(zip(self.names, values, strict=True))
        for name in set(x.keys()) - self.variables.keys():
            raise unknown("variable", str(name), self.names)
        return self._complete({}, x)

    def revise(self, x: Setting, changes: Mapping[str, Any]) -> Setting:
        """`x` with other values for some variables, or for some of their parts."""
        values, new = self.by_name(x), {}
        for name, value in changes.items():
            if name not in self.variables:
                raise unknown("variable", str(name), self.names)
            if name in values:
                with naming(name):
                    values[name] = self.variables[name].revise(values[name], value)
            else:
                new[name] = value
        revised = self._complete(values, new)
        for name in self.conditions.rules.keys() & changes.keys():
            if name not in revised and changes[name] is not None:
                raise InputError(
                    f"variable {name!r}: it applies only when {self.variables[name].when}"
                )
        return revised

    def _complete(self, cleaned: Mapping[str, Any], given: Any) -> Setting:
        """The setting with a value, clean already or given, for each variable that applies."""
        values = dict(cleaned)
        for name in self.conditions.order:
            variable = self.variables[name]
            if variable.when is not None and not self._applies(name, values):
                values.pop(name, None)
            elif name not in values:
                with naming(name):
                    values[name] = (
                        variable.clean(given[name]) if name in given else variable.only_value()
                    )
        values = {name: values[name] for name in self.names if name in values}
        return values if self.named else self.assemble(list(values.values()))

    def _applies(self, name: str, values: Mapping[str, Any]) -> bool:
        rule = self.conditions.rules[name]
        absent = {column: True for column in rule.columns if self.columns[column][0] not in values}
        return not np.any(rule.violation(self.operands_of([values], rule.columns), absent, 1.0))

    def operands_of(
        self, settings: Sequence[Setting] | Array, columns: Iterable[str]
    ) -> dict[str, Any]:
        """The values of some columns, for rules to compute with."""
        operands = {}
        for column in columns:
            name, part = self.columns[column]
            variable, key = self.variables[name], name if self.named else self.names.index(name)
            values = [
                variable.canonical(x[key]) if not self.named or key in x else None for x in settings
            ]
            operands[column] = as_operand([v.get(part) if v and part else v for v in values])
        return operands

    def by_name(self, x: Setting) -> dict[str, Any]:
        """A setting's values in a new dict, also if it is an array."""
        return dict(x) if self.named else dict(zip(self.names, x.tolist(), strict=True))

    def assemble(self, values: Sequence[Any]) -> Setting:
        """The setting that has these values, one for each variable."""
        return dict(zip(self.names, values, strict=True)) if self.named else np.array(values, float)

    def plain(self, x: Setting) -> dict[str, Any]:
        """A setting as JSON can hold it, by variable."""
        if not self.named:
            return self.by_name(x)
        return {name: v.plain(x[name]) for name, v in self.variables.items() if name in x}

    def restore(self, plain: Mapping[str, Any]) -> Setting:
        """The reverse of `plain`."""
        if not self.named:
            return self.assemble([plain[name] for name in self.names])
        return {name: v.restore(plain[name]) for name, v in self.variables.items() if name in plain}

    def flatten(self, x: Setting) -> dict[str, Any]:
        """A setting as one plain cell for each of `columns`: None if it does not apply."""
        cells = {column: variable.cell(plain) for column, variable, plain in self._by_column(x)}
        return dict.fromkeys(self.columns) | cells

    def arguments(self, x: Setting) -> dict[str, Any]:
        """A setting as a program gets it, for each of `columns` that applies."""
        return {column: variable.argument(plain) for column, variable, plain in self._by_column(x)}

    def _by_column(self, x: Setting) -> Iterator[tuple[str, Variable, Any]]:
        """Each column that applies, with its variable and its plain value."""
        plain = self.plain(x)
        for column, (name, part) in self.columns.items():
            if name in plain:
                value = plain[name]
                yield column, self.variables[name], value if part is None else value.get(part)

    def key(self, x: Setting) -> str:
        """Text that is the same for equal settings, and differs for all others."""
        if not self.named:
            return repr(self.plain(x))
        return repr({name: v.canonical(x[name]) for name, v in self.variables.items() if name in x})


def _prepared(given: Any) -> dict[str, Variable]:
    """Whatever describes variables, as checked variables by name."""
    named = isinstance(given, Mapping)
    if hasattr(given, "lb"):
        given = np.column_stack(np.broadcast_arrays(given.lb, given.ub))
    if isinstance(given, str) or not np.iterable(given):
        raise InputError(f"a space is a list of (low, high) pairs or a dict, not {given!r}")
    variables, coordinates = {}, 0
    items = given if isinstance(given, Mapping) else {f"x{i}": v for i, v in enumerate(given)}
    for name, item in items.items():
        if not isinstance(name, str) or not name.strip():
            raise InputError(f"a variable's name must be text, not {name!r}")
        with naming(name):
            variables[name] = variable = _variable(item)
            variable.prepare()
            if variable.controlled not in (True, False):
                raise InputError(f"controlled must be true or false, not {variable.controlled!r}")
            if not named and (why := _why_not_in_an_array(variable)):
                raise InputError(f"{why}, so give the space as a dict of names")
        if (coordinates := coordinates + variable.dim) > MAX_COORDINATES:
            raise InputError(
                f"the space is too large: it may have {MAX_COORDINATES:,} coordinates, counting "
                f"one for each range and each option of a choice, and passes that at {name!r}"
            )
    if not variables:
        raise InputError("the space has no variables")
    return variables


def _variable(item: Any) -> Variable:
    if isinstance(item, Variable):
        return item
    is_pair = isinstance(item, tuple | list | np.ndarray) and len(item) == 2
    if is_pair and not all(isinstance(end, str) for end in item):
        return Real(*item)
    raise InputError(
        "give a (low, high) pair for each variable, or a Real, Integer, Choice, Fixed, Mixture, "
        f"Rows, Permutation or Subset; not {reprlib.repr(item)}"
    )


def _why_not_in_an_array(variable: Variable) -> str | None:
    # An array cannot tell the options 1 and 1.0 apart.
    if not variable.is_number or len(set(listed := variable.listed(None) or [])) < len(listed):
        return "it is not a number"
    return None if variable.when is None else "an array cannot leave it out"

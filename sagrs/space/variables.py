"""A space's variables by name, and the forms that a setting of them takes."""

import reprlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np

from sagrs.errors import InputError, unknown
from sagrs.space.choices import Choice, label_of
from sagrs.space.ranges import Real
from sagrs.space.variable import Variable
from sagrs.trial import Setting


class Variables:
    named: bool  # settings are dicts; otherwise arrays, whose variables are x0, x1, ...
    variables: dict[str, Variable]

    def __init__(self, given: Any):
        if isinstance(given, Variables):
            self.named, self.variables = given.named, given.variables
        else:
            self.named, self.variables = isinstance(given, Mapping), _prepared(given)
        self.names = list(self.variables)
        # Flat names, as in sheets and rules: "rate", "blend.water". Each maps to (variable, part).
        self.columns: dict[str, tuple[str, str | None]] = {
            name if part is None else f"{name}.{part}": (name, part)
            for name, variable in self.variables.items()
            for part in variable.part_names or (None,)
        }

    def listed(self, column: str) -> list[Any] | None:
        """All that a column may hold, or None if it holds any number."""
        name, part = self.columns[column]
        return self.variables[name].listed(part)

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


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Puts a variable's name in front of any complaint about it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"variable {name!r}: {error}") from None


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
    is_pair = isinstance(item, tuple | list | np.ndarray) and len(item) == 2
    if is_pair and not all(isinstance(end, str) for end in item):
        return Real(*item)
    raise InputError(
        "give a (low, high) pair for each variable, or a Real, Integer, Choice, Fixed, Mixture "
        f"or Rows; not {reprlib.repr(item)}"
    )


def _is_number(variable: Variable) -> bool:
    if isinstance(variable, Choice):
        return all(type(label_of(option)) in (int, float) for option in variable.options)
    return isinstance(variable, Real)

"""A digest of a function's code and data, which shows a study that its objective was edited.

It is the same in every process, and after edits to comments or layout.
"""

import dis
import hashlib
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import cached_property, partial
from pathlib import PurePath
from types import CellType, CodeType
from typing import Any

import numpy as np

MOST_ITEMS = 10_000  # that are looked at in an array, a list or a dict

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, PurePath, range, Enum)
_STORES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
_CHANGES = {"STORE_SUBSCR", "append", "extend", "insert", "pop", "remove", "setdefault", "update"}


def fingerprint(function: Any) -> str:
    """A digest of the function's code and constants, and of the user's own code that it uses."""
    return digest(_parts(function, set()))


def code_digest(function: Any) -> str:
    """A digest of a function's own instructions alone."""
    return digest(map(_instructions, _nested(function.__code__)))


def data_digest(value: Any) -> str | None:
    """A digest of numbers, text or a collection of them; None for what shows no such data."""
    parts = list(_value(value, set()))
    return digest(parts) if parts else None


def bound_values(function: Any) -> dict[str, Any]:
    """The values that set a callable apart from others of its code, and that calls leave alone.

    They are a partial's arguments, what a closure has captured, or an object's attributes.
    """
    if isinstance(function, partial):
        return _arguments(function)
    if inspect.isfunction(function):
        defaults = _defaults(function) if function.__name__ == "<lambda>" else {}
        values = _unchanged(_captured(function) | defaults, list(_nested(function.__code__)))
        return values if _is_users(function.__module__ or "__main__") else {}
    owner = function.__self__ if inspect.ismethod(function) else function
    return _attributes(owner) if _is_users(type(owner).__module__) else {}


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:16]


def _parts(thing: Any, seen: set[int]) -> Iterator[bytes]:
    if id(thing) in seen or not callable(thing):
        return
    seen.add(id(thing))
    if isinstance(thing, partial):
        yield from _parts(thing.func, seen)
        for value in _arguments(thing).values():
            yield from _value(value, seen)
    elif inspect.isfunction(thing):
        yield from _function(thing, seen)
    elif hasattr(thing, "__wrapped__"):
        yield from _parts(thing.__wrapped__, seen)
    elif inspect.ismethod(thing):
        yield from _instance(thing.__self__, seen)
    elif not inspect.isroutine(thing):
        yield from _instance(thing, seen)


def _arguments(bound: partial[Any]) -> dict[str, Any]:
    codes = list(_nested(bound.func.__code__)) if hasattr(bound.func, "__code__") else []
    names = itertools.chain(codes[0].co_varnames if codes else (), map(str, itertools.count()))
    arguments = dict(zip(names, bound.args, strict=False)) | bound.keywords
    return _unchanged(dict(sorted(arguments.items())), codes)


def _function(function: Any, seen: set[int]) -> Iterator[bytes]:
    codes = list(_nested(function.__code__))
    yield from map(_instructions, codes)
    names = [name for code in codes for name in code.co_names]
    used = {name: function.__globals__.get(name) for name in names}
    for module in [value for value in used.values() if inspect.ismodule(value)]:
        if _is_users(module.__name__):
            used |= {name: vars(module)[name] for name in names if name in vars(module)}
    used = {
        name: value
        for name, value in used.items()
        if not callable(value) or _is_users(getattr(value, "__module__", None) or "builtins")
    }
    for value in _unchanged(used | _captured(function) | _defaults(function), codes).values():
        yield from _value(value, seen)


def _captured(function: Any) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: cell.cell_contents for name, cell in cells if cell != CellType()}


def _defaults(function: Any) -> dict[str, Any]:
    positional = function.__code__.co_varnames[: function.__code__.co_argcount]
    defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    return defaults | (function.__kwdefaults__ or {})


def _instance(thing: Any, seen: set[int]) -> Iterator[bytes]:
    for method in _methods(thing if isinstance(thing, type) else type(thing)):
        yield from _parts(method, seen)
    for value in _attributes(thing).values():
        yield from _value(value, seen)


def _methods(kind: type) -> list[Any]:
    own = [base for base in kind.__mro__ if _is_users(base.__module__)]
    return [item for base in own for item in vars(base).values() if inspect.isfunction(item)]


def _attributes(thing: Any) -> dict[str, Any]:
    """Those that an object keeps as they were when it was made."""
    if isinstance(thing, type):
        return {}
    later = [method for method in _methods(type(thing)) if not method.__name__.endswith("init__")]
    attributes = {
        name: value
        for name, value in getattr(thing, "__dict__", {}).items()
        if not isinstance(getattr(type(thing), name, None), cached_property)
    }
    return _unchanged(attributes, [code for each in later for code in _nested(each.__code__)])


def _is_users(module: str) -> bool:
    """Whether a module is the user's own. A library's code is no part of the problem."""
    package = module.partition(".")[0]
    folders = PurePath(getattr(sys.modules.get(module), "__file__", None) or "").parts
    installed = "site-packages" in folders or "dist-packages" in folders
    return not (installed or package in sys.stdlib_module_names or package.startswith("sagrs"))


def _unchanged(named: dict[str, Any], codes: list[CodeType]) -> dict[str, Any]:
    """The values, but for those that the code changes, such as a count or a log of its calls."""
    steps = [step for code in codes for step in dis.get_instructions(code)]
    assigned = {step.argval for step in steps if step.opname in _STORES}
    changed = set()
    for _, line in itertools.groupby(steps, lambda step: step.positions and step.positions.lineno):
        words = {word for step in line for word in (step.opname, *step.argrepr.split())}
        changed |= {word.rstrip(",") for word in words} if words & _CHANGES else set()
    return {
        name: value
        for name, value in named.items()
        if name not in assigned and not (name in changed and np.iterable(value))
    }


def _value(value: Any, seen: set[int]) -> Iterator[bytes]:
    pandas = sys.modules.get("pandas")
    if isinstance(value, _PLAIN):
        yield repr(value).encode()
    elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
        yield value.flat[:: value.size // MOST_ITEMS + 1].tobytes()
    elif pandas and isinstance(value, pandas.DataFrame | pandas.Series):
        rows = value.iloc[:: value.size // MOST_ITEMS + 1]
        yield from _value(rows.to_numpy().ravel().tolist(), set())
    elif is_dataclass(value) and not callable(value) and id(value) not in seen:
        seen.add(id(value))
        for each in fields(value):
            yield from _value(getattr(value, each.name, None), seen)
    elif isinstance(value, tuple | list | dict) and id(value) not in seen:
        seen.add(id(value))
        items = itertools.chain.from_iterable(value.items()) if isinstance(value, dict) else value
        for item in itertools.islice(items, MOST_ITEMS):
            yield from _value(item, seen)
    else:
        yield from _parts(value, seen)


def _nested(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _nested(constant)


def _instructions(code: CodeType) -> bytes:
    """What the code does, without line numbers, its docstring or the order of a set."""
    steps = [
        (step.opname, sorted(map(repr, value)) if isinstance(value, frozenset) else repr(value))
        for step in dis.get_instructions(code)
        if not isinstance(value := step.argval, CodeType) and step.opname != "NOP"
    ]
    return repr(steps).encode()

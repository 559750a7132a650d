"""A function's name and a fingerprint of its code, by which a study knows its problem.

Both are the same in every process, and after edits to comments or layout.
"""

import dis
import hashlib
import inspect
import itertools
import sys
from collections.abc import Iterable, Iterator
from dataclasses import fields, is_dataclass
from enum import Enum
from functools import partial
from pathlib import PurePath
from types import CodeType
from typing import Any

import numpy as np

MOST_ITEMS = 10_000  # that are looked at in an array, a list or a dict

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, PurePath, range, Enum)
_STORES = {"STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR"}
_CHANGES = {"STORE_SUBSCR", "append", "extend", "insert", "pop", "remove", "setdefault", "update"}


def function_name(function: Any) -> str:
    """The name as module:name. A lambda is named by its code, and a partial by its arguments."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        given = digest(
            part
            for name, value in _arguments(function).items()
            for part in (
                name.encode(),
                *_value(function_name(value) if callable(value) else value, set()),
            )
        )
        return f"{function_name(function.func)}(arguments {given[:6]})"
    named = function if hasattr(function, "__qualname__") else type(function)
    if named.__name__ == "<lambda>":
        return f"<lambda {digest(map(_instructions, _nested(function.__code__)))[:6]}>"
    name = named.__qualname__.replace(".<locals>", "")
    module = (getattr(named, "__module__", None) or "_").rpartition(".")[2]
    if module == "__main__":  # a script, or with no file a notebook
        module = PurePath(getattr(named, "__globals__", {}).get("__file__", "_")).stem.strip("<>")
    return name if module.startswith("_") else f"{module}:{name}"


def same_function(one: str, other: str, moved: bool = False) -> bool:
    """Whether two names can be one function's: "cost", "model:cost" and "src/model.py:cost".

    One whose code is known to be the same may have `moved` to another file.
    """
    (home, _, name), (other_home, _, other_name) = one.rpartition(":"), other.rpartition(":")
    if moved and name == other_name:
        return True
    if home.endswith(".py") and other_home.endswith(".py"):
        return one == other
    modules = {
        PurePath(where.removesuffix(".py")).name.rpartition(".")[2] for where in (home, other_home)
    }
    return name.lower() == other_name.lower() and len(modules - {""}) <= 1


def fingerprint(function: Any) -> str:
    """A digest of the function's code and constants, and of the user's own code that it uses."""
    return digest(_parts(function, set()))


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
    cells = zip(codes[0].co_freevars, function.__closure__ or (), strict=True)
    used |= {name: cell.cell_contents for name, cell in cells if cell != type(cell)()}
    positional = codes[0].co_varnames[: codes[0].co_argcount]
    used |= dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
    yield from _constants(used | (function.__kwdefaults__ or {}), codes, seen)


def _instance(thing: Any, seen: set[int]) -> Iterator[bytes]:
    kind = thing if isinstance(thing, type) else type(thing)
    own = [base for base in kind.__mro__ if _is_users(base.__module__)]
    methods = [item for base in own for item in vars(base).values() if inspect.isfunction(item)]
    for method in methods:
        yield from _parts(method, seen)
    if thing is not kind:
        later = [method for method in methods if not method.__name__.endswith("init__")]
        codes = [code for method in later for code in _nested(method.__code__)]
        yield from _constants(getattr(thing, "__dict__", {}), codes, seen)


def _is_users(module: str) -> bool:
    """Whether a module is no library, whose code would be no part of the problem."""
    package = module.partition(".")[0]
    folders = PurePath(getattr(sys.modules.get(module), "__file__", None) or "").parts
    installed = "site-packages" in folders or "dist-packages" in folders
    return not (installed or package in sys.stdlib_module_names or package.startswith("sagrs"))


def _constants(named: dict[str, Any], codes: list[CodeType], seen: set[int]) -> Iterator[bytes]:
    for value in _unchanged(named, codes).values():
        yield from _value(value, seen)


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
        items = value.values() if isinstance(value, dict) else value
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

"""A function's name and a fingerprint of its code, by which a study knows its problem.

Both are the same in every process, and after edits to comments or layout.
"""

import dis
import hashlib
import inspect
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import PurePath
from types import CodeType
from typing import Any

import numpy as np

_PLAIN = (bool, int, float, complex, str, bytes, type(None), np.generic, PurePath)
_STORES = ("STORE_GLOBAL", "STORE_DEREF", "STORE_ATTR")
MOST_ITEMS = 10_000  # that are sampled from an array


def function_name(function: Any) -> str:
    """The name as module:name, or alone in a script. A lambda is named by its code."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return function_name(function.func)
    named = function if hasattr(function, "__qualname__") else type(function)
    if named.__name__ == "<lambda>":
        return f"<lambda {digest(map(_instructions, _nested(function.__code__)))[:6]}>"
    name = named.__qualname__.replace(".<locals>", "")
    module = (getattr(named, "__module__", None) or "_").rpartition(".")[2]
    return name if module.startswith("_") else f"{module}:{name}"


def same_function(one: str, other: str) -> bool:
    """Whether two names can be one function's: "cost", "model:cost" and "src/model.py:cost"."""
    (home, _, name), (other_home, _, other_name) = one.rpartition(":"), other.rpartition(":")
    modules = {
        PurePath(where.removesuffix(".py")).name.rpartition(".")[2] for where in (home, other_home)
    }
    return name.lower() == other_name.lower() and len(modules - {""}) <= 1


def fingerprint(function: Any) -> str:
    """A digest of the function's code and constants, and those of its module's that it uses."""
    return digest(_parts(function, set()))


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:16]


def _parts(thing: Any, seen: set[int]) -> Iterator[bytes]:
    if id(thing) in seen:
        return
    seen.add(id(thing))
    if isinstance(thing, partial):
        yield from _parts(thing.func, seen)
        yield from _values([*thing.args, *dict(sorted(thing.keywords.items())).values()], seen)
    elif inspect.isfunction(thing):
        yield from _function(thing, seen)
    elif hasattr(thing, "__wrapped__"):
        yield from _parts(thing.__wrapped__, seen)
    elif inspect.ismethod(thing):
        yield from _instance(thing.__self__, seen)
    elif callable(thing) and not inspect.isroutine(thing):
        yield from _instance(thing, seen)


def _function(function: Any, seen: set[int]) -> Iterator[bytes]:
    codes = list(_nested(function.__code__))
    yield from map(_instructions, codes)
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    used = {name: function.__globals__.get(name) for code in codes for name in code.co_names}
    used = {  # a library's code is no part of the problem
        name: value
        for name, value in used.items()
        if not callable(value) or getattr(value, "__module__", None) == function.__module__
    }
    used |= {name: cell.cell_contents for name, cell in cells if cell != type(cell)()}
    used |= dict(enumerate(function.__defaults__ or ())) | (function.__kwdefaults__ or {})
    state = _assigned(codes)
    yield from _values([value for name, value in used.items() if name not in state], seen)


def _instance(thing: Any, seen: set[int]) -> Iterator[bytes]:
    kind = thing if isinstance(thing, type) else type(thing)
    methods = {name: item for name, item in vars(kind).items() if inspect.isfunction(item)}
    for method in methods.values():
        yield from _parts(method, seen)
    later = (method for name, method in methods.items() if not name.endswith("init__"))
    state = _assigned(code for method in later for code in _nested(method.__code__))
    attributes = {} if thing is kind else getattr(thing, "__dict__", {})
    yield from _values([value for name, value in attributes.items() if name not in state], seen)


def _values(values: list[Any], seen: set[int]) -> Iterator[bytes]:
    """Lists, dicts and other objects are left out: a function often keeps its own notes in them."""
    for value in values:
        if isinstance(value, _PLAIN):
            yield repr(value).encode()
        elif isinstance(value, tuple):
            yield from _values(list(value), seen)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield value.flat[:: value.size // MOST_ITEMS + 1].tobytes()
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


def _assigned(codes: Iterable[CodeType]) -> set[str]:
    """The names that the code itself changes, such as a count of calls."""
    steps = (step for code in codes for step in dis.get_instructions(code))
    return {step.argval for step in steps if step.opname in _STORES}

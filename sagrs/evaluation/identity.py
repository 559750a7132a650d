"""How a study knows a function: by its name, and by a fingerprint of its code and data.

Another name is another problem. Another fingerprint is an edit, which one measurement judges.
"""

import dis
import hashlib
import inspect
import re
import sys
from collections.abc import Iterable, Iterator
from enum import Enum
from functools import partial
from itertools import chain, islice
from numbers import Number
from pathlib import PurePath
from types import CellType, CodeType
from typing import Any

import numpy as np

MAX_ITEMS = 100_000  # that are read of a list or a dict
MAX_NUMBERS = 10_000_000  # that are read of an array, at even intervals

_PLAIN = (Number, str, bytes, type(None), np.generic, PurePath, range, Enum)
# Other libraries' objects, such as connections and random generators, differ in every process.
_HOLD_DATA = {"argparse", "scipy", "sklearn", "types"}


def function_name(function: Any) -> str:
    """The name as module:name. A partial has its function's, and a callable object its class's."""
    function = inspect.unwrap(function)
    if isinstance(function, partial):
        return function_name(function.func)
    named = function if hasattr(function, "__qualname__") else type(function)
    if named.__name__ == "<lambda>":
        return "<lambda>"
    name = named.__qualname__.replace(".<locals>", "")
    module = (getattr(named, "__module__", None) or "_").rpartition(".")[2]
    if module == "__main__":  # a script, or with no file a notebook
        module = PurePath(getattr(named, "__globals__", {}).get("__file__", "_")).stem.strip("<>")
    return name if module.startswith("_") else f"{module}:{name}"


def same_function(one: str, other: str, moved: bool = False) -> bool:
    """Whether two names can be one function's: "cost", "model:cost" and "src/model.py:cost".

    A function whose fingerprint is the same may have `moved` to another file.
    """
    (home, name), (other_home, other_name) = _home_and_name(one), _home_and_name(other)
    if name != other_name:
        return False
    if home.endswith(".py") and other_home.endswith(".py"):
        return moved or one == other
    modules = {
        PurePath(where.removesuffix(".py")).name.rpartition(".")[2] for where in (home, other_home)
    }
    return moved or len(modules - {""}) <= 1


def _home_and_name(text: str) -> tuple[str, str]:
    """The module or file, and the word after it, with any of a plugin's options."""
    home, _, rest = text.rpartition(":")
    return home, "".join(re.findall(r"^<?[\w.-]+|,.*", rest)).lower()


def fingerprint(function: Any) -> str:
    """A digest of the function, of the user's own code that it calls, and of their data.

    It is the same in every process, and after edits to comments or layout. It is of the code that
    runs, since a source file may have changed since it was imported, and a lambda's line has more.
    """
    return digest(_contents(function))


def digest(parts: Iterable[bytes]) -> str:
    total = hashlib.sha256()
    for part in parts:
        total.update(part)
    return total.hexdigest()[:16]


def _contents(root: Any) -> Iterator[bytes]:
    """The code and data that an object leads to, depth first."""
    stack = [root]
    seen: dict[int, object] = {}  # it keeps them alive, so that no id is used again
    while stack:
        if isinstance(value := stack.pop(), _PLAIN):
            yield repr(value).encode()
        elif isinstance(value, CodeType):
            yield _instructions(value)
        elif isinstance(value, np.ndarray) and not value.dtype.hasobject:
            yield np.asarray(value).flat[:: value.size // MAX_NUMBERS + 1].tobytes()
        elif id(value) not in seen:
            seen[id(value)] = value
            stack += reversed(list(islice(_parts(value), MAX_ITEMS)))


def _parts(value: Any) -> Iterable[Any]:
    """The values that an object is made of."""
    kind = value if isinstance(value, type) else type(value)
    package = str(kind.__module__).partition(".")[0]
    if isinstance(value, dict):
        return chain.from_iterable(value.items())
    if isinstance(value, tuple | list):
        return value
    if isinstance(value, set | frozenset):
        return sorted(repr(item) for item in value if isinstance(item, _PLAIN))
    if isinstance(value, np.ndarray):
        return value.flat
    if isinstance(value, partial):
        return [value.func, *value.args, *(item for _, item in sorted(value.keywords.items()))]
    if inspect.isfunction(value):
        return _function_parts(value)
    if inspect.ismethod(value):
        return [value.__self__]
    if isinstance(value, property):
        return [value.fget]
    if isinstance(value, np.ufunc) or inspect.isbuiltin(value):
        return [value.__name__]
    if package == "pandas" and value is not kind and hasattr(kind, "__array__"):
        columns = [column for _, column in value.items()] if hasattr(kind, "columns") else [value]
        return [np.asarray(column) for column in columns]
    if value is not kind and inspect.getattr_static(value, "__wrapped__", None) is not None:
        return [value.__wrapped__]
    if not (package in _HOLD_DATA or _is_users(kind.__module__)):
        return []
    classes = [vars(base) for base in kind.__mro__ if _is_users(base.__module__)]
    members = [
        member
        for names in classes
        for name, member in names.items()
        if inspect.isfunction(member) or not name.startswith("__")
    ]
    return members if value is kind else [*members, *_attributes(value)]


def _attributes(instance: Any) -> list[Any]:
    """An object's own values, whether it keeps them in a dict or in slots."""
    state = object.__getstate__(instance)
    groups = state if isinstance(state, tuple) else [state]
    return [value for group in groups if isinstance(group, dict) for value in group.values()]


def _function_parts(function: Any) -> list[Any]:
    """A function's code, and the globals, captured values and defaults that it uses."""
    cells = [cell.cell_contents for cell in function.__closure__ or () if cell != CellType()]
    if not _is_users(function.__module__ or "__main__"):
        return [function.__qualname__, *filter(callable, cells)]  # it may decorate the user's
    codes = list(_nested(function.__code__))
    steps = [step for code in codes for step in dis.get_instructions(code)]
    names = [step.argval for step in steps if step.opname == "LOAD_GLOBAL"]
    used = {name: function.__globals__.get(name) for code in codes for name in code.co_names}
    used = {name: value if name in names else None for name, value in used.items()}
    for module in list(filter(inspect.ismodule, used.values())):
        if _is_users(module.__name__):
            used |= {name: vars(module)[name] for name in used if name in vars(module)}
    defaults = [*(function.__defaults__ or ())[::-1], *(function.__kwdefaults__ or {}).values()]
    return [*codes, *filter(_may_be_edited, used.values()), *cells, *defaults]


def _may_be_edited(value: Any) -> bool:
    """Whether a global is anything but a library's function or class."""
    if inspect.isroutine(value) or isinstance(value, type | np.ufunc):
        return _is_users(getattr(value, "__module__", None) or "builtins")
    return True


def _is_users(module: str) -> bool:
    """Whether a module is the user's own. A library's code is no part of the problem."""
    package = module.partition(".")[0]
    folders = PurePath(getattr(sys.modules.get(module), "__file__", None) or "").parts
    installed = "site-packages" in folders or "dist-packages" in folders
    is_library = installed or package in sys.stdlib_module_names or package.startswith("sagrs")
    return module == "__main__" or not is_library  # a profiler or a test runner may be `__main__`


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

"""A function's name, by which a study knows its problem. It is the same in every process."""

import inspect
from functools import partial
from pathlib import PurePath
from typing import Any

from sagrs.evaluation.fingerprint import bound_values, code_digest, data_digest, digest


def function_name(function: Any, within: tuple[int, ...] = ()) -> str:
    """The name as module:name, and a digest of any values that are bound to the function.

    `within` has the ids of the functions or objects that hold this one, as it may hold them.
    """
    function = inspect.unwrap(function)
    owner = id(function.__self__ if inspect.ismethod(function) else function)
    bound = {} if owner in within else bound_values(function)
    within = (*within, owner)
    if isinstance(function, partial):
        name = function_name(function.func, within)
    else:
        name = _own_name(function)
    digests = (
        (key, function_name(value, within) if callable(value) else data_digest(value))
        for key, value in bound.items()
    )
    parts = [f"{key}={text}".encode() for key, text in digests if text]
    return f"{name}(values {digest(parts)[:6]})" if parts else name


def _own_name(function: Any) -> str:
    """A lambda is named by its code, and a callable object by its class."""
    named = function if hasattr(function, "__qualname__") else type(function)
    if named.__name__ == "<lambda>":
        return f"<lambda {code_digest(function)[:6]}>"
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

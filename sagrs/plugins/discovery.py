"""Import what a name stands for: an entry point, module:attribute or file.py:attribute."""

import runpy
import sys
import traceback
from functools import cache
from importlib import import_module
from importlib.metadata import EntryPoint, entry_points
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, PluginError, SagrsError, unknown

GROUPS = {
    "surrogate": "sagrs.surrogates",
    "objective": "sagrs.objectives",
    "policy": "sagrs.policies",
    "crossover": "sagrs.crossovers",
}
_LIBRARIES = {"sagrs", "sagrs_plugins", "deap", "loky", "numpy", "pandas", "scipy", "sklearn"}
_LIBRARIES |= sys.stdlib_module_names


@cache
def _scan() -> dict[str, list[EntryPoint]]:
    """The entry points by kind. It reads every distribution's metadata, so it runs only once."""
    found = entry_points()
    return {kind: list(found.select(group=group)) for kind, group in GROUPS.items()}


def require_kind(kind: str) -> None:
    if kind not in GROUPS:
        raise unknown("kind of plugin", kind, GROUPS)


def installed(kind: str) -> list[EntryPoint]:
    """The entry points of one kind, by name. None of them is imported."""
    require_kind(kind)
    return sorted(_scan()[kind], key=lambda entry: entry.name)


def source(entry: EntryPoint) -> str:
    """The distribution that provides an entry point."""
    return f"{entry.dist.name} {entry.dist.version}" if entry.dist else entry.module


def find(kind: str, name: str) -> Any:
    """What a name stands for, imported. An unknown or ambiguous name is refused."""
    entries = installed(kind)
    first, colon, rest = name.partition(":")
    if colon and not rest.isidentifier() and any(entry.name == first for entry in entries):
        raise InputError(
            f"write {name!r} as {first},option=value; `sagrs plugins {first}` lists its options"
        )
    if colon or name.endswith(".py"):
        return _from_users_code(name)
    claimants = [entry for entry in entries if entry.name == name]
    if not claimants:
        raise unknown(kind, name, {entry.name for entry in entries})
    if len(claimants) > 1:
        both = " and ".join(f"{source(entry)} ({entry.value})" for entry in claimants)
        raise PluginError(
            f"the {kind} {name!r} is claimed by {both}; "
            "uninstall one, or name the one you mean as module:attribute"
        )
    return import_entry(kind, claimants[0])


def import_entry(kind: str, entry: EntryPoint) -> Any:
    try:
        return entry.load()
    except (Exception, SystemExit) as error:
        raise PluginError(
            f"the {kind} {entry.name!r} of {source(entry)} failed to import: {explain(error)}"
        ) from error


def explain(error: BaseException) -> str:
    """An error in one line, with its place in a user's code."""
    place = None if isinstance(error, SagrsError) else _place(error)
    return f"{_message(error)} ({place})" if place else _message(error)


def _message(error: BaseException) -> str:
    """An error's text, after its class unless it is one of ours."""
    return str(error) if isinstance(error, SagrsError) else f"{type(error).__name__}: {error}"


def _place(error: BaseException) -> str | None:
    """The innermost line that belongs neither to sagrs nor to a library that it builds on."""
    if isinstance(error, SyntaxError):
        return None  # its message has the place
    for frame, line in reversed(list(traceback.walk_tb(error.__traceback__))):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        file = Path(frame.f_code.co_filename)
        if package not in _LIBRARIES and file.suffix == ".py":
            return f"{file.name}, line {line}"
    return None


def _from_users_code(name: str) -> Any:
    home, _, attribute = name.rpartition(":")
    if not home or not attribute or name.endswith(".py"):
        raise InputError(f"write {name!r} as file.py:attribute or module:attribute")
    try:
        namespace = _globals(home)
    except (Exception, SystemExit) as error:
        place = _place(error) or ""
        within = place.startswith(f"{Path(home).name},")
        reason = f"{place}: {_message(error)}" if within else f"{home}: {explain(error)}"
        raise PluginError(f"cannot load {reason}") from error
    if attribute not in namespace:
        public = [key for key in namespace if not key.startswith("_")]
        raise InputError(f"{home}: {unknown('attribute', attribute, public)}")
    return namespace[attribute]


def _globals(home: str) -> dict[str, Any]:
    """The globals of a file, which can import its neighbours; or of a module, which may be here."""
    path, is_file = Path(home).expanduser(), home.endswith(".py")
    if is_file and not path.is_file():
        raise InputError("there is no such file")
    if (folder := str(path.resolve().parent if is_file else Path.cwd())) not in sys.path:
        sys.path.append(folder)  # last, so that a stray file never shadows an installed library
    # A file is not made a module, so that its functions reach workers by value.
    return runpy.run_path(str(path)) if is_file else vars(import_module(home))

"""The code behind a problem or a method: naming it, loading it, and noticing its changes."""

import hashlib
import inspect
import re
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sagrs.errors import InputError
from sagrs.plugins.discovery import find
from sagrs.plugins.options import parse

FOLDERS = re.compile(r"[^,=+]*[/\\](?=[^,=+]*\.py:)")  # in front of file.py:name


def name_of(function: Any) -> str:
    """The name of a function, a partial or a callable object."""
    function = getattr(function, "func", function)
    return str(getattr(function, "__name__", type(function).__name__))


def is_users_code(spec: str) -> bool:
    """Whether a spec is written as file.py:name or module:name."""
    name = spec.partition(",")[0]
    return ":" in name or name.endswith(".py")


def load_function(name: str) -> Callable[..., Any]:
    """The function that file.py:name or module:name stands for. It is found as an objective is."""
    function: Callable[..., Any] = find("objective", name)
    if not callable(function):
        raise InputError(f"{name} must be a function, not a {type(function).__name__}")
    return function


def without_folders(spec: str) -> str:
    """A spec with only the names of its Python files, so that it is the same from any folder."""
    return FOLDERS.sub("", spec)


def code_digest(spec: str, kind: str = "objective") -> str:
    """A digest of the file that defines a plugin, and of the rest of a third party's package."""
    name = parse(spec)[0]
    home = name.rpartition(":")[0]
    if home.endswith(".py"):
        return digest(Path(home).expanduser().read_bytes())
    module = inspect.getmodule(find(kind, name))
    package = (getattr(module, "__package__", None) or "").partition(".")[0]
    if package and package != "sagrs_plugins":
        return packages_digest(package)
    file = getattr(module, "__file__", None)
    return digest(file and Path(file).read_bytes())


def packages_digest(*packages: str) -> str:
    """A digest of all the Python files of these packages."""
    specs = map(find_spec, packages)
    folders = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    files = (file for folder in folders for file in sorted(Path(folder).rglob("*.py")))
    return digest(*(file.read_bytes() for file in files))


def digest(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

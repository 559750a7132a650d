"""When two runs are the same: their terms are, and so is the code that makes them."""

import hashlib
import inspect
import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sagrs.errors import SagrsError
from sagrs.experiments.cases import PLUGIN_KINDS, Case
from sagrs.experiments.peers import find_peer
from sagrs.plugins.discovery import find
from sagrs.plugins.options import parse

ENGINE = ("sagrs.engine", "sagrs.strategies", "sagrs.genomes")


class Keys:
    """Reads each source file once. So make a new one for each benchmark."""

    def __init__(self, packages: Iterable[str] = ENGINE) -> None:
        ours = [*packages, "sagrs.evolution", "sagrs_plugins"]
        self._our_code = _digest(file for package in ours for file in _sources(package))
        self._plugin_code = cache(_plugin_code)

    def of_terms(self, terms: Any) -> str:
        return _key(terms, self._our_code)

    def of_case(self, case: Case) -> str | None:
        """None for a case that holds Python objects: a later one cannot be known to be the same."""
        problem, method = case.problem, case.method
        try:
            terms = json.dumps([vars(problem), vars(method), case.seed], sort_keys=True)
        except TypeError:
            return None
        objective = self._plugin_code("objective", problem.objective)
        if method.options is None:
            ours = _digest([Path(inspect.getfile(find_peer))])  # how we set the peer up
            return _key(terms, objective, find_peer(method.name).version, ours)
        plugins = [self._plugin_code(*named) for named in _plugins(method.options)]
        return self.of_terms([terms, objective, plugins])


def _plugins(options: Mapping[str, Any]) -> Iterator[tuple[str, str]]:
    """The kind and spec of each plugin that a method names, as an island or a member too."""
    for setting in (*PLUGIN_KINDS, "islands"):
        if given := options.get(setting):
            kind = "surrogate" if setting == "islands" else setting
            for spec in _listed(given) if setting == "islands" else [given]:
                yield kind, spec
                inner = (name for value in parse(spec)[1].values() for name in _listed(value))
                yield from ((kind, name) for name in inner if _is_plugin(kind, name))


def _listed(given: Any) -> list[str]:
    """The names in "gp+rbf", or in a list."""
    names = given if isinstance(given, list | tuple) else str(given).split("+")
    return [str(name) for name in names]


def _is_plugin(kind: str, spec: str) -> bool:
    try:
        find(kind, parse(spec)[0])
    except SagrsError:
        return False
    return True


def _plugin_code(kind: str, spec: str) -> str:
    """A digest of the file that defines a plugin, and of the rest of a third party's package."""
    name = parse(spec)[0]
    home = name.rpartition(":")[0]
    if home.endswith(".py"):
        return _digest([Path(home).expanduser()])
    module = inspect.getmodule(find(kind, name))
    package = (getattr(module, "__package__", None) or "").partition(".")[0]
    if package and package != "sagrs_plugins":
        return _digest(_sources(package))
    file = getattr(module, "__file__", None)
    return _digest([Path(file)] if file else [])


def _sources(package: str) -> list[Path]:
    folders = getattr(find_spec(package), "submodule_search_locations", None) or []
    return [file for folder in folders for file in sorted(Path(folder).rglob("*.py"))]


def _digest(files: Iterable[Path]) -> str:
    return _key(*(file.read_bytes() for file in files))


def _key(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

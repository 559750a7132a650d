"""The keys under which runs are kept: digests of a run's options and of the code that makes it."""

import hashlib
import inspect
import json
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sagrs.errors import SagrsError
from sagrs.experiments.cases import Case, Method
from sagrs.experiments.peers import find_peer
from sagrs.plugins.discovery import find
from sagrs.plugins.options import parse

PEER_PACKAGES = ("sagrs.experiments", "sagrs.evolution", "sagrs.space")  # that a peer's run uses


class Keys:
    """Makes the keys of runs that use these packages and the built-in plugins.

    It reads each source file once, so make a new one for each benchmark.
    """

    def __init__(self, packages: Iterable[str] = ("sagrs",)) -> None:
        self._our_code = _packages_digest(*packages, "sagrs_plugins")
        self._our_code_for_peers = _packages_digest(*PEER_PACKAGES)
        self._plugin_code = cache(_plugin_code)

    def of_terms(self, terms: Any) -> str:
        """The key of a job that this plain data describes."""
        return _key(terms, self._our_code)

    def of_case(self, case: Case) -> str | None:
        """The key of a case; None if it holds Python objects, which cannot be compared later."""
        problem, method = case.problem, case.method
        try:
            terms = json.dumps([vars(problem), vars(method), case.seed], sort_keys=True)
        except TypeError:
            return None
        objective = self._plugin_code("objective", problem.objective)
        if method.is_peer:
            return _key(terms, objective, find_peer(method.name).version, self._our_code_for_peers)
        plugins = [self._plugin_code(*named) for named in _plugins(method)]
        return self.of_terms([terms, objective, plugins])


def _plugins(method: Method) -> Iterator[tuple[str, str]]:
    """The kind and spec of each plugin that a method names, also in another plugin's options."""
    options = method.options or {}
    named = [("surrogate", spec) for spec in method.surrogates]
    named += [(kind, options[kind]) for kind in ("policy", "crossover") if options.get(kind)]
    for kind, spec in named:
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
        return _packages_digest(package)
    file = getattr(module, "__file__", None)
    return _digest([Path(file)] if file else [])


def _packages_digest(*packages: str) -> str:
    specs = map(find_spec, packages)
    folders = [folder for spec in specs if spec for folder in spec.submodule_search_locations or ()]
    return _digest(file for folder in folders for file in sorted(Path(folder).rglob("*.py")))


def _digest(files: Iterable[Path]) -> str:
    return _key(*(file.read_bytes() for file in files))


def _key(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

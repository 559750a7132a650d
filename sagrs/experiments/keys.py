"""When two runs are the same: their terms are, and so is the code that makes them."""

import hashlib
import inspect
import json
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from sagrs.experiments.cases import PLUGIN_KINDS, Case
from sagrs.experiments.peers import find_peer
from sagrs.plugins.discovery import find
from sagrs.plugins.options import parse


class Keys:
    """Reads each source file once. So make a new one for each benchmark."""

    def __init__(self, packages: Iterable[str] = ("sagrs.engine",)) -> None:
        homes = map(find_spec, [*packages, "sagrs.evolution", "sagrs_plugins"])
        folders = [Path(home.origin).parent for home in homes if home and home.origin]
        self._our_code = _digest(f for folder in folders for f in sorted(folder.rglob("*.py")))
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
            return _key(terms, objective, find_peer(method.name).version)
        named = [(kind, method.options[kind]) for kind in PLUGIN_KINDS if method.options.get(kind)]
        return self.of_terms([terms, objective, [self._plugin_code(*each) for each in named]])


def _plugin_code(kind: str, spec: str) -> str:
    """A digest of the file that defines a plugin."""
    name = parse(spec)[0]
    home = name.rpartition(":")[0]
    if home.endswith(".py"):
        return _digest([Path(home).expanduser()])
    file = getattr(inspect.getmodule(find(kind, name)), "__file__", None)
    return _digest([Path(file)] if file else [])


def _digest(files: Iterable[Path]) -> str:
    return _key(*(file.read_bytes() for file in files))


def _key(*parts: Any) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]

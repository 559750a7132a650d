"""The checks for one plugin, each ready to be called."""

import copy
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from inspect import isfunction, signature
from typing import Any, Literal

from sagrs.engine.model import own_copy
from sagrs.plugins.discovery import explain
from sagrs.plugins.registry import load_objective, load_plugin
from sagrs.testing import crossovers, hints, objectives, policies, surrogates
from sagrs.testing.tools import CheckFailed, CheckSkipped, CheckWarned, Make

PLACE = re.compile(r" \(\S+, line \d+\)$")  # an error's file and line; a warning may lack it

_MODULES = {
    "surrogate": [surrogates, hints],
    "objective": [objectives],
    "policy": [policies],
    "crossover": [crossovers],
}


@dataclass(frozen=True)
class Verdict:
    """How a check ended. It is "blocked" if it met the same fault as an earlier check."""

    check: str
    outcome: Literal["passed", "warned", "failed", "blocked", "skipped"]
    reason: str = ""


class Check:
    """One named property of one plugin. Calling it raises if the plugin lacks the property."""

    def __init__(self, test: Callable[[Make], None], make: Make) -> None:
        self.__name__ = test.__name__  # pytest takes a case's id from this
        self._test, self._make = test, make

    def __call__(self) -> Verdict:
        try:
            self._test(self._make)
        except CheckSkipped as absence:
            return Verdict(self.__name__, "skipped", str(absence))
        except CheckWarned as weakness:
            return Verdict(self.__name__, "warned", str(weakness))
        return Verdict(self.__name__, "passed")

    def verdict(self) -> Verdict:
        """Run the check, and report a failure instead of raising it."""
        try:
            return self()
        except CheckFailed as failure:
            return Verdict(self.__name__, "failed", str(failure))
        except Exception as error:
            return Verdict(self.__name__, "failed", explain(error))

    def __repr__(self) -> str:
        return f"<Check {self.__name__}>"


def verdicts(suite: Iterable[Check]) -> Iterator[Verdict]:
    """Each check's verdict. A fault fails the first check that meets it, and blocks the others."""
    faults: dict[str, str] = {}
    for check in suite:
        verdict = check.verdict()
        if verdict.outcome == "failed":
            if first := next((faults[f] for f in faults if f in verdict.reason), None):
                verdict = Verdict(verdict.check, "blocked", f"by the fault in {first}")
            else:
                faults[PLACE.sub("", verdict.reason)] = verdict.check
        yield verdict


def checks(kind: str, spec: Any, /, **options: Any) -> list[Check]:
    """The conformance checks for a plugin.

    Args:
        kind: "surrogate", "objective", "policy" or "crossover".
        spec: the plugin's name, class or object, as for `load_plugin`.
        options: the plugin's own; for an objective, `dim` and `bounds`.
    """

    def make() -> Any:
        if kind == "objective":
            return load_objective(spec, **options)
        plugin = load_plugin(kind, spec, **options)  # a ready one stays untouched
        return own_copy(plugin) if kind == "surrogate" else copy.deepcopy(plugin)

    make()  # a plugin that cannot be loaded is one error, not one for each check
    return [
        Check(test, make)
        for module in _MODULES[kind]
        for name, test in vars(module).items()
        if isfunction(test) and name[0] != "_" and list(signature(test).parameters) == ["make"]
    ]

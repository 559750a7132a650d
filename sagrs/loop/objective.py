"""Fits a function or an objective plugin to its study: its space, its name and its roles."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from sagrs.errors import StudyError
from sagrs.evaluation.function import evaluate
from sagrs.evaluation.identity import fingerprint, function_name, same_function
from sagrs.evaluation.job import Runner
from sagrs.loop.optimizer import Optimizer, load_study
from sagrs.plugins.registry import TRAITS, Bounded, load_objective
from sagrs.space import Space


class FunctionObjective:
    """A function with its `space`, and the optimizer's `options` with those that it implies."""

    def __init__(self, fun: Any, space: Any, dim: int | None, options: dict[str, Any]):
        if space is not None and dim is None and not isinstance(fun, str | type):
            space = Space(space)  # so that a lone (low, high) is refused, not taken for two ranges
        seed = options.get("seed")
        objective = load_objective(fun, dim, space, seed if isinstance(seed, int) else None)
        # Workers need only the function; the space may be large, or have rules that do not pickle.
        self.function = objective.function if isinstance(objective, Bounded) else objective
        self.space = Space(objective.space)
        self._fingerprint: str | None = None
        name = fun.removeprefix("./") if isinstance(fun, str) else None
        if (study := options.get("study")) is not None:
            installed = name is not None and ":" not in name
            if not installed and "fingerprint" not in options:
                self._fingerprint = fingerprint(self.function)
            name = name or function_name(self.function)
            if (stored := existing_study(study)) and stored.problem:
                moved = self._fingerprint in (stored.fingerprint or "").split()
                if same_function(name, stored.problem, moved):  # in another spelling, perhaps
                    name = stored.problem
        identity = {"problem": name, "fingerprint": self._fingerprint}
        self.options = identity | options | _declared(self.function, options)

    @contextmanager
    def runner(
        self, optimizer: Optimizer, time_limit: float | None, workers: int
    ) -> Iterator[Runner]:
        """What evaluates trials. What they change in the function's data is no edit to it."""
        try:
            yield partial(evaluate, self.function)
        finally:
            if self._fingerprint and (now := fingerprint(self.function)) != self._fingerprint:
                with suppress(StudyError):  # the run has reported a lost study
                    optimizer.accept_fingerprint(self._fingerprint, now)


def existing_study(study: Any) -> Optimizer | None:
    """The study as it stands. What is wrong with it is said when it is opened for the run."""
    with suppress(StudyError, TypeError):
        if Path(study).expanduser().is_file():
            return load_study(study)
    return None


def _declared(function: Any, options: dict[str, Any]) -> dict[str, Any]:
    """The options that an objective declares, such as `noisy`, and the caller has left out."""
    declared: dict[str, Any] = {t: True for t in TRAITS if getattr(function, t, None) is True}
    objectives = getattr(function, "objectives", None)
    if isinstance(objectives, list | tuple | dict) and all(isinstance(o, str) for o in objectives):
        declared["objectives"] = objectives or None
    if options.get("objectives") is not None or options.get("residuals"):
        declared |= {"maximize": None, "objectives": None}
    return {name: value for name, value in declared.items() if options.get(name) is None}

"""From whatever a user gives as the objective, to a space, options and a way to evaluate."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, StudyError
from sagrs.evaluation.fingerprint import fingerprint
from sagrs.evaluation.function import FunctionRunner
from sagrs.evaluation.identity import function_name, same_function
from sagrs.evaluation.job import Goal, Job
from sagrs.evaluation.program import Program
from sagrs.loop.optimizer import Optimizer, load_study
from sagrs.loop.programs import ProgramSetup
from sagrs.outcome import Outcome
from sagrs.plugins.registry import TRAITS, Bounded, as_pairs, load_objective
from sagrs.space import Space


@dataclass(frozen=True)
class ResolvedObjective:
    """What `minimize` needs to know of an objective, whatever form it was given in."""

    target: Any  # a function, or a ProgramSetup
    space: Space
    options: dict[str, Any]  # the optimiser's, with those that the objective implies

    @contextmanager
    def runner(
        self, optimizer: Optimizer, time_limit: float | None, workers: int
    ) -> Iterator[Callable[[Job], Outcome]]:
        """What evaluates one trial. A program's runner enforces the time limit itself."""
        if isinstance(self.target, ProgramSetup):
            runner = self.target.runner(optimizer, time_limit, parallel=workers > 1)
            with runner.keeping_originals():
                yield runner
        else:
            yield FunctionRunner(self.target, Goal.of(optimizer.outputs))


def resolve(fun: Any, space: Any, dim: int | None, options: dict[str, Any]) -> ResolvedObjective:
    """Load an objective, and name it as its study does if that is the same one."""
    study = options.get("study")
    if isinstance(fun, Program):
        if space is None and study is None:
            raise InputError("a program needs a space, or a study that has one")
        stored = load_study(study) if space is None and study else _existing(study)
        space = stored.space if stored and space is None else Space(as_pairs(space, dim))
        fun.check(space)
        setup = ProgramSetup(fun, options, stored)
        return ResolvedObjective(setup, space, setup.options)

    if space is not None and dim is None and not isinstance(fun, str | type):
        space = Space(space)  # so that a lone (low, high) is refused, not taken for two variables
    seed = options.get("seed")
    objective = load_objective(fun, dim, space, seed if isinstance(seed, int) else None)
    # Workers need only the function; the space may be large, or have rules that do not pickle.
    function = objective.function if isinstance(objective, Bounded) else objective
    identity: dict[str, Any] = {"problem": fun.removeprefix("./")} if isinstance(fun, str) else {}
    if study is not None:
        name, stored = identity.get("problem") or function_name(function), _existing(study)
        installed = isinstance(fun, str) and ":" not in fun
        code = None if installed else fingerprint(function)
        if (
            stored
            and stored.problem
            and same_function(name, stored.problem, moved=code == stored.fingerprint)
        ):
            name = stored.problem
        identity = {"problem": name, "fingerprint": code}
    options = identity | options | _declared(function, options)
    return ResolvedObjective(function, Space(objective.space), options)


def _existing(study: Any) -> Optimizer | None:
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
        declared = {key: v for key, v in declared.items() if key not in ("maximize", "objectives")}
    return {name: value for name, value in declared.items() if options.get(name) is None}

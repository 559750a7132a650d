"""From whatever a user gives as the objective, to a space and a way to evaluate one trial."""

import logging
import os
import secrets
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from sagrs.errors import InputError
from sagrs.evaluation.function import call
from sagrs.evaluation.program import Program, ProgramRunner
from sagrs.loop.optimizer import Optimizer, load_study
from sagrs.plugins.registry import TRAITS, Bounded, as_pairs, load_objective
from sagrs.space import Space
from sagrs.trial import Outcome, Trial

logger = logging.getLogger(__name__)


def resolve(
    fun: Any, space: Any, dim: int | None, options: dict[str, Any]
) -> tuple[Any, Space, dict[str, Any]]:
    """The objective, its space, and the optimiser's options with those that it implies."""
    study = options.get("study")
    if isinstance(fun, Program):
        if space is None and study is None:
            raise InputError("a program needs a space, or a study that has one")
        space = load_study(study).space if space is None and study else Space(as_pairs(space, dim))
        fun.check(space)
        return fun, space, {"problem": fun.label, **options, "study": study or _fresh_name()}

    if space is not None and dim is None and not isinstance(fun, str | type):
        space = Space(space)  # so that a lone (low, high) is refused, not taken for two variables
    seed = options.get("seed")
    objective = load_objective(fun, dim, space, seed if isinstance(seed, int) else None)
    traits = {
        trait: True
        for trait in TRAITS
        if options.get(trait) is None and getattr(objective, trait, None) is True
    }
    label = {"problem": fun.removeprefix("./")} if isinstance(fun, str) else {}
    # Workers need only the function; the space may be large, or have rules that do not pickle.
    function = objective.function if isinstance(objective, Bounded) else objective
    return function, Space(objective.space), label | options | traits


def _fresh_name() -> str:
    return f"sagrs-{time.strftime('%Y%m%d-%H%M%S')}-{secrets.token_hex(2)}.db"


def evaluator(
    objective: Any, optimizer: Optimizer, time_limit: float | None
) -> Callable[[Trial], Outcome]:
    """A program keeps its trials' folders beside the study, and minds its own time limit."""
    if not isinstance(objective, Program):
        return partial(call, objective)
    study = optimizer.path
    assert study, "resolve gives every program a study"
    folder = study.with_name(f"{study.name.removesuffix('.db')}.trials")
    logger.warning(
        "Keeping this run in %s, with a folder for each trial in %s",
        *map(os.path.relpath, (study, folder)),
    )
    return ProgramRunner(objective, optimizer.space, folder, time_limit)

"""One run of a benchmark: sagrs, or a peer, at work on a problem."""

import contextlib
import copy
import logging
import random
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib import import_module
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sagrs.algorithms import eaSurrogate
from sagrs.errors import EvaluationError, InputError, require_count
from sagrs.evaluation.pool import Inline
from sagrs.experiments.cases import Case, Method
from sagrs.experiments.objective import RunFinished, ScoredObjective
from sagrs.experiments.peers import PEERS, Task, find_peer
from sagrs.experiments.sources import is_users_code, load_function
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer

ANSWERS = 25  # under noise, sagrs is asked for its answer this many times in a run

Solver = Callable[[ScoredObjective, int], dict[str, Any]]  # of a seed; it gives fields of the Run


def make_run(case: Case) -> dict[str, Any]:
    """Make one run. Returns what was measured, as fields of a `Run`."""
    with _seeded(case.seed):
        objective = ScoredObjective(case.problem, case.seed)
        solve = solver(case.method, objective)
        start = time.process_time()
        extras = solve(objective, case.seed)
        seconds = time.process_time() - start - objective.cpu_seconds
        return extras | {
            "score": objective.final_score(),
            "changes": objective.changes,
            "evaluations": objective.evaluations,
            "cpu_seconds": seconds,
            "failures": objective.evaluations - objective.successes,
            "archive": objective.archive,
        }


@contextlib.contextmanager
def _seeded(seed: int) -> Iterator[None]:
    """Seed the global generators, from which DEAP's operators and some peers draw, for a while."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    random.seed(seed)
    np.random.seed(seed)  # noqa: NPY002
    try:
        yield
    finally:
        random.setstate(states[0])
        np.random.set_state(states[1])  # noqa: NPY002


def solver(method: Method, objective: ScoredObjective) -> Solver:
    """What makes a method's runs. It is checked and imported here, so that this is not timed."""
    if method.options is not None:
        options = dict(method.options)
        require_count(rounds=(rounds := options.pop("rounds", 1)))
        if objective.space is not None:
            Optimizer(objective.space, **_options(objective, options)).result()
        if rounds > 1:  # `minimize` tells no result until every worker has been given a setting
            options |= {"workers": rounds, "executor": Inline()}
        return partial(_with_sagrs, options)
    if method.solve or is_users_code(method.name):
        return partial(_with_peer, method.solve or load_function(method.name))
    peer = find_peer(method.name)
    if objective.space is None:
        raise InputError(f"{method.name} cannot use a toolbox; give your own peer as the baseline")
    if objective.measure == "hypervolume" and not peer.finds_fronts:
        able = ", ".join(name for name, other in PEERS.items() if other.finds_fronts)
        raise InputError(f"{method.name} takes one objective; for several there are {able}")
    import_module(peer.module)
    return partial(_with_peer, peer.solve)


def _options(objective: ScoredObjective, given: dict[str, Any]) -> dict[str, Any]:
    """The options that the problem implies, with the method's own."""
    implied = {"noisy": objective.noisy, "changing": objective.changing}
    if objective.space is not None:
        implied |= objective.roles.describe() | {"x0": objective.problem.x0}
    return implied | given | {"budget": objective.budget}


def _with_sagrs(given: dict[str, Any], objective: ScoredObjective, seed: int) -> dict[str, Any]:
    optimizers: list[Optimizer] = []
    options = _options(objective, given)
    options |= {"seed": seed, "prepare": optimizers.append}
    answers = [0]  # the evaluations after which sagrs was asked

    def recommend(progress: Any) -> None:
        all_told = progress.nfev == objective.evaluations  # in rounds, only at a round's end
        if all_told and progress.nfev >= answers[-1] + objective.budget / ANSWERS:
            answers.append(progress.nfev)
            with objective.untimed():
                objective.recommend(optimizers[0].result().x)

    if objective.true_value:
        options["callback"] = recommend
    with _without_trial_messages(), contextlib.suppress(RunFinished):
        if objective.space is None:
            toolbox = copy.copy(objective.problem.toolbox)
            toolbox.register("evaluate", objective.__call__)
            eaSurrogate(toolbox.population(), toolbox, verbose=False, **options)
        else:
            minimize(objective, objective.space, progress=False, **options)
    with objective.untimed():
        result = optimizers[0].result()
        if objective.space is not None:
            objective.recommend(result.x)
    return {
        "fallbacks": sum(trial.origin == "fallback" for trial in result.history),
        "accepted_shares": result.get("accepted_shares", []),
    }


@contextlib.contextmanager
def _without_trial_messages() -> Iterator[None]:
    """Silence the messages about failed trials; a benchmark only counts them."""
    logger = logging.getLogger("sagrs.loop")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


def _with_peer(
    solve: Callable[[Task], object], objective: ScoredObjective, seed: int
) -> dict[str, Any]:
    task = Task(objective, seed)
    with objective.untimed():
        one_thread = threadpool_limits(1)  # as in our engine: idle threads would count as CPU time
    with one_thread, warnings.catch_warnings(action="ignore"), contextlib.suppress(RunFinished):
        while not objective.finished:
            spent = objective.evaluations
            solve(task)
            if objective.evaluations == spent:  # the peer has nothing more to try
                break
    if not objective.evaluations:
        raise EvaluationError("the peer evaluated nothing; it must call task.evaluate or task.loss")
    if (error := objective.first_error) and not objective.successes:
        raise EvaluationError(f"no evaluation succeeded: {error!r}") from error
    return {}

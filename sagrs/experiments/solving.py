"""Making one run, with sagrs or with a peer."""

import contextlib
import logging
import time
import warnings
from collections.abc import Iterator
from importlib import import_module
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sagrs.arrays import Array
from sagrs.errors import EvaluationError, InputError
from sagrs.experiments.cases import Case, Method
from sagrs.experiments.objective import ScoredObjective
from sagrs.experiments.peers import HIGH, LOW, PEERS, Task, find_peer
from sagrs.experiments.runs import Run
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer
from sagrs.trial import Setting

FIRST_PENALTY = 1e30  # what a peer is told of a failure before any success


def prepare(method: Method, objective: ScoredObjective) -> None:
    """Refuse a method that cannot run, and import what it needs, so that this is not timed."""
    if method.is_peer:
        peer = find_peer(method.name)
        if objective.measure == "hypervolume" and not peer.finds_fronts:
            able = ", ".join(name for name, other in PEERS.items() if other.finds_fronts)
            raise InputError(f"{method.name} takes one objective; for several there are {able}")
        import_module(peer.module)
    else:
        Optimizer(objective.space, **_options(method, objective)).result()


def run_case(case: Case) -> Run:
    """Make the run, and time the method without its objective."""
    problem, method = case.problem, case.method
    objective = ScoredObjective(problem, case.seed)
    prepare(method, objective)
    solve, start = _by_peer if method.is_peer else _by_sagrs, time.process_time()
    recommended, extras = solve(method, objective, case.seed)
    seconds = time.process_time() - start - objective.cpu_seconds
    measure = objective.measure
    return Run(
        problem=problem.name or problem.spec,
        objective=problem.spec,
        dim=objective.dim,
        method=method.name,
        is_peer=method.is_peer,
        seed=case.seed,
        budget=objective.budget,
        measure=measure,
        maximize=measure == "hypervolume" or (measure == "value" and objective.sign < 0),
        score=objective.final_score(recommended),
        changes=objective.changes,
        evaluations=objective.evaluations,
        cpu_seconds=seconds,
        failures=objective.evaluations - objective.successes,
        archive=objective.archive,
        **extras,
    )


def _options(method: Method, objective: ScoredObjective) -> dict[str, Any]:
    declared = {
        **objective.roles.describe(),
        "noisy": objective.noisy,
        "changing": objective.changing,
    }
    return {**declared, **(method.options or {}), "budget": objective.budget}


def _by_sagrs(
    method: Method, objective: ScoredObjective, seed: int
) -> tuple[Setting, dict[str, Any]]:
    options = {**_options(method, objective), "seed": seed, "target": objective.target}
    with _without_trial_messages():
        result = minimize(objective, objective.space, **options)
    return result.x, {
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


class _Finished(BaseException):
    """Ends a peer's run. It is no Exception, which a peer might catch."""


def _by_peer(
    method: Method, objective: ScoredObjective, seed: int
) -> tuple[Setting, dict[str, Any]]:
    space, count = objective.space, len(objective.roles.objectives)
    worst, errors = np.full(count, np.nan), list[Exception]()

    def unit(point: Array) -> Array:
        return (np.reshape(point, (1, -1)) - LOW) / (HIGH - LOW)

    def evaluate(point: Array) -> Any:
        """Peers know nothing of failures and rules: such a point gets the worst value so far."""
        if objective.finished:
            raise _Finished
        losses = None
        if space.rules and not space.allows(space.snap(unit(point)))[0]:
            objective.evaluations += 1
        else:
            try:
                losses = objective.losses(space.decode_all(unit(point))[0])
            except Exception as error:
                errors.append(error)
        if losses is None:
            losses = np.nan_to_num(worst, nan=FIRST_PENALTY)
        else:
            np.fmax(worst, losses, out=worst)
        return losses.tolist() if count > 1 else float(losses[0])

    rng, recommended = np.random.default_rng(seed), None
    task = Task(evaluate, space.dim, objective.budget, objective.noisy, rng, count)
    with (
        warnings.catch_warnings(action="ignore"),
        threadpool_limits(1),  # as in our engine: idle threads would count as CPU time
        contextlib.suppress(_Finished),
    ):
        recommended = find_peer(method.name).solve(task)
    if errors and not objective.successes:
        raise EvaluationError(f"no evaluation succeeded: {errors[0]!r}") from errors[0]
    return None if recommended is None else space.decode_all(unit(recommended))[0], {}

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
from sagrs.experiments.meter import Meter
from sagrs.experiments.peers import HIGH, LOW, PEERS, Task, find_peer
from sagrs.experiments.runs import Run
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer
from sagrs.trial import Setting


def prepare(method: Method, meter: Meter) -> None:
    """Refuse a method that cannot run, and import what it needs, so that this is not timed."""
    if method.is_peer:
        peer = find_peer(method.name)
        if meter.measure == "hypervolume" and not peer.finds_fronts:
            able = ", ".join(name for name, other in PEERS.items() if other.finds_fronts)
            raise InputError(f"{method.name} takes one objective; for several there are {able}")
        import_module(peer.module)
    else:
        Optimizer(meter.space, **_options(method, meter)).result()


def run_case(case: Case) -> Run:
    problem, method = case.problem, case.method
    meter = Meter(problem, case.seed)
    prepare(method, meter)
    start = time.process_time()
    recommended, extras = (_by_peer if method.is_peer else _by_sagrs)(method, meter, case.seed)
    seconds = time.process_time() - start - meter.cpu_seconds
    return Run(
        problem=problem.name or problem.spec,
        objective=problem.spec,
        dim=meter.dim,
        method=method.name,
        is_peer=method.is_peer,
        seed=case.seed,
        budget=meter.budget,
        measure=meter.measure,
        maximize=meter.measure == "hypervolume" or (meter.measure == "value" and meter.sign < 0),
        score=meter.final_score(recommended),
        changes=meter.changes,
        evaluations=meter.evaluations,
        cpu_seconds=seconds,
        failures=meter.evaluations - meter.successes,
        archive=meter.archive,
        **extras,
    )


def _options(method: Method, meter: Meter) -> dict[str, Any]:
    declared = {**meter.roles.describe(), "noisy": meter.noisy, "changing": meter.changing}
    return {**declared, **(method.options or {}), "budget": meter.budget}


def _by_sagrs(method: Method, meter: Meter, seed: int) -> tuple[Setting, dict[str, Any]]:
    options = {**_options(method, meter), "seed": seed, "target": meter.target}
    with _without_trial_messages():
        result = minimize(meter, meter.space, **options)
    return result.x, {
        "fallbacks": sum(trial.origin == "fallback" for trial in result.history),
        "accepted_shares": result.get("accepted_shares", []),
    }


@contextlib.contextmanager
def _without_trial_messages() -> Iterator[None]:
    """Over hundreds of runs, failures are counted and not listed."""
    logger = logging.getLogger("sagrs.loop")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        yield
    finally:
        logger.setLevel(level)


class _Finished(BaseException):
    """Ends a peer's run. It is no Exception, which a peer might catch."""


def _by_peer(method: Method, meter: Meter, seed: int) -> tuple[Setting, dict[str, Any]]:
    space, losses, errors = meter.space, list[Array](), list[Exception]()

    def unit(point: Array) -> Array:
        return (np.reshape(point, (1, -1)) - LOW) / (HIGH - LOW)

    def evaluate(point: Array) -> Any:
        """Peers know nothing of failures and rules: such a point gets the worst value so far."""
        if meter.finished:
            raise _Finished
        meter.last = None
        try:
            if space.rules and not space.allows(space.snap(unit(point)))[0]:
                meter.evaluations += 1
            else:
                x = space.decode_all(unit(point))[0]
                returned = meter(x)
                if meter.last is None:
                    meter.read(x, returned)  # raises if it is no result at all
                else:
                    losses.append(meter.last)
        except Exception as error:
            errors.append(error)
        told = np.max(losses or [np.full(count, 1e30)], 0) if meter.last is None else meter.last
        return told.tolist() if count > 1 else float(told[0])

    count, rng = len(meter.roles.objectives), np.random.default_rng(seed)
    task = Task(evaluate, space.dim, meter.budget, meter.noisy, rng, count)
    recommended = None
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(_Finished):  # noqa: SIM117
        with threadpool_limits(1):  # as in our engine: idle threads would count as CPU time
            recommended = find_peer(method.name).solve(task)
    if errors and not meter.successes:
        raise EvaluationError(f"no evaluation succeeded: {errors[0]!r}") from errors[0]
    return None if recommended is None else space.decode_all(unit(recommended))[0], {}

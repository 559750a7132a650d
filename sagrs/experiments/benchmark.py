"""Running a benchmark: every method on every problem with every seed."""

import contextlib
import copy
import logging
import random
import time
import warnings
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from importlib import import_module
from os import PathLike
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from sagrs.algorithms import eaSurrogate
from sagrs.errors import EvaluationError, InputError, PluginError, require_count, unknown
from sagrs.evaluation.pool import Inline
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.journal import Keys, Runner
from sagrs.experiments.objective import RunFinished, ScoredObjective
from sagrs.experiments.peers import PEERS, Task, find_peer
from sagrs.experiments.runs import Run, with_hypervolumes, with_pooled_targets
from sagrs.experiments.sources import digest, is_users_code, load_function, name_of, without_folders
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer
from sagrs.plugins.registry import load_plugin
from sagrs.testing.surrogates import fatal_fault

MAX_RUNS = 1_000_000
ANSWERS = 25  # under noise, sagrs is asked for its answer this many times in a run

Solver = Callable[[ScoredObjective, int], dict[str, Any]]  # of a seed; it gives fields of the Run


def bench(
    problems: Sequence[Problem | str],
    methods: Sequence[Method | str | Callable[[Task], object]],
    seeds: int | Sequence[int] = 10,
    baseline: str = "ga",
    *,
    folder: str | PathLike[str] | None = None,
    workers: int | None = None,
    executor: Any = None,
    progress: Callable[[int, int], object] | None = None,
) -> Comparison:
    """Run every method on every problem with every seed.

    Args:
        problems: each a Problem or an objective's name. `suite` makes a list of them.
        methods: each a Method, or a peer's name or function. `grid` makes a list of them.
        seeds: the seeds, or how many from 1. Each problem adds an offset of its own to them.
        baseline: one of the methods, or a peer to run as well.
        folder: it keeps the runs, and those that it holds are not repeated.
        workers, executor: as in `minimize`; each worker makes whole runs.
        progress: it is called with the runs that are done and their total, after each.
    """
    posed = _with_distinct_names([Problem(p) if isinstance(p, str) else p for p in problems])
    compared = _with_baseline([_as_method(method) for method in methods], baseline)
    seeds = range(1, seeds + 1) if isinstance(seeds, int) else seeds
    if not 0 < (count := len(posed) * len(compared) * len(seeds)) <= MAX_RUNS:
        raise InputError(f"that makes {count:,} runs; there can be 1 to {MAX_RUNS:,}")
    seeds = list(dict.fromkeys(seeds))  # a seed given twice is no second sample
    faults = _faults(compared, ScoredObjective(posed[0]))
    compared = [each for each in compared if each.name not in faults or each.name == baseline]
    if faults and len(compared) == 1:
        raise PluginError("; ".join(f"{name} is broken: {fault}" for name, fault in faults.items()))
    cases = [
        Case(problem, method, (offset + seed) % 2**32)
        for problem, offset in zip(posed, _seed_offsets(posed), strict=True)
        for method in compared
        for seed in seeds
    ]
    runs = run_cases(cases, Runner(folder, workers, executor, progress))
    scored, size = [], len(compared) * len(seeds)
    for place, problem in enumerate(posed):
        own = runs[place * size : (place + 1) * size]
        scored += with_pooled_targets(with_hypervolumes(own, problem.front))
    return Comparison(scored, baseline, faults)


def _as_method(given: Method | str | Callable[[Task], object]) -> Method:
    if isinstance(given, Method):
        return given
    return Method(given) if isinstance(given, str) else Method(name_of(given), solve=given)


def _with_baseline(methods: list[Method], baseline: str) -> list[Method]:
    names = [method.name for method in methods]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the method {twice[0]!r} is given twice")
    if baseline not in (*names, *PEERS) and not is_users_code(baseline):
        raise unknown("baseline", baseline, [*names, *PEERS])
    return methods if baseline in names else [*methods, Method(baseline)]


def _faults(methods: Sequence[Method], objective: ScoredObjective) -> dict[str, str]:
    """The fault of each method whose surrogate is broken.

    The engine gets by without such a surrogate, so its runs could even look good.
    """
    faults, dim = {}, objective.dim if objective.space is None else objective.space.dim
    for method in methods:
        for spec in method.surrogates:
            if fault := fatal_fault(load_plugin("surrogate", spec), dim):
                faults[method.name] = f"its surrogate {fault}"
    return faults


def _with_distinct_names(problems: list[Problem]) -> list[Problem]:
    """The problems, numbered where they would be shown as one, as two lambdas would."""
    labels = [None if each.name else (each.spec, each.dim) for each in problems]
    counts, seen = Counter(labels), Counter[Any]()
    for place, label in enumerate(labels):
        if label and counts[label] > 1:
            seen[label] += 1
            problems[place] = replace(problems[place], name=f"{label[0]} ({seen[label]})")
    return problems


def _seed_offsets(problems: Sequence[Problem]) -> Iterator[int]:
    """A number for each problem, which stays the same when other problems join it.

    With shared seeds, one lucky first design would win every problem that has the same good region.
    """
    seen = Counter[Any]()
    for problem in problems:
        label = without_folders(problem.name), without_folders(problem.spec), problem.dim
        seen[label] += 1
        yield int(digest(label, seen[label]), 16)


def run_cases(cases: Sequence[Case], runner: Runner) -> list[Run]:
    """The run of each case. Mistakes are found before any evaluation is spent."""
    problems = {id(case.problem): case.problem for case in cases}
    objectives = {key: ScoredObjective(problem) for key, problem in problems.items()}
    kinds = {}  # one case for each method and kind of problem
    for case in cases:
        objective = objectives[id(case.problem)]
        kinds[id(case.method), objective.measure, objective.space is None] = case.method, objective
    for method, objective in kinds.values():
        _solver(method, objective)
    results = runner.map(_run, cases, Keys().of_case, lambda c: objectives[id(c.problem)].budget)
    return [
        _labelled(case, objectives[id(case.problem)], result)
        for case, result in zip(cases, results, strict=True)
    ]


def _labelled(case: Case, objective: ScoredObjective, result: dict[str, Any]) -> Run:
    problem = case.problem
    return Run(
        problem=problem.name or problem.spec,
        objective=problem.spec,
        dim=objective.dim,
        method=case.method.name,
        is_peer=case.method.is_peer,
        seed=case.seed,
        budget=objective.budget,
        measure=objective.measure,
        maximize=objective.maximize,
        group=problem.group,
        own_targets=objective.targets,
        curve_is_noisy=objective.noisy and not objective.true_value,
        **result,
    )


def _run(case: Case) -> dict[str, Any]:
    """Make one run. Returns what was measured, as fields of a `Run`."""
    with _seeded(case.seed):
        objective = ScoredObjective(case.problem, case.seed)
        solve = _solver(case.method, objective)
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


def _solver(method: Method, objective: ScoredObjective) -> Solver:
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
            minimize(objective, objective.space, **options)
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

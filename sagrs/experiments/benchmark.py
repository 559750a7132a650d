"""Running a benchmark: every method on every problem with every seed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from sagrs.errors import InputError, PluginError, unknown
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.journal import Keys, Runner
from sagrs.experiments.objective import ScoredObjective
from sagrs.experiments.peers import PEERS, Task
from sagrs.experiments.runs import Run, with_hypervolumes, with_pooled_targets
from sagrs.experiments.solvers import make_run, solver
from sagrs.experiments.sources import digest, is_users_code, name_of, without_folders
from sagrs.plugins.registry import load_plugin
from sagrs.testing.surrogates import fatal_fault

MAX_RUNS = 1_000_000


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
            "all" stands for the built-in peers that suit the problems.
        seeds: the seeds, or how many from 1. Each problem adds an offset of its own to them.
        baseline: one of the methods, or a peer to run as well.
        folder: it keeps the runs, and those that it holds are not repeated.
        workers, executor: as in `minimize`; each worker makes whole runs.
        progress: it is called with the runs that are done and their total, after each.
    """
    posed = _with_distinct_names([Problem(p) if isinstance(p, str) else p for p in problems])
    compared = _with_baseline(_as_methods(methods, posed), baseline)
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


def _as_methods(given: Sequence[Any], problems: Sequence[Problem]) -> list[Method]:
    if "all" in given:
        several = any(ScoredObjective(problem).measure == "hypervolume" for problem in problems)
        peers = [name for name, peer in PEERS.items() if peer.finds_fronts or not several]
        given = [*given, *(name for name in peers if name not in given)]
    named = (Method(each) if isinstance(each, str) else each for each in given if each != "all")
    return [
        each if isinstance(each, Method) else Method(name_of(each), solve=each) for each in named
    ]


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
    distinct = {key: ScoredObjective(problem) for key, problem in problems.items()}
    pairs = [(case, distinct[id(case.problem)]) for case in cases]
    kinds = {(id(c.method), o.measure, o.space is None): (c.method, o) for c, o in pairs}
    for method, objective in kinds.values():  # each method is checked on each kind of problem
        solver(method, objective)
    results = runner.map(make_run, cases, Keys().of_case, lambda c: distinct[id(c.problem)].budget)
    return [
        Run(
            problem=case.problem.name or case.problem.spec,
            objective=case.problem.spec,
            dim=objective.dim,
            method=case.method.name,
            is_peer=case.method.is_peer,
            seed=case.seed,
            budget=objective.budget,
            measure=objective.measure,
            maximize=objective.maximize,
            group=case.problem.group,
            own_targets=objective.targets,
            curve_is_noisy=objective.noisy and not objective.true_value,
            **result,
        )
        for (case, objective), result in zip(pairs, results, strict=True)
    ]

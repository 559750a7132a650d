"""Running a benchmark: every method on every problem with every seed."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from os import PathLike
from typing import Any

from sagrs.errors import InputError, PluginError, unknown
from sagrs.experiments import fronts
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.journal import Runner
from sagrs.experiments.keys import Keys
from sagrs.experiments.objective import ScoredObjective
from sagrs.experiments.peers import PEERS
from sagrs.experiments.runs import Run
from sagrs.experiments.solving import prepare, run_case
from sagrs.plugins.registry import load_plugin
from sagrs.testing.surrogates import fatal_fault

MOST_RUNS = 1_000_000


def bench(
    problems: Sequence[Problem | str],
    methods: Sequence[Method | str],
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
        methods: each a Method or a peer's name. `grid` makes a list of them.
        seeds: the seeds, or how many from 1.
        baseline: one of the methods, or a peer to run as well.
        folder: it keeps the runs, and those that it holds are not repeated.
        workers, executor: as in `minimize`; each worker makes whole runs.
        progress: it is called with the runs that are done and their total, after each.
    """
    posed = _with_distinct_names([Problem(p) if isinstance(p, str) else p for p in problems])
    entrants = [Method(method) if isinstance(method, str) else method for method in methods]
    names = [method.name for method in entrants]
    if twice := [name for name in names if names.count(name) > 1]:
        raise InputError(f"the method {twice[0]!r} is given twice")
    if baseline not in (*names, *PEERS):
        raise unknown("baseline", baseline, [*names, *PEERS])
    if baseline not in names:
        entrants.append(Method(baseline))
    seeds = range(1, seeds + 1) if isinstance(seeds, int) else seeds
    if not 0 < (count := len(posed) * len(entrants) * len(seeds)) <= MOST_RUNS:
        raise InputError(f"that makes {count:,} runs; there can be 1 to {MOST_RUNS:,}")
    seeds = list(dict.fromkeys(seeds))  # a seed given twice is no second sample
    faults = _faults(entrants, ScoredObjective(posed[0]).space.dim)
    entrants = [each for each in entrants if each.name not in faults or each.name == baseline]
    if faults and len(entrants) == 1:
        raise PluginError("; ".join(f"{name} is broken: {fault}" for name, fault in faults.items()))
    cases = [Case(p, method, seed) for p in posed for method in entrants for seed in seeds]
    runs = run_cases(cases, Runner(folder, workers, executor, progress))
    per_problem = len(entrants) * len(seeds)
    by_problem = (runs[start : start + per_problem] for start in range(0, len(runs), per_problem))
    return Comparison([run for own in by_problem for run in fronts.scored(own)], baseline, faults)


def _faults(methods: Sequence[Method], dim: int) -> dict[str, str]:
    """The fault of each method whose surrogate is broken.

    The engine gets by without such a surrogate, so its runs could even look good.
    """
    faults = {}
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


def run_cases(cases: Sequence[Case], runner: Runner) -> list[Run]:
    """The run of each case. Mistakes are found before any evaluation is spent."""
    problems = {id(case.problem): case.problem for case in cases}
    objectives = {key: ScoredObjective(problem) for key, problem in problems.items()}
    kinds = {(id(case.method), objectives[id(case.problem)].measure): case for case in cases}
    for case in kinds.values():
        prepare(case.method, objectives[id(case.problem)])

    def cost(case: Case) -> int:
        return objectives[id(case.problem)].budget

    return [Run(**fields) for fields in runner.map(_run_fields, cases, Keys().of_case, cost)]


def _run_fields(case: Case) -> dict[str, Any]:
    return vars(run_case(case))

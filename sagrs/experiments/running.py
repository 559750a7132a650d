"""Every method on every problem with every seed."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from sagrs.errors import InputError, PluginError, unknown
from sagrs.experiments import fronts
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.journal import Runner
from sagrs.experiments.keys import Keys
from sagrs.experiments.meter import Meter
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
    **where: Any,
) -> Comparison:
    """Run every method on every problem with every seed.

    Args:
        problems: each a Problem or an objective's name. `suite` makes a list of them.
        methods: each a Method or a peer's name. `grid` makes a list of them.
        seeds: the seeds, or how many from 1.
        baseline: one of the methods, or a peer to run as well.
        where: `folder` keeps the runs, and is resumed; `workers` and `executor` are as in
            `minimize`; `progress(done, total)` is called after each run.
    """
    posed = _told_apart([Problem(each) if isinstance(each, str) else each for each in problems])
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
    faults = _faults(entrants, Meter(posed[0], seed=0).space.dim)
    entrants = [each for each in entrants if each.name not in faults or each.name == baseline]
    if faults and len(entrants) == 1:
        raise PluginError("; ".join(f"{name} is broken: {fault}" for name, fault in faults.items()))
    cases = [Case(p, method, seed) for p in posed for method in entrants for seed in seeds]
    runs, each = run_cases(cases, Runner(**where)), len(entrants) * len(seeds)
    by_problem = (runs[start : start + each] for start in range(0, len(runs), each))
    return Comparison([run for own in by_problem for run in fronts.scored(own)], baseline, faults)


def _faults(methods: Sequence[Method], dim: int) -> dict[str, str]:
    """The engine gets by without a broken surrogate, so its runs could even look good."""
    faults = {}
    for method in methods:
        options = method.options or {}
        islands = options.get("islands") or []
        islands = islands.split("+") if isinstance(islands, str) else islands
        for spec in [options.get("surrogate"), *islands]:
            if spec is not None and (fault := fatal_fault(load_plugin("surrogate", spec), dim)):
                faults[method.name] = f"its surrogate {fault}"
    return faults


def _told_apart(problems: list[Problem]) -> list[Problem]:
    """Number those that would else be shown as one: two lambdas, or one function in two boxes."""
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
    meters = {key: Meter(problem, seed=0) for key, problem in problems.items()}
    kinds = {(id(case.method), meters[id(case.problem)].measure): case for case in cases}
    for case in kinds.values():
        prepare(case.method, meters[id(case.problem)])

    def cost(case: Case) -> int:
        return meters[id(case.problem)].budget

    return [Run(**fields) for fields in runner.map(_run_fields, cases, Keys().of_case, cost)]


def _run_fields(case: Case) -> dict[str, Any]:
    return vars(run_case(case))

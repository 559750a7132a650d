"""The runs behind Figures 3 to 8 of Gabor and Altmann's paper."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace

from sagrs.experiments.benchmark import run_cases
from sagrs.experiments.cases import Case, Method, Problem
from sagrs.experiments.journal import Runner
from sagrs.experiments.runs import Run

POOL = 100  # its first points count as evaluations
BOXES = {"bohachevsky": (-100, 100), "ackley": (-100, 100), "schwefel": (-500, 500)}
MODELS = {"LSM": "polynomial,form=paper", "RBF": "rbf,form=paper"}
COMPARISONS = dict(zip((6, 7, 8), BOXES, strict=True))  # each figure's objective


@dataclass(frozen=True)
class Setup:
    """One system, in the paper's words. The GA has no model."""

    objective: str
    model: str | None
    rate: int
    reset: bool
    suggestions: int
    cycles: int = 100

    @property
    def name(self) -> str:
        if self.model is None:
            return "GA"
        system = f"{self.model}, rate {self.rate}, {'reset' if self.reset else 'no reset'}"
        return f"{system if self.rate else f'{self.model}, random'}, {self.suggestions} a cycle"

    @property
    def budget(self) -> int:
        return POOL + self.suggestions * self.cycles

    @property
    def random_recommender(self) -> "Setup":
        return replace(self, rate=0, reset=True)

    @property
    def ga(self) -> "Setup":
        return replace(self.random_recommender, model=None)

    def case(self, seed: int) -> Case:
        options: dict[str, object] = {"preset": "plain-ga"}
        if self.model:
            options = {"preset": "paper", "surrogate": MODELS[self.model]}
            options |= {"generations": self.rate, "reset": self.reset}
            options |= {"batch_size": self.suggestions}
        problem = Problem(self.objective, 2, BOXES[self.objective], self.budget, precision=None)
        return Case(problem, Method(self.name, options), seed)


# The settings that the authors chose, from their program: github.com/philippaltmann/SAGRS
CHOSEN = [
    Setup("bohachevsky", "LSM", rate=64, reset=False, suggestions=4),
    Setup("bohachevsky", "RBF", rate=4, reset=False, suggestions=8),
    Setup("ackley", "LSM", rate=64, reset=True, suggestions=7),
    Setup("ackley", "RBF", rate=8, reset=False, suggestions=7, cycles=120),
    Setup("schwefel", "LSM", rate=1, reset=True, suggestions=6),
    Setup("schwefel", "RBF", rate=1, reset=True, suggestions=8),
]


@dataclass(frozen=True)
class Size:
    """How much of the experiments to run."""

    seeds: int = 10
    table_seeds: int = 3
    cycles: int = 100
    rates: tuple[int, ...] = (1, 2, 4, 8, 16, 32, 64)
    suggestions: tuple[int, ...] = (1, 2, 3, 4, 5, 6, 7, 8)

    @property
    def is_quick(self) -> bool:
        return self.cycles < Size.cycles

    def setups(self, figure: int) -> list[Setup]:
        """The systems that a figure shows."""
        chosen = [replace(s, cycles=s.cycles * self.cycles // 100) for s in CHOSEN]
        if figure == 3:
            varied = itertools.product(BOXES, MODELS, self.rates, (False, True))
            return [Setup(*each, suggestions=1, cycles=self.cycles) for each in varied]
        if figure == 4:
            sizes = itertools.product(chosen, self.suggestions)
            return [replace(setup, suggestions=n, cycles=self.cycles) for setup, n in sizes]
        if figure == 5:
            return [replace(setup, cycles=2 * self.cycles) for setup in chosen]
        systems = [setup for setup in chosen if setup.objective == COMPARISONS.get(figure)]
        # Section 4.3: the GA gets the larger of the two budgets.
        longest = sorted(systems, key=lambda setup: setup.budget)[-1:]
        return [*systems, *(s.random_recommender for s in systems), *(s.ga for s in longest)]


QUICK = Size(seeds=3, table_seeds=1, cycles=25, rates=(1, 4, 16, 64), suggestions=(1, 2, 4, 8))

Results = dict[Setup, list[Run]]


def run_setups(setups: Iterable[Setup], seeds: int, runner: Runner) -> Results:
    """Each setup's runs, with the seeds from 1."""
    distinct = dict.fromkeys(setups)
    cases = [setup.case(seed) for setup in distinct for seed in range(1, seeds + 1)]
    runs = iter(run_cases(cases, runner))
    return {setup: list(itertools.islice(runs, seeds)) for setup in distinct}

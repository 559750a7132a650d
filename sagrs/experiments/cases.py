"""What is compared: problems, methods, and one run's worth of each."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sagrs.errors import InputError, unknown
from sagrs.plugins.protocols import Objective
from sagrs.plugins.registry import load_objective

SUITES = {"bbob": range(1, 25), "cec2022": range(1, 13)}
SUITE_BUDGET = 50  # evaluations for each dimension
BUDGET = 100  # the same, elsewhere
PRECISION = 1e-8  # the last of COCO's targets
PLUGIN_KINDS = ("surrogate", "policy", "crossover")


@dataclass(frozen=True)
class Problem:
    """An objective, as `minimize` takes it, and the terms on which it is solved."""

    objective: Any
    dim: int | None = None
    bounds: Any = None
    budget: int | None = None  # by default `per_dim` for each dimension
    per_dim: int = BUDGET
    precision: float | None = PRECISION  # a run stops at this error
    maximize: bool = False  # these two are for a function that cannot say so itself
    noisy: bool = False
    name: str = ""  # problems of one name and dimension are shown together
    objectives: Any = None  # the roles of its outputs, as in `minimize`
    constraints: Any = None
    residuals: bool | str | None = None

    def load(self, seed: int) -> Objective:
        return load_objective(self.objective, self.dim, self.bounds, seed)

    @property
    def spec(self) -> str:
        if isinstance(self.objective, str):
            return self.objective
        return str(getattr(self.objective, "__name__", type(self.objective).__name__))


@dataclass(frozen=True)
class Method:
    """Options for `minimize`; or with none, the peer of this name."""

    name: str
    options: Mapping[str, Any] | None = None

    @property
    def is_peer(self) -> bool:
        return self.options is None


@dataclass(frozen=True)
class Case:
    problem: Problem
    method: Method
    seed: int

    def __str__(self) -> str:
        return f"{self.method.name} on {self.problem.spec}, seed {self.seed}"


def grid(**axes: Sequence[Any]) -> list[Method]:
    """A method for each combination: `grid(surrogate=["rbf", "gp"], generations=[4, 16])`."""
    axes = {name: values for name, values in axes.items() if len(values)}
    methods = []
    for values in itertools.product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        words = [
            str(value) if name in ("preset", *PLUGIN_KINDS) else f"{name}={value}"
            for name, value in options.items()
        ]
        methods.append(Method(" ".join(words) or "sagrs", options))
    return methods


def suite(
    name: str,
    dims: Iterable[int] = (2,),
    functions: Iterable[int] | None = None,
    instances: Iterable[int] | None = None,
    noise: float = 0.0,
) -> list[Problem]:
    """A published set of problems, with 50 evaluations for each dimension."""
    if name not in SUITES:
        raise unknown("suite", name, SUITES)
    if name != "bbob" and instances:
        raise InputError(f"{name} has no instances")
    endings = [f",instance={i}" for i in instances or (1, 2, 3)] if name == "bbob" else [""]
    return [
        Problem(
            with_noise(f"{name},function={function}{ending}", noise),
            dim,
            per_dim=SUITE_BUDGET,
            name=f"{name} f{function}",
        )
        for dim, function, ending in itertools.product(dims, functions or SUITES[name], endings)
        if functions or not (name == "cec2022" and dim == 2 and 6 <= function <= 8)  # undefined
    ]


def with_noise(spec: str, noise: float) -> str:
    return f"{spec},noise={noise:g}" if noise else spec

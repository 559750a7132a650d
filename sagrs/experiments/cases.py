"""What a benchmark compares: problems and methods."""

import itertools
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from sagrs.errors import InputError, unknown

SUITES = {"bbob": range(1, 25), "cec2022": range(1, 13)}
SUITE_BUDGET = 50  # evaluations for each dimension
BUDGET = 100  # the same, elsewhere
PRECISION = 1e-8  # the last of COCO's targets
PLUGIN_KINDS = ("surrogate", "policy", "crossover")


@dataclass(frozen=True)
class Problem:
    """An objective, and the conditions under which every method has to solve it.

    Args:
        objective, dim, bounds: as `minimize` takes them.
        budget: the evaluations in a run; by default `per_dim` for each dimension.
        precision: a run stops at this error, if the optimum is known. None never stops it.
        maximize, noisy: for an objective that does not declare them itself.
        name: problems of one name and dimension are shown together.
        objectives, constraints, residuals: the roles of its outputs, as in `minimize`.
    """

    objective: Any
    dim: int | None = None
    bounds: Any = None
    budget: int | None = None
    per_dim: int = BUDGET
    precision: float | None = PRECISION
    maximize: bool = False
    noisy: bool = False
    name: str = ""
    objectives: Any = None
    constraints: Any = None
    residuals: bool | str | None = None

    @property
    def spec(self) -> str:
        """The objective as text: its name with any options."""
        if isinstance(self.objective, str):
            return self.objective
        return str(getattr(self.objective, "__name__", type(self.objective).__name__))


@dataclass(frozen=True)
class Method:
    """A named set of options for `minimize`; or without options, the peer of that name."""

    name: str
    options: Mapping[str, Any] | None = None

    @property
    def is_peer(self) -> bool:
        return self.options is None

    @property
    def surrogates(self) -> list[Any]:
        """The surrogates that its options name, as the only one or as islands."""
        options = self.options or {}
        islands = options.get("islands") or []
        islands = islands.split("+") if isinstance(islands, str) else islands
        return [spec for spec in [options.get("surrogate"), *islands] if spec is not None]


@dataclass(frozen=True)
class Case:
    """One run that is to be made."""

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
    """A published set of problems, with 50 evaluations for each dimension.

    Args:
        name: "bbob" or "cec2022".
        dims: the numbers of variables.
        functions: their numbers, from 1; by default all that are defined in a dimension.
        instances: BBOB's; by default 1 to 3.
        noise: the deviation of Gaussian noise that is added to each value.
    """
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
    """A built-in objective's name, with its option for noise if there is any."""
    return f"{spec},noise={noise:g}" if noise else spec

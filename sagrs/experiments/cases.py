"""What a benchmark compares: problems and methods."""

import itertools
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from sagrs.errors import InputError, PluginError, require_count, unknown
from sagrs.experiments.sources import (
    code_digest,
    digest,
    is_users_code,
    load_function,
    name_of,
    without_folders,
)
from sagrs.plugins.discovery import explain
from sagrs.plugins.options import parse, validate

SUITES = {"bbob": range(1, 25), "cec2022": range(1, 13)}
SUITE_BUDGET = 50  # evaluations for each dimension
BUDGET = 100  # the same, elsewhere
PRECISION = 1e-8  # the last of COCO's targets
PLUGIN_KINDS = ("surrogate", "policy", "crossover")


@dataclass(frozen=True)
class Problem:
    """An objective, and the conditions under which every method has to solve it.

    Args:
        objective, dim, bounds: as `minimize` takes them. `bounds` may be any space.
        budget: the evaluations in a run; by default `per_dim` for each dimension.
        precision: a run stops at this error, if the optimum is known. None never stops it.
        maximize, noisy: for an objective that does not declare them itself.
        name: problems of one name and dimension are shown together.
        objectives, constraints, residuals: the roles of its outputs, as in `minimize`.
        x0: the setting from which a search starts.
        toolbox: in place of a space, a DEAP toolbox with `population`, `mate`, `mutate` and
            `select`. The objective is then given an individual, and sagrs runs `eaSurrogate`.
        counts_steps: each value that a generator yields is a result, and costs one evaluation.
        targets: the scores that a run should reach, in place of COCO's. It stops at the hardest.
        front: the ideal and the nadir point of the true front, which set the hypervolume's scale.
        group: the problems of a group get one speed-up. By default, a dimension is a group.
        source: a digest of the code that made the problem, under which its runs are kept.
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
    x0: Any = None
    toolbox: Any = None
    counts_steps: bool = False
    targets: Any = None
    front: Any = None
    group: str = ""
    source: str = ""

    @property
    def spec(self) -> str:
        """The objective as text: its name with any options."""
        return self.objective if isinstance(self.objective, str) else name_of(self.objective)


@dataclass(frozen=True)
class Method:
    """One of the optimisers that are compared: sagrs with some options, or else a peer.

    Args:
        name: without options or `solve`, it names a built-in peer, or one as file.py:function.
        options: those of `minimize`; and `rounds`, how many settings are chosen before any of
            their results is known.
        solve: a peer of one's own, which is called with a `Task`.
    """

    name: str
    options: Mapping[str, Any] | None = None
    solve: Callable[[Any], object] | None = None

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
        return f"{self.method.name} on {self.problem.name or self.problem.spec}, seed {self.seed}"


def grid(**axes: Sequence[Any]) -> list[Method]:
    """A method for each combination: `grid(surrogate=["rbf", "gp"], rounds=[1, 8])`."""
    axes = {name: values for name, values in axes.items() if len(values)}
    methods = []
    for values in itertools.product(*axes.values()):
        options = dict(zip(axes, values, strict=True))
        name = " ".join(
            str(value) if axis in ("preset", *PLUGIN_KINDS) else f"{axis}={value}"
            for axis, value in options.items()
            if axis != "rounds"
        )
        name = name or "sagrs"
        if (rounds := options.pop("rounds", 1)) != 1:
            name, options["rounds"] = f"{name} rounds={rounds}", rounds
        methods.append(Method(name, options))
    return methods


def suite(
    name: str,
    dims: Iterable[int] | None = None,
    functions: Iterable[int] | None = None,
    instances: Iterable[int] | None = None,
    noise: float = 0.0,
) -> list[Problem]:
    """A set of problems. The published ones have 50 evaluations for each dimension.

    Args:
        name: "bbob" or "cec2022"; or file.py:function, with any options after commas, for a
            function of one's own that gives Problems.
        dims: the numbers of variables; by default 2.
        functions: their numbers, from 1; by default all that are defined in a dimension.
        instances: BBOB's; by default 1 to 3.
        noise: the deviation of Gaussian noise that is added to each value.
    """
    if name not in SUITES and not is_users_code(name):
        raise unknown("suite", name, SUITES)
    if name != "bbob" and instances:
        raise InputError(f"{name} has no instances")
    if name not in SUITES:
        if dims or noise:
            raise InputError(f"the problems of {name} have their own dimensions and noise")
        return _users_suite(name, list(functions or ()))
    endings = [f",instance={i}" for i in instances or (1, 2, 3)] if name == "bbob" else [""]
    combinations = itertools.product(dims or [2], functions or SUITES[name], endings)
    return [
        Problem(
            with_noise(f"{name},function={function}{ending}", noise),
            dim,
            per_dim=SUITE_BUDGET,
            name=f"{name} f{function}",
        )
        for dim, function, ending in combinations
        if functions or not (name == "cec2022" and dim == 2 and 6 <= function <= 8)  # undefined
    ]


def _users_suite(spec: str, numbers: list[int]) -> list[Problem]:
    """The problems that a user's function gives, or those with these numbers, as one group."""
    name, options = parse(spec)
    make, label = load_function(name), f"the suite {name!r}"
    validate(label, make, options)
    try:
        problems = list(make(**options))
    except Exception as error:
        raise PluginError(f"{label}: {explain(error)}") from error
    if not problems or not all(isinstance(problem, Problem) for problem in problems):
        raise InputError(f"{label} must give one or more of sagrs.experiments.Problem")
    for number in numbers:
        require_count(function=number)
        if number > len(problems):
            raise InputError(f"{label} has {len(problems)} problems, so none is number {number}")
    source, group = digest(code_digest(name), without_folders(spec)), name.rpartition(":")[2]
    problems = [
        replace(problem, group=problem.group or group, source=f"{source} {place}")
        for place, problem in enumerate(problems)
    ]
    return [problems[number - 1] for number in numbers] or problems


def with_noise(spec: str, noise: float) -> str:
    """A built-in objective's name, with its option for noise if there is any."""
    return f"{spec},noise={noise:g}" if noise else spec

"""Published benchmark suites, through ioh."""

from functools import cache
from typing import Any

import numpy as np

from sagrs import Array, InputError, PluginError
from sagrs_plugins.objectives.base import NoisyObjective, require_within


class _Suite(NoisyObjective):
    def __init__(
        self, suite: str, function: int, instance: int, dim: int, noise: float, seed: int | None
    ) -> None:
        # ioh's problems cannot be pickled, so each process looks its own up by this key.
        self._key = (suite, function, instance, dim)
        problem = _problem(*self._key)
        self.space = list(zip(problem.bounds.lb.tolist(), problem.bounds.ub.tolist(), strict=True))
        self.optimum = float(problem.optimum.y)
        super().__init__(noise, seed)

    def true_value(self, x: Array) -> float:
        return float(_problem(*self._key)(np.asarray(x, dtype=float)))


class BBOB(_Suite):
    """One of COCO's 24 noiseless functions, on [-5, 5].

    Options:
        function: 1 to 24.
        instance: each has its own optimum and rotation.
        noise: the standard deviation of Gaussian noise on each value.
    """

    def __init__(
        self,
        function: int = 1,
        instance: int = 1,
        dim: int = 2,
        noise: float = 0.0,
        seed: int | None = None,
    ) -> None:
        if not 1 <= function <= 24:
            raise InputError(f"function must be 1 to 24, not {function}")
        require_within("instance", instance, 1)
        require_within("dim", dim, 2)
        super().__init__("BBOB", function, instance, dim, noise, seed)


class CEC2022(_Suite):
    """One of the 12 functions of the CEC 2022 competition, on [-100, 100].

    Options:
        function: 1 to 12.
        dim: 2, 10 or 20; functions 6 to 8 need 10 or 20.
        noise: the standard deviation of Gaussian noise on each value.
    """

    def __init__(
        self, function: int = 1, dim: int = 2, noise: float = 0.0, seed: int | None = None
    ) -> None:
        if not 1 <= function <= 12:
            raise InputError(f"function must be 1 to 12, not {function}")
        dims = (10, 20) if 6 <= function <= 8 else (2, 10, 20)
        if dim not in dims:
            raise InputError(f"dim must be one of {dims} for function {function}, not {dim}")
        super().__init__("CEC2022", 1000 + function, 1, dim, noise, seed)


@cache
def _problem(suite: str, function: int, instance: int, dim: int) -> Any:
    try:
        import ioh
    except ImportError as error:
        raise PluginError("ioh is missing: pip install ioh, or sagrs's extra `bbob`") from error
    return ioh.get_problem(function, instance, dim, getattr(ioh.ProblemClass, suite))

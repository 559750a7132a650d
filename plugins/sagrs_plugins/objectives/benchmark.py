"""What DEAP's benchmark functions need to be objectives: a box, and a known optimum."""

from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from sagrs import Array, InputError
from sagrs_plugins.objectives.noise import NoisyObjective


class Benchmark(NoisyObjective):
    """A DEAP benchmark function in `dim` variables."""

    function: ClassVar[Callable[[list[float]], tuple[float]]]
    box: ClassVar[tuple[float, float]]
    minimiser: ClassVar[float | tuple[float, ...]] = 0.0  # in each variable
    domain: ClassVar[tuple[float, float]] = (-np.inf, np.inf)  # in which that is the least
    dims: ClassVar[tuple[int, float]] = (1, np.inf)

    def __init__(
        self,
        dim: int = 2,
        bounds: Any = None,
        shift: float = 0.0,
        noise: float = 0.0,
        seed: int | None = None,
    ) -> None:
        """
        Options:
            bounds: one (low, high) pair, or one for each variable, in place of the usual box.
            shift: moves the box by this share of its width, so that the optimum is off-centre.
            noise: the standard deviation of Gaussian noise on each value.
        """
        require_within("dim", dim, *self.dims)
        box = _pairs(self.box if bounds is None else bounds, dim)
        box = box + shift * np.diff(box)
        self.space = [(low, high) for low, high in box.tolist()]
        self.optimum = 0.0 if self._has_known_optimum(box) else None
        if shift and self.optimum is None:
            raise InputError(f"a shift of {shift} loses the optimum; try a smaller one")
        super().__init__(noise, seed)

    def true_value(self, x: Array) -> float:
        return float(type(self).function(np.asarray(x, dtype=float).tolist())[0])

    def _has_known_optimum(self, box: Array) -> bool:
        low, high = box.T
        holds_minimiser = np.all((low <= self.minimiser) & (high >= self.minimiser))
        return bool(holds_minimiser and self.domain[0] <= low.min() <= high.max() <= self.domain[1])


def require_within(option: str, count: int, fewest: int, most: float = np.inf) -> None:
    if not fewest <= count <= most:
        limit = f"at least {fewest}" if count < fewest else f"at most {most}"
        raise InputError(f"{option} must be {limit}, not {count}")


def _pairs(bounds: Any, dim: int) -> Array:
    try:
        return np.broadcast_to(np.asarray(bounds, dtype=float).reshape(-1, 2), (dim, 2))
    except (TypeError, ValueError):
        raise InputError(f"bounds must be one (low, high) pair, or {dim} of them") from None

"""The usual benchmark functions, from DEAP. The least value of each is 0."""

from collections.abc import Callable
from math import inf
from typing import Any, ClassVar

import numpy as np
from deap import benchmarks

from sagrs import Array, InputError
from sagrs_plugins.objectives.base import NoisyObjective, require_within


class Benchmark(NoisyObjective):
    """A DEAP benchmark function in `dim` variables."""

    function: ClassVar[Callable[[list[float]], tuple[float]]]
    box: ClassVar[tuple[float, float]]
    minimiser: ClassVar[float | tuple[float, ...]] = 0.0  # in each variable
    domain: ClassVar[tuple[float, float]] = (-inf, inf)  # in which that is the least
    dims: ClassVar[tuple[int, float]] = (1, inf)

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
        try:
            pairs = np.array(self.box if bounds is None else bounds, dtype=float).reshape(-1, 2)
            box = np.broadcast_to(pairs, (dim, 2))
        except (TypeError, ValueError):
            raise InputError(f"bounds must be one (low, high) pair, or {dim} of them") from None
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


class Ackley(Benchmark):
    """A narrow funnel in a rippled plain."""

    function = benchmarks.ackley
    box = (-15, 30)


class Bohachevsky(Benchmark):
    """A bowl with small ripples."""

    function = benchmarks.bohachevsky
    box = (-100, 100)
    dims = (2, inf)  # a sum over neighbouring variables, so 0 everywhere in one


class Cigar(Benchmark):
    """A bowl that is a million times flatter along its first variable."""

    function = benchmarks.cigar
    box = (-5, 5)


class Griewank(Benchmark):
    """A wide bowl under a product of cosines."""

    function = benchmarks.griewank
    box = (-600, 600)


class Himmelblau(Benchmark):
    """Four equally good minima, in two variables."""

    function = benchmarks.himmelblau
    box = (-6, 6)
    minimiser = (3, 2)
    dims = (2, 2)


class Rastrigin(Benchmark):
    """A bowl with a local minimum near every whole-numbered point."""

    function = benchmarks.rastrigin
    box = (-5.12, 5.12)


class Rosenbrock(Benchmark):
    """A narrow, curved valley."""

    function = benchmarks.rosenbrock
    box = (-5, 10)
    minimiser = 1
    dims = (2, inf)


class Schaffer(Benchmark):
    """Rings of ridges that crowd together near the optimum."""

    function = benchmarks.schaffer
    box = (-100, 100)
    dims = (2, inf)


class Schwefel(Benchmark):
    """Many basins, with the best near a corner and far from the second best."""

    function = benchmarks.schwefel
    box = (-500, 500)
    minimiser = 420.96874636
    domain = (-525, 665)


class Sphere(Benchmark):
    """A round bowl."""

    function = benchmarks.sphere
    box = (-5.12, 5.12)

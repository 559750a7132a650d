"""DEAP's benchmarks with several objectives, all of which are minimised."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import ClassVar

from deap import benchmarks

from sagrs import Array
from sagrs_plugins.objectives.base import NoisyObjective, require_within


class FrontBenchmark(NoisyObjective):
    """A DEAP benchmark with two objectives, in `dim` variables."""

    function: ClassVar[Callable[..., Sequence[float]]]
    box: ClassVar[tuple[float, float]] = (0.0, 1.0)
    _arguments: tuple[int, ...] = ()  # of the function, after the genes

    def __init__(self, dim: int = 3, noise: float = 0.0, seed: int | None = None) -> None:
        """
        Options:
            noise: the standard deviation of Gaussian noise on each value.
        """
        require_within("dim", dim, 2)
        self.space, self.objectives = self._bounds(dim), ["min", "min"]
        super().__init__(noise, seed)

    def true_value(self, x: Array) -> tuple[float, ...]:
        return tuple(map(float, type(self).function(list(map(float, x)), *self._arguments)))

    def _bounds(self, dim: int) -> list[tuple[float, float]]:
        return [self.box] * dim


class Kursawe(FrontBenchmark):
    """Two objectives, one of them rippled, with a front in several pieces."""

    function = benchmarks.kursawe
    box = (-5.0, 5.0)


class ZDT1(FrontBenchmark):
    """Two objectives with a convex front."""

    function = benchmarks.zdt1


class ZDT2(FrontBenchmark):
    """Two objectives with a concave front."""

    function = benchmarks.zdt2


class ZDT3(FrontBenchmark):
    """Two objectives with a front in five pieces."""

    function = benchmarks.zdt3


class ZDT4(FrontBenchmark):
    """Two objectives with a convex front, behind many local ones."""

    function = benchmarks.zdt4

    def _bounds(self, dim: int) -> list[tuple[float, float]]:
        return [self.box] + [(-5.0, 5.0)] * (dim - 1)


class ZDT6(FrontBenchmark):
    """Two objectives, with most settings crowded at one end of the front."""

    function = benchmarks.zdt6


class DTLZ(FrontBenchmark):
    """A DEAP benchmark with any number of objectives."""

    def __init__(
        self,
        dim: int | None = None,
        objectives: int = 3,
        noise: float = 0.0,
        seed: int | None = None,
    ) -> None:
        """
        Options:
            dim: at least as many as the objectives; by default, two more.
            objectives: how many there are.
            noise: the standard deviation of Gaussian noise on each value.
        """
        require_within("objectives", objectives, 2)
        dim = objectives + 2 if dim is None else dim
        require_within(f"with {objectives} objectives, dim", dim, objectives)
        super().__init__(dim, noise, seed)
        self.objectives, self._arguments = ["min"] * objectives, (objectives,)


class DTLZ1(DTLZ):
    """A flat front, behind many local ones."""

    function = benchmarks.dtlz1


class DTLZ2(DTLZ):
    """A front on the unit sphere."""

    function = benchmarks.dtlz2


class DTLZ3(DTLZ):
    """A front on the unit sphere, behind many local ones."""

    function = benchmarks.dtlz3


class DTLZ4(DTLZ):
    """A front on the unit sphere, with most settings crowded in one corner of it."""

    function = partial(benchmarks.dtlz4, alpha=100)


class DTLZ7(DTLZ):
    """A front in many pieces."""

    function = benchmarks.dtlz7

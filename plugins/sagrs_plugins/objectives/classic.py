"""The usual benchmark functions, from DEAP. The least value of each is 0."""

from math import inf

from deap import benchmarks

from sagrs_plugins.objectives.benchmark import Benchmark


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

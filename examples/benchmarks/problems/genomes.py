"""Bit strings, permutations and real genes, with the operators of an ordinary DEAP toolbox.

Each maker of a cost function returns a genome's length and the function.
"""

import random
from functools import partial

import ioh
import numpy as np
from deap import base, tools
from scipy.spatial.distance import cdist
from sklearn.datasets import load_breast_cancer
from sklearn.preprocessing import scale

from sagrs.experiments import Problem
from sagrs_plugins.objectives.suites import BBOB

INSTANCE = 11
POPULATION = 20
REALS, GENES = [4, 7, 9, 10, 13, 14, 18, 22], 8  # BBOB's functions, and their dimension
ROUNDING = 1e-4  # of the costs' range, by which the lowest known may be missed


def pbo(number):
    """One of IOHprofiler's pseudo-Boolean functions, which are maximised."""
    # ioh's problems cannot be sent to a worker, so each call looks its own up.
    return 36, lambda bits: -ioh.get_problem(number, INSTANCE, 36, ioh.ProblemClass.PBO)(bits)


def feature_selection():
    """The leave-one-out error of a kernel smoother on 120 tumours, plus a price for each input."""
    inputs, labels = load_breast_cancer(return_X_y=True)
    sample = np.random.default_rng(INSTANCE).permutation(len(labels))[:120]
    inputs, labels = scale(inputs)[sample], labels[sample]

    def cost(bits):
        distances = cdist(inputs, inputs, "sqeuclidean", w=bits) / max(sum(bits), 1)
        kernel = (np.exp(-4 * distances) + 1e-30) * (1 - np.eye(len(labels)))
        errors = kernel @ labels / kernel.sum(axis=1) - labels
        return np.mean(errors**2) + 3e-4 * sum(bits)

    return 30, cost


def tour():
    """The length of a round trip through 20 points."""
    points = np.random.default_rng(INSTANCE).random((20, 2))
    distances = cdist(points, points)
    return 20, lambda stops: distances[stops, np.roll(stops, 1)].sum()


def quadratic_assignment():
    """Traffic times distance, for 12 departments on 12 sites."""
    rng = np.random.default_rng(INSTANCE)
    sites = rng.random((12, 2))
    distances = cdist(sites, sites, "cityblock")
    traffic = rng.integers(1, 10, distances.shape)
    traffic[rng.random(distances.shape) >= 0.4] = 0
    return 12, lambda departments: np.sum(traffic[departments][:, departments] * distances)


def flow_shop():
    """The sum of the times at which 16 jobs leave the last of 8 machines."""
    durations = np.random.default_rng(INSTANCE).integers(1, 100, (16, 8))

    def cost(jobs):
        done = np.zeros(len(jobs))
        for machine in durations[jobs].T:
            busy = machine.cumsum()
            done = busy + np.maximum.accumulate(done - (busy - machine))  # plus its idle time
        return done.sum()

    return 16, cost


def weighted_tardiness():
    """How late 20 jobs on one machine are, each weighted by its priority."""
    rng = np.random.default_rng(INSTANCE)
    durations, priorities = rng.integers(1, 100, 20), rng.integers(1, 10, 20)
    deadlines = durations.sum() * rng.uniform(0.2, 0.7, 20)

    def cost(jobs):
        return priorities[jobs] @ (durations[jobs].cumsum() - deadlines[jobs]).clip(min=0)

    return 20, cost


# The maker, the median cost of a random genome, and the lowest that simulated annealing found.
BITS = {
    "leading-ones": (partial(pbo, 2), 962.54924, 952.1135),
    "one-max-neutrality": (partial(pbo, 6), 960.80995, 959.07066),
    "one-max-ruggedness": (partial(pbo, 9), 957.33137, 952.1135),
    "ising-triangular": (partial(pbo, 21), 946.89563, 931.24201),
    "queens": (partial(pbo, 23), 1030.3816, 960.80995),
    "traps": (partial(pbo, 24), 963.01305, 960.46209),
    "feature-selection": (feature_selection, 0.05349108, 0.026142078),
}
PERMUTATIONS = {
    "tour": (tour, 10.637516, 3.7711068),
    "assignment": (quadratic_assignment, 207.31186, 143.38375),
    "flow-shop": (flow_shop, 16523.5, 12821),
    "tardiness": (weighted_tardiness, 19762.089, 8462.9211),
}


class Loss(base.Fitness):
    weights = (-1.0,)


class Individual(list):
    def __init__(self, genes=()):
        super().__init__(genes)
        self.fitness = Loss()


def bit_toolbox(length):
    toolbox = base.Toolbox()
    toolbox.register("genes", random.choices, [0, 1], k=length)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / length)
    return toolbox


def order_toolbox(length, name):
    """A tour's operators keep neighbours together; the others keep positions."""
    toolbox = base.Toolbox()
    toolbox.register("genes", random.sample, range(length), length)
    toolbox.register("mate", tools.cxOrdered if name == "tour" else tools.cxPartialyMatched)
    toolbox.register("mutate", tools.mutInversion if name == "tour" else exchange_two)
    return toolbox


def real_toolbox(operators):
    """The operators of DEAP's tutorials, or the bounded ones of NSGA-II."""
    toolbox, bounded = base.Toolbox(), {"eta": 20, "low": -5, "up": 5}
    toolbox.register("genes", tools.initRepeat, list, partial(random.uniform, -5, 5), GENES)
    if operators == "blend":
        toolbox.register("mate", tools.cxBlend, alpha=0.5)
        toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.5, indpb=0.2)
    else:
        toolbox.register("mate", tools.cxSimulatedBinaryBounded, **bounded)
        toolbox.register("mutate", tools.mutPolynomialBounded, indpb=1 / GENES, **bounded)
    return toolbox


def completed(toolbox):
    toolbox.register("individual", tools.initIterate, Individual, toolbox.genes)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual, POPULATION)
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def exchange_two(genome):
    one, other = random.sample(range(len(genome)), 2)
    genome[one], genome[other] = genome[other], genome[one]
    return (genome,)


def problem(name, make, typical, lowest):
    """Its targets are evenly spaced, from a random genome's cost to the lowest known."""
    length, cost = make()
    toolbox = completed(bit_toolbox(length) if name in BITS else order_toolbox(length, name))
    targets = np.linspace(typical, lowest + ROUNDING * (typical - lowest), 101)
    return Problem(cost, budget=200, name=name, toolbox=toolbox, targets=targets)


def real_problem(function, operators):
    """Its targets shrink a random genome's error by up to six decades."""
    bbob = BBOB(function, INSTANCE, GENES)

    def error(genes):
        return bbob(genes) - bbob.optimum

    typical = np.median([error(x) for x in np.random.default_rng(0).uniform(-5, 5, (300, GENES))])
    toolbox, targets = completed(real_toolbox(operators)), typical * np.geomspace(1, 1e-6, 101)
    name = f"f{function} {operators}"
    return Problem(error, budget=500, name=name, toolbox=toolbox, targets=targets)


def reals():
    return [real_problem(f, operators) for f in REALS for operators in ("blend", "sbx")]


def bits():
    return [problem(name, *terms) for name, terms in BITS.items()]


def permutations():
    return [problem(name, *terms) for name, terms in PERMUTATIONS.items()]

"""Bits and permutations, searched with the operators of an ordinary DEAP toolbox."""

import random
from functools import partial

import numpy as np
from deap import base, creator, tools

import combinatorial
from kind import Kind, Solver
from sagrs.algorithms import eaSurrogate
from scoring import Problem

PATIENCE = 300  # the climber restarts after this many known genomes in a row

# The maker, the median cost of a random genome, and the lowest that simulated annealing found.
BITS = {
    "linear": (partial(combinatorial.pbo, 3), -302.01396, -912.05824),
    "one-max-epistasis": (partial(combinatorial.pbo, 7), 282.22785, 249.05324),
    "autocorrelation": (partial(combinatorial.pbo, 18), 313.35033, 307.22242),
    "ising-torus": (partial(combinatorial.pbo, 20), 249.05324, 182.70401),
    "independent-set": (partial(combinatorial.pbo, 22), 1408.3217, 282.22785),
    "nk-landscape": (partial(combinatorial.pbo, 25), 316.26730, 315.86419),
    "feature-selection": (combinatorial.feature_selection, 0.05534592, 0.02458798),
}
PERMUTATIONS = {
    "tour": (combinatorial.tour, 9.656782, 3.723732),
    "assignment": (combinatorial.quadratic_assignment, 170.8834, 118.4818),
    "flow-shop": (combinatorial.flow_shop, 16245, 13292),
    "tardiness": (combinatorial.weighted_tardiness, 15763.62, 4089.343),
}

creator.create("Loss", base.Fitness, weights=(-1.0,))
creator.create("Individual", list, fitness=creator.Loss)


class Genomes(Problem):
    """Scored linearly, from a random genome's cost to the lowest known."""

    def __init__(self, name, seed):
        super().__init__(seed, budget=200)
        make, self.typical, self.lowest = (BITS | PERMUTATIONS)[name]
        length, self.cost = make()
        self.toolbox = bit_toolbox(length) if name in BITS else order_toolbox(length, name)
        self.toolbox.register("select", tools.selTournament, tournsize=3)
        self.toolbox.register("evaluate", self.fitness)
        self.known = {}

    def fitness(self, genome):
        """Only a new genome counts as an evaluation."""
        genes = tuple(genome)
        if genes not in self.known:
            self.known[genes] = self(list(genes))
        return self.known[genes]

    def evaluate(self, x):
        cost = float(self.cost(x))
        return (cost,), cost

    def score(self, loss):
        return np.interp(loss, [self.lowest, self.typical], [1, 0])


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


def exchange_two(genome):
    one, other = random.sample(range(len(genome)), 2)
    genome[one], genome[other] = genome[other], genome[one]
    return (genome,)


def with_sagrs(problem):
    random.seed(problem.seed)
    toolbox = problem.toolbox
    population = [creator.Individual(toolbox.genes()) for _ in range(20)]
    eaSurrogate(population, toolbox, cxpb=0.5, mutpb=0.5, budget=problem.budget, verbose=False)


def with_climber(problem):
    """The (1+1) EA: a mutant replaces its parent unless it is worse."""
    random.seed(problem.seed)
    while True:
        parent, stalled = problem.toolbox.genes(), 0
        while stalled < PATIENCE:
            (child,) = problem.toolbox.mutate(parent.copy())
            stalled = stalled + 1 if tuple(child) in problem.known else 0
            parent = min(child, parent, key=problem.fitness)


CLIMBER = Solver("(1+1) hill climber", "deap", with_climber)
KINDS = [
    Kind("bits", "Bit strings", Genomes, list(BITS), 3, with_sagrs, CLIMBER),
    Kind("permutations", "Permutations", Genomes, list(PERMUTATIONS), 5, with_sagrs, CLIMBER),
]

"""Find a formula in x and y that fits 40 measurements.

python examples/deap_scripts/symbolic_regression.py
"""

import operator
import random

import numpy as np
from deap import base, creator, gp, tools
from deap.algorithms import eaSimple

from sagrs.algorithms import eaSurrogate

x, y = np.random.default_rng(0).uniform(-2, 2, (2, 40))
measured = x * x * y + np.sin(y) + x

primitives = gp.PrimitiveSet("formula", 2)
primitives.renameArguments(ARG0="x", ARG1="y")
for function in np.add, np.subtract, np.multiply, np.sin:
    primitives.addPrimitive(function, function.nin)


def error(formula):
    return (np.mean((gp.compile(formula, primitives)(x, y) - measured) ** 2),)


creator.create("Misfit", base.Fitness, weights=(-1.0,))
creator.create("Formula", gp.PrimitiveTree, fitness=creator.Misfit)

toolbox = base.Toolbox()
toolbox.register("branch", gp.genHalfAndHalf, pset=primitives, min_=0, max_=2)
toolbox.register("individual", tools.initIterate, creator.Formula, toolbox.branch)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", error)
toolbox.register("mate", gp.cxOnePoint)
toolbox.register("mutate", gp.mutUniform, expr=toolbox.branch, pset=primitives)
toolbox.register("select", tools.selTournament, tournsize=3)
for slot in "mate", "mutate":
    toolbox.decorate(slot, gp.staticLimit(operator.attrgetter("height"), 6))


def run(algorithm):
    """The same call for both: only the algorithm differs."""
    random.seed(1)
    population, best = toolbox.population(n=40), tools.HallOfFame(1)
    _, logbook = algorithm(population, toolbox, 0.5, 0.2, 10, halloffame=best, verbose=False)
    return best[0], sum(logbook.select("nevals"))


if __name__ == "__main__":
    for algorithm in eaSimple, eaSurrogate:
        best, evaluations = run(algorithm)
        [value] = best.fitness.values
        print(f"{algorithm.__name__}, {evaluations} evaluations: error {value:.3g} for {best}")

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


def run(seed, budget=None):
    """The best value, and the evaluations spent: by eaSimple, or with a budget by eaSurrogate."""
    random.seed(seed)
    pop, best = toolbox.population(n=40), tools.HallOfFame(1)
    if budget is None:
        _, log = eaSimple(pop, toolbox, 0.5, 0.2, ngen=10, halloffame=best, verbose=False)
    else:
        _, log = eaSurrogate(pop, toolbox, 0.5, 0.2, budget=budget, halloffame=best, verbose=False)
    return best[0].fitness.values[0], sum(log.select("nevals"))


if __name__ == "__main__":
    for seed in range(1, 6):
        plain, spent = run(seed)
        ours, _ = run(seed, spent)
        print(f"{spent} evaluations: eaSimple error {plain:.3g}, eaSurrogate {ours:.3g}")

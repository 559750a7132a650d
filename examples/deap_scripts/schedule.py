"""Order 20 jobs on one machine so that the urgent ones are least late.

python examples/deap_scripts/schedule.py
"""

import random

import numpy as np
from deap import base, creator, tools
from deap.algorithms import eaSimple

from sagrs.algorithms import eaSurrogate

JOBS = 20

rng = np.random.default_rng(0)
hours, urgency = rng.integers(1, 12, JOBS), rng.integers(1, 6, JOBS)
due = rng.uniform(0.2, 0.8, JOBS) * hours.sum()


def lateness(order):
    finished = hours[order].cumsum()
    return (urgency[order] @ np.maximum(finished - due[order], 0),)


creator.create("Lateness", base.Fitness, weights=(-1.0,))
creator.create("Schedule", list, fitness=creator.Lateness)

toolbox = base.Toolbox()
toolbox.register("order", random.sample, range(JOBS), JOBS)
toolbox.register("individual", tools.initIterate, creator.Schedule, toolbox.order)
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", lateness)
toolbox.register("mate", tools.cxPartialyMatched)
toolbox.register("mutate", tools.mutShuffleIndexes, indpb=0.05)
toolbox.register("select", tools.selTournament, tournsize=3)


def run(seed, budget=None):
    """The best value, and the evaluations spent: by eaSimple, or with a budget by eaSurrogate."""
    random.seed(seed)
    pop, best = toolbox.population(n=20), tools.HallOfFame(1)
    if budget is None:
        _, log = eaSimple(pop, toolbox, 0.5, 0.2, ngen=8, halloffame=best, verbose=False)
    else:
        _, log = eaSurrogate(pop, toolbox, 0.5, 0.2, budget=budget, halloffame=best, verbose=False)
    return best[0].fitness.values[0], sum(log.select("nevals"))


if __name__ == "__main__":
    for seed in range(1, 4):
        plain, spent = run(seed)
        ours, _ = run(seed, spent)
        print(
            f"{spent} evaluations: eaSimple {plain:.0f} weighted hours late, eaSurrogate {ours:.0f}"
        )

"""The evaluations that eaSurrogate needs to match 2,000 and 10,000 of eaSimple's.

    python examples/benchmarks/long_runs.py

Both start from 100 individuals. eaSimple's result is the median of five runs. eaSurrogate runs
once, until it has matched both or has spent 10,000.
"""

import random
import runpy
from contextlib import suppress
from pathlib import Path

import numpy as np
from deap.algorithms import eaSimple
from problems import genomes

from sagrs.algorithms import eaSurrogate

LENGTHS = 2_000, 10_000


class Spent(Exception):
    pass


def bests(toolbox, cost, seed, goal=None):
    """The least cost after each evaluation: by eaSimple, or with a goal by eaSurrogate."""
    costs = []

    def evaluate(individual):
        if len(costs) == LENGTHS[-1]:
            raise Spent
        costs.append(float(np.squeeze(cost(individual))))
        return (costs[-1],)

    toolbox.register("evaluate", evaluate)
    random.seed(seed)
    population = [toolbox.individual() for _ in range(100)]
    if goal is None:
        with suppress(Spent):
            eaSimple(population, toolbox, 0.5, 0.2, ngen=10**6, verbose=False)
    else:
        eaSurrogate(population, toolbox, 0.5, 0.2, budget=LENGTHS[-1], target=goal, verbose=False)
    return np.minimum.accumulate(costs)


def compare(name, toolbox, cost):
    plain = np.median([bests(toolbox, cost, seed) for seed in range(1, 6)], axis=0)
    goals = plain[np.subtract(LENGTHS, 1)]
    ours = bests(toolbox, cost, seed=6, goal=goals[-1])
    needed = [(ours > goal).sum() + 1 if ours[-1] <= goal else "more" for goal in goals]
    print(f"{name}: {needed[0]} for {goals[0]:.6g}, and {needed[1]} for {goals[1]:.6g}", flush=True)


if __name__ == "__main__":
    reals = [(8, "blend"), (3, "sbx"), (15, "blend"), (17, "blend")]
    lists = {"ising-triangular", "queens", "tour", "flow-shop"}
    chosen = [genomes.real_problem(*each) for each in reals]
    chosen += [each for each in genomes.bits() + genomes.permutations() if each.name in lists]
    for problem in chosen:
        compare(problem.name, problem.toolbox, problem.objective)
    trees = runpy.run_path(str(Path(__file__).parents[1] / "deap_scripts/symbolic_regression.py"))
    compare("symbolic regression", trees["toolbox"], trees["error"])

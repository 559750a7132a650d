"""pycma's lq-CMA-ES (Hansen, 2019), for real genes. It uses none of the toolbox's operators."""

import cma
import numpy as np


def solve(task):
    """Runs with ever larger populations, from where the toolbox puts its individuals."""
    population = task.toolbox.population()
    individual = type(population[0])
    start, step = np.array(population[0]), 0.7 * np.std(population)
    cma.fmin_lq_surr2(
        lambda genes: task.evaluate(individual(genes.tolist())).loss,
        start,
        step,
        {"seed": task.seed(), "verbose": -9},
        restarts=9,
    )

"""Fit a damped wave to readings, in a generation loop of one's own.

python examples/deap_scripts/own_loop.py
"""

import random

import numpy as np
from deap import algorithms, base, creator, tools

from sagrs.algorithms import Preselector

SIZE, CHILDREN, EVALUATED = 20, 150, 10

times = np.linspace(0, 3, 40)


def wave(height, damping, frequency, phase, level):
    return level + height * np.exp(-abs(damping) * times) * np.cos(frequency * times + phase)


def misfit(genes):
    return (np.mean((wave(*genes) - wave(2, 0.7, 2.5, 1, 0.5)) ** 2),)


creator.create("SquaredError", base.Fitness, weights=(-1.0,))
creator.create("Wave", list, fitness=creator.SquaredError)

toolbox = base.Toolbox()
toolbox.register("individual", lambda: creator.Wave(random.uniform(0, 4) for _ in range(5)))
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", misfit)
toolbox.register("mate", tools.cxBlend, alpha=0.5)
toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.3, indpb=0.4)
toolbox.register("select", tools.selBest)


def run(seed, preselect, generations=12):
    """The least misfit, when `preselect` chooses the children that are evaluated."""
    random.seed(seed)
    population, children = [], toolbox.population(n=SIZE)
    for _ in range(generations):
        for child in children:
            child.fitness.values = toolbox.evaluate(child)
        population = toolbox.select(population + children, SIZE)
        children = algorithms.varOr(population, toolbox, CHILDREN, cxpb=0.6, mutpb=0.4)
        children = preselect(children, k=EVALUATED, evaluated=population)
    return population[0].fitness.values[0]


def at_random(children, k, evaluated):
    return random.sample(children, k)


if __name__ == "__main__":
    for seed in range(1, 4):
        plain, ours = run(seed, at_random), run(seed, Preselector(toolbox))
        print(f"Misfit with children at random {plain:.5f}, with Preselector {ours:.5f}")

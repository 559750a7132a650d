"""eaSurrogate's own CPU time for each evaluation, on a random quadratic function of bits.

    python examples/benchmarks/genome_cost.py

Optuna's GPSampler, which needs torch, is timed on trials 12 to 30, which are its cheapest.
"""

import random
import time

import numpy as np
import optuna
from deap import base, creator, tools
from threadpoolctl import threadpool_limits

from sagrs.algorithms import eaSurrogate

creator.create("Gain", base.Fitness, weights=(1.0,))
creator.create("Bits", list, fitness=creator.Gain)


class Objective:
    def __init__(self, size):
        self.pairs, self.clock = np.random.default_rng(0).standard_normal((size, size)), []

    def __call__(self, bits):
        self.clock.append(time.process_time())
        return float(bits @ self.pairs @ bits)

    def report(self, name, first, last):
        each = 1e3 * (self.clock[last - 1] - self.clock[first - 1]) / (last - first)
        print(f"{name}, evaluations {first + 1} to {last}: {each:.0f} ms each", flush=True)


def ours(size, budget):
    random.seed(1)
    toolbox, objective = base.Toolbox(), Objective(size)
    toolbox.register("evaluate", objective)
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", tools.mutFlipBit, indpb=1 / size)
    toolbox.register("select", tools.selTournament, tournsize=3)
    population = [creator.Bits(random.choices([0, 1], k=size)) for _ in range(20)]
    eaSurrogate(population, toolbox, budget=budget, verbose=False)
    return objective


def gp_sampler(size, budget):
    objective = Objective(size)
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(direction="maximize", sampler=optuna.samplers.GPSampler(seed=1))
    study.optimize(
        lambda trial: objective([trial.suggest_categorical(f"b{i}", [0, 1]) for i in range(size)]),
        n_trials=budget,
    )
    return objective


if __name__ == "__main__":
    with threadpool_limits(1):
        gp_sampler(36, 30).report("GPSampler, 36 bits", 11, 30)
        ours(1000, 200).report("eaSurrogate, 1,000 bits", 100, 200)
        ours(36, 600).report("eaSurrogate, 36 bits", 400, 600)

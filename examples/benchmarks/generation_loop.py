"""The paper's preset against the same cycles written the usual DEAP way, in CPU time.

    python examples/benchmarks/generation_loop.py

Both run 100 cycles at rate 64 on Bohachevsky's function, with the same model and operators. The
usual way breeds with `varAnd`, which copies with `deepcopy`. It, too, predicts only for changed
individuals, in one call a generation.
"""

import random
import statistics
import time

import numpy as np
from deap import algorithms, base, benchmarks, creator, tools

import sagrs

CYCLES, RATE, SUGGESTIONS, SIZE, BOUND = 100, 64, 4, 100, 100.0
SEEDS = range(1, 6)

creator.create("Fitness", base.Fitness, weights=(-1.0,))
creator.create("Individual", list, fitness=creator.Fitness)


def newcomers(count):
    return [
        creator.Individual(random.uniform(-BOUND, BOUND) for _ in range(2)) for _ in range(count)
    ]


def move_one_gene(individual):
    gene = random.randrange(len(individual))
    individual[gene] = min(max(individual[gene] + random.uniform(-1, 1), -BOUND), BOUND)
    return (individual,)


def predict(model, individuals):
    for individual, value in zip(individuals, model.predict(np.array(individuals)), strict=True):
        individual.fitness.values = (value,)


def usual_way(seed):
    random.seed(seed)
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", move_one_gene)
    model = sagrs.load_plugin("surrogate", "polynomial,form=paper")
    values = {tuple(x): benchmarks.bohachevsky(x)[0] for x in newcomers(SIZE)}
    population = newcomers(SIZE)
    for _ in range(CYCLES):
        pool = sorted(values, key=values.get)[:SIZE]
        model.fit(np.array(pool), np.array([values[x] for x in pool]))
        predict(model, population)
        for _ in range(RATE):
            best, *others = tools.selBest(population, int(0.9 * SIZE))
            population = [best, *algorithms.varAnd(others, toolbox, cxpb=0.05, mutpb=0.1)]
            population += newcomers(SIZE - len(population))
            predict(model, [each for each in population if not each.fitness.valid])
        ranked = dict.fromkeys(map(tuple, tools.selBest(population, SIZE)))
        for x in [x for x in ranked if x not in values][:SUGGESTIONS]:
            values[x] = benchmarks.bohachevsky(x)[0]
    return min(values.values())


def preset(seed, cycles=CYCLES):
    settings = {"generations": RATE, "reset": False, "batch_size": SUGGESTIONS}
    budget = SIZE + cycles * SUGGESTIONS
    return sagrs.minimize("bohachevsky", budget=budget, seed=seed, preset="paper", **settings).fun


def timed(run, seed):
    start = time.process_time()
    best = run(seed)
    return time.process_time() - start, best


preset(seed=0, cycles=1)  # so that no import is timed
pairs = [(timed(preset, seed), timed(usual_way, seed)) for seed in SEEDS]
for name, runs in zip(("preset", "usual way"), zip(*pairs, strict=True), strict=True):
    seconds, best = map(statistics.median, zip(*runs, strict=True))
    print(f"{name:10} {seconds:.2f} s, best value {best:.2g}")
print(f"ratio      {statistics.median(ours[0] / usual[0] for ours, usual in pairs):.2f}")

"""eaSurrogate on real genes, which are steered to the targets of a search on numbers."""

import math
import random
from functools import partial

import numpy as np
import pytest
from deap import base, benchmarks, creator, tools
from moocore import hypervolume

from sagrs.algorithms import eaSurrogate

creator.create("Distance", base.Fitness, weights=(-1.0,))
creator.create("Distances", base.Fitness, weights=(-1.0, -1.0))
creator.create("Point", list, fitness=creator.Distance)
creator.create("Compromise", list, fitness=creator.Distances)

BOUNDED = {"eta": 20, "low": 0, "up": 1}
GAUSSIAN = partial(tools.mutGaussian, mu=0, sigma=0.1, indpb=0.3)
BLEND = partial(tools.cxBlend, alpha=0.5), GAUSSIAN
SBX = (
    partial(tools.cxSimulatedBinaryBounded, **BOUNDED),
    partial(tools.mutPolynomialBounded, indpb=0.25, **BOUNDED),
)


def run(operators, cost, budget, kind=creator.Point, tidy=list, **options):
    """The last population, and the genes of each individual that was evaluated."""
    toolbox, calls = base.Toolbox(), []
    toolbox.register("mate", operators[0])
    toolbox.register("mutate", operators[1])
    toolbox.register("select", tools.selBest if kind is creator.Point else tools.selNSGA2)
    toolbox.register("evaluate", lambda one: calls.append(tuple(one)) or cost(one))
    random.seed(1)
    population = [kind(tidy([random.random() for _ in range(4)])) for _ in range(20)]
    eaSurrogate(population, toolbox, budget=budget, verbose=False, **options)
    assert len(set(calls)) == len(calls) == budget
    return population, calls


def valley(one):
    """A narrow valley that follows no axis, with its floor at 0.3 in every gene."""
    offsets = np.subtract(one, 0.3)
    return (offsets.sum() ** 2 + 1e4 * (np.diff(offsets) ** 2).sum(),)


@pytest.mark.parametrize("operators", [BLEND, SBX], ids=["blend", "sbx"])
def test_the_operators_own_children_reach_the_floor_of_a_narrow_valley(operators):
    made = set()

    def watched(operator, *parents):
        children = operator(*parents)
        made.update(map(tuple, children))
        return children

    population, calls = run([partial(watched, each) for each in operators], valley, 70)
    assert population[0].fitness.values[0] < 1e-5
    assert made.issuperset(calls[5:])


def test_an_optimum_far_outside_the_first_population_is_found():
    population, _ = run(BLEND, lambda one: (math.dist(one, [6, -4, 0.5, 2]) ** 2,), 70)
    assert population[0].fitness.values[0] < 1e-3


def test_an_optimum_on_the_operators_bounds_is_found_from_inside():
    population, calls = run(SBX, lambda one: (math.dist(one, [2, -1, 0.4, 0.6]) ** 2,), 60)
    assert population[0] == pytest.approx([1, 0, 0.4, 0.6], abs=0.01)
    assert np.min(calls) >= 0 and np.max(calls) <= 1


def test_operators_that_keep_a_sum_still_find_the_best_shares():
    def shares(genes):
        return (np.abs(genes) / np.abs(genes).sum()).tolist()

    def tidied(operator, *parents):
        return [creator.Point(shares(child)) for child in operator(*parents)]

    best = [0.1, 0.2, 0.3, 0.4]
    operators = [partial(tidied, each) for each in BLEND]
    population, calls = run(operators, lambda one: (math.dist(one, best) ** 2,), 40, tidy=shares)
    assert np.sum(calls, axis=1) == pytest.approx(1)
    assert population[0] == pytest.approx(best, abs=0.01)


def test_two_weights_come_near_the_true_front():
    population, _ = run(SBX, benchmarks.zdt1, 40, creator.Compromise)
    found = hypervolume([one.fitness.values for one in population], ref=[1, 1])
    assert found > 0.9 * 2 / 3  # the area above 1 - sqrt(x)

"""Preselector in a generation loop of one's own."""

import math
import pickle
import random
from functools import partial

import pytest
from deap import algorithms, base, creator, gp, tools

import sagrs
from sagrs.algorithms import Preselector

PRIMITIVES = gp.PrimitiveSet("main", 1)
PRIMITIVES.addPrimitive(math.hypot, 2)
PRIMITIVES.addPrimitive(math.sin, 1)
GROW = partial(gp.genGrow, min_=1, max_=3)

creator.create("Merit", base.Fitness, weights=(1.0,))
creator.create("Pick", list, fitness=creator.Merit)
creator.create("Expression", gp.PrimitiveTree, fitness=creator.Merit)

# An individual, its crossover and mutation, and its fitness
KINDS = {
    "bits": (
        lambda: creator.Pick(random.choices([0, 1], k=40)),
        tools.cxTwoPoint,
        partial(tools.mutFlipBit, indpb=0.05),
        sum,
    ),
    "reals": (
        lambda: creator.Pick(random.uniform(-5, 5) for _ in range(5)),
        partial(tools.cxBlend, alpha=0.5),
        partial(tools.mutGaussian, mu=0, sigma=0.5, indpb=0.3),
        lambda one: -math.dist(one, [1, 2, 3, -1, -2]),
    ),
    "orders": (
        lambda: creator.Pick(random.sample(range(15), 15)),
        tools.cxPartialyMatched,
        partial(tools.mutShuffleIndexes, indpb=0.1),
        lambda one: sum(place * item for place, item in enumerate(one)),
    ),
    "trees": (
        lambda: creator.Expression(GROW(PRIMITIVES)),
        gp.cxOnePoint,
        partial(gp.mutUniform, expr=GROW, pset=PRIMITIVES),
        lambda one: gp.compile(one, PRIMITIVES)(1),
    ),
}


def script(kind):
    individual, mate, mutate, gain = KINDS[kind]
    toolbox = base.Toolbox()
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("evaluate", lambda one: (gain(one),))
    toolbox.register("preselect", Preselector(toolbox))
    random.seed(1)
    return toolbox, evaluated(toolbox, [individual() for _ in range(10)])


def evaluated(toolbox, individuals):
    for one in individuals:
        one.fitness.values = toolbox.evaluate(one)
    return individuals


def generations(toolbox, population, count, preselect):
    for _ in range(count):
        children = preselect(algorithms.varOr(population, toolbox, 60, 0.5, 0.5), 5, population)
        population = tools.selBest(population + evaluated(toolbox, children), 10)
    return population


@pytest.mark.parametrize("kind", KINDS)
def test_it_beats_the_same_loop_with_twice_the_evaluations(kind):
    toolbox, population = script(kind)
    ours = generations(toolbox, population, 7, toolbox.preselect)
    plain = generations(toolbox, population, 14, lambda children, k, _: children[:k])
    assert ours[0].fitness > plain[0].fitness


def test_it_returns_untried_objects_of_the_callers_and_changes_none():
    toolbox, population = script("bits")
    children = algorithms.varOr(population, toolbox, 60, 0.4, 0.4)
    before = [(list(child), child.fitness.values) for child in children]
    picked = toolbox.preselect(children, k=8, evaluated=population)
    assert len({tuple(one) for one in picked} - set(map(tuple, population))) == 8
    assert set(map(id, picked)) <= set(map(id, children))
    assert before == [(list(child), child.fitness.values) for child in children]


def test_it_remembers_picks_that_did_not_survive():
    toolbox, population = script("bits")
    children = algorithms.varOr(population, toolbox, 30, 0, 1)
    copies = list(map(toolbox.clone, children))
    first = evaluated(toolbox, toolbox.preselect(children, 5, population))
    assert not any(one in first for one in toolbox.preselect(copies, 5, population))


@pytest.mark.parametrize("kind", ["reals", "trees"])
def test_a_checkpoint_goes_on_as_if_unbroken(kind):
    toolbox, population = script(kind)
    toolbox.register("features", lambda one: [len(one)])
    population = generations(toolbox, population, 3, toolbox.preselect)
    checkpoint = pickle.dumps([toolbox.preselect, random.getstate()])
    unbroken = generations(toolbox, population, 2, toolbox.preselect)
    preselect, state = pickle.loads(checkpoint)
    random.setstate(state)
    assert list(map(str, generations(toolbox, population, 2, preselect))) == list(
        map(str, unbroken)
    )


@pytest.mark.parametrize("values", [[], [1], [1, 1, 1], [math.nan] * 3, [1, math.inf, 2]])
@pytest.mark.parametrize("k", [0, 3, 7, 20])
def test_with_few_results_or_new_children_it_still_picks_the_new_first(values, k):
    known = [creator.Pick([0, 0, 0, n]) for n in range(len(values))]
    for one, value in zip(known, values, strict=True):
        one.fitness.values = (value,)
    new = [creator.Pick([1, n % 5, 0, 0]) for n in range(8)]
    picked = Preselector(base.Toolbox())(known + new, k, known)
    assert len(set(map(id, picked))) == len(picked) == min(k, len(known) + 8)
    assert len({tuple(one) for one in picked[:5] if one[0]}) == min(k, 5)


@pytest.mark.parametrize("count", [2, 6, 8])
def test_with_several_weights_it_picks_children_that_gain_in_all(count):
    class Fitness(base.Fitness):
        weights = (1.0, -1.0) * (count // 2)

    def individual():
        one = creator.Pick(random.choices([0, 1], k=12))
        one.fitness = Fitness()
        return one

    random.seed(1)
    known, children = ([individual() for _ in range(n)] for n in (30, 60))
    for one in known:
        one.fitness.values = [w * (sum(one) + one[i]) for i, w in enumerate(Fitness.weights)]
    [best, *_] = Preselector(base.Toolbox())(children, 3, known)
    assert sum(best) >= sorted(map(sum, children))[-3]


@pytest.mark.parametrize(("children", "k", "cause"), [([[1]], 1, "no fitness"), ([], -1, "k must")])
def test_bad_input_is_named(children, k, cause):
    with pytest.raises(sagrs.InputError, match=cause):
        Preselector(base.Toolbox())(children, k)

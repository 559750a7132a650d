"""eaSurrogate on scripts as DEAP's users write them."""

import array
import math
import operator
import random
import zlib
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest import mock

import numpy as np
import pytest
from deap import base, creator, gp, tools

import sagrs
from sagrs.algorithms import eaSurrogate
from sagrs.strategies import genetic

creator.create("Most", base.Fitness, weights=(1.0,))
creator.create("Both", base.Fitness, weights=(1.0, -1.0))
creator.create("Listed", list, fitness=creator.Most)
creator.create("Torn", list, fitness=creator.Both)
creator.create("Packed", array.array, typecode="d", fitness=creator.Most, strategy=None)
creator.create("Vector", np.ndarray, fitness=creator.Most)
creator.create("Bag", set, fitness=creator.Most)
creator.create("Tally", dict, fitness=creator.Most)
creator.create("Tree", gp.PrimitiveTree, fitness=creator.Most)

PRIMITIVES = gp.PrimitiveSet("main", 1)
PRIMITIVES.addPrimitive(operator.add, 2)
PRIMITIVES.addPrimitive(operator.mul, 2)
PRIMITIVES.addEphemeralConstant("constant", partial(random.uniform, -1, 1))


def toolbox_of(individual, mate, mutate, cost):
    toolbox = base.Toolbox()
    toolbox.calls = []

    def evaluate(one):
        toolbox.calls.append(toolbox.clone(one))
        return cost(one)

    toolbox.register("individual", individual)
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("mate", mate)
    toolbox.register("mutate", mutate)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("evaluate", evaluate)
    return toolbox


def bits(size=20, cost=lambda one: (sum(one),), kind=creator.Listed):
    return toolbox_of(
        lambda: kind(random.choices([0, 1], k=size)),
        partial(tools.cxUniform, indpb=0.5),
        partial(tools.mutFlipBit, indpb=1 / size),
        cost,
    )


def orders():
    return toolbox_of(
        lambda: creator.Listed(random.sample(range(9), 9)),
        tools.cxOrdered,
        tools.mutInversion,
        lambda one: (-np.abs(np.diff(one)).sum(),),
    )


def strategies():
    def individual():
        one = creator.Packed(random.uniform(10, 20) for _ in range(4))
        one.strategy = array.array("d", [1.0] * 4)
        return one

    mutate = partial(tools.mutESLogNormal, c=1, indpb=0.5)
    cost = lambda one: (-math.dist(one, [15] * 4),)  # noqa: E731
    return toolbox_of(individual, partial(tools.cxESBlend, alpha=0.1), mutate, cost)


def sets():
    def mutate(one):
        one ^= {random.choice("abcdefghij")}
        return (one,)

    return toolbox_of(
        lambda: creator.Bag(random.sample("abcdefghij", 3)),
        lambda one, other: (creator.Bag(one & other), creator.Bag(one | other)),
        mutate,
        lambda one: (-len(one ^ set("bead")),),
    )


def dicts():
    def mutate(one):
        one.update(rate=one["rate"] * random.uniform(0.5, 2), shape=random.choice([min, max]))
        return (one,)

    return toolbox_of(
        lambda: creator.Tally(rate=random.random(), shape=min),
        lambda one, other: (one, other),
        mutate,
        lambda one: (one["shape"](0, 1) - abs(one["rate"] - 3),),
    )


def routes():
    def mutate(one):
        one.insert(random.randint(0, len(one)), (random.choice("LR"), random.randrange(4)))
        return (one,)

    return toolbox_of(
        lambda: creator.Listed([("L", random.randrange(4))] * random.randint(1, 4)),
        tools.cxMessyOnePoint,
        mutate,
        lambda one: (-abs(17 - sum(steps for turn, steps in one if turn == "R")),),
    )


def trees():
    def cost(one):
        function = gp.compile(one, PRIMITIVES)
        return (-sum(abs(function(x) - x * x - x) for x in (-1, 0.5, 2)),)

    grow = partial(gp.genHalfAndHalf, min_=1, max_=2)
    toolbox = toolbox_of(
        lambda: creator.Tree(grow(PRIMITIVES)),
        gp.cxOnePoint,
        partial(gp.mutUniform, expr=grow, pset=PRIMITIVES),
        cost,
    )
    for slot in "mate", "mutate":
        toolbox.decorate(slot, gp.staticLimit(operator.attrgetter("height"), 4))
    return toolbox


def run(toolbox, budget, size=10, seed=1, **options):
    random.seed(seed)
    population = toolbox.population(n=size)
    return eaSurrogate(population, toolbox, budget=budget, verbose=False, **options)


def texts(individuals):
    return [
        str(sorted(one.items() if isinstance(one, dict) else one))
        if isinstance(one, set | dict)
        else str(one)
        for one in individuals
    ]


@pytest.mark.parametrize(
    "make",
    [bits, partial(bits, kind=creator.Vector), orders, strategies, sets, dicts, routes, trees],
)
def test_any_genome_resumes_as_if_unbroken(make, tmp_path):
    whole, broken = make(), make()
    population, _ = run(whole, 12, population_size=10)
    assert len(set(texts(whole.calls))) == len(whole.calls) == 12
    assert {type(one) for one in whole.calls + population} == {type(whole.individual())}
    assert all(one.fitness.values == make().evaluate(one) for one in population)

    run(broken, 8, study=tmp_path / "s.db", population_size=10)
    resumed, logbook = run(broken, 12, study=tmp_path / "s.db")
    assert texts(broken.calls) == texts(whole.calls)
    assert texts(resumed) == texts(population)
    assert sum(logbook.select("nevals")) == 12
    assert sagrs.load_study(tmp_path / "s.db").best.value == population[0].fitness.values[0]


@pytest.mark.parametrize(
    ("make", "goal"), [(orders, -12), (strategies, -1), (sets, 0), (dicts, 0.8), (routes, 0)]
)
def test_any_genome_nears_its_optimum_in_forty_evaluations(make, goal):
    seeds = range(1, 6) if make is orders else [1]  # one run of orders in eight ends short of it
    runs = [run(make(), 40, seed=seed, population_size=20) for seed in seeds]
    assert np.median([population[0].fitness.values[0] for population, _ in runs]) >= goal


def test_it_takes_the_arguments_of_eaSimple_and_fills_in_the_same_records(capsys):
    random.seed(1)
    toolbox, best = bits(), tools.HallOfFame(2)
    stats = tools.Statistics(lambda one: one.fitness.values)
    stats.register("max", np.max)
    given = toolbox.population(n=10)
    population, logbook = eaSurrogate(given, toolbox, 0.5, 0.2, 5, stats, best, True)
    assert population is given and len(population) == 10
    assert len(toolbox.calls) == sum(logbook.select("nevals")) == 10 + 5 * 6
    assert logbook.select("gen") == list(range(6))
    assert logbook[-1]["max"] == best[0].fitness.values[0] == sum(best[0]) == 20
    assert capsys.readouterr().out.split()[:3] == ["gen", "nevals", "max"]


def test_decorators_hold_for_every_evaluation():
    toolbox = bits()
    toolbox.decorate("evaluate", tools.DeltaPenalty(lambda one: sum(one) <= 12, -1e6))
    population, _ = run(toolbox, 40)
    assert max(map(sum, toolbox.calls)) <= 12 and len(toolbox.calls) < 40
    assert population[0].fitness.values[0] in (11, 12)
    run(limited := trees(), 20)
    assert max(one.height for one in limited.calls) <= 4


def test_a_fitness_that_is_known_is_not_measured_again():
    toolbox = bits()
    population, _ = run(toolbox, 12)
    known = texts(population)
    eaSurrogate(population, toolbox, budget=6, verbose=False)
    assert len(toolbox.calls) == 18
    assert not set(texts(toolbox.calls[12:])) & set(known)


def test_the_toolboxs_map_gets_batches_and_outlives_a_failure():
    toolbox, sizes = bits(cost=lambda one: (sum(one) / one[0],)), []
    with ThreadPoolExecutor(2) as pool:
        toolbox.register("map", lambda f, batch: sizes.append(len(batch)) or pool.map(f, batch))
        population, _ = run(toolbox, 14, workers=3)
    assert sizes == [3, 3, 3, 3, 2]
    assert len(population) == min(sum(one[0] for one in toolbox.calls), 10)


def test_workers_give_trees_their_true_fitness():
    population, _ = run(trees(), 8, workers=2)
    assert [one.fitness.values for one in population] == list(map(trees().evaluate, population))


def test_several_weights_fill_a_pareto_front():
    toolbox = bits(8, lambda one: (np.dot(one, 2 ** np.arange(8)), sum(one)), creator.Torn)
    toolbox.register("select", tools.selNSGA2)
    run(toolbox, 45, halloffame=(front := tools.ParetoFront()), mu=8, lambda_=16)
    true_front = {(256 - 2 ** (8 - ones), ones) for ones in range(9)}
    assert len({one.fitness.values for one in front} & true_front) >= 7


def test_nan_is_a_failure_that_no_one_sees():
    toolbox = bits(cost=lambda one: math.nan if one[3] else sum(one))
    population, _ = run(toolbox, 45)
    assert all(one.fitness.values == (sum(one),) and not one[3] for one in population)
    assert sum(one[3] for one in toolbox.calls) <= 45 / 3  # by chance, a half


def test_a_space_smaller_than_the_budget_is_used_up(caplog):
    run(toolbox := bits(4), 100)
    assert len(set(texts(toolbox.calls))) == len(toolbox.calls) == 16
    assert "Stopped after 16 of 100" in caplog.text


class Design:
    def __init__(self):
        self.width, self.fitness = random.random(), creator.Most()


def designs():
    def mutate(one):
        one.width += random.gauss(0, 0.1)
        return (one,)

    return toolbox_of(Design, lambda *two: two, mutate, lambda one: (-abs(one.width - 1.3),))


def test_any_object_works_once_it_has_features(tmp_path):
    toolbox = designs()
    with pytest.raises(sagrs.InputError, match=r'type Design.*register\("features"'):
        run(toolbox, 20)
    toolbox.register("features", lambda one: [one.width])
    with pytest.raises(sagrs.InputError, match="a study cannot hold"):
        run(toolbox, 20, study=tmp_path / "s.db")
    assert not toolbox.calls
    assert run(toolbox, 20)[0][0].width == pytest.approx(1.3, abs=0.05)


class Guesser:
    def fit(self, X, y):
        return self

    def predict(self, X):
        return np.array([zlib.crc32(row.tobytes()) / 2**32 for row in X])


def test_a_spent_population_starts_again_and_finds_a_better_basin():
    def two_hills(one):
        """The first population lies on the lower one, and fresh individuals near the other."""
        return (max(10 - sum(one), 1.5 * sum(one) - 18),)

    toolbox = bits(cost=two_hills)
    random.seed(1)
    population = [creator.Listed(random.choices([0, 1], [3, 1], k=20)) for _ in range(10)]
    toolbox.register("individual", lambda: creator.Listed(random.choices([0, 1], [1, 9], k=20)))
    with mock.patch.dict(vars(genetic.TUNING), patience=5, spent=30):
        eaSurrogate(population, toolbox, budget=150, verbose=False, population_size=10)
    assert population[0] == [1] * 20


def test_a_surrogate_with_no_skill_is_set_aside():
    population, _ = run(bits(30), 130, surrogate=Guesser(), policy="best", population_size=20)
    assert sum(population[0]) >= 28  # DEAP's own algorithm reaches about 25


@pytest.mark.parametrize(
    ("change", "options", "cause"),
    [
        (lambda t: t.unregister("mutate"), {}, "has no mutate"),
        (lambda t: t.unregister("evaluate"), {}, "has no evaluate"),
        (lambda t: t.register("mutate", lambda one: one), {}, "mutate failed.*return individual,"),
        (lambda t: t.register("mate", tools.cxBlend), {}, "mate failed.*alpha"),
        (lambda t: t.register("select", tools.selTournament), {}, "select failed.*tournsize"),
        (lambda t: t.register("mutate", lambda one: (one,)), {"cxpb": 0}, "nothing new"),
        (lambda t: t.register("features", lambda one: one[: sum(one)]), {}, "features failed"),
        (lambda t: None, {"cxpb": 50}, "mu= and lambda_="),
        (lambda t: None, {"maximize": True}, "takes no maximize"),
        (lambda t: None, {"related": "old.db"}, "takes no related"),
        (lambda t: None, {"surogate": "gp"}, "did you mean 'surrogate'"),
    ],
)
def test_bad_input_is_named_before_any_evaluation(change, options, cause):
    change(toolbox := bits())
    with pytest.raises(sagrs.InputError, match=cause):
        run(toolbox, 10, **options)
    assert not toolbox.calls


def test_the_wrong_number_of_values_stops_at_once():
    with pytest.raises(sagrs.SagrsError, match="one number for each of the weights"):
        run(toolbox := bits(cost=lambda one: (1, 2)), 10)
    assert len(toolbox.calls) == 1


def test_nothing_is_evaluated_twice_in_a_long_run():
    toolbox = bits(9)
    population = [creator.Listed(map(int, f"{number:09b}")) for number in range(500)]
    for one in population:
        one.fitness.values = (sum(one),)
    eaSurrogate(population, toolbox, budget=12, batch_size=3, verbose=False, population_size=10)
    assert sorted(int("".join(map(str, one)), 2) for one in toolbox.calls) == list(range(500, 512))


def test_under_a_tournament_a_second_weight_only_breaks_ties():
    population, _ = run(bits(12, lambda one: (sum(one[:6]), sum(one)), creator.Torn), 25)
    fitnesses = [one.fitness for one in population]
    assert fitnesses[0].values[0] == 6 and fitnesses == sorted(fitnesses, reverse=True)


def test_a_population_that_starts_with_infinite_penalties_is_tried_whole():
    toolbox = bits(cost=lambda one: (-math.inf if one in hopeless else sum(one),))
    random.seed(1)
    population = toolbox.population(n=20)
    hopeless = population[:17]
    eaSurrogate(population, toolbox, budget=22, verbose=False)
    assert population and all(one.fitness.values == (sum(one),) for one in population)


def test_a_known_fitness_is_used_though_a_later_copy_lacks_it():
    toolbox = bits()
    known = toolbox.individual()
    known.fitness.values = (sum(known),)
    population = [known, creator.Listed(known), *toolbox.population(n=3)]
    eaSurrogate(population, toolbox, budget=4, verbose=False)
    assert len(toolbox.calls) == 4
    assert known not in toolbox.calls


def test_a_selector_that_returns_copies_gives_the_same_run():
    def run(copied):
        random.seed(1)
        toolbox = bits()
        toolbox.register("select", lambda all, k: list(map(copied, tools.selTournament(all, k, 3))))
        eaSurrogate(toolbox.population(n=4), toolbox, budget=12, verbose=False)
        return toolbox.calls

    assert run(creator.Listed) == run(lambda one: one)


@pytest.mark.parametrize("name", ["stats", "halloffame", "callback"])
def test_a_wrong_record_is_refused_before_any_evaluation(name):
    toolbox = bits()
    with pytest.raises(sagrs.InputError, match=f"{name} must be"):
        eaSurrogate(toolbox.population(n=4), toolbox, budget=5, **{name: [1]})
    assert not toolbox.calls


def test_prepare_is_given_the_optimizer_before_the_first_evaluation():
    toolbox, seen = bits(), []

    def prepare(optimizer):
        seen.append((optimizer.budget, len(toolbox.calls)))

    eaSurrogate(toolbox.population(n=4), toolbox, budget=2, verbose=False, prepare=prepare)
    assert seen == [(2, 0)]

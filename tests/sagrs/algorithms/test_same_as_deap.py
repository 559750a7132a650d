"""What a script gets back from eaSurrogate is what DEAP gives it, with a study or workers too."""

import copy
import multiprocessing
import operator
import random
from functools import partial
from types import FunctionType, SimpleNamespace

import numpy as np
import pytest
from click.testing import CliRunner
from deap import algorithms, base, creator, gp, tools

import sagrs
from sagrs.algorithms import eaSurrogate
from sagrs.cli.main import main

creator.create("Gain", base.Fitness, weights=(1.0,))
creator.create("Loss", base.Fitness, weights=(-1.0,))
creator.create("GainAndCost", base.Fitness, weights=(1.0, -1.0))
creator.create("Load", list, fitness=creator.Gain)
creator.create("Waste", list, fitness=creator.Loss)
creator.create("PricedLoad", list, fitness=creator.GainAndCost)
creator.create("Branch", gp.PrimitiveTree)


def script(evaluate, size=12, kind=creator.Load, genes=None):
    toolbox = base.Toolbox()
    genes = genes or (lambda: random.choices([0, 1], k=size))
    toolbox.register("individual", lambda: kind(genes()))
    toolbox.register("population", tools.initRepeat, list, toolbox.individual)
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.15)
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("evaluate", evaluate)
    return toolbox


def run(toolbox, budget, size=6, **options):
    random.seed(1)
    return eaSurrogate(
        toolbox.population(n=size), toolbox, budget=budget, verbose=False, **options
    )[0]


def ones(load):
    return (sum(load),)


def repairing(load):
    """Drops items until four are left, and notes on the individual what it finds."""
    while sum(load) > 4:
        load[load.index(1)] = 0
    load.items = tuple(np.flatnonzero(load).tolist())
    load.details = {"genes": np.array(load), "text": str(load)}
    load.model = SimpleNamespace(genes=list(load), predict=lambda: 1)  # JSON cannot hold this
    return (sum(load.items),)


def assert_as_evaluated(individuals, with_models=True):
    for one in individuals:
        expected = creator.Load(one)
        assert one.fitness.values == repairing(expected)
        assert (type(one), one, one.items) == (creator.Load, expected, expected.items)
        assert repr(one.details) == repr(expected.details)
        if with_models or hasattr(one, "model"):
            assert one.model.genes == one


def test_plain_deap_keeps_what_evaluate_does_to_an_individual():
    random.seed(1)
    toolbox = script(repairing)
    assert_as_evaluated(
        algorithms.eaSimple(toolbox.population(n=6), toolbox, 0.5, 0.2, 2, verbose=False)[0]
    )


@pytest.mark.parametrize("way", ["study", "workers", "both", "map"])
def test_what_evaluate_does_to_an_individual_is_kept(way, tmp_path):
    # A worker cannot import this file, so it is sent the function itself, as from a script.
    evaluate = repairing if way == "map" else FunctionType(repairing.__code__, globals())
    toolbox, best, own_class = script(evaluate), tools.HallOfFame(3), creator.Load
    options = {"study": tmp_path / "s.db"} if way in ("study", "both") else {}
    if way == "map":
        with multiprocessing.get_context("fork").Pool(2) as pool:
            toolbox.register("map", pool.map)
            population = run(toolbox, 14, halloffame=best)
    else:
        population = run(
            toolbox, 14, halloffame=best, workers=1 if way == "study" else 2, **options
        )
    assert creator.Load is own_class and len(population) == 6
    assert_as_evaluated([*population, *best])
    if way == "study":
        assert population == run(script(repairing), 14)
        assert repr(sagrs.load_study(options["study"]).best.x["individual"]) == str(best[0])


def test_a_repairing_script_resumes_as_if_unbroken_and_tries_nothing_twice(tmp_path):
    def counted(calls):
        def evaluate(load):
            assert list(load) not in calls, "as bred, or as repaired"
            calls.append(list(load))
            fitness = repairing(load)
            calls.append(list(load))
            return fitness

        return evaluate

    whole, broken = [], []
    population = run(script(counted(whole)), 20)
    for budget in 9, 20:
        resumed = run(script(counted(broken)), budget, study=tmp_path / "s.db", same_problem=True)
    assert len(whole) == 40 and broken == whole and resumed == population
    assert_as_evaluated(resumed, with_models=False)


def test_no_individual_is_resumed_with_anothers_attribute(tmp_path):
    toolbox = script(repairing)
    for _ in range(2):
        random.seed(1)
        population = toolbox.population(n=6)
        for one in population:
            one.fitness.values = repairing(one)
        eaSurrogate(population, toolbox, budget=6, verbose=False, study=tmp_path / "s.db")
    assert_as_evaluated(population, with_models=False)


def test_a_map_may_score_the_batch_by_itself():
    toolbox = script(ones)
    toolbox.register("map", lambda _, batch: np.sum(batch, axis=1, keepdims=True))
    assert all(one.fitness.values == ones(one) for one in run(toolbox, 8))


def with_adfs():
    """The main tree calls its argument x. The ADF's is ARG0, and its `add` takes three numbers."""
    adf, top = gp.PrimitiveSet("adf", 2), gp.PrimitiveSet("main", 1)
    adf.addPrimitive(lambda a, b, c: a + b + c, 3, name="add")
    adf.addPrimitive(operator.mul, 2)
    top.addPrimitive(operator.add, 2)
    top.addEphemeralConstant("small", partial(random.randint, 1, 3))
    top.addADF(adf)
    top.renameArguments(ARG0="x")
    sets, grow = (top, adf), partial(gp.genFull, min_=1, max_=2)

    def evaluate(trees):
        function = gp.compileADF(trees, sets)
        return (sum(abs(function(x) - x**3 - x) for x in (-1, 0.5, 2)),)

    def mutate(trees):
        place = random.randrange(2)
        gp.mutUniform(trees[place], grow, sets[place])
        return (trees,)

    toolbox = script(
        evaluate, kind=creator.Waste, genes=lambda: [creator.Branch(grow(s)) for s in sets]
    )
    toolbox.register("mate", lambda a, b: (gp.cxOnePoint(a[1], b[1]), (a, b))[1])
    toolbox.register("mutate", mutate)
    return toolbox


def test_trees_with_adfs_and_renamed_arguments_are_the_same_in_a_study(tmp_path):
    plain = run(with_adfs(), 14, size=14)
    for budget in 7, 14:
        stored = run(with_adfs(), budget, size=14, study=tmp_path / "s.db")
    assert [list(map(str, one)) for one in stored] == [list(map(str, one)) for one in plain]
    assert {trial.state for trial in sagrs.load_study(tmp_path / "s.db").trials} == {"complete"}
    assert all(one.fitness.values == with_adfs().evaluate(one) for one in stored)


def rearranged(genes):
    toolbox = script(lambda one: (float(np.ravel(one)[0]),), genes=genes)
    toolbox.register("mutate", tools.mutShuffleIndexes, indpb=0.3)
    toolbox.register("mate", lambda *two: two)
    return toolbox


def bits(*shape):
    return lambda: np.reshape(random.choices([0, 1], k=np.prod(shape)), shape).tolist()


@pytest.mark.parametrize(
    ("first", "second", "difference"),
    [
        (bits(20), bits(8), "20 genes, and yours have 8 genes"),
        (bits(20), bits(40), "20 genes, and yours have 40 genes"),
        (bits(20), bits(4, 5), "20 genes, and yours have 4 rows of 5"),
        (bits(4, 6), bits(4, 5), "4 rows of 6, and yours have 4 rows of 5"),
        (bits(20), lambda: random.sample(range(20), 20), "bits, and yours have an order"),
        (bits(20), lambda: [random.random() for _ in range(20)], "int, and yours have.*float"),
    ],
)
def test_a_study_of_other_individuals_is_refused_untouched(first, second, difference, tmp_path):
    run(rearranged(first), 4, study=(study := tmp_path / "s.db"))
    before = study.read_bytes()
    with pytest.raises(sagrs.StudyError, match=f"holds another problem.*{difference}"):
        run(rearranged(second), 8, study=study)
    assert study.read_bytes() == before


def gain_and_cost(load):
    return float(np.dot(load, np.arange(len(load)) % 5)), sum(load)


def test_spea2_chooses_among_predictions_and_keeps_the_population(monkeypatch):
    asked = []
    monkeypatch.setattr(tools.emo, "_randomizedSelect", lambda *a: asked.append(a) or 0.0)
    toolbox = script(gain_and_cost, kind=creator.PricedLoad)
    toolbox.register("select", tools.selSPEA2)
    run(toolbox, 14, size=14)  # no member is dropped, so only the search and the dry run select
    assert len(asked) > 20


@pytest.mark.parametrize("name", ["selSPEA2", "selNSGA3", "selTournamentDCD", "cheapest"])
def test_several_weights_survive_by_the_scripts_selector(name):
    def cheapest(individuals, k):
        return sorted(individuals, key=lambda one: one.fitness.values[::-1])[:k]

    toolbox, front = script(gain_and_cost, kind=creator.PricedLoad), tools.ParetoFront()
    options = {"ref_points": tools.uniform_reference_points(2, 4)} if "3" in name else {}
    toolbox.register("select", getattr(tools, name, cheapest), **options)
    everyone = []
    population = run(toolbox, 16, size=3, halloffame=front, callback=everyone.append)
    assert len(population) == 3
    assert all(one.fitness.values == gain_and_cost(one) for one in population)
    if name == "cheapest":
        costs = sorted(progress.trial.values[1] for progress in everyone)
        assert sorted(map(sum, population)) == costs[:3]


def test_a_history_holds_no_fitness_that_was_not_measured():
    toolbox, history, best, kept = script(ones), tools.History(), tools.HallOfFame(1), []
    toolbox.register("features", lambda load: kept.append(load) or [load[0]])
    toolbox.register("clone", lambda load: kept.append(load) or copy.deepcopy(load))
    for slot in "mate", "mutate":
        toolbox.decorate(slot, history.decorator)
    random.seed(1)
    history.update(population := toolbox.population(n=4))
    eaSurrogate(population, toolbox, budget=12, verbose=False, halloffame=best)
    for one in [*history.genealogy_history.values(), *kept]:
        assert type(one.fitness) is creator.Gain and one.fitness.values in ((), ones(one))
    assert history.genealogy_history[best[0].history_index] == best[0]
    assert len(history.getGenealogy(best[0])) > 1


def test_a_selector_of_ones_own_is_given_the_measured_fitness():
    calls, seen = [], []

    def select(individuals, k):
        seen.extend(individuals if calls else [])  # after the dry run
        return sorted(individuals, key=lambda one: one.fitness.values[0])[:k]

    toolbox = script(lambda load: calls.append(load) or ones(load), kind=creator.Waste)
    toolbox.register("select", select)
    run(toolbox, 12, size=4)
    assert seen and all(one.fitness.values == ones(one) for one in seen)


def test_after_an_edit_to_evaluate_no_old_fitness_comes_back(tmp_path):
    def scaled(load, factor):
        return (factor * sum(load),)

    run(script(partial(scaled, factor=100)), 6, study=tmp_path / "s.db")
    edited, best = script(partial(scaled, factor=1)), tools.HallOfFame(20)
    population = run(edited, 10, study=tmp_path / "s.db", halloffame=best)
    assert len(best) == len(population) == 4
    assert all(one.fitness.values == ones(one) for one in [*population, *best])


def test_an_edited_script_whose_budget_is_spent_evaluates_nothing_and_warns(tmp_path, caplog):
    def scaled(load, factor):
        return (sum(load) / factor,)

    before = run(script(partial(scaled, factor=1)), 6, study=tmp_path / "s.db")
    assert run(script(partial(scaled, factor=0)), 6, study=tmp_path / "s.db") == before
    assert sagrs.load_study(tmp_path / "s.db").nfev == 6 and "out of date" in caplog.text


def test_show_and_the_report_give_the_hall_of_fames_best_when_a_second_weight_breaks_ties(tmp_path):
    def evaluate(load):
        return min(sum(load), 3), 1000 + int("".join(map(str, load)), 2)

    study, best = tmp_path / "s.db", tools.HallOfFame(1)
    for budget in 8, 16:
        run(script(evaluate, kind=creator.PricedLoad), budget, halloffame=best, study=study)
    result = sagrs.load_study(study).result()
    assert result.best.number > 1 and result.history[0].value == result.fun == 3
    assert tuple(result.best.outputs.values()) == best[0].fitness.values
    shown = CliRunner().invoke(main, ["show", str(study)]).output
    assert str(best[0]) in shown and f"value 2={best[0].fitness.values[1]:g}" in shown
    CliRunner().invoke(main, ["report", str(study), "-o", str(tmp_path / "report.html")])
    assert (
        f"breaks ties</dt><dd>{best[0].fitness.values[1]:g}<"
        in (tmp_path / "report.html").read_text()
    )


def test_under_noise_the_models_choice_leads_and_not_the_luckiest_reading(tmp_path):
    rng, best, study = np.random.default_rng(0), tools.HallOfFame(3), tmp_path / "s.db"
    toolbox = script(lambda load: (sum(load) + rng.normal(0, 2),))
    population = run(toolbox, 30, noisy=True, halloffame=best, study=study)
    result = sagrs.load_study(study).result()
    assert result.best.value < max(trial.value for trial in result.history)
    assert str(best[0]) == str(population[0]) == repr(result.x["individual"])
    assert best[0].fitness.values == (result.best.value,) and len(population) == 6


@pytest.mark.parametrize("seed", range(3))
def test_under_noise_show_agrees_though_it_lacks_the_scripts_features(seed, tmp_path):
    def found(**options):
        rng, best = np.random.default_rng(seed), tools.HallOfFame(1)
        toolbox = script(lambda load: (sum(load) + rng.normal(0, 3),))
        toolbox.register("features", lambda load: [sum(load)])
        run(toolbox, 15, noisy=True, halloffame=best, **options)
        return str(best[0])

    assert found() == found(study=tmp_path / "s.db")
    assert found() == repr(sagrs.load_study(tmp_path / "s.db").result().x["individual"])

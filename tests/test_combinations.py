"""Every kind of problem, run in every way. Each pair must keep the same four promises.

A new kind of problem is one more entry of `KINDS`, and a new way to run one more of `WAYS`.
"""

import json
import math
import operator
import random
import re
import zlib
from collections.abc import Callable
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from deap import base, creator, gp, tools

import sagrs
from sagrs.algorithms import eaSurrogate
from sagrs.cli.main import main
from sagrs.report import study_page

BUDGET, INTERRUPTED_AT = 13, 8
PENALTY = 1e9


# What may happen to a reading. `lot` lies in [0, 1), and is the same whenever the setting is.


def exact(lot, value):
    return value


def noisy(lot, value):
    return value + (lot - 0.5) / 5


def failing(lot, value):
    if lot < 0.25:
        raise ArithmeticError("it diverged")
    return value


def penalised(lot, value):
    return value + PENALTY * (lot < 0.25)


def evaluate(model, effect, log, x):
    """The objective of every cell. Its calls are logged in a file, which a worker can reach."""
    with log.open("a") as file:
        print(setting := text(x), file=file)
    return model(x, partial(effect, zlib.crc32(setting.encode()) / 2**32))


def text(x):
    if isinstance(x, set):
        return str(sorted(x))
    return str(x.tolist() if isinstance(x, np.ndarray) else x)


@dataclass(frozen=True)
class Answer:
    """What a run gives back: all its trials, and a result or else a script's individuals."""

    trials: list
    settings: dict  # by trial number; a script's are individuals
    result: sagrs.Result | None = None
    individuals: list = ()
    hall_of_fame: list = ()

    def plain(self):
        """As data that is equal for equal runs."""
        trials = [(text(t.x), t.state, repr(t.outputs), t.curve) for t in self.trials]
        result = self.result and (self.result.best.number, repr(self.result.fun))
        found = [*self.individuals, *self.hall_of_fame]
        return trials, result, [(type(one), text(one), repr(vars(one))) for one in found]


# The kinds of problem. Lower is better in all, and `read` gives a value as it is measured.


@dataclass(frozen=True)
class Problem:
    """A problem for `minimize`."""

    model: Callable
    space: object
    allows: Callable  # a setting
    changed: dict  # the fields that differ when it is resumed with another space
    unsuitable: tuple  # options that cannot work with it, and words of the error
    options: dict = field(default_factory=dict)
    meets_limits: Callable = lambda outputs: True

    def run(self, objective, budget, **options):
        result = sagrs.minimize(
            objective, self.space, budget=budget, seed=1, **self.options | options
        )
        return Answer(result.history, {t.number: t.x for t in result.history}, result)


def bowl(x, read):
    return read(float(np.sum((x - 0.3) ** 2)))


def network(x, read):
    return read((math.log10(x["rate"]) + 2) ** 2 + abs(x.get("layers", 6) - 3))


EARLIER = pd.DataFrame({"x0": [0.5, -1], "x1": [0.4, 1], "value": [0, 3]})
PUMPS = {"name": list("ABCDEFGH"), "flow": [1, 2, 3, 5, 8, 13, 21, 34]}


def plant(x, read):
    return read(abs(x["pump"]["flow"] * x["hours"] - 25) / 10)


def beam(x, read):
    return {"weight": read(x["width"] + x["depth"]), "sag": read(1 / (x["width"] * x["depth"]))}


def decay(x, read):
    times = np.linspace(0, 2, 9)
    return read(x[0] * np.exp(-x[1] * times) - 2 * np.exp(-times) + np.sin(9 * times) / 50)


def trade_off(x, read):
    return {"cost": read(x[0] + x[1] ** 2), "time": read(1 - x[0] + x[1] ** 2)}


def training(x, read):
    for epoch in range(1, 10):
        yield read(float(np.sum((x - 0.3) ** 2)) + 1 / epoch)


def buffer(x, read):
    return {"pH": read(7 + float(x[0] - x[1] ** 2))}


def priced(x, read):
    return {"value": bowl(x, read), "euros": 1 + 4 * float(x[1]) ** 2}


def oven(x, read):
    return read((x["heat"] - x["air"]) ** 2)


def queue(x, read):
    return read(np.abs(np.diff(x["order"])).sum() + abs(len(x["extras"]) - 2.0))


def box(low, high):
    """The space and its check, for two numbers between these bounds."""
    return {"space": [(low, high)] * 2, "allows": lambda x: low <= min(x) and max(x) <= high}


def networks(max_layers):
    space = {
        "kind": sagrs.Choice(["linear", "deep"]),
        "layers": sagrs.Integer(1, max_layers, when="kind == 'deep'"),
        "rate": sagrs.Real(1e-4, 1, log=True),
    }
    layers = {"linear": [None], "deep": range(1, max_layers + 1)}
    return {
        "space": space,
        "allows": lambda x: x.get("layers") in layers[x["kind"]] and 1e-4 <= x["rate"] <= 1,
    }


def plants(count):
    table = {name: column[:count] for name, column in PUMPS.items()}
    space = sagrs.Space({"pump": sagrs.Rows(table), "hours": sagrs.Integer(1, 8)}, "hours != 5")
    return {
        "space": space,
        "allows": lambda x: (
            x["pump"]["name"] in table["name"] and x["hours"] in {1, 2, 3, 4, 6, 7, 8}
        ),
    }


def beams(max_depth):
    space = {"width": (0.5, 3), "depth": (0.5, max_depth)}
    return {
        "space": space,
        "allows": lambda x: all(low <= x[n] <= high for n, (low, high) in space.items()),
    }


def ovens(max_heat):
    space = {"heat": (0, max_heat), "air": sagrs.Real(0, 1, controlled=False)}
    return {"space": space, "allows": lambda x: 0 <= x["heat"] <= max_heat and x["air"] == 0.7}


def queues(max_extras):
    space = {"order": sagrs.Permutation(5), "extras": sagrs.Subset(list("abcd"), (0, max_extras))}
    return {
        "space": space,
        "allows": lambda x: sorted(x["order"]) == list(range(5)) and len(x["extras"]) <= max_extras,
    }


TOURNAMENT = partial(tools.selTournament, tournsize=3)
creator.create("OneCost", base.Fitness, weights=(-1.0,))
creator.create("TwoCosts", base.Fitness, weights=(-1.0, -1.0))
for container in list, set, dict, np.ndarray, gp.PrimitiveTree:
    creator.create(f"Costed{container.__name__}", container, fitness=creator.OneCost)
creator.create("TwiceCosted", list, fitness=creator.TwoCosts)


@dataclass(frozen=True)
class Script:
    """A DEAP script. Its study cannot go on with another genome, so that is refused."""

    model: Callable
    individual: Callable
    mate: Callable
    mutate: Callable
    allows: Callable  # an individual
    changed: dict
    select: Callable = TOURNAMENT
    unsuitable: tuple = ({"changing": True}, "changing")
    meets_limits: Callable = lambda outputs: True

    def run(self, objective, budget, **options):
        toolbox, opened = base.Toolbox(), []
        for slot in "individual", "mate", "mutate", "select":
            toolbox.register(slot, getattr(self, slot))
        toolbox.register("evaluate", objective)
        hall = (
            tools.ParetoFront(similar=same)
            if self.select is tools.selNSGA2
            else tools.HallOfFame(1, same)
        )
        random.seed(1)
        population = [toolbox.individual() for _ in range(6)]

        def prepare(optimizer):
            opened.extend([optimizer, optimizer.space.variables["individual"].breeder])

        options |= {"budget": budget, "halloffame": hall, "prepare": prepare}
        eaSurrogate(population, toolbox, verbose=False, **options)
        trials, breeder = opened[0].trials, opened[1]
        settings = {trial.number: breeder.copy(trial.x["individual"]) for trial in trials}
        return Answer(trials, settings, None, population, list(hall))


def same(one, other):
    return text(one) == text(other)


def distance(genes, read):
    return (read(float(np.abs(np.array(genes) - np.arange(len(genes)) % 2).sum())),)


def repaired(bits, read):
    while sum(bits) > 4:
        bits[bits.index(1)] = 0
    bits.taken = np.flatnonzero(bits).tolist()
    return (read(30.0 - sum(bits.taken)),)


def two_counts(bits, read):
    return read(float(sum(bits[:3]))), read(float(np.dot(bits, range(-4, len(bits) - 4))))


def spelling(letters, read):
    return (read(float(len(letters ^ set("bead")))),)


def tuning(genes, read):
    return (read(abs(genes["rate"] - 3)),)


def primitives(*functions):
    found = gp.PrimitiveSet("main", 1)
    for function in functions:
        found.addPrimitive(function, 2)
    found.renameArguments(ARG0="x")
    return found


def regression(tree, read):
    function = gp.compile(tree, primitives(operator.add, operator.mul))
    return (read(float(sum(abs(function(x) - x * x - x) for x in (-1, 0.5, 2)))),)


def toggle(letters):
    letters ^= {random.choice("abcdefgh")}
    return (letters,)


def scale(genes):
    genes["rate"] *= random.uniform(0.5, 2)
    return (genes,)


def grow(route):
    route.insert(random.randint(0, len(route)), random.randrange(4))
    return (route,)


def unmated(*parents):
    return parents


def bit_script(model, kind=creator.Costedlist, **fields):
    return Script(
        model,
        lambda: kind(random.choices([0, 1], k=10)),
        partial(tools.cxUniform, indpb=0.5),
        partial(tools.mutFlipBit, indpb=0.15),
        lambda bits: len(bits) == 10 and set(bits) <= {0, 1},
        {"individual": lambda: kind(random.choices([0, 1], k=8))},
        **fields,
    )


def with_strategy(size):
    def individual():
        reals = creator.Costedlist(random.random() for _ in range(size))
        reals.strategy = [0.3] * size
        return reals

    return individual


def trees(*functions):
    own, expression = primitives(*functions), partial(gp.genHalfAndHalf, min_=1, max_=2)
    return {
        "individual": lambda: creator.CostedPrimitiveTree(expression(own)),
        "mutate": partial(gp.mutUniform, expr=expression, pset=own),
    }


KINDS = {
    "numbers": Problem(
        bowl,
        **box(-1, 1),
        changed=box(0.4, 1),
        unsuitable=({"preset": "genetic"}, "needs a Permutation"),
    ),
    "mixed": Problem(
        network, **networks(8), changed=networks(2), unsuitable=({"x0": {"kind": "wide"}}, "x0")
    ),
    "table": Problem(
        plant, **plants(8), changed=plants(4), unsuitable=({"rules": "hours > 9"}, "hours > 9")
    ),
    "constraints": Problem(
        beam,
        **beams(3),
        changed=beams(1.5),
        unsuitable=({"maximize": True}, "maximize"),
        options={"objectives": {"weight": "min"}, "constraints": "sag <= 0.5"},
        meets_limits=lambda outputs: outputs["sag"] <= 0.5,
    ),
    "residuals": Problem(
        decay,
        **box(0, 3),
        changed=box(1.2, 3),
        unsuitable=({"maximize": True}, "maximize"),
        options={"residuals": True},
    ),
    "front": Problem(
        trade_off,
        **box(-1, 1),
        changed=box(0, 0.6),
        unsuitable=({"target": 0}, "target is for one"),
        options={"objectives": {"cost": "min", "time": "min"}},
    ),
    "constrained front": Problem(
        trade_off,
        **box(-1, 1),
        changed=box(0, 0.6),
        unsuitable=({"target": 0}, "target is for one"),
        options={"objectives": {"cost": "min", "time": "min"}, "constraints": "time <= 1"},
        meets_limits=lambda outputs: outputs["time"] <= 1,
    ),
    "early stopping": Problem(
        training, **box(-1, 1), changed=box(0.6, 1), unsuitable=({"stall": 0}, "stall")
    ),
    "order and subset": Problem(
        queue, **queues(4), changed=queues(1), unsuitable=({"changing": True}, "changing")
    ),
    "target": Problem(
        buffer,
        **box(-1, 1),
        changed=box(0.4, 1),
        unsuitable=({"maximize": True}, "maximize"),
        options={"objectives": {"pH": 7.2}},
    ),
    "cost": Problem(
        priced,
        **box(-1, 1),
        changed=box(0.1, 0.6),
        unsuitable=({"max_cost": 0}, "max_cost"),
        options={"cost": "euros", "max_cost": 42},
    ),
    "related": Problem(
        bowl,
        **box(-1, 1),
        changed=box(0.4, 1),
        unsuitable=({"related": EARLIER[["value"]]}, "related"),
        options={"related": EARLIER},
    ),
    "uncontrolled": Problem(
        oven,
        **ovens(1),
        changed=ovens(0.5),
        unsuitable=({"x0": {"heat": 0.2, "air": 2}}, "air"),
        options={"x0": {"heat": 0.2, "air": 0.7}},
    ),
    "DEAP bits": bit_script(distance),
    "DEAP repair": bit_script(repaired),
    "DEAP ties": bit_script(two_counts, creator.TwiceCosted),
    "DEAP front": bit_script(
        two_counts,
        creator.TwiceCosted,
        select=tools.selNSGA2,
        unsuitable=({"target": 0}, "target is for one"),
    ),
    "DEAP orders": Script(
        distance,
        lambda: creator.Costedlist(random.sample(range(7), 7)),
        tools.cxOrdered,
        tools.mutInversion,
        lambda order: sorted(order) == list(range(7)),
        {"individual": lambda: creator.Costedlist(random.sample(range(9), 9))},
    ),
    "DEAP reals": Script(
        distance,
        lambda: creator.Costedndarray([random.random() for _ in range(3)]),
        partial(tools.cxBlend, alpha=0),
        partial(tools.mutPolynomialBounded, eta=5, low=0, up=1, indpb=0.5),
        lambda reals: min(reals) >= 0 and max(reals) <= 1,
        {"individual": lambda: creator.Costedndarray([random.random() for _ in range(4)])},
    ),
    "DEAP strategies": Script(
        distance,
        with_strategy(3),
        partial(tools.cxESBlend, alpha=0.1),
        partial(tools.mutESLogNormal, c=1, indpb=0.5),
        lambda reals: len(reals) == len(reals.strategy) == 3,
        {"individual": with_strategy(4)},
    ),
    "DEAP lists": Script(
        distance,
        lambda: creator.Costedlist(random.choices(range(4), k=random.randint(2, 5))),
        unmated,
        grow,
        lambda route: set(route) <= set(range(4)),
        {
            "individual": lambda: creator.Costedlist(random.choices("LR", k=3)),
            "mutate": tools.mutInversion,
        },
    ),
    "DEAP sets": Script(
        spelling,
        lambda: creator.Costedset(random.sample("abcdefgh", 3)),
        unmated,
        toggle,
        lambda letters: letters <= set("abcdefgh"),
        {"individual": lambda: creator.Costeddict(rate=random.random()), "mutate": scale},
    ),
    "DEAP dicts": Script(
        tuning,
        lambda: creator.Costeddict(rate=random.random()),
        unmated,
        scale,
        lambda genes: genes["rate"] > 0,
        {"individual": lambda: creator.Costeddict(rate=random.random(), depth=2)},
    ),
    "DEAP trees": Script(
        regression,
        mate=gp.cxOnePoint,
        **trees(operator.add, operator.mul),
        allows=lambda tree: set(re.findall(r"\w+", str(tree))) <= {"add", "mul", "x"},
        changed=trees(operator.add),
    ),
}


# The ways of running.


class Rounds(Executor):
    """Makes each call at once, so that a whole batch has ended before the next is chosen."""

    def submit(self, function, *args):
        future = Future()
        future.set_result(function(*args))
        return future


@dataclass(frozen=True)
class Way:
    """A way to run a problem. Unless it is `parallel` or `changed`, it must equal a serial run."""

    effect: Callable = exact
    options: dict = field(default_factory=dict)  # which the serial run has too
    study: bool = True
    resumed: bool = False
    changed: bool = False  # it is resumed with another space
    executor: str | None = None  # a fixture's name
    workers: int | None = None


WAYS = {
    "no study": Way(study=False),
    "study": Way(),
    "resumed": Way(resumed=True),
    "changed space": Way(resumed=True, changed=True),
    "a worker": Way(executor="processes", workers=1),
    "workers": Way(executor="processes", workers=2),
    "batches": Way(executor="rounds", workers=4),
    "noise": Way(noisy, {"noisy": True}, resumed=True),
    "failures": Way(failing, resumed=True),
    "penalties": Way(penalised, resumed=True),
    "failures in batches": Way(failing, resumed=True, executor="rounds", workers=4),
}


@pytest.fixture(scope="module")
def processes():
    with ProcessPoolExecutor(2, get_context("fork")) as pool:
        yield pool


@pytest.fixture
def rounds():
    return Rounds()


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    """Gives the serial run of a kind with no study, which is made once for each effect."""
    log, runs = tmp_path_factory.mktemp("serial") / "calls", {}

    def run(name, way):
        if (key := (name, way.effect, *way.options.items())) not in runs:
            objective = partial(evaluate, KINDS[name].model, way.effect, log)
            runs[key] = KINDS[name].run(objective, BUDGET, **way.options).plain()
        return runs[key]

    return run


@pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
@pytest.mark.parametrize("name", KINDS)
def test_the_four_promises(name, way, serial, request, tmp_path):
    kind, log, study = KINDS[name], tmp_path / "calls", tmp_path / "study.db"
    objective = partial(evaluate, kind.model, way.effect, log)
    options = way.options | ({"study": study} if way.study else {})
    if way.executor:
        options |= {"executor": request.getfixturevalue(way.executor), "workers": way.workers}
    unsuitable, cause = kind.unsuitable
    log.touch()

    assert_refused(kind, objective, log, options | unsuitable, cause)
    if way.resumed:
        kind.run(objective, INTERRUPTED_AT, **options)
        assert_refused(kind, objective, log, options | unsuitable, cause)
    allowed_from = 0
    if way.changed and isinstance(kind, Script):
        assert_refused(replace(kind, **kind.changed), objective, log, options, "individuals")
    elif way.changed:
        kind, allowed_from = replace(kind, **kind.changed), INTERRUPTED_AT
    answer = kind.run(objective, BUDGET, **options)

    assert_spent_well(kind, way, answer, log.read_text().splitlines(), allowed_from)
    # The smaller budget of the first part cannot reach a limit on cost, which then does not steer.
    if (way.workers or 1) == 1 and not allowed_from and not (way.resumed and name == "cost"):
        assert answer.plain() == serial(name, way)
    if isinstance(kind, Script):
        assert_fitnesses_were_measured(answer)
    assert_one_answer(kind, way, answer, study if way.study else None)


def assert_refused(kind, objective, log, options, cause):
    """What cannot work is refused before any evaluation."""
    before = log.read_text()
    with pytest.raises(sagrs.SagrsError, match=cause):
        kind.run(objective, BUDGET, **options)
    assert log.read_text() == before


def assert_spent_well(kind, way, answer, calls, allowed_from):
    """The budget is exact, and every setting is allowed and new."""
    assert len(calls) == len(answer.trials) == BUDGET
    assert all(trial.finished for trial in answer.trials)
    assert way.effect is failing or all(trial.state != "failed" for trial in answer.trials)
    assert way.options.get("noisy") or len(set(calls)) == BUDGET
    for trial in answer.trials[allowed_from:]:
        assert kind.allows(answer.settings[trial.number])


def assert_fitnesses_were_measured(answer):
    measured = {(text(answer.settings[t.number]), tuple(t.outputs.values())) for t in answer.trials}
    assert {
        (text(one), one.fitness.values) for one in answer.individuals + answer.hall_of_fame
    } <= measured


def assert_one_answer(kind, way, answer, study):
    """`result`, `show`, `predict`, the report and a hall of fame agree, within the limits."""
    result = answer.result or (study and sagrs.load_study(study).result())
    if not result:
        return
    best = answer.trials[result.best.number - 1]
    assert kind.allows(answer.settings[best.number]) and max(best.values) < PENALTY / 2
    assert way.effect is noisy or kind.meets_limits(best.outputs)
    if way.effect is not noisy:
        rivals = [
            t
            for t in answer.trials
            if t.state == "complete"
            and kind.meets_limits(t.outputs)
            and kind.allows(answer.settings[t.number])
        ]
        assert not any(
            t.values != best.values and all(map(operator.le, t.values, best.values)) for t in rivals
        )
    if isinstance(kind, Script):
        front = {text(answer.settings[t.number]) for t in result.front}
        assert set(map(text, answer.hall_of_fame)) == front
    if study:
        shown = command("show", study)
        assert shown["best"]["trial"] == best.number
        assert [t["trial"] for t in shown["front"]] == [t.number for t in result.front]
        [predicted] = command("predict", study)
        assert predicted["x"] == shown["x"]
    # Only the report's summary, since its charts would take ten times as long as all the rest.
    page = study_page.render("", study_page._summary(study_page.Readings(result), False)).decode()
    assert re.search(r"trial</dt><dd>(\d+)<", page)[1] == str(best.number)


def command(*words):
    ended = CliRunner().invoke(main, [*map(str, words), "--json"], catch_exceptions=False)
    assert ended.exit_code == 0, ended.output
    return json.loads(ended.stdout)

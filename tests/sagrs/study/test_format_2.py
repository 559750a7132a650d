"""The dumps are of runs of release 0.2.0 that were killed during a trial. Never make them anew."""

import json
import operator
import random
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from deap import base, creator, gp, tools

import sagrs
from sagrs.algorithms import eaSurrogate

DUMPS = Path(__file__).with_name("format_2")
TIMES = np.linspace(0, 3, 6)


def beam(x):
    return {"mass": x["width"] * x["depth"], "sag": 1 / x["depth"] ** 2, "ratio": x["width"] - 1}


def decay(x):
    return x[0] * np.exp(-x[1] * TIMES) - 2 * np.exp(-0.7 * TIMES)


def train(x):
    for step in range(1, 9):
        yield (x[0] - 0.3) ** 2 + 1 / step


def size_error(tree):
    return (abs(len(tree) - 9) + tree.height / 10,)


def trees(**options):
    primitives = gp.PrimitiveSet("main", 1)
    primitives.addPrimitive(operator.add, 2)
    primitives.addPrimitive(operator.neg, 1)
    primitives.addTerminal(1)
    primitives.renameArguments(ARG0="x")
    if not hasattr(creator, "StoredTree"):
        creator.create("StoredFitness", base.Fitness, weights=(-1.0,))
        creator.create("StoredTree", gp.PrimitiveTree, fitness=creator.StoredFitness)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", size_error)
    toolbox.register("select", tools.selTournament, tournsize=2)
    toolbox.register("mate", gp.cxOnePoint)
    toolbox.register(
        "mutate", gp.mutUniform, expr=partial(gp.genFull, min_=0, max_=1), pset=primitives
    )
    random.seed(1)
    population = [creator.StoredTree(gp.genHalfAndHalf(primitives, 1, 3)) for _ in range(8)]
    eaSurrogate(population, toolbox, verbose=False, **options)


def shifted(shift):
    return lambda x: (x[0] - shift) ** 2 + x[1] ** 2


RUNS = {
    "constrained_front": partial(
        sagrs.minimize,
        beam,
        {"width": (0.5, 2), "depth": (0.5, 3)},
        objectives={"mass": "min", "sag": "min"},
        constraints="ratio >= 0",
    ),
    "calibration": partial(sagrs.least_squares, decay, [(0, 5), (0, 2)]),
    "stopped": partial(sagrs.minimize, train, [(0, 1)]),
    "trees": trees,
    "lambda": partial(sagrs.minimize, shifted(0.3), [(-1, 1)] * 2),
}


def restore(name, folder):
    with closing(sqlite3.connect(path := folder / f"{name}.db")) as database:
        database.executescript((DUMPS / f"{name}.sql").read_text(encoding="utf-8"))
        rows = database.execute("SELECT x, state, outputs, curve FROM trials ORDER BY trial")
        return path, rows.fetchall()


@pytest.mark.parametrize("name", RUNS)
def test_a_study_opens_whole(tmp_path, name):
    path, rows = restore(name, tmp_path)
    content, study = path.read_bytes(), sagrs.load_study(path)
    for trial, (x, state, outputs, curve) in zip(study.trials, rows, strict=True):
        assert (study.space.plain(trial.x), trial.state) == (json.loads(x), state)
        np.testing.assert_equal(dict(trial.outputs), json.loads(outputs or "{}"))
        assert list(trial.curve) == json.loads(curve or "[]")
    assert study.result().best.feasible
    assert (name == "stopped") == any(trial.state == "stopped" for trial in study.trials)
    assert path.read_bytes() == content


@pytest.mark.parametrize("name", RUNS)
def test_a_run_that_was_cut_short_goes_on(tmp_path, name):
    path, _ = restore(name, tmp_path)
    before = sagrs.load_study(path)
    (*done, interrupted), front, roles = before.trials, before.front, before.outputs
    RUNS[name](budget=len(done) + 5, study=path)
    after = sagrs.load_study(path)
    assert after.trials[: len(done)] == done
    assert after.space.key(after.trials[len(done)].x) == after.space.key(interrupted.x)
    assert [t.state in ("complete", "stopped") for t in after.trials[len(done) :]] == [True] * 5
    assert after.outputs == roles
    assert not any(trial.outdated for trial in after.trials)
    for earlier in front:
        assert any(np.less_equal(trial.values, earlier.values).all() for trial in after.front)

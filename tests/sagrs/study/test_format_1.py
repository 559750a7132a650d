"""The dumps stand for the studies that users have. Never make them anew."""

import json
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

import sagrs
from sagrs import Choice, Integer, Outcome, Real, load_study

DUMPS = Path(__file__).with_name("format_1")
NAMES = sorted(dump.stem for dump in DUMPS.iterdir())


@pytest.fixture
def old(tmp_path):
    def restore(name):
        with closing(sqlite3.connect(path := tmp_path / f"{name}.db")) as database:
            database.executescript((DUMPS / f"{name}.sql").read_text(encoding="utf-8"))
        return path

    return restore


def query(path, text):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(text).fetchall()


def everything(study):
    versions = [version for trial in study.trials for version in study.versions(trial)]
    details = [(v.predicted, v.origin, v.note, v.seconds, v.error, v.time) for v in versions]
    return versions, details, study.identity, study.seed, study.problem, study.maximize


@pytest.mark.parametrize("name", NAMES)
def test_reading_changes_nothing_and_migrating_loses_nothing(old, name, monkeypatch):
    path = old(name)
    rows = query(path, "SELECT x, state, value, predicted, constraints FROM trials ORDER BY trial")
    content, connect = path.read_bytes(), sqlite3.connect
    with monkeypatch.context() as patch:  # file modes would not bind root
        patch.setattr(
            sqlite3, "connect", lambda name, **k: connect(name.split("?")[0] + "?mode=ro", **k)
        )
        reader = load_study(path)
        before, best = everything(reader), reader.result().best
        for trial, (x, *facts, limits) in zip(reader.trials, rows, strict=True):
            assert reader.space.plain(trial.x) == json.loads(x)
            assert [trial.state, trial.value, trial.predicted] == facts
            np.testing.assert_equal(trial.constraints, list(map(float, json.loads(limits or "[]"))))
    assert path.read_bytes() == content

    load_study(path).release([])
    assert query(path, "PRAGMA user_version") == [(2,)]
    assert everything(load_study(path)) == everything(reader) == before
    assert load_study(path).result().best == best
    assert query(path, "SELECT value FROM trials ORDER BY trial") == [(row[2],) for row in rows]


def test_a_kill_during_the_migration_leaves_format_1(old):
    path = old("by_hand")
    before = everything(load_study(path))
    code = (
        "import os, sys, sagrs, sagrs.study.schema as s\n"
        "def die(db): db.execute('PRAGMA cache_size = 1'); "
        "db.execute('CREATE TABLE spill AS SELECT zeroblob(1e6)'); os._exit(9)\n"
        "s._finish = die; sagrs.load_study(sys.argv[1]).tell(7, 1)"
    )
    assert subprocess.run([sys.executable, "-c", code, path]).returncode == 9
    assert Path(f"{path}-journal").exists()
    assert everything(load_study(path)) == before
    assert query(path, "PRAGMA user_version") == [(1,)]
    assert load_study(path).tell(7, 1).value == 1


def mixed(x):
    return Outcome(x["x"] + x["n"] + "abc".index(x["kind"]), [1 - x["x"], x["n"] - 4])


@pytest.mark.parametrize(
    ("name", "function", "space"),
    [
        ("default", lambda x: ((x - 0.3) ** 2).sum() + np.sin(3 * x[0]), [(-1, 2)] * 2),
        ("noisy", lambda x: (x[0] - 0.3) ** 2, [(-1, 2)]),
        (
            "constrained_mixed",
            mixed,
            {"x": Real(0, 2), "n": Integer(1, 5), "kind": Choice([*"abc"])},
        ),
    ],
)
def test_a_run_that_was_cut_short_goes_on(old, name, function, space):
    path = old(name)
    *done, interrupted = (before := load_study(path)).trials
    result = sagrs.minimize(function, space, budget=len(done) + 6, study=path)
    assert result.history[: len(done)] == done
    assert result.space.key(result.history[len(done)].x) == result.space.key(interrupted.x)
    assert [trial.state for trial in result.history[len(done) :]] == ["complete"] * 6
    assert result.space.rules == before.space.rules
    assert result.fun_is == ("predicted" if name == "noisy" else "measured")


def test_a_study_by_hand_goes_on(old):
    study = load_study(old("by_hand"))
    assert [version.value for version in study.versions(1)] == [5.24, 52.4]
    assert [trial.number for trial in study.pending] == [7, 9, 10]
    assert study.tell(9, {"value": 70, "cost": 3}) == study.best
    assert [trial.number for trial in study.ask(2)] == [11, 12]


def test_every_kind_of_variable_and_trial_opens(old):
    optimizer = load_study(old("every_kind"))
    assert (optimizer.problem, optimizer.maximize, optimizer.seed) == ("yield", True, 7)
    states = [trial.state for trial in optimizer.trials]
    assert states == ["complete", "failed", "retracted", "pending", "pending", "complete"]
    assert [version.value for version in optimizer.versions(1)] == [0.052, 5.2]
    assert optimizer.best.asked["heat"] == 30.3
    assert optimizer.best.x == {
        "heat": 30.4,
        "rate": 0.01,
        "hours": 2,
        "solvent": None,
        "vessel": "glass",
        "blend": {"a": 0.25, "b": 0.75},
        "pump": {"name": "p", "flow": 1},
    }
    assert optimizer.space.variables["heat"].high == 90
    assert [optimizer.ask()[0].number for _ in range(2)] == [5, 7]

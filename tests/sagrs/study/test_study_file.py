import os
import runpy
import shutil
import signal
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from sagrs import Choice, InputError, Optimizer, Real, StudyError, load_study

BOX = [(-1, 2)] * 2
BENCHMARKS = Path(__file__).parents[3] / "examples" / "benchmarks"
needs_fork = pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


def run(optimizer, count):
    for _ in range(count):
        [trial] = optimizer.ask()
        optimizer.tell(trial, (trial.x**2).sum())
    return [(trial.x.tolist(), trial.value, trial.predicted) for trial in optimizer.trials]


def execute(path, script):
    with closing(sqlite3.connect(path)) as database:
        database.executescript(script)


@pytest.mark.parametrize("options", [{}, {"preset": "paper", "generations": 2, "pool_size": 10}])
def test_a_study_opened_anew_for_each_trial_matches_one_in_memory(path, options):
    seed = Optimizer(BOX, study=path, **options).seed
    for _ in range(16):
        trials = run(load_study(path), 1)
    assert trials == run(Optimizer(BOX, seed=seed, **options), 16)


@needs_fork
def test_a_study_that_is_killed_again_and_again_ends_like_an_unbroken_one():
    script = [sys.executable, BENCHMARKS / "study_safety.py", "--kills", "8", "--each", "5"]
    killed, shared = subprocess.check_output(script, text=True).splitlines()
    assert killed.endswith(": 24 of 24 match")
    assert not killed.startswith("0 kills")
    assert shared == "8 processes telling 5 results each: 40 were kept"


def test_the_large_study_of_the_benchmark_opens_and_asks(path):
    runpy.run_path(BENCHMARKS / "study_cost.py")["make_large_study"](path, 500)
    optimizer = load_study(path)
    assert optimizer.nfev == 500
    assert optimizer.ask()[0].number == 501


def test_only_the_trials_of_a_dead_run_are_offered_again(path):
    code = (
        "import sagrs, sys; o = sagrs.load_study(sys.argv[1]); "
        "o.ask(); o.ask(claim=True); print(flush=True); input()"
    )
    optimizer = Optimizer(BOX, study=path)
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=-1, stdout=-1) as process:
        process.stdout.readline()
        assert optimizer.ask(claim=True)[0].number == 3
        process.kill()
    assert [optimizer.ask()[0].number for _ in range(2)] == [2, 4]
    optimizer.close()
    with load_study(path) as other:
        assert [trial.number for trial in other.ask(5, claim=True)] == [3]
    assert [file.name for file in path.parent.iterdir()] == ["study.db"]


def test_the_one_file_is_the_whole_study(path, tmp_path):
    optimizer = Optimizer(BOX, study=path)
    trials = run(optimizer, 2)
    optimizer.ask(claim=True)
    copy = load_study(shutil.copy(path, tmp_path / "copy.db"))
    assert run(copy, 1)[:2] == trials
    assert copy.nfev == 3


def test_a_running_process_follows_new_bounds_and_keeps_its_own_objects(path):
    rule = lambda x: x["x"] != 1  # noqa: E731
    running = Optimizer({"f": Choice([min, max]), "x": (0, 1)}, rules=rule, study=path)
    Optimizer({"f": Choice([min, max]), "x": (5, 6)}, rules=rule, study=path)
    x = running.ask()[0].x
    assert x["f"] in (min, max)
    assert x["x"] >= 5


def test_a_study_with_a_python_rule_can_be_told_without_it_but_not_asked(path):
    Optimizer(BOX, rules=lambda x: x[0] < x[1], study=path).ask()
    assert load_study(path).tell(1, 2.0).state == "complete"
    with pytest.raises(StudyError, match="rules written in Python"):
        load_study(path).ask()


def test_a_study_never_names_code_to_run(path):
    Optimizer(BOX, study=path)
    execute(path, """UPDATE search SET options = '{"surrogate": "no_such_module:Model"}'""")
    with pytest.raises(StudyError, match="Give surrogate again"):
        load_study(path).ask()
    assert len(load_study(path, surrogate="rbf").ask()) == 1


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"space": {"a": (0, 1), "b": (0, 1)}}, "its variables are a, not a, b"),
        ({"space": {"a": Choice(["low", "high"])}}, "'a' is a range, not a choice"),
        ({"maximize": True}, "it minimises"),
        ({"problem": "rastrigin"}, "about 'ackley', not 'rastrigin'"),
    ],
)
def test_another_problem_is_refused_and_changes_nothing(path, change, cause):
    arguments = {"space": {"a": Real(0, 1)}, "problem": "ackley", "study": path}
    Optimizer(**arguments).ask()
    before = path.read_bytes()
    with pytest.raises(StudyError, match=cause):
        Optimizer(**arguments | change)
    assert path.read_bytes() == before


@pytest.mark.parametrize(
    "content", [None, b"x", b"a,b\n1,2\n" * 100], ids=["sqlite", "byte", "csv"]
)
def test_a_file_that_is_not_a_study_is_left_as_it_is(path, content):
    path.write_bytes(content) if content else execute(path, "CREATE TABLE trials (x)")
    before = path.read_bytes()
    with pytest.raises(StudyError, match="is not a sagrs study"):
        Optimizer(BOX, study=path)
    assert path.read_bytes() == before


def test_a_refused_start_leaves_no_file(path):
    with pytest.raises(InputError, match="surogate"):
        Optimizer(BOX, study=path, surogate="rbf")
    with pytest.raises(StudyError, match="there is no study"):
        load_study(path)
    assert not path.exists()


def test_a_newer_format_and_a_deleted_file_are_explained(path):
    optimizer = Optimizer(BOX, study=path)
    execute(path, "PRAGMA user_version = 3")
    with pytest.raises(StudyError, match="format 3, which needs a newer sagrs"):
        load_study(path)
    path.unlink()
    with pytest.raises(StudyError, match="moved or deleted"):
        optimizer.ask()


def test_a_full_disk_names_the_unsaved_result_and_loses_no_other(path, monkeypatch):
    optimizer = Optimizer(BOX, study=path)
    trials, [trial] = run(optimizer, 2), optimizer.ask()
    connect = sqlite3.connect

    def with_no_room(*arguments, **keywords):
        database = connect(*arguments, **keywords)
        database.execute("PRAGMA max_page_count = 1")  # which means: no more than it has
        return database

    with monkeypatch.context() as patch:
        patch.setattr(sqlite3, "connect", with_no_room)
        with pytest.raises(StudyError, match=r"disk is full\. Not saved: trial 3 gave 1\.25"):
            optimizer.tell(trial, 1.25, note="long " * 5000)
    assert [pending.number for pending in optimizer.pending] == [3]
    optimizer.tell(trial, 1.25)
    assert run(load_study(path), 0) == [*trials, (trial.x.tolist(), 1.25, trial.predicted)]


def test_a_study_can_be_read_without_its_plugin(path):
    best = min(value for _, value, _ in run(Optimizer(BOX, study=path, surrogate="rbf"), 7))
    execute(path, """UPDATE search SET options = '{"surrogate": "uninstalled"}'""")
    assert load_study(path).result().fun == best
    with pytest.raises(InputError, match="uninstalled"):
        load_study(path).ask()


@pytest.mark.parametrize(
    "lock", ["BEGIN IMMEDIATE", "BEGIN EXCLUSIVE", "BEGIN; SELECT * FROM search"]
)
def test_a_wait_for_a_lock_can_be_interrupted_and_ends_with_the_lock(path, lock, monkeypatch):
    def once_it_waits(action):
        monkeypatch.setattr("sagrs.study.file.logger.warning", lambda *_: action())

    monkeypatch.setattr("sagrs.study.file.ANNOUNCED_WAIT", 0)
    optimizer = Optimizer(BOX, study=path)
    optimizer.ask()
    with closing(sqlite3.connect(path)) as other:
        other.executescript(lock)
        once_it_waits(lambda: signal.raise_signal(signal.SIGINT))
        with pytest.raises(KeyboardInterrupt):
            optimizer.tell(1, 4)
        once_it_waits(other.rollback)
        optimizer.tell(1, 5)
    assert load_study(path).best.value == 5


@pytest.mark.parametrize("name", ["", 3, "sqlite:///study.db"])
def test_what_is_no_files_name_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="name of a file"):
        Optimizer(BOX, study=name)


def test_islands_take_the_place_of_a_stored_surrogate_and_back(path):
    Optimizer(BOX, study=path, surrogate="rbf")
    assert load_study(path, islands="gp+rbf").ask()
    assert load_study(path, surrogate="rbf").ask()

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import PureWindowsPath

import pytest
from sklearn.linear_model import BayesianRidge

from sagrs import Fixed, InputError, Optimizer, Outcome, Real, Space, StudyError, load_study
from sagrs.study.file import sqlite_uri

SPACE = {"a": (0, 1), "b": (0, 1)}


@pytest.fixture
def path(tmp_path):
    return tmp_path / "study.db"


def answer(optimizer, count, function=lambda x: -x["a"] - x["b"]):
    for trial in optimizer.ask(count):
        optimizer.tell(trial, function(trial.x))
    return optimizer


@pytest.mark.parametrize(
    ("space", "rules", "in_force"),
    [
        (SPACE, None, {"a < b", "a + b <= 1"}),
        (Space(SPACE, "a < b"), None, {"a < b", "a + b <= 1"}),
        (Space(SPACE, "a < b / 2"), None, {"a < b / 2", "a + b <= 1"}),
        (Space(SPACE, "a < b"), [], {"a < b"}),
        (SPACE, "b < 0.5", {"b < 0.5"}),
    ],
)
def test_rules_stay_in_force_until_others_are_given(path, caplog, space, rules, in_force):
    Optimizer(Space(SPACE, "a < b"), rules="a + b <= 1", study=path)
    assert set(Optimizer(space, rules=rules, study=path).space.rules) == in_force
    assert set(load_study(path).space.rules) == in_force
    for dropped in {"a < b", "a + b <= 1"} - in_force:
        assert dropped in caplog.text.partition("No longer in force")[2]


def test_wider_bounds_keep_the_rules():
    optimizer = Optimizer(SPACE, rules=["a + b <= 1", lambda x: x["a"] < x["b"]])
    optimizer.change_space({"a": (0, 9), "b": (0, 9)})
    assert all(x["a"] < x["b"] <= 1 - x["a"] for x in [t.x for t in optimizer.ask(5)])


def test_a_rule_in_python_is_asked_for_until_it_is_given_or_given_up(path):
    Optimizer(SPACE, rules=lambda x: x["a"] < x["b"], study=path)
    for _ in range(2):
        with pytest.raises(StudyError, match=r"rules written in Python \(<lambda>\)"):
            Optimizer(SPACE, study=path).ask()
    assert Optimizer(SPACE, rules=[], study=path).ask()


def test_islands_are_remembered_and_an_object_is_asked_for(path):
    answer(Optimizer(SPACE, islands=["rbf", "polynomial"], study=path), 2)
    answer(Optimizer(SPACE, study=path), 1)
    with closing(sqlite3.connect(path)) as database:
        [[options]] = database.execute("SELECT options FROM search")
    assert '"islands": ["rbf", "polynomial"]' in options
    Optimizer(SPACE, surrogate=BayesianRidge(), study=path)
    for _ in range(2):
        with pytest.raises(StudyError, match=r"BayesianRidge.*Give surrogate again"):
            Optimizer(SPACE, study=path).ask()
    assert load_study(path).result().nfev == 3


def test_another_name_needs_saying_once_and_an_edit_is_announced(path, caplog):
    answer(Optimizer(SPACE, problem="drag", fingerprint="1", study=path), 3)
    with pytest.raises(StudyError, match=r"about 'drag', not 'price'.*--same-problem"):
        Optimizer(SPACE, problem="price", study=path)
    Optimizer(SPACE, problem="air", fingerprint="1", same_problem=True, study=path)
    assert not caplog.text
    answer(Optimizer(SPACE, problem="air", fingerprint="2", study=path), 2)
    assert "code or data has changed" in caplog.text
    assert [trial.origin for trial in load_study(path).trials[3:]] == ["edit check"]


def test_roles_change_among_the_outputs_that_were_recorded(path, caplog):
    def measure(x):
        return {"drag": x["a"], "stress": x["a"] - 0.5, "lift": x["b"]}

    first = Optimizer(SPACE, objectives={"drag": "max"}, constraints="stress", study=path, seed=1)
    results = [trial.outputs for trial in answer(first, 8, measure).trials]
    assert first.best.value == max(r["drag"] for r in results if r["stress"] <= 0)
    with pytest.raises(StudyError, match=r"none of its results has 'heat'.*--same-problem"):
        load_study(path, constraints="heat")
    assert load_study(path, constraints=[]).best.value == max(r["drag"] for r in results)
    assert "No longer in force: stress <= 0" in caplog.text

    load_study(path, objectives={"drag": "max", "lift": "max"})
    undominated = [
        r
        for r in results
        if not any(o["drag"] > r["drag"] and o["lift"] > r["lift"] for o in results)
    ]
    assert [t.outputs for t in first.front] == sorted(undominated, key=lambda r: -r["drag"])
    assert len(first.ask(2)) == 2


def test_results_that_lack_a_new_objective_are_no_failures_and_can_be_completed(path, caplog):
    answer(Optimizer(SPACE, study=path), 3).tell(3, {"cost": "not yet"})
    study = load_study(path, objectives={"value": "min", "cost": "min"})
    assert "Until 'cost' is told for trials 1 to 3" in caplog.text
    assert [trial.state for trial in study.trials] == ["complete"] * 3
    assert study.result().message == "no result has value and cost"
    assert study.tell(2, {"cost": 4}) == study.best


def test_a_failure_that_is_retried_leaves_the_count_and_takes_a_new_result(path):
    optimizer = answer(Optimizer(SPACE, study=path, budget=3), 3, lambda x: None)
    optimizer.add({"a": 0, "b": 0}, None)
    assert [trial.number for trial in optimizer.retry()] == [1, 2, 3]
    assert optimizer.nfev == 0
    assert [t.state for t in answer(optimizer, 3).trials] == ["complete"] * 3 + ["failed"]
    assert [version.state for version in optimizer.versions(1)] == ["failed", "complete"]
    with pytest.raises(StudyError, match="trial 1 has not failed"):
        optimizer.retry([1])


@pytest.mark.parametrize("mishap", ["older copy", "diverged copy", "another study", "deleted"])
def test_a_lost_study_is_not_written_to_and_its_results_are_rescued(path, tmp_path, mishap):
    optimizer = answer(Optimizer(SPACE, study=path), 2)
    copy = shutil.copy(path, tmp_path / "copy")
    answer(optimizer, 3).amend(1, 7)
    [running], known = optimizer.ask(), optimizer.trials
    if mishap == "diverged copy":
        answer(load_study(copy), 9)
    if mishap == "another study":
        copy = answer(Optimizer(SPACE, study=tmp_path / "other.db"), 9).path
    path.unlink() if mishap == "deleted" else shutil.copy(copy, path)
    content = path.exists() and path.read_bytes()

    with pytest.raises(StudyError, match=r"(replaced|deleted).*Not saved: trial 6 gave 0\.5"):
        optimizer.tell(running, 0.5)
    assert content == (path.exists() and path.read_bytes())
    rescued = optimizer.rescue()
    told = optimizer.tell(running, 0.5)
    assert load_study(rescued).trials == [*known[:-1], told]
    assert len(load_study(rescued).versions(1)) == 2


def test_with_no_room_anywhere_the_results_stay_in_memory(tmp_path, monkeypatch):
    optimizer = answer(Optimizer(SPACE, study=tmp_path / "gone/study.db"), 2)
    shutil.rmtree(tmp_path / "gone")
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path / "gone too"))
    assert optimizer.rescue() is None
    assert answer(optimizer, 1).result().nfev == 3


def test_results_that_were_gathered_in_memory_still_reach_a_file(path):
    optimizer = answer(Optimizer(SPACE, study=path), 2)
    assert optimizer.rescue(in_memory=True) is None
    assert load_study(answer(optimizer, 1).rescue()).nfev == 3


def test_a_file_with_a_gap_opens_and_goes_on(path):
    answer(Optimizer(SPACE, study=path), 6)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute("DELETE FROM history WHERE trial IN (3, 4)")
    study = answer(load_study(path), 1)
    study.add({"a": 0, "b": 0}, 1)
    assert [trial.number for trial in study.result().history] == [1, 2, 5, 6, 7, 8]


def test_a_claim_outlives_a_copy_of_the_folder(tmp_path):
    optimizer = Optimizer(SPACE, study=tmp_path / "work/study.db")
    optimizer.ask(claim=True)
    shutil.copytree(tmp_path / "work", tmp_path / "backup")
    code = "import sagrs, sys; print(sagrs.load_study(sys.argv[1]).ask()[0].number)"
    assert int(subprocess.check_output([sys.executable, "-c", code, optimizer.path])) == 2
    assert load_study(tmp_path / "backup/study.db").ask()[0].number == 1


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_keep_its_dead_parents_claim(path):
    Optimizer(SPACE, study=path)
    code = (
        "import sagrs, sys, os; o = sagrs.load_study(sys.argv[1]); o.ask(claim=True)\n"
        "if not os.fork(): print(flush=True); sys.stdin.read()\n"
        "os._exit(0)"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=-1, stdout=-1) as parent:
        parent.stdout.readline()
        parent.wait()
        assert load_study(path).ask()[0].number == 1


def test_a_new_study_under_an_old_name_has_another_identity(path):
    identity = Optimizer(SPACE, study=path).identity
    assert Optimizer({"a": (0, 2), "b": (0, 1)}, study=path).identity == identity
    path.unlink()
    assert Optimizer(SPACE, study=path).identity != identity


def test_paths_are_spelt_as_sqlite_takes_them(tmp_path):
    assert sqlite_uri(PureWindowsPath(r"\\lab\share\a b.db")) == "file:////lab/share/a%20b.db"
    assert sqlite_uri(PureWindowsPath(r"C:\a.db")) == "file:///C:/a.db"
    Optimizer(SPACE, study=tmp_path / "ä #1 %20.db").ask()
    assert [file.name for file in tmp_path.iterdir()] == ["ä #1 %20.db"]


@pytest.mark.parametrize("load", [Fixed(5.0), Real(5, 5)])
def test_results_at_other_loads_teach_the_model_and_are_never_the_best(path, load):
    def cost(x):
        return (x["a"] - 0.7) ** 2 - x["load"] / 100

    optimizer = Optimizer({"a": (0, 1), "load": load}, study=path, seed=1)
    for x in [{"a": a / 5, "load": other} for a in range(6) for other in (1, 2, 10)]:
        optimizer.add(x, cost(x))
    assert optimizer.best is None
    means = optimizer.predict([{"a": a / 10} for a in range(11)]).mean
    assert means == pytest.approx([cost({"a": a / 10, "load": 5}) for a in range(11)], abs=0.04)
    study = answer(load_study(path), 2, cost)
    assert [trial.x["load"] for trial in study.trials[-2:]] == [5, 5]
    assert study.best.x == {"a": pytest.approx(0.7, abs=0.06), "load": 5}


def test_a_stopped_trial_keeps_its_curve_and_is_neither_failed_nor_best(path):
    optimizer = Optimizer(SPACE, study=path, maximize=True)
    first, second = optimizer.ask(2)
    optimizer.tell(first, Outcome(curve=[9, float("nan"), 10], stopped=True))
    assert optimizer.result().message == "no trial ran to its end"
    optimizer.tell(second, Outcome(2, curve=[1, 2]))
    study = load_study(path)
    stopped = study.trials[0]
    assert (stopped.state, stopped.value, stopped.curve[::2]) == ("stopped", None, (9, 10))
    assert (study.best.number, study.best.curve, study.nfev) == (2, (1, 2), 2)


def test_any_note_can_be_stored_and_a_misspelt_choice_is_refused(path):
    study = answer(Optimizer(SPACE, study=path), 2)
    assert study.amend(1, note="caf\udce9").note == "caf\\udce9"
    assert study.retract(2, note=None).note == ""
    with pytest.raises(InputError, match="did you mean 'wait'"):
        study.add({"a": 0, "b": 0}, 1, missing="waits")
    with pytest.raises(InputError, match="seconds must be a number"):
        study.add({"a": 0, "b": 0}, Outcome(1, seconds="long"))

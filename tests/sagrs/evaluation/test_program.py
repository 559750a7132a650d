import json
import os
import sys
from pathlib import Path

import psutil
import pytest

import sagrs
from sagrs.evaluation.command import Command

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")
RATE = {"rate": (0, 1)}


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def script(text):
    Path("simulate").write_text(f"#!/bin/sh\n{text}\n")
    Path("simulate").chmod(0o755)
    return "./simulate {rate}"


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_trial_has_a_folder_and_logs_and_each_run_a_fresh_study(caplog):
    program = sagrs.Program(script("echo grumble >&2; echo $1 > out.dat; cat out.dat"))
    first, second = (sagrs.minimize(program, RATE, budget=3) for _ in range(2))
    assert first.study != second.study
    assert first.study.name in caplog.text
    for trial in sagrs.load_study(first.study).trials:
        folder = first.study.with_suffix(".trials") / f"{trial.number:04}"
        assert trial.value == trial.x["rate"] == float((folder / "out.dat").read_text())
        assert json.loads((folder / "settings.json").read_text()) == trial.x
        assert (folder / "stderr.log").read_text() == "grumble\n"
    assert first.nfev == second.nfev == 3


def test_a_value_stays_one_argument_and_meets_no_shell():
    text = "a b; $(touch made) '{rate}'"
    program = sagrs.Program([script('printf %s "$2" > got; echo 1').split()[0], "{rate}", "{name}"])
    sagrs.minimize(program, {**RATE, "name": sagrs.Fixed(text)}, budget=1, study="s.db")
    assert Path("s.trials/0001/got").read_text() == text
    assert not list(Path().rglob("made"))


def test_a_time_limit_stops_the_children_too_and_keeps_the_output():
    detached = f"{sys.executable} -Sc 'import os, time; os.setsid(); time.sleep(600)'"
    command = script(
        f"[ $1 = 1.0 ] && echo 1 && exit\necho started\nsleep 600 & echo $! > pids\n"
        f"{detached} & echo $! >> pids\nwait"
    )
    starts = [{"rate": 0}, {"rate": 1}]
    result = sagrs.minimize(
        sagrs.Program(command), RATE, x0=starts, budget=2, trial_timeout=1, study="s.db"
    )
    assert "timeout" in result.history[0].error
    assert result.fun == 1
    assert Path("s.trials/0001/stdout.log").read_text() == "started\n"
    pids = Path("s.trials/0001/pids").read_text().split()
    assert [has_ended(int(pid)) for pid in pids] == [True, True]


def test_retries_are_bounded_and_keep_every_attempt():
    program = sagrs.Program(script("echo 0.5; echo no licence >&2; exit 3"), retries=2)
    with pytest.raises(sagrs.EvaluationError, match=r"exit status 3 \(no licence\)"):
        sagrs.minimize(program, RATE, budget=1, study="s.db")
    assert sorted(path.name for path in Path("s.trials").iterdir()) == ["0001", "0001.2", "0001.3"]


def test_a_retry_that_succeeds_is_one_trial():
    command = script("[ -e tried ] && echo 7 || { touch tried; kill -SEGV $$; }")
    result = sagrs.minimize(sagrs.Program(command, retries=5, in_place=True), RATE, budget=1)
    assert (result.fun, result.nfev) == (7, 1)
    assert Path("tried").exists()


def test_a_study_supplies_the_space_but_refuses_another_command():
    command = script("echo $1")
    sagrs.minimize(sagrs.Program(command), RATE, budget=1, study="s.db")
    assert sagrs.minimize(sagrs.Program(command), budget=2, study="s.db").nfev == 2
    changed = sagrs.Program(f"{command} --fine")
    with pytest.raises(sagrs.StudyError, match="--fine"):
        sagrs.minimize(changed, budget=3, study="s.db")
    assert sagrs.minimize(changed, budget=3, study="s.db", problem=None).nfev == 3


def test_output_that_needs_a_name_stops_the_run_at_once():
    program = sagrs.Program(script("echo drag = 1, lift = 2"), retries=2)
    with pytest.raises(sagrs.InputError, match="--value: lift, drag") as caught:
        sagrs.minimize(program, RATE, study="s.db")
    assert [trial.state for trial in caught.value.result.history] == ["pending"]
    assert [path.name for path in Path("s.trials").iterdir()] == ["0001"]


def test_a_study_refuses_another_value_of_the_same_command():
    command = script("echo drag = 1, lift = 2")
    sagrs.minimize(sagrs.Program(command, value="drag"), RATE, budget=1, study="s.db")
    with pytest.raises(sagrs.StudyError, match=r"drag from .* not .lift from"):
        sagrs.minimize(sagrs.Program(command, value="lift"), RATE, budget=2, study="s.db")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("./missing {rate}", "cannot find"),
        ("simulate {rate}", r"write \./simulate"),
        ("./simulate {rat}", "did you mean 'rate'"),
        ("./simulate {rate:.2f}", "step"),
        ("./simulate '{rate}", "quotation"),
        ("./simulate {rate} | tail -1", "no shell"),
        ("", "empty"),
    ],
)
def test_a_bad_command_is_refused_before_anything_is_made(command, cause):
    script("echo 1")
    with pytest.raises(sagrs.InputError, match=cause):
        sagrs.minimize(sagrs.Program(command), RATE)
    assert list(Path().iterdir()) == [Path("simulate")]


def test_a_variable_that_the_command_leaves_out_is_named(caplog):
    sagrs.minimize(sagrs.Program(script("echo 1")), {**RATE, "depth": (0, 1)}, budget=1)
    assert "never uses {depth}" in caplog.text


def test_placeholders():
    words = ["echo", "--a={a}", '{"b": {"c": {b}}}', "{{a}}", "${HOME}", "{print $1}", "{on}"]
    filled = Command(words).fill({"a": -1e-5, "b": 30.3, "on": True})
    assert filled[1:] == ["--a=-0.00001", '{"b": {"c": 30.3}}', "{a}", *words[4:6], "true"]


def test_files_are_found_from_the_trials_folder():
    for name in ("mesh.dat", "1"):
        Path(name).touch()
    Path("build").mkdir()
    anchored = Command("echo").anchored
    assert anchored("--mesh=mesh.dat") == f"--mesh={Path.cwd()}/mesh.dat"
    assert anchored("build/") == f"{Path.cwd()}/build/"
    for word in ("1", "build", "out.dat", "--mesh", "/bin/sh", "x" * 5000):
        assert anchored(word) == word

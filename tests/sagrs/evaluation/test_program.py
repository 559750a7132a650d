import json
import os
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path

import psutil
import pytest

import sagrs
from sagrs.evaluation import children
from sagrs.evaluation.command import Command, split
from sagrs.evaluation.inputs import Inputs, SharedOutput, unshared

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the programs are shell scripts")
RATE = {"rate": (0, 1)}
BOTH_ENDS = [{"rate": 0}, {"rate": 1}]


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


def test_a_time_limit_stops_the_children_too_and_keeps_the_output(monkeypatch):
    def guard_when_ready(pid, guard=children.Guard):  # the clock starts after this
        while not (has_ended(pid) or Path(f"s.trials/0001/{pid}.ready").exists()):
            time.sleep(0.01)
        return guard(pid)

    monkeypatch.setattr(children, "Guard", guard_when_ready)
    detached = f"{sys.executable} -Sc 'import os, time; os.setsid(); time.sleep(600)'"
    command = script(
        f"[ $1 = 1.0 ] && echo 1 && exit\necho started\nsleep 600 & echo $! > pids\n"
        f"{detached} & echo $! >> pids\ntouch $$.ready; wait"
    )
    starts = [{"rate": 0}, {"rate": 1}]
    result = sagrs.minimize(
        sagrs.Program(command), RATE, x0=starts, budget=2, trial_timeout=0.2, study="s.db"
    )
    assert "timeout" in result.history[0].error
    assert result.fun == 1
    assert Path("s.trials/0001/stdout.log").read_text() == "started\n"
    pids = Path("s.trials/0001/pids").read_text().split()
    deadline = time.monotonic() + 300  # a killed process must still be scheduled to end
    while [has_ended(int(pid)) for pid in pids] != [True, True]:
        assert time.monotonic() < deadline
        time.sleep(0.01)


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
    with pytest.raises(sagrs.InputError, match=r"(?s)drag = 1, lift = 2.*--min NAME") as caught:
        sagrs.minimize(program, RATE, study="s.db")
    assert [trial.state for trial in caught.value.result.history] == ["pending"]
    assert [path.name for path in Path("s.trials").iterdir()] == ["0001"]


@pytest.mark.parametrize(
    ("first", "second", "best"),
    [
        ({"value": "up"}, {"value": "down"}, 1),
        ({"value": "up", "constraints": "down"}, {"value": "up", "constraints": "up"}, 0),
    ],
)
def test_a_study_refuses_other_outputs_until_it_is_the_same_problem(first, second, best):
    command, options = script("echo up = $1, down = -$1"), {"budget": 2, "study": "s.db"}
    sagrs.minimize(sagrs.Program(command, **first), RATE, x0=BOTH_ENDS, **options)
    with pytest.raises(sagrs.StudyError, match=r"another problem.*same_problem=True"):
        sagrs.minimize(sagrs.Program(command, **second), **options)
    result = sagrs.minimize(sagrs.Program(command, **second), same_problem=True, **options)
    assert result.x == {"rate": best}


def test_a_value_keeps_its_direction_when_resumed():
    program = sagrs.Program(script("echo up = $1"), value="up")
    sagrs.minimize(program, RATE, x0=BOTH_ENDS, budget=2, study="s.db", maximize=True)
    assert sagrs.minimize(program, budget=3, study="s.db").fun == 1


def test_a_study_of_unnamed_results_goes_on_with_a_program_that_names_them():
    with sagrs.Optimizer(RATE, study="s.db", problem="drag from ./simulate '{rate}'") as earlier:
        earlier.add({"rate": 0.5}, sagrs.Outcome(0.5, [-0.5]))
    command = script("echo drag = $1, sag = -$1, heat = 3")
    for budget in (2, 3):
        program = sagrs.Program(command, value="drag", constraints=["sag"])
        result = sagrs.minimize(program, budget=budget, study="s.db")
    for trial in result.history:
        assert (trial.value, trial.constraints) == (trial.x["rate"], (-trial.x["rate"],))
    assert result.history[-1].outputs["heat"] == 3
    roles = {"objectives": {"drag": "min"}, "constraints": ["sag <= 0"]}
    assert sagrs.minimize(sagrs.Program(command), budget=4, study="s.db", **roles).nfev == 4
    for others in (["heat"], []):
        with pytest.raises(sagrs.StudyError, match="sag"):
            sagrs.minimize(sagrs.Program(command, value="drag", constraints=others), study="s.db")


def test_a_misspelt_name_stops_the_run_and_its_result_counts_later():
    command, options = script("echo drag = $1, lift = 2"), {"budget": 2, "study": "s.db"}
    with pytest.raises(sagrs.InputError, match="'drag'"):
        sagrs.minimize(sagrs.Program(command, value="darg"), RATE, **options)
    result = sagrs.minimize(sagrs.Program(command, value="drag"), **options)
    assert [trial.state for trial in result.history] == ["complete"] * 2
    assert len(list(Path("s.trials").iterdir())) == 2


def test_an_only_number_under_another_name_is_not_the_value():
    command = script("[ $1 = 1.0 ] && echo warnings: 0 || echo drag = 5")
    result = sagrs.minimize(sagrs.Program(command), RATE, x0=BOTH_ENDS, budget=2)
    assert [trial.value for trial in result.history] == [5, None]


@pytest.mark.parametrize("edited", ["simulate", "mesh.dat"])
def test_an_edited_script_or_input_is_announced(caplog, edited):
    program = sagrs.Program(f"{script('echo $1')} mesh.dat")
    for budget, text in enumerate(["echo $1", "echo $1", "echo -$1"], 1):
        assert "has changed" not in caplog.text
        Path(edited).write_text(f"#!/bin/sh\n{text}\n")
        result = sagrs.minimize(program, RATE, budget=budget, study="s.db")
    assert "has changed" in caplog.text
    assert [trial.outdated for trial in result.history] == [edited == "simulate"] * 2 + [False]


@pytest.mark.parametrize("word", ["out.txt", "./out.txt", "--to=results/out.txt", "to=out.txt"])
def test_trials_never_share_an_output_that_is_already_there(word):
    mine = Path(word.rpartition("=")[2])
    mine.parent.mkdir(exist_ok=True)
    mine.write_text("precious")
    command = script('echo $1 > "${2#*=}"; sleep 0.05; cat "${2#*=}"')
    with ThreadPoolExecutor(2) as executor:
        program = sagrs.Program(f"{command} {word}")
        result = sagrs.minimize(program, RATE, budget=4, executor=executor, study="s.db")
    assert mine.read_text() == "precious"
    for trial in result.history:
        assert trial.value == trial.x["rate"]
        assert float(Path(f"s.trials/{trial.number:04}", mine).read_text()) == trial.value


@pytest.mark.parametrize("in_place", [False, True])
def test_an_output_that_parallel_trials_must_share_is_refused_but_a_log_is_not(in_place):
    word = "out.txt" if in_place else Path("out.txt").absolute()
    with ThreadPoolExecutor(2) as executor:
        options = {"budget": 4, "executor": executor}
        program = sagrs.Program(f"{script('echo $1 >> $2; echo $1')} {word}", in_place=in_place)
        assert sagrs.minimize(program, RATE, **options).nfev == 4
        script("echo $1 > $2.$$; mv $2.$$ $2; echo $1")  # so that no trial finds it empty
        if in_place:
            Path("out.txt").unlink()
        with pytest.raises(sagrs.InputError, match=r"\{folder\}/out.txt") as caught:
            sagrs.minimize(program, RATE, **options)
    assert caught.value.result.nfev == 0


def test_a_shared_file_that_is_rewritten_within_one_tick_of_the_clock_is_noticed():
    (shared := Path("out.txt")).write_text("1")
    stamp = shared.stat().st_mtime_ns
    with pytest.raises(SharedOutput), unshared(["out.txt"], Path.cwd(), Path.cwd() / "trials"):
        shared.write_text("2")
        os.utime(shared, ns=(stamp, stamp))


@pytest.mark.parametrize("way", ["full", "above", "in place"])
def test_a_file_that_trials_rewrite_where_it_lies_is_kept(way, caplog):
    start = {"full": Path.cwd(), "above": Path("..", Path.cwd().name), "in place": Path()}[way]
    Path("out.txt").write_text("precious")
    Path("in.txt").write_text("only read")
    command = f"{script('echo $1 > $2; cat $2')} {start / 'out.txt'} {start / 'in.txt'}"
    sagrs.minimize(sagrs.Program(command, in_place=way == "in place"), RATE, budget=2, study="s.db")
    [kept] = Path("s.trials").glob("original-*/*")
    assert (kept.read_text(), str(kept) in caplog.text) == ("precious", True)


def test_a_file_that_trials_rewrite_in_a_folder_is_kept():
    Path("results").mkdir()
    Path("results/out.txt").write_text("precious")
    program = sagrs.Program(f"{script('echo $1 > $2/out.txt; echo $1')} results/")
    sagrs.minimize(program, RATE, budget=1, study="s.db")
    assert [path.read_text() for path in Path("s.trials").glob("original-*/*")] == ["precious"]


@pytest.mark.parametrize("label", ["", "Result"])
def test_a_first_trials_only_number_does_not_outlast_the_real_value(label):
    program = sagrs.Program(script(f"echo warnings: 0; [ $1 = 0.0 ] || echo {label} $1"))
    with pytest.raises(sagrs.InputError, match="Result 1") if label else nullcontext():
        sagrs.minimize(program, RATE, x0=BOTH_ENDS, budget=2, study="s.db")
    assert [t.value for t in sagrs.load_study("s.db").trials] == [None, None if label else 1]


def test_a_name_under_two_headings_stops_the_run_and_its_result_counts_later():
    command, options = script("echo val: loss = $1; echo train: loss = 7"), {"study": "s.db"}
    with pytest.raises(sagrs.InputError, match="'val: loss' or 'train: loss'"):
        sagrs.minimize(sagrs.Program(command, value="loss"), RATE, **options)
    result = sagrs.minimize(sagrs.Program(command, value="val: loss"), budget=2, **options)
    assert [t.value for t in result.history] == [t.x["rate"] for t in result.history]


def test_an_option_stays_its_own_text_and_can_still_be_opened():
    Path("fine").write_text("7")
    Path("fine").chmod(0o755)
    script('printf %s "$1" > got; cat $1')
    program = sagrs.Program("./simulate {mesh}")
    result = sagrs.minimize(program, {"mesh": sagrs.Choice(["fine"])}, budget=1, study="s.db")
    assert (result.fun, Path("s.trials/0001/got").read_text()) == (7, "fine")
    assert not Path("s.trials/0001/fine").exists()  # a copy that was only read


def test_a_new_study_does_not_take_over_an_old_ones_folders():
    program = sagrs.Program(script("echo $1"))
    old = sagrs.minimize(program, RATE, budget=2, study="s.db")
    Path("s.db").unlink()
    sagrs.minimize(program, RATE, budget=1, study="s.db")
    new = sagrs.minimize(program, RATE, budget=2, study="s.db")
    for result, root in ((old, "s.trials"), (new, "s.2.trials")):
        printed = [float(log.read_text()) for log in sorted(Path(root).glob("*/stdout.log"))]
        assert printed == [trial.value for trial in result.history]


def test_a_study_knows_its_unmarked_folder_by_the_settings():
    program = sagrs.Program(script("echo $1"))
    sagrs.minimize(program, RATE, budget=1, study="s.db")
    Path("s.trials/0001/.study").unlink()
    sagrs.minimize(program, budget=2, study="s.db")
    assert Path("s.trials/0002").exists()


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


def test_a_variable_that_does_not_apply_is_left_out_with_its_option():
    command = Command("echo --degree {degree} --rate {rate} --order={degree} d{degree} -- {degree}")
    assert command.fill({"rate": 1})[1:] == ["--rate", "1", "d", "--"]


def test_a_windows_path_keeps_its_backslashes():
    words = split(r'C:\sim\run.exe "C:\My Files\a.msh" {rate}', windows=True)
    assert words == [r"C:\sim\run.exe", r"C:\My Files\a.msh", "{rate}"]


def test_files_are_found_from_the_trials_folder():
    for name in ("mesh.dat", "1", "model.py"):
        Path(name).write_text(name)
    Path("build").mkdir()
    Path("trial").mkdir()
    provide = Inputs(Path.cwd(), Path("trial")).provide
    assert provide("model.py", typed=True) == f"{Path.cwd()}/model.py"
    assert provide("--in=build/", typed=True) == f"--in={Path.cwd()}/build/"
    for word in ("--mesh=mesh.dat", "1", "build", "out.dat", "--mesh", "/bin/sh", "x" * 5000):
        assert provide(word, typed=True) == word
    assert [path.read_text() for path in Path("trial").iterdir()] == ["mesh.dat"]

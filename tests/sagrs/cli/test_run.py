import json
import os
import re
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import COMMANDS, main

SAGRS = [sys.executable, "-m", "sagrs"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs signals and a terminal")


@pytest.fixture(autouse=True)
def in_a_fresh_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("mine.py").write_text(
        "def total(x):\n    print('chatter')\n    return sum(x)\n"
        "def named(x):\n    return x['a']\n"
        "def broken(x):\n    return x.missing\n"
        "def both(x):\n    return {'cost': x[0], 'yield': min(x[0], 0.5)}\n"
        "def waits(x):\n    import os\n"
        "    os.system('sleep 600 & echo $! > new; mv new pid; wait')\n"
        "def quits(x):\n    raise SystemExit(0)\n"
    )


def run(line):
    return CliRunner().invoke(main, f"run {line}", catch_exceptions=False)


def eventually(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def guards(process):
    """Those of its children that will stop a program or a worker if it is killed."""
    found = []
    for child in psutil.Process(process.pid).children():
        with suppress(psutil.NoSuchProcess):
            found += [child] * ("GUARD_SCRIPT" in " ".join(child.cmdline()))
    return found


def test_help_lists_every_command_and_loads_no_numpy():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", *SAGRS[1:], "--help"], capture_output=True, text=True
    )
    assert all(f"  {name} " in done.stdout for name in COMMANDS)
    assert "click" in done.stderr
    assert "numpy" not in done.stderr


def test_json_is_the_result_that_python_gives():
    printed = json.loads(
        run("--objective ackley --surrogate rbf --budget 25 --seed 1 --json").stdout
    )
    result = sagrs.minimize("ackley", surrogate="rbf", budget=25, seed=1)
    assert [printed[key] for key in ("x", "fun", "nfev")] == [result.x.tolist(), result.fun, 25]


def test_the_papers_settings_and_figures():
    paper = "--preset paper --rate 2 --no-reset --suggestions 3 --pool 10"
    done = run(f"--objective ackley {paper} --budget 19 --seed 1")
    for text in ("best value", "budget of 19", "rank correlation", "of suggestions"):
        assert text in done.stdout
    done = run(f"--objective ackley {paper} --budget 19 --seed 1 --json")
    assert len(json.loads(done.stdout)["accepted_shares"]) == 3


@pytest.mark.parametrize(
    ("bounds", "corner"),
    [
        ("--bounds -1:2", [2, 2]),
        ("--bounds -1,2 --dim 3", [2, 2, 2]),
        ("--bounds=-1..2 --dim 1", [2]),
        ("--bounds -1:2 --bounds 0:1e1", [2, 10]),
        ("--bounds '[(-1, 2), (0, 10)]'", [2, 10]),
    ],
)
def test_a_users_function_with_bounds(bounds, corner):
    start = ",".join(map(str, corner))
    done = run(f"--objective mine.py:total {bounds} --maximize --x0 {start} --budget 3 --json")
    assert json.loads(done.stdout)["x"] == corner
    assert "chatter" in done.stderr


def test_named_variables():
    Path("space.toml").write_text('a = { low = 0, high = 1 }\nb = { options = ["p", "q"] }')
    done = run("--objective mine.py:named --space space.toml --x0 a=0,b=q --budget 3 --json")
    assert json.loads(done.stdout)["x"] == {"a": 0, "b": "q"}


@pytest.mark.parametrize(
    "bounds", ["a=0:1,b2=-3:4", "'a=0,1 b2=(-3, 4)'", "a=0:1 --bounds b2=-3:4"]
)
def test_named_bounds(bounds):
    done = run(f"--objective mine.py:named --bounds {bounds} --x0 a=0,b2=-3 --budget 1 --json")
    assert json.loads(done.stdout)["x"] == {"a": 0, "b2": -3}


def test_a_start_is_read_as_the_space_spells_it():
    Path("space.toml").write_text('a = { options = ["1", "2"] }\nb = { parts = ["p", "q"] }')
    done = run("--space space.toml --x0 a=2,b.p=0.3,b.q=0.7 --budget 1 --json -- echo {a}")
    assert json.loads(done.stdout)["x"] == {"a": "2", "b": {"p": 0.3, "q": 0.7}}


def test_a_front_is_printed():
    line = "--objective mine.py:both --bounds 0:1 --dim 1 --min cost --max yield --budget 3"
    line += " --x0 0.125 --x0 0.625 --x0 0.875"
    front = json.loads(run(f"{line} --json").stdout)["front"]
    assert [trial["x"] for trial in front] == [[0.125], [0.625]]
    table = run(line).stdout.partition("Front")[2]
    assert "0.125" in table and "0.625" in table and "0.875" not in table


@posix
def test_a_programs_outputs_take_their_roles():
    roles = "--max lift --constraint 'drag <= 2' --x0 a=1 --x0 a=2 --x0 a=3 --budget 3"
    done = run(f"--bounds a=0:9 {roles} --json -- echo lift=1{{a}} drag={{a}} mass=7")
    assert json.loads(done.stdout)["best"]["outputs"] == {"lift": 12, "drag": 2, "mass": 7}


@posix
def test_least_squares_of_a_program():
    done = run("--bounds a=0:9 --least-squares --x0 a=3 --budget 1 --json -- echo {a} -4")
    assert json.loads(done.stdout)["best"]["outputs"] == {"residuals": [3, -4]}


def test_results_that_can_be_saved_nowhere_are_printed(monkeypatch):
    Path("gone.py").write_text(
        "import os\ndef f(x):\n    if x[0] == 0.75: os.remove('s.db')\n    return x[0]"
    )

    def full(self, *arguments):
        raise sagrs.study.file.StorageError("the disk is full")

    line = "--objective gone.py:f --bounds 0:1 --dim 1 --x0 0.25 --x0 0.75 --study s.db"
    run(f"{line} --budget 1")
    monkeypatch.setattr("sagrs.study.file.FileStore.create", full)
    done = run(f"{line} --budget 9")
    assert "deleted" in done.stderr
    assert "0.75" in done.stdout.partition("Every trial")[2]


def test_noise_is_labelled():
    done = run("--objective ackley,noise=1 --noisy --budget 25 --seed 1 --json")
    assert json.loads(done.stdout)["fun_is"] == "predicted"


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("--budget 5", "--objective"),
        ("ackley", "--objective"),
        ("--objective akley", "'ackley'"),
        ("--objective ackley --bounds 5:1", "x0"),
        ("--objective ackley --bounds 1:2:3", "LOW:HIGH"),
        ("--objective ackley --bounds a=0:1 --bounds 0:1", "name"),
        ("--objective mine.py:quits --bounds 0:1", "called sys.exit(0)"),
        ("--bounds a=0:1 -- 'echo {a}'", "quotes"),
        ("--objective bbob:8", "bbob,option=value"),
        ("--objective ackley --islands gp+rfb", "'rbf'"),
        ("--objective ackley --retries 2", "for a program"),
        ("--objective ackley --space none.toml", "none.toml"),
        ("--objective ackley --study mine.py", "not a sagrs study"),
        ("--objective mine.py:total", "bounds"),
        ("--objective ackley --budget 3 --budget 4", "--budget is given 2 times"),
        ("--objective ackley --reset --no-reset", "--reset / --no-reset"),
        ("--bounds a=0:1 --value b --value c -- echo {a}", "--value is given 2 times"),
        ("--bounds a=0:1 --value b --min c -- echo {a}", "not both"),
        ("--bounds a=0:1 --least-squares --progress -- echo {a}", "not residuals"),
        ("--objective mine.py:both --bounds 0:1", "--min NAME"),
        ("--objective mine.py:both --bounds 0:1 --min cost --max yield --target 1", "target"),
        ("--objective mine.py:broken --bounds 0:1", "in broken"),
    ],
)
def test_a_mistake_gets_a_message(line, cause):
    done = run(line)
    assert done.exit_code != 0
    assert cause in done.stderr
    assert not done.stdout


@posix
def test_a_terminal_gets_a_progress_bar_and_workers_leave_stdout_clean():
    ours, theirs = os.openpty()
    line = "run --objective mine.py:total --bounds 0:1 --budget 4 --workers 2 --json"
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(
        [*SAGRS, *line.split()], stdout=subprocess.PIPE, stderr=theirs, env=environment
    ) as process:
        os.close(theirs)
        shown = b""
        with suppress(OSError), os.fdopen(ours, "rb", buffering=0) as terminal:
            while chunk := terminal.read(4096):
                shown += chunk
        assert json.load(process.stdout)["nfev"] == 4
    assert b"4/4" in shown


@posix
def test_ctrl_c_while_workers_start_shows_no_traceback(monkeypatch):
    Path("sitecustomize.py").write_text(  # which keeps each worker in its start-up
        "import os, sys, time\n"
        "if '--pipe' in sys.orig_argv: os.mkdir(f'worker-{os.getpid()}'); time.sleep(600)"
    )
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()), prepend=os.pathsep)
    command = [*SAGRS, "run", "--objective=ackley", "--workers=2", "--study=s.db"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        eventually(lambda: len(list(Path().glob("worker-*"))) == 2 and list(Path().glob(".s.db.*")))
        eventually(lambda: len(sagrs.load_study("s.db").pending) == 2)
        os.killpg(process.pid, signal.SIGINT)
        complaints = process.stderr.read()
    assert complaints.endswith("Interrupted.\n")
    assert "Traceback" not in complaints


@posix
@pytest.mark.parametrize(
    ("name", "workers"),
    [("SIGINT", 1), ("SIGINT", 2), ("SIGTERM", 1), ("SIGKILL", 1), ("SIGKILL", 2)],
)
def test_a_signal_during_evaluation_five_loses_nothing_and_leaves_nothing(name, workers):
    Path("sim.sh").write_text(
        "if [ $2 = 5 ] && [ ! -e pid ]; then\n"
        "  timeout 600 sleep 600 & echo $! > new; mv new pid; wait\nfi\n"
        "echo $2 >> calls; echo $1"
    )
    line = "--bounds a=0:1 --budget 5 --study s.db --in-place -- sh sim.sh {a} {trial}"
    command = [*SAGRS, "run", f"--workers={workers}", *line.split()]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, process_group=0) as process:
        eventually(lambda: Path("pid").exists() and sagrs.load_study("s.db").nfev == 4)
        eventually(lambda: guards(process))
        family = psutil.Process(process.pid).children(recursive=True)
        send = os.killpg if name == "SIGINT" else os.kill  # a terminal signals the whole group
        send(process.pid, getattr(signal, name))
        complaints = process.stderr.read()
    assert "Traceback" not in complaints
    assert name == "SIGKILL" or "To go on" in complaints
    assert process.returncode == {"SIGINT": 130, "SIGTERM": 143, "SIGKILL": -9}[name]
    eventually(lambda: all(map(has_ended, family)))
    [interrupted] = sagrs.load_study("s.db").pending
    assert "Resuming s.db: 4 of 5" in run(line).stderr
    assert sorted(Path("calls").read_text().split()) == list("12345")
    assert sagrs.load_study("s.db").trials[4].value == interrupted.x["a"]


@posix
def test_a_kill_ends_the_children_of_a_function_on_a_worker():
    line = "run --objective mine.py:waits --bounds 0:1 --budget 1 --timeout 600"
    with subprocess.Popen([*SAGRS, *line.split()]) as process:
        eventually(Path("pid").exists)
        family = psutil.Process(process.pid).children(recursive=True)
        process.kill()
    assert int(Path("pid").read_text()) in [member.pid for member in family]
    eventually(lambda: all(map(has_ended, family)))


@posix
def test_a_shutdown_that_reaches_the_program_first_records_nothing():
    Path("sim.sh").write_text("trap 'echo 0; exit 0' TERM; sleep 600 & touch pid; wait")
    line = "run --bounds a=0:1 --study s.db --in-place -- sh sim.sh {a}"
    with subprocess.Popen([*SAGRS, *line.split()], stderr=subprocess.PIPE, text=True) as process:
        eventually(lambda: Path("pid").exists() and guards(process))
        [guard] = guards(process)
        [program] = set(psutil.Process(process.pid).children()) - {guard}
        guard.terminate()
        program.terminate()
        assert any("offered again" in said for said in process.stderr)
        process.terminate()
        process.stderr.read()
    assert [trial.state for trial in sagrs.load_study("s.db").trials] == ["pending"]


def test_help_has_every_option_once_with_the_common_ones_first_and_the_engines_last():
    text = CliRunner().invoke(main, ["run", "--help"]).stdout
    listed = re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)
    names = [p.opts[0] for p in main.get_command(None, "run").params if p.opts[0].startswith("--")]
    assert sorted(listed) == sorted(names)
    landmarks = ["--objective", "--budget", "--study", "--give-up", "engine's", "--surrogate"]
    assert sorted(landmarks, key=text.index) == landmarks

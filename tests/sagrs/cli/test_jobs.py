"""Results from jobs that ran elsewhere, a limit on their cost, and watching them come in."""

import json
import re
import shlex
import sys
from functools import partial
from pathlib import Path
from shutil import copy

import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main


def command(line, status=0, stdin=None):
    result = CliRunner().invoke(main, shlex.split(line), stdin, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.output


@pytest.fixture(autouse=True)
def wing(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text("angle = { low = 0, high = 9 }")
    command("ask wing.db --space space.toml --min drag --constraint 'lift >= 0.8' -n 3 --seed 1")


def trial(number):
    return sagrs.load_study("wing.db").trials[number - 1]


@pytest.mark.parametrize(
    "printed",
    [
        b"angle = 3\nstep 1\ndrag = 0.9\nINFO drag: 3.1D-01, lift: 0.85\ndone\n",
        b'{"drag": 0.31, "lift": 0.85}',
        b'\xef\xbb\xbf{\r\n  "drag": 0.31,\r\n  "lift":\r\n    0.85\r\n}\r\n',
        b"20 \xb0C\ndrag 0.31\nlift 0.85",
    ],
)
def test_a_result_is_read_from_a_file_or_stdin(printed):
    Path("job.out").write_bytes(printed)
    command("tell wing.db 1 --from job.out")
    command("tell wing.db 1 --from job.out")  # a scheduler may run a job twice
    command("tell wing.db 2 --from -", stdin=printed)
    assert trial(1).outputs == trial(2).outputs == {"drag": 0.31, "lift": 0.85}


def test_a_job_without_its_value_has_failed_unless_the_name_may_be_wrong():
    assert "'drag'" in command("tell wing.db 1 --from -", 1, "Drag = 0.3\nlift = 1")
    assert "UTF-8" in command("tell wing.db 1 --from -", 1, "drag = 0.3".encode("utf-16"))
    assert "No such file" in command("tell wing.db 1 --from job.out", 2)
    assert "not both" in command("tell wing.db 1 0.3 --from -", 2)
    assert trial(1).state == "pending"
    command("tell wing.db 1 --from -", stdin="drag = 0.3\nlift = 1")
    assert "printed nothing" in command("tell wing.db 2 --from -", stdin="")
    assert "no number after 'drag'" in command("tell wing.db 3 --from -", stdin="lift = 1")
    assert trial(2).state == trial(3).state == "failed"


def test_a_limit_on_cost_by_hand():
    command("tell wing.db --cost hours --max-cost 10")
    assert "'hours' is missing or not above 0" in command("tell wing.db 1 drag=1 lift=1", 1)
    command("tell wing.db 1 --from -", stdin="drag 1\nlift 1\nhours 4")
    command("show wing.db --sheet rest.csv")
    text = Path("rest.csv").read_text("utf-8-sig")
    assert text.startswith("trial,angle,drag,lift,hours,note")
    Path("rest.csv").write_text(text.replace(",,,,", ",2,1,3,"))
    assert "Spent: 10 of 10 hours" in command("tell wing.db --sheet rest.csv")
    assert "the limit of 10 hours is reached" in command("ask wing.db", 1)
    assert len(json.loads(CliRunner().invoke(main, "ask wing.db --max-cost 20 --json").stdout)) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="needs echo")
def test_a_program_reports_its_cost():
    line = "run --space space.toml --near x=4 --cost hours --max-cost 11 -- echo x={angle} hours=2"
    assert "10 of 11 hours" in command(line)


def test_a_watched_page_follows_the_study_and_stops_reloading_at_the_end(monkeypatch):
    pages = []

    def pause(seconds):
        pages.append((Path("wing.html").read_text(), Path("wing.html").stat().st_ino))
        if len(pages) == 2:
            sagrs.load_study("wing.db").tell(1, {"drag": 0.12345, "lift": 1})
        if len(pages) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr("time.sleep", pause)
    command("report wing.db --watch")
    assert pages[0] == pages[1]
    assert ["0.12345" in page for page, _ in pages] == [False, False, True]
    assert 'http-equiv="refresh"' in pages[2][0]
    assert 'http-equiv="refresh"' not in Path("wing.html").read_text()


def test_the_bar_shows_the_best_so_far_only_to_someone_who_looks(capsys, monkeypatch):
    def run(**options):
        sagrs.least_squares(lambda x: [3, 4], [(0, 1)], budget=2, **options)
        return re.sub(r"\x1b\[[\d;]*m", "", capsys.readouterr().err)

    monkeypatch.setenv("TERM", "xterm")
    assert run() == ""
    assert re.search(r"2/2 .* best 12.5", run(progress=True))
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    assert "2/2" in run()
    assert run(progress=False) == ""


def test_without_the_report_extra_a_benchmark_does_not_start(monkeypatch):
    monkeypatch.delitem(sys.modules, "sagrs.report", raising=False)
    monkeypatch.setitem(sys.modules, "sagrs.report.failures", None)
    monkeypatch.setattr("sagrs.experiments.bench", pytest.fail)
    assert "`report` extra" in command("bench --objective ackley", 1)


def test_a_job_or_a_program_reports_its_conditions():
    Path("day.toml").write_text(
        "angle = { low = 0, high = 9 }\n"
        "wind = { low = 0, high = 30, controlled = false }\n"
        'sky = { options = ["clear", "rain"], controlled = false }'
    )
    printed = "0.31\nwind = 12.5, sky = rain"
    command("ask day.db --space day.toml --set wind=5 --set sky=clear -n 2")
    command("tell day.db 1 --from -", stdin=printed)
    command("tell day.db 2 --from - --set wind=20", stdin=printed)
    program = shlex.join([sys.executable, "-S", "-c", f"print({printed!r})", "{angle}"])
    command(f"run --space day.toml --x0 wind=5,sky=clear --budget 1 --study run.db -- {program}")
    trials = [*sagrs.load_study("day.db").trials, *sagrs.load_study("run.db").trials]
    assert [(t.value, t.x["wind"], t.x["sky"]) for t in trials] == [
        (0.31, wind, "rain") for wind in (12.5, 20, 12.5)
    ]


def test_a_job_may_print_the_rest_of_a_result_later():
    command("tell wing.db 1 --from -", stdin="drag = 0.2")
    command("tell wing.db 1 --from -", stdin="lift = 0.9")
    assert trial(1).outputs == {"drag": 0.2, "lift": 0.9}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_job_has_failed_if_it_ends_in_a_traceback(newline):
    crash = 'Traceback (most recent call last):\n  File "a.py", line 3\n    solve()\nKeyError: x\n'
    result, crash = "drag = 0.001\nlift = 1\n", crash.replace("\n", newline)
    assert "KeyError: x" in command("tell wing.db 1 --from -", stdin=result + crash)
    command("tell wing.db 2 --from -", stdin=crash + result)  # it recovered
    assert (trial(1).state, trial(2).state) == ("failed", "complete")


@pytest.mark.parametrize("mistake", ["--same typo", "--set angle=500", "--same angle -n 2"])
@pytest.mark.parametrize("change", ["--cost hours --max-cost 9", "--max drag", "--noisy"])
def test_a_refused_ask_changes_no_study_and_makes_none(change, mistake):
    before = Path("wing.db").read_bytes()
    command(f"ask wing.db {change} {mistake}", 1)
    command(f"ask new.db --space space.toml {change} {mistake}", 1)
    assert Path("wing.db").read_bytes() == before and not Path("new.db").exists()


def test_a_page_may_be_watched_before_its_study_begins_or_starts_over(monkeypatch):
    def stop():
        raise KeyboardInterrupt

    seen, later = [], Path("later.db")
    begin = partial(copy, "wing.db", later)
    events = iter([begin, later.unlink, begin, stop])

    def pause(seconds):
        seen.append(Path("later.html").exists())
        next(events)()

    monkeypatch.setattr("time.sleep", pause)
    assert "Waiting for later.db" in command("report later.db --watch")
    assert seen == [False, True, True, True]

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from sagrs.cli.main import main

SMALL = ["--budget", "10", "--seeds", "2"]
FUNCTIONS = """
def total(x):
    print("chatter")
    return x.sum()

def text(x):
    return "done"
"""


@pytest.fixture(autouse=True)
def folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "own.py").write_text(FUNCTIONS)


def bench(*arguments):
    return CliRunner().invoke(main, ["bench", *arguments], catch_exceptions=False)


def test_a_grid_gives_tidy_files_a_page_and_resumes(tmp_path):
    command = ["--objective", "sphere", "--surrogate", "rbf", "--set", "generations=1,2", *SMALL]
    first = bench(*command)
    assert "ranks first" in first.stdout and "median error" in first.stdout
    runs, curves = (pd.read_csv(f"sagrs-bench/{name}.csv") for name in ("runs", "curves"))
    assert set(runs.method) == {"rbf generations=1", "rbf generations=2", "ga"}
    keys = ["method", "seed"]
    assert curves.groupby(keys).score.last().equals(runs.groupby(keys).score.first())
    assert (tmp_path / "sagrs-bench/index.html").read_text("utf-8").count("<img") == 2
    again = bench(*command)
    assert "6 of 6 are done" in again.stderr and again.stdout == first.stdout


QUICK = ["--objective", "sphere", "--peer", "random", "--budget", "3"]


@pytest.mark.parametrize("name", ["index.html", "runs.csv", "runs.jsonl", ".written.json"])
def test_a_users_file_in_the_folder_stops_it_before_any_run(tmp_path, name):
    (file := tmp_path / name).write_text("mine")
    result = bench(*QUICK, "--output", ".")
    assert result.exit_code == 1 and name in result.stderr
    assert file.read_text() == "mine" and not (tmp_path / "curves.csv").exists()


def test_earlier_results_are_replaced_only_by_more_and_only_unedited(tmp_path, monkeypatch):
    monkeypatch.setattr("sagrs.report.picture.Picture.data_url", lambda *_, **__: "")
    folder = tmp_path / "sagrs-bench"
    bench(*QUICK, "--seeds", "2")
    bench(*QUICK, "--seeds", "3")
    fuller = (folder / "runs.csv").read_bytes()
    assert "earlier-1" in bench(*QUICK, "--seeds", "1").stderr
    assert (folder / "earlier-1/runs.csv").read_bytes() == fuller
    assert len(pd.read_csv(folder / "runs.csv")) == 3
    (folder / "runs.csv").write_bytes(fuller + b"a note")
    assert "runs.csv exists already" in bench(*QUICK).stderr


def test_the_page_names_no_folder(tmp_path):
    bench(
        "--objective",
        f"{tmp_path}/own.py:total",
        "--bounds",
        "0:1",
        "--budget",
        "3",
        "--seeds",
        "1",
    )
    page = (tmp_path / "sagrs-bench/index.html").read_text("utf-8")
    assert "own.py:total" in page and tmp_path.name not in page


def test_a_setting_adds_to_the_option_of_its_name():
    bench("--objective", "sphere", "--surrogate", "gp", "--set", "surrogate=rbf", *SMALL)
    assert set(pd.read_csv("sagrs-bench/runs.csv").method) == {"gp", "rbf", "ga"}


def test_own_function_maximised_as_json():
    own = ["--objective", "own.py:total", "--bounds", "0:1", "--maximize"]
    found = json.loads(bench(*own, *SMALL, "--json").stdout)
    assert [standing["method"] for standing in found["standings"]] == ["sagrs", "ga"]
    assert 1.5 < found["problems"][0]["median"] <= 2


def test_a_suite_gives_the_speedup_over_the_best_peer():
    problems = ["--suite", "bbob", "--function", "1", "--instance", "1-2", "--dim", "2,3"]
    printed = bench(*problems, "--budget", "5d", "--peer", "slsqp").stdout
    assert "Speed-up of sagrs over the best peer" in printed
    assert pd.read_csv("sagrs-bench/runs.csv").groupby("dim").budget.max().tolist() == [10, 15]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--dim", "5-2"], "like 2,5 or 1-3"),
        (["--budget", "0"], "or as 50d"),
        (["--set", "generations"], "NAME=VALUE,VALUE"),
        (["--set", "generatons=1"], "did you mean 'generations'"),
        (["--function", "3"], "--suite"),
        (["--baseline", "randon"], "did you mean 'random'"),
        (["--seeds", "10000000"], "there can be 1 to"),
        (["--objective", "own.py:text", "--bounds", "0:1"], "must be one number"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = bench(*arguments)
    assert result.exit_code and message in result.stderr and "Traceback" not in result.stderr

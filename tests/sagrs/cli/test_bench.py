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

def named(x):
    return x["rate"] + x["depth"]

def bowls(centre=0.3):
    from sagrs.experiments import Problem
    for dim in 1, 2:
        yield Problem(lambda x: (x - centre) @ (x - centre), dim, (0, 1), 8, name="bowl")

def search(task):
    task.loss(task.start())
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
        (["--suite", "bbbo"], "did you mean 'bbob'"),
        (["--suite", "own.py:total"], "the suite 'own.py:total': TypeError"),
        (["--suite", "own.py:bowls", "--function", "3"], "has 2 problems"),
        (["--suite", "own.py:bowls", "--dim", "3"], "have their own dimensions"),
        (["--suite", "own.py:bowls,centr=1"], "did you mean 'centre'"),
        (["--peer", "own.py:serch"], "did you mean 'search'"),
        (["--space", "space.toml"], "--space needs --objective"),
        (["--rounds", "0"], "like 2,5 or 1-3"),
        (["--baseline", "randon"], "did you mean 'random'"),
        (["--seeds", "10000000"], "there can be 1 to"),
        (["--objective", "own.py:text", "--bounds", "0:1"], "must be one number"),
    ],
)
def test_mistakes_are_named(arguments, message):
    result = bench(*arguments)
    assert result.exit_code and message in result.stderr and "Traceback" not in result.stderr


def test_a_space_file_is_searched_and_its_runs_are_kept_until_it_changes(tmp_path):
    def run(high):
        entries = f"rate = {{ low = 0, high = {high} }}\ndepth = {{ options = [10, 20] }}"
        (tmp_path / "space.toml").write_text(entries)
        return bench(
            "--objective", "own.py:named", "--space", "space.toml", *SMALL, "--json", "--no-page"
        )

    found = json.loads(run(1).stdout)
    assert all(10 <= row["median"] < 11 for row in found["problems"])
    assert found["intervals"]["sagrs"] and not (tmp_path / "sagrs-bench/index.html").exists()
    assert "4 of 4 are done" in run(1).stderr and "are done" not in run(2).stderr


def own_suite(file="own.py", options=""):
    return bench(
        *("--suite", f"{file}:bowls{options}", "--baseline", f"{file}:search"),
        *("--rounds", "1,4", "--no-page", "--json"),
    )


def test_ones_own_suite_and_peer_give_a_speedup_with_its_interval():
    standings = {row["method"]: row for row in json.loads(own_suite().stdout)["standings"]}
    assert set(standings) == {"sagrs", "sagrs rounds=4", "own.py:search"}
    for row in standings["sagrs"], standings["sagrs rounds=4"]:
        assert (row["group"], row["dim"], row["best_peer"]) == ("bowls", None, "own.py:search")
        assert row["interval"][0] <= row["speedup"] <= row["interval"][1]


def test_a_peers_runs_outlive_a_change_to_sagrs_but_not_to_the_problems(tmp_path, monkeypatch):
    own_suite()
    (moved := tmp_path / "elsewhere").mkdir()
    (moved / "own.py").write_text(FUNCTIONS)
    assert "6 of 6 are done" in own_suite(moved / "own.py").stderr
    monkeypatch.setattr("sagrs.experiments.journal.packages_digest", lambda *_: "another sagrs")
    assert "2 of 6 are done" in own_suite().stderr
    assert "are done" not in own_suite(options=",centre=0.5").stderr
    (tmp_path / "own.py").write_text(FUNCTIONS.replace("0.3", "0.4"))
    assert "are done" not in own_suite().stderr

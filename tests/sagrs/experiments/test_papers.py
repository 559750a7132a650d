import json
import os
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main
from sagrs.experiments.journal import Runner
from sagrs.experiments.papers import exhibits, preferences, setups

ML_100K = os.environ.get("SAGRS_ML_100K")


@pytest.fixture(autouse=True)
def tiny(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(setups, "QUICK", setups.Size(1, 1, 2, rates=(1, 2), suggestions=(1, 3)))


def paper(*arguments):
    result = CliRunner().invoke(main, ["paper", "--quick", *arguments], catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result


def test_the_grids_are_the_papers():
    assert [len(setups.Size().setups(n)) for n in range(2, 9)] == [0, 84, 48, 6, 5, 5, 5]
    assert [setup.budget for setup in setups.Size().setups(7)] == [800, 940, 800, 940, 940]
    assert [len(preferences.fits(n)) for n in range(1, 5)] == [60, 9, 12, 12]


def test_a_setup_is_the_preset():
    setup = setups.Setup("ackley", "RBF", rate=3, reset=True, suggestions=2, cycles=5)
    [run] = setups.run_setups([setup], 1, Runner())[setup]
    settings = {"surrogate": "rbf", "generations": 3, "reset": True, "batch_size": 2}
    result = sagrs.minimize("ackley", (-100, 100), budget=110, seed=1, preset="paper", **settings)
    assert (run.score, run.accepted_shares) == (result.fun, result.accepted_shares)


def test_with_no_data_every_figure_is_made_and_the_tables_are_explained(monkeypatch, tmp_path):
    def offline(source):
        raise sagrs.InputError("no network")

    monkeypatch.setattr(exhibits, "load", offline)
    result = paper("--json")
    assert "no network\nThe tables are left out" in result.stderr
    folder = tmp_path / "sagrs-paper"
    assert {file.stem for file in folder.glob("*.png")} == {f"figure-{n}" for n in range(2, 9)}
    assert (folder / "index.html").read_text("utf-8").count("<img") == 7
    assert len(json.loads(result.stdout)["figure-3"]["rows"]) == 12


def test_a_partial_run_leaves_a_fuller_one_as_it_is(tmp_path, monkeypatch):
    monkeypatch.setattr("sagrs.report.picture.Picture.encoded", lambda *_: b"picture")
    paper("figure-2", "figure-6")
    folder = tmp_path / "sagrs-paper"
    before = {file: file.read_bytes() for file in folder.iterdir()}
    page = Path(json.loads(paper("figure-6", "--json").stdout)["page"])
    assert {file: file.read_bytes() for file in before} == before
    assert "This is a quick run" in page.read_text("utf-8") and page.parent.name == "figure-6_quick"
    paper("figure-2", "figure-6", "figure-7")
    assert "Figure 7" in (folder / "index.html").read_text("utf-8")


def test_other_ratings_are_refused():
    result = CliRunner().invoke(main, ["paper", "tables", "--data", "example"])
    assert result.exit_code == 1 and "MovieLens 100K" in result.stderr


@pytest.mark.skipif(not ML_100K, reason="needs SAGRS_ML_100K")
def test_the_tables_on_movielens():
    tables = json.loads(paper("table-2", "table-4", "--data", ML_100K, "--json").stdout)
    *fitted, optimum, constant = tables["table-2"]["rows"]
    assert optimum[2:] == [0.2201, 0.1635, 0.0577, 90.38]  # by linear programming
    assert constant[1:] == ["always 4 stars", None, 0.1202, 0.0373, 94.23]
    assert all(0.2201 <= row[2] < 0.26 for row in fitted)
    exact = np.array([row[3] for row in tables["table-4"]["rows"][::2]]).reshape(4, 3)
    assert exact.tolist() == [[90, 80, 80], [80, 85, 85], [65, 65, 70], [65, 65, 65]]


def test_figure_5_says_what_accepted_means(tmp_path):
    meaning = "accepted if it beats the worst of the pool"
    assert meaning in paper("figure-5").stdout
    assert meaning in (tmp_path / "sagrs-paper/index.html").read_text("utf-8")


@pytest.mark.parametrize("numbers", [[3, 4], [4]])
def test_a_clusters_name_is_explained_once(numbers, tmp_path):
    tables = {f"table-{n}": list(preferences.EXPLANATIONS[n]) for n in numbers}
    folder = exhibits.choose_folder(tmp_path / "out", list(tables), setups.QUICK, "spare")
    page = exhibits.write_exhibits(tables, [], setups.QUICK, folder)
    assert page.read_text("utf-8").count("276-3M-10k is") == 1

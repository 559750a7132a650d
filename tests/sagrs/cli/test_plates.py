"""Held variables and related studies by commands, and the manual's four weeks of plates."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sagrs import load_study
from sagrs.cli.main import main

MANUAL = (Path(__file__).parents[3] / "docs/lab.md").read_text("utf-8")
PLATES = MANUAL.split("## Four weeks of plates")[1].split("\n## ")[0]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("plates.toml").write_text(PLATES.split("```toml")[1].split("```")[0])


def sagrs(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stdout if "--json" in line else result.output


def true_yield(runs, best_heat=95):
    """At a humidity of 50, the best is 72.5: 95 degrees, 12 hours, phosphate."""
    loss = runs.base.map({"carbonate": 10, "acetate": 20, "phosphate": 0})
    return 100 - (runs.heat - best_heat) ** 2 / 50 - 30 / runs.hours - loss - runs.humidity / 2


def test_the_manuals_four_weeks_of_plates():
    rng = np.random.default_rng(0)
    spring = pd.DataFrame({"heat": rng.integers(30, 131, 20), "hours": rng.integers(1, 7, 20)})
    spring["base"] = rng.choice(["carbonate", "acetate"], 20)
    spring["Yield (%)"] = true_yield(spring.assign(humidity=50), best_heat=80)
    spring.to_excel("spring.xlsx", index=False)
    weather, plates = iter([24, 58, 63, 47]), []
    for line in re.findall("^sagrs (.*)", PLATES, re.MULTILINE):
        if line.startswith("tell"):
            plates.append(sheet := pd.read_excel(name := line.split()[-1]))
            sheet = sheet.assign(humidity=next(weather) + np.arange(8) % 2)
            sheet.assign(**{"yield": true_yield(sheet)}).to_excel(name, index=False)
        printed = sagrs(line + " --seed 1" * line.startswith("ask"))

    assert [(len(p), p.heat.nunique()) for p in plates] == [(8, 1)] * 4
    assert [set(p.humidity) for p in plates] == [{41}, {55}, {59}, {64}]
    assert set(plates[3].base) == {"phosphate"}
    leader = spring.loc[spring["Yield (%)"].idxmax()]
    first = plates[0].iloc[0]
    assert (first.heat, first.hours, first.base) == (5 * round(leader.heat / 5), *leader[1:3])

    assert "humidity=50" in printed and "predicted" in printed
    answer = json.loads(sagrs("show plates.db --set humidity=50 --json"))
    [truth] = true_yield(pd.DataFrame([answer["x"]]))
    assert answer["x"]["humidity"] == 50 and answer["fun_is"] == "predicted"
    assert truth > 70 and answer["fun"] == pytest.approx(truth, abs=2 * answer["std"]["yield"])
    assert load_study("plates.db").best.x["humidity"] < 26  # the best reading is the dry week's


def test_a_start_is_offered_and_a_failed_trial_sets_its_plates_value():
    start = "--x0 heat=70,hours=2,base=acetate,humidity=30"
    [trial] = json.loads(sagrs(f"ask lab.db --space plates.toml {start} --json"))
    assert trial["x"] == {"heat": 70, "hours": 2, "base": "acetate", "humidity": 30}
    assert "No --x0 is among them" in sagrs(f"ask lab.db {start}")
    sagrs("tell lab.db 1 failed humidity=33")
    sagrs("tell lab.db --retry-failed")
    plate = json.loads(sagrs("ask lab.db -n 3 --same heat,base --set humidity=44 --json"))
    assert [each["trial"] for each in plate] == [1, 3, 4]
    shared = {(each["x"]["heat"], each["x"]["base"], each["x"]["humidity"]) for each in plate}
    assert shared == {(70, "acetate", 44)}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("", "--set humidity=VALUE"),
        ("--set humidity=95", "outside 20 to 80"),
        ("--set humidity=damp", "humidity"),
        ("--set humidity=40 --same heet", "did you mean 'heat'"),
        ("--set humidity=40 --same heat --same hours -n 8", "only 3 different settings"),
        ("--set humidity=40 --related none.db", "related none.db: cannot read"),
    ],
)
def test_a_mistake_is_explained_and_makes_no_trial(options, cause):
    sagrs("tell lab.db --space plates.toml")
    assert cause in sagrs(f"ask lab.db {options}", 1)
    assert not load_study("lab.db").trials

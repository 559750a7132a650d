"""A month in a lab, by sheets and commands, checked against the lab's own notebook."""

import json
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
from click.testing import CliRunner

from sagrs import load_study
from sagrs.cli.main import main

SPACE = """
rules = ["heat * hours <= 900"]
heat = {{ low = 40, high = {hottest}, step = 0.5 }}
hours = {{ type = "integer", low = 1, high = 12 }}
base = {{ options = ["carbonate", "acetate", "phosphate"] }}
"""
VARIABLES = ["heat", "hours", "base"]


def sagrs(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


def measured(sheet):
    """The sheet with its results. The best pure yield is 86.25: 95 degrees, 8 hours, phosphate."""
    loss = sheet.base.map({"carbonate": 10, "acetate": 20, "phosphate": 0})
    sheet["yield"] = (90 - (sheet.heat - 95) ** 2 / 50 - 30 / sheet.hours - loss).round(2)
    sheet["impurity"] = (sheet.hours / 160).round(5)
    return sheet


def test_four_weeks_of_a_lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text(SPACE.format(hottest=80))
    goal = '--max yield --constraint "impurity <= 0.05"'

    # Week 1: a workbook. One setting fails, and one result is late.
    sagrs(f"ask lab.db --space space.toml {goal} --seed 1 -n 8 --sheet week1.xlsx")
    first = measured(pd.read_excel("week1.xlsx")).astype(object)
    first.loc[0, ["yield", "impurity"]] = "failed", None
    partial = first.copy()
    partial.loc[1, ["yield", "impurity"]] = "PENDING", None
    partial.to_excel("week1.xlsx", index=False)
    assert "Rows: 7 told, 1 with no value" in sagrs("tell lab.db --sheet week1.xlsx")
    assert "yield, impurity" in sagrs("show lab.db").split("Pending")[1].split("Failed")[0]

    # Week 2: a sorted CSV with decimal commas. An oven ran too hot, and the late result comes.
    sagrs("ask lab.db -n 8 --sheet week2.csv")
    second = pd.read_csv("week2.csv")
    second.loc[0, VARIABLES] = 92.0, 8, "phosphate"
    second = measured(second)
    second.sort_values("heat").to_csv("week2.csv", index=False, sep=";", decimal=",")
    told = sagrs("tell lab.db --sheet week2.csv")
    assert "heat is outside 40 to 80 in trial 9" in told
    assert "Better: trial 9 has yield=86.07" in told
    first.to_excel("week1.xlsx", index=False)
    assert "Rows: 1 told, 7 in the study already" in sagrs("tell lab.db --sheet week1.xlsx")

    # Week 3: the bound moves. A copy of the study, in another process, goes on in the same way.
    Path("space.toml").write_text(SPACE.format(hottest=120))
    told = sagrs("tell lab.db --space space.toml")
    assert told == "Best measured: 86.07 (trial 9).\n"
    shutil.copy("lab.db", "copy.db")
    sagrs("ask lab.db -n 8 --sheet week3.xlsx")
    again = [sys.executable, "-m", "sagrs", "ask", "copy.db", "-n", "8", "--sheet", "copy.xlsx"]
    subprocess.run(again, check=True, capture_output=True)
    third = pd.read_excel("week3.xlsx")
    pd.testing.assert_frame_equal(third, pd.read_excel("copy.xlsx"))
    third = measured(pd.concat([third, second[:1].assign(trial=None)], ignore_index=True))
    third.loc[8, "yield"] = 86.0  # a replicate of trial 9
    third.to_excel("week3.xlsx", index=False)
    assert "Rows: 8 told, 1 added" in sagrs("tell lab.db --sheet week3.xlsx")
    sagrs("tell lab.db 9 yield=85.9 impurity=0.05 --replicate")

    # Week 4: a slip of the decimal point is corrected, and the old sheet cannot bring it back.
    sagrs("ask lab.db -n 8 --sheet week4.csv")
    fourth = measured(pd.read_csv("week4.csv"))
    slipped = fourth.copy()
    slipped.loc[0, "yield"] *= 10
    slipped.to_csv("week4.csv", index=False)
    sagrs("tell lab.db --sheet week4.csv")
    correction = f"tell lab.db 27 yield={fourth['yield'][0]}"
    assert "--amend" in sagrs(correction, status=1)
    sagrs(f"{correction} --amend")
    assert "Rows: 8 in the study already" in sagrs("tell lab.db --sheet week4.csv")

    # The study holds what the notebook does.
    third.loc[8, "trial"] = 25
    replicate = second[:1].assign(trial=26, **{"yield": 85.9})
    notebook = pd.concat([first, second, third, replicate, fourth], ignore_index=True)
    notebook["yield"] = pd.to_numeric(notebook["yield"], errors="coerce")
    sagrs("show lab.db --export all.csv")
    export = pd.read_csv("all.csv")
    notebook = notebook[export.columns[:6]].astype(export.dtypes[:6].to_dict())
    pd.testing.assert_frame_equal(export[notebook.columns], notebook)
    assert list(export.state) == ["failed", *["complete"] * 33]

    # Every suggestion was allowed and new.
    asked = notebook[~notebook.trial.isin([9, 25, 26])]
    assert not asked.duplicated(VARIABLES).any()
    assert (asked.heat * asked.hours <= 900).all()
    assert asked.heat[asked.trial <= 16].max() <= 80 < asked.heat.max() <= 120

    # The command and Python give the notebook's best pure result, which is near the true best.
    pure = notebook[notebook.impurity <= 0.05]
    best = pure.loc[pure["yield"].idxmax()]
    shown, result = json.loads(sagrs("show lab.db --json")), load_study("lab.db").result()
    assert shown["x"] == result.x == best[VARIABLES].to_dict()
    assert shown["fun"] == result.fun == best["yield"] > 86
    assert (shown["nfev"], shown["left_out"]["trials"]) == (33, [])

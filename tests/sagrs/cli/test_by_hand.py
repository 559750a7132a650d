import json
import re
import runpy
import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

from sagrs import load_study
from sagrs.cli.main import main
from sagrs.tables import read_table

ROOT = Path(__file__).parents[3]
SPACE = """
heat = { low = 20, high = 40, step = 0.1 }
solvent = { options = ["water", "[bold]oil"] }
"""


def sagrs(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.fixture(autouse=True)
def lab(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text(SPACE)
    return json.loads(sagrs("ask lab.db --space space.toml --maximize -n 3 --seed 1 --json"))


@pytest.mark.parametrize("start", ["--study=new.db", "--study new.db", "--maximise"])
def test_an_unknown_option_is_not_taken_for_the_studys_name(start):
    before = set(Path().iterdir())
    assert "unknown option" in sagrs(f"tell {start} --space space.toml", status=1)
    assert set(Path().iterdir()) == before


def test_an_abbreviated_option_is_offered_in_full():
    assert "did you mean '--retry-failed'" in sagrs("tell lab.db 1 --retry", status=1)


def test_one_trial_at_a_time(lab):
    sagrs("tell lab.db 2 -5,5 --set heat=30.4 --set solvent=WATER --note late")
    sagrs("tell lab.db 1 failed")
    sagrs("tell lab.db new -7e0 --set heat=25 --set 'solvent=[bold]oil'")
    shown = json.loads(sagrs("show lab.db --json"))
    assert (shown["x"], shown["fun"], shown["nfev"]) == (
        {"heat": 30.4, "solvent": "water"},
        -5.5,
        2,
    )
    assert [t["state"] for t in shown["trials"]] == ["failed", "complete", "pending", "complete"]
    assert shown["trials"][2]["x"] == lab[2]["x"]
    text = sagrs("show lab.db")
    assert all(
        word in text for word in ("maximise", "30.4", "late", "[bold]oil", "Pending", "Failed")
    )
    assert sagrs("ask lab.db").splitlines()[1].split()[0] == "5"


def test_one_command_amends_and_the_history_keeps_both():
    sagrs("tell lab.db 1 0.052 --constraint -1")
    assert "--amend" in sagrs("tell lab.db 1 5.2", status=1)
    assert "Best measured: 5.2" in sagrs("tell lab.db 1 5.2 --amend")
    assert "Best" not in sagrs("tell lab.db 1 --amend --constraint 2")
    sagrs("tell lab.db 1 --retract --note 'wrong sample'")
    versions = json.loads(sagrs("show lab.db 1 --json"))
    assert [(v["value"], v["constraints"]) for v in versions] == [
        (0.052, [-1]),
        (5.2, [-1]),
        (5.2, [2]),
        (None, []),
    ]
    assert all(word in sagrs("show lab.db 1") for word in ("0.052", "5.2", "wrong sample"))


def test_a_sheet_goes_out_and_comes_back():
    sagrs("ask lab.db -n 2 --sheet sheet.csv")
    Path("sheet.csv").write_text(Path("sheet.csv").read_text().replace(",,", ",1.5,", 1))
    assert "exists already" in sagrs("ask lab.db --sheet sheet.csv", status=1)
    assert "Rows: 1 told, 1 with no value" in sagrs("tell lab.db --sheet sheet.csv")
    sagrs("show lab.db --sheet rest.csv --export all.csv")
    assert [line[0] for line in Path("rest.csv").read_text().splitlines()] == list("t1235")
    copied = json.loads(sagrs("tell copy.db --space space.toml --import all.csv --json"))
    assert (copied["told"], copied["added"], copied["empty"]) == ([], [1], 4)


def test_bounds_change_but_not_along_with_a_refused_import():
    Path("wider.toml").write_text(SPACE.replace("40", "90"))
    Path("old.csv").write_text("heat,solvent,value\n80,water,9\n70,wine,1\n")
    for study in ("lab.db", "new.db"):
        assert "row 3" in sagrs(f"tell {study} --space wider.toml --import old.csv", status=1)
    assert load_study("lab.db").space.variables["heat"].high == 40
    assert not Path("new.db").exists()
    assert "Best" not in sagrs("tell lab.db new 9 --set heat=80 --set solvent=water")
    assert "Best measured: 9" in sagrs("tell lab.db --space wider.toml")


@pytest.mark.parametrize(
    ("line", "status", "cause"),
    [
        ("ask lba.db", 1, "no study at lba.db"),
        ("show space.toml", 1, "not a sagrs study"),
        ("show lab.db 9", 1, "no trial 9"),
        ("ask lab.db --sheet nowhere/a.csv", 1, "no folder nowhere"),
        ("tell lab.db 1", 2, "give a value"),
        ("tell lab.db 1 5 2", 2, "one value"),
        ("tell lab.db 1 5 --retract", 2, "only a trial's number"),
        ("tell lab.db 1 5 --sheet a.csv", 2, "one of"),
        ("tell lab.db 1 ''", 1, "a number or"),
        ("tell lab.db 1 1,234", 1, "could be 1.234 or 1234"),
        ("tell lab.db 5.2 1", 1, "a trial's number"),
        ("tell lab.db 1 5 --ammend", 1, "did you mean '--amend'"),
        ("tell lab.db 1 5 --set heta=3", 1, "did you mean 'heat'"),
        ("tell lab.db 1 5 --set heat", 1, "NAME=VALUE"),
    ],
)
def test_a_mistake_is_explained_and_changes_nothing(line, status, cause):
    before = Path("lab.db").read_bytes()
    assert cause in sagrs(line, status)
    assert Path("lab.db").read_bytes() == before


def test_the_example_improves_on_the_earlier_results():
    runpy.run_path(ROOT / "examples/by-hand/weeks.py")["main"](Path(), weeks=2)
    optimizer = load_study("reaction.db")
    assert optimizer.nfev == 12
    yields, costs = zip(*(trial.values for trial in optimizer.front), strict=True)
    assert max(yields) > 1.5 * 41  # the best of the earlier results
    assert min(costs) < 2.6  # the cheapest of those that were pure enough


def test_the_manuals_four_weeks_end_with_a_front():
    manual = (ROOT / "docs/lab.md").read_text("utf-8")
    Path("space.toml").write_text(manual.split("```toml")[1].split("```")[0])
    Path("lab.db").unlink()
    weeks = manual.split("\n## ")[0]
    start, tell, ask, *rest = re.findall("^sagrs (.*)", weeks, re.MULTILINE)
    later = [re.sub(r"week\d", f"week{n}", line) for n in (2, 3, 4) for line in (ask, tell)]
    for line in [start, tell, *later, *rest]:
        if line.startswith("tell") and line.endswith(".xlsx"):
            sheet = pd.read_excel(name := line.split()[-1])
            sheet["yield"] = 90 - (sheet.heat - 85) ** 2 / 50 - 30 / sheet.hours
            sheet["cost"], sheet["impurity"] = sheet.hours, sheet.heat / 1600
            sheet.to_excel(name, index=False)
        sagrs(line)
        if line == "show lab.db":
            front = load_study("lab.db").front
    assert len(read_table("all.xlsx")) == 32
    assert len(front) >= 5
    assert all(trial.x["heat"] <= 80 for trial in front)
    assert load_study("lab.db").best.x["hours"] <= 5


def test_a_table_is_not_written_under_another_formats_name():
    assert "all.csv" in sagrs("show lab.db --export all.ods", 1)
    assert "week.csv" in sagrs("ask lab.db --sheet week.xls", 1)
    assert len(load_study("lab.db").trials) == 3


def test_a_late_constraint_is_explained_before_it_is_recorded():
    sagrs("tell lab.db 1 5")
    sagrs("tell lab.db 2 6")
    assert "trials 1 to 2 can no longer be the best" in sagrs("tell lab.db 3 4 --constraint -1", 1)
    assert load_study("lab.db").best.value == 6
    assert "Best measured: 4" in sagrs("tell lab.db 3 4 --constraint -1 --yes")
    assert "lacks constraint 1" in sagrs("show lab.db --all")
    assert "Best measured: 5" in sagrs("tell lab.db 1 --constraint 0")


def test_a_second_reading_is_offered_as_a_replicate(lab):
    sagrs("tell lab.db 1 5")
    assert "--replicate" in sagrs("tell lab.db 1 6", status=1)
    again = json.loads(sagrs("tell lab.db 1 6 --replicate --json"))
    assert (again["trial"], again["x"]) == (4, lab[0]["x"])
    assert load_study("lab.db").trials[0].value == 5


def test_one_command_retries_the_failures():
    sagrs("tell lab.db 2 failed")
    assert "offers trial 2 again" in sagrs("tell lab.db --retry-failed")
    assert [trial["trial"] for trial in json.loads(sagrs("ask lab.db -n 2 --json"))] == [2, 4]


def test_a_study_gains_a_second_objective_from_what_it_recorded():
    for number, (value, cost) in enumerate([(9, 9), (8, 2), (1, 1)], 1):
        sagrs(f"tell lab.db {number} {value} cost={cost} operator=AB")
    assert "Front: 3" in sagrs("tell lab.db --max value --min cost")
    shown = json.loads(sagrs("show lab.db --json"))
    assert (shown["fun"], [trial["trial"] for trial in shown["front"]]) == ([8, 2], [1, 2, 3])
    assert sagrs("show lab.db").splitlines()[-2].split()[::6] == ["2", "balanced"]
    sagrs("ask lab.db")
    assert "value=NUMBER cost=NUMBER" in sagrs("tell lab.db 4 5 3", status=1)
    assert "did you mean 'cost'" in sagrs("tell lab.db 4 value=5 cots=3", status=1)
    assert "waits for the rest" in sagrs("tell lab.db 4 value=5")
    assert "Front: 1" in sagrs("tell lab.db 4 value=10 Cost=0 --amend")
    assert "not both" in sagrs("ask lab.db --max value --maximize", status=1)


def test_ask_and_predict_say_what_is_expected():
    rows = [f"{h},{s},{h / 2},{h}" for h in range(20, 41, 4) for s in ("water", "[bold]oil")]
    Path("old.csv").write_text("\n".join(["heat,solvent,value,cost", *rows]))
    sagrs("tell lab.db --import old.csv")
    [trial] = json.loads(sagrs("ask lab.db --json"))
    assert trial["expected"]["value"]["mean"] == pytest.approx(trial["x"]["heat"] / 2, abs=0.3)
    [one] = json.loads(sagrs("predict lab.db heat=30 solvent=water --output cost --json"))
    assert one["expected"]["cost"]["mean"] == pytest.approx(30, abs=0.3)
    assert "±" in sagrs("predict lab.db --trial 1 heat=22")
    Path("ideas.csv").write_text("idea,Heat (C),solvent\nmild,22,water\nhot,38,water\n")
    sagrs("predict lab.db ideas.csv --export out.xlsx")
    assert read_table("out.xlsx").numbers("expected value") == pytest.approx([11, 19], abs=0.3)
    assert "'solvent': a value is needed" in sagrs("predict lab.db heat=30", status=1)


def test_tell_and_show_name_a_better_row_outside_the_bounds():
    Path("old.csv").write_text("heat,solvent,value\n30,water,60\n40.08,water,98\n19,water,5\n")
    told = sagrs("tell lab.db --import old.csv")
    assert (
        "Left out: 2 results outside the space: heat is outside 20 to 40 in trials 5 to 6" in told
    )
    assert "Better: trial 5 has 98, at heat=40.08, solvent=water" in told
    outside = json.loads(sagrs("tell lab.db --import old.csv --json"))["outside"]
    assert (outside["trials"], outside["better"]) == ([5, 6], [5])
    assert re.search(r"left out\n.*\n +5 .* 98 +heat is outside 20 to 40", sagrs("show lab.db"))
    assert sagrs("show lab.db --all").count(" heat is outside 20 to 40\n") == 2


def test_typed_outputs_are_read_as_in_a_sheet():
    sagrs("""tell lab.db --constraint "purity >= 0.95" --constraint "status == 'ok'" """)
    assert "purity is in per cent" in sagrs("tell lab.db 1 9 purity=40% status=ok", status=1)
    assert "breaks status == 'ok'" in sagrs("tell lab.db 1 9 purity=0.97 status=failed")
    assert "Best measured: 5 " in sagrs("tell lab.db 2 5 purity=0.97 status=ok")
    assert "--amend" in sagrs("tell lab.db 1 status=ok", status=1)


def table(text, title):
    """The rows under a title in what `show` printed, by trial number."""
    lines = text.split(f"\n\n{title}")[1].split("\n\n")[0].splitlines()[2:]
    return {int(line.split()[0]): line for line in lines}


def test_show_lists_a_whole_front_and_marks_each_objectives_best():
    values = np.random.default_rng(0).dirichlet(np.ones(4), 70)  # none dominates another
    frame = pd.DataFrame(values * [1, 1, 1, -1], columns=list("abcd"))
    frame.assign(heat=30, solvent="water").to_csv("old.csv", index=False)
    sagrs("tell f.db --space space.toml --min a --min b --min c --max d --import old.csv")
    front = table(sagrs("show f.db"), "Front")
    assert len(front) == 70
    for name, row in zip("abcd", values.argmin(axis=0), strict=True):
        assert [number for number in front if f"best {name}" in front[number]] == [row + 1]
    assert "balanced" in front[load_study("f.db").result().best.number]


def test_show_lists_every_pending_trial_with_what_it_lacks():
    goals = "--max yield --min cost --constraint 'sag <= 1'"
    sagrs(f"ask p.db --space space.toml {goals} -n 13 --seed 1")
    sagrs("tell p.db 1 yield=5")
    sagrs("tell p.db 2 yield=5 cost=3")
    shown = sagrs("show p.db")
    lacks = {number: row.rpartition("  ")[2] for number, row in table(shown, "Pending").items()}
    assert lacks == {1: "cost, sag"} | dict.fromkeys(range(3, 14), "yield, cost, sag")
    assert table(shown, "Incomplete")[2].endswith("lacks sag")


def test_a_best_from_before_an_unchecked_edit_is_not_given_in_silence():
    sagrs("tell lab.db 1 5")
    for version in "12":
        load_study("lab.db", fingerprint=version)
    assert "has changed since" in sagrs("tell lab.db 1 --note cloudy")
    assert "from before a change" in sagrs("show lab.db")


def test_under_noise_the_front_is_the_results_and_its_marks_say_that_they_are_readings():
    heats = np.linspace(20, 40, 30).round(1)
    a, b = np.random.default_rng(0).normal([heats, -heats], 2)
    pd.DataFrame({"heat": heats, "solvent": "water", "a": a, "b": b}).to_csv("old.csv", index=False)
    told = sagrs("tell n.db --space space.toml --noisy --min a --min b --import old.csv")
    assert "front of the readings" in told and "Balanced" not in told
    front, rows = load_study("n.db").result().front, table(sagrs("show n.db"), "Front")
    assert list(rows) == [trial.number for trial in front]
    assert "best a reading" in rows[min(front, key=lambda trial: trial.value).number]


def test_under_noise_the_answer_heads_the_best_trials():
    rng = np.random.default_rng(0)
    heats = np.linspace(20, 40, 60).round(1)
    frame = pd.DataFrame({"heat": heats, "value": (heats - 30) ** 2 / 20 + rng.normal(0, 1, 60)})
    frame.assign(solvent="water").to_csv("old.csv", index=False)
    told = sagrs("tell n.db --space space.toml --noisy --import old.csv")
    assert f"(trial {frame.value.argmin() + 1}). That may be luck" in told
    answer = load_study("n.db").result().best.number
    assert answer != frame.value.argmin() + 1
    number, row = next(iter(table(sagrs("show n.db"), "The answer, and the best readings").items()))
    assert (number, row.split()[-1]) == (answer, "answer")

"""A target as the goal, with each kind of problem."""

import json
import shlex
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main

SPACE = {"acid": (0.0, 1.0), "base": (0.0, 1.0), "salt": (0.0, 1.0)}
GOAL = {"pH": 7.2}


def buffer(x):
    ph = 6 + 4 * x["base"] ** 2 - 3 * x["acid"] + np.sin(2 * x["salt"])
    return {"pH": ph + {"tap": 0.4}.get(x.get("water"), 0), "price": x["base"] + x["salt"]}


def command(line, status=0):
    result = CliRunner().invoke(main, shlex.split(line), catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result.stderr if status else result.stdout


@pytest.mark.parametrize(
    ("space", "options"),
    [
        (SPACE, {}),
        (SPACE, {"constraints": ["price <= 0.9"]}),
        (SPACE | {"water": sagrs.Choice(["tap", "pure"])}, {}),
    ],
    ids=["plain", "constrained", "choice"],
)
def test_a_target_is_hit_far_sooner_than_by_minimising_the_distance(space, options):
    def by_hand(x):
        return buffer(x) | {"value": abs(buffer(x)["pH"] - 7.2)}

    gains = []
    for seed in range(3):
        near = sagrs.minimize(buffer, space, objectives=GOAL, budget=15, seed=seed, **options)
        assert near.fun == abs(buffer(near.x)["pH"] - 7.2)
        gains.append(sagrs.minimize(by_hand, space, budget=15, seed=seed, **options).fun / near.fun)
    assert np.median(gains) > 10


def test_under_noise_the_answer_is_nearer_than_one_reading_is():
    rng = np.random.default_rng(0)

    def noisy(x):
        return {"pH": buffer(x)["pH"] + rng.normal(0, 0.1)}

    result = sagrs.minimize(noisy, SPACE, objectives=GOAL, noisy=True, budget=25, seed=1)
    assert abs(buffer(result.x)["pH"] - 7.2) < 0.1
    assert list(result.predicted) == ["|pH - 7.2|"]


def test_beside_another_objective_the_front_reaches_the_target():
    result = sagrs.minimize(buffer, SPACE, objectives=GOAL | {"price": "min"}, budget=25, seed=1)
    distance, price = result.front[0].values
    assert distance < 0.02
    assert price < 1  # the least at the target is 0.85
    assert result.front[-1].values[1] < 0.1


def test_a_curve_may_pass_the_target_and_so_runs_to_its_end():
    def titrate(x):
        for step in range(1, 33):
            yield {"pH": 14 * x["base"] + 1 / step}

    result = sagrs.minimize(titrate, {"base": (0, 1)}, objectives=GOAL, budget=12, seed=1)
    assert {len(trial.curve) for trial in result.history} == {32}
    assert result.best.curve[-1] == result.best.outputs["pH"] == pytest.approx(7.2, abs=0.001)


def test_trials_that_were_stopped_by_hand_show_on_which_side_the_target_lies():
    optimizer = sagrs.Optimizer({"base": (0, 1)}, objectives=GOAL, seed=1)
    for base in 0.0, 0.15, 0.3, 0.7, 0.85:
        optimizer.add({"base": base}, sagrs.Outcome(curve=[14 * base] * 3, stopped=True))
    optimizer.add({"base": 0.4}, sagrs.Outcome({"pH": 5.6}, curve=[5.6] * 9))
    assert min(abs(14 * trial.x["base"] - 7.2) for trial in optimizer.ask(4)) < 0.5


def test_a_variable_may_have_a_target():
    goals = {"price": "min", "base": 0.5}
    result = sagrs.minimize(buffer, SPACE, objectives=goals, budget=8, seed=1)
    assert all(t.values[1] == abs(t.x["base"] - 0.5) for t in result.history)


@pytest.mark.parametrize("goal", [{"pH": float("nan")}, {"pH": True}, {"pH": "7"}, [1.0, -1.0]])
def test_what_is_no_target_is_refused(goal):
    with pytest.raises(sagrs.InputError, match="named target"):
        sagrs.Optimizer(SPACE, objectives=goal)


def test_the_commands_speak_of_the_output_and_its_distance(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("space.toml").write_text("base = { low = 0, high = 1 }")
    assert "NAME=NUMBER" in command("ask lab.db --space space.toml --near pH", status=2)
    command("ask lab.db --space space.toml --near pH=7.2 --sheet week.csv")
    assert Path("week.csv").read_text("utf-8-sig").startswith("trial,base,pH,note")
    rows = "".join(f"{i / 5},{4 + i}\n" for i in range(6))
    Path("old.csv").write_text(f"base,pH\n{rows}")
    assert "Best measured: pH=7 is 0.2 from 7.2" in command("tell lab.db --import old.csv")
    assert "bring pH near 7.2" in command("show lab.db")
    [prediction] = json.loads(command("predict lab.db base=0.3 --json"))
    assert prediction["expected"]["pH"]["mean"] == pytest.approx(5.5, abs=0.05)
    command("report lab.db")
    assert "its pH" in Path("lab.html").read_text()

    changed = json.loads(command("tell lab.db --near pH=4.9 --json"))
    assert changed["outputs"]["objectives"] == {"pH": 4.9}
    assert changed["best"]["outputs"] == {"pH": 5}
    assert "Leave out maximize" in command("ask lab.db --maximize", status=1)

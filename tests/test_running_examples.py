"""The simulator and tuning examples do what their first lines say."""

import json
import runpy
import shlex
import shutil
import sys
from pathlib import Path

from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main

EXAMPLES = Path(__file__).parents[1] / "examples"


def run(line):
    return json.loads(CliRunner().invoke(main, f"run --json --seed 1 {line}").stdout)


def test_the_simulator_hangs_crashes_and_has_the_optimum_that_it_states(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(EXAMPLES / "simulator", tmp_path / "simulator"))
    wings = [(14, 0.01), (5, 0.1), (1, 0.035), (4.5, 0.035)]
    starts = " ".join(f"--x0 angle={angle},camber={camber},tip=winglet" for angle, camber in wings)
    result = run(
        f"--space space.toml --timeout 2 --value drag --constraint lift_shortfall {starts} "
        f"--budget 4 -- {shlex.quote(sys.executable)} simulate.py "
        "--angle {angle} --camber {camber} --tip {tip}"
    )
    hung, crashed, weak, _ = sagrs.load_study(result["study"]).trials
    assert "timeout" in hung.error
    assert "the mesh folds" in crashed.error
    assert weak.value < result["fun"] == 0.0322


def test_tuning_from_python_and_from_the_command_line(capsys):
    script = EXAMPLES / "tune_model.py"
    runpy.run_path(str(script), run_name="__main__")
    assert float(capsys.readouterr().out.split()[-1]) > 0.94
    objective = shlex.quote(f"{script}:error")
    assert run(f"--objective {objective} --bounds -2:3 --bounds -5:0 --budget 10")["fun"] < 0.06

"""The example scripts do what their first lines say."""

import json
import os
import runpy
import shlex
import shutil
import sys
from pathlib import Path

import pandas as pd
import pytest
from click.testing import CliRunner

import sagrs
from sagrs.cli.main import main
from sagrs.experiments import bench, grid, suite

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


def test_a_toolbox_of_stock_operators_changes_the_search_and_finds_a_minimum():
    example = runpy.run_path(str(EXAMPLES / "compose_toolbox.py"))
    usual, composed = (example["with_a_surrogate"](box) for box in (None, example["toolbox"]))
    assert usual.x.tolist() != composed.x.tolist()
    assert composed.fun < min(trial.value for trial in composed.history[:20]) / 10
    assert example["without_a_surrogate"](example["toolbox"]).best_score < 1e-3


@pytest.mark.parametrize("name", ["feature_selection", "schedule", "symbolic_regression"])
def test_a_deap_script_spends_its_budget_and_gains_from_more(name):
    run = runpy.run_path(str(EXAMPLES / f"deap_scripts/{name}.py"))["run"]
    (early, few), (late, many) = run(1, budget=5), run(1, budget=60)
    assert (few, many) == (5, 60)
    assert late < early


def test_preselection_improves_the_example_of_a_loop_of_ones_own():
    example = runpy.run_path(str(EXAMPLES / "deap_scripts/own_loop.py"))
    run, preselector = example["run"], example["Preselector"]
    plain = sum(run(seed, example["at_random"]) for seed in (1, 2))
    assert sum(run(seed, preselector(example["toolbox"])) for seed in (1, 2)) < plain


@pytest.mark.parametrize(
    ("problems", "peer", "packages"),
    [
        ("constraints.py:constraints", "peers/cobyla.py:solve", ["pymoo"]),
        ("calibration.py:calibration", "peers/dfo_ls.py:solve", ["optimagic", "dfols"]),
        ("genomes.py:bits", "peers/climber.py:solve", ["ioh"]),
        ("genomes.py:permutations", "peers/climber.py:solve", ["ioh"]),
        ("genomes.py:reals", "peers/lq_cma.py:solve", ["ioh", "cma"]),
        ("fronts.py:fronts", "tpe", ["pymoo", "ioh", "optuna"]),
        ("mixed.py:mixed", "tpe", ["cocoex", "optuna"]),
        ("noise.py:noise", "random", ["ioh"]),
        ("tuning.py:epochs,data={YAHPO_DATA}", "peers/halving.py:solve", ["onnxruntime", "optuna"]),
    ],
)
def test_a_benchmarks_peer_reaches_targets_of_its_first_problem(
    problems, peer, packages, monkeypatch
):
    for package in packages:
        pytest.importorskip(package)
    if "YAHPO_DATA" in problems and "YAHPO_DATA" not in os.environ:
        pytest.skip("needs YAHPO_DATA")
    monkeypatch.chdir(EXAMPLES / "benchmarks")
    first = suite(f"problems/{problems.format_map(os.environ)}", functions=[1])
    comparison = bench(first, [], seeds=1, baseline=peer)
    assert comparison.standings[0].targets > 0 and not comparison.notes


def test_a_lab_tables_targets_are_the_ranks_of_its_averaged_rows():
    table = pd.DataFrame({"dose": [*range(10), 9], "gain": [*range(10), 29]})
    problem = runpy.run_path(str(EXAMPLES / "benchmarks/problems/lab.py"))["problem"]
    [run] = bench([problem("doses", table, maximize=True)], grid(), 1, baseline="sagrs").runs
    assert set(run.targets) == {8, 19} and run.score == 19

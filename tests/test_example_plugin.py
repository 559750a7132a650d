"""The example plugin, once installed by pip, is listed, passes its checks and runs."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).parents[1] / "examples" / "sagrs-fourier"


@pytest.fixture(scope="module")
def python(tmp_path_factory):
    """Runs a module where the plugin is installed. It goes in a folder that no other test sees."""
    folder = tmp_path_factory.mktemp("example")
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}

    def run(command):
        arguments = [sys.executable, "-m", *command.split()]
        done = subprocess.run(
            arguments, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    shutil.copytree(EXAMPLE, folder / "source")
    run("pip install --no-index --no-deps --no-build-isolation --target site ./source")
    return run


def test_it_is_listed(python):
    (listed,) = json.loads(python("sagrs plugins fourier --json"))
    assert listed["source"] == "sagrs-fourier 1.0"
    assert listed["options"] == {"waves": 200, "length": 1.5}


def test_it_passes_its_checks(python):
    assert " passed" in python("pytest source/test_fourier.py")


def test_it_runs(python):
    command = "sagrs run --surrogate fourier,waves=60 --objective sphere --budget 40 --seed 1"
    result = json.loads(python(f"{command} --json"))
    assert result["nfev"] == 40
    assert result["fun"] < 0.01  # 40 random points reach about 0.6

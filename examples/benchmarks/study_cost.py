"""What does keeping a study cost?

    python examples/benchmarks/study_cost.py        (needs optuna)

Storing is the time of a trial with a file, less the time of the same trial in memory. Neither
library fits a model for it, and both keep their default, durable SQLite settings.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sagrs
from sagrs.tables import write_table

SPACE = {f"v{i}": (0, 1) for i in range(10)}
STORED, LARGE = 100, 10_000  # trials
POINTS = np.random.default_rng(1).random((LARGE, len(SPACE)))
SETTINGS = [dict(zip(SPACE, row, strict=True)) for row in POINTS]
OPENING = """
import sys, time
start = time.process_time()
import sagrs
sagrs.load_study(sys.argv[1]).ask()
print(time.process_time() - start)
"""


def sagrs_trials(path):
    optimizer = sagrs.Optimizer(SPACE, x0=SETTINGS[:STORED], study=path)

    def one():
        [trial] = optimizer.ask(claim=True)
        optimizer.tell(trial, sum(trial.x.values()))

    return one


def optuna_trials(path):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        storage=path and f"sqlite:///{path}", sampler=optuna.samplers.RandomSampler(1)
    )

    def one():
        trial = study.ask()
        study.tell(trial, sum(trial.suggest_float(name, 0, 1) for name in SPACE))

    return one


def seconds(function):
    """The wall time and the CPU time of a call."""
    wall, cpu = time.perf_counter(), time.process_time()
    function()
    return time.perf_counter() - wall, time.process_time() - cpu


def storing(folder):
    """The four runs take turns, so that they share any load on the machine."""
    runs = [sagrs_trials(folder / "ours.db"), sagrs_trials(None)]
    runs += [optuna_trials(folder / "optuna.db"), optuna_trials(None)]
    times = 1e3 * np.mean([list(map(seconds, runs)) for _ in range(STORED)], axis=0)
    for clock, ours, theirs in zip(["wall", "CPU"], *(times[::2] - times[1::2]), strict=True):
        print(f"storing a trial, {clock}: {ours:.1f} ms, {ours / theirs:.2f} of Optuna's")


def make_large_study(path, size):
    points, table = POINTS[:size], path.with_suffix(".csv")
    values = ((points - 0.3) ** 2 * np.arange(1, len(SPACE) + 1)).sum(axis=1)
    write_table(table, [*SPACE, "value"], np.c_[points, values].tolist())
    optimizer = sagrs.Optimizer(SPACE, seed=1, x0=SETTINGS[:size], study=path)
    optimizer.ask(size)
    optimizer.import_csv(table)


def opening(folder):
    make_large_study(folder / "large.db", LARGE)
    command = [sys.executable, "-c", OPENING, folder / "large.db"]
    median = np.median([float(subprocess.check_output(command)) for _ in range(5)])
    print(f"importing, opening {LARGE:,} trials and asking, CPU: {median:.2f} s")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        storing(Path(name))
        opening(Path(name))

"""What does keeping a study cost?

    python examples/benchmarks/study_cost.py        (needs optuna)

Storing is the time of a trial with a file, less the time of the same trial in memory. Neither
library fits a model for it, and both keep their default, durable SQLite settings.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import sagrs
from sagrs.tables import write_table

CLOCKS = {"wall": time.perf_counter, "CPU": time.process_time}


def box(dim):
    return {f"v{i}": (0, 1) for i in range(dim)}


def sagrs_trials(path, dim, count):
    starts = [
        dict(zip(box(dim), row, strict=True))
        for row in np.random.default_rng(1).random((count, dim))
    ]
    optimizer = sagrs.Optimizer(box(dim), x0=starts, study=path)

    def one():
        [trial] = optimizer.ask(claim=True)
        optimizer.tell(trial, sum(trial.x.values()))

    return one


def optuna_trials(path, dim, count):
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    study = optuna.create_study(
        storage=path and f"sqlite:///{path}", sampler=optuna.samplers.RandomSampler(1)
    )

    def one():
        trial = study.ask()
        study.tell(trial, sum(trial.suggest_float(name, 0, 1) for name in box(dim)))

    return one


def storing(folder, dim, count):
    """Seconds a trial, by library and clock. The four runs take turns, to share any load."""
    runs = {
        (name, stored): make(folder / f"{name}-{dim}.db" if stored else None, dim, count)
        for name, make in [("sagrs", sagrs_trials), ("optuna", optuna_trials)]
        for stored in (True, False)
    }
    costs = {(name, clock): 0.0 for name, _ in runs for clock in CLOCKS}
    for _ in range(count):
        for (name, stored), one in runs.items():
            starts = {clock: read() for clock, read in CLOCKS.items()}
            one()
            for clock, read in CLOCKS.items():
                costs[name, clock] += (read() - starts[clock]) * (1 if stored else -1) / count
    return costs


def make_large_study(path, count, dim=10):
    points = np.random.default_rng(1).random((count, dim))
    values = ((points - 0.3) ** 2 * np.arange(1, dim + 1)).sum(axis=1)
    write_table(path.with_suffix(".csv"), [*box(dim), "value"], np.c_[points, values].tolist())
    starts = [dict(zip(box(dim), row, strict=True)) for row in points]
    optimizer = sagrs.Optimizer(box(dim), seed=1, x0=starts, study=path)
    optimizer.ask(count)
    optimizer.import_csv(path.with_suffix(".csv"))


def fresh_process(code):
    """Seconds that `code` takes in a new interpreter, by clock."""
    timed = (
        "import time; a, b = time.perf_counter(), time.process_time()\n"
        f"{code}\nprint(time.perf_counter() - a, time.process_time() - b)"
    )
    words = subprocess.check_output([sys.executable, "-c", timed], text=True).split()
    return dict(zip(CLOCKS, map(float, words), strict=True))


def opening(folder, count, repeats):
    """Median seconds to import sagrs, open a study and ask once; and to import scikit-learn."""
    make_large_study(path := folder / "large.db", count)
    codes = {
        "sagrs": f"import sagrs; sagrs.load_study({str(path)!r}).ask()",
        "sklearn": "import sklearn",
    }
    runs = [{name: fresh_process(code) for name, code in codes.items()} for _ in range(repeats)]
    return {
        (name, clock): statistics.median(run[name][clock] for run in runs)
        for name in codes
        for clock in CLOCKS
    }


def report(what, seconds, other):
    for clock in CLOCKS:
        ours, theirs = seconds["sagrs", clock], seconds[other, clock]
        print(
            f"{what}, {clock}: sagrs {ours * 1e3:.1f} ms, {other} {theirs * 1e3:.1f} ms, "
            f"ratio {ours / theirs:.2f}"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--stored", type=int, default=100, help="trials to store")
    parser.add_argument("--large", type=int, default=10_000, help="trials in the large study")
    parser.add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        for dim in (2, 10):
            report(f"storing {dim} variables", storing(Path(name), dim, arguments.stored), "optuna")
        seconds = opening(Path(name), arguments.large, arguments.repeats)
        report(f"opening {arguments.large:,} trials and asking", seconds, "sklearn")

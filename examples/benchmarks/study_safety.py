"""Does a study lose anything when it is killed, or when processes share it?

    python examples/benchmarks/study_safety.py [--kills N] [--each N]

Needs fork, so that the kills land in the run and not in Python's start-up.
"""

import argparse
import logging
import multiprocessing
import random
import shutil
import signal
import tempfile
import time
from pathlib import Path

import sagrs

SPACE = {
    "rate": sagrs.Real(1e-4, 1, log=True),
    "width": sagrs.Real(-2, 3),
    "depth": sagrs.Integer(1, 9),
    "loss": sagrs.Choice(["l1", "l2", "huber"]),
}
forking = multiprocessing.get_context("fork")


def objective(x):
    if x["depth"] == 9:
        return None
    return (x["rate"] - 0.01) ** 2 + (x["width"] - 1) ** 2 + x["depth"] + len(x["loss"])


def facts(study):
    trials = sagrs.load_study(study).trials
    return [(t.number, t.x, t.state, t.value, t.predicted, t.origin) for t in trials]


def trials_in(study):
    """Counted in a copy, so that the run itself has to recover from a write that was cut off."""
    with tempfile.TemporaryDirectory() as name:
        for path in study.parent.glob(f"{study.name}*"):
            shutil.copy(path, name)
        return len(sagrs.Optimizer(SPACE, study=Path(name, study.name)).trials)


def killed_run(folder, kills):
    """The trials of an unbroken run and of one that was killed again and again, and the kills."""
    budget, rng = 3 * kills, random.Random(1)

    def run(name, callback=None):
        sagrs.minimize(
            objective, SPACE, budget=budget, seed=1, study=folder / name, callback=callback
        )

    def wait_at_the_end(progress):
        if progress.nfev == budget:
            signal.pause()  # so that the run cannot end unkilled

    start = time.perf_counter()
    run("unbroken.db")
    window, killed, reached = 4 * (time.perf_counter() - start) / budget, 0, 0
    while killed < kills:
        process = forking.Process(target=run, args=["killed.db", wait_at_the_end])
        process.start()
        process.join(rng.uniform(0, window))
        process.kill()
        process.join()
        if process.exitcode >= 0:
            break
        killed += 1
        before, reached = reached, trials_in(folder / "killed.db")
        window *= 1.3 if reached - before < 2 else 0.6  # about two trials between kills
        if reached == before:  # a third death in one trial would fail it
            run("killed.db", lambda progress: True)
    run("killed.db")
    return facts(folder / "unbroken.db"), facts(folder / "killed.db"), killed, reached


def shared_study(folder, processes, each):
    """The trials of a study that several processes started, asked and told at the same time."""
    barrier = forking.Barrier(processes)

    def work():
        barrier.wait()
        optimizer = sagrs.Optimizer(SPACE, seed=1, study=folder / "shared.db")
        trials = optimizer.ask(each)
        barrier.wait()
        for trial in trials:
            optimizer.tell(trial, trial.x["width"])

    workers = [forking.Process(target=work) for _ in range(processes)]
    for worker in workers:
        worker.start()
    for worker in workers:
        worker.join()
    return sagrs.load_study(folder / "shared.db").trials


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--each", type=int, default=50, help="results that each process tells")
    sizes = parser.parse_args()
    logging.disable()
    sagrs.minimize(objective, SPACE, budget=20)  # imports everything
    with tempfile.TemporaryDirectory() as name:
        unbroken, broken, kills, reached = killed_run(Path(name), sizes.kills)
        same = sum(a == b for a, b in zip(unbroken, broken, strict=True))
        print(f"{kills} kills in the first {reached} trials: {same} of {len(unbroken)} match")
        trials = shared_study(Path(name), processes=8, each=sizes.each)
        kept = sum(trial.value == trial.x["width"] for trial in trials)
        print(f"8 processes telling {sizes.each} results each: {kept} were kept")

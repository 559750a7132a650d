"""DEAP's own example scripts, as they are and with eaSurrogate, at equal evaluations.

    python examples/benchmarks/deap_scripts.py path/to/deap/examples --budget 300 --seeds 3

Only the call of the algorithm is changed. The figure is the median over the seeds of the best value
found; for several objectives, of the hypervolume as a share of that of all the runs together.
"""

import argparse
import contextlib
import io
import os
import random
import re
import sys
import time
import warnings
from multiprocessing import Pool
from pathlib import Path

import moocore
import numpy as np
from deap import base

import sagrs
from sagrs.algorithms import eaSurrogate

SCRIPTS = [
    *("ga/onemax_numpy", "ga/tsp", "ga/nqueens", "es/fctmin"),
    *("gp/symbreg", "gp/parity", "gp/ant", "gp/spambase"),
    *("ga/knapsack", "ga/xkcd", "ga/kursawefct", "ga/evoknn"),
]
CALL = re.compile(r"algorithms\.ea\w+\(pop, toolbox,(?: MU, LAMBDA,)?")


class Spent(BaseException):
    """The budget is spent."""


def run(path, surrogate, budget, seed):
    """The weights, the value of each evaluation, and the CPU milliseconds for each."""
    warnings.simplefilter("ignore")
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    values, reseed, register = [], random.seed, base.Toolbox.register

    def counting(toolbox, name, function, *arguments, **keywords):
        def evaluate(individual):
            values.append(function(individual, *arguments, **keywords))
            if len(values) == budget:
                raise Spent
            return values[-1]

        if name == "evaluate":
            return register(toolbox, name, evaluate)
        return register(toolbox, name, function, *arguments, **keywords)

    base.Toolbox.register, script = counting, {"eaSurrogate": eaSurrogate, "__name__": "script"}
    source = path.read_text().replace("random.seed(", "(lambda *_: None)(")
    reseed(0)  # the same problem for every seed
    exec(CALL.sub("eaSurrogate(pop, toolbox,", source) if surrogate else source, script)
    reseed(seed)
    start = time.process_time()
    with contextlib.suppress(Spent), contextlib.redirect_stdout(io.StringIO()):
        script["main"](*[seed][: script["main"].__code__.co_argcount])
    weights = np.array(script["creator"].Individual.reduce_args[2]["fitness"].weights)
    return weights, np.array(values, float), 1e3 * (time.process_time() - start) / len(values)


def figures(weights, runs):
    costs = [-np.sign(weights) * values for values in runs]
    if len(weights) == 1:
        return [-np.sign(weights[0]) * np.nanmin(own) for own in costs]
    front = moocore.filter_dominated(np.vstack(costs))
    reference = front.max(axis=0) + 0.1 * np.ptp(front, axis=0) + 1e-9
    whole = moocore.hypervolume(front, ref=reference)
    return [moocore.hypervolume(own, ref=reference) / whole for own in costs]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--budget", type=int, default=300)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", nargs="+", default=SCRIPTS)
    args = parser.parse_args()
    sagrs.minimize(lambda x: x["order"][0], {"order": sagrs.Permutation(4)}, budget=7)  # imports
    for name in args.only:
        path, seeds = args.folder.resolve() / f"{name}.py", range(1, args.seeds + 1)
        jobs = [(path, ours, args.budget, seed) for ours in (False, True) for seed in seeds]
        with Pool(1, maxtasksperchild=1) as pool:  # scripts change DEAP's globals
            weights, runs, times = zip(*pool.starmap(run, jobs, chunksize=1), strict=True)
        goal = "lower" if weights[0].tolist() == [-1] else "higher"
        for share in 5, 1:
            count = args.budget // share
            plain, ours = np.reshape(figures(weights[0], [own[:count] for own in runs]), (2, -1))
            medians = f"DEAP {np.median(plain):8.4g}  eaSurrogate {np.median(ours):8.4g}"
            cost = f"{np.mean(times[len(seeds) :]):.0f} ms each"
            print(f"{name:16} {count:5} evaluations  {medians}  ({goal} is better; {cost})")


if __name__ == "__main__":
    main()

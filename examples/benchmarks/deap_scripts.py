"""DEAP's own example scripts, as they are and with eaSurrogate, at equal evaluations.

    python examples/benchmarks/deap_scripts.py path/to/deap/examples

Only the call of the algorithm is changed. The figure is the median over the seeds of the best value
found.
"""

import contextlib
import io
import os
import random
import re
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
from deap import base

from sagrs.algorithms import eaSurrogate

BUDGET, SEEDS = 300, (1, 2, 3)
SCRIPTS = [
    *("ga/onemax_numpy", "ga/tsp", "ga/nqueens", "es/fctmin"),
    *("gp/symbreg", "gp/parity", "gp/ant", "gp/spambase"),
]
CALL = re.compile(r"algorithms\.ea\w+\(pop, toolbox,(?: MU, LAMBDA,)?")


class Spent(BaseException):
    """The budget is spent."""


def best_value(path, surrogate, seed):
    """The best value that one run of a script finds within the budget."""
    warnings.simplefilter("ignore")
    os.chdir(path.parent)
    sys.path.insert(0, str(path.parent))
    values, reseed, register = [], random.seed, base.Toolbox.register

    def counting(toolbox, name, function, *arguments, **keywords):
        def evaluate(individual):
            values.append(function(individual, *arguments, **keywords))
            if len(values) == BUDGET:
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
    with contextlib.suppress(Spent), contextlib.redirect_stdout(io.StringIO()):
        script["main"](*[seed][: script["main"].__code__.co_argcount])
    [weight] = script["creator"].Individual.reduce_args[2]["fitness"].weights
    return np.nanmax(values) if weight > 0 else np.nanmin(values)


if __name__ == "__main__":
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:  # scripts change DEAP's globals
        for name in SCRIPTS:
            path = Path(sys.argv[1], f"{name}.py").resolve()
            plain, ours = (
                np.median([pool.submit(best_value, path, surrogate, s).result() for s in SEEDS])
                for surrogate in (False, True)
            )
            print(f"{name:16} DEAP {plain:8.4g}  eaSurrogate {ours:8.4g}")

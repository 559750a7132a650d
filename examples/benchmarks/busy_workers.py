"""How busy are eight workers, on an objective that sleeps for 0.5 to 2 seconds?

    python examples/benchmarks/busy_workers.py

Busy is the time spent inside the objective over workers × the whole call of `minimize`, so
starting the workers and waiting for the last trial both count against it.
"""

import argparse
import math
import random
import time

import sagrs


def sleepy_rastrigin(x):
    time.sleep(random.Random(x.tobytes()).uniform(0.5, 2))
    return sum((v - 1) ** 2 + 10 * (1 - math.cos(2 * math.pi * (v - 1))) for v in x)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--workers", type=int, default=8)
    parser.add_argument("--budget", type=int, default=200)
    parser.add_argument("--dim", type=int, default=5)
    arguments = parser.parse_args()

    start = time.perf_counter()
    result = sagrs.minimize(
        sleepy_rastrigin,
        [(-5, 5)] * arguments.dim,
        budget=arguments.budget,
        workers=arguments.workers,
        seed=1,
    )
    elapsed = time.perf_counter() - start
    busy = sum(trial.seconds for trial in result.history) / (arguments.workers * elapsed)
    print(f"{result.nfev} evaluations in {elapsed:.1f} s; the workers were busy {busy:.1%} of it")

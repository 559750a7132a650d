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

    start = time.time()
    result = sagrs.minimize(
        sleepy_rastrigin,
        [(-5, 5)] * arguments.dim,
        budget=arguments.budget,
        workers=arguments.workers,
        seed=1,
    )
    end = time.time()
    first = min(trial.time - trial.seconds for trial in result.history)
    each = sum(trial.seconds for trial in result.history) / arguments.workers
    print(
        f"{result.nfev} evaluations in {end - start:.1f} s, of which start-up {first - start:.1f} s"
    )
    print(f"Busy {each / (end - start):.1%} in all, and {each / (end - first):.1%} after start-up")

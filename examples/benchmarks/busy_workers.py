"""How busy are eight workers, on an objective that sleeps for 0.5 to 2 seconds?

    python examples/benchmarks/busy_workers.py

Busy is the time spent inside the objective over workers × the whole call of `minimize`, so
starting the workers and waiting for the last trial both count against it.
"""

import math
import random
import time

import sagrs

WORKERS = 8


def sleepy_rastrigin(x):
    time.sleep(random.Random(x.tobytes()).uniform(0.5, 2))
    return sum((v - 1) ** 2 + 10 * (1 - math.cos(2 * math.pi * (v - 1))) for v in x)


if __name__ == "__main__":
    start = time.time()
    result = sagrs.minimize(sleepy_rastrigin, [(-5, 5)] * 5, budget=200, workers=WORKERS, seed=1)
    end = time.time()
    first = min(trial.time - trial.seconds for trial in result.history)
    each = sum(trial.seconds for trial in result.history) / WORKERS
    print(f"Busy {each / (end - start):.1%} in all, and {each / (end - first):.1%} after start-up")

"""The default engine's own cost: does it stay flat in a long run, and small in 50 dimensions?

python examples/benchmarks/engine_cost.py
"""

import resource
import time

import numpy as np

import sagrs


def milliseconds(objective, dim, budget):
    """The CPU time from each evaluation to the next."""
    clock = []
    sagrs.minimize(
        objective,
        dim=dim,
        budget=budget,
        seed=1,
        callback=lambda _: clock.append(time.process_time()),
    )
    return 1e3 * np.diff(clock)


if __name__ == "__main__":
    # Rastrigin has so many basins that local and global searches alternate to the end.
    long = milliseconds("rastrigin,shift=0.1", 5, 5000)
    early, late = long[250:750].mean(), long[4500:].mean()
    print(f"5-d, around evaluation 500: {early:.1f} ms; around 5,000: {late:.1f} ms")
    wide = milliseconds("rosenbrock,shift=0.1", 50, 600)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024  # kilobytes, on Linux
    print(f"50-d, with a full pool: {wide[400:].mean():.0f} ms; peak memory {peak:.0f} MB")

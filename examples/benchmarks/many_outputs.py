"""What many constraints and residuals cost, and how surely the pressure vessel is solved."""

import time

import numpy as np

import sagrs

DIM, BUDGET = 8, 80


def vessel(x):
    shell, head, radius, length = x
    cost = 0.6224 * shell * radius * length + 1.7781 * head * radius**2
    cost += 3.1661 * shell**2 * length + 19.84 * shell**2 * radius
    volume = np.pi * radius**2 * (length + 4 / 3 * radius)
    return sagrs.Outcome(cost, [0.0193 * radius - shell, 0.00954 * radius - head, 1296000 - volume])


def inside_balls(count):
    """The point nearest a target, within `count` balls."""
    centres = np.random.default_rng(0).normal(0, 0.3, (count, DIM))

    def cost(x):
        return sagrs.Outcome(((x - 1.5) ** 2).sum(), ((x - centres) ** 2).sum(axis=1) - 4)

    return cost, {}


def curve_fit(count):
    design = np.random.default_rng(0).normal(0, 0.3, (count, DIM))
    readings = np.exp(design.sum(axis=1) / 2) + np.sin(np.arange(count)) / 10
    return lambda x: np.exp(design @ x) - readings, {"residuals": True}


def milliseconds(function, options):
    start = time.process_time()
    for seed in range(3):
        sagrs.minimize(function, [(-2, 3)] * DIM, budget=BUDGET, seed=seed, **options)
    return 1e3 * (time.process_time() - start) / (3 * BUDGET)


if __name__ == "__main__":
    bounds = [(0.0625, 6.1875)] * 2 + [(10, 200)] * 2
    runs = [sagrs.minimize(vessel, bounds, budget=120, seed=s, target=5885.92) for s in range(10)]
    counts = sorted(run.nfev for run in runs if run.fun <= 5885.92)
    print(f"pressure vessel, within 0.01%: {len(counts)} of 10 seeds, after {counts} evaluations")
    for name, problem, few, many in [
        ("constraints", inside_balls, 1, 50),
        ("residuals", curve_fit, 20, 5000),
    ]:
        low, high = (milliseconds(*problem(count)) for count in (few, many))
        print(f"{name}: {low:.1f} ms with {few}, {high:.1f} ms with {many}: {high / low:.2f} times")

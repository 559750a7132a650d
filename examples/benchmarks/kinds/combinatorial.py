"""Cost functions of bit strings and permutations. Each maker returns a length and a function."""

import ioh
import numpy as np
from scipy.spatial.distance import cdist

INSTANCE = 2


def pbo(number):
    """One of IOHprofiler's pseudo-Boolean functions, which are maximised."""
    function = ioh.get_problem(number, INSTANCE, 36, ioh.ProblemClass.PBO)
    return 36, lambda bits: -function(bits)


def feature_selection():
    """The leave-one-out error of a kernel smoother on 120 tumours, plus a price for each input."""
    from sklearn.datasets import load_breast_cancer
    from sklearn.preprocessing import scale

    inputs, labels = load_breast_cancer(return_X_y=True)
    sample = np.random.default_rng(INSTANCE).permutation(len(labels))[:120]
    inputs, labels = scale(inputs)[sample], labels[sample]

    def cost(bits):
        distances = cdist(inputs, inputs, "sqeuclidean", w=bits) / max(sum(bits), 1)
        kernel = (np.exp(-4 * distances) + 1e-30) * (1 - np.eye(len(labels)))
        errors = kernel @ labels / kernel.sum(axis=1) - labels
        return np.mean(errors**2) + 3e-4 * sum(bits)

    return 30, cost


def tour():
    """The length of a round trip through 20 points."""
    points = np.random.default_rng(INSTANCE).random((20, 2))
    distances = cdist(points, points)
    return 20, lambda stops: distances[stops, np.roll(stops, 1)].sum()


def quadratic_assignment():
    """Traffic times distance, for 12 departments on 12 sites."""
    rng = np.random.default_rng(INSTANCE)
    sites = rng.random((12, 2))
    distances = cdist(sites, sites, "cityblock")
    traffic = rng.integers(1, 10, distances.shape)
    traffic[rng.random(distances.shape) >= 0.4] = 0
    return 12, lambda departments: np.sum(traffic[departments][:, departments] * distances)


def flow_shop():
    """The sum of the times at which 16 jobs leave the last of 8 machines."""
    durations = np.random.default_rng(INSTANCE).integers(1, 100, (16, 8))

    def cost(jobs):
        done = np.zeros(len(jobs))
        for machine in durations[jobs].T:
            busy = machine.cumsum()
            done = busy + np.maximum.accumulate(done - (busy - machine))  # plus its idle time
        return done.sum()

    return 16, cost


def weighted_tardiness():
    """How late 20 jobs on one machine are, each weighted by its priority."""
    rng = np.random.default_rng(INSTANCE)
    durations, priorities = rng.integers(1, 100, 20), rng.integers(1, 10, 20)
    deadlines = durations.sum() * rng.uniform(0.2, 0.7, 20)

    def cost(jobs):
        return priorities[jobs] @ (durations[jobs].cumsum() - deadlines[jobs]).clip(min=0)

    return 20, cost

"""Compose a toolbox from DEAP's own operators, and use it with and without a surrogate.

python examples/compose_toolbox.py
"""

import numpy as np
from deap import base, benchmarks, tools

import sagrs

LOW, HIGH, DIM = -6, 6, 2

# Genes lie in [0, 1] whatever the problem's bounds, so one toolbox serves every problem.
toolbox = base.Toolbox()
toolbox.register("select", tools.selTournament, tournsize=4)
toolbox.register("mate", tools.cxSimulatedBinaryBounded, eta=2, low=0, up=1)
toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.02, indpb=0.5)


def with_a_surrogate(toolbox=None):
    """The paper's cycle, in which the toolbox does all the searching of the surrogate."""
    return sagrs.minimize(
        benchmarks.himmelblau,
        [(LOW, HIGH)] * DIM,
        budget=60,
        seed=1,
        preset="paper",
        surrogate="gp",
        pool_size=20,
        generations=8,
        toolbox=toolbox,
    )


def without_a_surrogate(toolbox):
    """A plain genetic algorithm, for an objective that is cheap."""

    def score(genes):
        return [benchmarks.himmelblau(LOW + (HIGH - LOW) * row) for row in genes]

    first = np.random.default_rng(1).random((40, DIM))
    return sagrs.evolve(toolbox, score, first, generations=40, seed=1)


if __name__ == "__main__":
    print(f"60 evaluations, the paper's operators: {with_a_surrogate().fun:.3g}")
    print(f"60 evaluations, this toolbox: {with_a_surrogate(toolbox).fun:.3g}")
    print(f"40 generations, with no surrogate: {without_a_surrogate(toolbox).best_score:.3g}")

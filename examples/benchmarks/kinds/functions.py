"""Smooth and rugged functions: the 24 of BBOB, scored by the share of COCO's targets reached."""

from dataclasses import replace
from functools import partial

import numpy as np

import sagrs
from kind import Kind, Solver
from sagrs.experiments.peers import PEERS, Task
from sagrs.experiments.scores import TARGETS, speedup
from sagrs_plugins.objectives.suites import BBOB
from scoring import Problem


class Function(Problem):
    target = TARGETS[-1]

    def __init__(self, dim, number, instance):
        super().__init__(seed=1000 * instance + number, budget=50 * dim)
        self.dim, self.function = dim, BBOB(number, instance, dim)

    def evaluate(self, x):
        value = self.function(np.clip(x, -5, 5))
        return value, value - self.function.optimum

    def score(self, loss):
        return np.mean(loss <= TARGETS)


def with_sagrs(problem):
    sagrs.minimize(problem, problem.function.space, budget=problem.budget, seed=problem.seed)


def with_peer(name, problem):
    rng = np.random.default_rng(problem.seed)
    PEERS[name].solve(Task(problem, problem.dim, problem.budget, noisy=False, rng=rng))


def functions(dim, instances):
    return Kind(
        f"functions-{dim}",
        f"Functions of {dim} numbers",
        partial(Function, dim),
        names=range(1, 25),
        seeds=instances,
        with_sagrs=with_sagrs,
        peer=Solver("Restarted SLSQP", "scipy", partial(with_peer, "slsqp")),
        speedup=speedup,
    )


KINDS = [functions(2, 3), functions(5, 3), functions(10, 3), functions(20, 1)]

# SLSQP fits no surrogate, so its CPU time says little about an optimiser that does.
PYBADS = replace(
    functions(5, 1), name="pybads", peer=Solver("PyBADS", "pybads", partial(with_peer, "pybads"))
)

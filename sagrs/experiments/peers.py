"""Other optimisers, to compare with. Each sees every problem as the box [-5, 5]^d.

A peer calls `task.evaluate` until that raises, so the local methods restart from random points.
One that recommends a point of its own under noise stays within the budget and returns the point.
"""

import logging
import math
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, unknown
from sagrs.evolution.generations import evolve

LOW, HIGH = -5.0, 5.0
MARGIN = 1.0  # starting points keep this far from the walls, as in COCO's examples


@dataclass(frozen=True)
class Task:
    """All that a peer is given for one run."""

    evaluate: Callable[[Array], Any]  # a loss, or a list of them
    dim: int
    budget: int
    noisy: bool
    rng: np.random.Generator
    objectives: int = 1

    @property
    def bounds(self) -> list[tuple[float, float]]:
        return [(LOW, HIGH)] * self.dim

    def start(self) -> Array:
        return self.rng.uniform(LOW + MARGIN, HIGH - MARGIN, self.dim)

    def seed(self) -> int:
        return int(self.rng.integers(1, 2**31))


def _random(task: Task) -> None:
    while True:
        task.evaluate(task.rng.uniform(LOW, HIGH, task.dim))


def _ga(task: Task) -> None:
    """Our generation loop and default toolbox on true values. With several, it is NSGA-II."""

    def score(genes: Array) -> list[Any]:
        return [task.evaluate(LOW + (HIGH - LOW) * row) for row in genes]

    first = task.rng.random((max(math.isqrt(task.budget), 4), task.dim))
    evolve(None, score, first, generations=sys.maxsize, seed=task.rng)


def _scipy(task: Task, method: str, **options: float) -> None:
    minimize = import_module("scipy.optimize").minimize
    while True:
        minimize(task.evaluate, task.start(), method=method, bounds=task.bounds, options=options)


def _lq_cma_es(task: Task) -> None:
    import cma

    while True:
        options = {"bounds": [LOW, HIGH], "seed": task.seed(), "verbose": -9, "verb_log": 0}
        cma.fmin_lq_surr2(task.evaluate, task.start, (HIGH - LOW) / 5, options, restarts=9)


def _pybads(task: Task) -> Array:
    from pybads import BADS

    logging.getLogger("BADS").disabled = True
    walls = [np.full(task.dim, wall) for wall in (LOW, HIGH, LOW + MARGIN, HIGH - MARGIN)]
    while True:
        options = {
            "display": "off",
            "max_fun_evals": task.budget,
            "uncertainty_handling": task.noisy,
            "random_seed": task.seed(),
        }
        if not task.noisy:  # at its usual tolerances it restarts far short of the last target
            options |= {"tol_fun": 1e-8, "tol_mesh": 1e-9}
        result = BADS(task.evaluate, task.start(), *walls, options=options).optimize()
        if task.noisy:
            return np.ravel(result["x"])


def _tpe(task: Task) -> None:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    sampler = optuna.samplers.TPESampler(seed=task.seed())
    study = optuna.create_study(sampler=sampler, directions=["minimize"] * task.objectives)
    while True:
        trial = study.ask()
        point = [trial.suggest_float(f"x{axis}", LOW, HIGH) for axis in range(task.dim)]
        study.tell(trial, task.evaluate(np.array(point)))


def _dycors(task: Task) -> None:
    import soogo

    def evaluate_rows(points: Array) -> Array:
        return np.array([task.evaluate(point) for point in np.atleast_2d(points)])

    soogo.dycors(evaluate_rows, task.bounds, task.budget, seed=task.seed())


@dataclass(frozen=True)
class Peer:
    """Another optimiser: its description, the module to import, and how it solves a task."""

    description: str
    module: str
    solve: Callable[[Task], Array | None]
    finds_fronts: bool = False  # it takes several objectives

    @property
    def package(self) -> str:
        return self.module.partition(".")[0]

    @cached_property
    def version(self) -> str:
        return f"{self.package} {metadata.version(self.package)}"


_slsqp = partial(_scipy, method="SLSQP", ftol=1e-11, maxiter=1000)
_cobyqa = partial(_scipy, method="COBYQA", final_tr_radius=1e-8)

PEERS = {
    "slsqp": Peer("restarted SLSQP", "scipy.optimize", _slsqp),
    "cobyqa": Peer("restarted COBYQA", "scipy.optimize", _cobyqa),
    "lq-cma-es": Peer("CMA-ES with a quadratic surrogate", "cma", _lq_cma_es),
    "pybads": Peer("Bayesian adaptive direct search", "pybads", _pybads),
    "tpe": Peer("the tree-structured Parzen estimator", "optuna", _tpe, finds_fronts=True),
    "dycors": Peer("coordinate search on an RBF", "soogo", _dycors),
    "random": Peer("uniform random search", "numpy", _random, finds_fronts=True),
    "ga": Peer("a genetic algorithm with no surrogate", "deap", _ga, finds_fronts=True),
}


def find_peer(name: str) -> Peer:
    """The peer of this name, if its package is installed."""
    if name not in PEERS:
        raise unknown("peer", name, PEERS)
    peer = PEERS[name]
    if find_spec(peer.package) is None:
        raise InputError(f"{name} needs {peer.package}: install sagrs with its `peers` extra")
    return peer

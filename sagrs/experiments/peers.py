"""Other optimisers, to compare with: what a peer is given, and the built-in ones.

A peer is a function of a `Task`. If it returns before the budget is spent it is called again,
which restarts a local search.
"""

import logging
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from importlib import import_module, metadata
from importlib.util import find_spec
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError, unknown
from sagrs.evolution.generations import evolve
from sagrs.experiments.objective import Evaluation, RunFinished, ScoredObjective
from sagrs.results.trial import Setting
from sagrs.space import Choice, Integer, Space

LOW, HIGH = -5.0, 5.0  # of the box that stands for any space
MARGIN = 1.0  # starting points keep this far from the box's walls, as in COCO's examples
FIRST_PENALTY = 1e30  # the loss of a failure before any success


class Task:
    """All that a peer is given for one run. An evaluation beyond the budget ends the run.

    Attributes:
        space, toolbox: the problem has one of the two.
        x0: the setting from which to start, or None.
        objectives: how many there are.
        constrained: whether the problem declares constraints.
        evaluations, budget: how many are spent, and how many there are.
        rng: the run's random numbers. `random` and `numpy.random` are seeded too.
    """

    def __init__(self, objective: ScoredObjective, seed: int) -> None:
        self._objective, problem = objective, objective.problem
        self.space: Space = objective.space
        self.toolbox = problem.toolbox
        self.x0 = None if problem.x0 is None else self.space.clean(problem.x0)
        self.objectives = len(objective.roles.objectives)
        self.constrained = bool(objective.roles.constraints)
        self.budget, self.noisy = objective.budget, objective.noisy
        self.rng = np.random.default_rng(seed)
        self._worst = np.full(self.objectives, np.nan)  # of the feasible losses
        self._margins = np.ones(len(objective.roles.margin_rules))  # those of a failure

    @property
    def evaluations(self) -> int:
        return self._objective.evaluations

    def seed(self) -> int:
        """A new seed, for a library that wants one."""
        return int(self.rng.integers(1, 2**31))

    def evaluate(self, x: Setting) -> Evaluation:
        """Evaluate a setting. One that fails or is not allowed gets the worst losses so far."""
        *_, last = self.steps(x)
        return last

    def steps(self, x: Setting) -> Iterator[Evaluation]:
        """Evaluate a setting step by step, so that a peer can stop a generator early."""
        objective = self._objective
        if objective.finished:
            raise RunFinished
        if self.space is not None:
            with objective.untimed():
                x = self.space.clean(x)
                allowed = self.space.holds([x])[0]
            if not allowed:
                objective.fail(InputError(f"{self.space.format(x)} is not in the space"))
                yield self._told(None)
                return
        try:
            for _ in objective.steps(x):
                yield self._told(objective.latest)
                if not objective.problem.counts_steps:
                    return
        except Exception:  # the objective's, which has counted it
            yield self._told(None)

    def recommend(self, x: Setting) -> None:
        """Name the setting that the peer believes best. Under noise, the run is scored there."""
        with self._objective.untimed():
            self._objective.recommend(x)

    @property
    def bounds(self) -> list[tuple[float, float]]:
        """The box that stands for the space, for peers that know only numbers."""
        return [(LOW, HIGH)] * self.space.dim

    def start(self) -> Array:
        """A point of the box to start from: at first `x0`'s, and otherwise a random one."""
        if self.x0 is not None and not self.evaluations:
            return LOW + (HIGH - LOW) * self.space.encode(self.x0)
        return self.rng.uniform(LOW + MARGIN, HIGH - MARGIN, self.space.dim)

    def setting(self, point: Array) -> Setting:
        """The nearest setting to a point of the box."""
        with self._objective.untimed():
            return self.space.decode((np.ravel(point) - LOW) / (HIGH - LOW))

    def loss(self, point: Array) -> Any:
        """The loss at a point of the box, or a list of them; if infeasible, the worst so far."""
        losses = self._penalised(self.evaluate(self.setting(point)))
        return losses if self.objectives > 1 else losses[0]

    def _penalised(self, evaluation: Evaluation) -> list[float]:
        return list((evaluation if evaluation.feasible else self._told(None)).losses.tolist())

    def _told(self, evaluation: Evaluation | None) -> Evaluation:
        """What the peer is told of an evaluation, or of a failure."""
        if evaluation is None:
            worst = np.nan_to_num(self._worst, nan=FIRST_PENALTY)
            return Evaluation(worst, self._margins, failed=True)
        self._margins = np.ones_like(evaluation.margins)
        if evaluation.feasible:
            np.fmax(self._worst, evaluation.losses, out=self._worst)
        return evaluation


def _random(task: Task) -> None:
    task.loss(task.rng.uniform(LOW, HIGH, task.space.dim))


def _ga(task: Task) -> None:
    """Our generation loop and default toolbox on true values. With several, it is NSGA-II."""

    def score(genes: Array) -> list[Any]:
        return [task.loss(LOW + (HIGH - LOW) * row) for row in genes]

    first = task.rng.random((max(math.isqrt(task.budget), 4), task.space.dim))
    evolve(None, score, first, generations=sys.maxsize, seed=task.rng)


def _scipy(task: Task, method: str, **options: float) -> None:
    minimize = import_module("scipy.optimize").minimize
    minimize(task.loss, task.start(), method=method, bounds=task.bounds, options=options)


def _lq_cma_es(task: Task) -> None:
    import cma

    options = {"bounds": [LOW, HIGH], "seed": task.seed(), "verbose": -9, "verb_log": 0}
    cma.fmin_lq_surr2(task.loss, task.start, (HIGH - LOW) / 5, options, restarts=9)


def _pybads(task: Task) -> None:
    from pybads import BADS

    logging.getLogger("BADS").disabled = True
    walls = [np.full(task.space.dim, wall) for wall in (LOW, HIGH, LOW + MARGIN, HIGH - MARGIN)]
    options = {
        "display": "off",
        "max_fun_evals": task.budget,
        "uncertainty_handling": task.noisy,
        "random_seed": task.seed(),
    }
    if not task.noisy:  # at its usual tolerances it restarts far short of the last target
        options |= {"tol_fun": 1e-8, "tol_mesh": 1e-9}
    result = BADS(task.loss, task.start(), *walls, options=options).optimize()
    if task.noisy:
        task.recommend(task.setting(result["x"]))
        raise RunFinished


def _dycors(task: Task) -> None:
    import soogo

    def evaluate_rows(points: Array) -> Array:
        return np.array([task.loss(point) for point in np.atleast_2d(points)])

    soogo.dycors(evaluate_rows, task.bounds, task.budget, seed=task.seed())


def with_optuna(
    task: Task, sampler: str = "TPESampler", pruner: Any = None, **options: Any
) -> None:
    """Search with the Optuna sampler of this name and these options, and with any pruner.

    It is told of declared constraints; a setting that breaks another gets the worst losses so far.
    """
    import optuna

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    margins: dict[int, list[float]] = {}  # by the trial's number
    if task.constrained:
        options["constraints_func"] = lambda trial: margins[trial.number]
    study = optuna.create_study(
        sampler=getattr(optuna.samplers, sampler)(seed=task.seed(), **options),
        pruner=pruner,
        directions=["minimize"] * task.objectives,
    )
    while True:
        trial = study.ask()
        for step, evaluation in enumerate(task.steps(_suggested(trial, task.space)), 1):
            margins[trial.number] = evaluation.margins.tolist()
            if pruner:
                trial.report(evaluation.loss, step)
                if trial.should_prune():
                    study.tell(trial, state=optuna.trial.TrialState.PRUNED)
                    break
        else:
            losses = evaluation.losses.tolist()
            study.tell(trial, losses if task.constrained else task._penalised(evaluation))


def _suggested(trial: Any, space: Space) -> Setting:
    """The setting of an Optuna trial, which is asked only for the variables that apply."""
    point = np.full(space.dim, 0.5)
    for name, variable in sorted(space.variables.items(), key=lambda item: bool(item[1].when)):
        if not variable.dim or (variable.when and space.absent_at(point[None])[name][0]):
            continue
        units: Any
        if isinstance(variable, Choice):
            option = trial.suggest_categorical(name, range(variable.size or 0))
            units = variable.at(np.array([option]))[0]
        elif isinstance(variable, Integer) and variable.step == 1:
            number = trial.suggest_int(name, variable.low, variable.high, log=variable.log)
            units = variable.encode([number])[0]
        else:
            units = [trial.suggest_float(f"{name}[{i}]", 0, 1) for i in range(variable.dim)]
        point[space.slices[name]] = units
    return space.decode(point)


@dataclass(frozen=True)
class Peer:
    """A built-in peer: its description, the module to import, and how it solves a task."""

    description: str
    module: str
    solve: Callable[[Task], object]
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
    "tpe": Peer("the tree-structured Parzen estimator", "optuna", with_optuna, finds_fronts=True),
    "dycors": Peer("coordinate search on an RBF", "soogo", _dycors),
    "random": Peer("uniform random search", "numpy", _random, finds_fronts=True),
    "ga": Peer("a genetic algorithm with no surrogate", "deap", _ga, finds_fronts=True),
}


def find_peer(name: str) -> Peer:
    """The built-in peer of this name, if its package is installed."""
    if name not in PEERS:
        raise unknown("peer", name, PEERS)
    peer = PEERS[name]
    if find_spec(peer.package) is None:
        raise InputError(f"{name} needs {peer.package}: install sagrs with its `peers` extra")
    return peer

"""One surrogate over the whole space, fitted to a run's results, and what it shows."""

import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from threadpoolctl import threadpool_limits

from sagrs.arrays import Array, Indices
from sagrs.engine.fitting import Model, fit
from sagrs.errors import InputError, PluginError, unknown
from sagrs.loop.result import Result
from sagrs.plugins.discovery import explain
from sagrs.plugins.registry import load_plugin
from sagrs.space import Mixture, Real

FEWEST_RESULTS = 5
MOST_RESULTS = 400  # that the surrogate sees
CLOSEST = 0.01  # in unit coordinates: nearer results add nothing at the scale of a picture
SAMPLES = 1024  # for the total effects
FOLDS = 5
GAP = 300
SLICE_POINTS = 80
MOST_OPTIONS = 10  # in a slice through a choice or a table's rows


@dataclass(frozen=True)
class Slice:
    """Predictions along one column, with everything else as in the best setting."""

    column: str
    settings: list[Any]
    mean: Array
    std: Array
    best: Any  # the best setting's own
    ordered: bool  # numbers, as against options
    log: bool = False


class Landscape:
    def __init__(self, result: Result, surrogate: Any = "gp") -> None:
        self.space, self._surrogate = result.space, load_plugin("surrogate", surrogate)
        self._noisy = result.fun_is == "predicted"
        self._sign = -1 if result.maximize else 1
        trials = [trial for trial in result.history if trial.state == "complete"]
        points = self.space.encode_all([trial.setting for trial in trials])
        values = self._sign * np.array([trial.value for trial in trials], dtype=float)
        placed = np.isfinite(points).all(axis=1)  # not those with an option that is withdrawn
        points, values = points[placed], values[placed]
        if result.best is None or len(values) < FEWEST_RESULTS or not np.ptp(values):
            raise InputError(
                f"a surrogate needs {FEWEST_RESULTS} results that differ, one of them feasible"
            )
        self._best = result.best.setting
        self._centre = self.space.encode(self._best)
        rows = _spread(points, self._centre)
        self.points, self.values = points[rows], _without_outliers(values[rows])
        self._model = self._fit(np.arange(len(rows)))
        self._unit = np.ptp(self.values) or 1.0  # of what is squared, which could else overflow

    def _fit(self, rows: Indices) -> Model:
        surrogate = copy.deepcopy(self._surrogate)
        if self._noisy and hasattr(surrogate, "noisy"):
            surrogate.noisy = True
        try:
            with threadpool_limits(1):
                model = fit(surrogate, self.points[rows], self.values[rows])
                model.predict_with_std(self.points[:2])  # so that a fault there is named too
                return model
        except Exception as error:
            raise PluginError(f"the surrogate cannot be fitted: {explain(error)}") from error

    @cached_property
    def explained(self) -> float:
        """The share of the variance that the surrogate predicts in results it is not shown."""
        folds, errors = np.arange(len(self.values)) % FOLDS, self.values.copy()
        for held_out in (folds == fold for fold in np.unique(folds)):
            errors[held_out] -= self._fit(np.flatnonzero(~held_out)).predict(self.points[held_out])
        variance = (self.values / self._unit).var() or np.nan
        return float(np.fmax(1 - np.mean((errors / self._unit) ** 2) / variance, 0))

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each variable's total effect (Jansen, 1999), scaled to a sum of 1. Largest first."""
        rng = np.random.default_rng(0)
        base = self.space.sample(SAMPLES, rng)
        other, before = rng.permutation(base), self._model.predict(base)
        effects = {}
        for name, coordinates in self.space.slices.items():
            if self.space.variables[name].dim:
                changed = base.copy()
                changed[:, coordinates] = other[:, coordinates]
                changes = (self._model.predict(changed) - before) / self._unit
                effects[name] = float(np.mean(changes**2))
        total = sum(effects.values()) or 1.0
        return {name: effects[name] / total for name in sorted(effects, key=lambda n: -effects[n])}

    def columns(self, name: str) -> list[str]:
        """What can be sliced of a variable: itself, or each part of a mixture."""
        variable = self.space.variables[name]
        return [f"{name}.{p}" for p in variable.part_names] if type(variable) is Mixture else [name]

    def slice(self, column: str) -> Slice:
        """Predictions are NaN where a rule is broken."""
        space = self.space
        owners = {c: n for n, v in space.variables.items() if v.dim for c in self.columns(n)}
        if column not in owners:
            raise unknown("variable", column, owners)
        name = owners[column]
        variable = space.variables[name]
        if type(variable) is Mixture:
            points = self._through_mixture(name, self.columns(name).index(column))
        else:
            points = space.sweep(name, self._centre, SLICE_POINTS)
        mean, std = self._model.predict_with_std(points)
        mean = np.where(space.allows(points), mean, np.nan)
        ordered = isinstance(variable, Real | Mixture)
        rows = np.arange(len(points)) if ordered else mean.argsort()[:MOST_OPTIONS]
        # A table's row goes by its first cell.
        shown = column if column in space.columns else f"{name}.{variable.part_names[0]}"
        *settings, best = (
            space.flatten(x)[shown] for x in [*space.decode_all(points[rows]), self._best]
        )
        log = getattr(variable, "log", False)
        return Slice(column, settings, self._sign * mean[rows], std[rows], best, ordered, log)

    def _through_mixture(self, name: str, part: int) -> Array:
        """From none of this part to the most of it, while the others keep their proportions."""
        coordinates = self.space.slices[name]
        widths = self.space.widths[coordinates]
        amounts = self._centre[coordinates] * widths
        own = np.linspace(0, widths[part], SLICE_POINTS)
        others = np.where(np.arange(len(widths)) == part, 0, amounts + 1e-9 * widths)
        shares = np.outer(amounts.sum() - own, others / others.sum())
        shares[:, part] = own
        points = np.tile(self._centre, (SLICE_POINTS, 1))
        points[:, coordinates] = shares / widths
        return self.space.snap(points)


def _spread(points: Array, centre: Array) -> Indices:
    """The point at the centre, and then always the farthest from those taken.

    A search crowds its points together near the optimum, and a fit to all would suit only there.
    """
    taken = [int(cdist(points, centre[None]).argmin())]
    distances = np.full(len(points), np.inf)
    while len(taken) < min(MOST_RESULTS, len(points)):
        distances = np.minimum(distances, cdist(points, points[taken[-1:]])[:, 0])
        distances[taken[-1]] = -1
        if distances.max() < CLOSEST and len(taken) >= FEWEST_RESULTS:
            break
        taken.append(int(distances.argmax()))
    return np.array(taken)


def _without_outliers(values: Array) -> Array:
    """Values past a huge gap, like a penalty of 1e38, would decide the fit: cap them."""
    ordered = np.unique(values)
    rises = ordered - ordered[0]
    gaps = np.flatnonzero(rises[1:] / GAP > rises[:-1])
    gaps = gaps[gaps >= max(len(ordered) // 4, 2)]  # among the best, gaps are the search's doing
    return np.minimum(values, ordered[gaps[0]]) if len(gaps) else values

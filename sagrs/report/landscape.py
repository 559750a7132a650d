"""What the model of one output shows over the whole space: shares of the variation, and slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError, unknown
from sagrs.loop.prediction import TrainingSet
from sagrs.loop.result import Result
from sagrs.report import moves
from sagrs.report.readings import Readings, as_readings, is_logarithmic
from sagrs.report.risks import Risks
from sagrs.space import Mixture, Permutation, Real, Subset

MIN_RESULTS = 5
SAMPLES, ALL_SAMPLES = 1024, 100_000  # for the total effect of one column, and of all together
MIN_SAMPLES = 64
FOLDS = 5
ENOUGH_HELD_OUT = 200  # cells, after which the remaining folds are skipped
MAX_TICKS = 150
MAX_OPTIONS = 10  # in a slice through a choice, a table's rows or a list


@dataclass(frozen=True)
class Slice:
    """Predictions along one column, with everything else as in one trial's setting."""

    column: str
    settings: list[Any]  # the column's value at each prediction
    mean: Array
    std: Array  # of a new reading
    best: Any  # the column's value in that trial
    ordered: bool  # whether the values are numbers on a scale, and not options
    log: bool  # whether that scale is logarithmic
    avoided: dict[str, Mask]  # where a trial is expected to be "infeasible", "failed", ...
    trial: int  # its number; it is the best trial in which the variable applies
    measured: float  # that trial's value
    tried: Sequence[float]  # where results lie along an ordered column
    left_out: int  # how many more options there are, all predicted to be worse


class Landscape:
    """The model that `Optimizer.predict` has of one output, seen over the whole space.

    Args:
        result: of a run or a study.
        surrogate: any surrogate plugin, in place of the default.
        output: its name; by default the first objective.
    """

    def __init__(
        self, result: Result | Readings, surrogate: Any = None, output: str | None = None
    ) -> None:
        self.readings = readings = as_readings(result)
        self.space, self.output = readings.space, readings.chosen_output(output)
        if (source := readings.roles.sources.get(self.output)) in readings.output_names:
            self.output = source  # the output itself, and not its distance from a target
        self._surrogate = surrogate
        if not readings.has_variables:
            raise InputError("a study of whole individuals has no variables to vary one by one")
        self.data = data = TrainingSet(readings.record, self.output)
        self.values, self.outliers = data.values[data.used], data.outliers
        if (count := len(self.values)) < MIN_RESULTS:
            lack = f"a surrogate needs {MIN_RESULTS} results to learn from, and has {count}"
            early = len(readings.trials) < MIN_RESULTS
            raise InputError(f"it is too early to say: {lack}" if early else lack)
        self._unit = np.ptp(self.values)  # in which no square overflows or vanishes
        if not self._unit:
            raise InputError(f"all {count} results are {self.values[0]:.15g}")
        self._columns = moves.movable(self.space)
        self.settings = len(np.unique(data.genomes[data.used], axis=0))  # how many differ
        if not self._columns or self.settings == 1:
            raise InputError("all the results are of one setting")
        self._model = data.fit(data.used, surrogate, readings.noisy)
        self.noise = self._model.noise  # the deviation of one reading
        self._data_rows = {trial.number: row for row, trial in enumerate(data.trials)}

    @cached_property
    def risks(self) -> Risks:
        """The models by which slices are shaded."""
        return Risks(self.readings, self._surrogate)

    @cached_property
    def explained(self) -> float:
        """The share of the variance that the surrogate predicts in cross-validation.

        A cell counts once, or a search's crowd of results near the optimum would decide it.
        """
        data, values = self.data, self.values / self._unit
        folds, errors = data.cells % FOLDS, values - values.mean()
        weights, shares = np.zeros(len(folds)), 1 / np.bincount(data.cells)[data.cells]
        for held_out in (folds == fold for fold in np.unique(folds)):
            if np.count_nonzero(~held_out) > 1:
                model = data.fit(data.used[~held_out], self._surrogate, self.readings.noisy)
                predicted = model.predict(data.genomes[data.used[held_out]])
                errors[held_out] = values[held_out] - predicted / self._unit
            weights[held_out] = shares[held_out]
            if weights.sum() >= ENOUGH_HELD_OUT:
                break
        total = np.average((values - np.average(values, weights=shares)) ** 2, weights=shares)
        return float(np.fmax(1 - np.average(errors**2, weights=weights) / total, 0))

    @cached_property
    def sample(self) -> Array:
        """Points spread evenly over the space."""
        count = np.clip(ALL_SAMPLES // len(self._columns), MIN_SAMPLES, SAMPLES)
        return self.space.sample(int(count), np.random.default_rng(0))

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each column's total effect (Jansen, 1999), scaled to a sum of 1. Largest first."""
        rng, before, effects = np.random.default_rng(1), self._model.predict(self.sample), {}
        for column, (name, part) in self._columns.items():
            changed = moves.redrawn(self.space, name, part, self.sample, rng)
            changes = (self._model.predict(changed) - before) / self._unit
            allowed = self.space.allows(changed)  # unless a rule ties it to the other columns
            counted = changes[allowed] if allowed.sum() >= MIN_SAMPLES else changes
            effects[column] = float(np.mean(counted**2))
        total = sum(effects.values()) or 1.0
        return {name: effects[name] / total for name in sorted(effects, key=lambda n: -effects[n])}

    def centre(self, column: str) -> int | None:
        """The row of `data` for the best trial in which a column applies; None if there is none."""
        for row in self.readings.ranking:
            trial = self.readings.trials[row]
            applies = not self.space.named or self._columns[column][0] in trial.setting
            if applies and trial.number in self._data_rows:
                return self._data_rows[trial.number]
        return None

    def slice(self, column: str) -> Slice:
        """The predictions along a column through the best setting; NaN where a rule is broken."""
        if column not in self._columns:
            raise unknown("variable", column, self._columns)
        (name, part), space, data = self._columns[column], self.space, self.data
        variable, row = space.variables[name], self.centre(column)
        if row is None:
            raise InputError(f"{column} applies in no result yet")
        trial, centre = data.trials[row], data.genomes[row]
        names = None
        if isinstance(variable, Permutation | Subset):
            names, points = moves.neighbours(space, name, centre)
        else:
            points = moves.swept(space, name, part, centre)
        mean, std = self._model.predict_with_std(points)
        mean = np.where(space.allows(points), mean, np.nan)
        ordered = isinstance(variable, Real | Mixture) or getattr(variable, "ordered", False)
        own = (points == centre).all(axis=1)
        roles = self.readings.roles
        losses = -mean if roles.higher_is_better(self.output) else roles.value_of(self.output, mean)
        rows = np.arange(len(points)) if ordered else _best_options(losses, own)
        if names:
            settings, best = [names[row] for row in rows], names[0]
        else:  # a table's row goes by its first cell
            shown = column if column in space.columns else f"{name}.{variable.part_names[0]}"
            chosen = [*space.decode_all(points[rows]), trial.setting]
            *settings, best = (space.flatten(x)[shown] for x in chosen)
        ordered = ordered and all(isinstance(cell, int | float) for cell in settings)
        return Slice(
            column,
            settings,
            mean[rows],
            std[rows],
            best,
            ordered,
            log=ordered and is_logarithmic(space, column, np.array(settings)),
            avoided=self.risks.along(name, points[rows]),
            trial=trial.number,
            measured=data.values[row] if row in data.used else np.nan,
            tried=self._tried(column) if ordered else (),
            left_out=max(np.isfinite(mean).sum() - len(rows), 0),
        )

    def _tried(self, column: str) -> list[float]:
        rows = self.data.used[self.space.contains(self.data.genomes[self.data.used])]
        trials = [self.data.trials[row] for row in rows[:: len(rows) // MAX_TICKS + 1]]
        return sorted(set(self.readings.cells(column, trials)) - {None})


def _best_options(losses: Array, own: Mask) -> Indices:
    """The few allowed options with the lowest losses, and always the trial's own; best first."""
    rows = np.lexsort((losses, ~own))[: min(MAX_OPTIONS, np.isfinite(losses).sum())]
    return rows[losses[rows].argsort(kind="stable")]

"""What the model of one output shows over the whole space: shares of the variation, and slices."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.predictor import Predictor, cell_numbers
from sagrs.errors import InputError, unknown
from sagrs.extremes import outliers, penalties
from sagrs.loop.result import Result
from sagrs.report import moves
from sagrs.report.columns import is_logarithmic
from sagrs.report.readings import Readings, as_readings
from sagrs.report.risks import Risks
from sagrs.report.values import LARGEST
from sagrs.space import Mixture, Permutation, Real, Subset
from sagrs.strategies.presets import encoding_for

FEWEST_RESULTS = 5
SAMPLES, ALL_SAMPLES = 1024, 100_000  # for the total effect of one column, and of all together
FEWEST_SAMPLES = 64
FOLDS = 5
ENOUGH_HELD_OUT = 200  # cells, after which the remaining folds are skipped
MOST_TICKS = 150
MOST_OPTIONS = 10  # in a slice through a choice, a table's rows or a list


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
    """A surrogate of one output, fitted to all its readings but penalties and outliers.

    Args:
        result: of a run or a study.
        surrogate: any surrogate plugin; by default that of `Optimizer.predict`.
        output: its name; by default the first objective.
    """

    def __init__(
        self, result: Result | Readings, surrogate: Any = None, output: str | None = None
    ) -> None:
        self.readings = readings = as_readings(result)
        self.space, self.output = readings.space, readings.chosen_output(output)
        self._surrogate = surrogate
        self._sign = -1 if readings.roles.higher_is_better(self.output) else 1
        if not readings.has_variables:
            raise InputError("a study of whole individuals has no variables to vary one by one")
        values = readings.values(self.output)
        self.penalised = penalties(values, self._sign < 0)  # for each of the readings' rows
        rows = np.flatnonzero(readings.placed & np.isfinite(values) & ~self.penalised)
        if len(rows) < FEWEST_RESULTS:
            lack = f"a surrogate needs {FEWEST_RESULTS} results to learn from, and has {len(rows)}"
            early = len(values) < FEWEST_RESULTS
            raise InputError(f"it is too early to say: {lack}" if early else lack)
        points, values = readings.genomes[rows], values[rows].clip(-LARGEST, LARGEST)
        cells = cell_numbers(points)
        far = outliers(self._sign * values, points, cells)
        self.outliers, self._rows = rows[far], rows[~far]  # both are rows of the readings
        self.points, self.values, self._cells = points[~far], values[~far], cells[~far]
        self._unit = np.ptp(self.values)  # the model's, in which nothing overflows
        if not self._unit:
            raise InputError(f"all {len(self.values)} results are {self.values[0]:.15g}")
        self._columns = moves.movable(self.space)
        self.settings = len(np.unique(self.points, axis=0))  # how many differ
        if not self._columns or self.settings == 1:
            raise InputError("all the results are of one setting")
        self._model = self._fit(np.arange(len(self.values)))

    def _fit(self, rows: Indices) -> Predictor:
        encoding, values = encoding_for(self.space), self.values[rows] / self._unit
        return Predictor(encoding, self.points[rows], values, self._surrogate, self.readings.noisy)

    @cached_property
    def risks(self) -> Risks:
        """The models by which slices are shaded."""
        return Risks(self.readings, self._surrogate, self.penalised | self.readings.penalised)

    @property
    def noise(self) -> float:
        """The deviation of one reading."""
        return float(self._unit * self._model.noise)

    @cached_property
    def explained(self) -> float:
        """The share of the variance that the surrogate predicts in cross-validation.

        A cell counts once, or a search's crowd of results near the optimum would decide it.
        """
        folds, errors = self._cells % FOLDS, self.values - self.values.mean()
        weights, shares = np.zeros(len(folds)), 1 / np.bincount(self._cells)[self._cells]
        for held_out in (folds == fold for fold in np.unique(folds)):
            if np.count_nonzero(~held_out) > 1:
                predicted = self._fit(np.flatnonzero(~held_out)).predict(self.points[held_out])
                errors[held_out] = self.values[held_out] - self._unit * predicted
            weights[held_out] = shares[held_out]
            if weights.sum() >= ENOUGH_HELD_OUT:
                break
        spread = self.values - np.average(self.values, weights=shares)
        missed = np.average((errors / self._unit) ** 2, weights=weights)
        total = np.average((spread / self._unit) ** 2, weights=shares)
        return float(np.fmax(1 - missed / total, 0))

    @cached_property
    def sample(self) -> Array:
        """Points spread evenly over the space."""
        count = np.clip(ALL_SAMPLES // len(self._columns), FEWEST_SAMPLES, SAMPLES)
        return self.space.sample(int(count), np.random.default_rng(0))

    @cached_property
    def importance(self) -> dict[str, float]:
        """Each column's total effect (Jansen, 1999), scaled to a sum of 1. Largest first."""
        rng, before, effects = np.random.default_rng(1), self._model.predict(self.sample), {}
        for column, (name, part) in self._columns.items():
            changed = moves.redrawn(self.space, name, part, self.sample, rng)
            changes = self._model.predict(changed) - before
            allowed = self.space.allows(changed)  # unless a rule ties it to the other columns
            counted = changes[allowed] if allowed.sum() >= FEWEST_SAMPLES else changes
            effects[column] = float(np.mean(counted**2))
        total = sum(effects.values()) or 1.0
        return {name: effects[name] / total for name in sorted(effects, key=lambda n: -effects[n])}

    def can_slice(self, column: str) -> bool:
        """Whether some result has this column; a conditional variable may apply in none."""
        return self.readings.best_row(self._columns[column][0]) is not None

    def slice(self, column: str) -> Slice:
        """The predictions along a column through the best setting; NaN where a rule is broken."""
        if column not in self._columns:
            raise unknown("variable", column, self._columns)
        (name, part), space = self._columns[column], self.space
        variable, row = space.variables[name], self.readings.best_row(name)
        if row is None:
            raise InputError(f"{column} applies in no result yet")
        trial, centre = self.readings.trials[row], self.readings.genomes[row]
        names = None
        if isinstance(variable, Permutation | Subset):
            names, points = moves.neighbours(space, name, centre)
        else:
            points = moves.swept(space, name, part, centre)
        mean, std = self._unit * np.array(self._model.predict_with_std(points))
        mean = np.where(space.allows(points), mean, np.nan)
        ordered = isinstance(variable, Real | Mixture) or getattr(variable, "ordered", False)
        own = (points == centre).all(axis=1)
        rows = np.arange(len(points)) if ordered else _best_options(self._sign * mean, own)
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
            avoided=self.risks.along(points[rows], space.slices[name]),
            trial=trial.number,
            measured=np.nan if self.penalised[row] else self.readings.values(self.output)[row],
            tried=self._tried(column) if ordered else (),
            left_out=max(np.isfinite(mean).sum() - len(rows), 0),
        )

    def _tried(self, column: str) -> list[float]:
        rows = self._rows[self.readings.inside[self._rows]]
        trials = (self.readings.trials[row] for row in rows[:: len(rows) // MOST_TICKS + 1])
        return sorted({self.readings.cells(trial)[column] for trial in trials} - {None})


def _best_options(losses: Array, own: Mask) -> Indices:
    """The few allowed options with the lowest losses, and always the trial's own; best first."""
    rows = np.lexsort((losses, ~own))[: min(MOST_OPTIONS, np.isfinite(losses).sum())]
    return rows[losses[rows].argsort(kind="stable")]

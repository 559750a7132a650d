"""What a model of an output learns from, and its predictions. Reports use the same model."""

import logging
import math
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.predictor import Predictor, SumOfSquares
from sagrs.engine.training import training_rows
from sagrs.errors import InputError, unknown
from sagrs.loop.settings import cleaned, is_one
from sagrs.results.extremes import outliers, penalties
from sagrs.results.outputs import number
from sagrs.results.trial import Trial, trial_numbers
from sagrs.strategies.presets import encoding_for
from sagrs.study.matrix import encodable
from sagrs.study.record import Record

logger = logging.getLogger(__name__)

MAX_VALUE = 1e250  # values are cut here, since a model and an axis need room beyond them
CELL = 0.02  # in unit coordinates: results that share a cell this wide count as one


@dataclass(frozen=True)
class Prediction:
    """What a model expects of an output: numbers for one setting, and arrays for several."""

    output: str
    mean: Any
    std: Any  # of a new reading: the model's uncertainty and the noise together


def plus_or_minus(mean: float, std: float) -> str:
    """A prediction, to the second digit of its uncertainty."""
    if not (0 < std < math.inf and math.isfinite(mean)):
        return f"{mean:.6g} ± {std:.2g}"
    place = math.floor(math.log10(std)) - 1
    if -7 < place < 5:
        return f"{round(mean, -place):.{max(-place, 0)}f} ± {round(std, -place):.{max(-place, 0)}f}"
    return f"{round(mean, -place):.15g} ± {std:.2g}"


class TrainingSet:
    """The search's training rows, with the values of one output.

    Args:
        output: a name, or "name[3]" for one element of a vector.

    Attributes:
        trials, genomes, values: a row for each result. A stopped trial's value is its forecast.
        used: the rows that a model learns from: those with a value that is no penalty or outlier.
        outliers: the rows that are left out as such.
        cells: a number for each of the used rows, which close neighbours share.
    """

    def __init__(self, record: Record, output: str) -> None:
        self._encoding = encoding_for(record.space)
        name, element = _name_and_element(record, output)
        roles, rows = record.outputs, training_rows(record.matrix.observations())
        # A result that lacks an objective has no training row, but it may have this output.
        lacking = [trial for trial in record.current() if any(map(math.isnan, trial.values))]
        others, other_genomes = encodable(record.space, lacking)
        self.trials = [*record.matrix.trials, *others]
        self.genomes = np.vstack([rows.genomes, other_genomes])
        self.values = np.array([_reading(record, trial, name, element) for trial in self.trials])

        sign = -1 if roles.higher_is_better(name) else 1
        penalised = penalties(roles.value_of(name, self.values), maximize=sign < 0)
        penalised[: len(rows)] |= rows.penalised
        is_first_objective = output == next(iter(roles.objectives))
        self._residuals = rows.residuals if is_first_objective else None
        if is_first_objective and not roles.residuals:
            self.values[np.flatnonzero(rows.stopped)] = sign * rows.values[rows.stopped]

        measured, self.values = np.isfinite(self.values), self.values.clip(-MAX_VALUE, MAX_VALUE)
        valued = np.flatnonzero(measured & ~penalised)
        cells, far = np.arange(len(valued)), np.zeros(len(valued), dtype=bool)
        if len(valued) and record.space.dim:
            points = self._encoding.features(self.genomes[valued])
            cells = np.unique(np.round(points / CELL), axis=0, return_inverse=True)[1].ravel()
            far = outliers(sign * self.values[valued], points, cells)
        self.used, self.outliers, self.cells = valued[~far], valued[far], cells[~far]

    def fit(self, rows: Indices, surrogate: Any, noisy: bool) -> Predictor | SumOfSquares:
        """A model of these rows. That of a calibration's cost is a model of its residuals."""
        genomes = self.genomes[rows]
        if self._residuals is not None:
            return SumOfSquares(self._encoding, genomes, self._residuals[rows], surrogate, noisy)
        return Predictor(self._encoding, genomes, self.values[rows], surrogate, noisy)


def _name_and_element(record: Record, output: str) -> tuple[str, int | None]:
    name, element = output, None
    if output not in record.names and (match := re.fullmatch(r"(.+)\[(\d+)\]", output)):
        name, element = match[1], int(match[2])
    if name not in (known := {*record.outputs.objectives, *record.required, *record.names}):
        raise unknown("output", str(name), known)
    return name, element


def _reading(record: Record, trial: Trial, name: str, element: int | None) -> float:
    """What a trial measured of an output, or NaN."""
    if trial.state != "complete":
        return math.nan
    values = dict(zip(record.outputs.objectives, trial.values, strict=True))
    derived = record.outputs.residuals or name not in record.outputs.scored
    reading: Any = values[name] if derived and name in values else record.operands(trial).get(name)
    if element is not None:
        return number(reading[element]) if np.ndim(reading) and element < len(reading) else math.nan
    if isinstance(reading, np.ndarray):
        raise InputError(f"{name} is a vector; name one of its elements, such as {name}[0]")
    return number(reading)


class Predictors:
    """A model for each output, which is fitted again only when the results have changed."""

    def __init__(self, noisy: bool):
        self._noisy = noisy
        self._fitted: dict[str, tuple[object, Predictor | SumOfSquares]] = {}

    def predict(
        self, record: Record, x: Any, output: str | None, surrogate: Any = None
    ) -> Prediction:
        output = next(iter(record.outputs.sources.values())) if output is None else output
        space, settings = record.space, cleaned(record.space, x)
        encoded, genomes = encodable(space, [Trial(*each) for each in enumerate(settings)])
        if lost := set(range(len(settings))) - {trial.number for trial in encoded}:
            raise InputError(
                f"the model has no place for {space.format(settings[min(lost)])}: no result varies "
                "what is fixed, or an option is no longer offered"
            )
        basis = record, record.revision, surrogate
        if output not in self._fitted or self._fitted[output][0] != basis:
            self._fitted[output] = basis, self._fit(record, output, surrogate)
        if not settings:
            return Prediction(output, np.empty(0), np.empty(0))
        mean, std = self._fitted[output][1].predict_with_std(genomes)
        return Prediction(output, *((mean.item(), std.item()) if is_one(x) else (mean, std)))

    def _fit(self, record: Record, output: str, surrogate: Any) -> Predictor | SumOfSquares:
        data = TrainingSet(record, output)
        if (count := len(data.used)) < 2:
            raise InputError(f"a prediction needs two numbers for {output}; the study has {count}")
        if not record.space.dim:
            raise InputError("the space has nothing that varies, so there is nothing to predict")
        if len(data.outliers):
            logger.warning(
                "Predictions of %s leave out %s, far from all the other results.",
                *(output, trial_numbers(sorted(data.trials[row].number for row in data.outliers))),
            )
        return data.fit(data.used, surrogate, self._noisy)

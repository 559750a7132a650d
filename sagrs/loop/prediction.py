"""Predictions of any output at any setting, from a model of all a study's results."""

import logging
import re
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.engine.engine import LARGEST
from sagrs.engine.predictor import Predictor, cell_numbers
from sagrs.errors import InputError, unknown
from sagrs.extremes import outliers, penalties
from sagrs.loop.settings import cleaned, is_one
from sagrs.outputs import number
from sagrs.strategies.presets import encoding_for
from sagrs.study.matrix import encodable
from sagrs.study.record import Record
from sagrs.trial import Trial, trial_numbers

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Prediction:
    """What a model expects of an output: numbers for one setting, and arrays for several."""

    output: str
    mean: Any
    std: Any  # of a new reading: the model's uncertainty and the noise together


class Predictors:
    """A model for each output, which is fitted again only when the results have changed."""

    def __init__(self, noisy: bool):
        self._noisy = noisy
        self._fitted: dict[str, tuple[object, Predictor]] = {}

    def predict(self, record: Record, x: Any, output: str | None, surrogate: Any) -> Prediction:
        output = next(iter(record.outputs.objectives)) if output is None else output
        space, settings = record.space, cleaned(record.space, x)
        encoded, genomes = encodable(
            record.space, [Trial(i, setting) for i, setting in enumerate(settings)]
        )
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

    def _fit(self, record: Record, output: str, surrogate: Any) -> Predictor:
        name, element = output, None
        if output not in record.names and (match := re.fullmatch(r"(.+)\[(\d+)\]", output)):
            name, element = match[1], int(match[2])
        known = [*record.outputs.objectives, *record.required, *record.names]
        if name not in known:
            raise unknown("output", str(name), set(known))
        trials, genomes = encodable(
            record.space, [t for t in record.in_order() if t.state == "complete"]
        )
        derived = record.outputs.residuals and name in record.outputs.objectives
        readings: list[Any] = [
            trial.value if derived else record.operands(trial).get(name) for trial in trials
        ]
        if element is None and any(isinstance(reading, np.ndarray) for reading in readings):
            raise InputError(f"{name} is a vector; name one of its elements, such as {name}[0]")
        if element is not None:
            readings = [r[element] if np.ndim(r) and element < len(r) else None for r in readings]
        values = np.array(list(map(number, readings)))
        losses = -values if record.outputs.higher_is_better(name) else values
        rows = np.flatnonzero(np.isfinite(values) & ~penalties(losses, maximize=False))
        if (count := len(rows)) < 2:
            raise InputError(f"a prediction needs two numbers for {output}; the study has {count}")
        if not record.space.dim:
            raise InputError("the space has nothing that varies, so there is nothing to predict")
        encoding = encoding_for(record.space)
        points = encoding.features(genomes[rows])
        far = outliers(losses[rows].clip(-LARGEST, LARGEST), points, cell_numbers(points))
        if far.any():
            logger.warning(
                "Predictions of %s leave out %s, far from all the other results.",
                *(output, trial_numbers([trials[row].number for row in rows[far]])),
            )
        rows = rows[~far]
        return Predictor(encoding, genomes[rows], values[rows], surrogate, self._noisy)

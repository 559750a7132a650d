"""Objectives that are distances from a target, modelled by the smooth output behind them."""

import copy
from collections.abc import Callable

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.results.observations import Observations

MAX_OFFSET = 1e3  # times the median distance, so that one huge output does not decide a fit


class DistanceModel(Model):
    """A model of the objectives, which learns those with a target from their signed offsets.

    It predicts the root mean square distance, so a setting that surely hits the target beats one
    that only hits it on average.

    Args:
        fit: gives the model of these values, for the rows.
        scaling: the units in which it predicts.
    """

    def __init__(
        self,
        fit: Callable[[Array], Model],
        observations: Observations,
        rows: Indices,
        scaling: Scaling,
    ) -> None:
        objectives = observations.objectives[rows]
        self._scaling, self._columns = scaling, list(observations.offsets)
        distances = objectives[:, self._columns]
        self._units = np.maximum(np.median(distances, axis=0), 1e-300)
        is_below = np.transpose([offsets[rows] < 0 for offsets in observations.offsets.values()])
        values = scaling.values(objectives)
        signed = values.copy()
        sizes = np.minimum(distances, MAX_OFFSET * self._units) / self._units
        signed[:, self._columns] = np.where(is_below, -sizes, sizes)
        if values.shape[1] == 1:
            values, signed = values[:, 0], signed[:, 0]
        self._signed = fit(signed)
        self.surrogate, self.points, self.values = (
            self._signed.surrogate,
            self._signed.points,
            values,
        )
        self.warped = self

    def predict(self, points: Array) -> Array:
        return self.predict_with_std(points)[0]

    def predict_with_std(self, points: Array) -> tuple[Array, Array]:
        predicted = self._signed.predict_with_std(points)
        mean, std = (np.array(each).reshape(len(points), -1) for each in predicted)
        offsets, spreads = np.abs(mean[:, self._columns]), std[:, self._columns]
        distances = np.hypot(offsets, spreads)
        spreads *= offsets / (distances + 1e-300)  # to first order
        low, middle, high = (self._scaled(distances + side * spreads) for side in (-1, 0, 1))
        mean[:, self._columns], std[:, self._columns] = middle, (high - low) / 2
        return mean.reshape(predicted[0].shape), std.reshape(predicted[0].shape)

    def expecting(self, pending: Array) -> Model:
        model = copy.copy(self)
        model._signed, model.warped = self._signed.expecting(pending), model
        return model

    def _scaled(self, distances: Array) -> Array:
        objectives = np.zeros((len(distances), self.values[0].size))
        objectives[:, self._columns] = distances * self._units
        return self._scaling.values(objectives)[:, self._columns]

"""One model of one output over the whole space, for predictions and reports."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.engine import LARGEST, one_blas_thread
from sagrs.engine.model import Model, own_copy
from sagrs.engine.sampling import farthest_first
from sagrs.engine.scaling import Scaling
from sagrs.errors import InputError, PluginError
from sagrs.plugins.discovery import explain
from sagrs.plugins.registry import load_plugin

MOST_POINTS = 400  # that the surrogate sees
CLOSEST = 0.01  # in features: a search crowds its points, and a fit to all would suit only there
WIDENING = 1.15  # a surrogate takes its own hyperparameters as certain, and so is too sure
CELL = 0.02  # in unit coordinates: results that share a cell this wide count as one
CHUNK = 5_000  # predictions at once, which bounds the memory


class Predictor:
    """A surrogate fitted to every reading of an output, whatever their order or number.

    Args:
        values: one for each genome; NaN where the output was not measured.
        surrogate: any plugin; by default the encoding's, or `kriging`.
        noisy: noise is declared. It is learned in any case, by a surrogate that can.
    """

    def __init__(
        self,
        encoding: Encoding,
        genomes: Genomes,
        values: Array,
        surrogate: Any = None,
        noisy: bool = False,
    ) -> None:
        self._encoding, measured = encoding, np.isfinite(values)
        if measured.sum() < 2:
            raise InputError(f"a prediction needs two results, and there are {measured.sum()}")
        points, values, scatter = _thinned(
            encoding.features(genomes[measured]), values[measured].clip(-LARGEST, LARGEST)
        )
        self._scaling = Scaling.of_outputs(values)
        default = encoding.surrogate or "kriging"
        plugin = load_plugin("surrogate", default if surrogate is None else surrogate)
        try:
            with one_blas_thread():
                self._model = Model(
                    own_copy(plugin, noisy or scatter > 0),
                    points,
                    self._scaling.values(values),
                    groups=encoding.groups,
                    categorical=encoding.categorical,
                )
                self._model.predict_with_std(points[:2])  # so that a fault there is named too
        except Exception as error:
            raise PluginError(f"the surrogate cannot be fitted: {explain(error)}") from error
        # The deviation of one reading.
        self.noise = max(float((self._model.noise or 0) * self._scaling.height), scatter)

    def predict(self, genomes: Genomes) -> Array:
        means = [self._model.predict(points) for points in self._chunks(genomes)]
        return self._scaling.true_values(np.concatenate(means))

    def predict_with_std(self, genomes: Genomes) -> tuple[Array, Array]:
        """The mean, and the deviation of a new reading: the model's own, and the noise."""
        mean, std = np.hstack([self._model.predict_with_std(p) for p in self._chunks(genomes)])
        deviation = WIDENING * np.hypot(std * self._scaling.height, self.noise)
        return self._scaling.true_values(mean), deviation

    def _chunks(self, genomes: Genomes) -> Any:
        parts = np.array_split(genomes, len(genomes) // CHUNK + 1)
        return map(self._encoding.features, parts)


def cell_numbers(points: Array) -> Indices:
    """A number for each point, which close neighbours share."""
    return np.unique(np.round(points / CELL), axis=0, return_inverse=True)[1].ravel()


def _thinned(points: Array, values: Array) -> tuple[Array, Array, float]:
    """Points that are spread out, the mean of each one's readings, and their pooled deviation."""
    points, which, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    which = which.ravel()  # NumPy 2.0.0 gives a column
    means = np.bincount(which, values) / counts
    scatter = np.sqrt(np.sum((values - means[which]) ** 2) / max(len(values) - len(points), 1))
    rows = farthest_first(points, [int(means.argmin()), int(means.argmax())], MOST_POINTS, CLOSEST)
    return points[rows], means[rows], float(scatter) * bool(np.ptp(values))

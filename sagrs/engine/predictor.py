"""Models of one output over the whole space, for predictions and reports."""

from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.engine import one_blas_thread
from sagrs.engine.model import whole_space_model
from sagrs.engine.sampling import farthest_first
from sagrs.engine.scaling import Scaling
from sagrs.errors import PluginError
from sagrs.plugins.discovery import explain
from sagrs.plugins.registry import load_plugin

MAX_POINTS = 400  # that the surrogate sees
THINNING = 0.01  # in features: a search crowds its points, and a fit to all would suit only there
WIDENING = 1.15  # a surrogate takes its own hyperparameters as certain, and so is too sure
EDGE_WIDTH = 0.1  # of the unit box: the slope at its edge is taken over this distance
CHUNK = 5_000  # predictions at once, which bounds the memory
MAX_COMPONENTS = 8  # of the residuals, each of which takes a fit
MIN_COMPONENT = 1e-4  # of the largest component's size


class Predictor:
    """A surrogate fitted to every reading of an output, whatever their order or number.

    A surrogate is asked only about the box that holds the space and the readings. Beyond that box
    the prediction keeps its slope at the edge, and beyond the readings its deviation grows.

    Args:
        values: a finite one for each genome.
        surrogate: any plugin; by default the encoding's, or `kriging`.
        noisy: noise is declared. It is learned in any case, by a surrogate that can.

    Attributes:
        noise: the deviation of one reading.
    """

    def __init__(
        self,
        encoding: Encoding,
        genomes: Genomes,
        values: Array,
        surrogate: Any = None,
        noisy: bool = False,
    ) -> None:
        self._encoding = encoding
        self._unit = float(np.abs(values).max()) or 1.0  # in which no square overflows or vanishes
        # The coordinates along which a setting can lie beyond the readings.
        self._numbers = ~encoding.categorical if encoding.in_box else encoding.space.ordered
        numbers = genomes[:, self._numbers].astype(float)
        self._measured_box = low, high = numbers.min(axis=0), numbers.max(axis=0)
        self._box = low.clip(max=0), high.clip(min=1)
        points, means, scatter = _thinned(self._features(genomes), values / self._unit)
        self._scaling = Scaling.of_outputs(means)
        self._range = np.ptp(means)
        plugin = None if surrogate is None else load_plugin("surrogate", surrogate)
        try:
            with one_blas_thread():
                scaled, noisy = self._scaling.values(means), noisy or scatter > 0
                self._model = whole_space_model(encoding, points, scaled, None, plugin, noisy)
                self._model.predict_with_std(points[:2])  # so that a fault there is named too
        except Exception as error:
            raise PluginError(f"the surrogate cannot be fitted: {explain(error)}") from error
        learned = (self._model.noise or 0) * self._scaling.height
        self.noise = float(self._unit * max(learned, scatter))

    def predict(self, genomes: Genomes) -> Array:
        means: Array = np.concatenate(list(map(self._mean, _chunks(genomes))))
        return means * self._unit

    def predict_with_std(self, genomes: Genomes) -> tuple[Array, Array]:
        """The mean, and the deviation of a new reading: the model's own, and the noise."""
        mean, std = self._unit * np.hstack(list(map(self._mean_and_std, _chunks(genomes))))
        return mean, WIDENING * np.hypot(std, self.noise)

    def _features(self, genomes: Genomes) -> Array:
        """What the surrogate sees of genomes, with our box as its unit box."""
        (low, high), scaled = self._box, genomes.copy()
        scaled[:, self._numbers] = (genomes[:, self._numbers] - low) / (high - low)
        return self._encoding.features(scaled)

    def _nearest_in(self, box: tuple[Array, Array], genomes: Genomes) -> tuple[Genomes, Array]:
        """The nearest genomes in a box, and the distances to them in the surrogate's units."""
        numbers, nearest = genomes[:, self._numbers].astype(float), genomes.copy()
        nearest[:, self._numbers] = inside = numbers.clip(*box)
        return nearest, np.linalg.norm((numbers - inside) / np.subtract(*self._box), axis=1)

    def _mean(self, genomes: Genomes) -> Array:
        edge, beyond = self._nearest_in(self._box, genomes)
        mean = self._model.predict(self._features(edge)).copy()
        if (rows := beyond > 0).any():
            steps = beyond[rows] / EDGE_WIDTH
            inward = edge[rows] - (genomes - edge)[rows] / steps[:, None]
            mean[rows] += steps * (mean[rows] - self._model.predict(self._features(inward)))
        return self._scaling.true_values(mean)

    def _mean_and_std(self, genomes: Genomes) -> tuple[Array, Array]:
        mean, edge = self._mean(genomes), self._nearest_in(self._box, genomes)[0]
        std = self._model.predict_with_std(self._features(edge))[1] * self._scaling.height
        # Beyond the readings, their trend may end, and another as steep may begin.
        edge, beyond = self._nearest_in(self._measured_box, genomes)
        doubt = np.hypot(mean - self._mean(edge), beyond * self._range) / 2 if beyond.any() else 0
        return mean, np.hypot(std, doubt)


class SumOfSquares:
    """Half the sum of squares of residuals, predicted from models of the residuals.

    These are far smoother than their sum, which the models also keep from being negative. They are
    rotated into their principal components, which have the same sum, and errors that are nearly
    independent. All but the largest components are modelled together, by their length.

    The arguments are those of `Predictor`, with a row of residuals for each genome.
    """

    def __init__(
        self,
        encoding: Encoding,
        genomes: Genomes,
        residuals: Array,
        surrogate: Any = None,
        noisy: bool = False,
    ) -> None:
        some = residuals[:: len(residuals) // MAX_POINTS + 1]
        with one_blas_thread():
            _, sizes, axes = np.linalg.svd(some, full_matrices=False)
        axes = axes[sizes > MIN_COMPONENT * sizes[0]][:MAX_COMPONENTS]
        components = residuals @ axes.T
        rest = np.linalg.norm(residuals - components @ axes, axis=1)
        columns = np.c_[components, rest].T
        self._parts = [Predictor(encoding, genomes, each, surrogate, noisy) for each in columns]
        noises = np.array([[part.noise] for part in self._parts])
        self.noise = float(np.median(_deviation_of_cost(columns, noises)))

    def predict(self, genomes: Genomes) -> Array:
        return np.asarray(np.square([part.predict(genomes) for part in self._parts]).sum(0) / 2)

    def predict_with_std(self, genomes: Genomes) -> tuple[Array, Array]:
        """The cost of the predicted residuals, and how far a new reading may lie from it."""
        means, stds = np.stack([part.predict_with_std(genomes) for part in self._parts], axis=1)
        return np.square(means).sum(axis=0) / 2, _deviation_of_cost(means, stds)


def _deviation_of_cost(means: Array, stds: Array) -> Array:
    """The root mean square of Σ(r² - mean²) / 2, for independent normal r, one in each row."""
    spread = np.hypot.reduce(stds * np.hypot(means, stds / np.sqrt(2)), axis=0)
    return np.asarray(np.hypot(spread, np.square(stds).sum(axis=0) / 2))


def _chunks(genomes: Genomes) -> list[Genomes]:
    return np.array_split(genomes, len(genomes) // CHUNK + 1)


def _thinned(points: Array, values: Array) -> tuple[Array, Array, float]:
    """Points that are spread out, the mean of each one's readings, and their pooled deviation."""
    points, which, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    which = which.ravel()  # NumPy 2.0.0 gives a column
    means = np.bincount(which, values) / counts
    scatter = np.sqrt(np.sum((values - means[which]) ** 2) / max(len(values) - len(points), 1))
    rows = farthest_first(points, [int(means.argmin()), int(means.argmax())], MAX_POINTS, THINNING)
    return points[rows], means[rows], float(scatter) * bool(np.ptp(values))

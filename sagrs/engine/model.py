"""A fitted surrogate. This is the only code that asks a surrogate plugin what it can do."""

import copy
import functools
import inspect
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import PluginError
from sagrs.plugins.registry import load_plugin

if TYPE_CHECKING:
    from sagrs.engine.encoding import Encoding

REACH = 2.0  # a pending point narrows the deviations up to this many times the gap to the pool


class Model:
    """Any surrogate, fitted to one output or many, with an uncertainty even if it has none.

    Args:
        surrogate: it is fitted in place, on copies of the arrays.
        points: (n, d).
        values: (n,), or (n, k) for k outputs. A surrogate that takes only one is copied for each.
        memory: what earlier fits left, for a surrogate with a `memory`. It is updated in place.
        fits: how often such a surrogate may learn from these points.
        groups, categorical: what the columns of `points` are, for a surrogate that asks.
        separately: fit each output on its own, even if the surrogate could take them together.
    """

    _pending: Array | None = None  # if the surrogate cannot take them in itself

    def __init__(
        self,
        surrogate: Any,
        points: Array,
        values: Array,
        memory: dict[str, Any] | None = None,
        *,
        fits: int = 1,
        groups: Indices | None = None,
        categorical: Mask | None = None,
        separately: bool = False,
    ) -> None:
        self.surrogate, self.points, self.values = surrogate, points, values
        for hint, value in ("groups", groups), ("categorical", categorical):
            if value is not None and hasattr(surrogate, hint):
                setattr(surrogate, hint, value)
        self._parts: list[Any] = [surrogate]
        if values.ndim == 1 or (values.shape[1] > 1 and not separately and takes_many(surrogate)):
            _fit(surrogate, points, values, memory, fits)
            return
        self._parts += [_copy(surrogate) for _ in values.T[1:]]
        for index, (part, column) in enumerate(zip(self._parts, values.T, strict=True)):
            own = None if memory is None else memory.setdefault(f"output {index}", {})
            _fit(part, points, column, own, fits)

    def predict(self, points: Array) -> Array:
        """(m,) predictions, or (m, k)."""
        return self._joined([part.predict(points) for part in self._parts], len(points))

    def predict_with_std(self, points: Array) -> tuple[Array, Array]:
        """Predictions and their deviations; by default these grow with the gap to the pool."""
        if self.gives_std:
            answers = [part.predict(points, return_std=True) for part in self._parts]
            mean, std = (self._joined(each, len(points)) for each in zip(*answers, strict=True))
        else:
            mean = self.predict(points)
            std = np.multiply.outer(cdist(points, self.points).min(axis=1), self._slope)
        if self._pending is not None:
            to_pool, to_pending = (
                cdist(points, known).min(axis=1, initial=np.inf)
                for known in (self.points, self._pending)
            )
            std = (std.T * np.minimum(to_pending / (REACH * to_pool + 1e-12), 1)).T
        return mean, std

    @functools.cached_property
    def gives_std(self) -> bool:
        """Whether the surrogate has an uncertainty of its own."""
        kind: Any = type(self.surrogate)
        if (declared := _declares_std(kind)) is not None:
            return declared
        try:  # a pipeline passes its keywords on, to a last step that may or may not take them
            return isinstance(self.surrogate.predict(self.points[:1], return_std=True), tuple)
        except (TypeError, ValueError):
            return False

    @property
    def metric(self) -> Array | None:
        """A matrix M such that the output changes equally fast in every direction of X @ M.T."""
        metric = getattr(self.surrogate, "metric_", None)
        return None if metric is None else np.asarray(metric)

    @property
    def far_gain(self) -> float | None:
        """The log factor by which the farthest points cut the errors at the nearest."""
        return getattr(self.surrogate, "far_gain_", None)

    @property
    def separable(self) -> bool:
        """Whether the surrogate finds that the variables act independently of each other."""
        return bool(getattr(self.surrogate, "separable_", False))

    @property
    def noise(self) -> float | None:
        """The deviation of one reading of the first output, if the surrogate learns it."""
        noise = getattr(self.surrogate, "noise_", None)
        return None if noise is None else float(np.ravel(noise)[0])

    @functools.cached_property
    def warped(self) -> "Model":
        """The same fit on a scale where its errors are Gaussian; itself, if it names none."""
        if self.values.ndim > 1 or not (warped := getattr(self.surrogate, "warped_", None)):
            return self
        model = object.__new__(Model)
        vars(model).update(
            surrogate=warped, points=self.points, values=warped.values, _parts=[warped]
        )
        return model

    def expecting(self, pending: Array) -> "Model":
        """This model as sure as it will be once the pending points are measured."""
        model = copy.copy(self)
        vars(model).pop("warped", None)
        if self.gives_std and hasattr(self.surrogate, "expecting"):
            model._parts = [part.expecting(pending) for part in self._parts]
        else:
            model._pending = pending
        return model

    @functools.cached_property
    def _slope(self) -> Array:
        """How fast the values change between nearest neighbours."""
        distances = cdist(self.points, self.points)
        distances[distances == 0] = np.inf
        rises = np.abs(self.values - self.values[distances.argmin(axis=1)])
        slope = np.median(rises.T / distances.min(axis=1), axis=-1)
        return np.where(slope > 0, slope, 1.0)

    def _joined(self, answers: Any, count: int) -> Array:
        joined = np.asarray(answers[0] if len(answers) == 1 else np.column_stack(answers), float)
        try:
            return joined.reshape(count, *self.values.shape[1:])
        except ValueError:
            name = type(self.surrogate).__name__
            problem = f"{name}.predict returned {joined.size} numbers for {count} points"
            raise PluginError(problem) from None


def whole_space_model(
    encoding: "Encoding",
    points: Array,
    values: Array,
    memory: dict[str, Any] | None = None,
    surrogate: Any = None,
    noisy: bool = False,
) -> Model:
    """A model on all of an encoding's features, by default with the surrogate that suits them."""
    if surrogate is None:
        surrogate = load_plugin("surrogate", encoding.surrogate or "kriging")
    hints: dict[str, Any] = {"groups": encoding.groups, "categorical": encoding.categorical}
    return Model(own_copy(surrogate, noisy), points, values, memory, **hints)


def _fit(
    surrogate: Any, points: Array, values: Array, memory: dict[str, Any] | None, fits: int
) -> None:
    # Only a dict is our hint: a scikit-learn pipeline has a `memory` of another kind.
    if not isinstance(getattr(surrogate, "memory", None), dict):
        surrogate.fit(points.copy(), values.copy())
        return
    memory = {} if memory is None else memory
    for _ in range(fits):
        surrogate.memory = dict(memory)
        surrogate.fit(points.copy(), values.copy())
        memory.update(surrogate.memory)


def takes_many(surrogate: Any) -> bool:
    """Whether one fit serves several outputs."""
    try:
        return bool(surrogate.__sklearn_tags__().target_tags.multi_output)
    except AttributeError:
        return getattr(surrogate, "multi_output", False) is True


def has_prior(surrogate: Any) -> bool:
    """Whether it can advise before there is any result."""
    return getattr(surrogate, "has_prior", False) is True


def own_copy(surrogate: Any, noisy: bool = False) -> Any:
    """A copy to fit, which leaves the user's object as it was and draws on no global seed."""
    surrogate = _copy(surrogate)
    if noisy and getattr(surrogate, "noisy", None) is False:
        surrogate.noisy = True
    parameters = surrogate.get_params() if hasattr(surrogate, "get_params") else {}
    if unseeded := [k for k, v in parameters.items() if k.endswith("random_state") and v is None]:
        surrogate.set_params(**dict.fromkeys(unseeded, 0))
    return surrogate


def _copy(surrogate: Any) -> Any:
    try:
        return copy.deepcopy(surrogate)
    except TypeError:  # it holds a lock, a file or a session, which the copy has to share
        return copy.copy(surrogate)


@functools.cache
def _declares_std(kind: Any) -> bool | None:
    """Whether `predict` names `return_std`; None if it takes any keyword."""
    parameters = inspect.signature(kind.predict).parameters
    if "return_std" in parameters:
        return True
    return None if any(each.kind is each.VAR_KEYWORD for each in parameters.values()) else False

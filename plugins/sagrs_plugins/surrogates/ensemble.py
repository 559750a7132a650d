"""Several surrogates as one."""

import copy
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from scipy.special import softmax

from sagrs import Array, InputError, Model, load_plugin

HELD_OUT = 0.1  # the share of the points, newest first, on which the members are tested
MIN_TO_TEST = 4
MIN_ERROR = 1e-12  # as a share of the worst member's, so that one lucky test is soon forgotten


class Ensemble:
    """A mean of several surrogates, weighted by their recent errors.

    Each fit first tests the members on the last tenth of the points, which are the newest.
    A member's weight is inverse to the running geometric mean of its squared error.

    Options:
        members: names joined by "+", or a list of anything that names a surrogate.
        forgetting: the newest test's share in the running mean.
    """

    def __init__(
        self, members: str | Sequence[Any] = "gp+rbf+polynomial", forgetting: float = 0.2
    ) -> None:
        specs = members.split("+") if isinstance(members, str) else members
        if not specs:
            raise InputError("an ensemble needs at least one member")
        if not 0 < forgetting <= 1:
            raise InputError(f"forgetting must be above 0 and at most 1, not {forgetting}")
        self.members = [copy.deepcopy(load_plugin("surrogate", spec)) for spec in specs]
        self.forgetting = forgetting
        self.memory: dict[str, Any] = {}
        self.groups: Any = None
        self.categorical: Any = None

    def fit(self, X: Array, y: Array) -> Self:
        log_errors = self.memory.get("log_errors")
        if len(X) >= MIN_TO_TEST:
            newest = self._test(X, y)
            earlier = newest if log_errors is None else np.array(log_errors)
            log_errors = (earlier + self.forgetting * (newest - earlier)).tolist()
        self.weights_: Array = softmax(-np.array(log_errors or np.zeros(len(self.members))))
        self.memory = {"log_errors": log_errors, "members": self._fit_members(X, y)}
        return self

    def predict(self, X: Array, return_std: bool = False) -> Array | tuple[Array, Array]:
        """The deviation joins the members' disagreement with their own deviations, if any."""
        means, stds = np.zeros((2, len(self.members), len(X)))
        for index, model in enumerate(self._models):
            if return_std and model.gives_std:
                means[index], stds[index] = model.predict_with_std(X)
            else:
                means[index] = model.predict(X)
        mean = self.weights_ @ means
        if not return_std:
            return mean
        return mean, np.sqrt(self.weights_ @ ((means - mean) ** 2 + stds**2))

    @property
    def noisy(self) -> bool:
        """Whether every member that can allow for noise does. Declared noise sets it."""
        return all(getattr(member, "noisy", True) for member in self.members)

    @noisy.setter
    def noisy(self, noisy: bool) -> None:
        for member in self.members:
            if hasattr(member, "noisy"):
                member.noisy = noisy

    @property
    def metric_(self) -> Any:
        """That of the first member that learns one."""
        for model in self._models:
            if model.metric is not None:
                return model.metric
        raise AttributeError("metric_")

    def _test(self, X: Array, y: Array) -> Array:
        """Each member's log squared error on the newest points, relative to the worst member's."""
        cut = len(X) - max(1, round(HELD_OUT * len(X)))
        self._fit_members(X[:cut], y[:cut])
        misses = np.array([model.predict(X[cut:]) - y[cut:] for model in self._models])
        if not misses.any():
            return np.zeros(len(self.members))
        errors = np.sum((misses / np.abs(misses).max()) ** 2, axis=1)
        logs: Array = np.log(np.maximum(errors / errors.max(), MIN_ERROR))
        return logs

    def _fit_members(self, X: Array, y: Array) -> list[dict[str, Any]]:
        """Fit each member from a copy of its stored memory, and return the new memories."""
        memories = copy.deepcopy(self.memory.get("members")) or [{} for _ in self.members]
        self._models = [
            Model(member, X, y, memory, groups=self.groups, categorical=self.categorical)
            for member, memory in zip(self.members, memories, strict=True)
        ]
        return memories

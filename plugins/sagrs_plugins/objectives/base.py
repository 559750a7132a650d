"""What the benchmark objectives share: measurement noise, and a check of their sizes."""

from abc import ABC, abstractmethod
from typing import Any

import numpy as np

from sagrs import Array, InputError


class NoisyObjective(ABC):
    """An objective that adds independent noise to each value that `true_value` gives."""

    def __init__(self, noise: float, seed: int | None) -> None:
        self.noisy, self._noise = noise > 0, Noise(noise, seed)

    def __call__(self, x: Array) -> Any:
        value = self.true_value(x)
        if isinstance(value, tuple):
            return tuple(each + self._noise() for each in value)
        return value + self._noise()

    @abstractmethod
    def true_value(self, x: Array) -> Any:
        """The value, or the tuple of values, without noise."""


class Noise:
    """Gaussian noise from a stream of its own. Each call gives one draw."""

    def __init__(self, deviation: float, seed: int | np.random.Generator | None) -> None:
        if not 0 <= deviation < np.inf:
            raise InputError(f"noise is a standard deviation of 0 or more, not {deviation}")
        self.deviation = deviation
        # Spawned, so that it is independent of a search with the same seed.
        self._rng = np.random.default_rng(seed).spawn(1)[0]

    def __call__(self) -> float:
        return self._rng.normal(0.0, self.deviation)

    def __reduce__(self) -> tuple[Any, ...]:
        # Each copy sent to a worker gets a new stream; else all would draw the same numbers.
        return Noise, (self.deviation, self._rng.spawn(1)[0])


def require_within(option: str, count: int, fewest: int, most: float = np.inf) -> None:
    """Refuse an option that is out of its range."""
    if not fewest <= count <= most:
        limit = f"at least {fewest}" if count < fewest else f"at most {most}"
        raise InputError(f"{option} must be {limit}, not {count}")

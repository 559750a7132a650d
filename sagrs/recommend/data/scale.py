"""The ratings that can be given."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError

_MANY_RATINGS = 100  # among this many, someone has given the top one


@dataclass(frozen=True)
class Scale:
    """Ratings from `low` to `high`, in steps. Thumbs are a scale with a single step."""

    low: float = 1.0
    high: float = 5.0
    step: float = 1.0

    @classmethod
    def of(cls, ratings: Array, ends: tuple[float, float] | None = None) -> "Scale":
        """The first usual scale that these ratings fit; or else their own range, or `ends`."""
        levels = np.unique(ratings)
        if ends is None:
            if not len(levels):
                return cls()
            for scale in _USUAL:
                reached = len(ratings) < _MANY_RATINGS or levels[-1] == scale.high
                if reached and np.isin(levels, scale.levels).all():
                    return scale
            ends = (levels[0], levels[-1]) if len(levels) > 1 else (levels[0] - 1, levels[0])
        low, high = map(float, ends)
        step = np.diff(np.union1d(levels, ends)).min(initial=(high - low) % 1 or 1)
        return cls(low, high, round(max(float(step), (high - low) / 100), 9))

    def __str__(self) -> str:
        return f"{self.low:g} to {self.high:g}"

    @property
    def span(self) -> float:
        return self.high - self.low

    @property
    def middle(self) -> float:
        return self.low + self.span / 2

    @property
    def neutral(self) -> float:
        """The rating above which one counts as a thumb up: 3 of 5, 6 of 10, or 0 of -2 to 2."""
        return max(self.middle, 3 * self.high / 5) if self.low >= 0 else self.middle

    @property
    def levels(self) -> Array:
        return np.linspace(self.low, self.high, round(self.span / self.step) + 1)

    @property
    def is_thumbs(self) -> bool:
        return self.step == self.span

    @property
    def liked(self) -> float:
        """The lowest rating that is a hit: four stars of five."""
        return self.low + self.step * float(np.ceil(round(0.75 * self.span / self.step, 9)))

    def rounded(self, ratings: Array) -> Array:
        """The nearest steps of the scale. A tie goes up, even after a rounding error."""
        return self.low + self.step * np.floor((ratings - self.low) / self.step + 0.5 + 1e-9)

    def nearest(self, rating: float) -> float:
        """The nearest rating that a person may enter: a step or, but for thumbs, half a point."""
        level, half = round(float(self.rounded(np.asarray(rating))), 9), round(2 * rating) / 2
        halves = not self.is_thumbs and self.low <= half <= self.high
        return half if halves and abs(half - rating) < abs(level - rating) else level

    def check_entered(self, given: float) -> None:
        """Refuse what a person cannot have meant, such as 4.37 stars."""
        if not np.isclose(rating := self.rating(given), nearest := self.nearest(rating)):
            raise InputError(f"{rating:g} is not on the scale; the nearest rating is {nearest:g}")

    def rating(self, given: float | bool) -> float:
        """A checked rating, from a number or a thumb."""
        if isinstance(given, bool | np.bool_):
            return self.high if given else self.low
        if not isinstance(given, Real) or not self.low <= given <= self.high:
            raise InputError(
                f"a rating is a number from {self}, or True or False for a thumb, not {given!r}"
            )
        return float(given)


def check_ends(ends: tuple[float, float]) -> None:
    if np.shape(ends) != (2,) or not -np.inf < ends[0] < ends[1] < np.inf:
        raise InputError(f"a scale runs from a low to a higher number, such as (1, 5), not {ends}")


_USUAL = (
    Scale(0.0, 1.0, 1.0),
    Scale(-1.0, 1.0, 2.0),
    Scale(1.0, 5.0, 1.0),
    Scale(0.5, 5.0, 0.5),
    Scale(0.0, 5.0, 1.0),
    Scale(0.0, 5.0, 0.5),
    Scale(1.0, 10.0, 1.0),
    Scale(0.0, 10.0, 1.0),
    Scale(0.0, 100.0, 1.0),
)

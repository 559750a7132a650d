"""Shares that add up to a fixed total."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, clamp, objects
from sagrs.errors import InputError
from sagrs.results.trial import Parts
from sagrs.space.variables.base import Variable, decimals, finite, with_digits

MAX_STEPS = 100_000
WEIGHING_ERROR = 0.02  # how far from the total the shares that were really used may add up


class Mixture(Variable):
    """Named shares that add up to `total`. The objective gets a dict of them.

    Args:
        parts: the names, or a dict of each name to the (low, high) of its share.
        step: every share is a multiple of it.
        when: a rule on other variables. Where it is false, this one is left out of the setting.
    """

    family = "a mixture"

    def __init__(
        self,
        parts: Sequence[str] | Mapping[str, Sequence[float]],
        *,
        total: float = 1.0,
        step: float | None = None,
        when: str | None = None,
    ):
        self.parts, self.total, self.step, self.when = parts, total, step, when

    def prepare(self) -> None:
        self.total = finite(self.total, "total")
        if self.total <= 0:
            raise InputError(f"total must be above 0, not {self.total:g}")
        self.parts = self._bounds()
        self.part_names = list(self.parts)
        self._low, high = np.array(list(self.parts.values())).T
        self._spare = self.total - self._low.sum()  # to share out above the lower bounds
        if not self._low.sum() < self.total < high.sum():
            raise InputError(
                f"the bounds allow totals from {self._low.sum():g} to {high.sum():g}, "
                f"which leaves nothing to choose at a total of {self.total:g}"
            )
        self.dim, self.size = len(high), None
        self.widths = np.minimum(high - self._low, self._spare)
        self.steps = np.zeros(self.dim)
        if self.step is not None:
            self._prepare_grid(finite(self.step, "step"), high)

    def _bounds(self) -> dict[str, list[float]]:
        parts = self.parts
        names = list(parts) if np.iterable(parts) and not isinstance(parts, str | set) else []
        if not all(isinstance(n, str) for n in names) or len(set(names)) < max(len(names), 2):
            raise InputError(f"a mixture needs two or more different names, not {parts!r}")
        bounds = {}
        for name in map(str, names):
            pair = parts[name] if isinstance(parts, Mapping) else (0, self.total)
            bounds[name] = [finite(b, f"a bound of {name!r}") for b in np.atleast_1d(pair).tolist()]
            if len(bounds[name]) != 2 or not 0 <= pair[0] < pair[1]:
                raise InputError(f"{name!r} needs bounds with 0 <= low < high, not {pair!r}")
        return bounds

    def _prepare_grid(self, step: float, high: Array) -> None:
        if not self.total / MAX_STEPS <= step <= self.total:
            raise InputError(f"step must divide the total into 1 to {MAX_STEPS:,} parts")
        counts = np.array([self.total, *self._low, *high]) / step
        if not np.allclose(counts, np.rint(counts), rtol=1e-9):
            raise InputError(f"the total and the bounds must be multiples of the step, {step}")
        self.step, self.steps, self._decimals = step, step / self.widths, decimals(step)
        self._caps = np.rint(self.widths / step).astype(int)
        self._spare_steps = round(self._spare / step)
        # The ways to hand out each number of steps among the parts so far.
        ways = [1] + [0] * self._spare_steps
        for cap in self._caps.tolist():
            sums = [0, *itertools.accumulate(ways)]
            ways = [sums[n + 1] - sums[max(n - cap, 0)] for n in range(len(ways))]
        self.size = ways[-1]

    def _shares(self, units: Array) -> Array:
        """The shares at unit coordinates, which need not add up to the total.

        They are scaled to it, so that a part at 0 stays at 0. What that would put above a part's
        bound goes to the other parts in use, or to all if those have too little room.
        """
        amounts, tiny = units * self.widths, 1e-15 * self.total
        sums = amounts.sum(axis=1, keepdims=True)
        off = (np.abs(sums - self._spare) > tiny) & (sums > tiny)
        amounts = np.minimum(amounts * np.where(off, self._spare / (sums + ~off), 1), self.widths)
        excess = amounts.sum(axis=1, keepdims=True) - self._spare
        room = self.widths - amounts
        in_use = room * (amounts > 0)
        enough = in_use.sum(axis=1, keepdims=True) >= -excess - tiny
        movable = np.where(excess > 0, amounts, np.where(enough, in_use, room))
        excess[np.abs(excess) < tiny] = 0  # or rounding would lift shares off 0
        amounts -= excess * movable / np.maximum(movable.sum(axis=1, keepdims=True), 1e-300)
        amounts[amounts < tiny] = 0
        if not self.step:
            return np.asarray(self._low + clamp(amounts, 0, self.widths))
        # The steps that rounding down leaves over go to the largest remainders.
        counts, remainders = np.divmod(amounts / self.step + 1e-9, 1)
        left_over = self._spare_steps - counts.sum(axis=1, keepdims=True)
        return self._grid(counts + ((-remainders).argsort(axis=1).argsort(axis=1) < left_over))

    def _grid(self, counts: NDArray[Any]) -> Array:
        return np.asarray((self._low + counts * self.step).round(self._decimals))

    def _units(self, shares: Array) -> Array:
        return np.asarray((shares - self._low) / self.widths)

    def clean(self, value: Any) -> Parts:
        if not isinstance(value, Mapping) or set(value) != set(self.part_names):
            raise InputError(f"give a share for each of {', '.join(self.part_names)}")
        shares = Parts({name: finite(value[name], repr(name)) for name in self.part_names})
        if abs(sum(shares.values()) / self.total - 1) > WEIGHING_ERROR:
            raise InputError(f"the shares add up to {sum(shares.values()):g}, not {self.total:g}")
        return shares

    def format(self, cell: Any, more_digits: int = 0) -> str:
        return with_digits(cell, 6 + more_digits)

    def why_not_offered(self) -> str:
        return "has a share outside its bounds"

    def encode(self, values: Sequence[Any]) -> Array:
        shares = [[value[name] for name in self.part_names] for value in values]
        return self._units(np.reshape(shares, (-1, self.dim)))

    def decode(self, units: Array) -> NDArray[Any]:
        rows = self._shares(units).tolist()
        return objects([Parts(zip(self.part_names, row, strict=True)) for row in rows])

    def snap(self, units: Array) -> Array:
        return self._units(self._shares(units))

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        return clamp(rng.dirichlet(np.ones(self.dim), count) * self._spare / self.widths, 0, 1)

    def enumerate(self) -> Array:
        rows: list[tuple[int, ...]] = [()]
        for part, cap in enumerate(self._caps):
            least = self._spare_steps - self._caps[part + 1 :].sum()  # the later parts take no more
            rows = [
                (*row, n)
                for row in rows
                for n in range(max(least - sum(row), 0), min(self._spare_steps - sum(row), cap) + 1)
            ]
        return self._units(self._grid(np.array(rows)))

    def operand(self, units: Array, part: str | None) -> Array:
        place, inside = self.part_names.index(part), clamp(units, 0, 1)
        shares = self._shares(inside)[:, place]
        if self.step or (units == inside).all():
            return shares
        mirrored = self._shares(clamp(2 * inside - units, 0, 1))[:, place]
        return np.asarray(2 * shares - mirrored)  # so the slope goes on beyond the box

    def describe(self) -> dict[str, Any]:
        return {"parts": self.parts, "total": self.total, "step": self.step}

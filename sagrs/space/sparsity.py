"""Draws with exact zeros, for a rule such as `(a > 0) + (b > 0) + (c > 0) <= 2`."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.rules import Rule
from sagrs.space.moves import NUDGE
from sagrs.space.region import Region
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Real

PROBES = 24  # draws with each number of non-zero coordinates


class Sparsity:
    """Finds out by trial how many of `columns` the rules allow to be non-zero.

    It is false if the rules need no exact zeros.

    Attributes:
        zeros: each coordinate's place of the value 0, or NaN if it has none.
        counted: the coordinates of which only so many may be other than `zeros`.
    """

    def __init__(self, region: Region, columns: Collection[str], rng: np.random.Generator):
        self._region = region
        self.zeros, names = _zeros(region)
        self.counted = np.isin(names, list(columns)) & np.isfinite(self.zeros)
        if not (most := int(self.counted.sum())):
            return
        rules = [rule for rule in region.text_rules if rule.counted] or None
        sizes = np.arange(most + 1)
        if not rules:  # functions are slow
            sizes = sizes[(sizes < 12) | (sizes % 10 == 0) | (sizes == most)]
        probes = self._with_sizes(sizes.repeat(PROBES), rng)
        allowed = region.violation(probes, rules) == 0
        passed = allowed.reshape(-1, PROBES).mean(axis=1)
        needless = passed[-1] > 0.5 and not self._need_exact_zeros(probes[allowed], rules)
        if needless or not (rules or passed[1:].any()):
            self.counted[:] = False
            return
        # Each choice of the non-zero columns is then about as likely as any other.
        ways = np.array([-math.lgamma(size + 1) - math.lgamma(most - size + 1) for size in sizes])
        chances = np.exp(ways - ways.max()) * (passed > 0) if passed.any() else np.ones(len(sizes))
        self._sizes, self._chances = sizes, chances / chances.sum()

    def __bool__(self) -> bool:
        return bool(self.counted.any())

    def draw(self, count: int, rng: np.random.Generator) -> Array:
        """Snapped points, each with a number of zeros that the rules may allow."""
        if not self:
            return self._region.draw(count, rng)
        return self._with_sizes(rng.choice(self._sizes, count, p=self._chances), rng)

    def _with_sizes(self, sizes: Indices, rng: np.random.Generator) -> Array:
        """Points in which this many of the counted coordinates are drawn, and the others are 0."""
        points = self._region.draw(len(sizes), rng)
        ranks = np.where(self.counted, rng.random(points.shape), 2).argsort(axis=1).argsort(axis=1)
        zeroed = self.counted & (ranks >= sizes[:, None])
        return self._region.snap(np.where(zeroed, self.zeros, points))

    def _need_exact_zeros(self, allowed: Array, rules: Sequence[Rule] | None) -> bool:
        """Whether chance would miss some of these, as it would the 0 of `a == 0 or a >= 0.1`."""
        nudged = allowed + (allowed == self.zeros) * np.where(allowed < 0.5, NUDGE, -NUDGE)
        return bool(self._region.violation(self._region.snap(nudged), rules).any())


def _zeros(region: Region) -> tuple[Array, list[str]]:
    """Each coordinate's place of the value 0, or NaN; and its column, if it is a number."""
    zeros, columns = np.full(region.dim, np.nan), [""] * region.dim
    for name, variable in region.variables.items():
        if isinstance(variable, Real | Mixture) and variable.dim:
            parts, own = variable.part_names, region.slices[name]
            units = variable.encode([dict.fromkeys(parts, 0.0) if parts else 0.0])[0]
            zeros[own] = np.where((units >= 0) & (units <= 1), units, np.nan)
            columns[own] = [f"{name}.{part}" for part in parts] or [name]
    return zeros, columns

"""Drawing points with exact zeros, for a rule such as `(a > 0) + (b > 0) + (c > 0) <= 2`."""

import math
from collections.abc import Collection

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.space.region import Region
from sagrs.space.variables.base import ranks
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Real

PROBES = 24  # draws with each number of non-zero coordinates
NUDGE = 1e-6  # off a zero


class Sparsity:
    """Finds by trial how many of `columns` may be non-zero. It is false if no zeros are needed.

    Attributes:
        zeros: each coordinate's place of the value 0, or NaN if it has none.
        counted: the coordinates whose non-zero values the rules count.
    """

    def __init__(self, region: Region, columns: Collection[str], rng: np.random.Generator):
        self._region = region
        self.zeros, self.counted = np.full(region.dim, np.nan), np.zeros(region.dim, dtype=bool)
        for name, variable in region.variables.items():
            if isinstance(variable, Real | Mixture) and variable.dim:
                parts, own = variable.part_names, region.slices[name]
                units = variable.encode([dict.fromkeys(parts, 0.0) if parts else 0.0])[0]
                self.zeros[own] = np.where((units >= 0) & (units <= 1), units, np.nan)
                self.counted[own] = [f"{name}.{p}" in columns for p in parts] or name in columns
        self.counted &= np.isfinite(self.zeros)
        if not (most := int(self.counted.sum())):
            return
        rules = [rule for rule in region.text_rules if rule.counted] or None
        sizes = np.arange(most + 1)
        if not rules:  # functions are slow
            sizes = sizes[(sizes < 12) | (sizes % 10 == 0) | (sizes == most)]
        probes = self._with_sizes(sizes.repeat(PROBES), rng)
        allowed = region.violation(probes, rules) == 0
        passed = allowed.reshape(-1, PROBES).mean(axis=1)
        needless = passed[-1] > 0.5
        if needless:  # unless chance would miss some, as it would the 0 of `a == 0 or a >= 0.1`
            nudged = probes + (probes == self.zeros) * np.where(probes < 0.5, NUDGE, -NUDGE)
            needless = not region.violation(region.snap(nudged[allowed]), rules).any()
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
        order = ranks(np.where(self.counted, rng.random(points.shape), 2))
        zeroed = self.counted & (order >= sizes[:, None])
        return self._region.snap(np.where(zeroed, self.zeros, points))

"""Drawing points that obey a space's rules, even when chance alone would never hit one."""

import math
from collections.abc import Collection, Sequence

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.errors import InputError
from sagrs.rules import Rule
from sagrs.space.enumeration import TooMany, allowed_points
from sagrs.space.moves import NUDGE, project, walk
from sagrs.space.region import Region
from sagrs.space.unit_box import UnitBox
from sagrs.space.variables.labels import label_of
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Real

WALKERS = 200
ROUNDS, STEPS = 40, 25  # of a search for a first allowed point
PROBES = 24  # draws with each number of non-zero coordinates
THIN = 0.1  # the share of draws below which a band between two limits is reached by projection
EFFORT = 600_000  # boxes


class Sampler:
    """Samples a region by rejection, by projection if it is a thin band, and else by walks.

    Under a rule such as `(a > 0) + (b > 0) + (c > 0) <= 2`, some of the `counted` coordinates of
    each draw are put at exactly zero. It is an error if no allowed point can be found.
    """

    def __init__(self, region: Region):
        self._region, rng = region, np.random.default_rng(0)
        self.zeros, self._columns = _zeros(region)
        self.counted = np.zeros(region.dim, dtype=bool)
        self._is_thin = False
        self._known, self._knows_all = np.empty((0, region.dim)), False
        if region.rules:
            self._count({column for rule in region.written for column in rule.counted}, rng)
            if any(
                getattr(r, "has_tolerance", False) for r in [*region.written, *region.functions]
            ):
                self._is_thin = len(self._attempt(WALKERS, rng)) < THIN * WALKERS
            self._known = self._search(rng)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        region = self._region
        if not region.rules:
            return region.draw(count, rng)
        if self._knows_all:
            return rng.choice(self._known, count, replace=count > len(self._known))
        points = self._known[:0]
        for size in (count + count // 2 + 10, 4 * count if self._is_thin else 20 * count):
            points = np.vstack([points, self._attempt(size, rng)])
            if self.counted.any():  # the emptiest points come up again and again
                points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
            if len(points) >= count:
                return points[:count]
        starts = rng.choice(np.vstack([points, self._known]), max(count, 20))
        return np.vstack([points, self.walk(starts, 30, rng)])[:count]

    def walk(self, points: Array, steps: int, rng: np.random.Generator) -> Array:
        draw = self._draw if self.counted.any() else None
        return walk(self._region, self._region.violation, points, steps, rng, draw)

    def repair(self, points: Array, rng: np.random.Generator) -> Array:
        return project(self._region, points, self.counted & (points == self.zeros), rng)

    def _attempt(self, count: int, rng: np.random.Generator) -> Array:
        points = self._draw(count, rng)
        points = self.repair(points, rng) if self._is_thin else points
        return points[self._region.allows(points)]

    def _draw(self, count: int, rng: np.random.Generator) -> Array:
        if not self.counted.any():
            return self._region.draw(count, rng)
        return self._sparse(rng.choice(self._sizes, count, p=self._chances), rng)

    def _sparse(self, sizes: Indices, rng: np.random.Generator) -> Array:
        """Points in which this many of the counted coordinates are left as they were drawn."""
        points = self._region.draw(len(sizes), rng)
        ranks = np.where(self.counted, rng.random(points.shape), 2).argsort(axis=1).argsort(axis=1)
        return self._region.snap(
            np.where(self.counted & (ranks >= sizes[:, None]), self.zeros, points)
        )

    def _count(self, columns: Collection[str], rng: np.random.Generator) -> None:
        """Find out how many of these columns may be non-zero, if that is not all of them."""
        region = self._region
        self.counted = np.array([column in columns for column in self._columns], dtype=bool)
        if not (most := int(self.counted.sum())):
            return
        counting = [rule for rule in region.written if rule.counted] or None
        sizes = np.arange(most + 1)
        sizes = sizes if counting else sizes[(sizes < 12) | (sizes % 10 == 0) | (sizes == most)]
        probes = self._sparse(sizes.repeat(PROBES), rng)
        allowed = region.violation(probes, counting) == 0
        passed = allowed.reshape(-1, PROBES).mean(axis=1)
        needless = passed[-1] > 0.5 and not self._need_exact_zeros(probes[allowed], counting)
        if needless or not (counting or passed[1:].any()):
            self.counted[:] = False
            return
        # Each choice of the non-zero columns is then about as likely as any other.
        ways = np.array([-math.lgamma(size + 1) - math.lgamma(most - size + 1) for size in sizes])
        chances = np.exp(ways - ways.max()) * (passed > 0) if passed.any() else np.ones(len(sizes))
        self._sizes, self._chances = sizes, chances / chances.sum()

    def _need_exact_zeros(self, allowed: Array, rules: Sequence[Rule] | None) -> bool:
        """Whether chance would miss some of these, as it would the 0 of `a == 0 or a >= 0.1`."""
        nudged = allowed + (allowed == self.zeros) * np.where(allowed < 0.5, NUDGE, -NUDGE)
        return bool(self._region.violation(self._region.snap(nudged), rules).any())

    def _search(self, rng: np.random.Generator) -> Array:
        region = self._region
        if len(found := self._attempt(WALKERS, rng)):
            return found
        if region.functions and not self.counted.any():  # any of them may be counting zeros
            self._count(region.columns, rng)
            if self.counted.any() and len(found := self._attempt(WALKERS, rng)):
                return found
        verdict = "no setting obeys"
        try:
            effort = EFFORT * min(20 / max(region.dim, 1), 1)
            found, self._knows_all = np.vstack([found, *allowed_points(region, effort)]), True
        except TooMany:
            verdict, points = "a long search found no setting that obeys", self._draw(WALKERS, rng)
            points = self.repair(points, rng)
            if region.functions:  # which give a walk no slope, but often allow a corner
                corners = _corners(region)
                if len(corners := corners[region.allows(corners)]):
                    points = rng.choice(corners, WALKERS)
            for _ in range(ROUNDS):
                points = self.walk(points, STEPS, rng)
                if len(found := points[region.allows(points)]) > WALKERS / 2:
                    break
        if not len(found):
            rules = "; ".join(map(label_of, region.rules))
            raise InputError(f"{verdict} the rules within the bounds: {rules}")
        return found


def check_conditions(space: UnitBox) -> None:
    """Refuse a variable that can never apply."""
    rng = np.random.default_rng(0)

    def distances(points: Array) -> dict[str, Array]:
        operands = space.operands_at(points, space.conditions.columns)
        return space.conditions.distances(operands, len(points))

    points = np.vstack([_corners(space), space.draw(WALKERS, rng)])
    for name in [name for name, distance in distances(points).items() if distance.all()]:

        def distance(points: Array, name: str = name) -> Array:
            return distances(points)[name]

        for _ in range(ROUNDS):
            nearest = points[distance(points).argsort()[: WALKERS // 2]].repeat(2, axis=0)
            if not distance(points := walk(space, distance, nearest, STEPS // 5, rng)).all():
                break
        else:
            when = space.variables[name].when
            raise InputError(f"variable {name!r} never applies: no setting has {when}")


def _corners(space: UnitBox) -> Array:
    return space.snap(np.repeat([[0.0], [1.0]], space.dim, axis=1))


def _zeros(space: UnitBox) -> tuple[Array, list[str | None]]:
    """Each coordinate's place of the value 0, and its column; or NaN and None."""
    zeros, columns = np.full(space.dim, np.nan), np.full(space.dim, None)
    for name, variable in space.variables.items():
        if isinstance(variable, Real | Mixture) and variable.dim:
            parts = variable.part_names
            units = variable.encode([dict.fromkeys(parts, 0.0) if parts else 0.0])[0]
            inside: Mask = (units >= 0) & (units <= 1)
            zeros[space.slices[name]] = np.where(inside, units, np.nan)
            columns[space.slices[name]] = [f"{name}.{part}" for part in parts] or name
    return zeros, [None if np.isnan(z) else c for z, c in zip(zeros, columns, strict=True)]

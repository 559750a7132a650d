"""Drawing points that obey a space's rules, even when chance alone would never hit one."""

from contextlib import suppress

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.space.enumeration import TooMany, allowed_points
from sagrs.space.moves import project, walk
from sagrs.space.region import Region
from sagrs.space.sparsity import Sparsity
from sagrs.space.unit_box import UnitBox
from sagrs.space.variables.labels import label_of

WALKERS = 200
ROUNDS, STEPS = 40, 25  # of a search for a first allowed point
THIN = 0.1  # the share of draws below which a band between two limits is reached by projection
EFFORT = 600_000  # the most boxes to look at in listing a finite space


class Sampler:
    """Samples a region by rejection, by projection if it is a thin band, and else by walks.

    It is an error if no allowed point can be found.
    """

    def __init__(self, region: Region):
        self._region, rng = region, np.random.default_rng(0)
        counted = {column for rule in region.text_rules for column in rule.counted}
        self.sparsity = Sparsity(region, counted, rng)
        self._is_thin = False
        self._known, self._knows_all = np.empty((0, region.dim)), False  # allowed points
        if region.rules:
            rules = [*region.text_rules, *region.function_rules]
            if any(getattr(rule, "has_tolerance", False) for rule in rules):
                self._is_thin = len(self._attempt(WALKERS, rng)) < THIN * WALKERS
            self._known = self._find_allowed(rng)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        region = self._region
        if not region.rules:
            return region.draw(count, rng)
        if self._knows_all:
            return rng.choice(self._known, count, replace=count > len(self._known))
        points = self._known[:0]
        for size in (count + count // 2 + 10, 4 * count if self._is_thin else 20 * count):
            points = np.vstack([points, self._attempt(size, rng)])
            if self.sparsity:  # the points with the most zeros come up again and again
                points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
            if len(points) >= count:
                return points[:count]
        starts = rng.choice(np.vstack([points, self._known]), max(count, 20))
        return np.vstack([points, self._walk(starts, 30, rng)])[:count]

    def unseen(self, seen: Array, count: int, rng: np.random.Generator) -> tuple[Array, bool]:
        """As `Space.unseen`: by sampling, then by listing, and last by walks from the `seen`."""
        region = self._region
        known, found = set(_keys(seen)), np.empty((0, region.dim))

        def with_new(points: Array) -> Array:
            rows = {key: row for row, key in enumerate(_keys(points)) if key not in known}
            known.update(rows)
            return np.vstack([found, points[list(rows.values())]])

        if len(found := with_new(self.sample(2 * count + 10, rng))) >= count:
            return found[:count], False
        with suppress(TooMany):
            for points in allowed_points(region, EFFORT + 3 * len(seen)):
                if len(found := with_new(rng.permutation(points))) > count:
                    return found[:count], False
            return found, True
        points = np.vstack([seen[region.contains(seen)][-2000:], self.sample(WALKERS, rng)])
        for _ in range(200):  # what is left is likeliest next to what is known
            points = self._walk(region.snap(points), 1, rng)
            if len(found := with_new(points)) >= count:
                break
        return found[:count], False

    def _walk(self, points: Array, steps: int, rng: np.random.Generator) -> Array:
        draw = self.sparsity.draw if self.sparsity else None
        return walk(self._region, self._region.violation, points, steps, rng, draw)

    def repair(self, points: Array, rng: np.random.Generator) -> Array:
        held = self.sparsity.counted & (points == self.sparsity.zeros)
        return project(self._region, points, held, rng)

    def _attempt(self, count: int, rng: np.random.Generator) -> Array:
        """Those of `count` draws that are allowed."""
        points = self.sparsity.draw(count, rng)
        points = self.repair(points, rng) if self._is_thin else points
        return points[self._region.allows(points)]

    def _find_allowed(self, rng: np.random.Generator) -> Array:
        """Some allowed points: by chance, by listing a finite space, or by a long walk."""
        region = self._region
        if len(found := self._attempt(WALKERS, rng)):
            return found
        if region.function_rules and not self.sparsity:  # a function may be counting zeros
            self.sparsity = Sparsity(region, region.columns, rng)
            if self.sparsity and len(found := self._attempt(WALKERS, rng)):
                return found
        try:
            effort = EFFORT * min(20 / max(region.dim, 1), 1)
            found, self._knows_all = np.vstack([found, *allowed_points(region, effort)]), True
            verdict = "no setting obeys"
        except TooMany:
            found, verdict = self._long_walk(rng), "a long search found no setting that obeys"
        if not len(found):
            rules = "; ".join(map(label_of, region.rules))
            raise InputError(f"{verdict} the rules within the bounds: {rules}")
        return found

    def _long_walk(self, rng: np.random.Generator) -> Array:
        """The walkers that end at allowed points, once most do or their steps are spent."""
        region = self._region
        points = self.repair(self.sparsity.draw(WALKERS, rng), rng)
        if region.function_rules:  # which give a walk no slope, but often allow a corner
            corners = _corners(region)
            if len(corners := corners[region.allows(corners)]):
                points = rng.choice(corners, WALKERS)
        for _ in range(ROUNDS):
            points = self._walk(points, STEPS, rng)
            if len(found := points[region.allows(points)]) > WALKERS / 2:
                break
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


def _keys(points: Array) -> list[bytes]:
    return [row.tobytes() for row in np.round(points, 14) + 0.0]

"""Drawing points that obey a space's rules, even when chance alone would never hit one."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.space.enumeration import TooMany, allowed_points
from sagrs.space.projection import project
from sagrs.space.region import Region
from sagrs.space.sparsity import Sparsity
from sagrs.space.variables.labels import label_of

WALKS = 200  # random walks that are made side by side
ROUNDS, STEPS = 40, 25  # of a search for a first allowed point
THIN_SHARE = 0.1  # of draws: a band that fewer hit is reached by projection
MAX_BOXES = 600_000  # to look at in listing a finite space
NEARLY_ZERO = 1e-8  # of a range: what a solver leaves of a 0, and a rule would count


class Sampler(Region):
    """A region that is sampled by rejection, by projection if it is a thin band, or else by walks.

    Attributes:
        zeros: each coordinate's place of the value 0, or NaN if it has none.
        counted: the coordinates whose non-zero values a rule counts: "at most two ingredients".
    """

    is_sparse = False  # whether any coordinate is `counted`

    def snap(self, points: Array) -> Array:
        """The nearest points that stand for a setting. Nearly 0 becomes 0 where `counted`."""
        if self.is_sparse:
            nearly_zero = self.counted & (abs(points - self.zeros) < NEARLY_ZERO)
            points = np.where(nearly_zero, self.zeros, points)
        return super().snap(points)

    def sample(self, count: int, rng: np.random.Generator) -> Array:
        """`count` allowed points, spread evenly."""
        if not self.rules:
            return self.draw(count, rng)
        if self._knows_all:
            return rng.choice(self._known, count, replace=count > len(self._known))
        points = self._known[:0]
        for size in (count + count // 2 + 10, 4 * count if self._is_thin else 20 * count):
            points = np.vstack([points, self._attempt(size, rng)])
            if self.is_sparse:  # the points with the most zeros come up again and again
                points = points[np.sort(np.unique(points, axis=0, return_index=True)[1])]
            if len(points) >= count:
                return points[:count]
        starts = rng.choice(np.vstack([points, self._known]), max(count, 20))
        return np.vstack([points, self._walk(starts, 30, rng)])[:count]

    def repair(self, points: Array) -> Array:
        """Snapped points, moved just inside the rules' margins where Newton's method can do it."""
        return self._project(self.snap(points), np.random.default_rng(0))

    def unseen(self, seen: Array, count: int, rng: np.random.Generator) -> tuple[Array, bool]:
        """Up to `count` allowed points that are not `seen`, and whether surely no more are left."""
        known, found = set(row_keys(seen)), np.empty((0, self.dim))

        def with_new(points: Array) -> Array:
            rows = {key: row for row, key in enumerate(row_keys(points)) if key not in known}
            known.update(rows)
            return np.vstack([found, points[list(rows.values())]])

        if len(found := with_new(self.sample(2 * count + 10, rng))) >= count:
            return found[:count], False
        with suppress(TooMany):
            for points in allowed_points(self, MAX_BOXES + 3 * len(seen)):
                if len(found := with_new(rng.permutation(points))) > count:
                    return found[:count], False
            return found, True
        points = np.vstack([seen[self.contains(seen)][-2000:], self.sample(WALKS, rng)])
        for _ in range(200):  # what is left is likeliest next to what is known
            points = self._walk(self.snap(points), 1, rng)
            if len(found := with_new(points)) >= count:
                break
        return found[:count], False

    def _prepare_sampling(self) -> None:
        """Find how to sample, and some allowed points. Contradictory rules are refused."""
        rng = np.random.default_rng(0)
        self.is_sparse = self._is_thin = self._knows_all = False
        self._sparsity = Sparsity(self, {c for rule in self.text_rules for c in rule.counted}, rng)
        rules = [*self.text_rules, *self.function_rules]
        if any(getattr(rule, "has_tolerance", False) for rule in rules):
            self._is_thin = len(self._attempt(WALKS, rng)) < THIN_SHARE * WALKS
        if rules:
            self._known = self._find_allowed(rng)
        self.zeros, self.counted = self._sparsity.zeros, self._sparsity.counted
        self.is_sparse = bool(self._sparsity)

    def _find_allowed(self, rng: np.random.Generator) -> Array:
        """Some allowed points: by chance, by listing a finite space, or by a long walk."""
        if len(found := self._attempt(WALKS, rng)):
            return found
        if self.function_rules and not self._sparsity:  # a function may be counting zeros
            self._sparsity = Sparsity(self, self.columns, rng)
            if self._sparsity and len(found := self._attempt(WALKS, rng)):
                return found
        try:
            max_boxes = MAX_BOXES * min(20 / max(self.dim, 1), 1)
            found, self._knows_all = np.vstack([found, *allowed_points(self, max_boxes)]), True
            verdict = "no setting obeys"
        except TooMany:
            found, verdict = self._long_walk(rng), "a long search found no setting that obeys"
        if not len(found):
            rules = "; ".join(map(label_of, self.rules))
            raise InputError(f"{verdict} the rules within the bounds: {rules}")
        return found

    def _attempt(self, count: int, rng: np.random.Generator) -> Array:
        """Those of `count` draws that are allowed."""
        points = self._sparsity.draw(count, rng)
        points = self._project(points, rng) if self._is_thin else points
        return points[self.allows(points)]

    def _project(self, points: Array, rng: np.random.Generator) -> Array:
        counted_zeros = self._sparsity.counted & (points == self._sparsity.zeros)
        return project(self, points, counted_zeros, rng)

    def _long_walk(self, rng: np.random.Generator) -> Array:
        """The allowed ends of many walks, once most are allowed or their steps are spent."""
        points = self._project(self._sparsity.draw(WALKS, rng), rng)
        if self.function_rules:  # which give a walk no slope, but often allow a corner
            corners = self._corners()
            if len(corners := corners[self.allows(corners)]):
                points = rng.choice(corners, WALKS)
        for _ in range(ROUNDS):
            points = self._walk(points, STEPS, rng)
            if len(found := points[self.allows(points)]) > WALKS / 2:
                break
        return found

    def _check_conditions(self) -> None:
        """Refuse a variable that can never apply."""
        rng = np.random.default_rng(0)
        points = np.vstack([self._corners(), self.draw(WALKS, rng)])
        for name in [name for name, absent in self.absent_at(points).items() if absent.all()]:

            def distance(points: Array, name: str = name) -> Array:
                return self.conditions.distances(self.operands_at, points)[name]

            for _ in range(ROUNDS):
                nearest = points[distance(points).argsort()[: WALKS // 2]].repeat(2, axis=0)
                if not distance(points := self._walk(nearest, STEPS // 5, rng, distance)).all():
                    break
            else:
                when = self.variables[name].when
                raise InputError(f"variable {name!r} never applies: no setting has {when}")

    def _corners(self) -> Array:
        return self.snap(np.repeat([[0.0], [1.0]], self.dim, axis=1))

    def _walk(
        self,
        points: Array,
        steps: int,
        rng: np.random.Generator,
        distance: Callable[[Array], Array] | None = None,
    ) -> Array:
        """The points after random moves that never raise `distance`, or else their violation.

        A move is a differential-evolution step, which follows a thin region; or it takes a few
        variables towards a new draw, which leaves a local minimum.
        """
        draw = self.scatter if distance or not self._sparsity else self._sparsity.draw
        distance = distance or self.violation
        count, before, groups = len(points), distance(points), max(self.group_count, 1)
        for _ in range(steps):
            lengths = rng.random((count, 1))
            along = points + lengths * (rng.permutation(points) - rng.permutation(points))
            few = rng.random((count, groups)) < rng.choice([1, 2], (count, 1)) / groups
            way = np.minimum(1.5 * rng.random((count, 1)) ** 2, 1)  # 1 can reach an exact zero
            across = points + few[:, self.groups] * way * (draw(count, rng) - points)
            moved = self.snap(np.where(rng.random((count, 1)) < 0.5, along, across))
            after = distance(moved)
            points = np.where((after <= before)[:, None], moved, points)
            before = np.minimum(after, before)
        return points


def row_keys(points: Array, digits: int = 14) -> list[bytes]:
    """For each point, a key that ignores rounding errors."""
    return [row.tobytes() for row in np.round(points, digits) + 0.0]

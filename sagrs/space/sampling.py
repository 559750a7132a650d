"""Drawing points that obey a space's rules, even when chance alone would never hit one."""

import math
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

import numpy as np

from sagrs.arrays import Array, Indices, Mask, clamp
from sagrs.errors import InputError
from sagrs.rules import Rule
from sagrs.space.enumeration import TooMany, allowed_points
from sagrs.space.region import Region
from sagrs.space.unit_box import UnitBox
from sagrs.space.variables.labels import label_of
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Real

WALKS = 200  # random walks that are made side by side
ROUNDS, STEPS = 40, 25  # of a search for a first allowed point
THIN_SHARE = 0.1  # of draws: a band that fewer hit is reached by projection
MAX_BOXES = 600_000  # to look at in listing a finite space
PROBES = 24  # draws with each number of non-zero coordinates
NEWTON_STEPS = 30
DIFFERENCE_STEP = 1e-6
OVERSHOOT = 0.1  # a step aims up to this share of its length past the boundary, so as to end inside
TO_BOUND = 0.75  # the most of its way to a bound that a coordinate goes in one step
MAX_ENTRIES = 2**21  # of the Jacobians that are computed at once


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
                self._is_thin = len(self._attempt(WALKS, rng)) < THIN_SHARE * WALKS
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
            for points in allowed_points(region, MAX_BOXES + 3 * len(seen)):
                if len(found := with_new(rng.permutation(points))) > count:
                    return found[:count], False
            return found, True
        points = np.vstack([seen[region.contains(seen)][-2000:], self.sample(WALKS, rng)])
        for _ in range(200):  # what is left is likeliest next to what is known
            points = self._walk(region.snap(points), 1, rng)
            if len(found := with_new(points)) >= count:
                break
        return found[:count], False

    def _walk(self, points: Array, steps: int, rng: np.random.Generator) -> Array:
        draw = self.sparsity.draw if self.sparsity else None
        return _walk(self._region, self._region.violation, points, steps, rng, draw)

    def repair(self, points: Array, rng: np.random.Generator) -> Array:
        held = self.sparsity.counted & (points == self.sparsity.zeros)
        return _project(self._region, points, held, rng)

    def _attempt(self, count: int, rng: np.random.Generator) -> Array:
        """Those of `count` draws that are allowed."""
        points = self.sparsity.draw(count, rng)
        points = self.repair(points, rng) if self._is_thin else points
        return points[self._region.allows(points)]

    def _find_allowed(self, rng: np.random.Generator) -> Array:
        """Some allowed points: by chance, by listing a finite space, or by a long walk."""
        region = self._region
        if len(found := self._attempt(WALKS, rng)):
            return found
        if region.function_rules and not self.sparsity:  # a function may be counting zeros
            self.sparsity = Sparsity(region, region.columns, rng)
            if self.sparsity and len(found := self._attempt(WALKS, rng)):
                return found
        try:
            max_boxes = MAX_BOXES * min(20 / max(region.dim, 1), 1)
            found, self._knows_all = np.vstack([found, *allowed_points(region, max_boxes)]), True
            verdict = "no setting obeys"
        except TooMany:
            found, verdict = self._long_walk(rng), "a long search found no setting that obeys"
        if not len(found):
            rules = "; ".join(map(label_of, region.rules))
            raise InputError(f"{verdict} the rules within the bounds: {rules}")
        return found

    def _long_walk(self, rng: np.random.Generator) -> Array:
        """The allowed ends of many walks, once most are allowed or their steps are spent."""
        region = self._region
        points = self.repair(self.sparsity.draw(WALKS, rng), rng)
        if region.function_rules:  # which give a walk no slope, but often allow a corner
            corners = _corners(region)
            if len(corners := corners[region.allows(corners)]):
                points = rng.choice(corners, WALKS)
        for _ in range(ROUNDS):
            points = self._walk(points, STEPS, rng)
            if len(found := points[region.allows(points)]) > WALKS / 2:
                break
        return found


def check_conditions(space: UnitBox) -> None:
    """Refuse a variable that can never apply."""
    rng = np.random.default_rng(0)

    def distances(points: Array) -> dict[str, Array]:
        operands = space.operands_at(points, space.conditions.columns)
        return space.conditions.distances(operands, len(points))

    points = np.vstack([_corners(space), space.draw(WALKS, rng)])
    for name in [name for name, distance in distances(points).items() if distance.all()]:

        def distance(points: Array, name: str = name) -> Array:
            return distances(points)[name]

        for _ in range(ROUNDS):
            nearest = points[distance(points).argsort()[: WALKS // 2]].repeat(2, axis=0)
            if not distance(points := _walk(space, distance, nearest, STEPS // 5, rng)).all():
                break
        else:
            when = space.variables[name].when
            raise InputError(f"variable {name!r} never applies: no setting has {when}")


def _corners(space: UnitBox) -> Array:
    return space.snap(np.repeat([[0.0], [1.0]], space.dim, axis=1))


def _keys(points: Array) -> list[bytes]:
    return [row.tobytes() for row in np.round(points, 14) + 0.0]


class Sparsity:
    """Draws points with exact zeros, for a rule such as `(a > 0) + (b > 0) + (c > 0) <= 2`.

    It finds by trial how many of `columns` may be non-zero. It is false if no zeros are needed.

    Attributes:
        zeros: each coordinate's place of the value 0, or NaN if it has none.
        counted: the coordinates whose non-zero values the rules count.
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
        nudged = allowed + (allowed == self.zeros) * np.where(
            allowed < 0.5, DIFFERENCE_STEP, -DIFFERENCE_STEP
        )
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


def _walk(
    space: UnitBox,
    violation: Callable[[Array], Array],
    points: Array,
    steps: int,
    rng: np.random.Generator,
    draw: Callable[[int, np.random.Generator], Array] | None = None,
) -> Array:
    """The points after random moves that never raise `violation`, so allowed points stay allowed.

    A move is a differential-evolution step, or takes a few variables towards a point from `draw`.
    """
    count, before, groups = len(points), violation(points), max(space.group_count, 1)
    for _ in range(steps):
        # The first kind follows a thin region, and the second leaves a local minimum.
        lengths = rng.random((count, 1))
        along = points + lengths * (rng.permutation(points) - rng.permutation(points))
        few = rng.random((count, groups))[:, space.groups] < rng.choice([1, 2], (count, 1)) / groups
        way = np.minimum(1.5 * rng.random((count, 1)) ** 2, 1)  # 1 can reach an exact zero
        across = points + few * way * ((draw or space.scatter)(count, rng) - points)
        moved = space.snap(np.where(rng.random((count, 1)) < 0.5, along, across))
        after = violation(moved)
        points = np.where((after <= before)[:, None], moved, points)
        before = np.minimum(after, before)
    return points


def _project(region: Region, points: Array, held: Mask, rng: np.random.Generator) -> Array:
    """The points after Gauss-Newton steps onto their broken margins. `held` coordinates stay."""
    movable = region.ordered
    points, rows = points.copy(), np.arange(len(points) if movable.any() else 0)
    for _ in range(NEWTON_STEPS):
        margins = region.margins(points[rows])
        broken = (margins > 0).any(axis=1) & np.isfinite(margins).all(axis=1)
        rows, margins = rows[broken], margins[broken]
        if not len(rows):
            break
        batches = 1 + len(rows) * region.dim**2 // MAX_ENTRIES
        for part in np.array_split(np.arange(len(rows)), min(batches, len(rows))):
            own = rows[part]
            moves = _newton(region, points[own], margins[part], movable & ~held[own])
            points[own] = region.snap(
                points[own] + moves * (1 + OVERSHOOT * rng.random((len(own), 1)))
            )
    return points


def _newton(region: Region, points: Array, margins: Array, free: Mask) -> Array:
    """The shortest move that zeroes the broken margins' linear models.

    A coordinate moves by its room in that direction, or points would pile up on the bounds.
    """
    nudges = np.maximum(region.steps, DIFFERENCE_STEP) * np.where(points > 0.5, -1, 1)
    nudged = points[:, None] + nudges[:, None] * np.eye(region.dim)
    after = region.margins(nudged.reshape(-1, region.dim)).reshape(len(points), region.dim, -1)
    slopes = np.nan_to_num((after - margins[:, None]) / nudges[:, :, None], posinf=0, neginf=0)
    slopes *= (margins > 0)[:, None]
    scales = free * np.sqrt(
        np.where(slopes.sum(axis=2) > 0, points, 1 - points).clip(DIFFERENCE_STEP)
    )
    jacobians = (slopes * scales[:, :, None]).transpose(0, 2, 1)
    norms = np.linalg.norm(jacobians, axis=2)  # so that the rules' units do not matter
    norms[norms == 0] = np.inf
    inverses = np.linalg.pinv(jacobians / norms[:, :, None], rcond=1e-6)
    moves = -scales * np.einsum("ndm,nm->nd", inverses, np.maximum(margins, 0) / norms)
    return clamp(moves, -TO_BOUND * points, TO_BOUND * (1 - points))

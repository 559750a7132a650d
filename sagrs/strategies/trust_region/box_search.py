"""A local search for measured constraints and for residuals, on one model of all the outputs.

As in Powell's COBYLA (1994) and Cartis and Roberts's DFO-GN (2019): d + 1 points, then steps in a
trust region that grows after a gain and shrinks after a miss. While a step is under way, further
trials take it at other radii, or probe around its end, so that the next step has a fresh Jacobian.
"""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.sampling import RESOLUTION, farthest_first
from sagrs.engine.step import Step, Suggestion
from sagrs.results.extremes import PENALTY_FACTOR
from sagrs.space import Real
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region.box import Box
from sagrs.strategies.trust_region.ellipsoid_search import EllipsoidSearch
from sagrs.strategies.trust_region.joint import JointAcquisition
from sagrs.strategies.trust_region.local_search import MAX_POOL, LocalPool, LocalSearch
from sagrs.strategies.trust_region.merit import Merit
from sagrs.strategies.trust_region.restarts import Restarts, next_start

MIN_RADIUS = 1e-9
MIN_STEP = 3e-5  # of each range: steps nearer than this to a pending trial are taken already


@dataclass(frozen=True)
class Tuning:
    """The box's tuned constants. A radius is a share of each range."""

    first_radius: float = 0.25
    fitting_radius: float = 0.1  # a fit usually starts from a fair guess
    # A fit's parameter that starts at under this share of its range is scaled by its own size.
    small: float = 0.02
    sizes: float = 2.5  # so many of which then stand for its range
    first_model: float = 0.5  # with trials pending, it waits for so many results for each dimension
    max_radius: float = 0.5
    after_gain: tuple[float, float] = 0.8, 2.0  # its factors after the shortest and longest step
    after_miss: tuple[float, float] = 0.3, 0.5
    pool: int = 6  # results, times the dimensions plus one
    # What further trials do while a step is under way, in order: a radius, over the step's length,
    # and whether the step at that radius gets its probes now.
    spares: tuple[tuple[float, bool], ...] = (
        *((3, False), (0.3, False), (1, True)),
        *((0.6, False), (0.1, False), (0.3, True), (0.6, True), (0.1, True)),
    )
    same_step: float = 0.1  # the distance at which a pending trial stands for a step, likewise
    max_risk: float = 0.02  # the violation of the failures' model past which a step gets no probes
    probe: float = 0.08  # the distance of a probe from the step's end, likewise
    parallel_power: float = 0.7  # trials that run at once miss together, and count for less
    tolerance: float = 1e-6  # of the objective: a descent ends when the model expects less gain


TUNING = Tuning()


@dataclass
class BoxSearch(LocalSearch):
    """A series of descents on a joint model, which also names the start of each next one.

    A descent that keeps failing, or missing with no constraint in its way, needs bolder steps and
    a model of the objective alone. An ellipsoid takes over from there.
    """

    generations: ClassVar[int] = 2

    start: int = -1  # the first centre
    radius: float = 0.0
    merit: Merit = field(default_factory=Merit)
    restarts: Restarts = field(default_factory=Restarts)
    descending: bool = True  # or else, between two descents
    descent_row: int = 0  # the first row of this descent
    # For each pending trial: its `point`, its `role`, and the `radius` and `centre` that it had.
    under_way: list[dict[str, Any]] = field(default_factory=list)
    unbound_misses: float = 0  # since a constraint last bound a step
    settled: int = 0  # steps in a row from which the model expected nothing

    def __post_init__(self) -> None:
        self.start = self.centre if self.start < 0 else self.start

    def comparable(self, step: Step[Any], rows: Indices) -> Indices:
        """Those that are also within reach, as all are unless a parameter is scaled by its size."""
        rows, box = super().comparable(step, rows), self._box(step, 1)
        if (box.scales == 1).all():
            return rows
        return np.compress(box.distances(step.observations.genomes[rows], box.centre) < 3, rows)

    def design(self, step: Step[Any]) -> list[Suggestion]:
        """A step from the centre in each direction that the results leave open."""
        if self.designed:
            return self._while_waiting(step)
        self.designed, self.radius = True, _first_radius(step)
        observations, box = step.observations, self._box(step, self.radius)
        known = np.vstack([observations.genomes[self._usable(step)], observations.pending])
        spanned = np.vstack([box.coordinates(known[-MAX_POOL:]), box.planes])
        _, sizes, directions = np.linalg.svd(spanned)
        unexplored = directions[int((sizes > 0.01).sum()) :]
        points = [point for z in unexplored for point in box.probes(z)[:1]]
        return [Suggestion(point, "design") for point in points] or self._while_waiting(step)

    def _while_waiting(self, step: Step[Any]) -> list[Suggestion]:
        """One more point near the best, while the results that a first model needs are pending."""
        observations = step.observations
        if self.merit.fits(step) or not len(observations.pending):
            return []
        if len(usable := self._usable(step)) > TUNING.first_model * self.dim + 1:
            return []
        self.centre = step.better(self.centre, usable)
        known = np.vstack([observations.genomes[self.members], observations.pending])
        points = self._box(step, self.radius).geometry(known, 3 * self.dim + 2)
        return [Suggestion(point, "design") for point in points[:1]]

    def absorb(self, step: Step[Any], rows: Indices, count: int) -> None:
        self.members += rows.tolist()
        if not self.merit.fits(step):  # the design is still coming in
            return
        for row in rows[self.merit(step, rows).argsort(kind="stable")].tolist():
            trial = self._recall(step.observations.genomes[row])
            if self.descending:
                self._update_region(step, row, **trial)
            elif trial["role"] == "start" and row in self._usable(step):
                self.centre, self.descent_row, self.descending = row, row, True
                self.radius, self.idle = _first_radius(step), 0
                self.merit.floors = []
            elif trial["role"] == "start":
                self.restarts.fruitless += 1 / step.state.parallel

    def has_stalled(self, step: Step[Any], best: float, worthwhile: float = 0) -> bool:
        return self.restarts.spent or self._is_rough(step)

    def successor(self, step: Step[Any]) -> LocalSearch | None:
        if self._is_rough(step):
            return EllipsoidSearch(self.centre, self.free, self.first_row, self.members, True)
        if self.descending and self.merit.fits(step):
            self._end_descent(step)
        else:
            self.restarts.fruitless += 1
        return None if self.restarts.spent else self

    def pool(self, step: Step[Any], size: int | None) -> LocalPool | None:
        usable, size = self._usable(step), size or min(TUNING.pool * (self.dim + 1), MAX_POOL // 2)
        if len(usable) < 2 or self.centre not in usable:
            return None
        if not self.merit.fits(step):
            self.merit.start(step, usable)
        stalled = self.radius < MIN_RADIUS or self.idle > 2 * self.dim + 6
        if self.descending and (
            stalled or self.restarts.has_reached(self._box(step, 1), self.centre, self.merit)
        ):
            self._end_descent(step)
        if self.descending:
            rows = self._nearest(step, usable, size)
        else:
            points, centre = step.observations.genomes[usable], usable.tolist().index(self.centre)
            rows = usable[farthest_first(points, [centre], 2 * size, RESOLUTION)]
        others = np.setdiff1d(self.members, usable)
        return self._pool(
            step,
            np.union1d(rows, others[self._distances(step, others, None).argsort()[:size]]),
            "local" if self.descending else "global",
            acquisition=JointAcquisition,
            scales=self._scales(step),
            # A residual is wanted near 0, and a warp serves an output that is wanted low.
            surrogate=f"taylor,warp={not _is_fit(step)}",
            policy="best",
            spacing=TUNING.probe / 8,
        )

    def search(self, step: Step[Any], acquisitions: list[Acquisition], inner: InnerSearch) -> Array:
        """The toolbox evolves a start on the model, and a gradient solver finishes."""
        observations = step.observations
        acquisition = acquisitions[len(observations) % len(acquisitions)]
        assert isinstance(acquisition, JointAcquisition)
        known = np.vstack([observations.genomes[self.members], observations.pending])
        if not self.descending:
            start = next_start(self._box(step, 1), acquisition, self.merit, known)
            return self._note(start, "start", self.radius)
        box, evolved = self._box(step, self.radius), known[:0]
        if self.radius not in acquisition.steps:
            shares = np.linspace(0, 1, inner.size)[:, None]
            genes = box.genes(step.rng.uniform(-1, 1, (inner.size, self.dim)) * shares)
            evolved = np.vstack(inner.evolve(step, acquisitions, box.decode, genes))
            point, solution = box.solve(acquisition, evolved[0], self.merit)
            if solution and self.merit.update(step, self.centre, solution, box.radius, acquisition):
                self.unbound_misses = 0
            if self.merit.restoring:
                self._prefer_feasible(step)
            if self._has_converged(step, acquisition, box, point):
                return known[:0]
            acquisition.steps[self.radius] = point
        point = acquisition.steps[self.radius]
        if _is_under_way(box, point):
            return self._beside_step(step, acquisition, point, known)
        if not _is_new(box, point, known):
            return box.geometry(known, self.dim + 2)[:1]
        chooses = hasattr(acquisition.policy, "pick") or hasattr(acquisition.policy, "evaluates")
        return self._note(np.vstack([point, evolved[: chooses * len(evolved)]]), "step", box.radius)

    def _beside_step(
        self, step: Step[Any], acquisition: JointAcquisition, point: Array, known: Array
    ) -> Array:
        """While the step to `point` is under way: that step at another radius, or else a probe.

        A step gets one probe for each dimension. When all have theirs, probes go farther afield.
        """
        box, pending = self._box(step, self.radius), step.observations.pending
        length = min(float(box.distances(point, box.centre)), self.radius)

        def is_safe(end: Array) -> bool:
            return bool(acquisition.feasibility.violations(end[None])[0] <= TUNING.max_risk)

        for factor, probed in TUNING.spares:
            radius = self.radius if factor == 1 else min(factor * length, 1)
            if radius < MIN_STEP or (factor > 1 and length < 0.9 * self.radius):
                continue  # a step that ends inside the region would end there in a larger one too
            if radius not in acquisition.steps:
                solved = self._box(step, radius).solve(acquisition, point, self.merit)
                acquisition.steps[radius] = solved[0]
            end = acquisition.steps[radius]
            if not _is_under_way(box, end) and _is_new(box, end, known):
                return self._note(end[None], "spare", radius)
            distance = max(TUNING.probe * min(radius, length), 4 * MIN_STEP)
            lacks_probes = (box.distances(pending, end) < 1.5 * distance).sum() <= self.dim
            if probed and lacks_probes and is_safe(end):
                break
        else:
            end = point if is_safe(point) else box.centre
            radius, distance = self.radius, max(0.3 * length, 8 * MIN_STEP)
        around = replace(box, centre=end, radius=2 * distance * step.rng.uniform(0.6, 1.4))
        return self._note(around.geometry(known, 3 * self.dim + 2), "spare", radius)

    def _prefer_feasible(self, step: Step[Any]) -> None:
        """No step from the centre meets the constraints, so go back to a result that does."""
        rows = step.observations.feasible(np.array(self.members))
        if (best := step.best(rows[rows >= self.descent_row])) is not None:
            self.merit.raise_penalties(step, self.centre, best)

    def _note(self, points: Array, role: str, radius: float) -> Array:
        """The points, noted so that their results can be judged as what they were meant for."""
        noted = {"role": role, "radius": radius, "centre": self.centre}
        self.under_way += [{"point": point, **noted} for point in points.tolist()]
        del self.under_way[:-MAX_POOL]
        return points

    def _recall(self, genome: Array) -> dict[str, Any]:
        """What `_note` kept of a trial. One that it has not kept served the geometry."""
        for index, trial in enumerate(self.under_way):
            if np.abs(genome - trial["point"]).max() < 1e-13:
                return {k: v for k, v in self.under_way.pop(index).items() if k != "point"}
        return {"role": "geometry", "radius": self.radius, "centre": self.centre}

    def _box(self, step: Step[Any], radius: float) -> Box:
        centre = step.observations.genomes[self.centre]
        return Box(step, centre, np.array(self.free), radius, self._scales(step))

    def _scales(self, step: Step[Any]) -> Array:
        """The share of each range that a radius of 1 spans. Loose bounds say little of a fit."""
        space, genomes = step.space, step.observations.genomes
        scales = np.ones(space.dim)
        for name, variable in space.variables.items() if _is_fit(step) else ():
            if isinstance(variable, Real) and variable.dim == 1 and not variable.log:
                own, zero = space.slices[name].start, variable.low / (variable.low - variable.high)
                first, now = np.abs(genomes[[self.start, self.centre], own] - zero)
                if 1e-15 < first < TUNING.small:
                    scales[own] = min(TUNING.sizes * max(first, now), 1)
        return scales[self.free]

    def _usable(self, step: Step[Any]) -> Indices:
        """The members that have every output."""
        rows = step.observations.succeeded(np.array(self.members))
        return rows[step.observations.has_constraints(rows)]

    def _update_region(
        self, step: Step[Any], row: int, role: str, radius: float, centre: int
    ) -> None:
        """Move the centre and change the radius, by a result that was asked for with these.

        The new radius follows from the trial's own, so results in any order do not compound.
        """
        before, after = self.merit.compare(step, self.centre, row)
        genomes = step.observations.genomes
        length = float(self._box(step, radius).distances(genomes[row], genomes[centre])) / radius
        weight = step.state.parallel**-TUNING.parallel_power
        self.idle = 0 if before - after > self._tolerance(step) / 10 else self.idle + weight
        if after < before:
            self.centre = row
            if role in ("step", "spare"):
                factor = float(np.clip(2 * length, *TUNING.after_gain))
                self.radius = min(factor * radius, TUNING.max_radius)
        elif role == "step" and centre == self.centre:
            self.unbound_misses += 1
            self.radius = min(self.radius, float(np.clip(length, *TUNING.after_miss)) * radius)
        elif role == "geometry":
            self.unbound_misses += weight

    def _tolerance(self, step: Step[Any]) -> float:
        value, span = abs(step.observations.values[self.centre]), self.merit.ranges[0]
        return float(TUNING.tolerance * min(value, span) + 1e-13 * span)

    def _has_converged(
        self, step: Step[Any], acquisition: Acquisition, box: Box, point: Array
    ) -> bool:
        """Whether the model expects nothing of a step. On few results, it must keep saying so."""
        observations = step.observations
        gain = abs(acquisition.predict(point[None])[0] - observations.values[self.centre])
        settled = gain < self._tolerance(step) and np.abs(box.coordinates(point)).max() < 0.9
        feasible = not observations.violations(np.array([self.centre]))[0]
        self.settled = self.settled + 1 if settled and feasible else 0
        return self.settled > (0 if len(self.members) > 2 * self.dim + 1 else self.dim)

    def _is_rough(self, step: Step[Any]) -> bool:
        """Whether the descent keeps failing, or missing with no constraint in its way."""
        since = max(self.descent_row, self.first_row)
        failures = step.observations.failed[since:].sum() if self.descending else 0
        failures /= np.sqrt(step.state.parallel)
        rough = self.unbound_misses > self.dim + 2 or failures > self.dim + 1
        return bool(rough) and not _is_fit(step)

    def _end_descent(self, step: Step[Any]) -> None:
        self.centre = self.restarts.add(step, self.centre, 100 * self._tolerance(step))
        self.descending, self.settled = False, 0

    def _nearest(self, step: Step[Any], rows: Indices, size: int) -> Indices:
        """Move the centre to this descent's best by merit, and return the results nearest it."""
        observations = step.observations
        own = rows[(rows >= self.descent_row) & step.space.contains(observations.genomes[rows])]
        self.centre = int(own[self.merit(step, own).argmin()]) if len(own) else self.centre
        distances = self._distances(step, rows, np.diag(1 / self._scales(step)))
        nearest = np.lexsort((rows != self.centre, distances))[:size]
        rows, distances = rows[nearest], distances[nearest]
        # A polynomial cannot follow a rise that dwarfs all the others at its distance.
        rises = np.abs(observations.values[rows] - observations.values[self.centre])
        rises /= np.maximum(distances / (np.median(distances) or 1), 1) ** 4
        return np.compress(rises <= PENALTY_FACTOR * (np.median(rises) or np.inf), rows)


def _is_fit(step: Step[Any]) -> bool:
    return step.observations.residuals is not None


def _first_radius(step: Step[Any]) -> float:
    return TUNING.fitting_radius if _is_fit(step) else TUNING.first_radius


def _is_under_way(box: Box, point: Array) -> bool:
    """Whether a pending trial lies about where a step ends."""
    near = max(TUNING.same_step * float(box.distances(point, box.centre)), MIN_STEP)
    return bool((box.distances(box.step.observations.pending, point) < near).any())


def _is_new(box: Box, point: Array, known: Array) -> bool:
    return bool(box.distances(known, point).min() > 1e-11 and box.step.space.allows(point[None])[0])

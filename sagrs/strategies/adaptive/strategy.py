"""The default strategy: a small design, and then global and local searches by turns.

    design ──► global ──no real gain──► local ──stalled──► global ──┐
                                          ▲                         │
                                          └──── the next basin ─────┘

With measured constraints, residuals or many numbers, a local search starts from the first result.
"""

import math
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.incumbent import incumbent
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.evolution.toolbox import merged
from sagrs.strategies import whole_space
from sagrs.strategies.adaptive.archive import Archive
from sagrs.strategies.adaptive.change import ChangeDetector
from sagrs.strategies.adaptive.handover import Handover
from sagrs.strategies.design import WIDTH, design_point, design_size
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region import is_wide, start_local_search, starts_at_once
from sagrs.strategies.trust_region.local_search import LocalPool, LocalSearch
from sagrs.strategies.trust_region.noisy_search import noisy_pool

MAX_VARIABLES = 500


@dataclass(frozen=True)
class Tuning:
    """The schedule's tuned constants. Those for the end of the first global search stand apart."""

    # Of each range. In many dimensions, nearly all of a box lies far from wherever the best is.
    wide_design: float = 0.15
    population: int = 14  # and one more for every two variables
    generations: int = 2
    restricted_effort: int = 2  # times both of those, for a local search among grids and edges
    max_pool: int = 200  # of the global search; past it, the archive, the newest and the best
    newest: int = 50
    best: int = 30
    global_steps: int = 4  # between local searches, times the number of variables plus three
    basin_width: float = 0.05  # a result this near a better one shares its basin
    along_one: float = 0.5  # the share of the later global steps that change one variable alone
    # While a local search runs
    global_share: float = 0.25  # of the trials, if it holds some variables still
    max_local: int = 4  # of the trials under way, times its dimensions plus one
    # Under change, time is best spent climbing hills that are clearly other ones.
    changing_global_steps: int = 1
    changing_basin_width: float = 0.2


TUNING = Tuning()


@dataclass
class AdaptiveState(SearchState):
    best: int | None = None  # by the readings, or under noise by the global model
    handed_over: bool = False  # the first global search has ended
    global_until: int = 0  # the number of rows at which the next local search may start
    local: LocalSearch | None = None  # the one that is running
    paused: LocalSearch | None = None  # under noise, the best one, while another has its turn
    handover: Handover = field(default_factory=Handover)
    archive: Archive = field(default_factory=Archive)
    change: ChangeDetector = field(default_factory=ChangeDetector)
    models: dict[str, Any] = field(default_factory=dict)  # of the global search

    @property
    def refined(self) -> bool:
        """Whether a local search has run."""
        return bool(self.local or self.global_until)

    @property
    def leader(self) -> LocalSearch | None:
        """The running local search or the paused one: whichever predicts less at its centre."""
        searches = [each for each in (self.local, self.paused) if each]
        return min(searches, key=lambda each: (each.level is None, each.level or 0), default=None)


class Adaptive(Strategy[AdaptiveState]):
    """The strategy that searches globally while that gains, locally until that stalls, and so on.

    Under noise no local search is ever finished, so the leading one is paused and resumed. Under
    noise and change together a second reading proves nothing: results just age out, in one local
    search that never ends.
    """

    state = AdaptiveState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "crossover"]),
        **dict.fromkeys(["batch_size", "pool_size", "population_size", "generations"]),
    }
    picks_singly = True

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        self.variables = encoding.space.group_count
        if self.variables > MAX_VARIABLES:
            raise InputError(
                f"the space has {self.variables:,} variables; the default engine takes up to "
                f"{MAX_VARIABLES}"
            )
        self.toolbox = merged(encoding.toolbox(), settings.toolbox)
        self._drifts = settings.changing and settings.noisy
        self._checks = settings.changing and not settings.noisy
        self._basin_width = TUNING.changing_basin_width if self._checks else TUNING.basin_width

    def update(self, step: Step[AdaptiveState], rows: Indices) -> None:
        state = step.state
        if self._checks and state.handed_over and state.best is not None:
            rows = self._without_checks(step, rows, state.best)
        if state.best is None:
            state.best = step.best(rows)
        elif not step.noisy:
            state.best = step.better(state.best, rows)
        if local := state.local:
            own = local.comparable(step, rows)
            local.absorb(step, own, len(rows))
            rows = rows[:0] if len(own) == len(rows) else np.setdiff1d(rows, own)
        if len(rows):
            state.archive.add(step.observations, rows)
        if state.best is not None:
            self._choose_search(step, state.best)

    def design(self, step: Step[AdaptiveState]) -> list[Suggestion]:
        state = step.state
        if len(around_optima := state.change.design(step)):
            return [Suggestion(genome, "design") for genome in around_optima]
        if not (state.handed_over or self._is_designed(step)) or _seeks_measurable(step):
            width = TUNING.wide_design if is_wide(step.space) and not step.noisy else WIDTH
            point = design_point(step, state.change.horizon, design_size(step), width)
            return [Suggestion(genome, "design") for genome in point]
        best = state.best if self._checks and state.handed_over else None
        if best is not None and (due := state.change.check(step, best)):
            return due
        return state.local.design(step) if state.local else []

    def pool(self, step: Step[AdaptiveState]) -> Pool | None:
        state, max_picks = step.state, None
        while (local := state.local) and state.best is not None:
            is_local, max_picks = _turn(step, local)
            if not is_local:
                break
            stalled = not self._drifts and self._has_stalled(step, local, state.best)
            if not stalled and (own := local.pool(step, self.settings.pool_size)):
                return replace(own, max_picks=max_picks) if max_picks else own
            self.move_on(step)
            max_picks = None
        pool = whole_space.pool(step, self._global_rows(step), state.models)
        if pool and self._seeks_basins(step):
            memory = state.models.setdefault("basins", {})
            return replace(pool, memory=memory, centre=state.best, surrogate="gp", policy=None)
        return pool and replace(pool, max_picks=max_picks)

    def learn(self, step: Step[AdaptiveState], acquisitions: list[Acquisition]) -> None:
        if isinstance(pool := acquisitions[0].pool, LocalPool):
            shaped = (each for each in acquisitions if each.model.metric is not None)
            pool.search.learn(step, next(shaped, acquisitions[0]))
        elif step.noisy and len(ranking := incumbent(acquisitions[0]).ranking):
            step.state.best = int(ranking[0])

    def generations(self, acquisitions: list[Acquisition]) -> int:
        if self.settings.generations is not None:
            return self.settings.generations
        if _is_restricted(acquisitions[0]):
            return TUNING.restricted_effort * TUNING.generations
        pool = acquisitions[0].pool
        return pool.search.generations if isinstance(pool, LocalPool) else TUNING.generations

    def search(
        self, step: Step[AdaptiveState], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        effort = TUNING.restricted_effort if _is_restricted(acquisitions[0]) else 1
        size = self.settings.population_size or effort * (TUNING.population + self.variables // 2)
        inner = InnerSearch(self.toolbox, size, generations)
        if isinstance(pool := acquisitions[0].pool, LocalPool):
            return pool.search.search(step, acquisitions, inner)
        variable = None
        if step.state.refined and step.rng.random() < TUNING.along_one:
            # The variables take turns, unless the global steps themselves are taken in turn.
            in_turn = step.observations.trials
            variable = int(step.rng.integers(2**31)) if step.state.local else in_turn
        return whole_space.search(step, acquisitions, inner, variable)

    def move_on(self, step: Step[AdaptiveState]) -> bool:
        """End the local search, if one is running, and begin a global one."""
        state = step.state
        if (local := state.local) is None:
            return False
        if successor := local.successor(step):
            state.local = successor
            return True
        self._end_local(step, local)
        return True

    def final_pools(self, step: Step[AdaptiveState]) -> list[Pool]:
        [whole], leader = super().final_pools(step), step.state.leader
        pools = [replace(whole, acquisition=whole_space.WholeAcquisition)]
        if leader and not leader.excludes(step, step.state.best):
            pools[:0] = filter(None, [leader.pool(step, self.settings.pool_size)])
        return pools

    def horizon(self, step: Step[AdaptiveState]) -> int:
        if self._drifts:
            lifetime = self.settings.pool_size or noisy_pool(self.variables)
            return max(len(step.observations) - lifetime, 0)
        return step.state.change.horizon

    def _is_designed(self, step: Step[AdaptiveState]) -> bool:
        """Whether enough points are spread out, and enough of them have results for a model.

        Starting points and imported results count, unless they are bunched.
        """
        observations, size = step.observations, design_size(step)
        spread_out = len(step.state.archive.kept) + len(observations.pending)
        return bool(spread_out >= size <= 1 + (~observations.failed[self.horizon(step) :]).sum())

    def _seeks_basins(self, step: Step[AdaptiveState]) -> bool:
        """Whether it is between local searches in a plain box, where `gp` finds a basin sooner."""
        plain = step.space.ordered.all() and not step.observations.curves
        return step.state.refined and bool(plain) and not (step.state.local or step.noisy)

    def _global_rows(self, step: Step[AdaptiveState]) -> Indices:
        """The rows for the global search, less a local search's crowd, which would mislead it."""
        state, observations = step.state, step.observations
        rows = observations.since(self.horizon(step))
        if state.refined and not step.noisy:
            return np.union1d(state.archive.rows, observations.rank(rows)[:1])
        if len(rows) <= TUNING.max_pool:
            return rows
        best, newest = observations.rank(rows)[: TUNING.best], rows[-TUNING.newest :]
        kept = np.r_[state.archive.rows, best, newest]
        return np.unique(kept[kept >= rows[0]])

    def _choose_search(self, step: Step[AdaptiveState], best: int) -> None:
        """Start a local search if it is time, or move one to better options."""
        state, observations = step.state, step.observations
        if local := state.local:
            is_new = state.paused is None if step.noisy else best >= local.first_row
            if is_new and local.excludes(step, best):
                self._end_local(step, local)
                state.paused = None
                self._start_local(step, best, observations.since(self.horizon(step)))
        elif not state.handed_over:
            rows, handover = observations.since(state.change.horizon), state.handover
            due = handover.has_stalled(step, rows, best) or self.settings.changing
            due = due and self._is_designed(step) and handover.has_enough(step, rows)
            if due or starts_at_once(step, self.settings):
                state.handed_over = True
                state.change.calibrate(step, rows, best)
                self._start_local(step, best, rows)
        elif step.space.ordered.any() and len(observations) >= state.global_until:
            if (start := state.archive.next_start(step, self._basin_width)) is not None:
                self._start_local(step, start, state.archive.surroundings(observations, start))
            elif state.paused:
                _resume(step)

    def _start_local(self, step: Step[AdaptiveState], start: int, known: Indices) -> None:
        state = step.state
        state.archive.visited.append(start)
        state.local = start_local_search(step, start, known, self.settings.changing)

    def _end_local(self, step: Step[AdaptiveState], local: LocalSearch) -> None:
        state = step.state
        own = local.comparable(step, step.observations.since(local.first_row))
        state.archive.add(step.observations, np.r_[local.centre, own], visited=True)
        steps = TUNING.changing_global_steps if self._checks else TUNING.global_steps
        state.global_until = len(step.observations) + int(steps * (self.variables + 3))
        was_challenger = state.paused is not None
        state.local, state.paused = None, state.leader if step.noisy else None
        if was_challenger:
            _resume(step)

    def _has_stalled(self, step: Step[AdaptiveState], local: LocalSearch, best: int) -> bool:
        if step.noisy:
            return local.has_stalled(step, (step.state.leader or local).level or 0)
        worthwhile = step.state.change.tolerance if self._checks else 0
        return local.has_stalled(step, float(step.observations.values[best]), worthwhile)

    def _without_checks(self, step: Step[AdaptiveState], rows: Indices, best: int) -> Indices:
        """The new results but the checks. If one shows a change, all before it is forgotten."""
        state, observations = step.state, step.observations
        checks = rows[(observations.genomes[rows] == observations.genomes[best]).all(axis=1)]
        if not state.change.finds_change(step, checks, best):
            return np.setdiff1d(rows, checks)
        if state.local:
            self._end_local(step, state.local)
        optima = state.archive.basins(observations, self._basin_width).tolist()
        state.change.restart(step, int(observations.succeeded(checks)[-1]), [best, *optima])
        state.best, state.handed_over, state.global_until = None, False, 0
        state.handover, state.archive, state.models, state.queue = Handover(), Archive(), {}, []
        return observations.since(state.change.horizon)


def _resume(step: Step[AdaptiveState]) -> None:
    state = step.state
    state.local, state.paused = state.paused, None
    if state.local:
        state.local.resume(step)


def _turn(step: Step[AdaptiveState], local: LocalSearch) -> tuple[bool, int | None]:
    """Whether the next trials are the local search's or global ones, and how many in a row.

    Some are global if it holds variables still, or if more are under way than it can use.
    """
    period = max(step.state.parallel, round(1 / TUNING.global_share))
    own = math.ceil(period * (1 - TUNING.global_share * (local.dim < step.space.dim)))
    own = min(own, TUNING.max_local * (local.dim + 1))
    return (True, None) if own == period else step.turn(own, period)


def _is_restricted(acquisition: Acquisition) -> bool:
    """Whether it is a local search's, among grids or edges where Newton steps do less."""
    restricts = acquisition.feasibility.restricts or acquisition.step.space.steps.any()
    return isinstance(acquisition.pool, LocalPool) and bool(restricts)


def _seeks_measurable(step: Step[AdaptiveState]) -> bool:
    """Whether to try elsewhere, as half the trials do until a result has all its constraints."""
    observations = step.observations
    if not observations.constraints.size:
        return False
    rows = observations.since(0)
    # The newest usually settles it, without a pass over a long study.
    measured = any(observations.has_constraints(some).any() for some in (rows[-1:], rows))
    return not measured and step.rng.random() < 0.5

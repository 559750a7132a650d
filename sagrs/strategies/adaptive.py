"""The default strategy: a design, and then local and global searches in alternation."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.sampling import latin_hypercube
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.evolution.toolbox import merged
from sagrs.strategies import whole_space
from sagrs.strategies.archive import Archive, count_apart
from sagrs.strategies.change import ChangeDetector, checks_among
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region import start_local_search
from sagrs.strategies.trust_region.local_search import LocalSearch
from sagrs.strategies.trust_region.noisy import noisy_pool

MOST_VARIABLES = 500
MOST_FITS = 4  # on one pool, when several results arrive together
POPULATION = 14  # and one more for every two variables
RESTRICTED_EFFORT = 2  # times the individuals and generations, on grids and edges

# The design. The rim of the box is farther, on average, from wherever the best lies.
DESIGN_WIDTH, NOISY_DESIGN_WIDTH = 0.62, 0.8  # of each range
MOST_SPARE, NOISY_SPARE = 13, 14  # points beyond one for each variable; under noise, as many more

# The global search. Under change, time is best spent climbing hills that are clearly other ones.
GLOBAL_STEPS, CHANGING_GLOBAL_STEPS = 4, 1  # for each variable, and for three more
BASIN_WIDTH, CHANGING_BASIN_WIDTH = 0.05, 0.2  # a result this near a better one shares its basin


@dataclass
class AdaptiveState(SearchState):
    seen: int = 0  # rows that have been taken in
    arrived: int = 0  # how many of them at the last update
    best: int | None = None
    designed: bool = False
    global_steps: int = 0  # left before a local search may start
    archive: Archive = field(default_factory=Archive)
    models: dict[str, Any] = field(default_factory=dict)  # of the whole space
    local: LocalSearch | None = None  # the one that is running
    leader: LocalSearch | None = None  # under noise, the best one, put aside for a challenger
    change: ChangeDetector = field(default_factory=ChangeDetector)


class Adaptive(Strategy[AdaptiveState]):
    """A local search runs until it stalls. A global one then finds where to start anew.

    Under noise no local search is ever finished, so the leading one is put aside and resumed.
    Under noise and change together a second reading proves nothing: results just age out, in one
    local search that never ends.
    """

    state = AdaptiveState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "crossover"]),
        **dict.fromkeys(["batch_size", "pool_size", "population_size"]),
        "generations": 2,
    }
    picks_singly = True

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        self.variables = len(set(encoding.groups.tolist()))
        if self.variables > MOST_VARIABLES:
            raise InputError(
                f"the space has {self.variables:,} variables; the default engine takes up to "
                f"{MOST_VARIABLES}"
            )
        self.toolbox = merged(encoding.toolbox(), settings.toolbox)
        self._drifts = settings.changing and settings.noisy
        self._checks = settings.changing and not settings.noisy
        self._basin_width = CHANGING_BASIN_WIDTH if self._checks else BASIN_WIDTH

    def update(self, step: Step[AdaptiveState]) -> None:
        state, observations = step.state, step.observations
        rows = observations.since(state.seen)
        if self._checks and state.best is not None:
            rows = self._without_checks(step, rows, state.best)
        state.arrived = len(rows)
        if state.best is None:
            self._begin(step, rows)
            return
        state.seen = len(observations)
        if len(rows):
            state.best = step.better(state.best, rows)
            self._absorb(step, rows)

    def design(self, step: Step[AdaptiveState]) -> list[Suggestion]:
        state = step.state
        if not state.designed:
            state.designed = True
            return [Suggestion(genome, "design") for genome in self._first_design(step)]
        if (
            self._checks
            and state.best is not None
            and (due := state.change.check(step, state.best))
        ):
            return due
        return state.local.design(step) if state.local else []

    def pool(self, step: Step[AdaptiveState]) -> Pool | None:
        state = step.state
        if state.best is None:
            return None
        fits = min(max(state.arrived, 1), MOST_FITS)
        while local := state.local:
            stalled = not self._drifts and self._has_stalled(step, local, state.best)
            if not stalled and (pool := local.pool(step, self.settings.pool_size, fits)):
                return pool
            self.move_on(step)
        return whole_space.pool(step, state.archive.rows, state.best, state.models, fits)

    def acquisition(self, step: Step[AdaptiveState]) -> type[Acquisition]:
        return step.state.local.acquisition if step.state.local else Acquisition

    def learn(self, step: Step[AdaptiveState], acquisitions: list[Acquisition]) -> None:
        if local := step.state.local:
            shaped = (each for each in acquisitions if each.model.metric is not None)
            local.learn(step, next(shaped, acquisitions[0]))

    def search(
        self, step: Step[AdaptiveState], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        restricted = acquisitions[0].feasibility.restricts or step.space.steps.any()
        effort = RESTRICTED_EFFORT if restricted else 1
        size = self.settings.population_size or effort * (POPULATION + self.variables // 2)
        inner = InnerSearch(self.toolbox, size, effort * generations)
        if local := step.state.local:
            return local.search(step, acquisitions, inner)
        best = step.observations.genomes[step.state.best]
        return whole_space.search(step, acquisitions, inner, best)

    def move_on(self, step: Step[AdaptiveState]) -> bool:
        """End the local search, if one is running, and begin a global one."""
        state = step.state
        if (local := state.local) is None:
            return False
        visited = np.r_[local.centre, step.observations.since(local.born)]
        state.archive.add(step.observations, visited, visited=True)
        steps = CHANGING_GLOBAL_STEPS if self._checks else GLOBAL_STEPS
        state.global_steps = steps * (self.variables + 3)
        challenged = state.leader is not None
        state.local, state.leader = None, _leading(state) if self.settings.noisy else None
        if challenged:
            _resume_leader(step)
        return True

    def final_pool(self, step: Step[AdaptiveState], rows: Indices, best: int) -> Pool:
        if leader := _leading(step.state):
            leader.absorb(step, step.observations.since(step.state.seen))
            if pool := leader.pool(step, self.settings.pool_size, MOST_FITS):
                return pool
        return super().final_pool(step, rows, best)

    def horizon(self, step: Step[AdaptiveState]) -> int:
        if self._drifts:
            lifetime = self.settings.pool_size or noisy_pool(self.variables)
            return max(len(step.observations) - lifetime, 0)
        return step.state.change.horizon

    def _design_size(self, step: Step[AdaptiveState]) -> int:
        """Starting points and imported results count towards it, unless they are bunched."""
        observations, noisy = step.observations, self.settings.noisy
        count = min(2 * self.variables + 1, self.variables + MOST_SPARE) + noisy * NOISY_SPARE
        count -= len(observations.pending)
        return count - count_apart(observations, observations.since(step.state.change.horizon))

    def _first_design(self, step: Step[AdaptiveState]) -> Genomes:
        count = self._design_size(step)
        if step.state.change.optima:
            return step.state.change.design(step, count)
        width = NOISY_DESIGN_WIDTH if self.settings.noisy else DESIGN_WIDTH
        return latin_hypercube(step, count, np.full(step.space.dim, 0.5), width)

    def _begin(self, step: Step[AdaptiveState], rows: Indices) -> None:
        """Start the first local search, once there are enough results to show a slope."""
        state, observations = step.state, step.observations
        enough = len(observations.succeeded(rows)) >= self.variables + 2
        enough = enough and (state.designed or self._design_size(step) <= 0)
        if enough and (start := step.best(rows)) is not None:
            state.best, state.seen = start, len(observations)
            state.archive.add(observations, rows)
            state.change.calibrate(step, rows, start)
            self._start_local(step, start, rows)

    def _absorb(self, step: Step[AdaptiveState], rows: Indices) -> None:
        state = step.state
        if state.local:
            state.local.absorb(step, rows)
            return
        state.archive.add(step.observations, rows)
        state.global_steps -= len(rows)
        if state.global_steps > 0:
            return
        if (start := state.archive.next_start(step, self._basin_width)) is not None:
            self._start_local(step, start, state.archive.surroundings(step.observations, start))
        elif state.leader:
            _resume_leader(step)

    def _start_local(self, step: Step[AdaptiveState], start: int, known: Indices) -> None:
        step.state.archive.visited.append(start)
        step.state.local = start_local_search(step, start, known, self.settings.noisy)

    def _has_stalled(self, step: Step[AdaptiveState], local: LocalSearch, best: int) -> bool:
        if self.settings.noisy:
            return local.has_stalled(step, (_leading(step.state) or local).level or 0)
        worthwhile = step.state.change.tolerance if self._checks else 0
        return local.has_stalled(step, float(step.observations.values[best]), worthwhile)

    def _without_checks(self, step: Step[AdaptiveState], rows: Indices, best: int) -> Indices:
        """The new results but the checks. If one shows a change, all before it is forgotten."""
        state, observations = step.state, step.observations
        checks = checks_among(step, rows, best)
        if not state.change.finds_change(step, checks, best):
            return np.setdiff1d(rows, checks)
        self.move_on(step)
        optima = state.archive.basins(observations, self._basin_width).tolist()
        state.change.restart(step, int(observations.succeeded(checks)[-1]), [best, *optima])
        vars(state).update(vars(AdaptiveState(seen=state.change.horizon, change=state.change)))
        return observations.since(state.seen)


def _leading(state: AdaptiveState) -> LocalSearch | None:
    """The running local search or the one put aside: whichever predicts less at its centre."""
    searches = [each for each in (state.local, state.leader) if each]
    return min(searches, key=lambda each: (each.level is None, each.level or 0), default=None)


def _resume_leader(step: Step[AdaptiveState]) -> None:
    state = step.state
    state.local, state.leader = state.leader, None
    if state.local:
        state.local.resume(step)

"""The default strategy: a small design, and then global and local searches in alternation."""

from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.evolution.toolbox import merged
from sagrs.strategies.adaptive.archive import count_apart
from sagrs.strategies.adaptive.change import checks_among
from sagrs.strategies.adaptive.state import AdaptiveState
from sagrs.strategies.design import design_point, design_size
from sagrs.strategies.inner_search import InnerSearch
from sagrs.strategies.trust_region import start_local_search, starts_at_once
from sagrs.strategies.trust_region.local_search import LocalSearch
from sagrs.strategies.trust_region.noisy import noisy_pool
from sagrs.strategies.whole_space import search as whole_space
from sagrs.strategies.whole_space.acquisition import WholeAcquisition

MOST_VARIABLES = 500
MOST_FITS = 4  # on one pool, when several results arrive together
POPULATION = 14  # and one more for every two variables
GENERATIONS = 2
RESTRICTED_EFFORT = 2  # times the individuals and generations, on grids and edges

# The global search
MOST_POOL, NEWEST, BEST = 200, 50, 30  # past the first, the archive and so many of each
GLOBAL_EVERY = 4  # fits, while a local search holds some variables still
ELSEWHERE = 0.5  # the share of design points, while no result has all its constraints
ALONG_ONE = 0.5  # the share of the later global steps that change one variable alone

# The later ones. Under change, time is best spent climbing hills that are clearly other ones.
GLOBAL_STEPS, CHANGING_GLOBAL_STEPS = 4, 1  # for each variable, and for three more
BASIN_WIDTH, CHANGING_BASIN_WIDTH = 0.05, 0.2  # a result this near a better one shares its basin


class Adaptive(Strategy[AdaptiveState]):
    """The strategy that searches globally while that gains, locally until that stalls, and so on.

    Under noise no local search is ever finished, so the leading one is put aside and resumed.
    Under noise and change together a second reading proves nothing: results just age out, in one
    local search that never ends.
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
        if not len(rows):
            state.arrived = 0
            return
        if self._checks and state.handed_over and state.best is not None:
            rows = self._without_checks(step, rows, state.best)
        state.arrived, state.seen = len(rows), len(observations)
        state.best = step.best(rows) if state.best is None else step.better(state.best, rows)
        if local := state.local:
            local.absorb(step, rows)
            own = local.comparable(step, rows)
            rows = rows[:0] if len(own) == len(rows) else np.setdiff1d(rows, own)
        if len(rows):
            state.archive.add(observations, rows)
        if state.best is not None:
            self._choose_search(step, state.best)

    def design(self, step: Step[AdaptiveState]) -> list[Suggestion]:
        state = step.state
        if _seeks_measurable(step):
            return [Suggestion(genome, "design") for genome in design_point(step, 0, 1)]
        if not state.handed_over:
            return [Suggestion(genome, "design") for genome in self._first_design(step)]
        best = state.best if self._checks else None
        if best is not None and (due := state.change.check(step, best)):
            return due
        return state.local.design(step) if state.local else []

    def pool(self, step: Step[AdaptiveState]) -> Pool | None:
        state = step.state
        state.fits, fits = state.fits + 1, min(max(state.arrived, 1), MOST_FITS)
        while (local := state.local) and state.best is not None:
            if local.dim < step.space.dim and not state.fits % GLOBAL_EVERY:
                break
            stalled = not self._drifts and self._has_stalled(step, local, state.best)
            if not stalled and (pool := local.pool(step, self.settings.pool_size, fits)):
                state.is_local = True
                return pool
            self.move_on(step)
        state.is_local = False
        rows = self._global_rows(step)
        pool = whole_space.pool(step, rows, state.models, fits, self.settings.noisy)
        if pool and self._seeks_basins(step):
            memory = state.basin_models
            return Pool(rows, memory, "global", centre=state.best, fits=fits, surrogate="gp")
        return pool

    def acquisition(self, step: Step[AdaptiveState]) -> type[Acquisition]:
        if local := step.state.local_in_turn:
            return local.acquisition
        return Acquisition if self._seeks_basins(step) else WholeAcquisition

    def learn(self, step: Step[AdaptiveState], acquisitions: list[Acquisition]) -> None:
        if local := step.state.local_in_turn:
            shaped = (each for each in acquisitions if each.model.metric is not None)
            local.learn(step, next(shaped, acquisitions[0]))
            return
        if not self._seeks_basins(step):
            step.state.handover.learn(step, acquisitions[0])
        if self.settings.noisy and step.state.best is not None:
            step.state.predicted_best = int(step.observations.succeeded(acquisitions[0].rank())[0])

    def generations(self, step: Step[AdaptiveState], acquisitions: list[Acquisition]) -> int:
        if self.settings.generations is not None:
            return self.settings.generations
        if _is_restricted(step, acquisitions):
            return RESTRICTED_EFFORT * GENERATIONS
        local = step.state.local_in_turn
        return local.generations if local else GENERATIONS

    def search(
        self, step: Step[AdaptiveState], acquisitions: list[Acquisition], generations: int
    ) -> Genomes:
        effort = RESTRICTED_EFFORT if _is_restricted(step, acquisitions) else 1
        size = self.settings.population_size or effort * (POPULATION + self.variables // 2)
        inner = InnerSearch(self.toolbox, size, generations)
        if local := step.state.local_in_turn:
            return local.search(step, acquisitions, inner)
        along_one = step.state.refined and step.rng.random() < ALONG_ONE
        return whole_space.search(step, acquisitions, inner, along_one, self._seeks_basins(step))

    def move_on(self, step: Step[AdaptiveState]) -> bool:
        """End the local search, if one is running, and begin a global one."""
        state = step.state
        if (local := state.local) is None:
            return False
        if successor := local.successor(step):
            state.local = successor
            return True
        self._end_local(step, local)
        state.handover.few = None  # what is left to gain may lie in the other variables
        return True

    def _end_local(self, step: Step[AdaptiveState], local: LocalSearch) -> None:
        state = step.state
        own = local.comparable(step, step.observations.since(local.first_row))
        state.archive.add(step.observations, np.r_[local.centre, own], visited=True)
        steps = CHANGING_GLOBAL_STEPS if self._checks else GLOBAL_STEPS
        state.global_until = len(step.observations) + steps * (self.variables + 3)
        challenged = state.leader is not None
        state.local, state.leader = None, state.leading if self.settings.noisy else None
        if challenged:
            state.resume_leader(step)

    def final_pool(self, step: Step[AdaptiveState], rows: Indices, best: int) -> Pool:
        leader = step.state.leading
        if leader and not leader.excludes(step, step.state.predicted_best):
            leader.absorb(step, step.observations.since(step.state.seen))
            if pool := leader.pool(step, self.settings.pool_size, MOST_FITS):
                return pool
        return super().final_pool(step, rows, best)

    def horizon(self, step: Step[AdaptiveState]) -> int:
        if self._drifts:
            lifetime = self.settings.pool_size or noisy_pool(self.variables)
            return max(len(step.observations) - lifetime, 0)
        return step.state.change.horizon

    def _first_design(self, step: Step[AdaptiveState]) -> Genomes:
        """One more point, until there are enough, and for as long as no model can be fitted.

        Starting points and imported results count towards it, unless they are bunched.
        """
        state, observations = step.state, step.observations
        size = design_size(self.variables)
        if state.change.optima and not state.designed:
            state.designed = True
            return state.change.design(step, 2 * self.variables)
        rows = self._global_rows(step)
        if not state.designed:
            state.designed = count_apart(observations, rows) + len(observations.pending) >= size
        if state.designed and len(rows) - observations.failed[rows].sum() >= size - 1:
            return observations.pending[:0]
        return design_point(step, state.change.horizon, size)

    def _seeks_basins(self, step: Step[AdaptiveState]) -> bool:
        """Whether it is between local searches in a plain box, where `gp` finds a basin sooner."""
        plain = step.space.ordered.all() and not step.observations.curves
        return step.state.refined and bool(plain) and not (step.state.local or self.settings.noisy)

    def _global_rows(self, step: Step[AdaptiveState]) -> Indices:
        """The rows for the global search, less a local search's crowd, which would mislead it."""
        state, observations = step.state, step.observations
        rows = observations.since(self.horizon(step))
        if state.refined and not self.settings.noisy:
            return np.union1d(state.archive.rows, step.observations.rank(rows)[:1])
        if len(rows) <= MOST_POOL:
            return rows
        kept = np.r_[state.archive.rows, observations.rank(rows)[:BEST], rows[-NEWEST:]]
        return np.unique(kept[kept >= rows[0]])

    def _choose_search(self, step: Step[AdaptiveState], best: int) -> None:
        """Start a local search if it is time, or move one to a better choice of options."""
        state, observations = step.state, step.observations
        likeliest = best if state.predicted_best is None else state.predicted_best
        if local := state.local:
            is_new = state.leader is None if self.settings.noisy else likeliest >= local.first_row
            if is_new and local.excludes(step, likeliest):
                self._end_local(step, local)
                state.leader = None
                self._start_local(step, likeliest, observations.since(self.horizon(step)))
            return
        if not state.handed_over:
            rows, handover = observations.since(state.change.horizon), state.handover
            due = handover.has_stalled(step, rows, likeliest) or self.settings.changing
            due = due and state.designed and handover.has_enough(step, rows, self.settings.noisy)
            if due or starts_at_once(step, self.settings):
                state.handed_over = True
                state.change.calibrate(step, rows, best)
                self._start_local(step, likeliest, rows)
        elif step.space.ordered.any() and len(observations) >= state.global_until:
            if (start := state.archive.next_start(step, self._basin_width)) is not None:
                self._start_local(step, start, state.archive.surroundings(observations, start))
            elif state.leader:
                state.resume_leader(step)

    def _start_local(self, step: Step[AdaptiveState], start: int, known: Indices) -> None:
        state = step.state
        state.archive.visited.append(start)
        state.local = start_local_search(
            step,
            start,
            known,
            self.settings.noisy,
            self.settings.changing,
            state.handover.matter(step),
        )
        state.refined = state.refined or state.local is not None

    def _has_stalled(self, step: Step[AdaptiveState], local: LocalSearch, best: int) -> bool:
        if self.settings.noisy:
            return local.has_stalled(step, (step.state.leading or local).level or 0)
        worthwhile = step.state.change.tolerance if self._checks else 0
        return local.has_stalled(step, float(step.observations.values[best]), worthwhile)

    def _without_checks(self, step: Step[AdaptiveState], rows: Indices, best: int) -> Indices:
        """The new results but the checks. If one shows a change, all before it is forgotten."""
        state, observations = step.state, step.observations
        checks = checks_among(step, rows, best)
        if not state.change.finds_change(step, checks, best):
            return np.setdiff1d(rows, checks)
        if state.local:
            self._end_local(step, state.local)
        optima = state.archive.basins(observations, self._basin_width).tolist()
        state.change.restart(step, int(observations.succeeded(checks)[-1]), [best, *optima])
        vars(state).update(vars(AdaptiveState(seen=state.change.horizon, change=state.change)))
        return observations.since(state.seen)


def _is_restricted(step: Step[AdaptiveState], acquisitions: list[Acquisition]) -> bool:
    """Whether a local search has its turn, among grids or edges where Newton steps do less."""
    restricts = acquisitions[0].feasibility.restricts or step.space.steps.any()
    return bool(step.state.local_in_turn and restricts)


def _seeks_measurable(step: Step[AdaptiveState]) -> bool:
    """Whether to try elsewhere, because no result's constraints could be measured yet."""
    state, observations = step.state, step.observations
    if not (state.fits and state.arrived and observations.constraints.size):
        return False
    rows = observations.since(0)
    # The newest usually settles it, without a pass over a long study.
    measured = any(observations.has_constraints(some).any() for some in (rows[-1:], rows))
    return not measured and step.rng.random() < ELSEWHERE

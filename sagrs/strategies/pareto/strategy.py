"""The pool, the plugins and the first design for several objectives."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.strategies.design import design_point
from sagrs.strategies.pareto.acquisition import FrontAcquisition, FrontPool
from sagrs.strategies.pareto.search import FrontSearch

SPARE, MOST_DESIGNED = 2, 20  # the design has a point for each variable, and so many more
BRED_DESIGN = 8  # where genomes are not points of a box
FEWEST = 3  # results for a model; until then the design goes on
MOST_FITS = 6  # on one pool, when several results arrive together
MOST_IN_GP = 60  # variables
GP_POLICY = "hypervolume,boldness=0.4"  # its trend makes its deviations wide
# One model, sure of itself, would only fill in the stretch of the front that it knows.
# So some steps are surveys, on `kriging` and with a bolder policy.
SURVEY_FROM, SURVEY_SHARE = 50, 0.3  # trials; of the steps after those
SURVEY_POLICY = "hypervolume,boldness=1.5"
# By the number of objectives: the points of the front that a candidate is compared with.
# The hypervolume's cost grows as this number to the power of half the objectives.
MOST_NEIGHBOURS = {2: 80, 3: 80, 4: 60, 5: 40, 6: 30}


@dataclass
class ParetoState(SearchState):
    seen: int = 0  # how many results there were at the last fit
    models: dict[str, Any] = field(default_factory=dict)


class Pareto(Strategy[ParetoState]):
    """Model each objective, evolve a front on the models, and pick what adds most to the real one.

    Once the front is too long to take whole, each step works on a random stretch of it.
    """

    state = ParetoState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "crossover"]),
        **dict.fromkeys(["batch_size", "population_size"]),
        "generations": 2,
        "pool_size": 150,
    }
    policy = "hypervolume"
    several_objectives = True
    picks_singly = True

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        if settings.changing:
            raise InputError("changing=True takes one objective: a front is kept for good")
        super().__init__(encoding, settings)
        self._search = FrontSearch(settings.toolbox, settings.population_size)
        # The gp's trend and rotation serve numbers well, and mean nothing for options.
        numbers = encoding.in_box and not encoding.categorical.any()
        self._suits_gp = numbers and encoding.space.dim <= MOST_IN_GP
        if self._suits_gp:
            self.constraint_surrogate = "gp"  # type: ignore[misc]

    def design(self, step: Step[ParetoState]) -> list[Suggestion]:
        known, in_box = step.observations.trials, self.encoding.in_box
        size = min(step.space.group_count + SPARE, MOST_DESIGNED) if in_box else BRED_DESIGN
        if len(step.observations.succeeded(step.observations.since(0))) >= FEWEST and known >= size:
            return []
        if in_box:
            genomes = design_point(step, 0, size)
        else:
            genomes = self.encoding.first(size, step.rng)[known:size]
        return [Suggestion(genome, "design") for genome in genomes]

    def pool(self, step: Step[ParetoState]) -> Pool | None:
        observations = step.observations
        rows = observations.since(0)
        if len(observations.succeeded(rows)) < FEWEST:
            return None
        inside = rows[step.space.contains(observations.genomes)]
        front = observations.front(inside)
        neighbours, limit = _stretch(observations.objectives, front, step.rng)
        if len(rows) > (size := self.settings.pool_size or 0):
            rows = _relevant(step, neighbours, limit, size)
        arrived, step.state.seen = len(observations) - step.state.seen, len(observations)
        surrogate, policy = ("gp", GP_POLICY) if self._suits_gp else (None, None)
        if observations.trials >= SURVEY_FROM and step.rng.random() < SURVEY_SHARE:
            surrogate, policy = None, SURVEY_POLICY
        return FrontPool(
            rows,
            step.state.models,
            "front",
            fits=min(max(arrived, 1), MOST_FITS),
            surrogate=surrogate,
            policy=policy,
            counted=np.intersect1d(observations.feasible(inside), rows),
            limit=limit,
            noisy=self.settings.noisy,
        )

    def acquisition(self, step: Step[ParetoState]) -> type[Acquisition]:
        return FrontAcquisition

    def search(self, step: Step[ParetoState], acquisitions: list[Any], generations: int) -> Genomes:
        found = [self._search.run(step, acquisition, generations) for acquisition in acquisitions]
        return np.vstack(found)


def _stretch(objectives: Array, front: Indices, rng: np.random.Generator) -> tuple[Indices, Array]:
    """Some neighbours on the front, and a point below which lie these and no others of it."""
    values = objectives[front]
    if len(front) <= (most := MOST_NEIGHBOURS[values.shape[1]]):
        return front, np.full(values.shape[1], np.inf)
    extent, anchor = np.ptp(values, axis=0), rng.choice(values)
    varies = extent > 0
    lags = ((values - anchor)[:, varies] / extent[varies]).max(axis=1)
    order = lags.argsort(kind="stable")
    return front[order[:most]], np.where(varies, anchor + lags[order[most]] * extent, np.inf)


def _relevant(step: Step[Any], neighbours: Indices, limit: Array, size: int) -> Indices:
    """`size` rows: the neighbours, the newest, an even sample, and then the best below `limit`."""
    observations = step.observations
    rows = observations.since(0)
    even = np.linspace(0, len(rows) - 1, size // 5).astype(int)
    below = rows[(observations.objectives < limit).all(axis=1)]
    wanted = np.r_[neighbours, rows[::-1][: size // 5], even, observations.rank(below), rows[::-1]]
    return np.sort(np.array(list(dict.fromkeys(wanted.tolist()))[:size]))

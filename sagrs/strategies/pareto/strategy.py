"""The pool, the plugins and the first design for several objectives."""

import math
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.strategies.design import design_point
from sagrs.strategies.pareto.acquisition import FrontAcquisition, FrontPool
from sagrs.strategies.pareto.search import FrontSearch
from sagrs.strategies.pareto.tuning import TUNING

MIN_RESULTS = 3  # for a model; until then the design goes on
# By the number of objectives: the points of the front that a candidate is compared with.
# The hypervolume's cost grows as this number to the power of half the objectives.
MAX_NEIGHBOURS = {2: 80, 3: 80, 4: 60, 5: 40, 6: 30}


@dataclass
class ParetoState(SearchState):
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
        self._suits_gp = numbers and encoding.space.dim <= TUNING.max_in_gp
        if self._suits_gp:
            self.constraint_surrogate = "gp"  # type: ignore[misc]

    def design(self, step: Step[ParetoState]) -> list[Suggestion]:
        known, in_box = step.observations.trials, self.encoding.in_box
        size = (
            min(step.space.group_count + TUNING.spare, TUNING.max_design)
            if in_box
            else TUNING.bred_design
        )
        if (
            len(step.observations.succeeded(step.observations.since(0))) >= MIN_RESULTS
            and known >= size
        ):
            return []
        if in_box:
            genomes = design_point(step, 0, size)
        else:
            genomes = self.encoding.first(size, step.rng)[known:size]
        return [Suggestion(genome, "design") for genome in genomes]

    def pool(self, step: Step[ParetoState]) -> Pool | None:
        observations = step.observations
        rows = observations.since(0)
        if len(observations.succeeded(rows)) < MIN_RESULTS:
            return None
        inside = rows[step.space.contains(observations.genomes)]
        front = observations.front(inside)
        neighbours, limit = _stretch(observations.objectives, front, step.rng)
        if len(rows) > (size := self.settings.pool_size or 0):
            rows = _relevant(step, neighbours, limit, size)
        is_usual, max_picks = True, None
        if (parallel := step.state.parallel) > 1:
            is_usual, max_picks = step.turn(math.ceil(parallel / 2), parallel)
        elif observations.trials >= TUNING.survey_from:
            is_usual = step.rng.random() >= TUNING.survey_share
        surrogate, boldness = None, TUNING.survey_boldness
        if is_usual:
            surrogate, boldness = ("gp", TUNING.gp_boldness) if self._suits_gp else (None, 1)
        elif parallel > 1 and self._suits_gp:
            boldness = TUNING.batch_survey_boldness
        return FrontPool(
            rows,
            step.state.models,
            "front",
            acquisition=FrontAcquisition,
            surrogate=surrogate,
            policy=f"hypervolume,boldness={boldness}",
            max_picks=max_picks,
            limit=limit,
        )

    def search(self, step: Step[ParetoState], acquisitions: list[Any], generations: int) -> Genomes:
        found = [self._search.run(step, acquisition, generations) for acquisition in acquisitions]
        return np.vstack(found)


def _stretch(objectives: Array, front: Indices, rng: np.random.Generator) -> tuple[Indices, Array]:
    """Some neighbours on the front, and a point below which lie these and no others of it."""
    values = objectives[front]
    if len(front) <= (most := MAX_NEIGHBOURS[values.shape[1]]):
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

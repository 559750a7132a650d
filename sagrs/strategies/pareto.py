"""The strategy for several objectives."""

from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from deap import base, tools
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.engine.sampling import latin_hypercube
from sagrs.engine.state import SearchState
from sagrs.engine.step import Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.evolution.generations import Scheme, evolve
from sagrs.evolution.toolbox import merged
from sagrs.strategies.front_acquisition import FrontAcquisition, FrontPool

SPARE = 2
WIDTH = 0.9
POPULATION, OFFSPRING = 20, 40
SAMPLE = 100
POOL = 150
MOST_RIVALS = {2: 80, 3: 80, 4: 60, 5: 40, 6: 25}
POLISH = 8
STARTS = 1


@dataclass
class ParetoState(SearchState):
    designed: bool = False
    models: dict[str, Any] = field(default_factory=dict)


class Pareto(Strategy[ParetoState]):
    """Model each objective, evolve a front on the models, and pick what adds most to the real one."""

    state = ParetoState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "crossover"]),
        **dict.fromkeys(["batch_size", "pool_size", "population_size"]),
        "generations": 2,
    }
    policy = "hypervolume"
    several_objectives = True
    picks_singly = True

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        survival = base.Toolbox()
        survival.register("select", tools.selNSGA2)
        self.toolbox = merged(encoding.toolbox(), survival, settings.toolbox)
        self.variables = len(set(encoding.groups.tolist()))

    def design(self, step: Step[ParetoState]) -> list[Suggestion]:
        if step.state.designed:
            return []
        step.state.designed = True
        count = self.variables + SPARE - step.observations.trials
        genomes = latin_hypercube(step, count, np.full(step.space.dim, 0.5), WIDTH)
        return [Suggestion(genome, "design") for genome in genomes]

    def pool(self, step: Step[ParetoState]) -> Pool | None:
        observations = step.observations
        rows = observations.since(0)
        if len(observations.succeeded(rows)) < 3:
            return None
        front, limit = _stretch(step, observations.front(rows))
        size = self.settings.pool_size or POOL
        if len(rows) > size:
            centres = front if len(front) else observations.rank(rows)[:1]
            features = step.encoding.features(observations.genomes)
            gaps = cdist(features, features[centres]).min(axis=1)
            rows = np.sort(gaps.argsort(kind="stable")[:size])
        return FrontPool(rows, step.state.models, "front", limit=limit, noisy=self.settings.noisy)

    def acquisition(self, step: Step[ParetoState]) -> type[Acquisition]:
        return FrontAcquisition

    def search(self, step: Step[ParetoState], acquisitions: list[Any], generations: int) -> Genomes:
        acquisition = acquisitions[step.observations.trials % len(acquisitions)]
        observations, rng, repair = step.observations, step.rng, step.encoding.repair
        size = self.settings.population_size or POPULATION
        rows = observations.front(acquisition.rows)
        rows = rows if len(rows) > 3 else observations.rank(acquisition.rows)[:4]
        parents = observations.genomes[rows].clip(0, 1)
        a, b, c = parents[rng.integers(len(parents), size=(3, SAMPLE))]
        steps = rng.standard_normal(a.shape) * 10 ** rng.uniform(-2, -0.3, (SAMPLE, 1))
        near = a + rng.uniform(0, 0.7, (SAMPLE, 1)) * (b - c) + steps * (rng.random(a.shape) < 0.4)
        genes = repair(np.vstack([near.clip(0, 1), rng.random((SAMPLE // 3, a.shape[1]))]))
        acquisition.aim(genes)
        genes = genes[np.lexsort(acquisition(genes))[:size]]
        seen = [genes]

        def score(genes: Array) -> Any:
            seen.append(repair(genes))
            return acquisition.prospects(seen[-1])

        scheme = Scheme(mating=0.8, mutation=0.4, offspring=OFFSPRING)
        evolve(self.toolbox, score, genes, generations=generations, scheme=scheme, seed=rng)
        genes = np.vstack(seen[1:])
        acquisition.aim(genes)
        genes = genes[np.lexsort(acquisition(genes))[:size]]
        if POLISH and step.encoding.ordered.any():
            genes = np.vstack(
                [
                    genes,
                    *(
                        repair(_polished(acquisition, g, step.encoding.ordered))
                        for g in genes[:STARTS]
                    ),
                ]
            )
        return genes


def _stretch(step: Step[Any], front: Indices) -> tuple[Indices, Array | float]:
    values = step.observations.objectives[front]
    if len(front) <= (most := MOST_RIVALS[values.shape[1]]):
        return front, np.inf
    extent = np.ptp(values, axis=0) + 1e-300
    anchor = values[step.rng.integers(len(front))]
    lags = ((values - anchor) / extent).max(axis=1)
    order = lags.argsort(kind="stable")
    return front[order[:most]], anchor + lags[order[most]] * extent


def _polished(acquisition: Acquisition, start: Array, free: Any) -> Array:
    h, unit = 1e-5, 0.1
    shifts = np.vstack([np.zeros(len(start)), h * np.eye(len(start))[free]])
    cache: dict[bytes, Any] = {}
    path = []
    restricted = acquisition.feasibility.restricts

    def at(z: Array) -> Any:
        if (key := z.tobytes()) not in cache:
            point = start.copy()
            point[free] += unit * z
            path.append(point)
            out = acquisition.scores(point + shifts)[:, None]
            if restricted:
                out = np.c_[out, -acquisition.feasibility.margins(point + shifts) - 1e-5]
            cache[key] = out[0], np.ascontiguousarray((out[1:] - out[0]).T * unit / h)
        return cache[key]

    constraints = {"type": "ineq", "fun": lambda z: at(z)[0][1:], "jac": lambda z: at(z)[1][1:]}
    minimize(
        lambda z: at(z)[0][0],
        np.zeros(free.sum()),
        jac=lambda z: at(z)[1][0],
        method="SLSQP",
        bounds=np.c_[-start[free], 1 - start[free]] / unit,
        constraints=[constraints] if restricted else [],
        options={"maxiter": POLISH, "ftol": 1e-2},
    )
    return np.array(path).clip(0, 1)

"""Gabor and Altmann's surrogate-assisted genetic recommender, and their two baselines."""

import math
import random
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from deap import base, tools

from sagrs.arrays import Array
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.encoding import Encoding
from sagrs.engine.state import SearchState
from sagrs.engine.step import Exhausted, Pool, Step, Suggestion
from sagrs.engine.strategy import Settings, Strategy
from sagrs.errors import InputError
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands
from sagrs.evolution.toolbox import merged
from sagrs.results.observations import Observations
from sagrs.space import Space

SCHEME = Scheme(selection=0.9, mating=0.05, mutation=0.1, parents_stay=True)  # section 4.3


def paper_toolbox(space: Space) -> Any:
    """Truncation, one-point crossover, and a move of one gene by up to 1 in the problem's units."""
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selBest)
    if space.dim > 1:  # one gene has no point to cut at
        toolbox.register("mate", tools.cxOnePoint)
    toolbox.register("mutate", _move_one_gene, reach=(1 / space.widths).clip(max=1).tolist())
    return toolbox


def _move_one_gene(individual: list[float], reach: list[float]) -> tuple[list[float]]:
    gene = random.randrange(len(individual))
    individual[gene] += random.uniform(-reach[gene], reach[gene])
    return (individual,)


@dataclass
class PaperState(SearchState):
    population: list[list[float]] | None = None
    bred: int = 1  # generations, the first included
    models: dict[str, Any] = field(default_factory=dict)


class Paper(Strategy[PaperState]):
    """The paper's system: its pool is the best results, and candidates evolve in the whole box."""

    state = PaperState
    defaults: ClassVar[dict[str, Any]] = {
        **dict.fromkeys(["surrogate", "islands", "policy", "toolbox", "crossover"]),
        "batch_size": 4,
        "pool_size": 100,
        "population_size": 100,
        "generations": 64,
        "reset": False,
    }
    surrogate = "polynomial"
    surrogate_options: ClassVar[dict[str, Any]] = {"form": "paper"}
    policy = "best"

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        super().__init__(encoding, settings)
        self.toolbox = merged(paper_toolbox(encoding.space), settings.toolbox)
        self.population_size = settings.population_size or 0
        self.pool_size, self.batch_size = settings.pool_size or 0, settings.batch_size or 0

    def design(self, step: Step[PaperState]) -> list[Suggestion]:
        missing = self.pool_size - step.observations.trials
        if missing <= 0:
            return []
        return [Suggestion(genome, "design") for genome in step.encoding.sample(missing, step.rng)]

    def horizon(self, step: Step[PaperState]) -> int:
        """If the objective changes, a result counts for as long as it takes to fill the pool."""
        return max(len(step.observations) - self.pool_size, 0) if self.settings.changing else 0

    def pool(self, step: Step[PaperState]) -> Pool | None:
        observations = step.observations
        rows = observations.since(self.horizon(step))
        best = observations.rank(rows)[: self.pool_size]
        failures = rows[observations.failed[rows]][-self.pool_size :]
        return Pool(np.union1d(best, failures), step.state.models) if len(best) > 1 else None

    def search(
        self, step: Step[PaperState], acquisitions: list[Acquisition], generations: int
    ) -> Array:
        if self.settings.reset or step.state.population is None:
            genes = self._first_generation(step)
        else:
            genes = np.array(step.state.population)
        repair = step.encoding.repair
        scores = [lambda rows, each=each: each(repair(rows)) for each in acquisitions]
        islands = evolve_islands(self.toolbox, scores, genes, generations, SCHEME, step.rng)
        step.state.population = (genes := np.vstack(islands)).tolist()
        return repair(genes)

    def _first_generation(self, step: Step[PaperState]) -> Array:
        return step.rng.random((self.population_size, step.space.dim))

    def summary(self, observations: Observations) -> dict[str, Any]:
        """Section 4.2: a suggestion is accepted if it beats the worst of the pool."""
        values = np.fmin(observations.values, np.inf)
        pool, shares = np.sort(values[: self.pool_size]), []
        for start in range(self.pool_size, len(values), self.batch_size):
            batch = values[start : start + self.batch_size]
            shares.append(float(np.mean(batch < pool[-1])))
            pool = np.sort(np.r_[pool, batch])[: self.pool_size]
        return {
            "accepted_shares": shares,
            "accepted_share": float(np.mean(shares)) if shares else None,
            "convergence_cycle": len(np.trim_zeros(np.array(shares), "b")),
        }


class RandomRecommender(Paper):
    """The baseline in which the surrogate picks among random candidates, which do not evolve."""

    defaults: ClassVar[dict[str, Any]] = {
        name: Paper.defaults[name]
        for name in ("surrogate", "policy", "batch_size", "pool_size", "population_size")
    }


class Lookup:
    """A surrogate that knows the evaluated points, and predicts NaN elsewhere."""

    def fit(self, points: Array, values: Array) -> None:
        self._values = dict(zip(self._keys(points), values.tolist(), strict=True))

    def predict(self, points: Array) -> Array:
        return np.array([self._values.get(key, np.nan) for key in self._keys(points)])

    @staticmethod
    def _keys(points: Array) -> list[bytes]:
        return [row.tobytes() for row in points.astype(np.float32)]


class PlainGA(Paper):
    """The baseline that evolves on true values, for as many generations as it has individuals."""

    defaults: ClassVar[dict[str, Any]] = dict.fromkeys(["toolbox", "crossover", "population_size"])
    surrogate: ClassVar[Any] = Lookup
    constraint_surrogate: ClassVar[Any] = Lookup
    surrogate_options: ClassVar[dict[str, Any]] = {}
    policy = "generational,every=1"

    def __init__(self, encoding: Encoding, settings: Settings) -> None:
        if not (settings.budget or settings.population_size):
            raise InputError("the plain GA needs a budget or a population_size")
        size = settings.population_size or max(math.isqrt(settings.budget or 0), 2)  # section 4.3
        super().__init__(
            encoding, Settings(settings.toolbox, pool_size=size, population_size=size, reset=False)
        )

    def pool(self, step: Step[PaperState]) -> Pool | None:
        rows = step.observations.succeeded(step.observations.since(0))
        return Pool(rows, origin="generation") if len(rows) else None

    def search(
        self, step: Step[PaperState], acquisitions: list[Acquisition], generations: int
    ) -> Array:
        step.state.bred += generations
        if step.state.bred > self.population_size:
            raise Exhausted(f"the plain GA's {self.population_size} generations are spent")
        return super().search(step, acquisitions, generations)

    def move_on(self, step: Step[PaperState]) -> bool:
        return True

    def _first_generation(self, step: Step[PaperState]) -> Array:
        return step.observations.genomes[-self.population_size :]

    def summary(self, observations: Observations) -> dict[str, Any]:
        return {}

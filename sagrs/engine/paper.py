"""The system of Gabor and Altmann, "Benchmarking Surrogate-Assisted Genetic Recommender Systems"."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base, tools

from sagrs.arrays import Array
from sagrs.engine.evidence import Evidence, Exhausted
from sagrs.engine.fitting import Model
from sagrs.engine.strategy import Focus, PointScore, Step, Strategy
from sagrs.evolution.generations import Scheme, evolve
from sagrs.space.space import Space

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


@dataclass(frozen=True)
class Paper(Strategy):
    """The pool is the best results, and the region the whole box."""

    toolbox: Any
    generations: int
    reset: bool
    pool_size: int
    population_size: int
    batch_size: int

    def design(self, step: Step) -> Array:
        return step.space.sample(max(self.pool_size - step.evidence.trials, 0), step.rng)

    def focus(self, step: Step) -> Focus:
        pool = step.evidence.ranking()[: self.pool_size]
        return Focus(pool, memory=step.state.setdefault("surrogate", {}))

    def search(self, step: Step, focus: Focus, model: Model, score: PointScore) -> Array:
        if self.reset or "population" not in step.state:
            genes = step.rng.random((self.population_size, step.space.dim))
        else:
            genes = np.array(step.state["population"])
        return self._evolve(step, genes, score)

    def _evolve(self, step: Step, genes: Array, score: PointScore) -> Array:
        genes = evolve(
            self.toolbox,
            lambda rows: score(step.space.snap(rows)),
            genes,
            generations=self.generations,
            scheme=SCHEME,
            seed=step.rng,
        ).genes
        step.state["population"] = genes.tolist()
        return step.space.snap(genes)

    def summary(self, evidence: Evidence) -> dict[str, Any]:
        """Section 4.2: a suggestion is accepted if it beats the worst of the pool."""
        values = np.fmin(evidence.values, np.inf)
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


class PlainGA(Paper):
    """The same operators on true values: as many generations as individuals, and then it stops."""

    def focus(self, step: Step) -> Focus:
        return Focus(step.evidence.ranking(), "generation")

    def search(self, step: Step, focus: Focus, model: Model, score: PointScore) -> Array:
        step.state["bred"] = step.state.get("bred", 1) + 1
        if step.state["bred"] > self.population_size:
            raise Exhausted(f"the plain GA's {self.population_size} generations are spent")
        genes = np.array(step.state.get("population", step.evidence.points))
        return self._evolve(step, genes, score)

    def summary(self, evidence: Evidence) -> dict[str, Any]:
        return {}


class Lookup:
    """Stands where a surrogate would: it knows the evaluated points, and nothing else."""

    def fit(self, points: Array, values: Array) -> None:
        self._values = dict(zip(self._keys(points), values.tolist(), strict=True))

    def predict(self, points: Array) -> Array:
        return np.array([self._values.get(key, np.nan) for key in self._keys(points)])

    @staticmethod
    def _keys(points: Array) -> list[bytes]:
        return [row.tobytes() for row in points.astype(np.float32)]

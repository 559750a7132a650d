"""Gabor and Altmann's surrogate-assisted genetic recommender, and their plain GA."""

import random
from dataclasses import dataclass
from typing import Any

import numpy as np
from deap import base, tools

from sagrs.arrays import Array
from sagrs.engine.evidence import Evidence, Exhausted, Focus, Step, Suggestion
from sagrs.engine.judge import Judge
from sagrs.engine.strategy import Strategy
from sagrs.evolution.generations import Scheme
from sagrs.evolution.islands import evolve_islands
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


@dataclass(frozen=True)
class Paper(Strategy):
    """The pool is the best results, and the region the whole box."""

    toolbox: Any
    reset: bool
    pool_size: int
    population_size: int
    batch_size: int
    lifetime: int | None = None  # of a result, in evaluations, if the objective changes

    def preliminaries(self, step: Step) -> list[Suggestion]:
        missing = self.pool_size - step.evidence.trials
        if missing <= 0:
            return []
        return [Suggestion(point, "design") for point in step.space.sample(missing, step.rng)]

    def remembered(self, step: Step) -> int:
        return max(len(step.evidence.points) - self.lifetime, 0) if self.lifetime else 0

    def focus(self, step: Step) -> Focus | None:
        rows = step.evidence.since(self.remembered(step))
        best = step.evidence.ranked(rows)[: self.pool_size]
        failures = rows[np.isnan(step.evidence.values[rows])][-self.pool_size :]
        pool = np.sort(np.concatenate([best, failures]))
        return Focus(pool, step.state.setdefault("models", {})) if len(best) > 1 else None

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        if self.reset or "population" not in step.state:
            genes = self._first_generation(step)
        else:
            genes = np.array(step.state["population"])
        snap = step.space.snap
        scores = [lambda rows, judge=judge: judge(snap(rows)) for judge in judges]
        islands = evolve_islands(self.toolbox, scores, genes, generations, SCHEME, step.rng)
        step.state["population"] = (genes := np.vstack(islands)).tolist()
        return snap(genes)

    def _first_generation(self, step: Step) -> Array:
        return step.rng.random((self.population_size, step.space.dim))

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

    def focus(self, step: Step) -> Focus | None:
        pool = step.evidence.succeeded(step.evidence.since(0))
        return Focus(pool, origin="generation") if len(pool) else None

    def search(self, step: Step, judges: list[Judge], generations: int) -> Array:
        step.state["bred"] = step.state.get("bred", 1) + generations
        if step.state["bred"] > self.population_size:
            raise Exhausted(f"the plain GA's {self.population_size} generations are spent")
        return super().search(step, judges, generations)

    def move_on(self, step: Step) -> bool:
        return True

    def _first_generation(self, step: Step) -> Array:
        return step.evidence.points[-self.population_size :]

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

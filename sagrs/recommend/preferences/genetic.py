"""The genetic algorithm of Valero, Argente and Botti (2010), as a toolbox for `evolve`."""

import random
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from deap import base, tools

from sagrs.arrays import Array, Seed
from sagrs.errors import require_whole
from sagrs.evolution.dry_run import check_toolbox
from sagrs.evolution.generations import Scheme, evolve
from sagrs.evolution.toolbox import merged, with_crossover
from sagrs.plugins.registry import load_plugin

if TYPE_CHECKING:
    from sagrs.recommend.preferences.models import Model


@dataclass(frozen=True)
class Settings:
    """The genetic algorithm's options. The defaults are the paper's."""

    population_size: int = 500
    generations: int = 25
    confidence: float = 0.7  # of cixl2's interval
    parents: float = 0.1  # the share of the population that makes that interval
    mutation: float = 0.15  # the chance that an individual mutates
    mutated_genes: int = 2
    starts: int = 10  # random generations, of which the most diverse is the first
    crossover: Any = "cixl2"

    def __post_init__(self) -> None:
        require_whole(2, population_size=self.population_size)
        require_whole(1, mutated_genes=self.mutated_genes, starts=self.starts)
        require_whole(0, generations=self.generations)

    @property
    def uses_cixl2(self) -> bool:
        return isinstance(self.crossover, str) and self.crossover.split(",")[0] == "cixl2"


def search(model: "Model", settings: Settings, toolbox: Any = None, seed: Seed = None) -> Array:
    """The best genes found for the model. Slots of `toolbox` replace the paper's."""
    rng = np.random.default_rng(seed)
    starts = (model.sample(settings.population_size, rng) for _ in range(settings.starts))
    first = max(starts, key=lambda genes: genes.var(axis=0).sum())  # the most diverse
    interval = {"confidence": settings.confidence, "parents": settings.parents}
    mate = load_plugin("crossover", settings.crossover, **(interval if settings.uses_cixl2 else {}))
    chosen = merged(with_crossover(None, mate), toolbox)
    check_toolbox(chosen, first.shape[1])
    operators = base.Toolbox()
    operators.register("select", tools.selTournament, tournsize=2)
    operators.register("mutate", mutate_to_random, count=settings.mutated_genes)
    operators.register("repair", model.repair)
    best: Array = evolve(
        merged(operators, chosen),
        model.loss,
        first,
        generations=settings.generations,
        scheme=Scheme(mutation=settings.mutation),
        seed=rng,
    ).best
    return best


def mutate_to_random(individual: list[float], count: int) -> tuple[list[float]]:
    for gene in random.sample(range(len(individual)), min(count, len(individual))):
        individual[gene] = random.random()
    return (individual,)

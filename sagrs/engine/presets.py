"""The named configurations of the cycle."""

import math
from dataclasses import dataclass
from typing import Any

from sagrs.engine.catalogue import Catalogue
from sagrs.engine.paper import Lookup, Paper, PlainGA, paper_toolbox
from sagrs.engine.strategy import Strategy
from sagrs.errors import InputError, unknown
from sagrs.evolution.toolbox import merged
from sagrs.space.space import Space

_PAPER = {"generations": 64, "reset": False, "batch_size": 4, "pool_size": 100}
PRESETS = ("default", "paper", "random-recommender", "plain-ga", "catalogue")


@dataclass(frozen=True)
class Configuration:
    strategy: Strategy
    surrogate: Any
    policy: Any
    batch_size: int | None = None


def configure(
    preset: str, space: Space, toolbox: Any, budget: int | None, settings: dict[str, Any]
) -> Configuration:
    if preset not in PRESETS:
        raise unknown("preset", preset, PRESETS)
    known = {**_PAPER, "population_size": 100}
    for name in settings.keys() - known.keys():
        raise unknown("option", name, known)
    toolbox = merged(paper_toolbox(space), toolbox)
    if preset == "catalogue":
        return Configuration(Catalogue(), "rbf", "best")
    if preset == "plain-ga":
        if budget is None:
            raise InputError("the plain GA needs a budget")
        size = max(math.isqrt(budget), 2)
        return Configuration(
            PlainGA(toolbox, 1, False, size, size, size), Lookup(), "generational,every=1"
        )
    if preset == "random-recommender":
        known |= {"generations": 0, "reset": True}
    if preset == "default":
        known |= {"generations": 8, "batch_size": 1, "pool_size": 8 * space.dim + 4}
    known |= settings
    surrogate = "rbf" if preset == "default" else "polynomial,form=paper"
    return Configuration(Paper(toolbox, **known), surrogate, "best", known["batch_size"])

"""The default DEAP operators, and the private randomness that all operators draw from."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base, tools

from sagrs.errors import InputError

_SLOTS = ("select", "mate", "mate_factory", "mutate", "repair")
_RANDOM_LOCK = threading.RLock()


def default_toolbox() -> Any:
    """A `deap.base.Toolbox` for genes in [0, 1], in any dimension."""
    toolbox = base.Toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", mutate_about_one_gene)
    return toolbox


def mutate_about_one_gene(individual: list[float]) -> Any:
    """DEAP's polynomial mutation, at the usual rate of one over the number of genes."""
    return tools.mutPolynomialBounded(individual, eta=20, low=0, up=1, indpb=1 / len(individual))


def merged(*toolboxes: Any) -> Any:
    """A new toolbox in which each slot comes from the last of `toolboxes` that has it."""
    result = base.Toolbox()
    for toolbox in toolboxes:
        if toolbox is None:
            continue
        if not isinstance(toolbox, base.Toolbox):
            raise InputError(f"toolbox must be a deap.base.Toolbox, not {type(toolbox).__name__}")
        if hasattr(toolbox, "mate"):
            vars(result).pop("mate_factory", None)
        vars(result).update({slot: fn for slot, fn in vars(toolbox).items() if slot in _SLOTS})
    return result


def with_crossover(toolbox: Any, crossover: Any) -> Any:
    """`toolbox` with a crossover plugin: a DEAP mate, or an object with a `mate_factory`."""
    slot = base.Toolbox()
    if hasattr(crossover, "mate_factory"):
        slot.mate_factory = crossover.mate_factory
    else:
        slot.mate = crossover
    return merged(toolbox, slot)


@contextmanager
def private_random(rng: np.random.Generator) -> Iterator[None]:
    """DEAP draws from the global `random`: seed it from `rng`, then put the caller's state back."""
    with _RANDOM_LOCK:
        callers = random.getstate()
        random.seed(rng.random())
        try:
            yield
        finally:
            random.setstate(callers)

"""The default DEAP operators, and the private randomness that all operators draw from."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from deap import base, tools

from sagrs.errors import InputError

_SLOTS = ("select", "mate", "mate_factory", "mutate", "repair", "clone", "individual")
_RANDOM_LOCK = threading.RLock()


def default_toolbox() -> Any:
    """A `deap.base.Toolbox` for genes in [0, 1], in any dimension."""
    toolbox = real_toolbox()
    toolbox.register("select", tools.selTournament, tournsize=3)
    return toolbox


def real_toolbox() -> Any:
    """The default `mate` and `mutate` for genes in [0, 1]."""
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxBlend, alpha=0.5)
    toolbox.register("mutate", mutate_about_one_gene)
    return toolbox


def bit_toolbox() -> Any:
    """The default `mate` and `mutate` for bits."""
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxUniform, indpb=0.5)
    toolbox.register("mutate", lambda bits: tools.mutFlipBit(bits, indpb=1 / len(bits)))
    return toolbox


def permutation_toolbox() -> Any:
    """The default `mate` and `mutate` for orders of 0, 1, 2, ..."""
    toolbox = base.Toolbox()
    toolbox.register("mate", tools.cxPartialyMatched)
    toolbox.register("mutate", mutate_order)
    return toolbox


def mutate_order(order: list[int]) -> Any:
    """Reverse a stretch (for tours), swap items (for assignments) or move one (for queues)."""
    move = random.randrange(3)
    if move == 0:
        return tools.mutInversion(order)
    if move == 1:
        return tools.mutShuffleIndexes(order, indpb=1 / len(order))
    item = order.pop(random.randrange(len(order)))
    order.insert(random.randint(0, len(order)), item)
    return (order,)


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


def require_slots(toolbox: Any, purpose: str) -> None:
    """Refuse a toolbox that cannot breed, where there are no defaults."""
    for slot in "mate", "mutate":
        if not hasattr(toolbox, slot) and not hasattr(toolbox, f"{slot}_factory"):
            raise InputError(f'{purpose} need toolbox.register("{slot}", ...): there is no default')


def with_crossover(toolbox: Any, crossover: Any) -> Any:
    """`toolbox` with a crossover plugin: a DEAP mate, or an object with a `mate_factory`."""
    slot = base.Toolbox()
    if hasattr(crossover, "mate_factory"):
        slot.mate_factory = crossover.mate_factory
    else:
        slot.mate = crossover
    return merged(toolbox, slot)


@contextmanager
def private_random(rng: np.random.Generator, numpy: bool = False) -> Iterator[None]:
    """DEAP draws from the global `random`: seed it from `rng`, then put the caller's state back.

    With `numpy`, NumPy's global generator is treated likewise.
    """
    with _RANDOM_LOCK:
        callers = random.getstate()
        random.seed(seed := rng.random())
        if numpy:
            numpys = np.random.get_state(legacy=False)  # noqa: NPY002
            np.random.seed(int(seed * 2**32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(callers)
            if numpy:
                np.random.set_state(numpys)  # noqa: NPY002

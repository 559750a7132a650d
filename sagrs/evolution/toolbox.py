"""The default DEAP operators, and how a user's toolbox is merged with them."""

import random
from functools import partial
from typing import Any

import numpy as np
from deap import base, tools
from numpy.typing import NDArray

from sagrs.errors import InputError

_SLOTS = ("select", "mate", "mate_factory", "mutate", "repair", "clone", "individual")

tournament = partial(tools.selTournament, tournsize=3)


def default_toolbox() -> Any:
    """A `deap.base.Toolbox` for genes in [0, 1], in any dimension."""
    return merged(real_toolbox(), toolbox_of(select=tournament))


def real_toolbox() -> Any:
    """The default `mate` and `mutate` for genes in [0, 1]."""
    return toolbox_of(mate=partial(tools.cxBlend, alpha=0.5), mutate=mutate_about_one_gene)


def bit_toolbox() -> Any:
    """The default `mate` and `mutate` for bits."""
    return toolbox_of(mate=partial(tools.cxUniform, indpb=0.5), mutate=flip_about_one_bit)


def permutation_toolbox() -> Any:
    """The default `mate` and `mutate` for orders of 0, 1, 2, ..."""
    return toolbox_of(mate=tools.cxPartialyMatched, mutate=mutate_order)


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


def flip_about_one_bit(bits: list[int]) -> Any:
    return tools.mutFlipBit(bits, indpb=1 / len(bits))


def toolbox_of(**slots: Any) -> Any:
    """A toolbox with these operators."""
    toolbox = base.Toolbox()
    vars(toolbox).update(slots)
    return toolbox


def require_toolbox(toolbox: Any) -> None:
    if not isinstance(toolbox, base.Toolbox):
        raise InputError(f"toolbox must be a deap.base.Toolbox, not {type(toolbox).__name__}")


def merged(*toolboxes: Any) -> Any:
    """A new toolbox in which each slot comes from the last of `toolboxes` that has it."""
    result = base.Toolbox()
    for toolbox in toolboxes:
        if toolbox is None:
            continue
        require_toolbox(toolbox)
        if hasattr(toolbox, "mate"):
            vars(result).pop("mate_factory", None)
        vars(result).update({slot: fn for slot, fn in vars(toolbox).items() if slot in _SLOTS})
    return result


def with_defaults(toolbox: Any, table: NDArray[Any] | None) -> Any:
    """`toolbox` with the operators that suit a table of genes. None is a user's own individuals."""
    toolbox = merged(None if table is None else _defaults_for(table), toolbox)
    for slot in "mate", "mutate":
        if not hasattr(toolbox, slot) and not hasattr(toolbox, f"{slot}_factory"):
            genes = "genes that are not bits, permutations or reals in [0, 1]"
            genes = "your own individuals" if table is None else genes
            raise InputError(f'{genes} need toolbox.register("{slot}", ...): there is no default')
    return toolbox


def in_unit_box(table: NDArray[Any]) -> bool:
    """Whether the genes are reals that all lie in [0, 1]."""
    return bool(table.dtype.kind == "f" and table.min() >= 0 and table.max() <= 1)


def _defaults_for(table: NDArray[Any]) -> Any:
    if table.dtype.kind not in "biu":
        return real_toolbox() if in_unit_box(table) else None
    if table.shape[1] > 2 and (np.sort(table) == np.arange(table.shape[1])).all():
        return permutation_toolbox()
    return bit_toolbox() if table.min() >= 0 and table.max() <= 1 else None


def with_crossover(toolbox: Any, crossover: Any) -> Any:
    """`toolbox` with a crossover plugin: a DEAP mate, or an object with a `mate_factory`."""
    if hasattr(crossover, "mate_factory"):
        return merged(toolbox, toolbox_of(mate_factory=crossover.mate_factory))
    return merged(toolbox, toolbox_of(mate=crossover))

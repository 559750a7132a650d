"""A dry run of a toolbox on throwaway individuals, so that its faults cost no evaluation."""

import random
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.evolution.population import Individual, Population
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import merged

POPULATION_SIZE = 41  # odd, as the engine's counts may be
CALLS = 100  # of each operator
MIN_INSIDE = 0.1  # the share of the genes that an operator changes which must stay in the box
MIN_CHANGES = 30  # for that share to be judged

_SELECT = "it is given individuals with a plain fitness, and any k; try tools.selTournament"
_REPAIR = "it is given an (n, d) array of genes in [0, 1], and returns one"


def dry_run(
    toolbox: Any,
    genes: NDArray[Any],
    advice: str,
    objectives: int = 1,
    check: Callable[[Any, Any, Any], None] | None = None,
) -> list[tuple[Any, list[Individual]]]:
    """Call each slot as the generation loop would, and return each child with its parents.

    Args:
        genes: a table, whose rows are the parents.
        advice: ends the InputError that names a crossover or mutation which fails.
        check: is given each of those operators, its children and their first parents.
    """
    members, rng = list(map(Individual, genes.tolist())), np.random.default_rng(0)
    families = []
    with private_random(rng, numpy=True):
        # The scores tie, since some selectors ask for more than a fitness only then.
        population = Population(members, lambda G: rng.integers(4, size=(len(G), objectives)), None)
        for slot, parent_count in ("mate", 2), ("mate_factory", 2), ("mutate", 1):
            if operator := getattr(toolbox, slot, None):
                with naming_slot(slot, advice):
                    vary = operator(population) if slot == "mate_factory" else operator
                    own = [_family(vary, members, parent_count) for _ in range(CALLS)]
                    if check:
                        check(operator, [child for child, _ in own], [p[0] for _, p in own])
                families += own
        if select := getattr(toolbox, "select", None):
            with naming_slot("select", _SELECT):
                if not all(
                    isinstance(one, Individual) for one in select(population, len(genes) - 2)
                ):
                    raise InputError("it must return a list of individuals")
        if repair := getattr(toolbox, "repair", None):
            with naming_slot("repair", _REPAIR):
                if np.shape(repair(genes.copy())) != genes.shape:
                    raise InputError("it returned another shape")
    return families


def check_toolbox(toolbox: Any, dim: int, objectives: int = 1) -> None:
    """Raise an InputError that names the slot, unless each slot works on `dim` genes in [0, 1]."""
    if toolbox is None or not dim:
        return
    advice = (
        f"an individual here is a list of {dim} real genes in [0, 1]; "
        "for your own individuals, in their own units, use sagrs.algorithms.eaSurrogate"
    )
    if dim == 1:
        cut = 'one gene cannot be cut, though crossover="one-point" and "two-point" allow for that'
        advice = f"{cut}; {advice}"
    genes = np.random.default_rng(0).random((POPULATION_SIZE, dim))
    dry_run(merged(toolbox), genes, advice, objectives, _require_unit_genes)


@contextmanager
def naming_slot(slot: str, advice: str) -> Iterator[None]:
    """Turn any error in the dry run of one slot into an InputError that names the slot."""
    try:
        yield
    except Exception as error:
        cause = error if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
        raise InputError(f"toolbox.{slot} failed in a dry run ({cause}): {advice}") from error


def first_child(returned: Any, kind: Any = list | np.ndarray) -> Any:
    """The first of the individuals that an operator returned."""
    first = returned[0] if isinstance(returned, tuple | list) and returned else None
    if not isinstance(first, kind):
        raise InputError("it must return a tuple of individuals, as in `return individual,`")
    return first


def _family(vary: Any, members: list[Individual], count: int) -> tuple[Any, list[Individual]]:
    parents = random.choices(members, k=count)
    return first_child(vary(*map(Individual.clone, parents))), parents


def _require_unit_genes(operator: Any, children: Any, parents: Any) -> None:
    """Refuse other bounds, children that are no real genes, and any that clipping makes alike."""
    given = getattr(operator, "keywords", {})
    if np.min(given.get("low", 0)) < 0 or np.max(given.get("up", 1)) > 1:
        raise InputError("give it low=0 and up=1, whatever the problem's bounds")
    after: Array = np.array(children)
    if after.shape != np.shape(parents) or np.iscomplexobj(after):
        raise InputError("its children are not lists of as many real genes as their parents")
    if not np.isfinite(after).all():
        raise InputError("it made a gene that is NaN or infinite")
    changed = after[after != np.array(parents)]
    if len(changed) >= MIN_CHANGES:
        if np.mean((changed >= 0) & (changed <= 1)) < MIN_INSIDE:
            raise InputError("nearly every gene that it changed fell outside [0, 1]")
        if np.ptp(changed) == 0:
            raise InputError(f"every gene that it changed became {changed[0]:g}")

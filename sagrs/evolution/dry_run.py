"""A dry run of a toolbox on throwaway individuals, so that its faults cost no evaluation."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.evolution.population import Individual, Population
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import merged

SIZE = 41  # odd, as the engine's counts may be
ROUNDS = 5
LEAST_INSIDE = 0.1  # the share of the genes that an operator changes which must stay in the box
FEWEST_CHANGES = 30  # for that share to be judged

_GENES = (
    "an individual here is a list of {dim} real genes in [0, 1]; "
    "for your own individuals, in their own units, use sagrs.algorithms.eaSurrogate"
)
_ONE_GENE = 'one gene cannot be cut, though crossover="one-point" and "two-point" allow for that'
_ADVICE = {
    "select": "it is given individuals with a plain fitness, and any k; try tools.selTournament",
    "repair": "it is given an (n, d) array of genes in [0, 1], and returns one",
}


def check_toolbox(toolbox: Any, dim: int, objectives: int = 1) -> None:
    """Raise an InputError that names the slot, unless each slot works on `dim` genes in [0, 1]."""
    if toolbox is None or not dim:
        return
    toolbox, rng = merged(toolbox), np.random.default_rng(0)
    genes, slopes = rng.random((SIZE, dim)), rng.standard_normal((dim, objectives))
    members = [Individual(row) for row in genes.tolist()]
    # Rounded scores tie, and some selectors ask for more than a fitness only then.
    population = Population(members, lambda G: np.round(G @ slopes), lambda G: G.clip(0, 1))
    parents = np.array(population)
    advice = _ADVICE | ({"mate": f"{_ONE_GENE}; {_GENES.format(dim=1)}"} if dim == 1 else {})
    with private_random(rng, numpy=True):
        for slot in "select", "mate", "mate_factory", "mutate", "repair":
            if hasattr(toolbox, slot):
                with naming_slot(slot, advice.get(slot, _GENES.format(dim=dim))):
                    _dry_run(slot, getattr(toolbox, slot), population, parents)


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


def _dry_run(slot: str, operator: Any, population: Population, parents: Array) -> None:
    if slot == "select":
        if not all(isinstance(one, Individual) for one in operator(population, SIZE - 2)):
            raise InputError("it must return a list of individuals")
    elif slot == "repair":
        if np.shape(operator(parents.copy())) != parents.shape:
            raise InputError("it returned another shape")
    else:
        _require_unit_bounds(operator)
        vary = operator(population) if slot == "mate_factory" else operator
        mates = [population] if slot == "mutate" else [population, population[::-1]]
        children = [
            first_child(vary(*map(Individual.clone, given)))
            for _ in range(ROUNDS)
            for given in zip(*mates, strict=True)
        ]
        _require_useful(np.array(children), np.tile(parents, (ROUNDS, 1)))


def _require_unit_bounds(operator: Any) -> None:
    given = getattr(operator, "keywords", {})
    if np.min(given.get("low", 0)) < 0 or np.max(given.get("up", 1)) > 1:
        raise InputError("give it low=0 and up=1, whatever the problem's bounds")


def _require_useful(children: Array, parents: Array) -> None:
    """Refuse children that are no real genes, or that clipping would make all alike."""
    if children.shape != parents.shape or np.iscomplexobj(children):
        raise InputError("its children are not lists of as many real genes as their parents")
    if not np.isfinite(children).all():
        raise InputError("it made a gene that is NaN or infinite")
    changed = children[children != parents]
    if len(changed) >= FEWEST_CHANGES:
        if np.mean((changed >= 0) & (changed <= 1)) < LEAST_INSIDE:
            raise InputError("nearly every gene that it changed fell outside [0, 1]")
        if np.ptp(changed) == 0:
            raise InputError(f"every gene that it changed became {changed[0]:g}")

"""How settings are written as genomes, and what a surrogate sees of them."""

from dataclasses import replace
from functools import cache
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices, Mask
from sagrs.evolution.dry_run import check_toolbox
from sagrs.evolution.generations import Evolved, Scheme, evolve
from sagrs.evolution.population import Score
from sagrs.evolution.toolbox import default_toolbox
from sagrs.space import Space

Genomes: TypeAlias = NDArray[Any]  # one row each

_ROUNDING = 4e-15  # what a trip from unit coordinates to settings and back may add


class Encoding:
    """The encoding in which a genome is a space's unit coordinates, which are also its features.

    Subclasses encode what has no place in a box, such as an order or a tree.
    """

    in_box = True  # arithmetic on genomes makes sense: between two lies a third that is like both
    surrogate: str | None = None  # in place of a strategy's default

    def __init__(self, space: Space) -> None:
        self.space = space

    @property
    def groups(self) -> Indices:
        """For each feature, the number of the variable, or of the view, that it belongs to."""
        return self.space.groups

    @property
    def categorical(self) -> Mask:
        """Which features stand for one option of a choice."""
        return self.space.categorical

    def sample(self, count: int, rng: np.random.Generator) -> Genomes:
        """Genomes that obey the rules, spread evenly."""
        return self.space.sample(count, rng)

    def first(self, count: int, rng: np.random.Generator) -> Genomes:
        """The genomes to begin with."""
        return self.sample(count, rng)

    def unseen(self, seen: Genomes, count: int, rng: np.random.Generator) -> tuple[Genomes, bool]:
        """Up to `count` genomes that are not `seen`, and whether it is proved that none is left."""
        return self.space.unseen(seen, count, rng)

    def check(self, toolbox: Any, objectives: int) -> None:
        """Try a user's operators, and refuse any that do not suit these genomes."""
        check_toolbox(toolbox, self.space.dim, objectives)

    def evolve(
        self,
        toolbox: Any,
        score: Score,
        genomes: Genomes,
        generations: int,
        scheme: Scheme,
        rng: np.random.Generator,
    ) -> Evolved:
        """The generation loop on these genomes, which are repaired to be scored or returned."""
        last = evolve(
            toolbox,
            lambda genes: score(self.repair(genes)),
            genomes.clip(0, 1),
            generations=generations,
            scheme=scheme,
            seed=rng,
        )
        return replace(last, genes=self.repair(last.genes))

    def repair(self, genomes: Genomes) -> Genomes:
        """The nearest genomes that stand for a setting."""
        return self.space.snap(genomes)

    def features(self, genomes: Genomes) -> Array:
        return genomes

    def toolbox(self) -> Any:
        """DEAP operators that suit these genomes."""
        return default_toolbox()

    def new(self, genomes: Genomes, known: Genomes) -> Indices:
        """The indices, in order, of the genomes that repeat neither a known nor an earlier one."""
        direction = _general_direction(genomes.shape[1])
        keys, rounding = genomes @ direction, _ROUNDING * direction.sum()
        order = keys.argsort(kind="stable")
        padded = np.concatenate([[-np.inf], ordered := keys[order], [np.inf]])
        # Only the candidates are sorted: in a long run the known ones are many more.
        others = known @ direction
        lows = ordered.searchsorted(others - rounding)
        repeats = lows[padded[lows + 1] <= others + rounding]
        starts = ordered - padded[:-2] > rounding
        firsts = np.minimum.reduceat(order, starts.nonzero()[0]) if len(order) else order
        return np.sort(np.delete(firsts, np.cumsum(starts)[repeats] - 1))

    def plain(self, genome: Genomes) -> Any:
        """One genome as JSON data, for a strategy's state."""
        return genome.tolist()

    def restore(self, plain: Any) -> Genomes:
        return np.array(plain, dtype=float)


@cache
def _general_direction(dim: int) -> Array:
    """A direction in general position: the projections on it tell points apart."""
    return 1.5 + np.sin(np.arange(1, dim + 1) ** 2) / 2

"""The encoding of a user's own individuals: genomes are objects, bred by the user's toolbox."""

from collections import Counter
from collections.abc import Container, Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices, Mask, objects
from sagrs.engine.encoding import Genomes
from sagrs.errors import InputError
from sagrs.evolution.generations import Evolved, Scheme, evolve
from sagrs.evolution.population import Score
from sagrs.evolution.private_random import private_random
from sagrs.genomes import views
from sagrs.genomes.breeder import Breeder
from sagrs.genomes.encoding import GeneticEncoding
from sagrs.genomes.kinds import TREES, Describer
from sagrs.space import Space
from sagrs.space.variables.individuals import NEEDS_ITS_SCRIPT, Genome, as_column

MAX_CACHED = 2_000  # genomes whose features are kept
LONG_RUN = 400  # results, past which their keys are kept from step to step
MAX_ATTEMPTS = 3_000  # at a new individual, before none is taken to be left


class IndividualEncoding(GeneticEncoding):
    """A genome is one `Genome` object, and so n genomes are an (n, 1) array of objects.

    Without the script's breeder, as when a study is only read, it still gives features.
    """

    def __init__(self, space: Space) -> None:
        super().__init__(space)
        [variable] = space.variables.values()
        self._describer: Describer | None = getattr(variable, "breeder", None)
        self._cache: dict[str, Array] = {}
        self._key_cache = _KeyCache()
        self._groups: Indices = np.zeros(0, dtype=int)
        if describer := self._describer:
            self.rugged, self.reals = describer.kind.name == TREES, describer.reals
            self.features(as_column(describer.examples[:1]))  # which sets the groups
        self.breeds = isinstance(describer, Breeder)
        self.steered = self.breeds and self.reals > 0
        if self.breeds:
            self.cxpb, self.mutpb = self.breeder.cxpb, self.breeder.mutpb
            self.population_size = len(self.breeder.first)

    @property
    def breeder(self) -> Breeder:
        if not isinstance(self._describer, Breeder):
            raise InputError(NEEDS_ITS_SCRIPT)
        return self._describer

    @property
    def groups(self) -> Indices:
        """The view of each feature, once `features` has been called."""
        return self._groups

    @property
    def categorical(self) -> Mask:
        return np.zeros(len(self._groups), dtype=bool)

    def features(self, genomes: Genomes) -> Array:
        if len(self._cache) > MAX_CACHED:
            self._cache.clear()
        bred = [genome.bred for genome in genomes[:, 0]]
        if fresh := {g.key: g for g in bred if g.key not in self._cache}:
            self._describer = self._describer or Describer([*fresh.values()])
            seen = self._describer.views([*fresh.values()])
            self._groups = views.groups_of(seen)
            self._cache.update(zip(fresh, views.joined(seen), strict=True))
        return np.array([self._cache[g.key] for g in bred]).reshape(len(bred), len(self._groups))

    def sizes(self, genomes: Genomes) -> Indices:
        """The nodes of each tree. Unchecked, trees grow too deep for Python to compile."""
        if not self.rugged:
            return super().sizes(genomes)
        return np.array([len(genome.data["genes"]["tree"]) for genome in genomes[:, 0]])

    def first(self, count: int, rng: np.random.Generator) -> Genomes:
        """The user's population, in their order, and then others."""
        given = list(dict.fromkeys(self.breeder.first))[:count]
        return np.vstack([as_column(given), self.sample(count - len(given), rng)])

    def sample(self, count: int, rng: np.random.Generator) -> Genomes:
        with private_random(rng, numpy=True):
            return as_column([self.breeder.newcomer(self.breeder.first) for _ in range(count)])

    def unseen(self, seen: Genomes, count: int, rng: np.random.Generator) -> tuple[Genomes, bool]:
        """New genomes, bred from the `seen`. It is never proved that none is left."""
        known = set(_keys(seen[:, 0]))
        found = {genome: None for genome in self.breeder.first if genome.key not in known}
        parents = [*seen[:, 0], *self.breeder.first]
        with private_random(rng, numpy=True):
            for attempt in range(MAX_ATTEMPTS):
                if len(found) >= count or (found and attempt > 4 * count):
                    break
                if (genome := self.breeder.newcomer(parents)).key not in known:
                    found[genome] = None
        return as_column(list(found)[:count]), False

    def evolve(
        self,
        toolbox: Any,
        score: Score,
        genomes: Genomes,
        generations: int,
        scheme: Scheme,
        rng: np.random.Generator,
    ) -> Evolved:
        """`score` is given genomes with genes alone, which are quick to make. See `repair`."""
        if not self.mutpb:
            scheme = replace(scheme, mating=1, mutation=0)
        elif not self.cxpb:
            scheme = replace(scheme, mating=0)
        operators = self.breeder.operators
        last = evolve(operators, score, genomes, generations=generations, scheme=scheme, seed=rng)
        return replace(last, genes=self.repair(last.genes))

    def select(self, genomes: Genomes, count: int, rng: np.random.Generator) -> list[int]:
        if not self.breeds:
            return super().select(genomes, count, rng)
        with private_random(rng, numpy=True):
            return self.breeder.select(list(genomes[:, 0]), count)

    def repair(self, genomes: Genomes) -> Genomes:
        """Genomes with all that a study needs, in place of any that have genes alone."""
        whole = self.breeder.genome
        return as_column([g if "classes" in g.data else whole(g.individual) for g in genomes[:, 0]])

    def new(self, genomes: Genomes, known: Genomes) -> Indices:
        firsts = {genome.key: row for row, genome in reversed(list(enumerate(genomes[:, 0])))}
        long = len(known) > LONG_RUN
        keys = self._key_cache.keys(known[:, 0]) if long else set(_keys(known[:, 0]))
        return np.array(sorted(row for key, row in firsts.items() if key not in keys), dtype=int)

    def plain(self, genome: Genomes) -> Any:
        # An individual that cannot be rebuilt is never in a study, so it can stay as it is.
        return genome[0] if self.breeder.codec.opaque_types else genome[0].data

    def restore(self, plain: Any) -> Genomes:
        return objects([plain if isinstance(plain, Genome) else Genome(plain)])


class _KeyCache:
    """The keys of a run's results, which are updated as the results grow at their end."""

    def __init__(self) -> None:
        self._genomes: list[Genome] = []
        self._counts: Counter[str] = Counter()

    def keys(self, genomes: Genomes) -> Container[str]:
        kept, counts = self._genomes, self._counts
        while kept and (len(kept) > len(genomes) or kept[-1] is not genomes[len(kept) - 1]):
            for key in _keys([kept.pop()]):
                counts[key] -= 1
                if not counts[key]:
                    del counts[key]
        counts.update(_keys(genomes[len(kept) :]))
        kept.extend(genomes[len(kept) :])
        return counts


def _keys(genomes: Iterable[Genome]) -> list[str]:
    """The keys that a new genome must not have: these genomes', as bred and as repaired."""
    return [key for genome in genomes for key in (genome.key, genome.bred.key)]

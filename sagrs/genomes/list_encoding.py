"""The encoding of a space that has a `Permutation` or a `Subset`, alone or beside others."""

import random
from collections.abc import Callable
from functools import cached_property, partial
from typing import Any

import numpy as np
from deap import tools

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.encoding import Genomes
from sagrs.errors import InputError
from sagrs.evolution.dry_run import POPULATION_SIZE, dry_run, first_child
from sagrs.evolution.generations import Evolved, Scheme
from sagrs.evolution.population import Individual, Score
from sagrs.evolution.toolbox import bit_toolbox, merged, permutation_toolbox, toolbox_of
from sagrs.genomes import views
from sagrs.genomes.encoding import GeneticEncoding
from sagrs.space import Permutation, Subset
from sagrs.space.variables.item_list import ItemList

ANOTHER_VARIABLE = 0.25  # the chance that a mutation goes on to one more variable
EXCHANGE = 0.3  # the chance that a subset's mutation swaps one item for another
DECADES = 2.5  # over which the step of a number's mutation is spread

Genes = list[float]


class ListEncoding(GeneticEncoding):
    """A genome is the space's unit coordinates, bred one variable at a time.

    To DEAP's operators, a permutation is an order of 0, 1, 2, ..., and a subset is bits. A user's
    `mate` and `mutate` take the place of the default ones for both.
    """

    @cached_property
    def _parts(self) -> list[tuple[Any, slice]]:
        space = self.space
        return [(v, space.slices[name]) for name, v in space.variables.items() if v.dim]

    def _views(self, genomes: Genomes) -> list[Array]:
        seen, own = [], np.ones(self.space.dim, dtype=bool)
        for variable, columns in self._parts:
            if isinstance(variable, Permutation):
                seen += views.of_orders(genomes[:, columns].argsort(axis=1, kind="stable"))
            elif isinstance(variable, Subset):
                seen += views.of_bits(genomes[:, columns])
            own[columns] = not isinstance(variable, ItemList)
        groups = self.space.groups
        return seen + [genomes[:, groups == group] for group in np.unique(groups[own])]

    def features(self, genomes: Genomes) -> Array:
        if not len(genomes):
            return np.empty((0, len(self.groups)))
        return views.joined(self._views(genomes))

    @cached_property
    def groups(self) -> Indices:
        return views.groups_of(self._views(np.zeros((1, self.space.dim))))

    @property
    def categorical(self) -> Mask:
        return np.zeros(len(self.groups), dtype=bool)

    def evolve(
        self,
        toolbox: Any,
        score: Score,
        genomes: Genomes,
        generations: int,
        scheme: Scheme,
        rng: np.random.Generator,
    ) -> Evolved:
        return super().evolve(self._toolbox(toolbox), score, genomes, generations, scheme, rng)

    def check(self, toolbox: Any, objectives: int) -> None:
        advice = "it is given orders of 0, 1, 2, ... for a Permutation, and bits for a Subset"
        genes = self.space.draw(POPULATION_SIZE, np.random.default_rng(0))
        dry_run(self._toolbox(toolbox), genes, advice, objectives)

    def _toolbox(self, given: Any) -> Any:
        """Operators on whole genomes, from those for each variable."""
        orders, bits = merged(permutation_toolbox(), given), merged(bit_toolbox(), given)
        mates: list[Callable[[Genes, Genes], Genes]] = []
        mutations: list[Callable[[Genes], Genes]] = []
        for variable, _ in self._parts:
            if isinstance(variable, Permutation):
                mates.append(partial(_on_orders, orders.mate))
                mutations.append(partial(_on_orders, orders.mutate))
            elif isinstance(variable, Subset):
                mates.append(partial(_on_bits, variable, bits.mate))
                own = bits.mutate if hasattr(given, "mutate") else partial(_exchange, bits.mutate)
                mutations.append(partial(_on_bits, variable, own))
            else:
                mates.append(lambda one, other: random.choice([one, other]))
                mutations.append(partial(_mutated, variable))
        columns = [columns for _, columns in self._parts]
        weights = [v.dim**0.5 if isinstance(v, ItemList) else 1.0 for v, _ in self._parts]

        def mate(parent: Genes, partner: Genes) -> tuple[Genes]:
            for own, operator in zip(columns, mates, strict=True):
                parent[own] = operator(parent[own], partner[own])
            return (parent,)

        def mutate(parent: Genes) -> tuple[Genes]:
            [part] = random.choices(range(len(columns)), weights)
            parent[columns[part]] = mutations[part](parent[columns[part]])
            return (
                mutate(parent)
                if len(columns) > 1 and random.random() < ANOTHER_VARIABLE
                else (parent,)
            )

        return merged(given, toolbox_of(mate=mate, mutate=mutate, repair=self.space.snap))


def _on_orders(operator: Any, *parents: Genes) -> Genes:
    """An operator on orders, applied to the items' positions."""
    items: Any = range(len(parents[0]))
    orders = [Individual(sorted(items, key=positions.__getitem__)) for positions in parents]
    child = first_child(operator(*orders))
    if sorted(child) != list(items):
        raise InputError("its child is not a permutation")
    return [position / (len(items) - 1) for position in sorted(items, key=child.__getitem__)]


def _on_bits(subset: Subset, operator: Any, *parents: Genes) -> Genes:
    """An operator on bits, after which random items are added or dropped until the size fits."""
    child = list(first_child(operator(*(Individual(map(round, bits)) for bits in parents))))
    if len(child) != subset.dim or not {0, 1}.issuperset(child):
        raise InputError(f"its child is not {subset.dim} bits")
    size = int(sum(child))
    if excess := size - min(max(size, subset.fewest), subset.most):
        spare = [item for item, bit in enumerate(child) if bit == (excess > 0)]
        for item in random.sample(spare, abs(excess)):
            child[item] = 1 - child[item]
    return [float(bit) for bit in child]


def _exchange(mutate: Any, bits: list[int]) -> Any:
    """The bits after one item is swapped for another, or else after `mutate`.

    Flipping bits at random would seldom drop an item from a small subset.
    """
    if random.random() > EXCHANGE or not 0 < sum(bits) < len(bits):
        return mutate(bits)
    taken, left = ([item for item, bit in enumerate(bits) if bit == side] for side in (1, 0))
    bits[random.choice(taken)], bits[random.choice(left)] = 0, 1
    return (bits,)


def _mutated(variable: Any, genes: Genes) -> Genes:
    """Another variable's genes after a step of any size, or a fresh draw if they have no order."""
    if variable.categorical().any() or (variable.size and variable.dim > 1):
        return list(variable.sample(1, np.random.default_rng(random.getrandbits(32)))[0].tolist())
    width = max(0.5 * 10 ** (-DECADES * random.random()), variable.steps.max())
    return list(tools.mutGaussian(genes, mu=0, sigma=width, indpb=1)[0])

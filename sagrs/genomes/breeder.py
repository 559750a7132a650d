"""A DEAP script's population and toolbox, checked before any evaluation, as a source of genomes."""

import copy
import random
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import gp, tools

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.evolution.dry_run import first_child, naming_slot
from sagrs.evolution.population import Fitness, Population
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import toolbox_of
from sagrs.genomes.codec import Codec, genes_of, is_flat
from sagrs.genomes.kinds import Kind, number_views, recognise
from sagrs.space.variables.individuals import Genome

DRY_RUNS = 100  # calls of each operator
MOST_EXAMPLES = 100  # of the population


class Breeder:
    """Makes genomes, always by the user's own operators.

    Attributes:
        operators: a toolbox of the user's `clone`, `mate` and `mutate`, and a Pareto `select`.
        first: the population, as genomes.
        kind: what the genomes are, and so how they are described to a surrogate.
    """

    def __init__(self, population: Sequence[Any], toolbox: Any, cxpb: float, mutpb: float) -> None:
        self.toolbox, self.cxpb, self.mutpb = toolbox, cxpb, mutpb
        self._class, self._fitness = type(population[0]), type(population[0].fitness)
        plain_copy = getattr(toolbox.clone, "func", None) is copy.deepcopy
        self._copies_quickly = plain_copy and self._class.__mro__[1:] == (list, object)
        self._copies_quickly &= not {"__deepcopy__", "__slots__"} & vars(self._class).keys()
        self.operators = toolbox_of(clone=self.clone, mate=self._mate)
        self.operators.mutate = getattr(toolbox, "mutate", None)  # never called if mutpb is 0
        if getattr(getattr(toolbox, "select", None), "__module__", None) == tools.emo.__name__:
            self.operators.select = toolbox.select
        self.codec = Codec(population[0])
        for operator in vars(toolbox).values():
            given = [*getattr(operator, "args", ()), *getattr(operator, "keywords", {}).values()]
            for primitives in filter(lambda thing: isinstance(thing, gp.PrimitiveSetTyped), given):
                self.codec.learn(primitives)
        self.first = list(map(self.genome, population))
        with private_random(np.random.default_rng(0), numpy=True):
            examples = self.first[:MOST_EXAMPLES] + self._dry_run()
            genes = [genome.data["genes"] for genome in examples]
            opaque = Kind("objects", lambda _: [])  # only the user's `features` describe those
            self.kind = opaque if self.codec.opaque_types else recognise(genes)
            self._feature_views = self._try_features(examples)

    def clone(self, individual: Any) -> Any:
        """The user's `clone`. Where that is `deepcopy`, a flat list is copied more quickly."""
        if not (self._copies_quickly and is_flat(individual)):
            return self.toolbox.clone(individual)
        clone = list.__new__(type(individual))
        clone.extend(individual)
        vars(clone).update({name: copy.deepcopy(part) for name, part in vars(individual).items()})
        return clone

    def genome(self, individual: Any) -> Genome:
        """A copy with no fitness, and with all that a study needs to rebuild it."""
        own = self.clone(individual)
        own.fitness = self._fitness()
        return Genome(self.codec.write(own), own)

    def copy(self, genome: Genome) -> Any:
        """A copy of a genome's individual, which an operator may change."""
        return self.clone(self.codec.individual(genome))

    def features(self, genomes: Sequence[Genome]) -> list[Array]:
        """The views that the user's `features` gives, if there is one."""
        return self._feature_views(self._feature_table(genomes)) if self._feature_views else []

    def newcomer(self, parents: Sequence[Genome]) -> Genome:
        """A fresh individual, or a descendant of the parents, at random."""
        if self._makes_individuals and random.random() < 0.5:
            return self.genome(self.toolbox.individual())
        child = self.copy(random.choice(parents))
        for _ in range(random.choice([1, 2, 4, 8])):
            if random.random() < self.cxpb / (self.cxpb + self.mutpb):
                [child] = self._mate(child, self.copy(random.choice(parents)))
            else:
                [child] = self.toolbox.mutate(child)
        return self.genome(child)

    def _mate(self, parent: Any, partner: Any) -> tuple[Any]:
        """Either child, since some crossovers make two of different kinds."""
        return (random.choice(self.toolbox.mate(parent, partner)),)

    def _dry_run(self) -> list[Genome]:
        """Try each slot on copies, and return the children that were made."""
        children, changed = [], False
        for slot, parent_count, chance in ("mate", 2, self.cxpb), ("mutate", 1, self.mutpb):
            with naming_slot(slot, "it was given copies of your population's individuals"):
                for _ in range(DRY_RUNS if chance else 0):
                    parents = random.choices(self.first, k=parent_count)
                    brood = getattr(self.toolbox, slot)(*map(self.copy, parents))
                    first_child(brood, self._class)
                    children.append(self.genome(random.choice(brood)))
                    changed |= children[-1] not in parents
        if not changed and not self._ever_mutates():
            raise InputError(
                "toolbox.mate and toolbox.mutate make nothing new: in a dry run, each child had "
                "the genes of a parent. Check their rates, and cxpb and mutpb"
            )
        members = list(map(self.copy, random.choices(self.first, k=20)))
        if len(self._fitness.weights) == 1:
            with naming_slot("select", "it was given twenty individuals, and asked for eight"):
                select(self.toolbox.select, members, np.arange(20) // 2, 8)
        try:  # some scripts have no `individual`, or one that takes arguments
            self._makes_individuals = isinstance(self.toolbox.individual(), self._class)
        except (AttributeError, TypeError):
            self._makes_individuals = False
        return children

    def _ever_mutates(self) -> bool:
        """Whether a mutation with a very low rate changes anything in a longer dry run."""
        parents = random.choices(self.first, k=30 * DRY_RUNS if self.mutpb else 0)
        return any(
            genes_of(self.toolbox.mutate(self.copy(parent))[0]) != parent.data["genes"]
            for parent in parents
        )

    def _try_features(self, examples: list[Genome]) -> Any:
        """The views of the user's `features`, scaled by the examples; None if there is none."""
        if hasattr(self.toolbox, "features"):
            with naming_slot("features", "it must give as many numbers for every individual"):
                return number_views(self._feature_table(examples))
        if self.codec.opaque_types:
            types = ", ".join(sorted(self.codec.opaque_types))
            raise InputError(
                f'sagrs cannot describe genes of type {types}. Add toolbox.register("features", '
                "describe), where describe(individual) is a list of numbers"
            )
        return None

    def _feature_table(self, genomes: Sequence[Genome]) -> Array:
        rows = [np.ravel(self.toolbox.features(self.codec.individual(g))) for g in genomes]
        if len(lengths := set(map(len, rows))) > 1 or 0 in lengths:
            raise InputError(f"toolbox.features gave {min(lengths)} to {max(lengths)} numbers")
        return np.array(rows, dtype=float)


def select(selector: Any, members: list[Any], scores: Any, count: int) -> list[int]:
    """The places of the members that a DEAP selector chooses, where lower scores are better."""
    places = {id(member): place for place, member in enumerate(members)}
    for member in members:
        member.fitness = Fitness()
    chosen = list(selector(Population(members, lambda _: scores, None), count))
    if all(id(one) in places for one in chosen):
        return [places[id(one)] for one in chosen]
    genes = list(map(genes_of, members))  # the selector returned copies
    return [genes.index(genes_of(one)) for one in chosen]

"""A DEAP script's population and toolbox, checked before any evaluation, as a source of genomes."""

import copy
import random
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np
from deap import gp, tools

from sagrs.errors import InputError
from sagrs.evolution.dry_run import CALLS, dry_run, first_child, naming_slot
from sagrs.evolution.population import Fitness, Individual
from sagrs.evolution.private_random import private_random
from sagrs.evolution.toolbox import toolbox_of, tournament
from sagrs.genomes.codec import Codec, genes_of, is_flat
from sagrs.genomes.kinds import Describer
from sagrs.space.variables.individuals import Genome, as_column

MAX_EXAMPLES = 100  # of the population


class Breeder(Describer):
    """Makes and selects genomes, always by the user's own operators.

    The generation loop is given rows of one genome, so its ranks and predictions stay on those
    rows. The user's operators are given copies of the individuals inside, with no fitness.

    Attributes:
        selector: the function behind the user's `select`, or else a tournament.
        operators: a toolbox for the generation loop.
        first: the population, as genomes.
        examples: the population, and the children of a dry run.
        measured: the fitness values of each genome that has been evaluated.
    """

    def __init__(self, population: Sequence[Any], toolbox: Any, cxpb: float, mutpb: float) -> None:
        self.toolbox, self.cxpb, self.mutpb = toolbox, cxpb, mutpb
        self._class, self._fitness = type(population[0]), type(population[0].fitness)
        self._copies_quickly = (
            registered(toolbox.clone) is copy.deepcopy
            and self._class.__mro__[1:] == (list, object)
            and not {"__deepcopy__", "__slots__"} & vars(self._class).keys()
        )
        self._select = getattr(toolbox, "select", tournament)
        self.selector = registered(self._select)
        self.measured: dict[Genome, tuple[float, ...]] = {}
        self.operators = toolbox_of(
            mate=partial(self._child, "mate"),
            mutate=partial(self._child, "mutate"),
            select=self._predicted_survivors,
        )
        with private_random(np.random.default_rng(0), numpy=True):
            fresh = self._fresh_individual()
            self._makes_individuals = fresh is not None
            unevaluated = next((one for one in population if not one.fitness.valid), population[0])
            self.codec = Codec(self._blank_copy(unevaluated if fresh is None else fresh))
            for primitives in _primitive_sets(toolbox):
                self.codec.learn(primitives)
            self.first = list(map(self.genome, population))
            examples = self.first[:MAX_EXAMPLES] + self._try_operators()
            self._try_selector()
            features = self._features if hasattr(toolbox, "features") else None
            super().__init__(examples, features, self.codec.opaque_types)

    def genome(self, individual: Any) -> Genome:
        """A copy with no fitness, and with all that a study needs to rebuild it."""
        own = self._blank_copy(individual)
        return Genome(self.codec.write(own), own)

    def copy(self, genome: Genome) -> Any:
        """A copy of a genome's individual, which the user's code may change."""
        return self._clone(self.codec.individual(genome))

    def brood(self, slot: str, *parents: Genome) -> list[Genome]:
        """An operator's children. Their genomes have genes alone, which are quick to write."""
        children = getattr(self.toolbox, slot)(*map(self.copy, parents))
        first_child(children, self._class)
        # An operator may return an individual that the script has kept.
        blank = (self._blank_copy(child) if child.fitness.valid else child for child in children)
        return [Genome({"genes": genes_of(child)}, child) for child in blank]

    def newcomer(self, parents: Sequence[Genome]) -> Genome:
        """A fresh individual, or a descendant of the parents, at random."""
        if self._makes_individuals and random.random() < 0.5:
            return self.genome(self.toolbox.individual())
        child = [random.choice(parents)]
        for _ in range(random.choice([1, 2, 4, 8])):
            if random.random() < self.cxpb / (self.cxpb + self.mutpb):
                [child] = self.operators.mate(child, [random.choice(parents)])
            else:
                [child] = self.operators.mutate(child)
        return self.genome(child[0].individual)

    def select(self, genomes: Sequence[Genome], count: int) -> list[int]:
        """The places that the user's `select` chooses among evaluated genomes, given best first.

        DEAP's own selectors are given ranks, which roulette needs; any other the measured fitness.
        """
        members = list(map(self.copy, genomes))
        by_rank = self._is_deaps_selector() or not all(g in self.measured for g in genomes)
        for place, (genome, member) in enumerate(zip(genomes, members, strict=True)):
            if by_rank:
                member.fitness = Fitness((len(members) - place + 0.5,))
            else:
                member.fitness.values = self.measured[genome]
        return _places(self._select(members.copy(), count), members)

    def survivors(self, individuals: list[Any], count: int) -> list[Any]:
        """At most `count` of these evaluated individuals of several objectives, front by front."""
        if len(individuals) > count and self._selects_survivors():
            with private_random(np.random.default_rng(0), numpy=True):
                places = _places(self._select(individuals.copy(), count), individuals)
            individuals = [individuals[place] for place in sorted(set(places))]
        return list(tools.selNSGA2(individuals, count))

    def _features(self, genome: Genome) -> Any:
        return self.toolbox.features(self.codec.individual(genome))

    def _is_deaps_selector(self) -> bool:
        return getattr(self.selector, "__module__", "").startswith("deap.")

    def _selects_survivors(self) -> bool:
        """Whether `select` may be one for fronts, as DEAP's selectors of parents are not."""
        of_parents = getattr(self.selector, "__module__", "") == tools.selection.__name__
        return not of_parents and self.selector is not tools.selTournamentDCD

    def _predicted_survivors(self, rows: list[Individual], count: int) -> Any:
        """The generation loop's `select`: the user's, if that is one of DEAP's for fronts."""
        objectives = len(rows[0].fitness.wvalues)
        if objectives == 1:
            return tools.selBest(rows, count)
        suits = self._is_deaps_selector() and objectives == len(self._fitness.weights)
        return (self._select if suits and self._selects_survivors() else tools.selNSGA2)(
            rows, count
        )

    def _child(self, slot: str, *rows: list[Genome]) -> tuple[Any]:
        """The row of one of an operator's children, at random: two may be of different kinds."""
        brood = self.brood(slot, *(genome for [genome] in rows))
        return ([random.choice(brood) if slot == "mate" else brood[0]],)

    def _clone(self, individual: Any) -> Any:
        """The user's `clone`. Where that is `deepcopy`, a flat list is copied more quickly."""
        if not (self._copies_quickly and is_flat(individual)):
            return self.toolbox.clone(individual)
        clone = list.__new__(type(individual))
        clone.extend(individual)
        for name, part in vars(individual).items():
            vars(clone)[name] = self._fitness() if name == "fitness" else copy.deepcopy(part)
        return clone

    def _blank_copy(self, individual: Any) -> Any:
        blank = self._clone(individual)
        blank.fitness = self._fitness()
        return blank

    def _fresh_individual(self) -> Any:
        """None if the script has no `individual`, or one that takes arguments."""
        with suppress(AttributeError, TypeError):
            if isinstance(individual := self.toolbox.individual(), self._class):
                return individual
        return None

    def _try_operators(self) -> list[Genome]:
        """The children of a dry run. Operators that make nothing new are refused."""
        chances = {"mate": self.cxpb, "mutate": self.mutpb}
        used = {slot: partial(self._child, slot) for slot in chances if chances[slot]}
        advice = "it was given copies of your population's individuals"
        families = dry_run(toolbox_of(**used), as_column(self.first), advice)
        if all(child in parents for child, parents in families):
            rows = random.choices(self.first, k=30 * CALLS if self.mutpb else 0)  # for a low rate
            if all(self.operators.mutate([parent]) == ([parent],) for parent in rows):
                raise InputError(
                    "toolbox.mate and toolbox.mutate make nothing new: in a dry run, each child "
                    "had the genes of a parent. Check their rates, and cxpb and mutpb"
                )
        return [self.genome(self.codec.individual(child[0])) for child, _ in families]

    def _try_selector(self) -> None:
        weights = len(self._fitness.weights)
        if weights > 1 and not self._selects_survivors():
            return
        members = list(map(self.copy, random.choices(self.first, k=20)))
        for place, member in enumerate(members):
            member.fitness.values = tuple(1.0 + place * (i + 1) % 7 for i in range(weights))
        with naming_slot("select", "it was given twenty individuals, and asked for eight"):
            _places(self._select(members.copy(), 8), members)


def registered(operator: Any) -> Any:
    """What was registered, without the partials that hide its name and module."""
    return registered(operator.func) if isinstance(operator, partial) else operator


def _primitive_sets(toolbox: Any) -> list[Any]:
    """The `gp.PrimitiveSet`s that were registered as arguments, alone or in a list."""
    given: list[Any] = []
    for operator in vars(toolbox).values():
        for argument in (
            *getattr(operator, "args", ()),
            *getattr(operator, "keywords", {}).values(),
        ):
            given += argument if isinstance(argument, list | tuple) else [argument]
    return [thing for thing in given if isinstance(thing, gp.PrimitiveSetTyped)]


def _places(chosen: Any, members: list[Any]) -> list[int]:
    """Where in `members` each individual is that a selector chose."""
    chosen, places = list(chosen), {id(member): place for place, member in enumerate(members)}
    if all(id(one) in places for one in chosen):
        return [places[id(one)] for one in chosen]
    genes = list(map(genes_of, members))  # the selector returned copies
    return [genes.index(genes_of(one)) for one in chosen]

"""Which variables apply, according to each one's `when`."""

from collections.abc import Callable, Collection, Mapping, Sized
from functools import cache
from graphlib import CycleError, TopologicalSorter
from typing import Any, TypeAlias

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.rules import Rule
from sagrs.space.variables.base import Variable, naming

# Gives the values of some columns in a batch of settings or of points.
Operands: TypeAlias = Callable[[Any, Collection[str]], dict[str, Any]]


class Conditions:
    """The rules that say when variables apply. A comparison with an absent variable is false.

    Attributes:
        rules: each conditional variable's rule, after those of the variables that it depends on.
        order: all the variables: those that always apply, and then those of `rules`.
        columns: the columns that the rules read, each with its variable.
    """

    def __init__(
        self, variables: Mapping[str, Variable], columns: Mapping[str, tuple[str, str | None]]
    ):
        rules, rule_of = {}, cache(lambda text: Rule(text, columns))
        for name, variable in variables.items():
            if variable.when is not None:
                with naming(name):
                    if not isinstance(variable.when, str):
                        raise InputError("when must be text, such as \"kernel == 'poly'\"")
                    rules[name] = rule_of(variable.when)
        self.columns = {c: columns[c][0] for rule in rules.values() for c in rule.columns}
        parents = {name: sorted(columns[c][0] for c in r.columns) for name, r in rules.items()}
        try:
            order = list(TopologicalSorter(parents).static_order())
        except CycleError as error:
            circle = " depends on ".join(map(repr, reversed(error.args[1])))
            raise InputError(f"the conditions are circular: {circle}") from None
        self.rules = {name: rules[name] for name in order if name in rules}
        self.order = [*(name for name in variables if name not in rules), *self.rules]

    def __bool__(self) -> bool:
        return bool(self.rules)

    def distances(self, operands: Operands, batch: Sized) -> dict[str, Array]:
        """For each conditional variable, 0 where it applies in a batch, and more further off."""
        distances: dict[str, Array] = {}
        by_rule: dict[Rule, Array] = {}  # variables often share their condition
        values = operands(batch, self.columns)
        for name, rule in self.rules.items():
            if rule not in by_rule:
                parents = {
                    c: distances[self.columns[c]]
                    for c in sorted(rule.columns)
                    if self.columns[c] in distances
                }
                absent = {column: distance > 0 for column, distance in parents.items()}
                by_rule[rule] = own = np.zeros(len(batch)) + rule.violation(values, absent, 1.0)
                if parents:  # a search for the variable must first make its parents apply
                    own += (own > 0) * sum(parents.values())
            distances[name] = by_rule[rule]
        return distances

    def absent(self, operands: Operands, batch: Sized) -> dict[str, Mask]:
        """For each conditional variable, where in a batch it does not apply."""
        return {name: distance > 0 for name, distance in self.distances(operands, batch).items()}

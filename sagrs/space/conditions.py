"""Which variables apply, according to each one's `when`."""

from collections.abc import Mapping
from graphlib import CycleError, TopologicalSorter
from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.rules import Rule
from sagrs.space.variables.base import Variable, naming


class Conditions:
    """The rules that say when variables apply. A comparison with an absent variable is false.

    Attributes:
        rules: each conditional variable's rule, after those of the variables that it depends on.
        parents: the variables that each of the rules reads.
        columns: the columns that any of them reads.
    """

    def __init__(
        self, variables: Mapping[str, Variable], columns: Mapping[str, tuple[str, str | None]]
    ):
        rules, by_text = {}, dict[str, Rule]()
        for name, variable in variables.items():
            if variable.when is not None:
                with naming(name):
                    if not isinstance(variable.when, str):
                        raise InputError("when must be text, such as \"kernel == 'poly'\"")
                    if variable.when not in by_text:
                        by_text[variable.when] = Rule(variable.when, columns)
                    rules[name] = by_text[variable.when]
        self.columns = {column for rule in rules.values() for column in rule.columns}
        self._owners = {column: columns[column][0] for column in self.columns}
        self.parents = {
            name: sorted({self._owners[column] for column in rule.columns})
            for name, rule in rules.items()
        }
        try:
            order = list(TopologicalSorter(self.parents).static_order())
        except CycleError as error:
            circle = " depends on ".join(map(repr, reversed(error.args[1])))
            raise InputError(f"the conditions are circular: {circle}") from None
        self.rules = {name: rules[name] for name in order if name in rules}  # parents first

    def __bool__(self) -> bool:
        return bool(self.rules)

    def distances(self, operands: Mapping[str, Any], count: int) -> dict[str, Array]:
        """For each conditional variable, 0 where it applies, and more further off."""
        distances: dict[str, Array] = {}
        by_rule: dict[Rule, Array] = {}  # variables often share their condition
        zeros = np.zeros(count)
        for name, rule in self.rules.items():
            if rule not in by_rule:
                owners = {c: self._owners[c] for c in rule.columns if self._owners[c] in distances}
                absent = {column: distances[owner] > 0 for column, owner in owners.items()}
                by_rule[rule] = own = zeros + self.violation(name, operands, absent)
                if owners:  # a search for the variable must first make its parents apply
                    own += (own > 0) * sum(distances[owner] for owner in sorted(owners.values()))
            distances[name] = by_rule[rule]
        return distances

    def absent(self, operands: Mapping[str, Any], count: int) -> dict[str, Mask]:
        """For each conditional variable, where it does not apply."""
        return {name: distance > 0 for name, distance in self.distances(operands, count).items()}

    def violation(self, name: str, operands: Mapping[str, Any], absent: Mapping[str, Any]) -> Any:
        """That of one variable's rule, where `absent` says which of its columns do not apply."""
        try:
            return self.rules[name].violation(operands, absent, undecided=1.0)
        except InputError:
            with naming(name):  # which is too slow to enter for every rule and generation
                raise

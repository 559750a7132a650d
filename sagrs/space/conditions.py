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
    """The rules that say when variables apply. A comparison with an absent variable is false."""

    def __init__(
        self, variables: Mapping[str, Variable], columns: Mapping[str, tuple[str, str | None]]
    ):
        rules = {}
        for name, variable in variables.items():
            if variable.when is not None:
                with naming(name):
                    if not isinstance(variable.when, str):
                        raise InputError("when must be text, such as \"kernel == 'poly'\"")
                    rules[name] = Rule(variable.when, columns)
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
        for name, rule in self.rules.items():
            owners = {c: self._owners[c] for c in rule.columns if self._owners[c] in distances}
            absent = {column: distances[owner] > 0 for column, owner in owners.items()}
            with naming(name):
                own = np.broadcast_to(rule.violation(operands, absent, undecided=1.0), count)
            distances[name] = own + (own > 0) * sum(distances[p] for p in sorted(owners.values()))
        return distances

    def absent(self, operands: Mapping[str, Any], count: int) -> dict[str, Mask]:
        """For each conditional variable, where it does not apply."""
        return {name: distance > 0 for name, distance in self.distances(operands, count).items()}

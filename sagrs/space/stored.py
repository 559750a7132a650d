"""A space as the plain data that a study's file holds."""

from typing import Any

from sagrs.space.space import Space
from sagrs.space.space_file import KINDS, variables_of
from sagrs.space.variables.base import Variable
from sagrs.space.variables.individuals import Individuals
from sagrs.space.variables.labels import label_of

_STORED = KINDS | {"individuals": Individuals}  # which no space file can describe


def describe(space: Space) -> dict[str, Any]:
    """A space as plain data. Of a rule that is a function, only the name can be kept."""
    return {
        "named": space.named,
        "variables": {name: _entry(variable) for name, variable in space.variables.items()},
        "rules": [rule.text for rule in space.text_rules],
        "functions": [label_of(rule) for rule in space.function_rules],
    }


def _entry(variable: Variable) -> dict[str, Any]:
    """A variable as in a space file. A user's subclass is described as the kind that it extends."""
    kind: Any = next(
        (kind for kind in type(variable).__mro__ if kind in _STORED.values()), type(variable)
    )
    return {"type": kind.__name__.lower(), **kind.describe(variable), **variable.common_arguments()}


def rebuild(description: dict[str, Any], own: Space | None) -> tuple[Space, list[str]]:
    """The space that was described, and the names of the rule functions that it lacks.

    A description only names functions and other objects. They are taken from `own` if it has them.
    """
    mine = describe(own) if own else {"variables": {}}
    if own and mine == description and own.names == list(description["variables"]):
        return own, []
    variables = {}
    for name, entry in description["variables"].items():
        if own and mine["variables"].get(name) == entry:
            variables[name] = own.variables[name]
        else:  # format 1 has a subclass's own name for its type; its keys imply the kind
            known = {k: v for k, v in entry.items() if k != "type" or v in _STORED}
            variables |= variables_of({name: known}, None, _STORED)
    functions = own.function_rules if own and mine["functions"] == description["functions"] else []
    given = variables if description["named"] else list(variables.values())
    missing = [] if functions else description["functions"]
    return Space(given, description["rules"] + functions), missing

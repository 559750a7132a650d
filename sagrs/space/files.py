"""Spaces as plain data: in a user's TOML file, and inside a study."""

import inspect
import tomllib
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.errors import InputError, unknown
from sagrs.space.choices import Choice, Fixed, label_of
from sagrs.space.mixture import Mixture
from sagrs.space.ranges import Integer, Real
from sagrs.space.rows import Rows
from sagrs.space.space import Space
from sagrs.space.variable import Variable
from sagrs.space.variables import naming

LARGEST_FILE = 10**7  # bytes

KINDS: dict[str, type[Variable]] = {
    kind.__name__.lower(): kind for kind in (Real, Integer, Choice, Fixed, Mixture, Rows)
}
_IMPLIED_KINDS = {"options": "choice", "value": "fixed", "parts": "mixture", "table": "rows"}


def read_space(path: str | PathLike[str]) -> Space:
    path = Path(path)
    try:
        if path.stat().st_size > LARGEST_FILE:
            raise InputError(f"a space file may have {LARGEST_FILE:,} bytes at most")
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        rules = entries.pop("rules", [])
        if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
            raise InputError('rules must be a list of texts, such as rules = ["x < y"]')
        return Space(_variables(entries, path.parent), rules)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _variables(entries: dict[str, Any], folder: Path | None) -> dict[str, Variable]:
    variables = {}
    for name, entry in entries.items():
        with naming(name):
            variables[name] = _variable(entry, folder)
    return variables


def _variable(entry: Any, folder: Path | None) -> Variable:
    if not isinstance(entry, dict):
        raise InputError(
            "write a range as { low = 0, high = 1 }, a choice as { options = [1, 2] } "
            "and a fixed value as { value = 1 }"
        )
    if "rules" in entry:
        raise InputError("TOML counts `rules` as part of it; move `rules` to the top of the file")
    if (
        entry
        and all(isinstance(item, dict) for item in entry.values())
        and not entry.keys() & _IMPLIED_KINDS.keys()
    ):
        raise InputError(
            f"variables are not grouped; write each at the top, as [{next(iter(entry))}]"
        )
    arguments = dict(entry)
    implied = next((kind for key, kind in _IMPLIED_KINDS.items() if key in entry), "real")
    kind = str(arguments.pop("type", implied)).lower()
    if kind not in KINDS:
        raise unknown("type", kind, KINDS)
    parameters = inspect.signature(KINDS[kind]).parameters
    for key in arguments:
        if key not in parameters:
            raise unknown(
                "key", key, [*parameters, "type", *(() if "type" in entry else _IMPLIED_KINDS)]
            )
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InputError(f"{key} is missing")
    if folder is not None and isinstance(arguments.get("table"), str):
        arguments["table"] = folder / arguments["table"]
    return KINDS[kind](**arguments)


def describe(space: Space) -> dict[str, Any]:
    """A space as plain data. Of a rule that is a function, only the name can be kept."""
    return {
        "named": space.named,
        "variables": {
            name: {"type": type(variable).__name__.lower(), **variable.describe()}
            for name, variable in space.variables.items()
        },
        "rules": [rule for rule in space.rules if isinstance(rule, str)],
        "functions": [label_of(rule) for rule in space.rules if not isinstance(rule, str)],
    }


def rebuild(description: dict[str, Any], own: Space | None) -> tuple[Space, list[str]]:
    """The space that was described, and the names of the rule functions that it lacks.

    A description only names functions and other objects. They are taken from `own` if it has them.
    """
    mine = describe(own) if own else {}
    if own and mine == description and own.names == list(description["variables"]):
        return own, []
    variables = _variables(description["variables"], None)
    functions = []
    if own:
        if mine["functions"] == description["functions"]:
            functions = [rule for rule in own.rules if not isinstance(rule, str)]
        for name, entry in description["variables"].items():
            if mine["variables"].get(name) == entry:
                variables[name] = own.variables[name]
    given = variables if description["named"] else list(variables.values())
    missing = [] if functions else description["functions"]
    return Space(given, description["rules"] + functions), missing

"""Reading a space file, which is TOML with an entry for each variable."""

import inspect
from collections.abc import Callable
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

from sagrs.errors import InputError, unknown
from sagrs.space.variables.base import Variable, naming
from sagrs.space.variables.choice import Choice, Fixed
from sagrs.space.variables.item_list import Permutation, Subset
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Integer, Real
from sagrs.space.variables.rows import Rows

MAX_BYTES = 10**7

Kinds: TypeAlias = dict[str, type[Variable]]
KINDS: Kinds = {
    kind.__name__.lower(): kind
    for kind in (Real, Integer, Choice, Fixed, Mixture, Rows, Permutation, Subset)
}
_IMPLIED_KINDS = {"options": "choice", "value": "fixed", "parts": "mixture", "table": "rows"}
T = TypeVar("T")


def read_toml(path: str | PathLike[str], build: Callable[..., T]) -> T:
    """What `build` makes of a file's variables and rules. Any error names the file."""
    import tomllib  # late, since `sagrs tell` seldom needs it

    path = Path(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"a space file may have {MAX_BYTES:,} bytes at most")
        entries = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        rules = entries.pop("rules", [])
        if not isinstance(rules, list) or not all(isinstance(rule, str) for rule in rules):
            raise InputError('rules must be a list of texts, such as rules = ["x < y"]')
        return build(variables_of(entries, path.parent), rules)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeError:
        raise InputError(f"{path} is not UTF-8 text") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from None
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def variables_of(
    entries: dict[str, Any], folder: Path | None, kinds: Kinds = KINDS
) -> dict[str, Variable]:
    """The variables that plain entries describe. A table's file is looked for in `folder`."""
    variables = {}
    for name, entry in entries.items():
        with naming(name):
            variables[name] = _variable(entry, folder, kinds)
    return variables


def _variable(entry: Any, folder: Path | None, kinds: Kinds) -> Variable:
    if not isinstance(entry, dict):
        raise InputError(
            "write a range as { low = 0, high = 1 }, a choice as { options = [1, 2] } "
            "and a fixed value as { value = 1 }"
        )
    if "rules" in entry:
        raise InputError("TOML counts `rules` as part of it; move `rules` to the top of the file")
    implied = [kind for key, kind in _IMPLIED_KINDS.items() if key in entry]
    if entry and not implied and all(isinstance(item, dict) for item in entry.values()):
        raise InputError(
            f"variables are not grouped; write each at the top, as [{next(iter(entry))}]"
        )
    if "items" in entry and "type" not in entry:
        raise InputError('add type = "permutation" or type = "subset"')
    arguments = dict(entry)
    kind = str(arguments.pop("type", implied[0] if implied else "real")).lower()
    if kind not in kinds:
        raise unknown("type", kind, kinds)
    parameters = inspect.signature(kinds[kind]).parameters
    if extra := [key for key in arguments if key not in parameters]:
        of_other_kinds = [] if "type" in entry else [*_IMPLIED_KINDS, "items"]
        raise unknown("key", extra[0], [*parameters, "type", *of_other_kinds])
    for key, parameter in parameters.items():
        if parameter.default is parameter.empty and key not in arguments:
            raise InputError(f"{key} is missing")
    if folder is not None and isinstance(arguments.get("table"), str):
        arguments["table"] = folder / arguments["table"]
    return kinds[kind](**arguments)

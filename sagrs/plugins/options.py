"""A plugin's options: read from "name,option=value", and checked against its signature."""

import ast
import inspect
import re
from collections.abc import Callable, Mapping
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin

from sagrs.errors import InputError, unknown

_COMMA_OUTSIDE_BRACKETS = re.compile(r",(?![^\[(]*[\])])")
_WORDS = {"true": True, "false": False, "none": None}
_PLAIN_TYPES: dict[Any, tuple[type, str]] = {
    bool: (bool, "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    NoneType: (NoneType, "none"),
}


def parse(spec: str) -> tuple[str, dict[str, Any]]:
    """Split "rbf,form=paper,centres=20" into its name and its options."""
    name, *settings = _COMMA_OUTSIDE_BRACKETS.split(spec)
    options = {}
    for setting in filter(str.strip, settings):
        option, equals, text = setting.partition("=")
        if not equals:
            raise InputError(f"write {setting.strip()!r} in {spec!r} as option=value")
        options[option.strip()] = _value(text.strip())
    return name.strip(), options


def _value(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def parameters(factory: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    """The arguments that can be given by name."""
    found = inspect.signature(factory).parameters.values()
    return {p.name: p for p in found if p.kind in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY)}


def validate(label: str, factory: Callable[..., Any], options: Mapping[str, Any]) -> None:
    """Refuse an option that `factory` does not take, or a value that its annotation rules out."""
    if not options:
        return
    known = parameters(factory)
    takes_any = any(p.kind is p.VAR_KEYWORD for p in inspect.signature(factory).parameters.values())
    for option, value in options.items():
        if option in known:
            if wanted := wanted_instead(value, known[option].annotation):
                raise InputError(f"{label}: {option} must be {wanted}, not {value!r}")
        elif not takes_any:
            raise InputError(f"{label}: {unknown('option', option, known)}")


def wanted_instead(value: Any, annotation: Any) -> str | None:
    """What the annotation asks for, in words; None if the value will do, or we cannot tell."""
    origin, members = get_origin(annotation), get_args(annotation)
    if origin is Literal:
        return None if value in members else " or ".join(map(repr, members))
    if origin in (Union, UnionType):
        wanted = [wanted_instead(value, member) for member in members]
        return None if None in wanted else " or ".join(map(str, wanted))
    plain, words = _PLAIN_TYPES.get(annotation, (object, ""))
    is_flag_for_number = isinstance(value, bool) and annotation in (int, float)
    return None if isinstance(value, plain) and not is_flag_for_number else words

"""Describe the installed plugins. This imports each of them, and survives those that fail."""

import inspect
from dataclasses import dataclass, field
from importlib.metadata import EntryPoint
from typing import Any

from sagrs.errors import PluginError
from sagrs.plugins.discovery import import_entry, installed, source
from sagrs.plugins.options import parameters
from sagrs.plugins.registry import ARGUMENTS


@dataclass
class Description:
    """What `sagrs plugins` shows of one plugin."""

    kind: str
    name: str
    source: str  # the distribution and its version
    target: str  # module:attribute
    summary: str = ""
    details: str = ""
    options: dict[str, Any] = field(default_factory=dict)  # with their defaults
    error: str | None = None  # why its name cannot be used


def describe(kind: str, name: str | None = None) -> list[Description]:
    """Every plugin of a kind, or only those of one name."""
    return [_describe(kind, entry) for entry in installed(kind) if name in (None, entry.name)]


def _describe(kind: str, entry: EntryPoint) -> Description:
    description = Description(kind, entry.name, source(entry), entry.value)
    rivals = [source(other) for other in installed(kind) if other.name == entry.name]
    if len(rivals) > 1:
        description.error = f"the name is claimed by {' and '.join(rivals)}; use {entry.value}"
    try:
        target = import_entry(kind, entry)
    except PluginError as error:
        description.error = str(error)
        return description
    # A class's options are documented in its constructor, or else in its own docstring.
    documented = [target, *filter(inspect.isfunction, [target.__init__])]
    text = "\n\n".join(inspect.cleandoc(each.__doc__) for each in documented if each.__doc__)
    description.summary, _, description.details = map(str.strip, text.partition("\n"))
    if inspect.isclass(target) or inspect.isfunction(target):
        called_with = len(ARGUMENTS.get(kind, [])) if inspect.isfunction(target) else 0
        for p in list(parameters(target).values())[called_with:]:
            description.options[p.name] = "(required)" if p.default is p.empty else p.default
    return description

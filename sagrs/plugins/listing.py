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
    description.summary, _, details = _documentation(target).partition("\n")
    description.details = details.strip()
    description.options = _defaults(kind, target)
    return description


def _documentation(target: Any) -> str:
    texts = [target.__doc__]
    if inspect.isclass(target) and inspect.isfunction(target.__init__):
        texts.append(target.__init__.__doc__)
    return "\n\n".join(inspect.cleandoc(text) for text in texts if text)


def _defaults(kind: str, target: Any) -> dict[str, Any]:
    if not (inspect.isclass(target) or inspect.isfunction(target)):
        return {}
    called_with = len(ARGUMENTS.get(kind, [])) if inspect.isfunction(target) else 0
    options = list(parameters(target).values())[called_with:]
    return {p.name: "(required)" if p.default is p.empty else p.default for p in options}

"""A self-contained page of headings, text, tables and pictures. It holds no script."""

import re
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, TypeAlias

import jinja2

from sagrs.report.picture import Picture

PHONE_LETTERS, PAGE_LETTERS = 44, 130  # that fit across a table at 390 px, and at full width


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Marked:
    """A table's cell in a colour: "good", "bad" or "faint"."""

    value: Any
    tone: str


class Digits(str):
    """A number that is already written out."""


@dataclass(frozen=True)
class Table:
    columns: Sequence[str]
    rows: Sequence[Sequence[Any]]
    caption: str = ""
    highlighted: Container[int] = ()  # rows

    @property
    def numeric(self) -> list[bool]:
        """Which columns hold only numbers."""
        columns = zip(*self.rows, strict=True)
        return [
            all(isinstance(cell, Real | Digits | None) for cell in column) for column in columns
        ]

    @property
    def layout(self) -> str:
        """When rows are shown as cards, because the columns do not fit: "phone", "always" or ""."""
        letters = 0
        for name, *cells in zip(self.columns, *self.rows, strict=True):
            words = re.split("[ _]", name)
            letters += 3 + max(map(len, [*words, *(shown(cell)[:24] for cell in cells)]))
        if letters <= PHONE_LETTERS or len(self.columns) <= 2:
            return ""
        return "phone" if letters <= PAGE_LETTERS else "always"


# A string is a paragraph, and a dict holds a few figures that are shown large.
Block: TypeAlias = str | dict[str, Any] | Heading | Table | Picture


def render(title: str, blocks: Iterable[Block], refresh: int | None = None) -> bytes:
    """The page as HTML, in which all text is escaped. It may reload every `refresh` seconds."""
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, ""),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"kind": lambda block: type(block).__name__, "shown": shown}
    template = environment.get_template("page.html")
    return (template.render(title=title, blocks=blocks, refresh=refresh) + "\n").encode(
        errors="replace"
    )


def shown(value: Any) -> str:
    """A cell's text."""
    if isinstance(value, Marked):
        return shown(value.value)
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)

"""A self-contained page of headings, text, tables and pictures. It holds no script."""

import base64
import io
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from importlib.resources import files
from numbers import Real
from os import PathLike
from pathlib import Path
from typing import Any, TypeAlias

import jinja2
import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure


@dataclass(frozen=True)
class Heading:
    text: str


@dataclass(frozen=True)
class Facts:
    """A few figures, shown large."""

    values: dict[str, Any]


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

    @property
    def numeric(self) -> list[bool]:
        columns = zip(*self.rows, strict=True)
        return [
            all(isinstance(cell, Real | Digits | None) for cell in column) for column in columns
        ]


@dataclass(frozen=True)
class Picture:
    """The whole figure that `ax` belongs to."""

    ax: Axes
    description: str

    def save(self, target: Path | io.BytesIO, kind: str) -> None:
        figure = self.ax.figure
        assert isinstance(figure, Figure)
        # In an SVG the browser draws the letters, so it does not matter which our font lacks.
        with matplotlib.rc_context({"svg.fonttype": "none"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")
            figure.savefig(target, format=kind, dpi=150, metadata={"Date": None})

    def address(self) -> str:
        self.save(svg := io.BytesIO(), "svg")
        return "data:image/svg+xml;base64," + base64.b64encode(svg.getvalue()).decode()


Block: TypeAlias = str | Heading | Facts | Table | Picture


def write_page(path: str | PathLike[str], title: str, blocks: Iterable[Block]) -> Path:
    """Nothing is written unless the whole page can be made."""
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True)
    environment.filters |= {"kind": lambda block: type(block).__name__, "shown": shown}
    template = environment.from_string(files(__package__).joinpath("page.html").read_text("utf-8"))
    Path(path).write_text(template.render(title=title, blocks=blocks), "utf-8")
    return Path(path)


def shown(value: Any) -> str:
    if value is None:
        return ""
    return f"{value:.6g}" if isinstance(value, float) else str(value)

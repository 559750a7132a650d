"""A picture of one or more panels, drawn once for a wide screen and once for a phone."""

import base64
import io
import math
import re
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib.style
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from sagrs.report.style import legend_columns

WIDE, NARROW = 10.0, 3.9  # inches; on a page, an inch is about 96 px
SETTINGS: Any = {
    "svg.fonttype": "none",  # letters stay text
    "svg.hashsalt": "sagrs",  # the same picture has the same bytes
    "font.sans-serif": ["DejaVu Sans"],
}

TAG = re.compile(r"<[a-z][^>]*>")  # users' text lies between tags, with its own < and > escaped
UNUSED = re.compile(r"(?s)<metadata>.*?</metadata>|(?<=>)\s*\n\s*(?=<)")
GROUP_NAME = re.compile(r'(?<=^<g) id="\w+"')
FINE_DIGITS = re.compile(r"(?<=\d\.\d\d)\d+")  # past a hundredth of a point
STYLE = re.compile(r'style="([^"]*)"')


@dataclass(frozen=True)
class Picture:
    """Panels that are drawn when the page is written. The description is its `alt` text."""

    description: str
    panels: Sequence[Callable[[Axes], object]]  # each draws on the axes that it is given
    columns: int = 3  # at most, on a wide screen; a phone has one
    height: float = 2.9  # of a panel, in inches
    sharey: bool = False
    projection: str | None = None

    def figure(self, width: float = WIDE) -> Figure:
        """The panels in rows, under one legend. The figure is unknown to pyplot."""
        rows = math.ceil(len(self.panels) / (self.columns if width > NARROW else 1))
        columns = math.ceil(len(self.panels) / rows)
        layout = ConstrainedLayoutEngine(h_pad=0.08, hspace=0, wspace=0.04)
        figure = Figure(figsize=(width, rows * self.height), layout=layout)
        axes: list[Axes] = []
        handles: dict[str, Artist] = {}
        # Stacked panels get subfigures, so that one's long labels do not narrow the others.
        stack = figure.subfigures(rows, squeeze=False).ravel() if width == NARROW else None
        for place, draw in enumerate(self.panels):
            holder: Any = figure if stack is None else stack[place]
            cell = (rows, columns, place + 1) if stack is None else (1, 1, 1)
            ax = holder.add_subplot(*cell, projection=self.projection)
            draw(ax)
            if self.sharey and place % columns:
                ax.set_ylabel("")
                ax.tick_params(labelleft=False)
            if legend := ax.get_legend():
                names = (text.get_text() for text in legend.get_texts())
                handles |= dict(zip(names, ax.get_legend_handles_labels()[0], strict=True))
                legend.remove()
            axes.append(ax)
        if self.sharey:  # by hand: the layout of truly shared axes takes quadratic time
            ends = [(0, y) for ax in axes for y in ax.dataLim.intervaly]
            for ax in axes:
                ax.update_datalim(ends, updatex=False)
                ax.autoscale_view(scalex=False)
        if handles:
            across = legend_columns(handles, width)
            look: Any = {"loc": "outside upper center", "frameon": False, "fontsize": 9.5}
            figure.legend(handles.values(), handles, ncols=across, columnspacing=1.2, **look)
            figure.set_figheight(figure.get_figheight() + 0.22 * math.ceil(len(handles) / across))
        layout.execute(figure)
        figure.set_layout_engine(None)  # or saving would draw it all twice
        return figure

    def encoded(self, kind: str, width: float = WIDE) -> bytes:
        """The picture as an "svg" or "png" file, whatever the user's matplotlib settings."""
        with matplotlib.style.context(["default", SETTINGS]), warnings.catch_warnings():
            # In an SVG the browser draws the letters, so it does not matter which our font lacks.
            warnings.filterwarnings("ignore", "Glyph .* missing")
            image = io.BytesIO()
            self.figure(width).savefig(image, format=kind, dpi=150, metadata={"Date": None})
        return image.getvalue()

    def data_url(self, narrow: bool = False) -> str:
        """The picture as an address that holds it, for an `img` tag."""
        svg = _minified(self.encoded("svg", NARROW if narrow else WIDE).decode()).encode()
        return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()


def _minified(svg: str) -> str:
    """Matplotlib's SVG without indents, groups' names and fine digits, with each style once."""
    classes: dict[str, str] = {}

    def as_class(style: re.Match[str]) -> str:
        name = classes.setdefault(style[1], f"s{len(classes)}")
        return f'class="{name}"'

    def shortened(tag: re.Match[str]) -> str:
        text = FINE_DIGITS.sub("", GROUP_NAME.sub("", " ".join(tag[0].split())))
        return STYLE.sub(as_class, text)

    svg = TAG.sub(shortened, UNUSED.sub("", svg))
    sheet = "".join(f".{name}{{{style}}}" for style, name in classes.items())
    return svg.replace("</style>", f"{sheet}</style>", 1)

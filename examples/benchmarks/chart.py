"""The README's picture, drawn from the first table in docs/results.md.

python examples/benchmarks/chart.py
"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[2] / "docs"
GOAL = 2
REACHED, AHEAD, BEHIND, GREY = "#0072b2", "#e69f00", "#c0392b", "#555555"
ROW = re.compile(r"^\| (.+?) \| (.+?) \| (\d+\.\d+)", re.MULTILINE)  # kind, peer and speed-up


def draw(kinds, peer_names, speedups, path):
    """A bar for each kind, from 1: to the right for a win, and to the left for a loss."""
    figure = Figure(figsize=(9, 1.2 + 0.36 * len(speedups)), dpi=150, layout="constrained")
    axes, rows = figure.subplots(), range(len(speedups))

    colours = [REACHED if s >= GOAL else AHEAD if s >= 1 else BEHIND for s in speedups]
    bars = axes.barh(rows, [s - 1 for s in speedups], left=1, height=0.62, color=colours)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 1}
    axes.bar_label(bars, [f"{s:.2f}×" for s in speedups], padding=4, bbox=backing)
    for level, label, style in (1, "level", "-"), (GOAL, "goal", "--"):
        axes.axvline(level, color=GREY, linestyle=style, linewidth=1)
        axes.text(level, 1.01, label, color=GREY, ha="center", transform=axes.get_xaxis_transform())

    axes.set_xscale("log")  # twice as slow is then as long a bar as twice as fast
    ticks = [0.125, 0.25, 0.5, 1, 1.5, 2, 3, 4, 8, 16]
    axes.set_xticks(ticks, [f"{tick:g}×" for tick in ticks])
    axes.minorticks_off()
    low, high = min([1, *speedups]), max([GOAL, *speedups])
    margin = (high / low) ** 0.16  # room for the bars' labels
    axes.set_xlim(low / margin, high * margin)
    axes.set_ylim(len(speedups) - 0.4, -0.6)
    axes.set_xlabel("Speed-up: the peer's evaluations over sagrs's, for the same result")
    axes.set_yticks(rows, kinds)
    peers = axes.secondary_yaxis("right")
    peers.set_yticks(rows, peer_names, color=GREY)
    axes.text(1.01, 1.01, "Hardest peer", color=GREY, weight="bold", transform=axes.transAxes)
    for side in axes, peers:
        side.tick_params(axis="y", length=0)
        side.spines[["left", "right", "top"]].set_visible(False)
    figure.savefig(path)


if __name__ == "__main__":
    section = (DOCS / "results.md").read_text("utf-8").split("\n## ")[1]
    kinds, peer_names, figures = zip(*ROW.findall(section), strict=True)
    draw(kinds, peer_names, list(map(float, figures)), DOCS / "images" / "kinds.png")

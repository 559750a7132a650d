"""Bar charts in text."""

import sys
from collections.abc import Sequence

import click

_CELLS = 24


def bar_chart(rows: Sequence[tuple[str, float, str]], least_width: float = 0.0) -> list[str]:
    """A line for each (name, value, words): red to the left of zero, green to the right.

    The chart's scale covers at least `least_width`, so that small values look small.
    """
    names, values = [row[0] for row in rows], [row[1] for row in rows]
    low, high = min([0, *values]), max([0, *values])
    cell = (max(high - low, least_width) or 1) / _CELLS
    block, axis = "█│" if "utf" in (sys.stdout.encoding or "").lower() else "#|"
    widest = max(map(len, names), default=0)

    def line(name: str, value: float, words: str) -> str:
        length = round(value / cell)
        left = click.style((block * -length).rjust(round(-low / cell)), fg="red")
        right = click.style((block * length).ljust(round(high / cell)), fg="green")
        return f"  {name:<{widest}}  {left}{axis}{right}  {words}"

    return [line(*row) for row in rows]

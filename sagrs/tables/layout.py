"""Finds a table's separator and header among the first rows of a file."""

import csv
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from io import StringIO
from itertools import islice

from sagrs.tables.cells import name_key, unescape

SEPARATORS = "\t;,|"
ROWS_SEARCHED = 200


@dataclass(frozen=True)
class Layout:
    separator: str
    header: list[str]
    skipped: int  # rows above the data, the header among them
    sample: list[list[str]]  # the first rows of data


def find_layout(start: str, expected: Iterable[str], separators: Iterable[str]) -> Layout:
    """The layout, with one of `separators`, that best fits the `start` of a file.

    The header is the row with the most `expected` names, or else the first full row.
    """
    keys = {name_key(name) for name in expected}

    def matches(row: list[str]) -> int:
        return len(keys & {name_key(cell) for cell in row})

    def layout(separator: str) -> Layout:
        reader = csv.reader(StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
        rows = [[unescape(cell) for cell in row] for row in islice(reader, ROWS_SEARCHED)]
        widths = Counter(_filled_width(row) for row in rows if any(row))
        usual = max(widths, key=widths.__getitem__, default=0)
        candidates = [row for row in rows if _filled_width(row) >= usual and not _is_comment(row)]
        header = max([*candidates[:1], *rows], key=matches, default=[])
        skipped = rows.index(header) + 1 if rows else 0
        return Layout(separator, header, skipped, rows[skipped:])

    def merit(layout: Layout) -> tuple[int, bool, int, int]:
        width = len(layout.header)
        alike = sum(len(row) == width for row in layout.sample)
        return matches(layout.header), width > 1, alike, width

    return max(map(layout, separators), key=merit)


def _filled_width(row: list[str]) -> int:
    """The row's width without the empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)


def _is_comment(row: list[str]) -> bool:
    return bool(row) and row[0].startswith(("# ", "sep=", "```"))

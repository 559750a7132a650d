"""Reads a delimited file or a workbook into a Table: finds its layout, then runs pandas' parser."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from io import BytesIO, StringIO, TextIOWrapper
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.tables.cells import decimal_marks, name_key, unescape
from sagrs.tables.table import Coded, Table

if TYPE_CHECKING:
    import pandas as pd

MAX_BYTES = 2 * 10**9
MAX_COLUMNS = 10_000
SEPARATORS = "\t;,|"
ROWS_SEARCHED = 200  # for the header
_CHARACTERS_SEARCHED = 2**17  # which is also the longest cell that `csv` reads
_COMMENTS = ("# ", "sep=", "```")  # how rows begin that are no header
_UNIT_SEPARATOR = "\x1f"
_WORKBOOK, _OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"  # how they begin


class Layout(NamedTuple):
    """Where a file's header is, and what separates its cells."""

    separator: str
    header: list[str]
    skipped: int = 0  # rows above the data, the header among them
    sample: Sequence[list[str]] = ()  # the first rows of data
    matches: int = 0  # how many expected names the header has

    def fit(self) -> tuple[int, bool, int, int]:
        """A key that is greatest for the likeliest of several layouts."""
        width = len(self.header)
        return self.matches, width > 1, sum(len(row) == width for row in self.sample), width


def read_table(
    source: str | PathLike[str] | bytes,
    *,
    expect: Iterable[str] = (),
    numeric: Iterable[str] = (),
    name: str | None = None,
    encoding: str = "utf-8-sig",
    separator: str | None = None,
    columns: Sequence[str] | None = None,
) -> Table:
    """Read a table from a delimited file or an .xlsx workbook, or from such a file's bytes.

    Args:
        expect: names that the header may hold. They tell it from the rows above it.
        numeric: columns whose spelling need not be kept, such as timestamps. Naming them saves
            time and memory when they hold millions of different numbers.
        name: what errors call the file.
        encoding: for a fixed format that is not UTF-8.
        separator: found from the first rows if not given.
        columns: the names, for a fixed format that has a `separator`, no header and no quoting.
    """
    name = name or ("the table" if isinstance(source, bytes) else str(source))
    data = source if isinstance(source, bytes) else _read_bytes(Path(source))
    if data.startswith(_OLD_WORKBOOK):
        raise InputError(f"{name} is an .xls file, or has a password; save it as .xlsx without one")
    keys = set(map(name_key, expect))
    if data.startswith(_WORKBOOK):
        data, encoding, separator = _sheet(data, keys, name).encode(), "utf-8", ","
    if separator and len(separator) > 1:  # pandas' fast parser takes one character
        data = data.replace(separator.encode(), _UNIT_SEPARATOR.encode())
        separator = _UNIT_SEPARATOR
    try:
        if columns and separator:
            layout = Layout(separator, list(columns))
        else:
            start = TextIOWrapper(BytesIO(data), encoding, newline="").read(_CHARACTERS_SEARCHED)
            layouts = (_layout(start, keys, each) for each in separator or SEPARATORS)
            layout = max(layouts, key=Layout.fit)
        _check_header(layout, name)
        frame = _parse(data, layout, numeric, encoding, quoted=not columns, name=name)
    except UnicodeError:
        raise InputError(f"{name} is not UTF-8 text; save it as 'CSV UTF-8'") from None
    return _table(frame, layout, name)


def _read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_BYTES / 1e9:g} GB")
        return path.read_bytes()
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}") from None


def _sheet(workbook: bytes, keys: set[str], name: str) -> str:
    """As CSV, the sheet with the most expected names. One of a single column counts as notes."""
    from sagrs.tables.workbooks import read_sheets

    sheets, fits = read_sheets(workbook, name), {}
    for title, text in sheets.items():
        layout = _layout(text[:_CHARACTERS_SEARCHED], keys, ",")
        fits[title] = layout.matches, sum(map(bool, layout.header)) > 1
    best = [title for title, fit in fits.items() if fit == max(fits.values())]
    if len(best) > 1:
        raise InputError(
            f"{name}: both the sheets {best[0]!r} and {best[1]!r} could be the table; "
            "hide or remove the sheets that are not"
        )
    return sheets[best[0]] if best else ""


def _check_header(layout: Layout, name: str) -> None:
    names = [cell for cell in layout.header if cell]
    if not names:
        raise InputError(f"{name} is empty")
    if len(layout.header) > MAX_COLUMNS:
        raise InputError(f"{name} has more than the limit of {MAX_COLUMNS:,} columns")
    if len(set(names)) < len(names):
        twice = max(names, key=names.count)
        raise InputError(f"{name}, row {layout.skipped}: two columns are called {twice!r}")


def _parse(
    data: bytes, layout: Layout, numeric: Iterable[str], encoding: str, quoted: bool, name: str
) -> "pd.DataFrame":
    import pandas as pd

    # A spare column catches cells beyond the header. Text is read as objects, not categories,
    # since pandas would turn the category 007 into 7.
    places = range(max(map(len, [layout.header, *layout.sample])) + 1)
    keys = {name_key(column) for column in numeric}
    # Beside semicolons, 1.234 may be a thousand and more, which pandas would not notice.
    inferred = {
        place
        for place, column in enumerate(layout.header)
        if name_key(column) in keys and (layout.separator != ";" or _whole(layout, place))
    } | {places[-1]}
    try:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                BytesIO(data),
                sep=layout.separator,
                encoding=encoding,
                skiprows=layout.skipped,
                names=[str(place) for place in places],
                index_col=False,
                dtype={str(place): object for place in places if place not in inferred},
                keep_default_na=False,
                na_values={str(place): [""] for place in inferred},
                quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
                skipinitialspace=True,
                skip_blank_lines=False,
            )
    except pd.errors.ParserError as error:
        if found := re.search(r"fields in line (\d+)", str(error)):
            raise _too_wide(name, int(found[1]), layout) from None
        if found := re.search(r"string starting at row (\d+)", str(error)):
            raise InputError(f"{name}, row {int(found[1]) + 1}: a quote is never closed") from None
        raise InputError(f"{name} is not a table: {error}") from None


def _whole(layout: Layout, place: int) -> bool:
    """Whether a column's first cells are all plain digits."""
    return all(row[place].isdigit() for row in layout.sample if any(row[place : place + 1]))


def _table(frame: "pd.DataFrame", layout: Layout, name: str) -> Table:
    rows = np.arange(len(frame)) + layout.skipped + 1
    cells: dict[str, Coded | Array] = {}
    kept = np.zeros(len(frame), dtype=bool)
    for place, (_, series) in enumerate(frame.items()):
        column = _column(series)
        if place >= len(layout.header):
            if (filled := _filled(column)).any():
                raise _too_wide(name, rows[filled.argmax()], layout)
        elif layout.header[place]:
            cells[layout.header[place]] = column
            kept |= _filled(column)
    shown = decimal_marks(cell for row in layout.sample for cell in row)
    usual = {",": {"."}, ";": shown}.get(layout.separator, shown or {"."})
    table = Table(name, rows, cells, usual)
    return table if kept.all() else table[kept]


def _column(series: "pd.Series[Any]") -> Coded | Array:
    if series.dtype.kind in "iuf":
        return series.to_numpy(dtype=float)
    codes, distinct = series.factorize()
    spellings = distinct.tolist() + ([""] if (codes < 0).any() else [])  # a missing cell is -1
    texts: dict[str, int] = {}
    merged = [texts.setdefault(unescape(str(cell)), len(texts)) for cell in spellings]
    return Coded(np.array(merged, dtype=np.int32)[codes], list(texts))


def _filled(column: Coded | Array) -> Mask:
    if isinstance(column, Coded):
        return np.array([text not in ("", "```") for text in column.texts], bool).take(column.codes)
    return ~np.isnan(column)


def _too_wide(name: str, row: int, layout: Layout) -> InputError:
    return InputError(
        f"{name}, row {row}: more cells than the header's {len(layout.header)}; "
        f"put quotes around a cell that contains {layout.separator!r}"
    )


def _layout(start: str, keys: set[str], separator: str) -> Layout:
    """The layout of the `start` of a file, if it has this separator.

    The header is the row with the most names among `keys`, or else the first full row.
    """

    def matches(row: list[str]) -> int:
        return len(keys.intersection(map(name_key, row)))

    reader = csv.reader(StringIO(start, newline=""), delimiter=separator, skipinitialspace=True)
    rows = [list(map(unescape, row)) for row in islice(reader, ROWS_SEARCHED)] or [[]]
    widths = Counter(_filled_width(row) for row in rows if any(row))
    usual = max(widths, key=widths.__getitem__, default=0)
    full = [r for r in rows if r and _filled_width(r) >= usual and not r[0].startswith(_COMMENTS)]
    header = max([*full[:1], *rows], key=matches)
    skipped = rows.index(header) + 1
    return Layout(separator, header, skipped, rows[skipped:], matches(header))


def _filled_width(row: list[str]) -> int:
    """The row's width without the empty cells at its end."""
    return max((place for place, cell in enumerate(row, 1) if cell), default=0)

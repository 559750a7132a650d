"""Writes tables that a spreadsheet shows as they are, and `read_table` reads back unchanged."""

import csv
import os
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path

from sagrs.errors import InputError
from sagrs.files import WAY_OUT, Own, nothing, write_file
from sagrs.tables.cells import escape


def format_table(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV text. None and NaN are empty cells, and floats keep every digit."""
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escape, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def csv_bytes(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A CSV file's content. Excel needs a byte-order mark to read anything but ASCII as UTF-8."""
    text = format_table(columns, rows)
    return text.encode("ascii" if text.isascii() else "utf-8-sig")


def write_table(
    path: str | os.PathLike[str],
    columns: Iterable[str],
    rows: Iterable[Sequence[object]],
    own: Own = nothing,
    way_out: str = WAY_OUT,
) -> str:
    """Write a workbook if the name ends in .xlsx, and else CSV. The rest is as in `write_file`."""
    suffix = Path(path).suffix.lower()
    if suffix in (".xls", ".xlsm", ".xlsb", ".ods"):
        raise InputError(f"cannot write {path}: tables are written as .csv or .xlsx")
    if suffix == ".xlsx":
        from sagrs.tables.workbooks import format_workbook

        return write_file(path, format_workbook(columns, rows), own, way_out)
    return write_file(path, csv_bytes(columns, rows), own, way_out)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape(value)
    return "" if value is None or value != value else str(value)

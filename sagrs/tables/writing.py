"""Writes tables that a spreadsheet shows as they are, and `read_table` reads back unchanged."""

import csv
import os
from collections.abc import Iterable, Sequence
from io import BytesIO, StringIO
from pathlib import Path

from sagrs.errors import InputError
from sagrs.files import Replaceable, any_file, check_writable, no_file, write_file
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
    replaceable: Replaceable = no_file,
) -> None:
    """Write a workbook if the name ends in .xlsx, and else CSV.

    Args:
        columns: the names for the header.
        rows: a cell for each column. None and NaN are empty cells.
        replaceable: whether a file that is there may be replaced. By default none is.
    """
    write_file(path, _content(path, columns, rows), replaceable)


def check_table_name(path: str | os.PathLike[str], overwrite: bool | None = None) -> None:
    """Refuse a file that cannot be written as a table, or that exists and may hold results.

    `overwrite` is None where there is no such option.
    """
    _check_format(file := Path(path))
    check_writable(path, any_file)
    if file.exists() and file.stat().st_size and not overwrite:
        way_out = "" if overwrite is None else ", or pass --overwrite (overwrite=True in Python)"
        raise InputError(f"{path} exists already; choose another name{way_out}")


def _check_format(file: Path) -> None:
    """Refuse a name that promises a format which is not written."""
    if file.suffix.lower() in (".xls", ".xlsm", ".xlsb", ".ods", ".json", ".parquet"):
        raise InputError(f"tables are written as .csv or .xlsx: name it {file.with_suffix('.csv')}")


def is_as_written(path: Path, columns: Iterable[str], rows: Iterable[Sequence[object]]) -> bool:
    """Whether the file is what `write_table` makes of these, with no sheet or remark added."""
    from zipfile import ZipFile, is_zipfile  # late, since `sagrs tell` seldom needs it

    found, written = path.read_bytes(), _content(path, columns, rows)
    if not all(is_zipfile(BytesIO(content)) for content in (found, written)):
        return found == written
    theirs, ours = (  # a workbook's properties hold the time of writing
        {part.filename: part.CRC for part in parts if part.filename != "docProps/core.xml"}
        for parts in (ZipFile(BytesIO(content)).infolist() for content in (found, written))
    )
    return theirs == ours


def _content(
    path: str | os.PathLike[str], columns: Iterable[str], rows: Iterable[Sequence[object]]
) -> bytes:
    _check_format(file := Path(path))
    if file.suffix.lower() == ".xlsx":
        from sagrs.tables.workbooks import format_workbook

        return format_workbook(columns, rows)
    return csv_bytes(columns, rows)


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape(value)
    return "" if value is None or value != value else str(value)

"""Excel workbooks, by openpyxl. A sheet is handed to the one reader as the CSV that it shows."""

import csv
import math
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, datetime, time
from decimal import Decimal
from io import BytesIO, StringIO
from numbers import Integral, Real
from typing import Any

import numpy as np
from openpyxl import Workbook, load_workbook
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell
from openpyxl.utils import get_column_letter, range_boundaries

from sagrs.errors import InputError
from sagrs.tables.cells import decimal_marks, escape

MAX_UNPACKED = 10**9  # bytes
MAX_CELLS = 5 * 10**7
MAX_ROWS, MAX_COLUMNS = 2**20, 2**14  # Excel's own limits
_CONTROL = re.compile("_x(00[01][0-9A-F])_")  # how a workbook spells a control character
_UNCOMPUTED = re.compile(rb"""fullCalcOnLoad=["'](1|true)|calcOnSave=["'](0|false)""")
# What only decorates a number format: text, a space as wide as a sign, a fill, a colour.
_DECORATION = re.compile(r'"[^"]*"|[\\_*].|\[[^]]*\]')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+\d+:[A-Z]+\d+)"')


def read_sheets(data: bytes, name: str) -> dict[str, str]:
    """Each visible sheet that is not empty, as CSV text, by its title."""
    try:
        archive = zipfile.ZipFile(BytesIO(data))
        if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED:
            raise InputError(f"{name} unpacks to more than the limit of {MAX_UNPACKED / 1e9:g} GB")
        # openpyxl reports the flag as set where the file has none.
        books = [part for part in archive.namelist() if part.endswith("workbook.xml")]
        uncomputed = any(_UNCOMPUTED.search(archive.read(part)) for part in books)
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styling
            book, results = (
                load_workbook(BytesIO(data), read_only=True, data_only=computed)
                for computed in (False, True)
            )
            sheets = {
                sheet.title: _as_csv(
                    _unmerged(sheet, _rows(sheet, results[sheet.title], name, uncomputed)), name
                )
                for sheet in book.worksheets
                if sheet.sheet_state == "visible"
            }
    except InputError:
        raise
    except Exception:  # a damaged file can fail anywhere in the zip, the XML or openpyxl
        raise InputError(
            f"{name} is not a whole .xlsx workbook; save it as one, or as CSV"
        ) from None
    return {title: text for title, text in sheets.items() if text.strip(',"\r\n')}


def _rows(sheet: Any, results: Any, name: str, uncomputed: bool) -> Iterator[list[Any]]:
    """The cells, with each formula's saved result in its place.

    In a workbook that was saved `uncomputed`, a result of 0 is only a placeholder.
    """
    for each in (sheet, results):
        each.reset_dimensions()  # which some programs state wrongly
    computed = enumerate(results.iter_rows())
    for number, row in enumerate(sheet.iter_rows()):
        formulas = [cell for cell in row if cell.data_type == "f"]
        if formulas:
            row = next(cells for place, cells in computed if place == number)
        for formula in formulas:
            saved = row[formula.column - 1]
            if saved.data_type == "n" and (saved.value is None or (uncomputed and not saved.value)):
                raise InputError(
                    f"{name}, cell {formula.coordinate}: the formula has no saved result, as it is "
                    "not yet computed; open the file in a spreadsheet, recalculate it and save it"
                )
        cells = list(map(_shown, row))
        while cells and cells[-1] == "":
            cells.pop()
        yield cells


def _unmerged(sheet: Any, given: Iterable[list[Any]]) -> list[list[Any]]:
    """The rows, with a cell that is merged over several of them repeated in each."""
    rows = list(given)
    with sheet._get_source() as source:  # openpyxl's streaming reader passes over them
        spans = _MERGED.findall(source.read())
    for span in spans:
        column, top, _, bottom = range_boundaries(span.decode())
        for row in rows[top:bottom]:
            if any(cell != "" for cell in row):
                row += [""] * (column - len(row))
                row[column - 1 : column] = rows[top - 1][column - 1 : column] or [""]
    return rows


def _shown(cell: Any) -> str | float:
    """A cell's text as the sheet shows it; or a number that is not whole, as itself."""
    value = cell.value
    if value is None or isinstance(value, str):
        return escape(_CONTROL.sub(lambda code: chr(int(code[1], 16)), value or "").strip())
    if isinstance(value, float) and value.is_integer() and abs(value) < 1e15:
        value = int(value)  # some programs save the id 3 as 3.0
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value.isoformat() if isinstance(value, date | time) else str(value)
    forms = _DECORATION.sub("", cell.number_format).split(";")  # a second is for negative numbers
    form = forms[value < 0 and len(forms) > 1]
    if "%" in form:
        return f"{Decimal(repr(value)).scaleb(2):f}%"
    if re.fullmatch("00+", form) and isinstance(value, int):  # a code such as 007
        return str(value).zfill(len(form))
    return value if isinstance(value, float) else str(value)


def _as_csv(rows: list[list[Any]], name: str) -> str:
    while rows and not rows[-1]:
        rows.pop()
    width = max(map(len, rows), default=0)
    if width * len(rows) > MAX_CELLS:
        raise InputError(f"{name} spans more than the limit of {MAX_CELLS:,} cells")
    # Beside a 1,5 that was typed as text, a true 1.234 must not pass for a thousand and more.
    commas = "," in decimal_marks({c for row in rows for c in row if type(c) is str and "," in c})
    text = StringIO()
    writer = csv.writer(text)
    for row in rows:
        cells = [f"{c}0" if commas and type(c) is float and "e" not in str(c) else c for c in row]
        writer.writerow(cells + [""] * (width - len(row)))
    return text.getvalue()


def format_workbook(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> bytes:
    """A workbook of one sheet, in which text is never a formula and floats keep every digit."""
    header, rows = list(columns), list(rows)
    if len(rows) >= MAX_ROWS or len(header) > MAX_COLUMNS:
        raise InputError("the table is too large for a workbook; write a .csv file")
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.freeze_panes = "A2"
    for place, column in enumerate(header, 1):
        sheet.column_dimensions[get_column_letter(place)].width = max(len(column) + 2, 12)
    for row in [header, *rows]:
        sheet.append([_cell(sheet, value) for value in row])
    book.save(file := BytesIO())
    return file.getvalue()


def _cell(sheet: Any, value: object) -> Any:
    if value is None or value != value or value == "":
        return None
    if isinstance(value, bool | np.bool_):
        return bool(value)
    cell = WriteOnlyCell(
        sheet, ILLEGAL_CHARACTERS_RE.sub(lambda c: f"_x{ord(c[0]):04X}_", str(value))
    )
    most = 10**15 if isinstance(value, Integral) else math.inf  # Excel keeps 15 digits
    if isinstance(value, Real) and abs(float(value)) < most:
        cell.data_type = "n"  # given as text, since openpyxl would round it to 16 digits
    else:
        cell.data_type, cell.number_format = "s", "@"
    return cell

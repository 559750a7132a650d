"""Writes CSV that a spreadsheet shows as it is, and that `read_table` reads back unchanged."""

import csv
import os
import shutil
from collections.abc import Iterable, Sequence
from io import StringIO
from pathlib import Path

from sagrs.errors import InputError
from sagrs.tables.cells import escape


def format_table(columns: Iterable[str], rows: Iterable[Sequence[object]]) -> str:
    """CSV text. None and NaN are empty cells, and floats keep every digit."""
    text = StringIO()
    writer = csv.writer(text)
    writer.writerow(map(escape, columns))
    writer.writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def write_table(
    path: str | os.PathLike[str], columns: Iterable[str], rows: Iterable[Sequence[object]]
) -> None:
    """Replace the file in one step, so that a failure leaves the old one whole."""
    text = format_table(columns, rows)
    target = Path(path).resolve()
    if target.exists() and not target.is_file():
        raise InputError(f"cannot write {path}: it is not an ordinary file")
    draft = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        # Excel needs a byte-order mark to read anything but ASCII as UTF-8.
        draft.write_bytes(text.encode("ascii" if text.isascii() else "utf-8-sig"))
        if target.exists():
            shutil.copymode(target, draft)  # a private file stays private
        draft.replace(target)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _cell(value: object) -> object:
    if isinstance(value, str):
        return escape(value)
    return "" if value is None or value != value else str(value)

import os
import unicodedata
from datetime import UTC, datetime

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sagrs import InputError
from sagrs.tables import format_table, read_table, reading, write_table

CLEAN = "item,rating\n007,4.5\nAmélie,3\n"
SAVED_AS = {
    "clean": CLEAN,
    "windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "semicolons and decimal commas": "item;rating\n007;4,5\nAmélie;3\n",
    "quoted decimal commas": 'item,rating\n007,"4,5"\nAmélie,3\n',
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "title": "My ratings,\n,\n" + CLEAN,
    "comments": "# Exported: 1 May, 2024\n" + CLEAN,
    "separator line": "sep=;\n" + CLEAN.replace(",", ";"),
    "empty rows": "item,rating\n\n007,4.5\n,\n   \nAmélie,3\n,\n",
    "case and spaces": " ITEM , Rating \n 007 , 4.5\nAmélie , 3 \n",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "row numbers": ",item,rating\n0,007,4.5\n1,Amélie,3\n",
    "separate accents": unicodedata.normalize("NFD", CLEAN),
}


def column(*cells, separator=","):
    rows = "".join(f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells))
    return read_table(f"row{separator}x\n{rows}".encode(), name="f.csv")


def utc(*moment):
    return datetime(*moment, tzinfo=UTC).timestamp()


@pytest.mark.parametrize("expect", [[], ["item", "rating"]])
@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(form, expect):
    table = read_table(SAVED_AS[form].encode(), expect=expect)
    assert table.text("item") == ["007", "Amélie"]
    assert table.numbers("rating").tolist() == [4.5, 3]


def test_expected_names_tell_the_header_from_details_above_it():
    table = read_table(b"Author,Kim\nYear,2024\nUser ID,rating\n1,4\n", expect=["user_id"])
    assert (table.find("userId"), table.rows.tolist()) == ("User ID", [4])


def test_one_column_of_decimal_commas_is_not_split():
    assert read_table(b"x\n1,5\n2,5\n", expect=["x"]).numbers("x").tolist() == [1.5, 2.5]


def test_names_that_differ_only_in_case_need_their_exact_spelling():
    table = read_table(b"ab,AB\n1,2\n")
    assert table.text("AB") == ["2"]
    with pytest.raises(InputError, match="both 'ab' and 'AB'"):
        table.text("Ab")


def test_a_fixed_format_has_no_header_and_no_quoting():
    data = '1::"Léon: A (1994)\n2::NA\n'.encode("latin-1")
    table = read_table(data, separator="::", columns=["id", "title"], encoding="latin-1")
    assert table.text("title") == ['"Léon: A (1994)', "NA"]


def test_choosing_rows_keeps_their_numbers_and_drops_unused_texts():
    table = column("a", "b", "c")[np.array([False, True, True])]
    codes, texts = table.codes("x")
    assert (codes.tolist(), texts, table.rows.tolist()) == ([0, 1], ["b", "c"], [3, 4])


@pytest.mark.parametrize(
    ("cells", "separator", "numbers"),
    [
        (["1.234", "2"], ",", [1.234, 2]),
        (["1,234.5", "1,234"], ",", [1234.5, 1234]),
        (["1.234,5", "1.234"], ";", [1234.5, 1234]),
        (["0,125", "1,250"], ";", [0.125, 1.25]),
        (["1\u00a0234,5", "−2e-3", "\uff14"], ";", [1234.5, -0.002, 4]),
        (["52%", "7.5 %", "48", "0", ""], ",", [52, 7.5, 48, 0, np.nan]),
        (["$80", "-$1,200.50", "$-3", "0.5"], ",", [80, -1200.5, -3, 0.5]),
        (["1.200,50 €", "3\u00a0€"], ";", [1200.5, 3]),
        (["", "n/a", "NaN", "-inf"], ",", [np.nan, np.nan, np.nan, -np.inf]),
    ],
)
def test_number_spellings(cells, separator, numbers):
    table = column(*cells, separator=separator)
    assert table.is_numeric("x")
    np.testing.assert_array_equal(table.numbers("x"), numbers)


@pytest.mark.parametrize(
    ("cell", "separator", "message"),
    [
        ("1,234", ",", "could be 1.234 or 1234; write 1,2340 or 1234"),
        ("1.234", ";", "could be 1.234 or 1234"),
        ("about 4", ",", "is not a number"),
        ("1,2,3", ";", "is not a number"),
        ("#DIV/0!", ",", "is not a number"),
    ],
)
def test_a_doubtful_number_is_named_with_its_place(cell, separator, message):
    with pytest.raises(InputError, match=f"f.csv, row 3, column 'x': .*{message}"):
        column("7", cell, separator=separator).numbers("x")


@pytest.mark.parametrize(
    ("cells", "message"),
    [(["$5", "€5"], "other rows are in"), (["52%", "0.48"], "0.48% or 48%"), (["1", "$5%"], "not")],
)
def test_a_column_has_one_unit(cells, message):
    with pytest.raises(InputError, match=f"row 3, column 'x': .*{message}"):
        column(*cells).numbers("x")


def test_other_columns_vouch_for_a_decimal_mark_only():
    table = read_table(b"a;b;c\n0,5;1,234;1.234\n")
    assert table.numbers("b").tolist() == [1.234]
    with pytest.raises(InputError, match="could be"):
        table.numbers("c")


def test_a_column_declared_numeric_still_reports_its_bad_cell():
    table = read_table(b"id,t\na,5\nb,\nc,soon\n", numeric=["t"])
    with pytest.raises(InputError, match="row 4, column 't': 'soon'"):
        table.numbers("t")


@pytest.mark.parametrize(
    "cells",
    [
        ["2024-01-31", "2024-02-01T01:00:00+01:00"],
        ["2024/01/31", "2024/02/01"],
        ["31/01/2024", "01/02/2024"],
        ["1/31/24", "2/1/24"],
        ["31.01.2024", "1.2.2024"],
        ["31 Jan 2024", "February 1, 2024"],
        ["31-Jan-2024", "1-Feb-2024"],
        ["45322", "45323"],
        ["20240131", "20240201"],
        ["1706659200", "1706745600"],
        ["1706659200000", "1706745600000"],
    ],
)
def test_date_spellings(cells):
    times = column(*cells, "").times("x")
    np.testing.assert_array_equal(times, [utc(2024, 1, 31), utc(2024, 2, 1), np.nan])


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("2024-02-03 10:00 PM", (2024, 2, 3, 22)),
        ("2024/2/3 9:05", (2024, 2, 3, 9, 5)),
        ("Sat 03/02/2024", (2024, 2, 3)),
        ("10:30 03/02/2024", (2024, 2, 3, 10, 30)),
        ("Feb 3, 2024 10:00 +01:00", (2024, 2, 3, 9)),
        ("3-Feb-24", (2024, 2, 3)),
        ("1805-01-16", (1805, 1, 16)),
    ],
)
def test_a_date_keeps_its_own_order_beside_one_with_the_day_first(cell, moment):
    assert column(cell, "31/01/2024").times("x").tolist() == [utc(*moment), utc(2024, 1, 31)]


@pytest.mark.skipif(pd.__version__ < "3", reason="pandas 2 ends at 1677, and the cell is refused")
def test_a_date_may_be_centuries_old():
    times = column("1605-01-16", "2024-01-31 00:00:00.123456789", "3 Feb 1605").times("x")
    assert times.round().tolist() == [utc(1605, 1, 16), utc(2024, 1, 31), utc(1605, 2, 3)]


def test_a_year_is_its_first_day():
    assert column(1813, 2001).times("x").tolist() == [utc(1813, 1, 1), utc(2001, 1, 1)]


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        (["01/01/2024", "01/02/2024"], "could have the day or the month first"),
        (["31/01/2024", "01/31/2024"], "other rows have the day first"),
        *(
            (["2024-01-31", cell], "is not a date")
            for cell in ("soon", "10:30", "10:30:15.1234", "today", "3 Feb", "2024-13-01", "5 pm")
        ),
    ],
)
def test_a_doubtful_date_is_named_with_its_place(cells, message):
    with pytest.raises(InputError, match=f"row 3, column 'x': .*{message}"):
        column(*cells).times("x")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "is empty"),
        (b"a,b\n\xe9,1\n", "not UTF-8"),
        (b"a,b\n" + b"1,2\n" * 50_000 + b"\xe9,1\n", "not UTF-8"),
        (b"a,a\n1,2\n", "two columns are called 'a'"),
        (b'a,b\n1,2\n"3,4\n', "row 3: a quote is never closed"),
        (b"a,b\n1,2\n\n3,4,5\n", "row 4: more cells"),
        (b"a,b\n" + b"1,2\n" * 300 + b"3,4,5,6,7\n", "row 302: more cells"),
        (",".join(map(str, range(10_001))).encode(), "limit of 10,000 columns"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_table_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data, expect=["a", "b"])


def test_missing_and_oversized_files_are_refused(tmp_path, monkeypatch):
    with pytest.raises(InputError, match="cannot read"):
        read_table(tmp_path / "t.csv")
    (tmp_path / "t.csv").write_bytes(CLEAN.encode())
    monkeypatch.setattr(reading, "MAX_BYTES", 10)
    with pytest.raises(InputError, match="larger than the limit"):
        read_table(tmp_path / "t.csv")


def test_text_that_a_spreadsheet_would_run_is_marked_as_text():
    written = format_table(["=a", "b"], [("=1+1", -1.5), ("@x", None), ("\t+1", np.nan)])
    assert written.splitlines() == ["'=a,b", "'=1+1,-1.5", "'@x,", "'\t+1,"]


TEXTS = st.text("=+-@' \t\n\",;|é07a`").map(str.rstrip)


@given(st.lists(st.tuples(TEXTS, st.floats(allow_nan=False)), min_size=1))
def test_what_is_written_reads_back_unchanged(rows):
    table = read_table(format_table(["text", "number"], rows).encode())
    assert list(zip(table.text("text"), table.numbers("number"), strict=True)) == rows


def test_a_written_file_opens_in_excel_and_leaves_no_draft(tmp_path):
    write_table(tmp_path / "t.csv", ["title"], [["Amélie"]])
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [
        "\ufefftitle\r\nAmélie\r\n".encode()
    ]
    with pytest.raises(InputError, match="cannot write"):
        write_table(tmp_path / "missing" / "t.csv", ["title"], [])


def test_a_private_file_stays_private_and_a_pipe_is_not_replaced(tmp_path):
    (tmp_path / "mine.csv").touch(mode=0o600)
    write_table(tmp_path / "mine.csv", ["a"], [[1]])
    assert (tmp_path / "mine.csv").stat().st_mode & 0o777 == 0o600
    os.mkfifo(tmp_path / "pipe")
    with pytest.raises(InputError, match="not an ordinary file"):
        write_table(tmp_path / "pipe", ["a"], [[1]])

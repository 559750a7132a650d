import zipfile
from datetime import UTC, datetime
from io import BytesIO

import numpy as np
import openpyxl
import pandas as pd
import pytest

from sagrs import InputError, Rows, Space
from sagrs.tables import read_table, write_table


def workbook(formats=None, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append(row)
        for place, form in (formats or {}).items():
            sheet[place].number_format = form
    book.save(file := BytesIO())
    return file.getvalue()


def with_results(book, result, flag='fullCalcOnLoad="1"'):
    """The workbook with a saved result for each formula, and this flag about computing them."""
    with zipfile.ZipFile(BytesIO(book)) as old, zipfile.ZipFile(saved := BytesIO(), "w") as new:
        for name in old.namelist():
            part = old.read(name).decode().replace("</f>", f"</f><v>{result}</v>")
            new.writestr(name, part.replace('fullCalcOnLoad="1"', flag))
    return saved.getvalue()


def test_cells_are_read_as_the_spreadsheet_shows_them():
    rows = [
        ["Week 3"],
        [],
        ["code", "yield", "cost", "dose", "day"],
        ["007", 0.52, 80, 1.234, datetime(2024, 2, 3), None, "a remark at the side"],
        [12, 0.07, 1200.5, "1,5", "31/01/2024"],
    ]
    formats = {"A5": "000", "B4": "0%", "B5": "0.0%", "C4": '"$"#,##0'}
    table = read_table(workbook(formats, results=rows))
    assert table.rows.tolist() == [4, 5]
    assert table.text("code") == ["007", "012"]
    assert (table.numbers("yield").tolist(), table.unit("yield")) == ([52, 7], "%")
    assert table.numbers("cost").tolist() == [80, 1200.5]
    assert table.numbers("dose").tolist() == [1.234, 1.5]
    days = [datetime(2024, 2, 3, tzinfo=UTC), datetime(2024, 1, 31, tzinfo=UTC)]
    assert table.times("day").tolist() == [day.timestamp() for day in days]


def test_the_table_is_found_among_sheets():
    table, other = [["a", "b"], [1, 2]], [["c", "d"], [3, 4]]
    assert read_table(workbook(notes=[["Hello"]], hidden=other, t=table)).columns == ["a", "b"]
    assert read_table(workbook(o=other, t=table), expect=["a"]).columns == ["a", "b"]
    with pytest.raises(InputError, match="both the sheets 'may' and 'june'"):
        read_table(workbook(may=table, june=table), expect=["a"])


def test_a_formula_gives_its_saved_result():
    unsaved = workbook(t=[["a", "b"], [1, 2], [3, "=A3*2"]])
    with pytest.raises(InputError, match="cell B3: the formula has no saved result"):
        read_table(unsaved)
    assert read_table(with_results(unsaved, 6)).numbers("b").tolist() == [2, 6]


@pytest.mark.parametrize("flag", ['fullCalcOnLoad="1"', 'calcMode="manual" calcOnSave="0"'])
def test_a_zero_that_only_stands_in_for_a_formulas_result_is_refused(flag):
    book = workbook(t=[["a", "b"], [0, 0], [3, "=A3*2"]])
    with pytest.raises(InputError, match=r"cell B3: .* not yet computed"):
        read_table(with_results(book, 0, flag))  # as XlsxWriter saves it
    assert read_table(with_results(book, 0, flag="")).numbers("b").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("form", "shown"),
    [
        ("0.0_%", 52.5),
        ("0.0*%", 52.5),
        ("0.0;-0.0%", 52.5),
        ("0.0\\%", 52.5),
        ('0.0" %"', 52.5),
        ("0.0[$%-409]", 52.5),
        ("0.0%_);[Red](0.0%)", 5250),
    ],
)
def test_a_per_cent_sign_scales_a_cell_only_where_a_spreadsheet_does(form, shown):
    table = read_table(workbook({"B2": form}, t=[["a", "b"], [1, 52.5]]))
    assert table.numbers("b").tolist() == [shown]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (workbook(t=[["a"]])[:900], "not a whole .xlsx workbook"),
        (workbook(t=[]), "is empty"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", "save it as .xlsx"),
    ],
    ids=["cut", "empty", "xls"],
)
def test_a_file_that_is_no_workbook_is_refused(data, message):
    with pytest.raises(InputError, match=message):
        read_table(data)


def test_a_written_workbook_keeps_text_as_text_and_every_digit(tmp_path):
    texts = ["=1+1", "007", "#N/A", "'=a", "two\nlines\x07", "Amélie"]
    numbers = [0.1 + 0.2, -1e-300, np.float64(1 / 3), np.inf, None, 2**53 - 1]
    write_table(tmp_path / "t.xlsx", ["=text", "number"], zip(texts, numbers, strict=True))
    table = read_table(tmp_path / "t.xlsx")
    assert table.text("=text") == texts
    np.testing.assert_array_equal(table.numbers("number"), np.array(numbers, dtype=float))
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert {cell.data_type for cell in sheet["A"]} == {"s"}
    assert sheet["B2"].value == 0.1 + 0.2
    with pytest.raises(InputError, match="exists already"):
        write_table(tmp_path / "t.xlsx", ["other"], [])


def test_rows_come_from_a_workbook(tmp_path):
    frame = pd.DataFrame({"name": ["p", "q"], "flow": [1.5, 4], "price": ["$80", "$120"]})
    frame.to_excel(tmp_path / "pumps.xlsx", index=False)
    row = Space({"pump": Rows(tmp_path / "pumps.xlsx")}).clean({"pump": {"name": "q"}})["pump"]
    assert row == {"name": "q", "flow": 4, "price": 120}


def test_a_cell_merged_over_rows_is_in_each_of_them(tmp_path):
    rows = [["Pumps"], [], ["name", "flow", "kind"], ["A", 1, "gear"], ["B", 2], ["C", 3], ["D", 4]]
    book = openpyxl.load_workbook(BytesIO(workbook(pumps=rows)))
    for span in ("A1:C2", "C4:C5", "C6:C9"):
        book.active.merge_cells(span)
    book.save(tmp_path / "pumps.xlsx")
    assert read_table(tmp_path / "pumps.xlsx").text("kind") == ["gear", "gear", "", ""]

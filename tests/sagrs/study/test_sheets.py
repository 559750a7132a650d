import csv
from unittest.mock import Mock

import pytest

from sagrs import Choice, Fixed, InputError, Integer, Mixture, Optimizer, Outcome, Real, Rows
from sagrs.study import matching

SPACE = {"heat": Real(20, 40, step=0.1), "rate": Real(1e-5, 1), "loss": Choice(["l1", "=A1", None])}
STARTS = [
    {"heat": 30.3, "rate": 1 / 3, "loss": "l1"},
    {"heat": 25.0, "rate": 1e-4 / 7, "loss": "=A1"},
    {"heat": 21.5, "rate": 0.5, "loss": None},
]


@pytest.fixture
def optimizer():
    optimizer = Optimizer(SPACE, x0=STARTS)
    optimizer.ask(3)
    return optimizer


@pytest.fixture
def file(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def results(optimizer):
    return [(trial.x, trial.state, trial.value, trial.constraints) for trial in optimizer.trials]


def test_a_sheet_is_filled_in_over_several_days(optimizer, tmp_path):
    optimizer.write_sheet(sheet := tmp_path / "sheet.csv")
    rows = list(csv.reader(sheet.read_text().splitlines()))
    assert rows[0] == ["trial", "heat", "rate", "loss", "value", "note"]
    assert rows[2][3] == "'=A1"
    for day, cells in enumerate([["5.2", "fine"], ["Failed", "spilt"], ["-1", ""]]):
        rows[day + 1][4:] = cells
        sheet.write_text("\n".join(map(",".join, rows)))
        intake = optimizer.read_sheet(sheet)
        assert (len(intake.told), intake.known, intake.empty) == (1, day, 2 - day)
    assert [(t.x, t.value, t.note) for t in optimizer.trials] == [
        (STARTS[0], 5.2, "fine"),
        (STARTS[1], None, "spilt"),
        (STARTS[2], -1, ""),
    ]
    with pytest.raises(InputError, match="exists already"):
        optimizer.write_sheet(sheet)


def test_a_sheet_as_a_spreadsheet_saves_it_keeps_the_exact_settings(optimizer, file):
    text = (
        "\ufeffWeek 2;;;;\r\n;;;;\r\nValue;Trial;Heat;RATE;Loss;Who\r\n"
        "1.234,5;2;25;1,42857E-05;'=A1;AB\r\n;;;;;\r\n0,5;1,0;30,4;0,333333333;L1;AB\r\n"
    )
    optimizer.read_sheet(file(text))
    assert results(optimizer)[:2] == [
        (STARTS[0] | {"heat": 30.4}, "complete", 0.5, ()),
        (STARTS[1], "complete", 1234.5, ()),
    ]


def test_a_changed_value_needs_amending_and_an_old_sheet_does_not_undo_that(optimizer, file):
    optimizer.read_sheet(file("trial,value\n1,0.052\n"))
    with pytest.raises(InputError, match=r"row 2, column 'value': trial 1 has the value 0\.052"):
        optimizer.read_sheet(file("trial,value\n1,5.2\n"))
    optimizer.read_sheet(file("trial,value\n1,5.2\n"), amend=True)
    optimizer.read_sheet(file("trial,value\n1,0.052\n2,7\n"))
    assert [trial.value for trial in optimizer.trials] == [5.2, 7, None]


def test_a_small_correction_is_not_taken_for_rounding(optimizer, file):
    optimizer.tell(1, 1000001)
    optimizer.read_sheet(file("trial,value\n1,1000000\n"), amend=True)
    assert optimizer.best.value == 1000000


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        ("2,25,0.5,l1,high", "row 3, column 'value': 'high' is not a number"),
        ("9,25,0.5,l1,1", "row 3, column 'trial': the study has no trial 9"),
        ("1,25,0.5,l1,1", "row 3, column 'trial': trial 1 has a result further up"),
        ("2,25,0.5,l2,1", "row 3, column 'loss': unknown option 'l2'"),
        (",25,,l1,1", "row 3, column 'rate': a value is needed"),
    ],
)
def test_a_refused_sheet_names_the_cell_and_changes_nothing(optimizer, file, row, cause):
    before = results(optimizer)
    with pytest.raises(InputError, match=cause):
        optimizer.read_sheet(file(f"trial,heat,rate,loss,value\n1,30,0.5,l1,2\n{row}\n"))
    assert results(optimizer) == before


def test_an_import_keeps_replicates_and_adds_nothing_the_second_time(file):
    optimizer = Optimizer({"x": (0, 1), "n": Choice([250, 500])})
    path = file("date,X,n,Yield\n1 May,0.5,250.0,3\n2 May,0.5,250,3\n3 May,7,500,1\n4 May,1,500,\n")
    with pytest.raises(InputError, match=r"'Yield'.*--value-column"):
        optimizer.import_csv(path)
    assert len(optimizer.import_csv(path, value_column="yield").added) == 3
    optimizer.retract(1)
    assert optimizer.import_csv(path, value_column="yield").known == 3
    assert (repr(optimizer.best.x), optimizer.nfev) == ("{'x': 0.5, 'n': 250}", 0)


def test_an_import_ignores_another_studys_numbers(optimizer, file):
    optimizer.import_csv(file("trial,heat,rate,loss,value\n1,22,0.25,l1,4\n1,21.5,0.5,,6\n"))
    assert [trial.value for trial in optimizer.trials] == [None, None, 6, 4]


def test_an_export_reads_back_whatever_the_variables_are_called(tmp_path):
    space = {
        "value": (0, 1),
        "Trial": Integer(1, 9),
        "state": Choice(["failed", "-5", "Ü", True]),
        "constraint": Fixed(2),
        "blend": Mixture(["a", "b"]),
        "pump": Rows({"id": ["007", "7b"], "flow": [1 / 3, None]}),
    }
    first, second = Optimizer(space, seed=1), Optimizer(space)
    outcomes = [Outcome(i / 7, [-1, i]) for i in range(7)] + [Outcome(error="it\nbroke")]
    for trial, outcome in zip(first.ask(8), outcomes, strict=True):
        first.tell(trial, outcome)
    first.export_csv(path := tmp_path / "export.csv")
    second.import_csv(path)
    assert results(second) == results(first)
    assert first.read_sheet(path).known == 8
    assert first.to_dataframe()["sagrs value"][1] == 1 / 7


def test_an_export_replaces_a_file_only_when_told_to_and_never_the_study(tmp_path, file):
    optimizer = Optimizer(SPACE, study=tmp_path / "study.db")
    with pytest.raises(InputError, match="exists already"):
        optimizer.export_csv(file("results that nothing else holds"))
    with pytest.raises(InputError, match="the study itself"):
        optimizer.export_csv(tmp_path / "study.db", overwrite=True)


def test_a_named_value_column_wins_over_one_called_value(file):
    optimizer = Optimizer({"heat": (0, 100)})
    optimizer.import_csv(file("heat,yield,value\n20,3,7\n"), value_column="yield")
    assert optimizer.best.outputs == {"value": 3, "other value": 7}


def test_many_replicates_are_matched_without_comparing_every_pair(file, monkeypatch):
    def imported(rows):
        return optimizer.import_csv(file("a,yield,cost,who\n" + "\n".join(rows)))

    optimizer = Optimizer({"a": (0, 1)}, objectives={"yield": "max", "cost": "min"})
    imported(f"0.5,1,{i / 7},{'me' * (i % 2)}" for i in range(1, 201))
    comparisons = Mock(wraps=matching.changed_outputs)
    monkeypatch.setattr(matching, "changed_outputs", comparisons)
    rounded = [f"0.5,1,{i / 7:.{6 + i % 9}g},me" for i in range(300, 100, -1)]
    intake = imported(rounded)
    assert (intake.known, len(intake.added)) == (50, 100)
    assert [trial.number for trial in intake.trials[:50]] == list(range(200, 100, -2))
    assert comparisons.call_count < 10 * len(rounded)

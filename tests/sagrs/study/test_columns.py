import math

import pytest

from sagrs import Choice, InputError, Integer, Optimizer, Outcome, Permutation, Real, Rows, Subset
from sagrs.tables import read_table

SPACE = {"heat": Real(0, 100)}
GOALS = {"yield": "max", "cost": "min"}
TUNING = {"kernel": Choice(["linear", "poly"]), "degree": Integer(2, 5, when="kernel == 'poly'")}


@pytest.fixture
def file(tmp_path):
    def write(*lines):
        (tmp_path / "table.csv").write_text("\n".join(lines), encoding="utf-8")
        return tmp_path / "table.csv"

    return write


def asked(**options):
    optimizer = Optimizer(SPACE, x0=[[10], [20], [30]], **options)
    optimizer.ask(3)
    return optimizer


@pytest.mark.parametrize(
    "column", ["constraints", "Constraint_1", "constraint 0", "constraint 1 (mm)"]
)
def test_a_constraint_column_counts_however_it_is_spelt(file, column):
    (optimizer := asked()).read_sheet(file(f"trial,value,{column}", "1,1,0.5", "2,2,-1"))
    assert optimizer.best.number == 2


def test_a_heading_may_have_a_unit(file):
    optimizer = asked(objectives={"yield": "max"}, constraints="sag <= 1")
    sheet = file("trial,Heat (°C),Yield [%],constraint (sag)", "1,11,60%,2", "2,21,50%,0")
    optimizer.read_sheet(sheet)
    assert (optimizer.best.x, optimizer.best.outputs) == ({"heat": 21}, {"yield": 50, "sag": 0})


@pytest.mark.parametrize(
    ("header", "row", "cause"),
    [
        ("value,constraint (sag)", "1,2", r"'constraint \(sag\)' has no role.*\"sag <= 0\""),
        ("value,feasible", "1,no", "'feasible' has no role"),
        ("value,constraints,constraint 1", "1,2,3", "could both be 'constraint 1'"),
        ("value,heat,heat (actual)", "1,10,12", r"'heat \(actual\)' and 'heat' could both be"),
        ("value,haet", "1,12", "'haet' may be meant for 'heat'"),
        ("value,status", "1,doubtful", "column 'status': 'doubtful' is none of"),
        ("value,state", "1,pruned", "needs its curve"),
        ("yield", "1", "no column 'value'.*--value-column"),
    ],
)
def test_a_column_that_may_be_meant_to_count_is_refused_by_name(file, header, row, cause):
    optimizer = asked()
    with pytest.raises(InputError, match=cause):
        optimizer.read_sheet(file(f"trial,{header}", f"1,{row}"))
    assert len(optimizer.pending) == 3


def test_added_columns_and_notes_are_kept_and_exported(file):
    optimizer = asked()
    optimizer.read_sheet(file("trial,value", "1,5"))
    lines = ["trial,value,cost,operator,lot,error,note", "1,5,3.5,AB,007,0.1,late", "2,,,CD,,,"]
    intake = optimizer.read_sheet(file(*lines))
    assert intake.recorded == ["cost", "operator", "lot", "error"]
    assert optimizer.read_sheet(file(*lines)).trials == []
    optimizer.tell(2, 6)
    table = optimizer.to_dataframe()
    row = table.loc[0, ["cost", "operator", "lot", "error", "note"]]
    assert row.tolist() == [3.5, "AB", "007", 0.1, "late"]
    assert table.loc[1, ["value", "operator"]].tolist() == [6, "CD"]


def test_an_old_sheet_can_bring_a_new_column_without_undoing_a_correction(file):
    optimizer = asked()
    optimizer.read_sheet(file("trial,value,note", "1,52,cloudy"))
    optimizer.amend(1, 5.2, note="typo")
    optimizer.read_sheet(file("trial,value,cost,note", "1,52,3,cloudy"))
    assert (optimizer.best.outputs, optimizer.best.note) == ({"value": 5.2, "cost": 3}, "typo")


def test_a_change_to_an_output_that_came_late_is_not_taken_for_an_old_sheet(file):
    optimizer = asked(constraints="sag <= 1")
    for sag in ("", "0.5"):
        optimizer.read_sheet(file("trial,value,sag", f"1,5,{sag}"))
    with pytest.raises(InputError, match="column 'sag'"):
        optimizer.read_sheet(file("trial,value,sag", "1,5,2"))
    optimizer.retract(1)
    assert optimizer.read_sheet(file("trial,value,sag,who", "1,5,0.5,AB")).known == 1
    with pytest.raises(InputError, match="was retracted"):
        optimizer.read_sheet(file("trial,value,sag", "1,6,0.5"))


def test_an_empty_vector_keeps_the_columns_in_line():
    (optimizer := asked()).tell(1, {"value": 1, "warnings": [], "who": "AB"})
    assert optimizer.to_dataframe().loc[0, ["who", "state"]].tolist() == ["AB", "complete"]


def test_two_objectives_are_filled_in_on_different_days(file):
    optimizer = asked(objectives=GOALS)
    optimizer.read_sheet(file("trial,yield,cost", "1,70,", "2,failed,2", "3,60,1"))
    assert [trial.state for trial in optimizer.trials] == ["pending", "failed", "complete"]
    with pytest.raises(InputError, match=r"column 'yield': trial 1 has yield=70"):
        optimizer.read_sheet(file("trial,yield,cost", "1,71,3"))
    with pytest.raises(InputError, match="'cots' may be meant for 'cost'"):
        optimizer.read_sheet(file("trial,yield,cots", "1,70,3"))
    optimizer.read_sheet(file("trial,cost", "1,3"))
    assert [trial.values for trial in optimizer.front] == [(70, 3), (60, 1)]


def test_only_rows_that_were_completed_can_be_the_best(file):
    optimizer = Optimizer(SPACE)
    rows = ["1,1,retracted", "2,2,PRUNED", "3,3,FAIL", "4,4,withdrawn", "5,5,Done", "6,,RUNNING"]
    intake = optimizer.import_csv(file("heat,value,state", *rows))
    assert [(t.x["heat"], t.state) for t in optimizer.trials] == [(3, "failed"), (5, "complete")]
    assert (intake.skipped, intake.empty) == ({"retracted": 2, "stopped": 1}, 1)


def test_a_sheet_retracts_a_result_only_when_amending(file):
    optimizer = asked()
    optimizer.tell(1, 5)
    sheet = file("trial,value,state", "1,5,retracted", "2,,cancelled")
    with pytest.raises(InputError, match="column 'state'"):
        optimizer.read_sheet(sheet)
    optimizer.read_sheet(sheet, amend=True)
    assert [trial.state for trial in optimizer.trials] == ["retracted", "retracted", "pending"]


def test_a_second_import_completes_rows_and_a_corrected_one_needs_amending(file):
    optimizer = Optimizer(SPACE, objectives=GOALS, constraints="sag <= 0")
    with pytest.raises(InputError, match="no column 'sag'"):
        optimizer.import_csv(file("heat,yield,cost", "1,70,3"))
    optimizer.import_csv(file("heat,yield,cost,sag", "1,70,,-1", "1,70,4,-1"))
    optimizer.import_csv(file("heat,yield,cost,sag", "1,70,3,-1", "1,70,4,-1"))
    assert [trial.values for trial in optimizer.trials] == [(70, 3), (70, 4)]
    corrected = file("heat,yield,cost,sag", "1,70,3,1")
    with pytest.raises(InputError, match="column 'sag': trial 1"):
        optimizer.import_csv(corrected)
    optimizer.import_csv(corrected, amend=True)
    assert optimizer.best.number == 2


def test_a_replicate_with_the_same_value_is_not_taken_for_the_first_reading(file):
    optimizer = asked()
    optimizer.tell(1, 5)
    for _ in range(2):
        optimizer.read_sheet(file("trial,heat,value", "1,10,5", ",10,5"))
    assert [trial.value for trial in optimizer.trials] == [5, None, None, 5]


def test_optunas_table_imports_with_its_conditions_states_and_constraints(file):
    path = file(
        ",number,values_0,values_1,datetime_start,duration,params_degree,params_kernel,"
        "user_attrs_who,system_attrs_constraints,state",
        '0,0,0.9,3.0,2024-01-02 13:14:11,0 days 00:00:01,2.0,poly,me,"(1.0, -2.0)",COMPLETE',
        '1,1,0.8,1.0,2024-01-02 13:14:12,0 days 00:00:01,,linear,me,"(-1.0, -2.0)",COMPLETE',
        "2,2,0.99,0.1,2024-01-02 13:14:13,0 days 00:00:01,3.0,poly,me,,PRUNED",
        "3,3,,,2024-01-02 13:14:14,0 days 00:00:01,4.0,poly,,,FAIL",
        "4,4,,,2024-01-02 13:14:14,0 days 00:00:01,,poly,,,FAIL",
    )
    optimizer = Optimizer(TUNING, objectives=GOALS)
    intake = optimizer.import_csv(path)
    assert [(t.x, t.state, t.feasible) for t in optimizer.trials] == [
        ({"kernel": "poly", "degree": 2}, "complete", False),
        ({"kernel": "linear"}, "complete", True),
        ({"kernel": "poly", "degree": 4}, "failed", False),
    ]
    assert (optimizer.best.values, optimizer.best.outputs["who"]) == ((0.8, 1), "me")
    assert intake.left_out == ["number", "datetime_start", "duration"]


@pytest.mark.parametrize("constraints", [None, "sag"])
def test_optunas_named_constraints_and_metric_count(file, constraints):
    optimizer = Optimizer(SPACE, constraints=constraints)
    header = "number,value_loss,params_heat,system_attrs_constraints:sag,state"
    optimizer.import_csv(file(header, "0,1,10,0.5,COMPLETE", "1,2,20,-1,COMPLETE"))
    assert (optimizer.best.value, optimizer.best.constraints) == (2, (-1,))


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("roles", "outcomes"),
    [
        ({}, [Outcome(1 / 3, curve=[1, 1 / 3]), Outcome(curve=[2, 3], stopped=True), None]),
        ({"residuals": True}, [[1 / 3, 2], [3, 4], Outcome(error="no")]),
        (
            {"objectives": {"error": "min", "heat": "max"}},
            [
                {"error": 1, "heat": 5, "kernel": 2, "note": "=A1", "ok": True, "wave": [1, 2]},
                {"error": 2, "heat": 6, "kernel": 3, "state": "solid", "value": 4},
                Outcome({"wave": [3, 4]}, error="no"),
            ],
        ),
    ],
)
def test_an_export_holds_all_that_a_study_does(tmp_path, suffix, roles, outcomes):
    space = TUNING | {
        "heat": (0, 1),
        "order": Permutation(["wash", "dry", 3]),
        "with": Subset([1, 20], size=(0, 2)),
    }
    first, second = Optimizer(space, seed=1, **roles), Optimizer(space, **roles)
    for trial, outcome in zip(first.ask(3), outcomes, strict=True):
        first.tell(trial, outcome)
    first.export_csv(path := tmp_path / f"all.{suffix}")
    second.import_csv(path)
    assert second.trials == first.trials
    assert first.read_sheet(path).known == second.import_csv(path).known == 3


def test_a_sheet_changes_an_order_and_what_applies(file, tmp_path):
    start = {"kernel": "linear", "order": ["a", "b", "c"]}
    optimizer = Optimizer(TUNING | {"order": Permutation([*"abc"])}, x0=start)
    optimizer.write_sheet(tmp_path / "s.xlsx", optimizer.ask())
    sheet = read_table(tmp_path / "s.xlsx")
    assert (sheet.text("degree"), sheet.text("order")) == ([""], ["a, b, c"])
    header = "trial,kernel,degree,order,value"
    for row, cause in [
        ('1,poly,,"a, b, c",1', "column 'degree': a value is needed"),
        ('1,linear,3,"a, b, c",1', "column 'degree': it applies only when"),
        ('1,linear,,"a, b",1', "column 'order': the order lacks 'c'"),
    ]:
        with pytest.raises(InputError, match=cause):
            optimizer.read_sheet(file(header, row))
    optimizer.read_sheet(file(header, '1,poly,3,"c,a,b",1'))
    assert optimizer.best.x == {"kernel": "poly", "degree": 3, "order": ["c", "a", "b"]}


def test_a_sheet_and_an_import_outlive_a_change_to_the_stock_and_the_options(file):
    def space(stock, options):
        pumps = {"name": ["p", "q"], "flow": [1, 2], "stock": stock}
        return {"pump": Rows(pumps, features=["flow"]), "oil": Choice(options)}

    optimizer = Optimizer(space([5, 6], [*"abc"]), x0={"pump": {"name": "p"}, "oil": "c"})
    optimizer.ask()
    optimizer.import_csv(file("name,oil,value", "q,a,1"))
    optimizer.change_space(space([0, 9], [*"ab"]))
    assert optimizer.import_csv(file("name,oil,value", "q,a,1")).known == 1
    [told] = optimizer.read_sheet(file("trial,name,stock,oil,value", "1,p,5,c,2")).told
    assert (told.value, told.x["oil"], told.asked) == (2, "c", None)


def test_residuals_are_filled_in_a_column_each(file):
    optimizer = asked(residuals=True)
    optimizer.read_sheet(file("trial,residual 2,residual 1", "1,4,3", "2,,1"))
    assert (optimizer.best.value, optimizer.best.outputs["residuals"].tolist()) == (12.5, [3, 4])
    assert math.isnan(optimizer.trials[1].outputs["residuals"][1])


@pytest.mark.parametrize(
    ("column", "cell"),
    [
        ("valid", "no"),
        ("Excluded", "TRUE"),
        ("state (final)", "retracted"),
        ("trial_status", "ABANDONED"),
    ],
)
def test_a_column_that_says_which_rows_count_is_not_just_recorded(tmp_path, column, cell):
    optimizer = Optimizer({"heat": (0, 9)})
    (table := tmp_path / "t.csv").write_text(f"heat,value,{column}\n1,2,{cell}\n")
    with pytest.raises(InputError, match="which rows count"):
        optimizer.import_csv(table)
    table.write_text("heat,value,state of matter\n1,2,solid\n")
    assert optimizer.import_csv(table).recorded == ["state of matter"]


@pytest.mark.parametrize("blank", ["", "-", "n/a"])
def test_a_choice_that_does_not_apply_may_be_marked_as_missing(file, blank):
    optimizer = Optimizer(TUNING | {"degree": Choice(["low", "high"], when="kernel == 'poly'")})
    optimizer.import_csv(file("kernel,degree,value", f"linear,{blank},1", "poly,low,2"))
    assert [t.x for t in optimizer.trials] == [
        {"kernel": "linear"},
        {"kernel": "poly", "degree": "low"},
    ]
    with pytest.raises(InputError, match="degree"):
        optimizer.import_csv(file("kernel,degree,value", f"poly,{blank},3"))


@pytest.mark.parametrize(
    "limit",
    [
        "purity >= 0.95",
        "0.9 < purity <= 1",
        "100 * purity >= 95",
        "1 - purity <= 0.05",
        "purity == 0.97 +- 0.01",
        "purity >= 0.95 and value <= 50",
    ],
)
def test_per_cent_cells_are_refused_beside_a_limit_on_a_fraction(file, limit):
    optimizer = asked(constraints=limit)
    with pytest.raises(InputError, match="the column 'Purity' is in per cent, but its limit is"):
        optimizer.read_sheet(file("trial,value,Purity", "1,1,40%", "2,2,97%"))
    optimizer.read_sheet(file("trial,value,Purity", "1,1,0.40", "2,2,0.97"))
    assert optimizer.best.number == 2


@pytest.mark.parametrize("limit", ["purity >= 95", "purity > 0 and purity > 50", "purity >= value"])
def test_per_cent_cells_suit_a_limit_in_per_cent(file, limit):
    optimizer = asked(constraints=limit)
    optimizer.read_sheet(file("trial,value,purity", "1,50%,40%", "2,60%,97%"))
    assert optimizer.best.number == 2


def test_per_cent_cells_are_refused_after_fractions(file):
    (optimizer := asked(maximize=True)).read_sheet(file("trial,value", "1,0.97"))
    with pytest.raises(InputError, match=r"per cent, but its earlier results go up to 0\.97"):
        optimizer.read_sheet(file("trial,value", "2,40%"))
    (optimizer := asked()).read_sheet(file("trial,value", "1,0.8%"))
    optimizer.read_sheet(file("trial,value", "2,1.3%"))
    assert [trial.value for trial in optimizer.ranking()] == [0.8, 1.3]


@pytest.mark.parametrize("word", ["PENDING", "pending", "Running"])
def test_a_word_for_pending_is_an_empty_cell(file, word):
    optimizer = asked(objectives=GOALS, constraints=["sag <= 1", "held == true"])
    rows = ["1,5,3,0,true", f"2,{word},{word},{word},{word}", f"3,7,{word},0,true"]
    intake = optimizer.read_sheet(file("trial,yield,cost,sag,held", *rows))
    assert (len(intake.told), intake.empty) == (1, 1)
    assert [list(trial.outputs) for trial in optimizer.pending] == [[], ["yield", "sag", "held"]]
    optimizer = Optimizer(SPACE, residuals=True)
    intake = optimizer.import_csv(file("heat,residual 1,residual 2", "1,3,4", f"2,{word},{word}"))
    assert (optimizer.best.value, intake.empty) == (12.5, 1)


def test_a_column_that_a_constraint_compares_with_text_is_text(file):
    optimizer = asked(constraints=["status == 'ok'", "grade in ['1', 'A']"])
    rows = ["trial,value,status,grade", "1,1,failed,1", "2,2,ok,1", "3,0,PENDING,A"]
    optimizer.read_sheet(file(*rows))
    assert optimizer.best.number == 2
    with pytest.raises(InputError, match="column 'status': trial 1 has"):
        optimizer.read_sheet(file("trial,value,status", "1,1,ok"))
    optimizer.read_sheet(file("trial,value,status", "3,0,ok"))
    assert optimizer.best.number == 3

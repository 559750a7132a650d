import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import linregress

from sagrs import Choice, InputError, Integer, Optimizer, Outcome, StudyError, load_study, minimize
from sagrs.results.outputs import Outputs

BOX = {"a": (0, 1)}
GOALS = {"yield": "max", "cost": "min"}


def holding(results, missing="refuse", **options):
    optimizer = Optimizer(BOX, **options)
    for place, result in enumerate(results):
        optimizer.add({"a": place / len(results)}, result, missing=missing)
    return optimizer


def test_every_kind_of_output_comes_back_from_the_file(tmp_path):
    outputs = {
        "value": np.float32(2),
        "ok": True,
        "who": "Ünal NaN",
        "big": -math.inf,
        "none": None,
    }
    holding([outputs | {"wave": np.array([1 / 3, math.nan])}], study=tmp_path / "s.db")
    kept = load_study(tmp_path / "s.db").best.outputs
    np.testing.assert_equal(kept, outputs | {"none": math.nan, "wave": [1 / 3, math.nan]})
    assert kept["ok"] is True
    with pytest.raises(ValueError, match="read-only"):
        kept["wave"][0] = 0


@pytest.mark.parametrize(
    "result",
    [(7, 3), np.array([7, 3]), {"cost": 3, "yield": 7}, pd.Series({"cost": 3, "yield": 7})],
)
def test_several_objectives_come_by_place_or_by_name(result):
    best = holding([Outcome(result, [-1])], objectives=GOALS).best
    assert (best.values, best.constraints, best.outputs["cost"]) == ((7, 3), (-1,), 3)


@pytest.mark.parametrize(
    ("constraint", "feasible"),
    [
        ("yield >= 2", [2, 3]),
        ("yield == 2 +- 0.5", [2]),
        ("1 < yield < 3 or yield < 0", [2]),
        ("yield * 1e12 <= 2e12", [1, 2]),
        ("yield <= 4 * a + 0.5", [3]),
        ('x["heat (C)"] <= 7', [1, 2, 3]),
        ("heat (C)", []),
        ("converged >= 1", [1, 3]),
        ("converged == True", [1, 3]),
        ("not converged", [2]),
        ("converged is False", [2]),
        ("yield in [1, 3]", [1, 3]),
        ("yield not in (1, 3)", [2]),
        ("sqrt(yield - 2) >= 1 or yield < 2", [1, 3]),
    ],
)
def test_a_constraint_is_a_rule_on_outputs_and_variables(constraint, feasible):
    results = [{"value": 0, "yield": y, "heat (C)": 7, "converged": y != 2} for y in (1, 2, 3)]
    trials = holding(results, constraints=constraint).trials
    assert [trial.number for trial in trials if trial.feasible] == feasible


@pytest.mark.parametrize(
    ("constraint", "met"),
    [
        ("metal != 'alu' or mass <= 5", [False, True, True]),
        ("metal == None or mass <= 5", [False, False, True]),
        ("metal in ['iron']", [False, True, False]),
        ("metal is not None", [True, True, False]),
        ("mass + coat <= 7", [False, True, True]),
        ("coat <= 1", [False, True, True]),
    ],
)
def test_a_constraint_may_name_an_option_or_a_variable_that_does_not_apply(constraint, met):
    rows = [{"metal": "alu", "coat": 2.0}, {"metal": "iron"}, {"metal": None}]
    roles = Outputs(constraints=constraint)
    margins = roles.margins([row | {"mass": 6.0} for row in rows], ["metal", "coat"])
    assert (margins[:, 0] <= 0).tolist() == met


def test_an_option_of_none_meets_a_constraint_whose_other_side_computes_with_it():
    roles = Outputs(constraints="depth is None or size <= 2 * depth")
    margins = roles.margins([{"depth": depth, "size": 5.0} for depth in (None, 1, 3)], ["depth"])
    assert (margins[:, 0] <= 0).tolist() == [True, False, True]


@pytest.mark.parametrize("name", ["stress in [MPa]", "rate in (1/s)", "is cracked"])
def test_a_bare_name_may_hold_the_words_of_a_condition(name):
    assert Outputs(constraints=name).limited == [name]


@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        ("metal != 'aloo' or mass <= 5", "unknown option 'aloo'"),
        ("mass <= 5 * metal", "not a number"),
        ("mass <= 5 and stress", "stress is not a comparison"),
    ],
)
def test_a_constraint_that_cannot_be_computed_is_refused(constraint, cause):
    with pytest.raises(InputError, match=cause):
        Outputs(constraints=constraint).check_options({"metal": ["alu", "iron"]}, {"metal": 2})


def test_the_front_and_its_balanced_choice_do_not_depend_on_scales():
    points = [(0, 0), (7, 2), (6, 3), (10, 10), (9, 1, 1), (4, math.nan)]
    for scale in (1, 1e-12):
        results = [Outcome((y, c * scale), limit or [0]) for y, c, *limit in points]
        result = holding(results, objectives=GOALS).result()
        assert [trial.number for trial in result.front] == [4, 2, 1]
        assert (result.best.number, result.fun.tolist()) == (2, [7, 2 * scale])
        assert result.history[-1].error == "cost was nan"


@pytest.mark.parametrize("results", [[(1, 3), (3, 1), (2, 2)], [(1, 5), (3, 5), (2, 5)]])
def test_objectives_that_do_not_conflict_have_a_front_of_one(results):
    result = holding(results, objectives=GOALS).result()
    assert [trial.number for trial in result.front] == [2]
    assert "the best in every objective" in repr(result)


def test_residuals_give_half_their_sum_of_squares_and_a_bad_vector_is_kept_as_a_failure():
    optimizer = holding(
        [[math.nan, 1, 1], [3, 4], [1, 1, 1], [1, math.inf]], "fail", residuals=True
    )
    assert (optimizer.best.value, optimizer.best.outputs["residuals"].tolist()) == (12.5, [3, 4])
    assert [trial.error for trial in optimizer.trials[2:]] == [
        "there are 3 residuals, where earlier results have 2",
        "residuals[1] was inf",
    ]
    with pytest.raises(InputError, match="3 residuals, where earlier results have 2"):
        optimizer.add({"a": 1}, [1, 2, 3])


@pytest.mark.parametrize(
    ("options", "result", "cause"),
    [
        ({}, (1, 2), r"objectives=\['min', 'min'\]"),
        ({}, {"loss": 1}, r"objectives=\{'loss': 'min'\}"),
        ({"objectives": GOALS}, 1, r"2 numbers \(yield, cost\), not 1"),
        ({"objectives": GOALS}, (1, 2, 3), "not 3"),
        ({"objectives": GOALS}, {"yeild": 1, "cost": 2}, "no output 'yield'.*'yeild'"),
        ({"objectives": GOALS}, {"yield": "71", "cost": 2}, "'yield' must be one number, not '71'"),
        ({"constraints": "sag <= 1"}, 1, "no output 'sag'"),
        ({"constraints": "ok"}, {"value": 1, "ok": True}, "ok == true"),
        ({}, {3: 1}, "name must be text"),
    ],
)
def test_a_result_that_does_not_fit_is_explained_and_its_trial_waits(options, result, cause):
    optimizer = Optimizer(BOX, x0=0.5, **options)
    with pytest.raises(InputError, match=cause):
        optimizer.tell(optimizer.ask()[0], result)
    assert len(optimizer.pending) == 1


def test_a_result_under_a_misspelt_role_counts_once_the_role_is_put_right(tmp_path):
    study = tmp_path / "s.db"
    [trial] = holding([{"yield": 7}], "fail", objectives={"yeild": "max"}, study=study).trials
    assert trial.state == "failed"
    assert load_study(study, objectives={"yield": "max"}).best.value == 7


def test_outputs_may_come_one_by_one_but_never_change_unasked():
    optimizer = Optimizer(BOX, objectives=GOALS, x0=0.5)
    assert optimizer.tell(optimizer.ask()[0], {"yield": 7}, missing="wait").state == "pending"
    with pytest.raises(StudyError, match="amend"):
        optimizer.tell(1, {"yield": 8, "cost": 3})
    assert optimizer.tell(1, {"cost": 3}).values == (7, 3)
    assert optimizer.tell(1, {"purity": 0.9}).outputs == {"yield": 7, "cost": 3, "purity": 0.9}
    assert optimizer.amend(1, {"cost": 4}).outputs == {"yield": 7, "cost": 4, "purity": 0.9}
    assert optimizer.replicate(1, (8, 4)).x == {"a": 0.5}
    assert optimizer.nfev == 2


def test_with_nothing_feasible_the_result_names_the_nearest():
    results = [{"value": 0, "sag": sag} for sag in (5, 2, math.nan)]
    assert "trial 2: breaks sag <= 1" in repr(holding(results, constraints="sag <= 1").result())


def test_a_best_setting_at_its_limit_is_printed_with_every_digit():
    optimizer = Optimizer(BOX, maximize=True)
    for a in (0.1, 0.9, 2 / 3):
        optimizer.add({"a": a}, Outcome(a, [a - 2 / 3]))
    assert float(dict(optimizer.result().facts())["at"].removeprefix("a=")) <= 2 / 3


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"objectives": GOALS, "maximize": True}, "maximize or objectives, not both"),
        ({"objectives": ["yield"]}, '"min" or "max".*not \'yield\''),
        ({"objectives": ["min"] * 7}, "1 to 6 objectives"),
        ({"objectives": GOALS, "residuals": True}, "its own objective"),
        ({"constraints": [lambda x: 1]}, "goes in `rules`"),
        ({"constraints": "flow == 3.5"}, "tolerance"),
        ({"constraints": "flow <="}, "cannot be read"),
        ({"constraints": "-2e-3"}, "names an output"),
        ({"constraints": "1 <= 2"}, "names no output"),
    ],
)
def test_roles_that_cannot_work_are_refused_before_a_file_is_made(tmp_path, options, cause):
    with pytest.raises(InputError, match=cause):
        Optimizer(BOX, study=tmp_path / "s.db", **options)
    assert not list(tmp_path.iterdir())


def test_a_line_fitted_by_hand_has_the_textbooks_standard_errors():
    t, y = np.arange(6.0), np.array([0.1, 0.9, 2.2, 2.8, 4.1, 5.0])
    line = linregress(t, y)
    optimizer = Optimizer({"slope": (0, 2), "intercept": (-1, 1)}, residuals=True)
    for slope, intercept in [(0, 0), (2, 0), (1, 1), (1, -1), (line.slope, line.intercept)]:
        optimizer.add([slope, intercept], slope * t + intercept - y)
    result = optimizer.result()
    assert result.cost == pytest.approx(result.residuals @ result.residuals / 2)
    expected = f"slope={line.stderr:.2g}, intercept={line.intercept_stderr:.2g} (estimates"
    assert dict(result.facts())["std. errors"].startswith(expected)


@pytest.mark.parametrize(
    ("constraint", "best"),
    [
        ("mode == 'fine'", 10),
        ("size == 3", 3),
        ("dose == 2.5", 100),
        ("n == 3", 2),
        ("n + size == 7", 3),
        ("status == 'ok'", 4),
        ("'ok' == status", 4),
        ("status != 'bad'", 4),
        ("status in ['ok', 'fair'] and mode == 'fine'", 14),
    ],
)
def test_a_constraint_may_equate_options_counts_and_texts(constraint, best):
    def measure(x):
        value = x["size"] + 10 * (x["mode"] == "fine") + 100 * (x["dose"] == 2.5)
        return {"value": value, "n": x["size"] + 1, "status": "ok" if x["size"] > 3 else "bad"}

    space = {"size": Integer(0, 4), "mode": Choice(["coarse", "fine"]), "dose": Choice([1, 2.5])}
    assert minimize(measure, space, constraints=constraint, budget=20, seed=1).fun == best


def test_an_equation_needs_a_tolerance_once_its_output_proves_to_be_no_count(tmp_path):
    def measure(x):
        return {"value": 1, "flow": 3.01 + x["a"] / 100}

    with pytest.raises(InputError, match=r"flow is 3\.0.*give a tolerance"):
        minimize(measure, BOX, constraints="flow == 3", budget=50, seed=1, study=tmp_path / "s.db")
    mended = load_study(tmp_path / "s.db", constraints="flow == 3 +- 0.1")
    assert 0 < len(mended.ranking()) == mended.nfev < 10


def test_a_misspelt_option_is_refused_beside_a_text_output():
    with pytest.raises(InputError, match="did you mean 'fine'"):
        Optimizer({"mode": Choice(["fine", "raw"])}, constraints="mode == 'fin' and state == 'ok'")


def test_an_output_may_only_break_ties():
    roles = Outputs({"score": "max", "size": "then min", "age": "then max"})
    assert (roles.objectives, Outputs(**roles.describe())) == ({"score": "max"}, roles)
    assert str(roles) == "maximise score, then minimise size, then maximise age"
    assert roles.tie_key({"score": 1, "size": 2, "age": 3}) == (2, -3)
    assert roles.tie_key({"age": 3}) == (math.inf, -3)

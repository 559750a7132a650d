"""`related`: the best settings of similar problems are tried first."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner
from sklearn.base import clone
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge

import sagrs
from sagrs import Choice, InputError, Integer, Mixture, Optimizer, Permutation, Real, Rows
from sagrs.cli.main import main

SPACE = {"heat": Real(20, 80), "base": Choice(["a", "b"])}
TABLE = {"heat": [30.5, 61.1, 70], "base": ["a", "b", "a"], "value": [3, 1, 2]}
BEST = {"heat": 61.1, "base": "b"}


def study(space=SPACE, rows=TABLE, **options):
    optimizer = Optimizer(space, **options)
    for row in pd.DataFrame(rows).to_dict("records"):
        optimizer.add({name: row.pop(name) for name in space}, row)
    return optimizer


def first(related, space=SPACE, **options):
    [trial] = Optimizer(space, related=related, seed=1, **options).ask()
    assert trial.origin == "related"
    return trial.x


def test_every_kind_of_source_gives_its_best_and_is_only_read(tmp_path):
    earlier = study(study=tmp_path / "old.db")
    earlier.export_csv(tmp_path / "old.xlsx")
    (tmp_path / "old.csv").write_text("Heat (C);base;result\n30,5;a;3\n61,1;b;1\n50;b;failed\n")
    files = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for source in [*files, earlier, earlier.result(), pd.DataFrame(TABLE)]:
        assert first([source]) == first(source) == BEST
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == files


def test_related_results_are_never_the_answer_nor_tried_again(tmp_path):
    for budget in (3, 5):
        result = sagrs.minimize(
            lambda x: x["heat"],
            SPACE | {"new": Real(0, 1)},
            budget=budget,
            related=[study()],
            study=tmp_path / "new.db",
        )
    assert [t.origin == "related" for t in result.history] == [True] + [False] * 4
    assert result.fun == result.x["heat"]


def test_a_best_setting_is_brought_into_another_space():
    narrow = {"heat": Integer(20, 55, step=10), "base": Choice(["b", "c"]), "new": Real(0, 1)}
    x = first(study(), narrow, rules="new > 0.9")
    assert (x["heat"], x["base"]) == (50, "b") and x["new"] > 0.9
    assert first(study(), SPACE | {"base": Choice(["a", "c"])}) == {"heat": 70, "base": "a"}
    assert first(study(), SPACE | {"base": Choice(["c", "d"])})["heat"] == 61.1
    listed = Optimizer(SPACE | {"heat": Integer(20, 80)}, related=study()).ask(2)
    assert [t.x["heat"] for t in listed] == [61, 70]
    assert first(study(), rules="heat > 65") == {"heat": 70, "base": "a"}


def test_rows_mixtures_and_lists_carry_over():
    def space(substrate, parts):
        table = {"substrate": [substrate] * 3, "ligand": ["A", "B", "C"], "dose": [1, 2, 3]}
        return {"run": Rows(table), "m": Mixture(parts, step=0.1), "o": Permutation(list("xyz"))}

    earlier = Optimizer(space("S1", ["p", "q"]))
    earlier.add({"run": {"ligand": "B"}, "m": {"p": 0.3, "q": 0.7}, "o": list("zxy")}, 1)
    assert first(earlier, space("S2", ["p", "q", "r"])) == {
        "run": {"substrate": "S2", "ligand": "B", "dose": 2},
        "m": {"p": 0.3, "q": 0.7, "r": 0},
        "o": list("zxy"),
    }


def test_the_best_is_feasible_and_by_the_shared_objective():
    rows = TABLE | {"cost": [1, 9, 5]}
    both = study(rows=rows, objectives={"value": "min", "cost": "min"})
    assert first(both, objectives={"cost": "min"})["heat"] == 30.5
    assert first(study(rows=rows, constraints="cost < 6"))["heat"] == 70
    assert first(pd.DataFrame(rows), constraints="cost < 6")["heat"] == 70
    assert first(pd.DataFrame(rows), maximize=True)["heat"] == 30.5


def test_a_related_start_takes_the_held_values_once():
    optimizer = Optimizer(SPACE, related=study(), seed=1)
    assert optimizer.ask(given={"base": "a"})[0].x == {"heat": 61.1, "base": "a"}
    assert optimizer.ask(given={"base": "b"})[0].origin != "related"
    plate = Optimizer(SPACE, related=study(), seed=1).ask(2, same="heat")
    assert [t.x["heat"] for t in plate] == [61.1, 61.1]


def test_a_calibration_starts_from_a_related_fit():
    def fit(target, **options):
        return sagrs.least_squares(lambda x: x - target, [(0, 1)] * 2, seed=1, **options)

    earlier = fit(0.3, budget=6)
    assert fit(0.31, budget=2, related=[earlier]).history[0].x.tolist() == earlier.x.tolist()


def test_a_scikit_learn_search_starts_from_an_earlier_one():
    X, y = make_regression(30, 3, noise=5, random_state=0)
    search = sagrs.SurrogateSearchCV(Ridge(), {"alpha": Real(0.01, 100)}, n_iter=3, cv=2)
    earlier = search.fit(X, y).result_
    later = clone(search.set_params(related=[earlier])).fit(X[5:], y[5:])
    assert later.cv_results_["params"][0] == search.best_params_


def test_a_run_from_the_command_line_starts_from_a_table(tmp_path):
    (table := tmp_path / "old.csv").write_text("x0,x1,value\n1,2,5\n3,4,1\n")
    words = ["run", "--objective", "sphere", "--budget", "1", "--json", "--related", str(table)]
    assert json.loads(CliRunner().invoke(main, words).stdout)["x"] == [3, 4]


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: study({"other": Real(0, 1)}, {"other": [0], "value": [1]}), "shares no variable"),
        (lambda: study(maximize=True), "is to maximise value, but this study is to minimise"),
        (lambda: Optimizer(SPACE), "has no results"),
        (lambda: pd.DataFrame({"heat": [30], "mass": [1]}), "no column 'value'"),
        (lambda: "missing.db", "related missing.db: cannot read it"),
        (lambda: 3, "give a study, a result or a table"),
    ],
)
def test_a_source_that_cannot_guide_is_refused_before_a_study_is_made(source, message, tmp_path):
    with pytest.raises(InputError, match=message):
        Optimizer(SPACE, related=[source()], study=tmp_path / "new.db")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("as_table", [False, True])
def test_a_source_is_ranked_by_this_studys_target_and_constraints(as_table):
    earlier = study(objectives={"value": 1}).result()
    source = earlier.to_dataframe() if as_table else earlier
    assert first(iter([source]), objectives={"value": 2.9})["heat"] == 30.5
    assert first(source, objectives={"value": 1}, constraints="heat >= 65")["heat"] == 70

import itertools
import math
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import Bounds
from scipy.spatial.distance import cdist

from sagrs import Choice, Fixed, InputError, Integer, Mixture, Real, Rows, Space
from sagrs.space.parsing import cell_reader
from sagrs.space.stored import describe, rebuild

ALLOYS = [
    {"name": "A", "carbon": 0.1, "kind": "steel"},
    {"name": "B", "carbon": 0.4, "kind": "steel"},
    {"name": "C", "carbon": 0.4, "kind": "steel"},
    {"name": "D", "carbon": None, "kind": "iron"},
]
EVERYTHING = Space(
    {
        "tiny": (1e-9, 2e-9),
        "rate": Real(1e-5, 1, log=True),
        "heat": Real(20, 40, step=0.1),
        "trees": Integer(1, 1000, log=True),
        "even": Integer(-4, 5, step=2),
        "flag": Choice([False, True]),
        "loss": Choice(["l1", "l2", None]),
        "kept": Fixed("as is"),
        "blend": Mixture({"a": (0.1, 0.5), "b": (0, 1), "c": (0.2, 0.3)}),
        "dough": Mixture(["flour", "water", "oil"], total=100, step=2.5),
        "alloy": Rows(ALLOYS),
    }
)


def settings(space, count=300):
    return space.decode_all(space.sample(count, np.random.default_rng(0)))


@given(st.lists(st.floats(-0.5, 1.5), min_size=EVERYTHING.dim, max_size=EVERYTHING.dim))
def test_any_point_snaps_to_the_coordinates_of_a_valid_setting(point):
    snapped = EVERYTHING.snap(np.array([point]))
    x = EVERYTHING.decode(snapped[0])
    np.testing.assert_allclose(EVERYTHING.encode(x), snapped[0], rtol=0, atol=4e-15)
    assert EVERYTHING.contains(snapped).all()
    assert 1e-5 <= x["rate"] <= 1
    assert x["heat"] == float(f"{x['heat']:.1f}")
    assert type(x["trees"]) is int
    assert x["even"] in (-4, -2, 0, 2, 4)
    assert sum(x["blend"].values()) == pytest.approx(1, abs=1e-14)
    assert 0.1 <= x["blend"]["a"] <= 0.5
    assert 0.2 <= x["blend"]["c"] <= 0.3
    assert sum(x["dough"].values()) == 100
    assert all(share % 2.5 == 0 for share in x["dough"].values())
    assert x["alloy"] in ALLOYS


@pytest.mark.parametrize(
    "bounds", [[(1, 100), (-3, 0.1)], np.array([[1, 100], [-3, 0.1]]), Bounds([1, -3], [100, 0.1])]
)
def test_bounds_are_real_and_their_corners_are_exact(bounds):
    space = Space(bounds)
    assert space.size is None
    assert space.decode([0, 1]).tolist() == [1, 0.1]
    assert space.decode([0.5, 0]).tolist() == [50.5, -3]


def test_a_log_scale_is_even_in_decades_and_exact_at_its_ends():
    space = Space([Real(1e-5, 1e-1, log=True)])
    assert [space.decode([u])[0] for u in (0, 1)] == [1e-5, 1e-1]
    assert space.decode([0.25])[0] == pytest.approx(1e-4)


def test_equal_bounds_take_no_coordinate():
    space = Space([(2, 2), (0, 4)])
    assert space.dim == 1
    assert space.decode([0.25]).tolist() == [2, 1]


def test_points_too_close_to_be_different_settings_snap_together():
    snapped = Space([(1e9, 1e9 + 1)]).snap(np.array([[0.5], [0.5 + 1e-12]]))
    assert snapped[0] == snapped[1]


def test_the_ends_of_a_grid_are_sampled_as_often_as_the_middle():
    counts = Counter(x[0] for x in settings(Space([Integer(0, 2)]), 3000))
    assert all(900 < counts[value] < 1100 for value in (0, 1, 2))


def test_a_grid_reaches_a_bound_that_floats_miss():
    space = Space([Real(0, 0.3, step=0.1)])
    assert [x[0] for x in space.decode_all(space.enumerate())] == [0, 0.1, 0.2, 0.3]


@pytest.mark.parametrize(
    "options",
    [
        [250, 500],
        [None, "a"],
        ["a", "bbb", "cc"],
        [True, 1, 1.5],
        [1, 1.0, "1"],
        ["len", len],
        [(1,), (1, 2)],
        [lambda: 1, lambda: 2],
    ],
)
def test_the_objective_gets_the_very_option(options):
    space = Space({"c": Choice(options)})
    values = [x["c"] for x in space.decode_all(space.enumerate())]
    assert all(value is option for value, option in zip(values, options, strict=True))
    assert all(space.restore(space.plain({"c": value}))["c"] is value for value in values)


def test_a_stepped_mixture_lists_every_composition_once():
    space = Space({"m": Mixture({"a": (0, 1), "b": (0.2, 0.5), "c": (0, 0.6)}, step=0.1)})
    tenths = itertools.product(range(11), range(2, 6), range(7))
    expected = sorted(tuple(n / 10 for n in row) for row in tenths if sum(row) == 10)
    assert sorted(tuple(x["m"].values()) for x in space.decode_all(space.enumerate())) == expected
    assert space.size == len(expected)


def test_a_mixture_has_no_dust_at_a_corner():
    assert Space({"m": Mixture(list("abc"))}).decode([1, 0, 1e-16])["m"] == {"a": 1, "b": 0, "c": 0}


def test_eight_fractions_are_uniform_on_the_simplex():
    shares = [x["m"]["a"] for x in settings(Space({"m": Mixture(list("abcdefgh"))}), 4000)]
    assert np.mean(np.array(shares) > 0.2) == pytest.approx(0.8**7, abs=0.02)


@pytest.mark.parametrize(
    "table",
    [
        ALLOYS,
        iter(ALLOYS),
        pd.DataFrame(ALLOYS),
        pd.DataFrame(ALLOYS).to_dict("list"),
        pd.DataFrame(ALLOYS, index=[7, 3, 9, 4]),
        pd.DataFrame(ALLOYS).set_index("name"),
        pd.DataFrame(ALLOYS).set_index("name", drop=False),
        pd.DataFrame(ALLOYS).set_index(["kind", "name"]),
    ],
)
def test_rows_with_the_same_features_stay_apart(table):
    space = Space({"alloy": Rows(table)})
    assert [x["alloy"] for x in space.decode_all(space.enumerate())] == ALLOYS


@pytest.mark.parametrize(
    ("index", "first", "features"),
    [
        (["p", "q"], {"index": "p"}, ["flow"]),
        (pd.period_range("2024-01", periods=2, freq="M"), {"index": "2024-01"}, ["flow"]),
        (pd.Index([17, 4], name="id"), {"id": 17}, ["flow"]),
        (pd.Index([0.5, 2.5], name="bore"), {"bore": 0.5}, ["bore", "flow"]),
        (pd.to_datetime(["2024-01-31", "2024-02-01"]), {"index": "2024-01-31T00:00:00"}, ["flow"]),
    ],
)
def test_a_dataframes_index_names_its_rows(index, first, features):
    space = Space({"pump": Rows(pd.DataFrame({"flow": [1, 2]}, index=index))})
    assert space.clean({"pump": first}) == {"pump": first | {"flow": 1}}
    assert space.variables["pump"].features == features


@pytest.mark.parametrize(
    ("given", "plain"),
    [
        (Integer(0, 5, step=None), Integer(0, 5)),
        (Mixture(pd.Index(["a", "b"])), Mixture(["a", "b"])),
        (Mixture(np.array(["a", "b"])), Mixture(["a", "b"])),
        (Rows(pd.DataFrame([1, 2]), features=[0, 0]), Rows({"0": [1, 2]})),
        (Rows({"price": [Decimal("1.5"), Decimal("NaN")]}), Rows({"price": [1.5, None]})),
    ],
)
def test_other_forms_of_an_argument_give_the_same_variable(given, plain):
    assert describe(Space({"v": given})) == describe(Space({"v": plain}))


def test_nothing_is_in_an_empty_list():
    assert Space({"n": Integer(1, 3)}, "n not in []").size == 3


def test_a_variable_cannot_have_the_name_of_anothers_part():
    with pytest.raises(InputError, match=r"'blend\.oil' stands for two things"):
        Space({"blend": Mixture(["oil", "water"]), "blend.oil": (0, 1)})


def test_a_space_of_a_space_does_not_search_for_allowed_points_again():
    calls = []
    space = Space([(0, 1)], lambda x: calls.append(x) or x[0] < 0.5)
    calls.clear()
    again = Space(space)
    assert not calls
    assert again.allows(np.array([[0.4], [0.6]])).tolist() == [True, False]


def test_a_row_is_named_by_any_cells_that_identify_it():
    space = Space({"alloy": Rows(ALLOYS)})
    assert space.clean({"alloy": {"name": "B"}})["alloy"] == ALLOYS[1]
    assert space.revise({"alloy": ALLOYS[0]}, {"alloy": {"name": "D"}})["alloy"] == ALLOYS[3]
    with pytest.raises(InputError, match="2 rows"):
        space.clean({"alloy": {"carbon": 0.4}})


def test_rows_from_a_file_keep_codes_and_refuse_a_stray_word(tmp_path):
    path = tmp_path / "rows.csv"
    path.write_text("code;size;price\n;-;\n007;1;1,5\n010;2;2,25\n011;3;3\n")
    assert Space({"r": Rows(path)}).size == 3
    row = Space({"r": Rows(path)}).clean({"r": {"code": "007"}})["r"]
    assert repr(row) == "{'code': '007', 'size': 1, 'price': 1.5}"
    for rows, place in [
        ("a,1.5\nb,about 2\nc,3", "row 3, column 'price'"),
        ("a,$1\nb,€2", "row 3, column 'price'"),
        ("a,1\nb,inf", "row 3, column 'price'"),
        ("a,1\nb,2\nTotal,3", "row 4, column 'code'"),
    ]:
        path.write_text(f"code,price\n{rows}\n")
        with pytest.raises(InputError, match=place):
            Space({"r": Rows(path)})


@pytest.mark.parametrize(
    ("variable", "cause"),
    [
        ((2, 1), "above high"),
        ((0, math.inf), "finite"),
        ((None, 1), "finite"),
        ((-1e308, 1e308), "finite"),
        (Real(0, 1, log=True), "log scale"),
        (Real(0, 1, step=2), "step"),
        (Real(0, 1, step=0), "step"),
        (Integer(0, 2.5), "whole"),
        (Choice([]), "options"),
        (Choice("abc"), "list"),
        (["a", "b", "c"], "Choice"),
        (Mixture(["a"]), "two or more"),
        (Mixture({"a": (0, 0.3), "b": (0, 0.3)}), "totals from 0 to 0.6"),
        (Mixture(["a", "b"], step=0.3), "multiples"),
        (Mixture(["a", "b"], total=0), "total must be above 0"),
        (Rows([]), "no rows"),
        (Rows(ALLOYS, features=5), "features must be a list"),
        (Rows(ALLOYS, features=["carbn"]), "'carbon'"),
        (Rows([{"a": [1]}]), "a cell must be"),
        (Rows({"name": "abc", "flow": [1, 2, 3]}), "list of cells, not 'abc'"),
        (Rows({"A": {"flow": 1}, "B": {"flow": 2}}), "must be a list of cells"),
        (Rows(pd.DataFrame([[1, 2], [3, 4]], columns=["a", "a"])), "two columns are called 'a'"),
    ],
)
def test_a_bad_variable_is_named(variable, cause):
    with pytest.raises(InputError, match=f"variable 'bad': .*{cause}"):
        Space({"good": (0, 1), "bad": variable})


def test_a_setting_prints_with_the_digits_that_matter():
    space = Space({"a": (0, 1), "b": (1e9, 1e9 + 1), "c": Real(0, 1e7, step=0.5)})
    x = {"a": 1 / 3, "b": 1e9 + 0.25, "c": 1234567.5}
    assert space.format(x) == "a=0.333333, b=1000000000.25, c=1234567.5"


def test_a_model_is_told_which_coordinates_are_one_variable():
    space = Space(
        {"c": Choice(list("abc")), "k": Fixed(1), "m": Mixture(["p", "q"]), "r": Rows(ALLOYS)}
    )
    assert space.groups.tolist() == [0, 0, 0, 1, 2, 3, 4, 4, 5]
    assert space.categorical.tolist() == [1, 1, 1, 0, 0, 0, 1, 1, 0]


def test_margins_go_on_smoothly_outside_the_box():
    space = Space({"a": (0, 2), "b": Real(1, 100, log=True)}, ["a * b <= 20", "a >= 0.5"])
    margins = space.margins(np.array([[0.5, 0.5], [1.1, -0.5]]))
    np.testing.assert_allclose(margins, [[-10, -0.5], [0.22 - 20, -1.7]])
    assert Space([(0, 1)]).margins(np.zeros((3, 1))).shape == (3, 0)


def test_a_printed_setting_keeps_to_the_rules_and_bounds():
    space = Space({"a": (0, 1), "b": (0, 2 / 3)}, "3 * a <= 2")
    assert space.format({"a": 0.1234567, "b": 2 / 3}) == "a=0.123457, b=0.6666666666666666"
    assert space.format({"a": 0.666666612, "b": 0}) == "a=0.66666661, b=0"
    assert space.format({"a": 0.1234567, "b": 0}, exact=True) == "a=0.1234567, b=0"


def test_options_that_look_alike_have_cells_that_do_not():
    options = [1, "1", 1.0, True, "true", None, "", "a", "A"]
    space = Space({"c": Choice(options * 2)})
    cells = [space.flatten({"c": option})["c"] for option in options]
    assert cells == [1, "1 (text)", "1.0 (float)", True, "true (text)", None, "(text)", "a", "A"]
    read = [cell_reader(space, "c")("" if cell is None else str(cell)) for cell in cells]
    assert repr([space.clean({"c": cell})["c"] for cell in read]) == repr(options)


def test_an_ordered_choice_is_one_coordinate():
    space, _ = rebuild(describe(Space({"c": Choice(["S", "M", "L"], ordered=True)})), None)
    assert space.decode_all(np.array([[0.2], [0.3], [0.8]])) == [{"c": c} for c in "SML"]
    assert not space.categorical.any()


def test_a_huge_space_is_refused_before_it_is_built():
    assert Space({"c": Choice(range(1000))}).size == 1000
    with pytest.raises(InputError, match=r"too large.*'c10'"):
        Space({f"c{i}": Choice(range(1000)) for i in range(200)})
    with pytest.raises(InputError, match="'name' has 30,000 different texts"):
        Space({"r": Rows({"name": [f"n{i}" for i in range(30_000)]}, features=["name"])})


def test_snapping_finds_the_nearest_row():
    rng = np.random.default_rng(0)
    space = Space({"r": Rows(pd.DataFrame(rng.random((500, 20))))})
    rows, points = space.enumerate(), rng.random((50, 20))
    np.testing.assert_array_equal(space.snap(points), rows[cdist(points, rows).argmin(axis=1)])
    np.testing.assert_array_equal(space.snap(rows), rows)


@pytest.mark.parametrize("names", [["A", "B", "C"], [11, 12, 13]])
def test_a_row_is_the_same_while_its_name_and_features_are(names):
    table = {"name": names, "flow": [1, 2, 2], "stock": [5, 6, 7]}
    old = Space({"r": Rows(table, features=["flow"])})
    results = old.decode_all(old.enumerate())
    edited = Space({"r": Rows(table | {"stock": [0, 0, 0], "note": [*"ppq"]}, features=["flow"])})
    np.testing.assert_array_equal(edited.encode_all(results), edited.enumerate())
    assert edited.key(results[0]) == edited.key(edited.decode(edited.enumerate()[0]))
    # The first has another flow now, and the second is gone, though its twin is still there.
    other = Space({"r": Rows({"name": names[::2], "flow": [3, 2]}, features=["flow"])})
    assert other.holds(results).tolist() == [False, False, True]


@pytest.mark.parametrize("load", [Fixed(5.0), Real(5, 5)])
def test_results_at_other_values_of_a_fixed_number_get_a_coordinate(load):
    space = Space({"x": Integer(0, 2), "load": load}, "x > 0")
    results = [space.clean({"x": 1, "load": other}) for other in (1, 5, 10)]
    assert space.covering(results[1:2]) is space
    wider = space.covering(results)
    assert wider.encode_all(results)[:, 1].tolist() == pytest.approx([0.1, 0.5, 1])
    assert wider.holds(results).tolist() == [False, True, False]
    assert wider.enumerate().tolist() == [[0.5, 0.5], [1, 0.5]]
    assert wider.snap(np.ones((1, 2))).tolist() == [[1, 0.5]]
    assert {x["load"] for x in settings(wider)} == {5}


def test_a_subclass_is_stored_as_the_kind_that_it_extends():
    class Celsius(Real):
        def __init__(self):
            super().__init__(20, 80)

    own = Space({"heat": Celsius()})
    description = describe(own)
    assert rebuild(description, own)[0] is own
    assert repr(rebuild(description, None)[0]) == repr(Space({"heat": (20, 80)}))
    description["variables"]["heat"]["type"] = "celsius"  # as format 1 has it
    assert rebuild(description, None)[0].decode([0.5]) == {"heat": 50}


@pytest.mark.parametrize("added", [{"price": [9, 5, 7]}, {"sku": ["u", "v", "w"]}])
def test_a_row_keeps_its_results_when_a_feature_or_another_name_is_added(added):
    table = {"name": ["A", "B", "C"], "flow": [1, 2, 2]}
    old, new = Space({"r": Rows(table)}), Space({"r": Rows(added | table)})
    assert new.variables["r"].can_replace(old.variables["r"])
    np.testing.assert_array_equal(new.encode_all(old.decode_all(old.enumerate())), new.enumerate())
    other = Space({"r": Rows({"alloy": ["x", "y"], "carbon": [1, 2]})})
    assert not other.variables["r"].can_replace(old.variables["r"])


def test_each_broken_function_is_named_and_sees_only_what_the_other_rules_allow():
    rules = ["x0 > 0", lambda x: math.log(x[0]) < 1, lambda x: x[1] < 4, "pi > 3"]
    results = [np.array(x, dtype=float) for x in [(-1, 0), (3, 0), (1, 5), (1, 1), (9, 0)]]
    assert Space([(-5, 5)] * 2, rules).why_outside(results) == {
        "x0 is outside -5 to 5": [4],
        "the rule x0 > 0 is broken": [0],
        "the rule <lambda> is broken": [1, 2],
    }

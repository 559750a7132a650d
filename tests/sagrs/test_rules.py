import itertools
import math

import numpy as np
import pytest

from sagrs import Choice, InputError, Integer, Mixture, Real, Rows, Space
from sagrs.rules import Rule

GRID = {
    "x": Integer(-2, 3),
    "y": Real(0, 2, step=0.5),
    "loss": Choice(["l1", "l2", None]),
    "fast": Choice([True, False]),
}


@pytest.mark.parametrize(
    ("text", "python"),
    [
        ("x < y", lambda x, y, **_: x < y),
        ("x * y <= 2", lambda x, y, **_: x * y <= 2),
        ("−1 ≤ x ≠ 2 and y ≥ 1", lambda x, y, **_: -1 <= x != 2 and y >= 1),
        ("-1 < x <= y != 1", lambda x, y, **_: -1 < x <= y != 1),
        ("not (x > 0 and y >= 1)", lambda x, y, **_: not (x > 0 and y >= 1)),
        ("not 0 < x < 2", lambda x, **_: not 0 < x < 2),
        ("x % 2 == 0 or x ** 2 // 2 > y", lambda x, y, **_: x % 2 == 0 or x**2 // 2 > y),
        ("max(abs(x), y, 1) < sqrt(pi)", lambda x, y, **_: max(abs(x), y) < math.sqrt(math.pi)),
        ("1 / y < 1", lambda y, **_: y > 1),
        ("sqrt(x) >= 0", lambda x, **_: x >= 0),
        ("(x > 0) + (y > 0) <= 1", lambda x, y, **_: x <= 0 or y <= 0),
        ("x not in [0, 2]", lambda x, **_: x not in (0, 2)),
        ("loss in ['l1', None] or x == 1", lambda x, loss, **_: loss != "l2" or x == 1),
        ("not fast or loss != 'l1'", lambda loss, fast, **_: not fast or loss != "l1"),
        ("fast == true", lambda fast, **_: fast),
        ("loss is not None and fast is False", lambda loss, fast, **_: bool(loss) > fast),
        ("-1 < 1 + x < 1", lambda x, **_: x == -1),
    ],
)
def test_a_written_rule_means_what_it_does_in_python(text, python):
    free = Space(GRID)
    expected = [x for x in free.decode_all(free.enumerate()) if python(**x)]
    for rule in (text, lambda x: python(**x)):
        space = Space(GRID, [rule])
        assert space.decode_all(space.enumerate()) == expected
        assert space.size == len(expected)


def test_rules_on_decimals_hold_as_they_do_on_paper():
    tenths = [Real(0, 1, step=0.1)] * 2
    assert Space(tenths, "x0 + x1 == 0.3").size == 4
    assert Space(tenths, "x[0] + x[1] > 0.3").size == 121 - 10


def test_an_equation_between_reals_points_to_what_works():
    with pytest.raises(InputError, match="use a Mixture"):
        Space([(0, 1)] * 2, "x0 + x1 == 1")


def test_rules_reach_parts_and_awkward_names():
    variables = {
        "flow rate": (0, 1),
        "blend": Mixture(["a", "b"]),
        "pump": Rows({"name": ["p", "q"], "limit": [0.2, 0.6]}),
    }
    space = Space(variables, ['x["flow rate"] * blend.a < pump.limit', "pump.name != 'q'"])
    for x in space.decode_all(space.sample(100, np.random.default_rng(0))):
        assert x["flow rate"] * x["blend"]["a"] < 0.2


def test_rules_that_chance_never_meets_still_give_spread_points():
    rules = [f"x{i} < x{i + 1}" for i in range(11)]  # one point in 479 million
    points = Space([(0, 1)] * 12, rules).sample(50, np.random.default_rng(0))
    assert len(np.unique(points, axis=0)) == 50
    assert all(a < b for point in points for a, b in itertools.pairwise(point))
    assert points[:, 6].std() > 0.05


@pytest.mark.parametrize("variable", [Real(0, 1), Integer(0, 9)])
def test_a_contradiction_is_reported_at_once(variable):
    with pytest.raises(InputError, match=r"no setting .*obeys the rules.*x < y; y < x"):
        Space({"x": variable, "y": variable}, ["x < y", "y < x"])


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("los == 'l1'", "did you mean 'loss'"),
        ("LOSS == 'l1'", "did you mean 'loss'"),
        ("loss != 'l3'", "'l3'"),
        ("loss == l1", "in quotes, as 'l1'"),
        ("x > 0 + y > 0 <= 1", "in brackets"),
        ("x != 0 + y != 0 + fast != 0 <= 1", "in brackets"),
        ("(x > 0) & (y > 0)", "`and` or `or`"),
        ("x > 0 | y > 0", "`and` or `or`"),
        ("x <= 1,000", "without commas"),
        ("x = 1", "cannot be read"),
        ("x + y", "not a comparison"),
        ("x ^ 2 < 1", r"x\*\*2"),
        ("loss * 2 < 1", "not a number"),
        ("loss < 'l2'", "order"),
        ("print(x) == 1", "not allowed"),
        ("x.real > 0", "unknown variable"),
        ("x" + " + x" * 1200 + " < 1", "too large|cannot be read"),
        ("x < 1 " * 1000, "5000 characters"),
        (lambda x: x["x"] - 1, "True or False"),
    ],
    ids=lambda value: str(value)[:20].partition(" at")[0],
)
def test_a_bad_rule_is_explained(rule, cause):
    with pytest.raises(InputError, match=cause):
        Space(GRID, [rule])


@pytest.mark.parametrize(
    ("text", "margins"),
    [
        ("a <= 2 * b", [-5]),
        ("a >= b", [2]),
        ("0 < a <= b", [-1, -2]),
        ("abs(a - b) <= 0.5", [-2.5, 1.5]),
        ("a + b == 4.25 +- 0.5", [-0.25, -0.75]),
        ("a == 2 ± 0.5", [0.5, -1.5]),
        ("a > 3 or b > 4", [1]),
    ],
)
def test_a_margin_is_the_difference_of_a_comparisons_sides(text, margins):
    rule, columns = Rule(text, ["a", "b"]), {"a": np.array([1.0]), "b": np.array([3.0])}
    assert np.ravel(rule.margins(columns)).tolist() == margins
    assert (rule.violation(columns) == 0) == (max(margins) <= 0)


@pytest.mark.parametrize("text", ["sag(mm) <= 1", "yield% <= 1"])
def test_the_error_for_an_odd_name_shows_how_to_write_it(text):
    with pytest.raises(InputError, match=r'x\["heat \(C\)"\]'):
        Rule(text).margins({"mm": np.zeros(1)})


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("value 1 <= 0.1", {"value 1"}),
        ("max heat + sag (mm) < 2 and not val loss > 1e-3", {"max heat", "sag (mm)", "val loss"}),
        ("abs (a - b) <= max (c, 1) or not (d > 0)", {*"abcd"}),
        ("a in (1, 2) and x['b c'] == 3 +- 0.5", {"a", "b c"}),
    ],
)
def test_an_outputs_name_may_have_several_words(text, names):
    assert Rule(text).columns == names

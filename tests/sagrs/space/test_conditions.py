import itertools

import numpy as np
import pytest

from sagrs import Choice, Fixed, InputError, Integer, Mixture, Real, Space
from sagrs.space.stored import describe, rebuild

NESTED = {
    "shift": Choice([0, 1, 2], when="degree > 2"),  # before the variable that it depends on
    "kernel": Choice(["linear", "poly", "rbf"]),
    "degree": Integer(2, 4, when="kernel in ['poly']"),
    "cache": Fixed(7, when="kernel != 'linear'"),
    "c": Integer(1, 3),
}
EVERY = [
    {"kernel": "linear"},
    {"kernel": "rbf", "cache": 7},
    {"kernel": "poly", "cache": 7, "degree": 2},
    *({"kernel": "poly", "cache": 7, "degree": d, "shift": s} for d in (3, 4) for s in (0, 1, 2)),
]
EVERY = [x | {"c": c} for x in EVERY for c in (1, 2, 3)]


def as_set(settings):
    return {tuple(sorted(x.items())) for x in settings}


def test_each_distinct_setting_is_counted_and_listed_once():
    space = Space(NESTED)
    assert space.size == len(space.enumerate()) == len(EVERY)
    assert as_set(space.decode_all(space.enumerate())) == as_set(EVERY)


def test_equal_settings_have_equal_points():
    space = Space(NESTED)
    points = space.snap(np.random.default_rng(0).random((3000, space.dim)))
    assert len(np.unique(points, axis=0)) == len(EVERY)
    np.testing.assert_array_equal(space.encode_all(space.decode_all(points)), points)
    point = space.encode({"kernel": "linear", "c": 1})
    assert point.tolist() == [0, 0, 0, 1, 0, 0, 0.5, 0]
    assert space.applies(point[None]).tolist() == [[0, 0, 0, 1, 1, 1, 0, 1]]


@pytest.mark.parametrize(
    ("rule", "python"),
    [
        ("degree * c <= 4", lambda x: x.get("degree", 0) * x["c"] <= 4),
        ("degree > c", lambda x: x.get("degree", 9) > x["c"]),
        ("not degree > c", lambda x: x.get("degree", 0) <= x["c"]),
        ("degree < 4 and c < 3", lambda x: x.get("degree", 0) < 4 and x["c"] < 3),
        ("shift + c <= 2", lambda x: x.get("shift", 0) + x["c"] <= 2),
        ("min(degree, c) >= 3", lambda x: min(x.get("degree", 9), x["c"]) >= 3),
        ("(shift > 0) + (c > 1) == 1", lambda x: (x.get("shift", 0) > 0) + (x["c"] > 1) == 1),
    ],
)
def test_a_rule_passes_over_what_does_not_apply(rule, python):
    space = Space(NESTED, rule)
    assert as_set(space.decode_all(space.enumerate())) == as_set(filter(python, EVERY))
    assert space.holds(EVERY).tolist() == list(map(python, EVERY))
    margins = space.margins(space.encode_all(EVERY))
    assert (margins <= 0).all(axis=1).tolist() == list(map(python, EVERY))


def test_a_function_that_reads_an_absent_variable_is_told_how():
    with pytest.raises(InputError, match=r"x\.get"):
        Space(NESTED, lambda x: x["degree"] < 4)


def test_a_told_setting_needs_exactly_what_applies():
    space = Space(NESTED)
    linear = space.clean({"kernel": "linear", "degree": 3, "shift": None, "c": 1})
    assert linear == {"kernel": "linear", "c": 1}
    assert space.format(linear) == "kernel=linear, c=1"
    assert space.flatten(linear)["degree"] is None
    assert space.arguments(linear) == linear
    poly = space.revise(linear, {"kernel": "poly", "degree": 2})
    assert poly == {"kernel": "poly", "degree": 2, "cache": 7, "c": 1}
    assert space.revise(poly, {"kernel": "linear"}) == linear
    with pytest.raises(InputError, match="'shift': a value is needed"):
        space.revise(poly, {"degree": 3})
    with pytest.raises(InputError, match="'degree': it applies only when kernel in"):
        space.revise(linear, {"degree": 3})


def test_conditions_are_stored_and_read_from_files(tmp_path):
    (tmp_path / "space.toml").write_text(
        'on = { options = [true, false] }\nrate = { low = 0, high = 1, when = "on" }\n'
    )
    space, _ = rebuild(describe(Space.from_toml(tmp_path / "space.toml")), None)
    assert space.decode_all(np.array([[0, 0.25], [1, 0.25]])) == [
        {"on": True, "rate": 0.25},
        {"on": False},
    ]
    assert space.restore(space.plain({"on": False})) == {"on": False}


@pytest.mark.parametrize("name", ["num.impute.selected.cpo", "lambda", "net.0.in", "max-depth (m)"])
def test_a_condition_may_name_any_variable(name):
    space = Space({name: Choice(["a", "b"]), "k": Integer(0, 2, when=f"{name} in ['a']")})
    assert space.size == 4


def test_a_condition_that_chance_never_meets_is_not_refused():
    variables = {"s0": Choice(list("abc"))}
    for parent, child in itertools.pairwise(f"s{i}" for i in range(10)):
        variables[child] = Choice(list("abc"), when=f"{parent} == 'b'")
    variables["blend"] = Mixture(["p", "q"], step=0.5, when="s9 == 'b'")
    assert Space(variables).size == 2 * 10 + 3


@pytest.mark.parametrize(
    ("a", "b", "cause"),
    [
        ("b > 0", "a > 0", "circular: '.' depends on '.' depends on"),
        ("a > 0", None, "circular"),
        ("b > 2", None, "'a' never applies"),
        ("kind == 'p' and b > 0", "kind == 'q'", "'a' never applies"),
        ("kind == 'r'", None, "'a': .*unknown option 'r'"),
        ("knd == 'p'", None, "'a': .*did you mean 'kind'"),
        ("b == 0.5", None, "hardly ever"),
        (lambda x: True, None, "must be text"),
    ],
)
def test_a_condition_that_cannot_work_is_refused(a, b, cause):
    with pytest.raises(InputError, match=cause):
        Space({"kind": Choice(["p", "q"]), "a": Real(0, 1, when=a), "b": Real(0, 1, when=b)})

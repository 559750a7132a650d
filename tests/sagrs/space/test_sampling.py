import itertools
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sagrs import Choice, InputError, Integer, Mixture, Real, Space

NAMES = [f"a{i}" for i in range(12)]


def sampled(space, count=300):
    points = space.sample(count, np.random.default_rng(0))
    return np.array([list(space.flatten(x).values()) for x in space.decode_all(points)])


def count_of(prefix="", test="> 0"):
    return " + ".join(f"({prefix}{name} {test})" for name in NAMES)


@pytest.mark.parametrize(
    ("variables", "rules"),
    [
        (dict.fromkeys(NAMES, (0, 5)), f"{count_of()} <= 3"),
        (dict.fromkeys(NAMES, (0, 5)), f"{count_of()} == 3"),
        (dict.fromkeys(NAMES, (-1, 2.3)), f"{count_of(test='!= 0')} <= 3"),
        (dict.fromkeys(NAMES, (0, 1)), [f"{count_of()} <= 3", "+".join(NAMES) + " == 1 +- 1e-4"]),
        (dict.fromkeys(NAMES, Integer(0, 9)), f"{count_of()} <= 3"),
        ({"m": Mixture(NAMES)}, f"{count_of('m.')} <= 3"),
        ({"m": Mixture(dict.fromkeys(NAMES, (0, 0.6)), step=0.01)}, f"{count_of('m.')} <= 3"),
        ([(0, 1)] * 12, lambda x: np.count_nonzero(x) <= 3),
    ],
)
def test_at_most_three_ingredients_gives_spread_points_with_exact_zeros(variables, rules):
    values = sampled(Space(variables, rules))
    used = values != 0
    assert used.sum(axis=1).max() == 3
    assert (used.sum(axis=1) == 3).mean() > 0.5
    assert len(np.unique(used, axis=0)) > 130  # of the 299 sets, 300 even draws give 189
    assert len(np.unique(values, axis=0)) > 290


def test_a_zero_is_drawn_where_only_a_zero_will_do():
    alone = sampled(Space([(0, 1)] * 2, "x0 == 0 or x0 >= 0.1"))[:, 0]
    assert np.mean(alone == 0) == pytest.approx(0.5, abs=0.1)
    assert sampled(Space([(0, 1)] * 2, "x0 > 0 or x1 > 0.5")).all()


def test_a_wide_band_is_filled_evenly():
    x, y = sampled(Space([(0, 1)] * 2, "x0 == x1 +- 0.2")).T
    assert np.mean(np.abs(x - y) < 0.1) == pytest.approx(0.19 / 0.36, abs=0.08)


@pytest.mark.parametrize("rule", ["{} == 1 +- 1e-7", "0.9999999 <= {} <= 1.0000001"])
def test_a_thin_ring_is_sampled_all_round(rule):
    x, y = sampled(Space([(-2, 2)] * 2, rule.format("x0**2 + x1**2"))).T
    assert np.abs(x**2 + y**2 - 1).max() <= 1.001e-7
    assert np.histogram(np.arctan2(y, x), 6, (-np.pi, np.pi))[0].min() > 25


def test_several_equalities_hold_at_once_away_from_the_bounds():
    rules = ["x0 + x1 + x2 == 1 ± 1e-6", "x3 * x4 == x0 +/- 1e-5 * x1", "x5 < x0"]
    x = sampled(Space([(0, 1)] * 6, rules)).T
    assert np.abs(x[:3].sum(axis=0) - 1).max() <= 1.001e-6
    assert np.abs(x[3] * x[4] - x[0]).max() <= 1e-5
    assert 0 < x.min() < x.max() < 1
    assert x.std(axis=1).min() > 0.08


def test_a_repair_moves_a_point_no_further_than_it_must():
    space = Space([(0, 1)] * 3, "x0 + x1 == 1 +- 1e-6")
    repaired = space.repair(np.array([[0.51, 0.51, 0.2], [0.3, 0.7, 0.9]]))
    np.testing.assert_allclose(repaired, [[0.5, 0.5, 0.2], [0.3, 0.7, 0.9]], atol=1e-6)


def test_the_last_settings_of_a_huge_grid_are_found_and_then_proved_to_be_the_last():
    space = Space([Integer(0, 19)] * 6, "x0 + x1 + x2 + x3 + x4 + x5 <= 3")
    every, rng = space.enumerate(), np.random.default_rng(0)
    assert space.size == len(every) == math.comb(9, 3)
    left, complete = space.unseen(every[2:], 5, rng)
    assert (sorted(left.tolist()), complete) == (every[:2].tolist(), True)
    assert space.unseen(every[2:], 1, rng)[1] is False
    left, complete = space.unseen(every, 1, rng)
    assert (len(left), complete) == (0, True)


def test_under_a_function_the_last_settings_are_found_but_nothing_is_claimed():
    space = Space([Integer(0, 19)] * 6, lambda x: x.sum() <= 2)
    every = np.array([c for c in itertools.product(range(3), repeat=6) if sum(c) <= 2]) / 19
    left, complete = space.unseen(every[:-1], 2, np.random.default_rng(0))
    assert (left.tolist(), complete) == (every[-1:].tolist(), False)


def test_a_contradiction_in_a_huge_grid_is_proved():
    with pytest.raises(InputError, match=r"^no setting obeys"):
        Space([Integer(0, 10**9)] * 3, ["x0 * x0 + x1 + x2 <= 5", "x0 > 2"])


GRID = {"a": Integer(-40, 40), "b": Real(-1, 1, step=0.5), "c": Choice([3, -2, 0])}
EVERY = Space(GRID).enumerate()
TERMS = st.recursive(
    st.sampled_from(["a", "b", "c", "2", "0", "-3", "0.5"]),
    lambda term: (
        st.builds("({} {} {})".format, term, st.sampled_from([*"+-*/%><", "**", "=="]), term)
        | st.builds("{}({})".format, st.sampled_from(["abs", "sqrt", "log", "sin", "-"]), term)
        | st.builds("{}({}, {})".format, st.sampled_from(["min", "max"]), term, term)
    ),
    max_leaves=5,
)
ORDERS = st.sampled_from(["<", "<=", ">", ">=", "==", "!="])


@settings(max_examples=80, deadline=None, derandomize=True)
@given(st.builds("{}({} {} {})".format, st.sampled_from(["", "not "]), TERMS, ORDERS, TERMS))
def test_pruning_never_loses_a_setting(condition):
    space = Space(GRID, f"{condition} or a == 40")
    np.testing.assert_array_equal(space.enumerate(), EVERY[space.allows(EVERY)])

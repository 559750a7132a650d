"""The surrogate's pictures never contradict the measurements."""

import itertools
import re

import numpy as np
import pytest

import sagrs
from sagrs import report
from sagrs.extremes import penalties

OPTIONS = {"option": sagrs.Choice(list("abcd")), "rate": (0, 1)}


@pytest.mark.parametrize("rise", [2.25, 500.5])
def test_a_far_worse_option_is_no_penalty(sampled, rise):
    result = sampled(lambda x: 0.05 + 0.002 * x["rate"] + rise * (x["option"] == "c"), OPTIONS)
    landscape = report.Landscape(result)
    cut = landscape.slice("option")
    assert (cut.settings[-1], cut.mean[-1]) == ("c", pytest.approx(rise + 0.05, rel=0.01))
    assert landscape.importance["option"] > 0.99


@pytest.mark.parametrize(
    ("values", "count"),
    [
        ([0.1, 0.2, 0.3, 1e38], 1),
        ([0.1, 0.2, 0.3, 9999, 9999], 2),
        ([-5, 2, 3, 1e9 + 1, 1e9 + 2], 2),
        ([0.1, 0.2, 0.3, 8765.4], 0),
        ([0, 0, 0, 1000], 0),
        ([1e-30, 1e-29, 1e-28, 1e-9, 5], 0),
        ([1e9, 2e9, 3e9, 1e10], 0),
        ([0, *np.arange(1, 12) * 1e7], 0),
    ],
)
def test_only_plain_penalties_are_set_aside(values, count):
    values = np.array(values, dtype=float)
    assert penalties(values, False).sum() == penalties(-values, True).sum() == count


def test_an_option_that_is_penalised_is_marked_and_the_page_says_so(sampled, words):
    result = sampled(lambda x: 1e10 if x["option"] == "c" else x["rate"], OPTIONS, 40)
    cut = report.Landscape(result).slice("option")
    assert np.array(cut.settings)[cut.avoided["penalised"]].tolist() == ["c"]
    count, text = sum(trial.value > 1 for trial in result.history), words(result)
    assert f"{count} of 40 results, at 1e+10 or beyond. Where they lie depends on option." in text


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("wild", [{7: 30.5}, {7: 8765.4, 20: 312.5}, {7: 1e38}])
def test_a_wild_value_does_not_spoil_the_model(sampled, words, wild, sign):
    count = itertools.count(1)

    def plane(x):
        return sign * wild.get(next(count), 3 * x[0] + x[1])

    result = sampled(plane, [(0, 1)] * 2, 30, maximize=sign < 0)
    landscape = report.Landscape(result)
    assert landscape.importance == pytest.approx({"x0": 0.9, "x1": 0.1}, abs=0.02)
    assert landscape.explained > 0.99
    assert re.search(rf"Set aside .*{re.escape(f'{sign * wild[7]:g}')}", words(result))


def test_the_only_trial_of_a_far_worse_option_is_no_outlier():
    optimizer = sagrs.Optimizer(OPTIONS)
    for rate, option in zip(np.linspace(0, 1, 31), "abd" * 5 + "c" + "abd" * 5, strict=True):
        optimizer.add({"option": option, "rate": rate}, 500.5 if option == "c" else rate)
    assert report.Landscape(optimizer.result()).importance["option"] > 0.9


@pytest.mark.parametrize(("wild", "outliers"), [(9, []), (-9, [7])])
def test_an_outlier_of_a_limited_output_lies_on_the_limits_bad_side(wild, outliers):
    optimizer = sagrs.Optimizer({"a": (0, 1)}, constraints="strength >= 5")
    for i, a in enumerate(np.linspace(0, 1, 15)):
        optimizer.add({"a": a}, {"value": a, "strength": wild if i == 7 else 1 + a / 10})
    assert report.Landscape(optimizer.result(), output="strength").outliers.tolist() == outliers


def test_a_narrow_region_of_far_worse_results_is_modelled(sampled):
    result = sampled(lambda x: x[1] + 500.5 * (x[0] > 0.93), [(0, 1)] * 2)
    assert report.Landscape(result).importance["x0"] > 0.9


def test_results_are_no_outliers_beside_a_crowd_at_the_optimum():
    rng, optimizer = np.random.default_rng(0), sagrs.Optimizer([(0, 1)] * 2)
    for x in np.r_[rng.random((12, 2)), rng.normal(0.5, 1e-4, (300, 2))]:
        optimizer.add(x, np.sum((x - 0.5) ** 2))
    assert len(report.Landscape(optimizer.result()).values) == 312


def test_a_large_study_is_judged_on_part_of_its_folds(sampled):
    rng = np.random.default_rng(0)
    result = sampled(lambda x: x[0] + rng.normal(0, 1 / 12), [(0, 1)] * 3, 1500)
    assert report.Landscape(result, "polynomial").explained == pytest.approx(12 / 13, abs=0.02)


def test_a_slice_along_a_constraints_limit_is_not_marked():
    rng, optimizer = np.random.default_rng(0), sagrs.Optimizer([(0, 1)] * 6)
    for x in [*rng.random((40, 6)), [0.3, 0, 0.2, 0.4, 0.6, 0.8]]:
        optimizer.add(x, sagrs.Outcome(x[0] + x[1], [np.sin(0.3) - np.sin(x[0])]))
    landscape = report.Landscape(optimizer.result())
    marked = [landscape.slice(f"x{axis}").avoided["infeasible"].mean() for axis in range(6)]
    assert marked == pytest.approx([0.3, 0, 0, 0, 0, 0], abs=0.02)


def test_every_reading_counts_in_any_order():
    rng = np.random.default_rng(0)
    rows = [([x], 3 * x + rng.normal(0, 0.3)) for x in np.linspace(0, 1, 15) for _ in range(5)]
    found = []
    for order in rows, rows[::-1]:
        optimizer = sagrs.Optimizer([(0, 1)], noisy=True)
        for x, value in order:
            optimizer.add(x, value)
        landscape = report.Landscape(optimizer.result())
        found.append([landscape.explained, *landscape.slice("x0").mean])
        assert (len(landscape.values), landscape.settings) == (75, 15)
    assert found[0] == pytest.approx(found[1], abs=1e-3)
    assert found[0][1:] == pytest.approx(np.linspace(0, 3, 80), abs=0.2)


@pytest.mark.parametrize("scale", [1, 1e12])
def test_the_infeasible_part_is_marked_and_counted(sampled, words, new_axes, scale):
    result = sampled(lambda x: sagrs.Outcome(sum(x), [scale * (0.3 - x[0]), -1]), [(0, 1)] * 2, 40)
    [shade] = report.plot_slice(result, "x0", new_axes()).patches
    assert (shade.get_x(), shade.get_width()) == pytest.approx((0, 0.3), abs=0.02)
    text = words(result)
    assert f"{sum(not t.feasible for t in result.history)} of 40 results break a constraint" in text
    assert int(re.search(r"About (\d+)% of the space", text)[1]) == pytest.approx(30, abs=4)


def test_each_part_of_a_mixture_has_a_share(sampled):
    result = sampled(lambda x: x["blend"]["b"], {"blend": sagrs.Mixture(list("abcd"))}, 30)
    shares = report.Landscape(result).importance
    assert len(shares) == 4 and shares["blend.b"] > 0.5


def test_a_conditional_variable_is_sliced_where_it_applies(sampled):
    space = {"poly": sagrs.Choice([0, 1]), "degree": sagrs.Integer(2, 5, when="poly == 1")}
    result = sampled(lambda x: x.get("degree", 0) + x["rate"], space | {"rate": (0, 1)})
    cut = report.Landscape(result).slice("degree")
    assert "degree" not in result.x and cut.settings == [2, 3, 4, 5]
    assert np.diff(cut.mean) == pytest.approx([1, 1, 1], abs=0.05)


def test_a_list_is_sliced_by_its_small_changes(sampled):
    space = {"order": sagrs.Permutation(list("xyz")), "taken": sagrs.Subset(list("abc"))}
    result = sampled(lambda x: x["order"].index("y") + sum(map("ab c".index, x["taken"])), space)
    landscape = report.Landscape(result)
    changes = {}
    for cut in map(landscape.slice, space):
        changes |= dict(zip(cut.settings, cut.mean - result.fun, strict=True))
    expected = {"as it is": 0, "+ b": 1, "+ c": 3, f"y ↔ {result.x['order'][2]}": 2}
    assert {name: changes[name] for name in expected} == pytest.approx(expected, abs=0.1)


def test_a_slice_is_what_predict_gives():
    optimizer = sagrs.Optimizer([(0, 1)], seed=1)
    for x in np.linspace(0, 1, 8):
        optimizer.add([x], np.sin(5 * x))
    cut = report.Landscape(optimizer.result()).slice("x0")
    prediction = optimizer.predict([[x] for x in cut.settings])
    assert (cut.mean, cut.std) == (pytest.approx(prediction.mean), pytest.approx(prediction.std))


@pytest.mark.parametrize(
    ("reason", "lost"), [("failed", None), ("stopped", sagrs.Outcome(curve=[9], stopped=True))]
)
def test_an_option_that_never_gave_a_value_is_marked(sampled, reason, lost):
    result = sampled(lambda x: lost if x["option"] == "b" else x["rate"], OPTIONS, 30)
    cut = report.Landscape(result).slice("option")
    assert np.array(cut.settings)[cut.avoided[reason]].tolist() == ["b"]


def test_early_stops_that_are_common_everywhere_shade_only_where_none_finishes():
    optimizer, stopped = sagrs.Optimizer({"rate": (0, 1)}), sagrs.Outcome(curve=[9], stopped=True)
    rng = np.random.default_rng(0)
    for rate in rng.random(120):
        optimizer.add({"rate": rate}, rate if rate < 0.6 and rng.random() < 0.4 else stopped)
    cut = report.Landscape(optimizer.result()).slice("rate")
    rates, shaded = np.array(cut.settings), cut.avoided["stopped"]
    assert not shaded[rates < 0.5].any()
    assert shaded[rates > 0.8].all()

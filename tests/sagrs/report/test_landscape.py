"""The surrogate's pictures never contradict the measurements."""

import itertools
import re

import numpy as np
import pytest

import sagrs
from sagrs import report
from sagrs.results.extremes import penalties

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


def test_stopped_trials_show_which_variable_matters(words):
    def training(x):
        for epoch in range(1, 11):
            yield 4 * x["rate"] + 2 * x["dropout"] + 1 / epoch

    space = {"rate": (0, 1), "dropout": (0, 1), "width": (0, 1)}
    optimizer, rng = sagrs.Optimizer(space), np.random.default_rng(0)
    for number in range(40):
        x = dict(zip(space, rng.random(3), strict=True))
        x["rate"] *= number >= 15  # the trials that ran to the end share one rate
        curve = list(training(x))
        early = sagrs.Outcome(curve=curve[: 2 + number % 3], stopped=True)
        optimizer.add(x, early if x["rate"] else sagrs.Outcome(curve[-1], curve=curve))
    expected = {"rate": 0.8, "dropout": 0.2, "width": 0}
    assert report.Landscape(optimizer.result()).importance == pytest.approx(expected, abs=0.03)
    assert "25 of the results are forecasts" in words(optimizer.result())


def test_a_calibrations_shares_and_slices_come_from_its_residuals():
    times = np.linspace(0, 4, 60)
    readings = 2.5 * np.exp(-1.3 * times) + 0.5 + np.random.default_rng(0).normal(0, 0.05, 60)

    def residuals(x):
        return x["height"] * np.exp(-x["rate"] * times) + x["level"] - readings

    def cost(x):
        return residuals(x) @ residuals(x) / 2

    space = {"height": (0, 5), "rate": sagrs.Real(0.1, 10, log=True), "level": (-1, 2)}
    fit = sagrs.least_squares(residuals, space, budget=30, seed=0)
    settings = fit.space.decode_all(np.random.default_rng(0).random((3000, 3)))
    pairs = list(itertools.pairwise(settings))
    effects = {n: sum((cost(a) - cost(a | {n: b[n]})) ** 2 for a, b in pairs) for n in space}
    expected = {name: effect / sum(effects.values()) for name, effect in effects.items()}
    landscape = report.Landscape(fit)
    assert landscape.importance == pytest.approx(expected, abs=0.15)
    for cut in map(landscape.slice, space):
        costs = np.array([cost(fit.x | {cut.column: value}) for value in cut.settings])
        assert cut.mean.min() >= 0 and (np.abs(cut.mean - costs) < 3 * cut.std).all()


def shaded_for_failure(result):
    landscape = report.Landscape(result)
    cuts = map(landscape.slice, landscape.importance)
    return {c.column: np.array(c.settings)[c.avoided["failed"]] for c in cuts if c.avoided}


@pytest.mark.parametrize("seed", range(4))
def test_random_failures_shade_nothing(sampled, seed):
    rng = np.random.default_rng([seed, 1])  # not the stream of the settings
    result = sampled(lambda x: None if rng.random() < 0.3 else x @ x, [(0, 1)] * 4, 40)
    assert shaded_for_failure(result) == {}


@pytest.mark.parametrize("count", [12, 150])
@pytest.mark.parametrize("place", [0.01, 1])
def test_one_cracked_flask_shades_nothing(count, place):
    optimizer = sagrs.Optimizer([(0, 1)] * 2)
    for x in [[0, 0], *np.random.default_rng(0).uniform(0, 0.8, (count, 2))]:
        optimizer.add(x, sum(x))
    optimizer.add([place, 0], None)
    assert shaded_for_failure(optimizer.result()) == {}


def test_only_the_failures_that_have_a_cause_are_shaded():
    optimizer = sagrs.Optimizer([(0, 1)] * 2)
    for x in [[0, 0], *np.random.default_rng(0).random((60, 2))]:
        optimizer.add(x, None if x[0] > 0.7 else sum(x))
    for accident in [0.2, 0], [0, 0.5]:
        optimizer.add(accident, None)
    [(column, shaded)] = shaded_for_failure(optimizer.result()).items()
    assert (column, shaded.min(), shaded.max()) == ("x0", pytest.approx(0.7, abs=0.08), 1)


def test_results_at_another_value_of_a_pinned_variable_teach_the_report_as_they_do_predict():
    optimizer = sagrs.Optimizer({"a": (0, 1), "heat": sagrs.Fixed(50)})
    for a in np.linspace(0, 1, 20):
        optimizer.add({"a": a, "heat": 60}, np.sin(5 * a) + 1)
    for a in 0.1, 0.9:
        optimizer.add({"a": a, "heat": 50}, np.sin(5 * a))
    cut = report.Landscape(optimizer.result()).slice("a")
    assert cut.mean == pytest.approx(optimizer.predict([{"a": a} for a in cut.settings]).mean)
    assert cut.mean == pytest.approx(np.sin(5 * np.array(cut.settings)), abs=0.15)

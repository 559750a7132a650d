"""What a page says, and what it keeps to itself."""

import itertools
import re
import sys
from functools import partial

import numpy as np
import pytest
from deap import base, tools
from matplotlib.text import Text

import sagrs
from sagrs import report
from sagrs.algorithms import eaSurrogate
from sagrs.report.causes import failure_columns
from sagrs.report.labels import labels
from sagrs.report.picture import NARROW, WIDE, Picture
from sagrs.report.readings import Readings


def test_only_an_unedited_report_is_replaced(sampled, tmp_path):
    result, page = sampled(sum, [(0, 1)], 0), tmp_path / "page.html"
    ours = report.write_report(result, page).read_bytes()
    report.write_report(sampled(sum, [(0, 1)], 0, maximize=True), page)
    edited = ours.replace(b"<main>", b"<main>See me"), ours + b"See me"
    for theirs in *edited, b"<!doctype html>mine", b"notes":
        page.write_bytes(theirs)
        with pytest.raises(sagrs.InputError, match="exists already"):
            report.write_report(result, page)
        assert page.read_bytes() == theirs


@pytest.mark.parametrize("name", ["page.pdf", "page.PNG", "page.csv"])
def test_a_page_is_not_written_under_the_name_of_another_format(sampled, tmp_path, name):
    with pytest.raises(sagrs.InputError, match=r"web page, so name it page\.html"):
        report.write_report(sampled(sum, [(0, 1)], 0), tmp_path / name)
    assert not list(tmp_path.iterdir())


def test_a_commands_arguments_and_paths_are_shown_only_when_asked(words, tmp_path):
    script = tmp_path / "s.py"
    script.write_text(
        "import sys\nprint(1) if float(sys.argv[3]) < 0.5 else sys.exit(str(sys.argv))"
    )
    program = sagrs.Program([sys.executable, str(script), "--token", "SECRET", "{rate}"])
    starts = [{"rate": 0.1}, {"rate": 0.9}]
    result = sagrs.minimize(program, {"rate": (0, 1)}, budget=2, x0=starts, study=tmp_path / "a.db")
    text = words(result)
    assert "exit status 1" in text and "SECRET" not in text and tmp_path.name not in text
    assert "SECRET" in words(result, details=True)


def test_errors_are_grouped_whatever_their_numbers_and_keep_their_notes(words):
    optimizer = sagrs.Optimizer([(0, 1)])
    for step in 7, 1200, 3.5e-7:
        optimizer.add([0.5], sagrs.Outcome(error=f"OSError: hunter2 refused at step {step}"))
    optimizer.add([0.6], sagrs.Outcome(error="failed"), note="the flask cracked")
    plain, detailed = (words(optimizer.result(), details=asked) for asked in (False, True))
    assert "OSError | 3 |" in plain and "hunter2" not in plain and "4: the flask cracked" in plain
    assert "OSError: hunter2 refused at step 7 | 3 |" in detailed


@pytest.mark.parametrize("seed", range(4))
def test_failures_are_not_blamed_on_where_the_search_crowds(seed):
    rng, optimizer = np.random.default_rng(seed), sagrs.Optimizer([(0, 1)] * 5)
    for x in np.r_[rng.random((25, 5)), rng.normal(0.4, 0.02, (60, 5))]:
        optimizer.add(x, None if x[3] > 0.7 else 1.0)
    assert failure_columns(Readings(optimizer.result())) == ["x3"]


def test_failures_with_two_causes_or_none(sampled):
    space = {"a": (0, 1), "b": (0, 1), "kind": sagrs.Choice(list("xyz"))}
    both = sampled(lambda x: None if x["b"] > 0.8 or x["kind"] == "y" else 1, space)
    assert failure_columns(Readings(both)) == ["kind", "b"]
    rng = np.random.default_rng(0)
    by_chance = sampled(lambda x: None if rng.random() < 0.2 else 1, space)
    assert failure_columns(Readings(by_chance)) == []


def test_a_result_outside_the_bounds_is_not_called_infeasible(words, new_axes):
    optimizer = sagrs.Optimizer([(0, 1)])
    optimizer.add([0.5], 2.0)
    optimizer.add([3.0], 1.0)
    names = report.plot_progress(optimizer.result(), new_axes()).get_legend_handles_labels()[1]
    assert names == ["measured", "outside the bounds or rules", "best so far"]
    assert "infeasible" not in words(optimizer.result())


def test_settings_keep_the_digits_that_matter(sampled, words):
    narrow = sampled(sum, [(2_400_000, 2_400_001)], 3)
    shown = float(re.search(r"x0 \| (2400\S+)", words(narrow))[1])
    assert shown == pytest.approx(narrow.x[0], abs=1e-5, rel=0)
    optimizer = sagrs.Optimizer([(0, 1)])
    for x in 0.9, 1 / 3 + 1e-9:
        optimizer.add([x], sagrs.Outcome(x, [1 / 3 - x]))
    assert float(re.search(r"x0 \| (0\S+)", words(optimizer.result()))[1]) >= 1 / 3


@pytest.mark.parametrize("longest", [16, 22, 44])
@pytest.mark.parametrize(
    "pattern",
    ["sentence-transformers/all-MiniLM-{}-v2", "{}" + "x" * 60, "x" * 60 + "{}" + "y" * 60],
)
def test_long_names_keep_what_tells_them_apart(pattern, longest):
    short = labels([*(pattern.format(part) for part in ("L6", "L8")), "other"], longest)
    assert "6" in short[0] and "8" in short[1] and max(map(len, short)) <= longest


def test_every_output_is_shown_with_its_role(words):
    optimizer = sagrs.Optimizer([(0, 1)], objectives={"yield": "max"}, constraints=["heat <= 5"])
    optimizer.add([0.1], {"yield": 70, "heat": 4, "cost": 2, "log": "/home/ann/run.log"})
    optimizer.add([0.2], {"yield": 90, "heat": 6, "cost": 3})
    text = words(optimizer.result())
    assert "yield | maximised | 70 | 70 | 90 | heat | constrained | 4 | 4 | 6 |" in text
    assert "cost | recorded | 2 | 2 | 3 |" in text and "/home" not in text


def test_the_residuals_are_the_best_trials(sampled, new_axes):
    result = sampled(lambda x: x[0] - np.arange(9), [(0, 8)], 8, residuals=True)
    drawn = report.plot_residuals(result, new_axes()).lines[-1].get_ydata()
    assert drawn == pytest.approx(result.x[0] - np.arange(9))


def test_a_calibration_shows_its_cost_and_standard_errors(words):
    readings = np.array([1.0, 2, 3, 6])
    result = sagrs.least_squares(lambda x: x[0] - readings, [(0, 8)], budget=10, seed=1)
    text = words(result)
    assert "best cost, measured | 7 " in text
    assert f"x0 | 3 | {readings.std(ddof=1) / 2:.2g} |" in text


def test_a_stopped_trial_is_neither_a_failure_nor_a_value(words, new_axes):
    optimizer = sagrs.Optimizer([(0, 1)])
    optimizer.add([0.1], sagrs.Outcome(2.0, curve=[4, 3, 2]))
    optimizer.add([0.2], sagrs.Outcome(curve=[1.2345], stopped=True))
    result = optimizer.result()
    text = words(result)
    assert "stopped early | 1" in text and "No trial failed" in text and "1.2345" not in text
    assert report.plot_progress(result, new_axes()).lines[0].get_ydata().tolist() == [2]
    stopped = report.plot_curves(result, new_axes()).collections[0]
    assert stopped.get_segments()[0].tolist() == [[1, 1.2345]]


def test_the_front_and_its_hypervolume(new_axes):
    optimizer = sagrs.Optimizer([(0, 9)], objectives={"gain": "max", "cost": "min"})
    for x, (gain, cost) in enumerate([(0, 0), (10, 10), (4, 7), (5, 4)]):
        optimizer.add([x], {"gain": gain, "cost": cost})
    result = optimizer.result()
    lines = {line.get_label(): line for line in report.plot_front(result, new_axes()).lines}
    assert lines["the front"].get_xydata().tolist() == [[10, 10], [5, 4], [0, 0]]
    assert lines["balanced choice"].get_xydata().tolist() == [list(result.best.values)]
    shares = report.plot_hypervolume(result, new_axes()).lines[0].get_ydata()
    assert 51 * shares == pytest.approx([11, 21, 33, 51, 51])  # areas up to a gain of -1, cost 11
    assert list(report.plot_along_front(result, "x0", new_axes()).lines[0].get_ydata()) == [1, 3, 0]


@pytest.mark.parametrize("count", [3, 5])
def test_a_front_of_more_objectives(sampled, new_axes, count):
    result = sampled(lambda x: tuple(x), [(0, 1)] * count, 20, objectives=["min"] * count)
    ax = report.plot_front(result, new_axes(projection="3d" if count == 3 else None))
    ax.figure.draw_without_rendering()
    drawn = ax.lines[1].get_data_3d()[0] if count == 3 else ax.collections[0].get_segments()
    assert len(drawn) == len(result.front)


def test_a_penalty_does_not_flatten_the_front(sampled, words, new_axes):
    def pair(x):
        return x[0], 1e30 if x[0] < 0.2 else 1 - x[0]

    result = sampled(pair, [(0, 1)], 15, objectives=["min", "min"])
    assert report.plot_front(result, new_axes()).get_ylim()[1] < 1
    assert "a penalty in place of an objective: 1 more" in words(result)


def test_a_study_of_a_users_own_individuals(words, tmp_path):
    class Fitness(base.Fitness):
        weights = (1.0,)

    class Bits(list):
        def __init__(self, bits):
            super().__init__(bits)
            self.fitness = Fitness()

    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda bits: (sum(bits) if any(bits[:2]) else np.nan,))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
    toolbox.register("select", tools.selTournament, tournsize=2)
    population = list(map(Bits, np.random.default_rng(0).integers(0, 2, (12, 200)).tolist()))
    study = tmp_path / "bits.db"
    eaSurrogate(population, toolbox, cxpb=0.5, mutpb=0.5, budget=16, study=study, verbose=False)
    best, text = sagrs.load_study(study).result().best, words(study)
    assert f"{best.number} | {best.value:g} | [" in text and "Slices" not in text
    assert f"{best.number} | {best.value:g} | {best.x['individual']!r} |" in text


@pytest.mark.parametrize(("variables", "count"), [(2, 30), (10, 100)])
def test_chance_is_seldom_taken_for_a_cause_of_failures(variables, count):
    blamed = 0
    for rng in map(np.random.default_rng, range(40)):
        optimizer = sagrs.Optimizer([(0, 1)] * variables)
        for x in rng.random((count, variables)):
            optimizer.add(x, None if rng.random() < 0.3 else 1.0)
        blamed += bool(failure_columns(Readings(optimizer.result())))
    assert blamed <= 4


@pytest.mark.parametrize(("count", "size"), [(2, 5), (2, 70), (4, 70)])
def test_the_whole_front_is_listed_with_its_marks(words, count, size):
    names = list("abcd"[:count])
    optimizer = sagrs.Optimizer([(0, 99)], objectives=dict.fromkeys(names, "max"))
    shares = np.random.default_rng(0).dirichlet(np.ones(count), size).round(5)
    for x, row in enumerate(shares):  # on a plane, so that none dominates
        optimizer.add([x], dict(zip(names, row, strict=True)))
    result = optimizer.result()
    text = words(result).rpartition("remark |")[2]
    marks = {result.best.number - 1: "balanced"}
    marks |= {row: f"best in {name}" for name, row in zip(names, shares.argmax(0), strict=True)}
    for x, row in enumerate(shares):
        cells = [x + 1, *(f"{share:g}" for share in row), x, marks.get(x, "")]
        assert " ".join(" ".join(f"{cell} |" for cell in cells).split()) in text


def test_the_chart_of_a_front_is_scaled_to_it(new_axes):
    optimizer = sagrs.Optimizer([(0, 99)], objectives=["min", "max"])
    front, near = [(1, -9), (1.2, -5), (1.9, -4.9), (2, -1)], (1.5, -6)
    for x, values in enumerate([*front, near, *((5 + i, -20 - i) for i in range(20))]):
        optimizer.add([x], values)
    ax = report.plot_front(optimizer.result(), new_axes())
    assert np.ptp(ax.get_xlim()) < 1.5 and np.ptp(ax.get_ylim()) < 12
    lines = {line.get_label(): line.get_xydata().tolist() for line in ax.lines}
    assert lines["best in an objective"] == [[1, -9], [2, -1]]
    assert lines["dominated"] == [list(near)]


@pytest.mark.parametrize("told", [0, 1])
def test_pending_trials_are_listed_with_what_they_lack(words, told):
    space = {"heat": sagrs.Integer(40, 120)}
    optimizer = sagrs.Optimizer(space, objectives={"yield": "max"}, constraints="size <= 9", seed=1)
    first, second, *rest = optimizer.ask(2 + told)
    optimizer.tell(first, {"size": 7.5}, missing="wait")
    for trial in rest:
        optimizer.tell(trial, {"yield": 1, "size": 1})
    text = words(optimizer.result()).partition("Pending trials")[2]
    assert f"1 | yield | {first.x['heat']} | size = 7.5 |" in text
    assert f"2 | yield, size | {second.x['heat']} | |" in text


def test_a_noisy_answer_leads_the_best_trials(words):
    optimizer, rng = sagrs.Optimizer([(0, 1)], noisy=True, seed=1), np.random.default_rng(0)
    for x in np.linspace(0, 1, 80):
        optimizer.add([x], (x - 0.5) ** 2 + rng.normal(0, 0.05))
    result = optimizer.result()
    table = words(result).partition("remark | ")[2]
    assert table.startswith(f"{result.best.number} | {result.best.value:g} | ")
    assert table.split(" | ")[3] == "the answer"


def test_a_better_result_outside_the_bounds_is_named(words):
    optimizer = sagrs.Optimizer({"dose": (0, 2.5)}, maximize=True)
    optimizer.add({"dose": 1}, 60)
    optimizer.add({"dose": 2.508}, 98)
    summary = words(optimizer.result()).partition("Progress")[0]
    assert "dose is outside 0 to 2.5" in summary and "trial 2 has 98, at dose=2.508" in summary


def test_only_the_variables_that_a_limit_names_get_more_digits(words):
    optimizer = sagrs.Optimizer({"a": (0, 1), "b": (0, 1)}, constraints="3 * a >= 1")
    for a in 0.9, 1 / 3 + 1e-12:
        optimizer.add({"a": a, "b": 2 / 3}, a)
    a, b = re.search(r"a \| (0\S+) \| b \| (\S+)", words(optimizer.result())).groups()
    assert float(a) >= 1 / 3 and b == "0.666667"


@pytest.mark.parametrize("count", [2, 12])
def test_a_sentence_about_every_objective_is_said_once(sampled, words, count):
    result = sampled(lambda x: tuple(x), [(0, 1)] * 4, count, objectives=["min"] * 4)
    sentences = re.findall(r"[A-Za-z][^.:|]{20,}\.", words(result).partition("variables matter")[2])
    assert sentences and len(set(sentences)) == len(sentences)


@pytest.mark.parametrize("count", [1, 3])
def test_no_label_is_clipped_or_written_over_another(sampled, words, monkeypatch, count):
    names = [f"the_mean_time_between_failures_of_kind_{kind}" for kind in "abc"[:count]]
    space = {f"{name}_as_it_was_planned": (0, 1) for name in "xy"}

    def prices(x):
        a, b = x.values()
        values = 18600 * (1 + a), 3e6 * (2 - a) * b, 1 - b
        return dict(zip(names, values, strict=False)) | ({names[0]: 1e30} if a > 0.9 else {})

    pictures = []
    monkeypatch.setattr(Picture, "data_url", lambda picture, narrow=False: pictures.append(picture))
    words(sampled(prices, space, 20, objectives=dict.fromkeys(names, "min")))
    for picture, width in zip(pictures, itertools.cycle([NARROW, WIDE]), strict=False):
        figure = picture.figure(width)
        figure.draw_without_rendering()
        for ax in figure.axes:
            axes = [ax.xaxis, ax.yaxis, *([ax.zaxis] if ax.name == "3d" else [])]
            titles = [child for child in ax.get_children() if isinstance(child, Text)]
            texts = [text for text in [*titles, *(a.label for a in axes)] if text.get_text()]
            boxes = [text.get_window_extent() for text in texts]
            for text, box in zip(texts, boxes, strict=True):
                assert figure.bbox.padded(1).count_contains(box.corners()) == 4, (width, text)
            if ax.name != "3d":  # whose slanted labels have boxes far larger than their letters
                boxes += [a.get_window_extent() for a in ax.get_yticklabels() if a.get_visible()]
                assert all(box.count_overlaps(boxes) == 1 for box in boxes[: len(texts)]), texts


def test_the_ends_of_parallel_coordinates_are_plain_numbers(new_axes):
    optimizer = sagrs.Optimizer([(0, 9)], objectives=dict.fromkeys(["price_eur", *"abc"], "min"))
    optimizer.add([0], (18634.2, 1, 1, 1))
    optimizer.add([1], (42000.0, 0, 0, 0))
    ax = report.plot_front(optimizer.result(), new_axes())
    assert ax.get_yticklabels()[0].get_text() == "price_eur\n18634"
    assert ax.child_axes[0].get_yticklabels()[0].get_text() == "42000"


def test_results_from_before_an_edit_are_neither_ranked_nor_modelled(words, tmp_path):
    def plane(x, axis, floor):
        return x[axis] + floor

    options = {"seed": 1, "study": tmp_path / "s.db", "problem": "plane"}
    sagrs.minimize(partial(plane, axis=0, floor=-70), [(0, 1)] * 2, budget=10, **options)
    result = sagrs.minimize(partial(plane, axis=1, floor=5), [(0, 1)] * 2, budget=25, **options)
    text = words(result)
    assert "results | 15 outdated | 10" in text and "-70" not in text and "-69" not in text
    assert report.Landscape(result).importance["x1"] > 0.99
    assert sagrs.load_study(result.study).predict([0.5, 0.5]).mean == pytest.approx(5.5, abs=0.05)


def test_the_value_that_broke_a_tie_is_shown(words):
    optimizer = sagrs.Optimizer([(0, 9)], objectives={"score": "max", "size": "then min"})
    for x, (score, size) in enumerate([(7, 30), (7, 12), (5, 1), (7, 20)]):
        optimizer.add([x], {"score": score, "size": size})
    text = words(optimizer.result())
    assert "its size, which breaks ties | 12 found in trial | 2" in text
    assert "2 | 7 | 12 | 1 | 4 | 7 | 20 | 3 | 1 | 7 | 30 | 0 | 3 | 5 | 1 | 2 |" in text


@pytest.mark.parametrize("count", [1, 2])
def test_a_predicted_answer_says_how_sure_it_is(sampled, words, count):
    names = ["yield", "purity"][:count]
    result = sampled(
        lambda x: tuple(x[:count]), [(0, 1)] * 2, 3, objectives=dict.fromkeys(names, "max")
    )
    predicted, std = dict.fromkeys(names, 81.2345), dict.fromkeys(names, 1.34)
    result.update(fun_is="predicted", predicted=predicted, std=std, feasibility=0.874)
    text = words(result)
    assert all(f"{name}, predicted | 81.2 ± 1.3" in text for name in names)
    assert "chance that it meets the limits | 87%" in text


@pytest.mark.parametrize("objectives", [{"yield": "max"}, {"yield": "max", "cost": "min"}])
def test_a_noisy_studys_page_has_the_models_deviation_and_chance(words, objectives):
    optimizer = sagrs.Optimizer(
        [(0, 1)], objectives=objectives, constraints="size <= 7", noisy=True
    )
    rng = np.random.default_rng(0)
    for x in np.linspace(0, 1, 40):
        readings = np.array([80, 50, 10]) * [x, x**2, x] + rng.normal(0, [2, 1, 0.3])
        optimizer.add([x], dict(zip(["yield", "cost", "size"], readings, strict=True)))
    result = optimizer.result()
    text = words(result)
    mean, std = map(float, re.search(r"yield, predicted \| (\S+) ± (\S+)", text).groups())
    assert std == pytest.approx(result.std["yield"], rel=0.06) and std < 2
    assert mean == pytest.approx(80 * result.x[0], abs=3 * std)
    assert f"chance that it meets the limits | {min(result.feasibility, 0.99):.0%}" in text

import base64
import re
import shutil
import sys
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner

import sagrs
from sagrs import report
from sagrs.cli.main import main
from sagrs.report.causes import failure_columns
from sagrs.report.picture import Picture
from sagrs.report.readings import Readings

HOSTILE = "<img src=x onerror=alert(1)> $\\frac$ 速度\x07"


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    def cost(x):
        if x["rate"] > 0.1:
            raise RuntimeError(HOSTILE)
        return np.log(x["rate"]) ** 2 + x["depth"] + x["blend"]["a"] + x["<b>row"]["w"]

    space = {
        "rate": sagrs.Real(1e-3, 1, log=True),
        "depth": sagrs.Integer(1, 4),
        "$loss$": sagrs.Choice([HOSTILE, None]),
        "blend": sagrs.Mixture(["a", "b"]),
        "<b>row": sagrs.Rows({"name": ["x", "y", "z"], "w": [1, 2, 4]}),
        "fixed": sagrs.Fixed(1),
    }
    path = tmp_path_factory.mktemp("report") / "study.db"
    sagrs.minimize(cost, space, budget=40, seed=1, study=path)
    assert (
        CliRunner()
        .invoke(main, ["report", str(path), "--details"], catch_exceptions=False)
        .exit_code
        == 0
    )
    return path


@pytest.mark.parametrize("scale", [1, 1e-200, 1e200])
def test_importance_is_the_share_of_the_variance(scale, sampled, new_axes):
    result = sampled(lambda x: scale * (3 * x[2] + x[0]), [(0, 1)] * 3)
    expected = {"x2": 0.9, "x0": 0.1, "x1": 0}
    assert report.Landscape(result).importance == pytest.approx(expected, abs=0.02)
    names = report.plot_importance(result, new_axes()).get_yticklabels()
    assert [name.get_text() for name in names] == list(expected)


def test_large_true_values_are_not_capped(sampled):
    result = sampled(lambda x: x[0] ** 8, [(0, 10)])
    highest = max(trial.value for trial in result.history)
    assert report.Landscape(result).values.max() == pytest.approx(highest, rel=0.1)


def test_noise_is_not_explained(sampled):
    rng = np.random.default_rng(0)
    assert report.Landscape(sampled(lambda x: rng.normal(), [(0, 1)] * 3)).explained < 0.2


@pytest.mark.parametrize("maximize", [False, True])
def test_a_slice_follows_the_function_through_the_best_point(maximize, sampled, new_axes):
    result = sampled(lambda x: (x[0] - 3) ** 2 + x[1], [(1, 6), (0, 2)], maximize=maximize)
    x, y = report.plot_slice(result, "x0", new_axes()).lines[0].get_data()
    assert (x[0], x[-1]) == (1, 6)
    assert y == pytest.approx((np.array(x) - 3) ** 2 + result.x[1], abs=0.05)


def test_a_slice_of_a_mixture_runs_over_all_of_one_share(sampled):
    result = sampled(lambda x: (x["m"]["a"] - 0.4) ** 2, {"m": sagrs.Mixture(["a", "b", "c"])})
    cut = report.Landscape(result).slice("m.a")
    assert cut.settings == pytest.approx(np.linspace(0, 1, len(cut.settings)))
    assert cut.mean == pytest.approx((np.array(cut.settings) - 0.4) ** 2, abs=0.02)


def test_a_slice_leaves_out_what_a_rule_forbids(sampled):
    result = sampled(sum, [(0, 1)] * 2, rules=["x0 <= 0.5"])
    cut = report.Landscape(result).slice("x0")
    assert (np.isnan(cut.mean) == (np.array(cut.settings) > 0.5)).all()
    with pytest.raises(sagrs.InputError, match="did you mean 'x1'"):
        report.plot_slice(result, "x11")


def test_the_best_so_far_is_feasible(sampled, new_axes):
    result = sampled(lambda x: sagrs.Outcome(x[0], [x[0] - 0.5]), [(0, 1)], maximize=True)
    best = report.plot_progress(result, new_axes()).lines[-1].get_ydata()
    assert (np.diff(best) >= 0).all() and best[-1] == result.fun <= 0.5


@pytest.mark.parametrize("maximize", [False, True])
@pytest.mark.parametrize("penalty", [1e38, sys.float_info.max])
def test_a_penalty_does_not_flatten_the_progress(penalty, maximize, sampled, new_axes):
    sign = -1 if maximize else 1
    result = sampled(
        lambda x: sign * (penalty if x[0] > 0.7 else x[0]), [(0, 1)], maximize=maximize
    )
    ax = report.plot_progress(result, new_axes())
    ax.figure.draw_without_rendering()
    low, high = ax.get_ylim()
    assert low < result.fun < high and high - low < 2
    penalised = sum(trial.x[0] > 0.7 for trial in result.history)
    assert f"({penalised} far worse not shown)" in ax.get_ylabel()


def test_a_result_that_lacks_its_constraints_is_not_shown_as_the_best(words, new_axes):
    optimizer = sagrs.Optimizer([(0, 1)])
    optimizer.add([0.1], 1234.0)
    optimizer.add([0.2], sagrs.Outcome(5678.0, [-1]))
    result = optimizer.result()
    assert report.plot_progress(result, new_axes()).lines[-1].get_ydata()[-1] == result.fun == 5678
    assert "1234" not in words(result).partition("Outputs")[0]


def test_values_with_a_large_offset_keep_the_digits_that_differ(tmp_path, sampled):
    values = iter([1_000_000.25, 1_000_000.5, 1_000_003.0])
    result = sampled(lambda x: next(values), [(0, 1)], 3)
    page = report.write_report(result, tmp_path / "page.html").read_text("utf-8")
    assert "<dd>1000000.25<" in page and '"number">1000000.5<' in page


def test_a_surrogate_that_cannot_predict_is_named(sampled):
    class Broken:
        def fit(self, X, y): ...
        def predict(self, X):
            raise ValueError("no")

    with pytest.raises(sagrs.PluginError, match="ValueError: no"):
        report.Landscape(sampled(sum, [(0, 1)]), Broken())


def test_failures_point_to_their_variable(sampled, new_axes):
    result = sampled(lambda x: None if x[2] > 0.7 else x[0], [(0, 1)] * 4)
    assert failure_columns(Readings(result)) == ["x2"]
    failed, _ = report.plot_failures(result, ax=new_axes()).containers
    assert sum(failed.datavalues) == sum(trial.state == "failed" for trial in result.history)


def test_every_prediction_is_drawn(study, new_axes):
    result = sagrs.load_study(study).result()
    _, *dots = report.plot_predictions(result, new_axes()).lines
    assert sum(len(line.get_xdata()) for line in dots) == result.accuracy["count"]


def test_users_text_stays_text_in_the_pictures(study):
    page = study.with_suffix(".html").read_text("utf-8")
    pictures = map(base64.b64decode, re.findall(r'base64,([^"]+)', page))
    texts = [text for svg in pictures for text in ElementTree.fromstring(svg).itertext()]
    assert "$loss$" in texts and "<b>row" in texts


def test_a_picture_ignores_the_users_matplotlib_settings():
    picture = Picture("", [lambda ax: ax.set_title("a_b")])
    with matplotlib.rc_context({"text.usetex": True, "axes.facecolor": "black"}):
        styled = picture.data_url()
    assert styled == picture.data_url()


def test_a_smaller_picture_keeps_its_text_and_styles():
    text = 'style="a" 0.123456  <g id="b">'
    url = Picture("", [lambda ax: ax.set_title(text, color="#123456")]).data_url()
    svg = ElementTree.fromstring(base64.b64decode(url.partition(",")[2]))
    [title] = [element for element in svg.iter() if element.text == text]
    assert re.search(rf"\.{title.get('class')}{{[^}}]*fill: #123456", svg.find(".//{*}style").text)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_page_in_a_browser(study):
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, requests = browser.new_page(viewport={"width": 380, "height": 700}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(study.with_suffix(".html").as_uri())
        assert (
            page.evaluate("[...document.images].map(i => i.naturalWidth > 0)")
            == [True] * page.locator("picture").count()
        )
        assert page.evaluate("document.documentElement.scrollWidth") == 380
        assert "<img src=x" in page.inner_text("main")
        beyond = "e => e.getBoundingClientRect().right > 380"
        assert not any(page.eval_on_selector_all("img, td", f"all => all.map({beyond})"))
        # Drawn for this width, so that its letters are not shrunk.
        assert page.evaluate("[...document.images].every(i => i.width > 0.9 * i.naturalWidth)")
        assert all(url.startswith(("file:", "data:")) for url in requests)


@pytest.mark.parametrize(
    ("function", "count", "remark"),
    [
        (sum, 0, "no results yet"),
        (sum, 1, "too early"),
        (len, 9, "All 9 results are 1."),
        (lambda x: sys.float_info.max, 2, "too early"),
        (lambda x: sagrs.Outcome(x[0], [1 + x[0]]), 9, "Slices through the nearest to feasible"),
        (lambda x: sys.float_info.max * (2 * x[0] - 1), 9, "Slices through the best setting"),
        (print, 9, "every evaluation failed"),
    ],
)
def test_a_study_with_little_to_show(function, count, remark, tmp_path, sampled):
    page = report.write_report(sampled(function, [(0, 1)], count), tmp_path / "page.html")
    assert remark in page.read_text("utf-8")


def test_ten_thousand_trials_stay_under_a_megabyte(tmp_path, sampled):
    result = sampled(lambda x: None if x[1] > 0.9 else x @ x, [(0, 1)] * 3, 10_000)
    assert report.write_report(result, tmp_path / "page.html", "rbf").stat().st_size < 1e6


def test_the_page_never_replaces_the_study(study):
    result = CliRunner().invoke(main, ["report", str(study), "--output", str(study)])
    assert "is a study" in result.stderr
    assert sagrs.load_study(study).nfev == 40

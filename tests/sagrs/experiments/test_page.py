"""Nothing on a benchmark's page is cut off, or said twice."""

import base64
import html
import re
import shutil

import pytest

from sagrs.experiments import Comparison
from sagrs.experiments.runs import Run

METHODS = [
    "ensemble,members=gp+rbf generations=64 population_size=200",
    "MY_OWN_WIDE_NAMED_MODEL" * 2,
]
CUT_OFF = """() => {
    const frame = document.querySelector("svg").getBoundingClientRect();
    return [...document.querySelectorAll("text")].filter(text => {
        const box = text.getBoundingClientRect();
        return box.left < frame.left || box.right > frame.right
            || box.top < frame.top || box.bottom > frame.bottom;
    }).map(text => text.textContent);
}"""


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    def run(problem, measure, method, seed):
        changes = [(1, 1e5), (20 + seed, 1e-9)]
        fields = {
            "failures": 1,
            "fallbacks": 10,
            "group": f"{problem}, in a group with a long name",
        }
        terms = problem, problem, 2, method, method == "ga", seed, 100, measure, False
        return Run(*terms, changes[-1][1], changes, 100, 0.5, **fields)

    runs = [
        run(problem, measure, method, seed)
        for problem, measure in [("p", "error"), ("q", "offline error")]
        for method in [*METHODS, "ga"]
        for seed in range(2)
    ]
    return Comparison(runs, "ga").write(tmp_path_factory.mktemp("page")).read_text("utf-8")


def test_no_wording_is_repeated(page):
    text = html.unescape(" ".join(re.findall(r"<p>(.*?)</p>", page, re.DOTALL)))
    sentences = re.sub("|".join(map(re.escape, [*METHODS, "ga "])), "", text).split(". ")
    assert len(sentences) > 10
    assert len({sentence.strip() for sentence in sentences}) == len(sentences)


def test_evaluations_are_counted_in_whole_numbers(page):
    svgs = (base64.b64decode(code).decode() for code in re.findall(r"base64,([\w+/=]+)", page))
    solved = next(svg for svg in svgs if "if solved" in svg).partition("final error")[2]
    assert re.findall(r">(2[\d.]+)</text>", solved) == ["20", "21"]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_no_name_in_a_picture_is_cut_off(page):
    from playwright.sync_api import sync_playwright

    pictures = re.findall(r"data:image/svg\+xml;base64,([\w+/=]+)", page)
    assert len(pictures) == 6  # each for a wide screen and for a phone
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        for picture in pictures:
            tab.set_content(base64.b64decode(picture).decode())
            assert tab.evaluate(CUT_OFF) == []

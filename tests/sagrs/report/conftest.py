import re

import numpy as np
import pytest
from matplotlib.figure import Figure

import sagrs
from sagrs import report


@pytest.fixture
def sampled():
    """Makes the result of a function at points that are spread evenly."""

    def result(function, space, count=60, **options):
        optimizer = sagrs.Optimizer(space, seed=1, **options)
        points = optimizer.space.sample(count, np.random.default_rng(1))
        for x in optimizer.space.decode_all(points):
            optimizer.add(x, function(x))
        return optimizer.result()

    return result


@pytest.fixture
def new_axes():
    return lambda **options: Figure().add_subplot(**options)


@pytest.fixture
def words(tmp_path, monkeypatch):
    """Gives a report's text, with | after each cell. It draws no pictures, which are slow."""
    monkeypatch.setattr("sagrs.report.picture.Picture.data_url", lambda *_, **__: "")

    def text(result, **options):
        page = report.write_report(result, tmp_path / "page.html", **options).read_text("utf-8")
        return " ".join(re.sub("<.*?>", "", re.sub("</t[dh]>|</dt>", " | ", page)).split())

    return text

import json
import sys

import pytest
from click.testing import CliRunner

from sagrs.cli.main import main


@pytest.fixture
def check(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    (tmp_path / "mine.py").write_text(
        "class Unfinished:\n"
        "    def fit(self, X, y): raise NotImplementedError('to do')\n"
        "    def predict(self, X): pass\n"
        "def loss(x):\n"
        "    print('working')\n"
        "    return x[2]\n"
    )
    return lambda line: CliRunner().invoke(main, ["check", *line.split()])


def test_a_surrogate_is_shown_beside_the_built_ins(check, monkeypatch):
    monkeypatch.setattr("sagrs.testing.accuracy.DRAWS", 1)
    done = check("surrogate rbf,centres=10")
    assert done.exit_code == 0
    assert "passed  learns_a_smooth_function" in done.stdout
    table = done.stdout.partition("griewank 10-d")[2]
    names = [row.split()[0] for row in table.strip().splitlines()]
    assert names == ["rbf,centres=10", "ensemble", "gp", "polynomial", "rbf"]


def test_a_failure_gives_its_reason_and_status_1(check, monkeypatch):
    monkeypatch.setattr("sagrs.cli.check.installed", lambda kind: [])  # spares the built-ins' fits
    done = check("surrogate mine.py:Unfinished")
    assert done.exit_code == 1
    assert "failed  is_repeatable: NotImplementedError: to do" in done.stdout
    assert "No held-out errors for mine.py:Unfinished" in done.stderr


def test_an_objective_takes_bounds_and_spends_few_evaluations(check):
    done = check("objective mine.py:loss --bounds -1:1 --dim 3 --json")
    assert json.loads(done.stdout)["passed"]
    assert 0 < done.stderr.count("working") <= 11


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("policy novelti", "did you mean 'novelty'"),
        ("objective mine.py:loss", "needs bounds"),
        ("crossover cixl2 --dim 3", "are for an objective"),
    ],
)
def test_mistakes_are_named(check, line, message):
    done = check(line)
    assert done.exit_code != 0
    assert message in done.stderr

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
    assert names[0] == "rbf,centres=10" and {"ensemble", "gp", "polynomial", "rbf"} < set(names)


def test_a_fault_is_shown_once_with_its_line_and_status_1(check):
    done = check("surrogate mine.py:Unfinished")
    assert done.exit_code == 1
    assert "NotImplementedError: to do (mine.py, line 2)" in done.stdout
    assert done.output.count("to do") == 1 and "1 failed" in done.stdout


@pytest.mark.parametrize(
    ("kind", "code", "line"),
    [
        ("policy", "class P:\n  def score(self, X, context):\n    return contxt.predict(X)", 3),
        ("crossover", "def P(a, b):\n  return contxt", 2),
        ("objective", "class P:\n  space = [(0, 1)]\n  def __call__(self, x): contxt", 3),
        ("surrogate", "class P:\n  def __init__(self):\n    contxt", 3),
        ("surrogate", "\ncontxt", 2),
    ],
)
def test_a_typo_in_any_plugin_is_shown_once_with_its_line(check, tmp_path, kind, code, line):
    (tmp_path / "typo.py").write_text(code)
    printed = check(f"{kind} typo.py:P").output
    assert printed.count("'contxt'") == printed.count(f"typo.py, line {line}") == 1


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

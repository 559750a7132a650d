"""The scores and speed-ups of examples/benchmarks/kinds, against values worked out by hand."""

import math
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

SCORING = Path(__file__).parents[1] / "examples" / "benchmarks" / "kinds" / "scoring.py"
scoring = SimpleNamespace(**runpy.run_path(str(SCORING)))


class Errors(scoring.Problem):
    target = 1e-6

    def evaluate(self, x):
        return x, x

    def score(self, loss):
        return scoring.log_score(loss, zero_at=1, one_at=1e-4)


def stopped_by(errors, budget):
    problem = Errors(seed=1, budget=budget)
    assert [problem(error) for error in errors[:-1]] == errors[:-1]
    with pytest.raises(scoring.Stop):
        problem(errors[-1])
    return problem


def test_a_run_is_scored_by_its_lowest_loss_after_each_fiftieth_of_the_budget():
    problem = stopped_by([math.nan, 7, 0.1, 0.5, 0.001], budget=5)
    assert problem.curve() == pytest.approx([0] * 20 + [0.25] * 20 + [0.75] * 10)


def test_a_run_that_passes_its_target_ends_and_keeps_its_score():
    problem = stopped_by([1, 0.01, -1e-9], budget=100)
    assert problem.curve() == pytest.approx([0.5] + [1] * 49)


def test_the_speedup_compares_the_steps_to_98_percent_of_the_lower_final_score():
    fast, slow = [0.3, 0.68, 0.9, 1.0], [0.1, 0.1, 0.4, 0.5]  # at 0.49 after 1.5 and 3.9 steps
    assert scoring.speedup(fast, slow) == pytest.approx(2.6)
    assert scoring.speedup(slow, fast) == pytest.approx(1 / 2.6)
    assert scoring.speedup([0.98, 1], [0.25, 0.5]) == pytest.approx(1.96 / 0.5)
    assert scoring.speedup(fast, [0, 0, 0, 0]) is None

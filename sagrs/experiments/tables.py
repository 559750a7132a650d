"""A comparison's tables, as the terminal and the page both show them."""

from statistics import median
from typing import Any

from sagrs.experiments.comparison import Comparison, Standing, all_tests
from sagrs.experiments.runs import Run, by_method
from sagrs.experiments.scores import PairedTest, quartiles_and_mean

Cells = tuple[list[str], list[list[Any]]]  # the columns' names, and the rows


def rounded(number: float | None, digits: int = 3) -> float | None:
    return None if number is None else float(f"{number:.{digits}g}")


def standings_table(comparison: Comparison) -> Cells:
    """A row for each method and group of problems."""
    return _without_empty_columns([_standing_row(standing) for standing in comparison.standings])


def problem_table(comparison: Comparison, problem: str) -> Cells:
    """A row for each method on one problem, with its test against the baseline."""
    runs = comparison.problems[problem]
    tests, groups = all_tests(runs), by_method(runs)
    baseline = comparison.baseline
    return _without_empty_columns(
        [
            _scores_row(groups[name]) | _test_row(tests.get((name, baseline)), baseline)
            for name in comparison.methods
        ]
    )


def speedup_lines(comparison: Comparison) -> list[str]:
    """With several groups, one line with each method's speed-up over them all."""
    if len(comparison.groups) == 1 or not comparison.mean_speedups:
        return []
    figures = [
        f"of {name} over the best peer, {each.ratio:.2f}"
        + (f" ({_span(each.interval)})" if each.interval else "")
        for name, each in comparison.mean_speedups.items()
    ]
    return [f"Speed-up {'; '.join(figures)}, as the geometric mean of the groups above."]


def _span(interval: tuple[float, float] | None) -> str | None:
    return interval and "{:.2f} to {:.2f}".format(*interval)


def _standing_row(standing: Standing) -> dict[str, Any]:
    return {
        "problems": standing.group,
        "method": standing.method,
        "mean rank": round(standing.rank, 2),
        "typical error": rounded(standing.error),
        "targets": None if standing.targets is None else round(standing.targets, 3),
        "speed-up": rounded(standing.speedup),
        "95% interval": _span(standing.interval),
        "over": standing.best_peer,
        "CPU ms/eval": rounded(standing.cpu_ms, 2),
    }


def _scores_row(runs: list[Run]) -> dict[str, Any]:
    digits = 3 if runs[0].is_error else 6
    scores = {name: rounded(score, digits) for name, score in quartiles_and_mean(runs).items()}
    solved = [run.solved_at for run in runs if run.solved_at]
    return {
        "method": runs[0].method,
        f"median {runs[0].measure}": scores["median"],
        "mean": scores["mean"],
        "solved": f"{len(solved)} of {len(runs)}" if solved else None,
        "in evaluations": median(solved) if solved else None,
    }


def _test_row(test: PairedTest | None, baseline: str) -> dict[str, Any]:
    return {
        "won–tied–lost": test and test.tally,
        "p": test and rounded(test.p, 2),
        f"against {baseline}": test and test.verdict,
    }


def _without_empty_columns(rows: list[dict[str, Any]]) -> Cells:
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return columns, [[row[name] for name in columns] for row in rows]

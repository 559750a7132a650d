"""A comparison's tables, as the terminal and the page both show them."""

from statistics import median
from typing import Any

from sagrs.experiments.comparison import Comparison
from sagrs.experiments.runs import by_method
from sagrs.experiments.scores import all_tests, quartiles_and_mean

Cells = tuple[list[str], list[list[Any]]]  # the columns' names, and the rows


def rounded(number: float | None, digits: int = 3) -> float | None:
    return None if number is None else float(f"{number:.{digits}g}")


def standings_table(comparison: Comparison) -> Cells:
    """A row for each method and group of problems."""
    rows = [
        {
            "problems": standing.group,
            "method": standing.method,
            "mean rank": round(standing.rank, 2),
            "typical error": rounded(standing.error),
            "targets": standing.targets and round(standing.targets, 3),
            "speed-up": rounded(standing.speedup),
            "95% interval": _span(standing.interval),
            "over": standing.best_peer,
            "CPU ms/eval": rounded(standing.cpu_ms, 2),
        }
        for standing in comparison.standings
    ]
    return _without_empty_columns(rows)


def problem_table(comparison: Comparison, problem: str) -> Cells:
    """A row for each method on one problem, with its test against the baseline."""
    runs, baseline, rows = comparison.problems[problem], comparison.baseline, []
    tests, groups, digits = all_tests(runs), by_method(runs), 3 if runs[0].is_error else 6
    for name in comparison.methods:
        scores, test = quartiles_and_mean(groups[name]), tests.get((name, baseline))
        solved = [run.solved_at for run in groups[name] if run.solved_at]
        row = {
            "method": name,
            f"median {runs[0].measure}": rounded(scores["median"], digits),
            "mean": rounded(scores["mean"], digits),
            "solved": f"{len(solved)} of {len(groups[name])}" if solved else None,
            "in evaluations": median(solved) if solved else None,
            "won–tied–lost": test and test.tally,
            "p": test and rounded(test.p, 2),
            f"against {baseline}": test and test.verdict,
        }
        rows.append(row)
    return _without_empty_columns(rows)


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


def _without_empty_columns(rows: list[dict[str, Any]]) -> Cells:
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return columns, [[row[name] for name in columns] for row in rows]

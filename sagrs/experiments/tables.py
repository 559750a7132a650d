"""A comparison's tables, as the terminal and the page both show them."""

from collections.abc import Sequence
from typing import Any

from sagrs.experiments.comparison import Comparison, Standing, by_method, spread


def rounded(number: float | None, digits: int = 3) -> float | None:
    return None if number is None else float(f"{number:.{digits}g}")


def standings_table(comparison: Comparison) -> tuple[list[str], list[Sequence[Any]]]:
    """Without the columns that no method has a figure for."""
    rows = [_standing_cells(standing) for standing in comparison.standings]
    columns = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    return columns, [[row[name] for name in columns] for row in rows]


def _standing_cells(standing: Standing) -> dict[str, Any]:
    return {
        "dim": standing.dim,
        "method": standing.method,
        "mean rank": round(standing.rank, 2),
        "typical error": rounded(standing.error),
        "targets": None if standing.targets is None else round(standing.targets, 3),
        "speed-up": rounded(standing.speedup),
        "over": standing.best_peer,
        "CPU ms/eval": rounded(standing.cpu_ms, 2),
    }


def speedup_lines(comparison: Comparison) -> list[str]:
    """With several dimensions, each method's speed-up over them all."""
    if len({standing.dim for standing in comparison.standings}) == 1:
        return []
    return [
        f"Speed-up of {name} over the best peer, geometric mean of the dimensions: {ratio:.2f}"
        for name, ratio in comparison.speedups.items()
    ]


def problem_table(comparison: Comparison, problem: str) -> tuple[list[str], list[Sequence[Any]]]:
    runs = comparison.problems[problem]
    duels, groups = comparison.against_baseline(runs), by_method(runs)
    digits = 6 if runs[0].measure == "value" else 3
    columns = ["method", f"median {runs[0].measure}", "lower quartile", "upper quartile", "mean"]
    rows: list[Sequence[Any]] = []
    for name in comparison.methods:
        duel = duels.get(name)
        tested = [duel.tally, rounded(duel.p, 2), duel.verdict] if duel else [None] * 3
        rows.append([name, *(rounded(v, digits) for v in spread(groups[name]).values()), *tested])
    return [*columns, "won–tied–lost", "p", f"against {comparison.baseline}"], rows

"""The page of a benchmark: the answer first, and then each problem."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sagrs.experiments import plots
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.peers import find_peer
from sagrs.experiments.runs import by, by_method
from sagrs.experiments.tables import problem_table, speedup_lines, standings_table
from sagrs.report.page import Block, Heading, Marked, Picture, Table, write_page
from sagrs.report.style import legend_below, panels

TONES = {"better": "good", "worse": "bad", "unclear": "faint"}
MOST_HEAD_TO_HEAD = 12  # methods in that table


def write_bench_page(comparison: Comparison, path: Path) -> Path:
    style = plots.looks(list(by_method(comparison.runs)), comparison.baseline)
    style = {name: style[name] for name in comparison.methods}
    sections = (_summary, _targets, _problems)
    return write_page(path, "Benchmark", (b for part in sections for b in part(comparison, style)))


def _summary(comparison: Comparison, style: plots.Looks) -> Iterator[Block]:
    yield comparison.verdict
    yield from comparison.notes
    yield Table(*standings_table(comparison))
    yield from speedup_lines(comparison)
    peers = {n: find_peer(n) for n, runs in comparison.methods.items() if runs[0].is_peer}
    yield (
        f"Each method made {len(comparison.runs) // len(style)} runs. Its rank, from 1, is its "
        "place among the methods on the same problem and seed. A run is solved at an error of "
        "1e-8, and of two solved runs the sooner wins. The typical error is the geometric mean. "
        "CPU time leaves out the objective's."
    )
    if peers:
        told = [f"{name} is {peer.description} ({peer.version})" for name, peer in peers.items()]
        yield f"Peers: {'; '.join(told)}."
    names = list(style)[:MOST_HEAD_TO_HEAD]
    yield Heading("Head to head")
    yield (
        "Each row against each column: runs won, tied and lost. A verdict needs p < 0.05 in "
        "Wilcoxon's signed-rank test, after Holm's correction."
    )
    yield Table(["", *names], [[a, *(_duel(comparison, a, b) for b in names)] for a in names])


def _duel(comparison: Comparison, row: str, column: str) -> Marked | None:
    if row == column:
        return None
    duel = comparison.head_to_head.get((row, column))
    duel = duel or comparison.head_to_head[column, row].reversed()
    return Marked(f"{duel.verdict} {duel.tally}", TONES[duel.verdict])


def _targets(comparison: Comparison, style: plots.Looks) -> Iterator[Block]:
    dims = by((run for run in comparison.runs if run.measure == "error"), lambda run: run.dim)
    if not dims:
        return
    yield Heading("Targets reached")
    yield (
        "The share of COCO's 51 targets, errors from 100 down to 1e-8, over all problems with a "
        "known optimum. The speed-up is the budget over the evaluations that a method needs to "
        "reach the best peer's final share."
    )
    axes = panels(len(dims), height=3.8, sharey=True)
    for ax, dim in zip(axes, sorted(dims), strict=True):
        plots.plot_targets(dims[dim], style, ax)
    legend_below(axes[0], plots.handles(style))
    yield Picture(axes[0], "The share of targets that each method reaches, against evaluations")


def _problems(comparison: Comparison, style: plots.Looks) -> Iterator[Block]:
    for problem, runs in comparison.problems.items():
        yield Heading(problem)
        solved = any(run.solved_at for run in runs)
        curves, finals, *more = panels(2 + solved, height=max(2.9, 0.22 * len(style)))
        plots.plot_convergence(runs, style, curves)
        plots.plot_final_scores(runs, style, finals)
        for ax in more:
            plots.plot_evaluations(runs, style, ax)
            ax.tick_params(labelleft=False)
        yield Picture(curves, f"Convergence curves and box plots of the final scores on {problem}")
        columns, rows = problem_table(comparison, problem)
        yield Table(columns, [[*row[:-1], _toned(row[-1])] for row in rows])


def _toned(cell: Any) -> Any:
    return Marked(cell, TONES[cell]) if cell in TONES else cell

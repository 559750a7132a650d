"""The page of a benchmark: the answer first, and then each problem."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.experiments import plots
from sagrs.experiments.export import run_files
from sagrs.experiments.findings import Findings
from sagrs.experiments.folder import PAGE, Folder
from sagrs.experiments.peers import find_peer
from sagrs.experiments.runs import by_method, grouped
from sagrs.experiments.tables import problem_table, speedup_lines, standings_table
from sagrs.report.page import Block, Heading, Marked, Table, render
from sagrs.report.picture import Picture
from sagrs.report.style import row_inches

TITLE = "Benchmark"
FOLDERS = re.compile(r"[^,=+]*[/\\]")  # of a path in a plugin's name or options
TONES = {"better": "good", "worse": "bad", "unclear": "faint"}
MOST_HEAD_TO_HEAD = 12  # methods in that table


def write_findings(findings: Findings, folder: str | PathLike[str]) -> Path:
    """Write the page and the tables of runs, and return the page's path."""
    files = run_files(findings.runs)
    shown = {repr((run.objective, run.dim, run.method, run.seed)) for run in findings.runs}
    findings = _without_private_text(findings)
    style = plots.line_styles(list(by_method(findings.ranked)), findings.baseline)
    style = {name: style[name] for name in findings.methods}
    sections = (_summary, _head_to_head, _targets, _problems)
    page = render(TITLE, (block for part in sections for block in part(findings, style)))
    return Folder(folder, TITLE).write(files | {PAGE: page}, shown)


def _without_private_text(findings: Findings) -> Findings:
    """The findings with only the name of a user's file, and only the class of an error."""
    short, counts = {}, Counter[str]()
    names = (name for run in findings.runs for name in (run.method, run.problem))
    for name in dict.fromkeys([*names, *findings.faults]):
        plain = FOLDERS.sub("", name) if ".py:" in name else name
        counts[plain] += 1
        short[name] = f"{plain} #{counts[plain]}" if counts[plain] > 1 else plain
    runs = [replace(r, method=short[r.method], problem=short[r.problem]) for r in findings.runs]
    faults = {short[name]: fault.partition(": ")[0] for name, fault in findings.faults.items()}
    return Findings(runs, short[findings.baseline], faults)


def _summary(findings: Findings, style: plots.LineStyles) -> Iterator[Block]:
    yield findings.verdict
    yield from findings.notes
    yield Table(*standings_table(findings))
    yield from speedup_lines(findings)
    peers = {n: find_peer(n) for n, runs in findings.methods.items() if runs[0].is_peer}
    yield (
        f"Each method made {len(findings.ranked) // len(style)} runs. Its rank, from 1, is its "
        "place among the methods on the same problem and seed. A run is solved at an error of "
        "1e-8, and of two solved runs the sooner wins. The typical error is the geometric mean. "
        "CPU time leaves out the objective's."
    )
    if any(run.measure == "hypervolume" for run in findings.runs):
        yield (
            "With several objectives a run's score is its hypervolume: the share that its front "
            "dominates of one box, which holds the best of all the problem's runs."
        )
    if peers:
        told = [f"{name} is {peer.description} ({peer.version})" for name, peer in peers.items()]
        yield f"Peers: {'; '.join(told)}."


def _head_to_head(findings: Findings, style: plots.LineStyles) -> Iterator[Block]:
    if len(names := list(style)[:MOST_HEAD_TO_HEAD]) == 1:
        return
    yield Heading("Head to head")
    yield (
        "Each method against each other: runs won, tied and lost. A verdict needs p < 0.05 in "
        "Wilcoxon's signed-rank test, after Holm's correction. The test weighs each win by its "
        "margin, so a few wide wins can outweigh many narrow ones."
    )
    yield Table(["", *names], [[a, *(_cell(findings, a, b) for b in names)] for a in names])


def _cell(findings: Findings, row: str, column: str) -> Marked | None:
    if row == column:
        return None
    test = findings.paired_test(row, column)
    return Marked(f"{test.verdict} {test.tally}", TONES[test.verdict])


def _targets(findings: Findings, style: plots.LineStyles) -> Iterator[Block]:
    dims = grouped((run for run in findings.ranked if run.measure == "error"), lambda run: run.dim)
    if not dims:
        return
    yield Heading("Targets reached")
    yield (
        "The share of COCO's 51 targets, errors from 100 down to 1e-8, over all problems with a "
        "known optimum. The speed-up is the budget over the evaluations that a method needs to "
        "reach the best peer's final share."
    )
    panels = [partial(plots.plot_targets, dims[dim], style) for dim in sorted(dims)]
    about = "The share of targets that each method reaches, against evaluations"
    yield Picture(about, panels, height=3.4, sharey=True)


def _problems(findings: Findings, style: plots.LineStyles) -> Iterator[Block]:
    for problem, runs in findings.problems.items():
        yield Heading(problem)
        kinds = [plots.plot_convergence, plots.plot_final_scores]
        if any(run.solved_at for run in runs):
            kinds.append(plots.plot_evaluations)
        panels = [partial(plot, runs, style) for plot in kinds]
        about = f"Convergence curves and box plots of the final scores on {problem}"
        yield Picture(about, panels, height=max(2.5, 0.6 + row_inches(style)))
        columns, rows = problem_table(findings, problem)
        yield Table(columns, [[*row[:-1], _toned(row[-1])] for row in rows])


def _toned(cell: Any) -> Any:
    return Marked(cell, TONES[cell]) if cell in TONES else cell

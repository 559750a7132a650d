"""The page of a benchmark: the answer first, and then each problem."""

import re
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
from sagrs.experiments.runs import by, by_method
from sagrs.experiments.tables import problem_table, speedup_lines, standings_table
from sagrs.report.page import Block, Heading, Marked, Table, render
from sagrs.report.picture import Picture
from sagrs.report.style import row_inches

TITLE = "Benchmark"
FOLDERS = re.compile(r"[^,=+]*[/\\]")  # of a path in a plugin's name or options
TONES = {"better": "good", "worse": "bad", "unclear": "faint"}
MOST_HEAD_TO_HEAD = 12  # methods in that table


def write_findings(findings: Findings, folder: str | PathLike[str]) -> Path:
    files = run_files(findings.runs)
    shown = {repr((run.objective, run.dim, run.method, run.seed)) for run in findings.runs}
    findings = _fit_to_mail(findings)
    style = plots.looks(list(by_method(findings.ranked)), findings.baseline)
    style = {name: style[name] for name in findings.methods}
    sections = (_summary, _head_to_head, _targets, _problems)
    page = render(TITLE, (block for part in sections for block in part(findings, style)))
    return Folder(folder, TITLE).write(files | {PAGE: page}, shown)


def _fit_to_mail(findings: Findings) -> Findings:
    """A user's file goes by its name alone, and an error by its class."""
    short: dict[str, str] = {}
    for name in [
        *(n for run in findings.runs for n in (run.method, run.problem)),
        *findings.faults,
    ]:
        if name not in short:
            plain = FOLDERS.sub("", name) if ".py:" in name else name
            rivals = sum(other.rsplit(" #")[0] == plain for other in short.values())
            short[name] = f"{plain} #{rivals + 1}" if rivals else plain
    runs = [replace(r, method=short[r.method], problem=short[r.problem]) for r in findings.runs]
    faults = {short[name]: fault.partition(": ")[0] for name, fault in findings.faults.items()}
    return Findings(runs, short[findings.baseline], faults)


def _summary(findings: Findings, style: plots.Looks) -> Iterator[Block]:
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


def _head_to_head(findings: Findings, style: plots.Looks) -> Iterator[Block]:
    if len(names := list(style)[:MOST_HEAD_TO_HEAD]) == 1:
        return
    yield Heading("Head to head")
    yield (
        "Each method against each other: runs won, tied and lost. A verdict needs p < 0.05 in "
        "Wilcoxon's signed-rank test, after Holm's correction. The test weighs each win by its "
        "margin, so a few wide wins can outweigh many narrow ones."
    )
    yield Table(["", *names], [[a, *(_duel(findings, a, b) for b in names)] for a in names])


def _duel(findings: Findings, row: str, column: str) -> Marked | None:
    if row == column:
        return None
    duel = findings.duel(row, column)
    return Marked(f"{duel.verdict} {duel.tally}", TONES[duel.verdict])


def _targets(findings: Findings, style: plots.Looks) -> Iterator[Block]:
    dims = by((run for run in findings.ranked if run.measure == "error"), lambda run: run.dim)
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


def _problems(findings: Findings, style: plots.Looks) -> Iterator[Block]:
    for problem, runs in findings.problems.items():
        yield Heading(problem)
        kinds = [plots.plot_convergence, plots.plot_final_scores]
        kinds += [plots.plot_evaluations] * any(run.solved_at for run in runs)
        panels = [partial(plot, runs, style) for plot in kinds]
        about = f"Convergence curves and box plots of the final scores on {problem}"
        yield Picture(about, panels, height=max(2.5, 0.6 + row_inches(style)))
        columns, rows = problem_table(findings, problem)
        yield Table(columns, [[*row[:-1], _toned(row[-1])] for row in rows])


def _toned(cell: Any) -> Any:
    return Marked(cell, TONES[cell]) if cell in TONES else cell

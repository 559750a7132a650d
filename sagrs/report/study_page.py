"""The page about one run: the answer first, and then how it was reached."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from sagrs.evaluation.redaction import public_name
from sagrs.files import check_writable, write_file
from sagrs.loop.optimizer import load_study
from sagrs.loop.result import Result
from sagrs.plugins.registry import load_plugin
from sagrs.report import model_sections, run_sections, tables
from sagrs.report.ownership import is_sealed, sealed, unsealed_title
from sagrs.report.page import Block, Facts, Heading, render
from sagrs.report.readings import FEASIBLE, Readings

MOST_LISTED = 20  # columns of the best setting, one on each line
OTHER_PAGES = ("Benchmark", "The papers' experiments")  # titles that were never a report's


def write_report(
    source: Result | str | PathLike[str],
    path: str | PathLike[str],
    surrogate: Any = None,
    *,
    details: bool = False,
) -> Path:
    """Write one self-contained page about a result, or about the study in a file.

    With `details` it shows the problem's whole command and each error's own text, which may
    hold paths and passwords.
    """
    surrogate = None if surrogate is None else load_plugin("surrogate", surrogate)
    result = source if isinstance(source, Result) else load_study(source).result()
    check_writable(path, _is_report)
    readings = Readings(result)
    blocks = [*_summary(readings, details)]
    if any(trial.finished for trial in result.history):
        blocks += run_sections.front(readings)
        blocks += run_sections.progress(readings)
        blocks += run_sections.best_trials(readings)
        blocks += _outputs(readings)
        blocks += run_sections.residuals(readings)
        blocks += model_sections.variables(readings, surrogate)
        blocks += model_sections.predictions(readings)
        blocks += run_sections.failures(readings, details)
    title = Path(result.study).name if result.study else "Report"
    write_file(path, sealed(render(title, blocks)), _is_report)
    return Path(path)


def _is_report(path: Path) -> bool:
    return is_sealed(path) or unsealed_title(path) not in (None, *OTHER_PAGES)


def _summary(readings: Readings, details: bool) -> Iterator[Block]:
    result, goal = readings.result, str(readings.roles)
    name = result.problem if details else public_name(result.problem)
    status = f"; {result.message}" if result.message else ""
    yield f"{name}: {goal}{status}." if name else f"{goal[0].upper()}{goal[1:]}{status}."
    yield Facts(_answer(readings) | _counts(readings))
    if noise := result.noise:
        yield (
            "The best reading is partly luck: readings vary by about {deviation:.2g}, and the true "
            "value there may be {estimate:.4g}."
        ).format(**noise)
    if edited := result.edited_after:
        yield f"The objective was edited after trial {edited}, so earlier results may differ."
    if result.best:
        several = len(readings.roles.objectives) > 1
        caption = "The balanced choice" if several else "The best setting"
        if len(result.space.columns) <= MOST_LISTED:
            yield tables.setting(readings, result.best, caption)
        else:
            cells = readings.setting(result.best).items()
            yield f"{caption} is {'; '.join(f'{name} = {text}' for name, text in cells if text)}."


def _answer(readings: Readings) -> dict[str, Any]:
    result, names = readings.result, list(readings.roles.objectives)
    if not (best := result.best):
        return {}
    if len(names) > 1:
        values = {f"{name}, measured": tables.output(readings, best, name) for name in names}
        return {"on the front": len(result.front), "balanced trial": best.number} | values
    [name], title = names, readings.title(names[0])
    value = result.get("cost", result.fun)  # for least squares, `fun` may be the residuals
    facts = {f"best {title}, {result.fun_is}": tables.figure(readings, name, value)}
    if result.fun_is == "predicted":
        facts["its reading"] = tables.output(readings, best, name)
    return facts | {"found in trial": best.number}


def _counts(readings: Readings) -> dict[str, int]:
    states = Counter[str](trial.state for trial in readings.result.history)
    standings = Counter(readings.standing[readings.standing != FEASIBLE].tolist())
    others = {"stopped early": states["stopped"]}
    others |= {state: states[state] for state in ("failed", "pending", "retracted")}
    counts = {f"of them, {name}": count for name, count in standings.items()} | others
    return {"results": len(readings.trials)} | {name: n for name, n in counts.items() if n}


def _outputs(readings: Readings) -> Iterator[Block]:
    if len(readings.names) == 1 and not readings.constraints.size:
        return
    yield Heading("Outputs")
    yield tables.outputs(readings)
    if readings.constraints.size:
        broken = np.count_nonzero((readings.constraints > 0).any(axis=1))
        yield f"{broken} of {len(readings.trials)} results break a constraint."
        yield tables.constraints(readings)

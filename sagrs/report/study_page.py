"""The page about one run: the answer first, and then how it was reached."""

from collections import Counter
from collections.abc import Iterator
from os import PathLike
from pathlib import Path
from typing import Any

from sagrs.errors import InputError
from sagrs.files import check_writable, digest, write_file
from sagrs.loop.optimizer import load_study
from sagrs.loop.prediction import plus_or_minus
from sagrs.loop.result import Result
from sagrs.plugins.registry import load_plugin
from sagrs.report import failures, front, progress, tables, variables
from sagrs.report.page import Block, Table, render
from sagrs.report.readings import FEASIBLE, Readings
from sagrs.report.redaction import public_name

MAX_LISTED = 20  # columns of the best setting, one on each line
NOTES = "given", "left out", "better", "noise", "edited", "spent"  # of `Result.facts`
DOCTYPE = b"<!doctype html>"
CHECKSUM = b"<!-- sagrs report %s -->\n"  # a report's last line, by which an unedited one is known


def write_report(
    source: Result | str | PathLike[str],
    path: str | PathLike[str],
    surrogate: Any = None,
    *,
    details: bool = False,
    refresh: int | None = None,
) -> Path:
    """Write one self-contained HTML page about a run, and return its path.

    Args:
        source: a result, or the path of a study.
        path: the page. An earlier report there is replaced, unless it has been edited.
        surrogate: the model behind the shares and slices; by default that of `predict`.
        details: show the problem's whole command and each error's own text, which may hold paths
            and passwords.
        refresh: the seconds after which a browser loads the page again, if it should.
    """
    path = Path(path)
    check_writable(path, _is_unedited_report)
    if path.suffix.lower() not in ("", ".html", ".htm"):
        raise InputError(
            f"a report is a web page, so name it {path.stem}.html and not {path.name}; "
            "a browser can print it as a PDF"
        )
    surrogate = None if surrogate is None else load_plugin("surrogate", surrogate)
    result = source if isinstance(source, Result) else load_study(source).result()
    title = Path(result.study).name if result.study else "Report"
    page = render(title, _sections(Readings(result), surrogate, details), refresh)
    write_file(path, _with_checksum(page), _is_unedited_report)
    return path


def _with_checksum(page: bytes) -> bytes:
    return page + CHECKSUM % digest(page).encode()


def _is_unedited_report(path: Path) -> bool:
    with path.open("rb") as file:
        if file.read(len(DOCTYPE)) != DOCTYPE:  # so that a huge file of another kind is not read
            return False
    content = path.read_bytes()
    return content == _with_checksum(content[: -len(_with_checksum(b""))])


def _sections(readings: Readings, surrogate: Any, details: bool) -> Iterator[Block]:
    """The page, in order. A section that does not apply is empty."""
    yield from _summary(readings, details)
    if readings.finished:
        yield from front.section(readings)
        yield from progress.section(readings)
        yield from tables.best_trials(readings)
        yield from tables.outputs(readings)
        yield from progress.residuals(readings)
        yield from variables.section(readings, surrogate)
        yield from progress.predictions(readings)
        yield from failures.section(readings, details)
    yield from tables.pending(readings)
    yield from front.appendix(readings)


def _summary(readings: Readings, details: bool) -> Iterator[Block]:
    result, goal = readings.result, str(readings.roles)
    name = result.problem if details else public_name(result.problem)
    status = f"; {result.message}" if result.message else ""
    yield f"{name}: {goal}{status}." if name else f"{goal[0].upper()}{goal[1:]}{status}."
    yield _answer(readings) | _counts(readings)
    yield from (
        f"{label.capitalize()}: {text}." for label, text in result.facts() if label in NOTES
    )
    if result.best:
        caption = "The balanced choice" if readings.several_objectives else "The best setting"
        [texts] = readings.texts([result.best.with_fields(setting=result.x)])
        cells = [(name, text) for name, text in texts.items() if text]
        if len(cells) <= MAX_LISTED:
            yield Table(["variable", "value"], cells, caption)
        else:
            yield f"{caption} is {'; '.join(f'{name} = {text}' for name, text in cells)}."


def _answer(readings: Readings) -> dict[str, Any]:
    result, several = readings.result, readings.several_objectives
    if not (best := result.best):
        return {}
    facts: dict[str, Any] = {}
    if several:
        facts |= {"on the front": len(result.front), "balanced trial": best.number}
    for name in readings.roles.objectives:
        title = f"{'' if several else 'best '}{readings.title(name)}, {result.fun_is}"
        facts[title] = reading = tables.output(readings, best, name)
        if result.predicted:
            mean, std = result.predicted[name], result.std[name]
            facts[title] = plus_or_minus(mean, std) if std else mean
            facts |= {} if several else {"its reading": reading}
        if (source := readings.roles.sources[name]) != name and source in best.outputs:
            facts[f"its {source}"] = tables.output(readings, best, source)
    if (chance := result.feasibility) is not None:
        facts["chance that it meets the limits"] = f"{chance:.0%}"
    for name in readings.roles.tie_breakers:
        facts[f"its {name}, which breaks ties"] = tables.output(readings, best, name)
    return facts if several else facts | {"found in trial": best.number}


def _counts(readings: Readings) -> dict[str, int]:
    statuses = Counter(readings.status[readings.status != FEASIBLE].tolist())
    counts = {f"of them, {name}": count for name, count in statuses.items()}
    counts["stopped early"] = len(readings.in_state("stopped"))
    counts |= {state: len(readings.in_state(state)) for state in ("failed", "pending", "retracted")}
    counts["outdated"] = len(readings.outdated)
    return {"results": len(readings.trials)} | {name: n for name, n in counts.items() if n}

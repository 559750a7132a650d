"""`sagrs check`: a plugin's conformance checks."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.plugins.discovery import GROUPS, explain, installed
from sagrs.progress import progress_bar

if TYPE_CHECKING:
    from sagrs.testing import Verdict

COLOURS = {"passed": "green", "warned": "yellow", "failed": "red", "blocked": None, "skipped": None}


@click.command(no_args_is_help=True)
@click.argument("kind", type=click.Choice(list(GROUPS)))
@click.argument("name")
@options.bounds
@options.dim
@options.as_json
def check(kind: str, name: str, bounds: Any, dim: int | None, as_json: bool) -> None:
    """Check a plugin against its contract, and exit with 1 if it breaks it.

    NAME is an installed name, FILE.py:NAME or MODULE:NAME, with any options after commas.
    A surrogate's accuracy is shown beside that of the built-ins.
    """
    problem = options.given(bounds=bounds, dim=dim)
    if problem and kind != "objective":
        raise click.UsageError("--bounds and --dim are for an objective")

    from sagrs.testing import suite

    with output.stdout_to_stderr(), progress_bar("Checking") as update:
        checks, verdicts = suite.checks(kind, name, **problem), []
        for verdict in suite.verdicts(checks):
            verdicts.append(verdict)
            update(len(verdicts), verdict.check, len(checks))
    if not as_json:
        _print_verdicts(verdicts)  # now, since the built-ins take some seconds to fit
    fits = kind == "surrogate" and verdicts[0].outcome != "failed"
    errors = _errors_beside_built_ins(name, verdicts) if fits else {}

    passed = all(verdict.outcome != "failed" for verdict in verdicts)
    if as_json:
        listed = [asdict(verdict) for verdict in verdicts]
        output.print_json({"passed": passed, "checks": listed, "held_out_errors": errors})
    elif errors:
        _print_errors(errors)
    click.get_current_context().exit(0 if passed else 1)


def _errors_beside_built_ins(name: str, verdicts: list["Verdict"]) -> dict[str, dict[str, float]]:
    from sagrs.testing import held_out_errors

    built_ins = [e.name for e in installed("surrogate") if e.dist and e.dist.name == "sagrs"]
    errors, surrogates = {}, dict.fromkeys([name, *built_ins])
    with output.stdout_to_stderr(), progress_bar("Fitting", len(surrogates)) as update:
        for done, surrogate in enumerate(surrogates):
            update(done, surrogate)
            try:
                errors[surrogate] = held_out_errors(surrogate)
            except Exception as error:
                if all(explain(error) != verdict.reason for verdict in verdicts):
                    output.note(f"No held-out errors for {surrogate}: {explain(error)}")
    return errors


def _print_verdicts(verdicts: list["Verdict"]) -> None:
    for verdict in verdicts:
        if verdict.outcome not in ("blocked", "skipped"):
            outcome = click.style(f"{verdict.outcome:>7}", fg=COLOURS[verdict.outcome])
            click.echo(f"{outcome}  {verdict.check}{verdict.reason and ': '}{verdict.reason}")
    if absent := dict.fromkeys(v.reason for v in verdicts if v.outcome == "skipped"):
        click.echo(click.wrap_text("; ".join(absent), 100, "skipped  ", " " * 9))
    counts = Counter[str](verdict.outcome for verdict in verdicts)
    words = {word: word for word in COLOURS} | {"blocked": "blocked by the same fault"}
    click.echo("\n" + ", ".join(f"{counts[w]} {words[w]}" for w in COLOURS if counts[w]))


def _print_errors(errors: dict[str, dict[str, float]]) -> None:
    problems = next(iter(errors.values()))
    rows = [[name, *map("{:.3f}".format, row.values())] for name, row in errors.items()]
    click.echo()
    title = "Error on held-out points (0 is exact; predicting the mean scores 1)"
    output.print_table(["", *problems], rows, title)

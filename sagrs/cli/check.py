"""`sagrs check`."""

from collections import Counter
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.plugins.discovery import GROUPS, explain, installed

if TYPE_CHECKING:
    from sagrs.testing import Verdict

COLOURS = {"passed": "green", "warned": "yellow", "failed": "red", "skipped": None}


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

    from sagrs.testing import checks

    with output.stdout_to_stderr(), output.progress("Checking") as update:
        suite, verdicts = checks(kind, name, **problem), []
        for done, each in enumerate(suite):
            update(done, each.__name__, len(suite))
            verdicts.append(each.verdict())
        update(len(suite), "held-out errors")
        errors = _errors_beside_built_ins(name) if kind == "surrogate" else {}

    passed = all(verdict.outcome != "failed" for verdict in verdicts)
    if as_json:
        listed = [asdict(verdict) for verdict in verdicts]
        output.print_json({"passed": passed, "checks": listed, "held_out_errors": errors})
    else:
        _print_verdicts(verdicts)
        _print_errors(errors)
    click.get_current_context().exit(0 if passed else 1)


def _errors_beside_built_ins(name: str) -> dict[str, dict[str, float]]:
    from sagrs.testing import held_out_errors

    built_ins = [e.name for e in installed("surrogate") if e.dist and e.dist.name == "sagrs"]
    errors = {}
    for surrogate in dict.fromkeys([name, *built_ins]):
        try:
            errors[surrogate] = held_out_errors(surrogate)
        except Exception as error:
            output.note(f"No held-out errors for {surrogate}: {explain(error)}")
    return errors


def _print_verdicts(verdicts: list["Verdict"]) -> None:
    for verdict in verdicts:
        outcome = click.style(f"{verdict.outcome:>7}", fg=COLOURS[verdict.outcome])
        click.echo(f"{outcome}  {verdict.check}{verdict.reason and ': '}{verdict.reason}")
    counts = Counter[str](verdict.outcome for verdict in verdicts)
    click.echo("\n" + ", ".join(f"{counts[word]} {word}" for word in COLOURS if counts[word]))


def _print_errors(errors: dict[str, dict[str, float]]) -> None:
    if not errors:
        return
    problems = next(iter(errors.values()))
    rows = [[name, *map("{:.3f}".format, row.values())] for name, row in errors.items()]
    click.echo()
    title = "Error on held-out points (0 is exact; predicting the mean scores 1)"
    output.print_table(["", *problems], rows, title)

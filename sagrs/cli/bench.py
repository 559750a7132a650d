"""`sagrs bench`: a grid of objectives, surrogates, policies and settings, over seeds."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.progress import progress_bar

if TYPE_CHECKING:
    from sagrs.experiments import Comparison, Problem

USUAL_OBJECTIVES = ("bohachevsky", "ackley", "schwefel")
SECTIONS = {
    "The problems": "--bounds --dim --maximize --min --max --constraint --least-squares --noisy "
    "--noise --function --instance",
}
EXAMPLES = """\b
Examples:
  sagrs bench --surrogate rbf --surrogate gp --surrogate mine.py:Model
  sagrs bench --objective ackley --dim 2,5 --set generations=4,16,64
  sagrs bench --suite bbob --dim 2,5,10 --peer all --rounds 1,8 --workers 4
  sagrs bench --objective model.py:loss --space space.toml --peer mine.py:search
"""


def _whole_numbers(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> list[int]:
    """The numbers in texts such as 2,5,10 and 1-24."""
    numbers: list[int] = []
    for word in ",".join(texts).replace(",", " ").split():
        match = re.fullmatch(r"([1-9]\d{0,3})(?:-([1-9]\d{0,3}))?", word)
        if not match or not (span := range(int(match[1]), int(match[2] or match[1]) + 1)):
            raise click.BadParameter(f"write {word!r} as numbers from 1 to 9999, like 2,5 or 1-3")
        numbers += span
    return list(dict.fromkeys(numbers))


def _budget(ctx: click.Context, param: click.Parameter, text: str | None) -> dict[str, Any]:
    if text is None:
        return {}
    if not (match := re.fullmatch(r"([1-9]\d*)(d?)", text)):
        raise click.BadParameter(f"write {text!r} as a number, like 200, or as 50d")
    return {"budget": None, "per_dim": int(match[1])} if match[2] else {"budget": int(match[1])}


def _settings(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    from sagrs.plugins.options import parse

    axes: dict[str, list[Any]] = {}
    for text in texts:
        name, _, values = text.partition("=")
        name = name.strip().replace("-", "_")
        if not name or not values:
            raise click.BadParameter(f"write {text!r} as NAME=VALUE,VALUE")
        if name in ("budget", "seed", "maximize", "study", "workers", "rounds"):
            raise click.BadParameter(f"{name} is not a setting of the engine")
        axes.setdefault(name, []).extend(parse(f",v={v}")[1]["v"] for v in values.split(","))
    return axes


def _several(name: str, help: str, metavar: str = "NAME", **more: Any) -> Callable[[Any], Any]:
    return click.option(name, multiple=True, metavar=metavar, help=help, **more)


def run_options(usual_folder: str) -> Callable[[Any], Any]:
    """The options that `paper` has too: --output, --workers, --scheduler and --json."""
    folder = click.option(
        "--output",
        "-o",
        "folder",
        type=click.Path(file_okay=False, path_type=Path),
        default=usual_folder,
        show_default=True,
        help="For the page and the other files. Runs that it holds are not repeated.",
    )
    return options.together(folder, options.workers, options.scheduler, options.as_json)


@contextmanager
def running(folder: Path, workers: int | None, scheduler: str | None) -> Iterator[dict[str, Any]]:
    """Show progress, and yield the arguments that say where runs are made and kept."""
    with output.logging_as_notes(), output.stdout_to_stderr(), progress_bar("Running") as update:
        yield {
            "folder": folder,
            "workers": workers,
            "executor": scheduler,
            "progress": lambda done, total: update(done, total=total),
        }


@click.command(cls=options.Command, sections=SECTIONS, epilog=EXAMPLES)
@_several("--objective", "As in `sagrs run`.  [default: bohachevsky, ackley and schwefel]")
@click.option("--space", metavar="FILE", help="The objective's variables, from a TOML file.")
@click.option("--suite", metavar="NAME", help="bbob, cec2022, or your problems as FILE.py:NAME.")
@_several("--surrogate", "A plugin's options follow commas: rbf,form=paper.")
@_several(
    "--peer", "slsqp, cobyqa, lq-cma-es, pybads, tpe, dycors, random, ga, all, or FILE.py:NAME."
)
@click.option("--baseline", default="ga", metavar="NAME", help="A method or peer.  [default: ga]")
@click.option(
    "--budget",
    callback=_budget,
    metavar="N[d]",
    help="Evaluations in a run; 50d is 50 a dimension.  [default: 100d; a suite's own]",
)
@_several(
    "--rounds",
    "sagrs chooses this many settings before it sees their results.  [default: 1]",
    "LIST",
    callback=_whole_numbers,
)
@click.option(
    "--seeds", type=options.POSITIVE, metavar="N", help="How many.  [default: 10; a suite's 1]"
)
@click.option("--seed", type=click.IntRange(min=0), default=1, metavar="N", help="The first one.")
@run_options("sagrs-bench")
@click.option("--no-page", is_flag=True, help="Keep the runs, but write no page and no tables.")
@options.bounds
@_several("--dim", "Numbers of variables.  [default: 2]", "LIST", callback=_whole_numbers)
@options.maximize
@options.roles
@options.noisy
@click.option(
    "--noise", type=click.FloatRange(min=0), metavar="SD", help="On a built-in objective."
)
@_several("--function", "The suite's, from 1.  [default: all]", "LIST", callback=_whole_numbers)
@_several("--instance", "BBOB's.  [default: 1-3]", "LIST", callback=_whole_numbers)
@_several("--policy", "Which candidates earn an evaluation.")
@_several("--crossover", "The inner search's crossover.")
@_several("--preset", "default, paper, random-recommender or plain-ga.")
@_several("--set", "An engine setting: generations=4,16.", "NAME=VALUES", callback=_settings)
def bench(folder: Path, as_json: bool, no_page: bool, **given: Any) -> None:
    """Compare surrogates, settings and other optimisers over problems and seeds.

    Repeat an option to compare its values. Every combination runs, beside a baseline with no
    surrogate.
    """
    from sagrs import experiments
    from sagrs.experiments.folder import BENCHMARK, Folder

    axes = {kind: given[kind] for kind in ("preset", "surrogate", "policy", "crossover", "rounds")}
    axes |= {name: [*axes.get(name, ()), *values] for name, values in given["set"].items()}
    count = given["seeds"] or (1 if given["suite"] else 10)
    with output.stdout_to_stderr():  # a suite's file may print
        problems = _problems(given)
    if not no_page:
        import_module("sagrs.report")  # without its extra, this says so before any run
        Folder(folder, BENCHMARK).check()
    with running(folder, given["workers"], given["scheduler"]) as where:
        comparison = experiments.bench(
            problems,
            [*experiments.grid(**axes), *dict.fromkeys(given["peer"])],
            range(given["seed"], given["seed"] + count),
            given["baseline"],
            **where,
        )
    if not as_json:
        _print(comparison)
    with output.logging_as_notes():
        page = None if no_page else comparison.write(folder)
    if as_json:
        output.print_json(comparison.to_dict() | {"page": page})
    if page:
        output.note(f"Wrote {page}, runs.csv and curves.csv.")


def _problems(given: dict[str, Any]) -> list["Problem"]:
    from sagrs import Space
    from sagrs.experiments.cases import Problem, suite, with_noise

    name, noise, objectives, bounds = (given[k] for k in ("suite", "noise", "objective", "bounds"))
    if not name and (given["function"] or given["instance"]):
        raise click.UsageError("--function and --instance choose from a --suite")
    if given["space"]:
        if bounds or given["dim"] or not objectives:
            raise click.UsageError("--space needs --objective, and replaces --bounds and --dim")
        bounds = Space.from_toml(given["space"])
    problems = [
        Problem(with_noise(spec, noise), dim, bounds)
        for spec in dict.fromkeys(objectives or (() if name else USUAL_OBJECTIVES))
        for dim in given["dim"] or [None]
    ]
    if name:
        if bounds and not objectives:
            raise click.UsageError("a suite has its own bounds")
        problems += suite(name, given["dim"], given["function"], given["instance"], noise)
    declared = ("maximize", "noisy", "objectives", "constraints", "residuals")
    terms = options.given(**{name: given[name] for name in declared}) | given["budget"]
    return [replace(problem, **terms) for problem in problems]


def _print(comparison: "Comparison") -> None:
    from sagrs.experiments.tables import problem_table, speedup_lines, standings_table

    if len(comparison.problems) <= len(USUAL_OBJECTIVES):
        for problem in comparison.problems:
            output.print_table(*problem_table(comparison, problem), title=problem)
            click.echo()
    output.print_table(*standings_table(comparison), title="All problems")
    click.echo("\n".join(["", *speedup_lines(comparison), *comparison.notes, comparison.verdict]))

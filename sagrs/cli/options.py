"""Options that mean the same in every command. Use each as a decorator: `@options.seed`."""

import re
from collections.abc import Callable
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(dir_okay=False, path_type=Path)
POSITIVE = click.IntRange(min=1)
_BEFORE_A_NAME = re.compile(r"(?<=[\d)\]])[,;\s]+(?=[^\W\d][^=,;]*=)")
_ENGINE_SECTION = {
    "The engine's settings, which most runs leave alone": (
        "--surrogate --islands --policy --crossover --preset --generations --reset --batch-size "
        "--pool-size --population-size"
    )
}

# The kinds of option. Each takes the arguments of `click.option`.
flag = partial(click.option, is_flag=True)
optional_flag = partial(flag, default=None)  # if left out, a study's or objective's setting stands
count = partial(click.option, type=POSITIVE, metavar="N")
file = partial(click.option, type=FILE, metavar="FILE")
named = partial(click.option, metavar="NAME")
repeated = partial(named, multiple=True)


class Command(click.Command):
    """A command whose help has its common options first, and the engine's settings last.

    `sections` has the headings between those, each with its options' names.
    """

    def __init__(self, *args: Any, sections: dict[str, str] | None = None, **kwargs: Any):
        super().__init__(*args, **kwargs)
        self._sections = (sections or {}) | _ENGINE_SECTION

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        heading_of = {
            n: heading for heading, names in self._sections.items() for n in names.split()
        }
        rows: dict[str, list[tuple[str, str]]] = {each: [] for each in ["Options", *self._sections]}
        for param in self.get_params(ctx):
            if isinstance(param, click.Option) and (row := param.get_help_record(ctx)):
                rows[heading_of.get(param.opts[0], "Options")].append(row)
        for heading in filter(rows.get, rows):
            with formatter.section(heading):
                formatter.write_dl(rows[heading])


def given(**values: Any) -> dict[str, Any]:
    """The options that the user gave, so that the library's defaults apply to the rest."""
    return {name: value for name, value in values.items() if value is not None}


def together(*options: Callable[[Any], Any]) -> Callable[[Function], Function]:
    """Several options as one decorator."""

    def decorate(function: Function) -> Function:
        for option in reversed(options):
            function = option(function)
        return function

    return decorate


def _numbers(text: str) -> list[float]:
    try:
        return [float(word) for word in re.findall(r"[^][()\s,:;]+", text.replace("..", " "))]
    except ValueError:
        raise click.BadParameter(f"{text!r} is not numbers with colons or commas between") from None


def _bounds(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    """One pair for every variable, a list of pairs, or a dict if they are NAME=LOW:HIGH."""
    names: list[str] = []
    pairs: list[tuple[float, float]] = []
    for text in chain.from_iterable(map(_BEFORE_A_NAME.split, texts)):
        name, _, ends = text.rpartition("=")
        numbers = _numbers(ends)
        if len(numbers) % 2 or not numbers:
            raise click.BadParameter(f"write {text!r} as LOW:HIGH or NAME=LOW:HIGH, such as -5:5")
        names += [name.strip()] if name else []
        pairs += zip(numbers[::2], numbers[1::2], strict=True)
    if names and len(set(names)) != len(pairs):
        raise click.BadParameter("give every range a name of its own, or name none")
    if names:
        return dict(zip(names, pairs, strict=True))
    return pairs[0] if len(pairs) == 1 else pairs or None


def _starts(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    """Each --x0 as numbers. Named values stay text, which only the space can read."""
    return [text if "=" in text else _numbers(text) for text in texts] or None


def _direction(ctx: click.Context, param: click.Parameter, names: tuple[str, ...]) -> None:
    """Gathers --min, --max and --near into `objectives`."""
    objectives = ctx.params.get("objectives") or {}
    for text in names:
        name, aim = _target(text) if param.name == "near" else (text, param.name)
        if name in objectives:
            raise click.BadParameter(f"{name!r} is named as an objective twice")
        objectives[name] = aim
    ctx.params["objectives"] = objectives or None


def _target(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name.strip() or "value", float(number)
    except ValueError:
        raise click.BadParameter(f"write {text!r} as NAME=NUMBER, such as pH=7.2") from None


def _constraints(ctx: click.Context, param: click.Parameter, texts: tuple[str, ...]) -> Any:
    return [] if texts == ("none",) else list(texts) or None


surrogate = named(
    "--surrogate",
    help="The model of the objective. A plugin's options follow commas: rbf,form=paper.",
)
bounds = repeated(
    "--bounds",
    callback=_bounds,
    metavar="[NAME=]LOW:HIGH",
    help="A range for each variable, or one for all --dim of them.",
)
x0 = repeated(
    "--x0", callback=_starts, metavar="SETTING", help="Try it first: 1,2 or rate=1,depth=2."
)
related = repeated(
    "--related",
    metavar="FILE",
    callback=lambda ctx, param, paths: list(paths) or None,
    help="A study or table of a similar problem, whose best settings are tried first.",
)
dim = count("--dim", help="Number of variables.  [default: 2]")
seed = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes it repeatable.")
workers = count("--workers", help="How many run at once.  [default: 1, or all that a cluster has]")
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
as_json = flag("--json", "as_json", help="Print the result as JSON.")

maximize = optional_flag("--maximize", help="Higher is better.")
noisy = optional_flag("--noisy", help="The same point gives different values.")

# The command gets `objectives`, `constraints` and `residuals`, as Optimizer takes them.
roles = together(
    *(
        repeated(
            f"--{direction}",
            callback=_direction,
            expose_value=False,
            help=f"An output to {direction}imise. Repeat it for several objectives.",
        )
        for direction in ("min", "max")
    ),
    repeated(
        "--near",
        callback=_direction,
        expose_value=False,
        metavar="NAME=NUMBER",
        help="An output to bring near a target.",
    ),
    repeated(
        "--constraint",
        "constraints",
        callback=_constraints,
        metavar="RULE",
        help='A limit on outputs: "impurity <= 0.05". A bare name must be at most 0.',
    ),
    optional_flag(
        "--least-squares",
        "residuals",
        help="The results are residuals, whose sum of squares is to be least.",
    ),
)

cost = together(
    named("--cost", help="The output that says what a trial cost."),
    click.option(
        "--max-cost", type=float, metavar="TOTAL", help="What the whole study may cost, or inf."
    ),
)

engine = together(
    surrogate,
    named(
        "--islands", metavar="NAME+NAME", help="A population for each of these surrogates: gp+rbf."
    ),
    named("--policy", help="Which candidates earn an evaluation."),
    named("--crossover", help="The inner search's crossover."),
    named("--preset", help="default, paper, random-recommender or plain-ga."),
)

catalogue = together(
    click.argument("source", metavar="DATA"),
    click.option("--ratings", metavar="FILE", help="Other people's ratings of the items in DATA."),
    click.option(
        "--scale",
        type=(float, float),
        metavar="LOW HIGH",
        help="The lowest and highest rating.  [default: as the ratings show]",
    ),
)

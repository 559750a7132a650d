"""Options that mean the same in every command. Use each as a decorator: `@options.seed`."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

Function = TypeVar("Function", bound=Callable[..., Any])

POSITIVE = click.IntRange(min=1)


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


objective = click.option(
    "--objective",
    metavar="NAME",
    help="A name from `sagrs plugins`, or your own function as FILE.py:NAME or MODULE:NAME.",
)
surrogate = click.option(
    "--surrogate",
    metavar="NAME",
    help="The model of the objective. A plugin's options follow commas: rbf,form=paper.",
)
policy = click.option("--policy", metavar="NAME", help="Which candidates earn an evaluation.")
crossover = click.option("--crossover", metavar="NAME", help="The inner search's crossover.")
preset = click.option(
    "--preset", metavar="NAME", help="default, paper, random-recommender or plain-ga."
)
dim = click.option("--dim", type=POSITIVE, metavar="N", help="Number of variables.  [default: 2]")
budget = click.option(
    "--budget", type=POSITIVE, metavar="N", help="Evaluations in all.  [default: 100 a dimension]"
)
seed = click.option("--seed", type=click.IntRange(min=0), metavar="N", help="Makes it repeatable.")
workers = click.option(
    "--workers",
    type=POSITIVE,
    metavar="N",
    help="How many run at once.  [default: 1, or all that a cluster has]",
)
scheduler = click.option("--scheduler", metavar="ADDRESS", help="Run on this Dask cluster.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print the result as JSON.")

# These are None when left out, so that an objective's or a study's own setting stands.
maximize = click.option("--maximize", is_flag=True, default=None, help="Higher is better.")
noisy = click.option(
    "--noisy", is_flag=True, default=None, help="The same point gives different values."
)
changing = click.option(
    "--changing", is_flag=True, default=None, help="The objective changes over time."
)

engine = together(surrogate, policy, crossover, preset)
settings = together(
    click.option(
        "--generations",
        "--rate",
        type=click.IntRange(min=0),
        metavar="N",
        help="Generations on the surrogate in each cycle.",
    ),
    click.option("--reset/--no-reset", default=None, help="Start each cycle's population anew."),
    click.option(
        "--batch-size", "--suggestions", type=POSITIVE, metavar="N", help="Points in each cycle."
    ),
    click.option(
        "--pool-size", "--pool", type=POSITIVE, metavar="N", help="Results that the model sees."
    ),
    click.option("--population-size", type=POSITIVE, metavar="N", help="Individuals that evolve."),
)

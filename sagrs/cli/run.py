"""`sagrs run`: `minimize` from the command line."""

from functools import partial
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output, printing
from sagrs.errors import EvaluationError, SagrsError, StudyError

if TYPE_CHECKING:
    from sagrs.loop.result import Result

EXAMPLES = """\b
Examples:
  sagrs run --surrogate rbf --objective ackley
  sagrs run --objective model.py:loss --bounds -5:5 --dim 3
  sagrs run --space space.toml --timeout 600 -- ./simulate --rate {rate}
  sagrs run --space space.toml --min drag --constraint "lift >= 0.8" -- ./simulate {settings}
"""
SECTIONS = {
    "The problem": "--x0 --related --least-squares --noisy --changing",
    "Stopping sooner": "--target --stall --max-time --cost --max-cost --give-up",
    "Evaluations": "--trial-timeout --scheduler",
    "An outside program": "--value --progress --retries --in-place",
    "Resuming a study": "--same-problem --no-rules --retry-failed",
}

seconds = partial(click.option, type=click.FloatRange(min=0, min_open=True), metavar="SECONDS")


@click.command(
    cls=options.Command,
    sections=SECTIONS,
    epilog=EXAMPLES,
    no_args_is_help=True,
    context_settings={"allow_interspersed_args": False},
)
@options.named(
    "--objective",
    help="A name from `sagrs plugins`, or your own function as FILE.py:NAME or MODULE:NAME.",
)
@options.bounds
@options.dim
@click.option("--space", metavar="FILE", help="Named variables, from a TOML file.")
@options.x0
@options.related
@options.maximize
@options.roles
@options.noisy
@options.optional_flag("--changing", help="The objective changes over time.")
@options.count(
    "--budget",
    help="Evaluations in all.  [default: 100 a dimension, or no limit under --max-cost]",
)
@click.option("--target", type=float, metavar="VALUE", help="Stop at a value that is this good.")
@options.count("--stall", help="Stop after N with no improvement.")
@seconds("--max-time", help="Stop after this, and prefer settings that are quick.")
@options.cost
@options.count("--give-up", help="Stop after N failures in a row.  [default: 15]")
@seconds("--trial-timeout", "--timeout", help="Stop an evaluation that takes longer.")
@click.option("--study", metavar="FILE", help="Keep every trial here, and resume if it exists.")
@options.flag("--same-problem", help="Resume a study although its objective has another name.")
@options.flag("--no-rules", help="Drop the study's rules, which otherwise stay.")
@options.flag("--retry-failed", help="Evaluate the study's failed trials again.")
@options.workers
@options.scheduler
@options.named("--value", help="Read the number that the program prints after NAME.")
@options.flag("--progress", help="The program prints its value after each step; stop bad ones.")
@options.count("--retries", type=click.IntRange(min=0), help="Run a failed program N more times.")
@options.flag("--in-place", help="Run the program here, not in its trial's folder.")
@options.engine
@options.count(
    "--generations",
    "--rate",
    type=click.IntRange(min=0),
    help="Generations on the surrogate in each cycle.",
)
@click.option("--reset/--no-reset", default=None, help="Start each cycle's population anew.")
@options.count("--batch-size", "--suggestions", help="Points in each cycle.")
@options.count("--pool-size", "--pool", help="Results that the model sees.")
@options.count("--population-size", help="Individuals that evolve.")
@options.seed
@options.as_json
@click.argument("command", nargs=-1, metavar="[-- PROGRAM ARGUMENT...]")
def run(
    objective: str | None,
    command: tuple[str, ...],
    bounds: Any,
    space: str | None,
    scheduler: str | None,
    no_rules: bool,
    as_json: bool,
    **given: Any,
) -> None:
    """Optimise a benchmark, a Python function or an outside program."""
    reading = {name: given.pop(name) for name in ("value", "progress", "retries", "in_place")}
    if objective and command:
        raise click.UsageError(f"--objective takes no program, but {command[0]!r} is given too")
    if not objective and not command:
        raise click.UsageError("give --objective, or a program after --")
    if objective and any(reading.values()):
        raise click.UsageError("--value, --progress, --retries and --in-place are for a program")
    if space and (bounds or given["dim"]):
        raise click.UsageError("--space takes the place of --bounds and --dim")
    if command and not (space or bounds or given["study"]):
        raise click.UsageError(
            f"the program {command[0]!r} needs --space or --bounds; or did you mean --objective?"
        )

    from sagrs import Program, Space, minimize

    settings = options.given(**given, executor=scheduler, rules=[] if no_rules else None)
    fun = objective or Program(command, **options.given(**reading))
    variables = Space.from_toml(space) if space else bounds
    try:
        with (
            output.logging_as_notes(),
            output.stdout_to_stderr(),  # what the objective prints is no part of the result
        ):
            result = minimize(fun, variables, **settings)
    except (KeyboardInterrupt, SagrsError) as error:
        _print_so_far(error, as_json)
        raise
    except SystemExit as stop:
        _print_so_far(stop, as_json)
        raise EvaluationError(
            f"the objective called sys.exit({stop.code!r}); to fail one trial, raise an error"
        ) from None
    _print(result, as_json)


def _print_so_far(error: BaseException, as_json: bool) -> None:
    if (so_far := getattr(error, "result", None)) is None:
        return
    unsaved = isinstance(error, StudyError) and not so_far.study
    if so_far.best or unsaved:
        _print(so_far, as_json, everything=unsaved)
    if so_far.study and so_far.nfev:
        output.note(f"To go on, run it again with --study {so_far.study}")


def _print(result: "Result", as_json: bool, everything: bool = False) -> None:
    """Print a result; with `everything`, also each trial, as these are kept nowhere else."""
    history = result.history
    if as_json:
        counts = {s: sum(trial.state == s for trial in history) for s in ("failed", "stopped")}
        output.print_json(printing.result_json(result, everything) | counts)
        return
    for label, text in [*result.facts(), ("seed", result.seed)]:
        click.echo(f"{click.style(f'{label:>11}', bold=True)}  {text}")
    printing.print_front(result, whole=not result.study)
    if everything:
        click.echo()
        exact = [True] * len(history)
        printing.print_trials(result.space, result.outputs, history, "Every trial", exact=exact)

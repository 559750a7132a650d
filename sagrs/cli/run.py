"""`sagrs run`: `minimize` from the command line."""

from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output, printing
from sagrs.errors import EvaluationError, SagrsError, StudyError

if TYPE_CHECKING:
    from sagrs.loop.result import Result
    from sagrs.loop.stopping import Progress

SECONDS = click.FloatRange(min=0, min_open=True)
EXAMPLES = """\b
Examples:
  sagrs run --surrogate rbf --objective ackley
  sagrs run --objective model.py:loss --bounds -5:5 --dim 3
  sagrs run --space space.toml --timeout 600 -- ./simulate --rate {rate}
  sagrs run --space space.toml --min drag --constraint "lift >= 0.8" -- ./simulate {settings}
"""
SECTIONS = {
    "The problem": "--x0 --least-squares --noisy --changing",
    "Stopping sooner": "--target --stall --max-time --give-up",
    "Evaluations": "--trial-timeout --scheduler",
    "An outside program": "--value --progress --retries --in-place",
    "Resuming a study": "--same-problem --no-rules --retry-failed",
}


@click.command(
    cls=options.Command,
    sections=SECTIONS,
    epilog=EXAMPLES,
    no_args_is_help=True,
    context_settings={"allow_interspersed_args": False},
)
@options.objective
@options.bounds
@options.dim
@click.option("--space", metavar="FILE", help="Named variables, from a TOML file.")
@options.x0
@options.maximize
@options.roles
@options.noisy
@options.changing
@options.budget
@click.option("--target", type=float, metavar="VALUE", help="Stop at a value that is this good.")
@click.option(
    "--stall", type=options.POSITIVE, metavar="N", help="Stop after N with no improvement."
)
@click.option("--max-time", type=SECONDS, metavar="SECONDS", help="Start no evaluation after this.")
@click.option(
    "--give-up",
    type=options.POSITIVE,
    metavar="N",
    help="Stop after N failures in a row.  [default: 15]",
)
@click.option(
    "--trial-timeout",
    "--timeout",
    type=SECONDS,
    metavar="SECONDS",
    help="Stop an evaluation that takes longer.",
)
@click.option("--study", metavar="FILE", help="Keep every trial here, and resume if it exists.")
@click.option(
    "--same-problem", is_flag=True, help="Resume a study although its objective has another name."
)
@click.option("--no-rules", is_flag=True, help="Drop the study's rules, which otherwise stay.")
@click.option("--retry-failed", is_flag=True, help="Evaluate the study's failed trials again.")
@options.workers
@options.scheduler
@click.option("--value", metavar="NAME", help="Read the number that the program prints after NAME.")
@click.option(
    "--progress", is_flag=True, help="The program prints its value after each step; stop bad ones."
)
@click.option(
    "--retries", type=click.IntRange(min=0), metavar="N", help="Run a failed program N more times."
)
@click.option("--in-place", is_flag=True, help="Run the program here, not in its trial's folder.")
@options.engine
@options.settings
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

    from sagrs import Program, Space

    settings = options.given(**given, executor=scheduler)
    if no_rules:
        settings["rules"] = []
    fun = objective or Program(command, **options.given(**reading))
    try:
        result = _minimize_with_progress(fun, Space.from_toml(space) if space else bounds, settings)
    except (KeyboardInterrupt, SagrsError) as error:
        _print_so_far(error, as_json)
        raise
    except SystemExit as stop:
        _print_so_far(stop, as_json)
        raise EvaluationError(
            f"the objective called sys.exit({stop.code!r}); to fail one trial, raise an error"
        ) from None
    _print(result, as_json)


def _minimize_with_progress(fun: Any, space: Any, settings: dict[str, Any]) -> "Result":
    from sagrs import minimize

    with (
        output.logging_as_notes(),
        output.stdout_to_stderr(),  # what the objective prints is no part of the result
        output.progress("Evaluating", settings.get("budget")) as update,
    ):

        def show(progress: "Progress") -> None:
            best = "" if progress.x is None else _status(progress)
            update(progress.nfev, best, progress.budget)

        return minimize(fun, space, callback=show, **settings)


def _status(progress: "Progress") -> str:
    if isinstance(progress.fun, float):
        return f"best reading {progress.fun:.6g}"
    return f"{len(progress.front)} on the front"


def _print_so_far(error: BaseException, as_json: bool) -> None:
    so_far: Result | None = getattr(error, "result", None)
    if so_far is None:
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
        extras: dict[str, Any] = {
            state: sum(trial.state == state for trial in history) for state in ("failed", "stopped")
        }
        if everything:
            extras["trials"] = [printing.trial_json(result.space, trial) for trial in history]
        output.print_json(printing.result_json(result) | extras)
        return
    for label, text in [*result.facts(), ("seed", result.seed)]:
        click.echo(f"{click.style(f'{label:>11}', bold=True)}  {text}")
    printing.print_front(result, whole=not result.study)
    if everything:
        click.echo()
        exact = [True] * len(history)
        printing.print_trials(result.space, result.outputs, history, "Every trial", exact=exact)

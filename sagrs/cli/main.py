"""The `sagrs` command. A subcommand's module is imported only when it is called."""

import io
import signal
import sys
from collections import Counter
from importlib import import_module
from typing import Any

import click

from sagrs.errors import SagrsError, Terminated, unknown

# Each is the click command of that name in the module of that name.
SECTIONS = {
    "Commands": {
        "run": "Optimise a benchmark, a Python function or an outside program.",
        "ask": "Get settings to try by hand.",
        "tell": "Record, amend or retract results.",
        "show": "Show or export a study.",
        "predict": "Predict a study's outputs at other settings.",
        "report": "Write a page of pictures about a study.",
    },
    "Ratings": {
        "recommend": "Rate items and get recommendations.",
        "preferences": "Find what a person likes and dislikes, from their ratings.",
        "replay": "Measure the recommender on recorded ratings.",
    },
    "Plugins and experiments": {
        "plugins": "List the surrogates, objectives, policies and crossovers.",
        "check": "Check a plugin against its contract.",
        "bench": "Compare objectives, surrogates, policies and settings over seeds.",
        "paper": "Repeat the papers' experiments.",
    },
}
COMMANDS = [name for commands in SECTIONS.values() for name in commands]


def _terminate(*_: object) -> None:
    raise Terminated


def _refuse_repeats(command: click.Command, arguments: list[str], parent: click.Context) -> None:
    """Refuse an option that is given twice, where click would keep the last in silence."""
    ctx = click.Context(command, parent, command.name, **command.context_settings)
    ctx.resilient_parsing = True  # other mistakes are for the real parse to report
    _, _, order = command.make_parser(ctx).parse_args(list(arguments))
    for option, count in Counter(order).items():
        is_switch = getattr(option, "is_flag", False) and not option.secondary_opts
        if count > 1 and not option.multiple and not is_switch:
            names = " / ".join([*option.opts, *option.secondary_opts])
            raise click.UsageError(f"{names} is given {count} times; give it once", ctx)


class LazyGroup(click.Group):
    """Imports a command when it is called, and prints a user's mistake without a traceback."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command:
        if cmd_name not in COMMANDS:
            ctx.fail(str(unknown("command", cmd_name, COMMANDS)))
        command: click.Command = getattr(import_module(f"sagrs.cli.{cmd_name}"), cmd_name)
        return command

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, rest = super().resolve_command(ctx, args)
        if command:
            _refuse_repeats(command, rest, ctx)
        return name, command, rest

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for heading, commands in SECTIONS.items():
            with formatter.section(heading):
                formatter.write_dl(list(commands.items()))

    def invoke(self, ctx: click.Context) -> Any:
        if isinstance(sys.stdout, io.TextIOWrapper):  # a title may not fit the console's encoding
            sys.stdout.reconfigure(errors="replace")
        previous = signal.signal(signal.SIGTERM, _terminate)
        try:
            return super().invoke(ctx)
        except BrokenPipeError:
            raise  # click ends quietly, as `sagrs show | head` needs
        except (SagrsError, OSError) as error:
            raise click.ClickException(str(error)) from error
        except KeyboardInterrupt as interrupt:
            click.echo("Interrupted.", err=True)
            ctx.exit(128 + (signal.SIGTERM if isinstance(interrupt, Terminated) else signal.SIGINT))
        finally:
            signal.signal(signal.SIGTERM, previous)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="sagrs")
def main() -> None:
    """Find good settings when every evaluation is costly.

    Try: sagrs run --surrogate rbf --objective ackley
    """

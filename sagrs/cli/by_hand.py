"""The study argument and the problem's options, for the commands that open a study."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.errors import StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer

MOST_LIMITED = 4  # predicted unasked, since each needs a fit

FILE = click.Path(dir_okay=False, path_type=Path)

study = click.argument("study", type=FILE)
problem = options.together(
    click.option(
        "--space",
        type=FILE,
        metavar="FILE.toml",
        help="The variables: to start a study, or to change its bounds.",
    ),
    click.option("--no-rules", is_flag=True, help="With --space: drop the study's earlier rules."),
    options.maximize,
    options.roles,
    click.option(
        "--same-problem", is_flag=True, help="Give a role to an output that no result has yet."
    ),
    options.noisy,
)


class StudyCommand(click.Command):
    """Takes its study as the first argument, or as `--study FILE` like `sagrs run`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        for place, word in enumerate(args):
            if word.startswith("--study="):
                args = [word.removeprefix("--study="), *args[:place], *args[place + 1 :]]
                break
            if word == "--study" and args[place + 1 :]:
                args = [args[place + 1], *args[:place], *args[place + 2 :]]
                break
        return super().parse_args(ctx, args)


def open_study(
    path: Path, space: Path | None = None, no_rules: bool = False, **given: Any
) -> "Optimizer":
    """Open a study, or with a space file start one. `given` are the options of `problem`."""
    from sagrs import Optimizer, Space

    if space is None and not path.exists():
        raise StudyError(f"there is no study at {path}; start one with `sagrs ask --space FILE`")
    if no_rules and space is None:
        raise click.UsageError("--no-rules goes with --space")
    with output.logging_as_notes():
        rules: list[str] | None = [] if no_rules else None
        return Optimizer(space and Space.from_toml(space), study=path, rules=rules, **given)


def main_outputs(optimizer: "Optimizer") -> list[str]:
    """The objectives, and the first few outputs that constraints limit."""
    roles = optimizer.outputs
    limited = [name for name in roles.limited if name not in optimizer.space.columns]
    objectives = (
        [*roles.objectives]
        if roles.residuals
        else roles.measured_objectives(optimizer.space.columns)
    )
    return list(dict.fromkeys([*objectives, *limited[:MOST_LIMITED]]))

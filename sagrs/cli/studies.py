"""What the commands that open a study share: its argument, and the options of its problem."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.errors import StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer

MAX_LIMITED = 4  # predicted unasked, since each needs a fit

study = click.argument("study", type=options.FILE)
problem = options.together(
    click.option(
        "--space",
        type=options.FILE,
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
    limited = [
        name for name in roles.limited if name not in {*optimizer.space.columns, *roles.words}
    ]
    objectives = (
        [*roles.objectives]
        if roles.residuals
        else roles.measured_objectives(optimizer.space.columns)
    )
    return list(dict.fromkeys([*objectives, *limited[:MAX_LIMITED]]))

"""What the commands that open a study share: its argument, and the options of its problem."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.errors import StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer
    from sagrs.study.study import Study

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
    from sagrs import Optimizer

    with output.logging_as_notes():
        return Optimizer(**_space_and_rules(path, space, no_rules), study=path, **given)


def preview_study(
    path: Path, space: Path | None, no_rules: bool, noisy: bool | None, **roles: Any
) -> "Study":
    """A copy in memory of the study that `open_study` would give. No file is changed."""
    from sagrs.study.problem import Statement
    from sagrs.study.study import preview

    return preview(path, Statement(**_space_and_rules(path, space, no_rules), **roles))


def _space_and_rules(path: Path, space: Path | None, no_rules: bool) -> dict[str, Any]:
    from sagrs import Space

    if space is None and not path.exists():
        raise StudyError(f"there is no study at {path}; start one with `sagrs ask --space FILE`")
    if no_rules and space is None:
        raise click.UsageError("--no-rules goes with --space")
    return {"space": space and Space.from_toml(space), "rules": [] if no_rules else None}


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

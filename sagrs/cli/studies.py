"""What the commands that open a study share: its argument, and the options of its problem."""

import logging
from collections.abc import Callable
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
    options.file(
        "--space",
        metavar="FILE.toml",
        help="The variables: to start a study, or to change its bounds.",
    ),
    options.flag("--no-rules", help="With --space: drop the study's earlier rules."),
    options.maximize,
    options.roles,
    options.cost,
    options.flag("--same-problem", help="Give a role to an output that no result has yet."),
    options.noisy,
)


def stated(
    path: Path, space: Path | None = None, no_rules: bool = False, **given: Any
) -> dict[str, Any]:
    """The options of `problem`, and any others, as the arguments of an Optimizer."""
    from sagrs import Space

    if space is None and not path.exists():
        raise StudyError(f"there is no study at {path}; start one with `sagrs ask --space FILE`")
    if no_rules and space is None:
        raise click.UsageError("--no-rules goes with --space")
    return given | {"space": space and Space.from_toml(space), "rules": [] if no_rules else None}


def open_study(path: Path, **given: Any) -> "Optimizer":
    """Open a study, or with a space file start one. `given` are the arguments of `stated`."""
    from sagrs import Optimizer

    with output.logging_as_notes():
        return Optimizer(study=path, **stated(path, **given))


def rehearse(action: Callable[["Optimizer"], object], path: Path, **given: Any) -> None:
    """Try an action on a copy of the study, so that options which it refuses change nothing."""
    from sagrs import Optimizer
    from sagrs.study.file import copy_in_memory

    arguments = stated(path, **given)
    logging.disable()  # the action itself will say all that
    try:
        action(Optimizer(study=copy_in_memory(path, arguments["space"]), **arguments))
    finally:
        logging.disable(logging.NOTSET)


def main_outputs(optimizer: "Optimizer") -> list[str]:
    """The objectives, and the first few outputs that constraints limit."""
    roles, variables = optimizer.outputs, optimizer.space.columns
    objectives = roles.objectives if roles.residuals else roles.measured_objectives(variables)
    limited = [name for name in roles.limited if name not in variables and name not in roles.words]
    return list(dict.fromkeys([*objectives, *limited[:MAX_LIMITED]]))

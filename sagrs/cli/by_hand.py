"""What `ask`, `tell` and `show` share."""

from argparse import ArgumentParser
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.errors import StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer, Space, Trial

FILE = click.Path(dir_okay=False, path_type=Path)

study = click.argument("study", type=FILE)
problem = options.together(
    click.option(
        "--space",
        type=FILE,
        metavar="FILE.toml",
        help="The variables: to start a study, or to change its bounds.",
    ),
    options.maximize,
    options.noisy,
)


class StudyCommand(click.Command):
    """Takes its study as the first argument, or as `--study FILE` like `sagrs run`."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        named = ArgumentParser(add_help=False, allow_abbrev=False)
        named.add_argument("--study", nargs="?")
        found, rest = named.parse_known_args(args)
        return super().parse_args(ctx, [found.study, *rest] if found.study else args)


def open_study(path: Path, space: Path | None = None, **given: Any) -> "Optimizer":
    from sagrs import Optimizer, Space

    if space is None and not path.exists():
        raise StudyError(f"there is no study at {path}; start one with `sagrs ask --space FILE`")
    with output.logging_as_notes():
        return Optimizer(space and Space.from_toml(space), study=path, **given)


def trial_json(space: "Space", trial: "Trial") -> dict[str, Any]:
    fields = ("state", "value", "constraints", "predicted", "origin", "seconds", "error", "note")
    x = space.plain(trial.setting) if space.named else trial.x
    return {"trial": trial.number, "x": x} | {name: getattr(trial, name) for name in fields}


def print_trials(space: "Space", trials: Sequence["Trial"], title: str | None = None) -> None:
    """Settings, with those columns of results that hold anything."""
    results: dict[str, list[Any]] = {
        "value": [trial.value for trial in trials],
        "constraints": [", ".join(map(output.cell, trial.constraints)) for trial in trials],
        "remark": [_remark(trial) for trial in trials],
    }
    results = {name: cells for name, cells in results.items() if set(cells) - {None, ""}}
    rows = [
        [trial.number, *space.readable(trial.setting).values(), *(r[i] for r in results.values())]
        for i, trial in enumerate(trials)
    ]
    output.print_table(["trial", *space.columns, *results], rows, title)


def _remark(trial: "Trial") -> str:
    error = (trial.error or "").partition("\n")[0]
    infeasible = trial.state == "complete" and not trial.feasible
    state = "infeasible" if infeasible else trial.state if trial.state == "retracted" else ""
    return "; ".join(filter(None, [state, error, trial.note]))

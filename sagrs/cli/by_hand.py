"""What `ask`, `tell`, `show` and `predict` share."""

import math
from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import options, output
from sagrs.errors import StudyError

if TYPE_CHECKING:
    from sagrs import Optimizer, Result, Space, Trial
    from sagrs.outputs import Outputs

MOST_OUTPUTS = 10  # in a table on the screen; an export has them all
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
        named = ArgumentParser(add_help=False, allow_abbrev=False)
        named.add_argument("--study", nargs="?")
        found, rest = named.parse_known_args(args)
        return super().parse_args(ctx, [found.study, *rest] if found.study else args)


def open_study(
    path: Path, space: Path | None = None, no_rules: bool = False, **given: Any
) -> "Optimizer":
    from sagrs import Optimizer, Space

    if space is None and not path.exists():
        raise StudyError(f"there is no study at {path}; start one with `sagrs ask --space FILE`")
    if no_rules and space is None:
        raise click.UsageError("--no-rules goes with --space")
    with output.logging_as_notes():
        rules: list[str] | None = [] if no_rules else None
        return Optimizer(space and Space.from_toml(space), study=path, rules=rules, **given)


def trial_json(space: "Space", trial: "Trial") -> dict[str, Any]:
    fields = ("state", "value", "values", "constraints", "outputs", "curve", "predicted", "origin")
    x = space.plain(trial.setting) if space.named else trial.x
    details = {name: getattr(trial, name) for name in (*fields, "seconds", "error", "note")}
    return {"trial": trial.number, "x": x} | details


def result_json(result: "Result") -> dict[str, Any]:
    """A result as plain data, without its history or Jacobian."""
    plain = {key: value for key, value in result.items() if key not in ("history", "space", "jac")}
    best = result.best and trial_json(result.space, result.best)
    front = [trial_json(result.space, trial) for trial in result.front]
    roles = result.outputs.describe()
    return plain | {"x": best and best["x"], "best": best, "front": front, "outputs": roles}


def print_front(result: "Result", most: int | None = None) -> None:
    """The front of several objectives. Of a long one, the ends and an even spread between."""
    import numpy as np

    front, title = result.front, "Front"
    if len(result.outputs.objectives) == 1 or not front:
        return
    if most and len(front) > most:
        places = np.linspace(0, len(front) - 1, most).round()
        front = [t for i, t in enumerate(front) if i in places or t == result.best]
        title += f" ({len(front)} of {len(result.front)})"
    if result.best and result.best not in front:  # under noise, the model chooses
        front = [*front, result.best]
    click.echo()
    marks = {"choice": ["balanced" if trial == result.best else "" for trial in front]}
    print_trials(result.space, result.outputs, front, title, marks, result.near_a_limit(front))


def print_trials(
    space: "Space",
    roles: "Outputs",
    trials: Sequence["Trial"],
    title: str | None = None,
    more: Mapping[str, Sequence[Any]] | None = None,
    exact: Sequence[bool] = (),
) -> None:
    """Settings, with those columns of results that hold anything, and `more` after them."""
    from sagrs.study.sheets import output_widths

    names = [name for name, width in output_widths(space, roles, trials).items() if not width]
    results: list[tuple[str, Sequence[Any]]] = [
        (name, [trial.outputs.get(name) for trial in trials]) for name in names[:MOST_OUTPUTS]
    ]
    if roles.residuals:
        results.insert(0, ("value", [trial.value for trial in trials]))
    results += [*(more or {}).items(), ("remark", [_remark(roles, trial) for trial in trials])]
    results = [(name, [c if c == c else None for c in cells]) for name, cells in results]
    results = [(name, cells) for name, cells in results if set(cells) - {None, ""}]
    rows = [
        [trial.number, *space.readable(trial.setting, every).values(), *(r[i] for _, r in results)]
        for i, (trial, every) in enumerate(zip_longest(trials, exact))
    ]
    output.print_table(["trial", *space.columns, *(name for name, _ in results)], rows, title)


def _remark(roles: "Outputs", trial: "Trial") -> str:

    error = (trial.error or "").partition("\n")[0]
    state = trial.status if trial.state in ("retracted", "stopped") else ""
    faults = trial.shortcomings(roles)
    return "; ".join(filter(None, [state.removeprefix("was "), *faults[:3], error, trial.note]))


def plus_or_minus(mean: float, std: float) -> str:
    """A prediction, to the second digit of its uncertainty."""
    if not (0 < std < math.inf and math.isfinite(mean)):
        return f"{mean:.6g} ± {std:.2g}"
    place = math.floor(math.log10(std)) - 1
    if -7 < place < 5:
        return f"{round(mean, -place):.{max(-place, 0)}f} ± {round(std, -place):.{max(-place, 0)}f}"
    return f"{round(mean, -place):.15g} ± {std:.2g}"


def with_a_role(optimizer: "Optimizer") -> list[str]:
    """The objectives, and the first few outputs that constraints limit."""
    roles = optimizer.outputs
    limited = [name for name in roles.limited if name not in optimizer.space.columns]
    objectives = (
        [*roles.objectives]
        if roles.residuals
        else roles.measured_objectives(optimizer.space.columns)
    )
    return list(dict.fromkeys([*objectives, *limited[:MOST_LIMITED]]))

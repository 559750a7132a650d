"""Trials, results and predictions, as the commands print them: in tables or as JSON."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import click

from sagrs.cli import output

if TYPE_CHECKING:
    from sagrs import Result, Space, Trial
    from sagrs.loop.prediction import Prediction
    from sagrs.results.outputs import Outputs
    from sagrs.space.printing import Digits

MAX_OUTPUTS = 10  # in a table on the screen; an export has them all
MAX_FRONT = 30  # trials, where the rest can be seen in the study


def setting_json(space: "Space", setting: Any) -> Any:
    return space.plain(setting) if space.named else setting


def trial_json(space: "Space", trial: "Trial") -> dict[str, Any]:
    fields = ("state", "value", "values", "constraints", "outputs", "curve", "predicted", "origin")
    details = {name: getattr(trial, name) for name in (*fields, "seconds", "error", "note")}
    details |= {"outdated": True} if trial.outdated else {}
    return {"trial": trial.number, "x": setting_json(space, trial.setting)} | details


def result_json(result: "Result", with_trials: bool) -> dict[str, Any]:
    """A result as plain data, without its Jacobian."""
    plain = {key: value for key, value in result.items() if key not in ("history", "space", "jac")}
    if with_trials:
        plain["trials"] = [trial_json(result.space, trial) for trial in result.history]
    best = result.best and trial_json(result.space, result.best)
    front = [trial_json(result.space, trial) for trial in result.front]
    described = {key: result[key].describe() for key in ("outputs", "left_out")}
    return (
        plain
        | described
        | {"x": best and setting_json(result.space, result.x), "best": best, "front": front}
    )


def print_front(result: "Result", whole: bool) -> None:
    """The front of several objectives, with the balanced trial and each objective's best marked.

    Unless `whole`, a long front is thinned evenly between the marked trials.
    """
    import numpy as np

    from sagrs.space.held import format_given

    front, roles, title = result.front, result.outputs, "Front"
    if len(roles.objectives) == 1 or not (front and result.best):
        return
    marks = {result.best.number: ["balanced"]}
    leaders = (roles.signs * [trial.values for trial in front]).argmin(axis=0)
    reading = " reading" if result.predicted else ""  # the model chose the front, but not these
    for name, row in zip(roles.objectives, leaders, strict=True):
        marks.setdefault(front[row].number, []).append(f"best {name}{reading}")
    if not whole and len(front) > MAX_FRONT:
        places = np.linspace(0, len(front) - 1, MAX_FRONT).round()
        front = [t for i, t in enumerate(front) if i in places or t.number in marks]
        title += f" ({len(front)} of {len(result.front)})"
    if result.given and result.predicted:
        title += f": run these with {format_given(result.given)}. Each is shown as it was measured"
    if result.best not in front:  # under noise, the model chooses
        front = [*front, result.best]
    click.echo()
    choice = {"choice": [", ".join(marks.get(trial.number, [])) for trial in front]}
    print_trials(result.space, roles, front, title, choice, result.near_a_limit(front))


def print_trials(
    space: "Space",
    roles: "Outputs",
    trials: Sequence["Trial"],
    title: str | None = None,
    more: Mapping[str, Sequence[Any]] | None = None,
    exact: Sequence["Digits"] = (),
) -> None:
    """A table of settings, those columns of results that hold anything, and `more` columns.

    `exact` has for each trial the further digits that its setting needs.
    """
    from sagrs.study.sheets import output_widths

    names = [name for name, width in output_widths(space, roles, trials).items() if not width]
    results: list[tuple[str, Sequence[Any]]] = [
        *(  # the objectives that are no outputs: a sum of squares, or the distances from targets
            (name, [trial.values[i] if trial.values else None for trial in trials])
            for i, name in enumerate(roles.objectives)
            if name not in roles.scored
        ),
        *((name, [trial.outputs.get(name) for trial in trials]) for name in names[:MAX_OUTPUTS]),
        *(more or {}).items(),
        ("remark", _remarks(space, roles, trials)),
    ]
    results = [(name, [c if c == c else None for c in cells]) for name, cells in results]
    results = [(name, cells) for name, cells in results if set(cells) - {None, ""}]
    rows = [
        [trial.number, *space.readable(trial.setting, every).values(), *(r[i] for _, r in results)]
        for i, (trial, every) in enumerate(zip(trials, exact or [False] * len(trials), strict=True))
    ]
    output.print_table(["trial", *space.columns, *(name for name, _ in results)], rows, title)


def _remarks(space: "Space", roles: "Outputs", trials: Sequence["Trial"]) -> list[str]:
    """For each trial: why it cannot be the best, and its note."""
    faults = [trial.shortcomings(roles) for trial in trials]
    for why, rows in space.why_outside([trial.setting for trial in trials]).items():
        for row in rows:
            faults[row].append(why)
    remarks = []
    for trial, own in zip(trials, faults, strict=True):
        error = (trial.error or "").partition("\n")[0]
        state = trial.status if trial.state in ("retracted", "stopped") else ""
        parts = [state.removeprefix("was "), *own[:3], error, trial.note]
        remarks.append("; ".join(filter(None, parts)))
    return remarks


def expected_json(predictions: Sequence["Prediction"], row: int) -> dict[str, Any]:
    """What is predicted for one of several settings."""
    return {"expected": {p.output: {"mean": p.mean[row], "std": p.std[row]} for p in predictions}}


def expected_columns(predictions: Sequence["Prediction"]) -> dict[str, list[str]]:
    """A column of texts for each predicted output, by its heading."""
    from sagrs.loop.prediction import plus_or_minus

    return {f"expected {p.output}": list(map(plus_or_minus, p.mean, p.std)) for p in predictions}

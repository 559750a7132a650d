"""The answer under stated conditions: tried settings are moved there, and judged by the models."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

import numpy as np
from scipy.spatial import KDTree

from sagrs.arrays import Array
from sagrs.engine.incumbent import MAX_CHANCE
from sagrs.errors import InputError
from sagrs.loop.edits import successes
from sagrs.loop.prediction import Prediction, Predictors
from sagrs.results.outputs import VALUE, constraint_number, vector
from sagrs.results.trial import Setting, Trial
from sagrs.space.held import HeldSpace
from sagrs.study.front import inside
from sagrs.study.record import Record

CAUTION = 1.0  # deviations of a new reading by which a constraint must hold, if any setting's does
DRAWS = 200  # of the answer's outputs, for its chance to meet the constraints


@dataclass(frozen=True)
class Answer:
    """The best trial and the front, and what the models expect, if they chose those."""

    best: Trial | None
    front: list[Trial]
    predicted: dict[str, float] = field(default_factory=dict)  # by objective
    std: dict[str, float] = field(default_factory=dict)
    feasibility: float | None = None
    moved: Setting = None  # the setting of `best` under the stated conditions
    why_none: str | None = None


def predicted_answer(record: Record, space: HeldSpace, predictors: Predictors) -> Answer | None:
    """The best of the tried settings in a held space, or None if there is too little to go by."""
    roles = record.outputs
    scored = [VALUE] if roles.residuals else record.scored
    limited = [name for name in record.names if _is_smooth_limit(record, name)]
    flags = [name for name in roles.limited if name in record.names and name not in limited]
    trials = _like_their_nearest(record, _moved_trials(record, space), flags)
    settings, models = [trial.setting for trial in trials], {}
    for name in dict.fromkeys([*scored, *limited]):
        with suppress(InputError):  # too few readings
            models[name] = predictors.predict(record, settings, name)
    if not trials or not models.keys() >= set(scored):
        return None

    def expected(deviations: float) -> Record:
        outputs = {n: p.mean + deviations * (n in limited) * p.std for n, p in models.items()}
        return _with_outputs(record, trials, outputs)

    judged = expected(0)
    if limited:
        records = judged, expected(-CAUTION), expected(CAUTION)
        if safe := [
            t for t in judged.in_order() if all(r.trials[t.number].feasible for r in records)
        ]:
            judged = _with_outputs(record, safe, {})
    if (best := judged.front.best) is None:
        return Answer(None, [], why_none=f"no tried setting is likely to be feasible with {space}")
    row = [trial.number for trial in trials].index(best.number)
    return Answer(
        record.trials[best.number],
        [record.trials[trial.number] for trial in judged.front.trials],
        dict(zip(roles.objectives, best.values, strict=True)),
        {o: float(models[n].std[row]) if n in models else 0.0 for o, n in roles.sources.items()},
        _chance(record, best, [models[n] for n in limited if n in models], row),
        best.x,
    )


def _moved_trials(record: Record, space: HeldSpace) -> list[Trial]:
    """The complete trials with the held values: one for each setting, but none known to be bad."""
    there, key = inside(space, record.current()), record.space.key
    # Of the trials that move to one setting, the last stands for it: best one that was there.
    complete = successes(record) + [t for t in there if t.feasible]
    moved = zip(complete, space.moved([t.setting for t in complete], space.given), strict=True)
    trials = {key(x): t.with_fields(setting=x, origin="") for t, x in moved if x is not None}
    bad = {key(t.setting) for t in there} - {key(t.setting) for t in there if t.feasible}
    return [trial for setting, trial in trials.items() if setting not in bad]


def _like_their_nearest(record: Record, moved: list[Trial], flags: Sequence[str]) -> list[Trial]:
    """Moved trials with the flags of the nearest result, less those for which that is a failure.

    What worked on a dry day may not on a wet one, and no model of the outputs knows of that.
    """
    results, genomes = record.matrix.trials, record.matrix.observations([]).genomes
    failed, complete = (np.array([t.state == s for t in results]) for s in ("failed", "complete"))
    if not (moved and complete.any() and (flags or failed.any())):
        return moved
    points = record.space.encode_all([trial.setting for trial in moved])
    distances, rows = KDTree(genomes[complete]).query(points)
    is_safe = np.ravel(distances <= KDTree(genomes[failed]).query(points)[0])
    nearest = [results[row].outputs for row in np.flatnonzero(complete)[rows]]
    return [
        trial.with_fields(outputs={**trial.outputs, **{n: near[n] for n in flags if n in near}})
        for trial, near, safe in zip(moved, nearest, is_safe, strict=True)
        if safe
    ]


def _is_smooth_limit(record: Record, name: str) -> bool:
    """Whether an output is constrained, and a number: not a flag or a word."""
    if name not in record.outputs.limited and not constraint_number(name):
        return False
    return not any(isinstance(t.outputs.get(name), bool | str) for t in successes(record))


def _with_outputs(record: Record, trials: Sequence[Trial], outputs: Mapping[str, Array]) -> Record:
    """A record like this one, of trials that have other numbers for some outputs."""
    residuals, changed = record.outputs.residuals, []
    for row, trial in enumerate(trials):
        own = {name: float(numbers[row]) for name, numbers in outputs.items()}
        # A single residual stands for a predicted cost.
        cost = {residuals: vector([(2 * own[VALUE]) ** 0.5])} if residuals and VALUE in own else {}
        changed.append(trial.with_fields(outputs={**trial.outputs, **own, **cost}))
    other = Record(record.space, record.outputs)
    other.put(changed)
    return other


def _chance(record: Record, trial: Trial, limits: Sequence[Prediction], row: int) -> float | None:
    """The chance that a new reading at one row of the predictions meets the constraints."""
    if not limits:
        return None
    rng = np.random.default_rng(0)
    draws = {each.output: rng.normal(each.mean[row], each.std[row], DRAWS) for each in limits}
    drawn = _with_outputs(record, [trial.with_fields(number=n + 1) for n in range(DRAWS)], draws)
    return min(sum(each.feasible for each in drawn.in_order()) / DRAWS, MAX_CHANCE)

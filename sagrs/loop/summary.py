"""Makes a `Result` from a study's trials."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sagrs.arrays import midranks
from sagrs.engine.training import training_rows
from sagrs.errors import InputError
from sagrs.loop.edits import UNCHECKED, pending_checks, successes
from sagrs.loop.engine_options import EngineOptions
from sagrs.loop.held_answer import Answer, predicted_answer
from sagrs.loop.holding import State, held_space, state_of
from sagrs.loop.prediction import Predictors
from sagrs.loop.result import Result
from sagrs.results.trial import Trial
from sagrs.space import Space
from sagrs.space.held import HeldSpace
from sagrs.study.front import Front, inside
from sagrs.study.left_out import left_out
from sagrs.study.record import Record
from sagrs.study.store import Search, Store


def summarise(
    store: Store,
    options: EngineOptions,
    stored: Search,
    message: str | None,
    given: Any,
    predictors: Predictors,
) -> Result:
    """The result so far, under the `given` conditions. `message` says why the run stopped."""
    record, problem, noisy = store.record, store.problem, options.noisy
    roles, observations = record.outputs, record.matrix.observations(record.pending_in_order())
    try:
        space = held_space(record, given)
    except InputError as error:
        if given:
            raise
        space, answer = record.space, Answer(None, [], why_none=str(error))  # the latest conditions
    else:
        state = state_of(options.search.continuing(stored).state, space)
        answer = _answer(record, space, options, state, predictors)
    engine = options.engine(record.space, roles, plugins_optional=True)
    best, front, predicted, noise = answer.best, answer.front, answer.predicted, None
    is_free = best and space.dim and not isinstance(space, HeldSpace)
    if is_free and (found := engine.undeclared_noise(observations)) and not _repeats_agree(record):
        noise = {"estimate": float(roles.signs[0] * found[0]), "deviation": float(found[1])}
    values = [*predicted.values()] or (best.values if best else [math.nan] * len(roles.signs))
    front = front if len(values) > 1 else [best] if best else []
    unchecked = UNCHECKED if pending_checks(store) else None
    reasons = [message, unchecked, None if best else answer.why_none or _why_no_best(record)]
    outside = left_out(record, front)
    if answer.moved is not None:  # readings under different conditions cannot be compared
        outside = replace(outside, better=[])
    result = Result()
    result.update(
        x=best.x if best and answer.moved is None else answer.moved,
        fun=values[0] if len(values) == 1 else np.array(values),
        fun_is="predicted" if predicted else "measured",
        predicted=predicted,
        best=best,
        std=answer.std,
        feasibility=answer.feasibility,
        given=space.given if isinstance(space, HeldSpace) else {},
        front=front,
        left_out=outside,
        success=best is not None and not unchecked,
        message="; ".join(filter(None, reasons)),
        nfev=record.nfev,
        spent=record.spent if roles.cost else None,
        history=record.in_order(),
        accuracy=_accuracy(record.current()),
        noisy=noisy,
        noise=noise,
        space=problem.space,
        outputs=roles,
        maximize=roles.maximize,
        seed=options.search.seed,
        study=store.path,
        problem=problem.name,
        edited_after=problem.edited_after,
        **engine.summary(observations),
    )
    if best and roles.residuals:
        from sagrs.loop.standard_errors import estimates

        row = [trial.number for trial in record.matrix.trials].index(best.number)
        result.update(cost=best.value, residuals=best.outputs[roles.residuals])
        result.update(estimates(space, training_rows(observations), row, noisy))
    return result


def _answer(
    record: Record, space: Space, options: EngineOptions, state: State, predictors: Predictors
) -> Answer:
    """The best results in a space that may be held: by their readings, or else by the models.

    Results under other conditions are moved there if a condition is uncontrolled, so that a good
    day cannot make a poor setting the best; or if there is no answer without them.
    """
    if not isinstance(space, HeldSpace):
        return _among_results(record, space, record.front, options, state)
    (front := Front(space, record.outputs)).add(record.current())
    complete = successes(record)
    if not front.best or (space.whole.uncontrolled and inside(space, complete) != complete):
        if moved := predicted_answer(record, space, predictors):
            return moved
        if complete and not front.best:
            return Answer(None, [], why_none=f"too few results say what to expect with {space}")
    return _among_results(record, space, front, options, state)


def _among_results(
    record: Record, space: Space, front: Front, options: EngineOptions, state: State
) -> Answer:
    """The `front` of the readings in a space; or under noise or change, what the engine judges."""
    engine = options.engine(space, record.outputs, plugins_optional=True)
    observations = record.matrix.observations(record.pending_in_order())
    if not (front.best and space.dim and (judged := engine.incumbent(observations, state))):
        return Answer(front.best, front.trials)
    trials = [record.matrix.trials[row] for row in judged.front]
    best = record.matrix.trials[judged.ranking[0]] if trials else None
    if not (best and len(judged.mean) and np.isfinite(judged.mean).all()):
        return Answer(best, trials)
    predicted = record.outputs.signed(judged.mean)
    std = dict(zip(predicted, judged.std.tolist(), strict=True))
    return Answer(best, trials, predicted, std, judged.feasibility)


def _repeats_agree(record: Record) -> bool:
    """Whether some setting was measured twice, and none gave two values: then there is no noise."""
    complete = successes(record)
    readings = {(record.space.key(trial.setting), trial.value) for trial in complete}
    return len({key for key, _ in readings}) == len(readings) < len(complete)


def _why_no_best(record: Record) -> str:
    if not (complete := successes(record)):
        ended = {trial.state for trial in record.current()}
        if "stopped" in ended:
            return "no trial ran to its end"
        return "every evaluation failed" if ended else "there are no results yet"
    if not (scored := [trial for trial in complete if not np.isnan(trial.values).any()]):
        return f"no result has {' and '.join(record.outputs.scored)}"
    if record.front.best:
        return "no result is likely to meet the constraints, on all the readings"
    inside = record.space.holds([trial.setting for trial in scored])
    if inside.any():
        return f"nothing {'' if inside.all() else 'within the bounds and rules '}was feasible"
    return "no result lies within the bounds and rules"


def _accuracy(history: Sequence[Trial]) -> dict[str, float] | None:
    """How well the predictions that were made before evaluating agreed with the results."""
    pairs = np.array([(trial.predicted, trial.value) for trial in history], float).reshape(-1, 2)
    pairs = pairs[np.isfinite(pairs).all(axis=1)]
    if len(pairs) < 3:
        return None
    predicted, measured = pairs.T
    ranks = [midranks(each, np.sort(each)) for each in (predicted, measured)]
    with np.errstate(all="ignore"):  # constant values have no correlation
        correlation = np.corrcoef(ranks[0], ranks[1])[0, 1]
    return {
        "count": len(pairs),
        "rank_correlation": float(correlation),
        "median_error": float(np.median(np.abs(predicted - measured))),
    }

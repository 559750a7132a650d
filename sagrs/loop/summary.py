"""Makes a `Result` from a study's trials."""

import math
from collections.abc import Sequence

import numpy as np

from sagrs.arrays import midranks
from sagrs.engine.training import training_rows
from sagrs.loop.edits import UNCHECKED, pending_checks, successes
from sagrs.loop.engine_options import EngineOptions
from sagrs.loop.result import Result
from sagrs.results.trial import Trial
from sagrs.study.left_out import left_out
from sagrs.study.record import Record
from sagrs.study.store import Search, Store


def summarise(store: Store, options: EngineOptions, stored: Search, message: str | None) -> Result:
    """The result so far. `message` says why the run stopped."""
    record, problem, noisy = store.record, store.problem, options.noisy
    engine = options.engine(record.space, record.outputs, plugins_optional=True)
    observations = record.matrix.observations(record.pending_in_order())
    roles, best, front = record.outputs, record.front.best, record.front.trials
    predicted, std, feasibility, noise = {}, {}, None, None
    if best and record.space.dim:
        if judged := engine.incumbent(observations, options.search.continuing(stored).state):
            trials = record.matrix.trials
            front = [trials[row] for row in judged.front]
            best = trials[judged.ranking[0]] if front else None
            if best and len(judged.mean) and np.isfinite(judged.mean).all():
                predicted, feasibility = roles.signed(judged.mean), judged.feasibility
                std = dict(zip(predicted, judged.std.tolist(), strict=True))
        elif (found := engine.undeclared_noise(observations)) and not _repeats_agree(record):
            noise = {"estimate": float(roles.signs[0] * found[0]), "deviation": float(found[1])}
    values = [*predicted.values()] or (best.values if best else [math.nan] * len(roles.signs))
    front = front if len(values) > 1 else [best] if best else []
    unchecked = UNCHECKED if pending_checks(store) else None
    reasons = [message, unchecked, None if best else _why_no_best(record)]
    result = Result()
    result.update(
        x=best.x if best else None,
        fun=values[0] if len(values) == 1 else np.array(values),
        fun_is="predicted" if predicted else "measured",
        predicted=predicted,
        best=best,
        std=std,
        feasibility=feasibility,
        front=front,
        left_out=left_out(record, front),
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
        result.update(estimates(record.space, training_rows(observations), row, noisy))
    return result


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

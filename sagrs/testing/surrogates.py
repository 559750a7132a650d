"""What the engine counts on in a surrogate."""

import json
import warnings
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model, own_copy
from sagrs.plugins.discovery import explain
from sagrs.testing.accuracy import relative_error
from sagrs.testing.tools import (
    Caution,
    Make,
    NotOffered,
    bowl,
    require,
    require_a_guided_search,
    unit_points,
)

POINTS, UNSEEN = unit_points(40, 2), unit_points(50, 2, seed=1)
VALUES = bowl(POINTS)
WORST_ERROR = 0.7  # where predicting the mean scores 1
NORMAL_MEDIAN = 0.6745  # of the size of a standard normal error
DOUBTFUL_SCALE, WRONG_SCALE = 5, 25  # factors between a surrogate's deviations and its errors


def fatal_fault(surrogate: Any, dim: int) -> str | None:
    """What makes a surrogate useless with so many variables, in words that follow its name."""
    X, unseen = unit_points(min(60 + 10 * dim, 200), dim), unit_points(20, dim, seed=1)
    try:
        with warnings.catch_warnings(action="ignore"):
            predicted = Model(own_copy(surrogate), X, bowl(X)).predict(unseen)
    except Exception as error:
        return f"raises {explain(error)}"
    if not np.isfinite(predicted).any():
        return "predicts NaN or infinity"
    return "predicts the same value everywhere" if np.ptp(predicted) == 0 else None


def _fitted(make: Make, X: Array = POINTS, y: Array = VALUES) -> Any:
    return Model(make(), X, y).surrogate


def _predictions(surrogate: Any, X: Array = UNSEEN, case: str = "") -> Array:
    return _column(surrogate.predict(X.copy()), len(X), f"predict {case}".strip())


def _column(returned: Any, count: int, what: str) -> Array:
    """`returned` as `count` finite numbers."""
    column = np.asarray(returned, dtype=float)
    require(
        column.shape in [(count,), (count, 1)],
        f"{what} gave the shape {column.shape} for {count} points",
    )
    require(np.isfinite(column).all(), f"{what} gave NaN or infinity")
    return column.ravel()


def _agree(first: Array, second: Array) -> bool:
    return np.allclose(first, second, rtol=0, atol=1e-6 * np.ptp(VALUES))


def predicts_one_number_a_point(make: Make) -> None:
    for dim in 1, 2, 10:
        X = unit_points(30, dim)
        surrogate = _fitted(make, X, bowl(X))
        for count in 1, 7:
            _predictions(surrogate, unit_points(count, dim, seed=1), f"in {dim}-d")


def learns_a_smooth_function(make: Make) -> None:
    predicted = _predictions(_fitted(make))
    require(np.ptp(predicted) > 0, "it predicts the same value everywhere")
    error = relative_error(predicted, bowl(UNSEEN))
    require(error < WORST_ERROR, f"its held-out error is {error:.2g} times the values' spread")


def leaves_the_candidates_alone(make: Make) -> None:
    candidates = UNSEEN.copy()
    _fitted(make).predict(candidates)
    require(np.array_equal(candidates, UNSEEN), "predict changed its argument")


def predicts_alike_in_any_batch(make: Make) -> None:
    surrogate = _fitted(make)
    together, apart = _predictions(surrogate)[:3], _predictions(surrogate, UNSEEN[:3])
    require(_agree(together, apart), "a point's prediction depends on the others in the call")


def is_repeatable(make: Make) -> None:
    first, second = _predictions(_fitted(make)), _predictions(_fitted(make))
    require(_agree(first, second), "two fits to the same data differ; seed its randomness")


def carries_nothing_over_but_memory(make: Make) -> None:
    """A resumed study has a new surrogate, and only the old one's `memory` as JSON."""
    memory: dict[str, Any] = {}
    used = Model(make(), UNSEEN, -bowl(UNSEEN), memory).surrogate
    stored = json.loads(json.dumps(memory))
    unbroken = _predictions(Model(used, POINTS, VALUES, memory).surrogate)
    resumed = _predictions(Model(make(), POINTS, VALUES, stored).surrogate)
    require(_agree(unbroken, resumed), "an earlier fit changes the next, other than by `memory`")


def works_in_any_units(make: Make) -> None:
    for factor, offset in (1e-18, 0), (1e18, 0), (1, 1e6):
        case = f"with the values × {factor:g} + {offset:g}"
        predicted = _predictions(_fitted(make, y=VALUES * factor + offset), case=case)
        error = relative_error((predicted - offset) / factor, bowl(UNSEEN))
        if error > WORST_ERROR:
            raise Caution(f"it learns nothing {case}; only the default preset rescales them")


def copes_with_awkward_points(make: Make) -> None:
    cases = {
        "with fewer points than variables": unit_points(5, 8),
        "with points on one line": np.outer(POINTS[:, 0], [1.0, 0.5]),
        "with a variable that never varies": POINTS * [1, 0],
        "with repeated points": np.vstack([POINTS, POINTS]),
        "with points 1e-13 apart": np.vstack([POINTS, POINTS + 1e-13]),
    }
    for case, X in cases.items():
        _predictions(_fitted(make, X, bowl(X)), unit_points(7, X.shape[1], seed=1), case)


def copes_with_awkward_values(make: Make) -> None:
    cases = {
        "with constant values": np.full_like(VALUES, 3.0),
        "with plateaus": VALUES.round(),
        "with one value of 1e38": np.r_[1e38, VALUES[1:]],
    }
    for case, y in cases.items():
        _predictions(_fitted(make, y=y), case=case)


def gives_a_sound_uncertainty(make: Make) -> None:
    surrogate = _fitted(make)
    if not Model(make(), POINTS, VALUES).gives_std:
        raise NotOffered("no return_std; sagrs will use distance")
    mean, std = surrogate.predict(np.vstack([POINTS, UNSEEN + 1]), return_std=True)
    count = len(POINTS) + len(UNSEEN)
    mean, std = _column(mean, count, "the mean"), _column(std, count, "the deviation")
    near, far = np.split(std, [len(POINTS)])
    plain = _predictions(surrogate, POINTS)
    require(_agree(mean[: len(POINTS)], plain), "return_std changes the mean")
    require(std.min() >= 0, "a deviation is negative")
    require(far.mean() > 1.001 * near.mean(), "it is no less sure far from its points than at them")


def gives_deviations_the_size_of_its_errors(make: Make) -> None:
    if not Model(make(), POINTS, VALUES).gives_std:
        raise NotOffered("no return_std")
    ratios = []
    for function, count, dim in (bowl, 10, 2), (_rippled, 20, 2), (_rippled, 40, 5):
        X, unseen = unit_points(count, dim), unit_points(100, dim, seed=1)
        mean, std = Model(make(), X, function(X)).predict_with_std(unseen)
        errors = np.median(np.abs(mean - function(unseen))) / NORMAL_MEDIAN
        ratios.append(errors / max(np.median(std), 1e-12))
    # One hard function may surprise any model, so too small means on all three.
    for factor, word in (min(ratios), "small"), (1 / np.median(ratios), "large"):
        complaint = f"its deviations are about {factor:,.0f} times too {word} for its errors"
        require(factor < WRONG_SCALE, complaint)
        if factor > DOUBTFUL_SCALE:
            raise Caution(complaint)


def _rippled(X: Array) -> Array:
    return np.asarray(bowl(X) + 0.3 * np.sin(9 * X).sum(axis=1))


def gives_an_invertible_metric(make: Make) -> None:
    metric = getattr(_fitted(make), "metric_", None)
    if metric is None:
        raise NotOffered("no metric_")
    require(np.shape(metric) == (2, 2), f"metric_ has the shape {np.shape(metric)} in 2-d")
    require(np.isfinite(metric).all(), "metric_ holds NaN or infinity")
    require(np.linalg.matrix_rank(metric) == 2, "metric_ is singular")


def guides_a_search(make: Make) -> None:
    require_a_guided_search(surrogate=make())


CHECKS = [
    predicts_one_number_a_point,
    learns_a_smooth_function,
    leaves_the_candidates_alone,
    predicts_alike_in_any_batch,
    is_repeatable,
    carries_nothing_over_but_memory,
    works_in_any_units,
    copes_with_awkward_points,
    copes_with_awkward_values,
    gives_a_sound_uncertainty,
    gives_deviations_the_size_of_its_errors,
    gives_an_invertible_metric,
    guides_a_search,
]

"""What the engine counts on in a surrogate."""

import json
import warnings
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model, own_copy
from sagrs.plugins.discovery import explain
from sagrs.testing.accuracy import WORST_ERROR, relative_error
from sagrs.testing.tools import (
    POINTS,
    UNSEEN,
    VALUES,
    CheckWarned,
    Make,
    agree,
    bowl,
    column,
    fitted,
    require,
    require_a_guided_search,
    unit_points,
)


def fatal_fault(surrogate: Any, dim: int) -> str | None:
    """Why a surrogate is useless in `dim` variables, such as "predicts NaN"; None if it works."""
    X, unseen = unit_points(min(60 + 10 * dim, 200), dim), unit_points(20, dim, seed=1)
    try:
        with warnings.catch_warnings(action="ignore"):
            predicted = Model(own_copy(surrogate), X, bowl(X)).predict(unseen)
    except Exception as error:
        return f"raises {explain(error)}"
    if not np.isfinite(predicted).any():
        return "predicts NaN or infinity"
    return "predicts the same value everywhere" if np.ptp(predicted) == 0 else None


def _predictions(model: Model, X: Array = UNSEEN, case: str = "") -> Array:
    return column(model.surrogate.predict(X.copy()), len(X), f"predict {case}".strip())


def predicts_one_number_a_point(make: Make) -> None:
    for dim in 1, 2, 10:
        X = unit_points(30, dim)
        model = fitted(make, X, bowl(X))
        for count in 1, 7:
            _predictions(model, unit_points(count, dim, seed=1), f"in {dim}-d")


def learns_a_smooth_function(make: Make) -> None:
    predicted = _predictions(fitted(make))
    require(np.ptp(predicted) > 0, "it predicts the same value everywhere")
    error = relative_error(predicted, bowl(UNSEEN))
    require(error < WORST_ERROR, f"its held-out error is {error:.2g} times the values' spread")


def leaves_the_candidates_alone(make: Make) -> None:
    candidates = UNSEEN.copy()
    fitted(make).surrogate.predict(candidates)
    require(np.array_equal(candidates, UNSEEN), "predict changed its argument")


def predicts_alike_in_any_batch(make: Make) -> None:
    model = fitted(make)
    together, apart = _predictions(model)[:3], _predictions(model, UNSEEN[:3])
    require(agree(together, apart), "a point's prediction depends on the others in the call")


def is_repeatable(make: Make) -> None:
    first, second = _predictions(fitted(make)), _predictions(fitted(make))
    require(agree(first, second), "two fits to the same data differ; seed its randomness")


def carries_nothing_over_but_memory(make: Make) -> None:
    """A resumed study has a new surrogate, and only the old one's `memory` as JSON."""
    memory: dict[str, Any] = {}
    used = Model(make(), UNSEEN, -bowl(UNSEEN), memory).surrogate
    stored = json.loads(json.dumps(memory, default=str))
    unbroken = _predictions(Model(used, POINTS, VALUES, memory))
    resumed = _predictions(Model(make(), POINTS, VALUES, stored))
    require(agree(unbroken, resumed), "an earlier fit changes the next, other than by `memory`")


def works_in_any_units(make: Make) -> None:
    for factor, offset in (1e-18, 0), (1e18, 0), (1, 1e6):
        case = f"with the values × {factor:g} + {offset:g}"
        predicted = _predictions(fitted(make, y=VALUES * factor + offset), case=case)
        error = relative_error((predicted - offset) / factor, bowl(UNSEEN))
        if error > WORST_ERROR:
            raise CheckWarned(f"it learns nothing {case}; only the default preset rescales them")


def copes_with_awkward_points(make: Make) -> None:
    cases = {
        "with fewer points than variables": unit_points(5, 8),
        "with points on one line": np.outer(POINTS[:, 0], [1.0, 0.5]),
        "with a variable that never varies": POINTS * [1, 0],
        "with repeated points": np.vstack([POINTS, POINTS]),
        "with points 1e-13 apart": np.vstack([POINTS, POINTS + 1e-13]),
    }
    for case, X in cases.items():
        _predictions(fitted(make, X, bowl(X)), unit_points(7, X.shape[1], seed=1), case)


def copes_with_awkward_values(make: Make) -> None:
    cases = {
        "with constant values": np.full_like(VALUES, 3.0),
        "with plateaus": VALUES.round(),
        "with one value of 1e38": np.r_[1e38, VALUES[1:]],
    }
    for case, y in cases.items():
        _predictions(fitted(make, y=y), case=case)


def guides_a_search(make: Make) -> None:
    require_a_guided_search(surrogate=make())

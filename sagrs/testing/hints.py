"""The optional parts of a surrogate. Each check is skipped if the surrogate leaves its part out."""

import json
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.engine.model import Model, has_prior, own_copy, takes_many
from sagrs.testing.accuracy import WORST_ERROR, relative_error
from sagrs.testing.tools import (
    POINTS,
    UNSEEN,
    VALUES,
    CheckSkipped,
    CheckWarned,
    Make,
    agree,
    bowl,
    column,
    fitted,
    require,
    unit_points,
)

NORMAL_MEDIAN = 0.6745  # of the size of a standard normal error
DOUBTFUL_SCALE, WRONG_SCALE = 5, 25  # factors between a surrogate's deviations and its errors
NOISE = 0.15  # about a third of the bowl's own deviation


def gives_a_sound_uncertainty(make: Make) -> None:
    model = fitted(make)
    if not model.gives_std:
        raise CheckSkipped("no return_std")
    mean, std = model.surrogate.predict(np.vstack([POINTS, UNSEEN + 1]), return_std=True)
    count = len(POINTS) + len(UNSEEN)
    mean, std = column(mean, count, "the mean"), column(std, count, "the deviation")
    near, far = np.split(std, [len(POINTS)])
    require(agree(mean[: len(POINTS)], model.predict(POINTS)), "return_std changes the mean")
    require(std.min() >= 0, "a deviation is negative")
    require(far.mean() > 1.001 * near.mean(), "it is no less sure far from its points than at them")


def gives_deviations_the_size_of_its_errors(make: Make) -> None:
    ratios = []
    for function, count, dim in (bowl, 10, 2), (_rippled, 20, 2), (_rippled, 40, 5):
        X, unseen = unit_points(count, dim), unit_points(100, dim, seed=1)
        if not (model := Model(make(), X, function(X))).gives_std:
            raise CheckSkipped("no return_std")
        mean, std = model.predict_with_std(unseen)
        errors = np.median(np.abs(mean - function(unseen))) / NORMAL_MEDIAN
        ratios.append(errors / max(np.median(std), 1e-12))
    # One hard function may surprise any model, so too small means on all three.
    for factor, word in (min(ratios), "small"), (1 / np.median(ratios), "large"):
        complaint = f"its deviations are about {factor:,.0f} times too {word} for its errors"
        require(factor < WRONG_SCALE, complaint)
        if factor > DOUBTFUL_SCALE:
            raise CheckWarned(complaint)


def _rippled(X: Array) -> Array:
    return np.asarray(bowl(X) + 0.3 * np.sin(9 * X).sum(axis=1))


def keeps_plain_data_in_memory(make: Make) -> None:
    if not isinstance(getattr(surrogate := make(), "memory", None), dict):
        raise CheckSkipped("no memory")
    memory: dict[str, Any] = {}
    Model(surrogate, POINTS, VALUES, memory)
    stored = json.loads(json.dumps(memory, default=lambda other: type(other).__name__))
    changed = [key for key in memory if repr(stored.get(key)) != repr(_listed(memory[key]))]
    require(not changed, f"memory{changed[:1]} is not JSON data, so a study cannot keep it")


def _listed(data: Any) -> Any:
    """The data with the harmless changes that JSON makes, such as tuples to lists."""
    if isinstance(data, dict):
        return {key: _listed(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return list(map(_listed, data))
    return float(data) if isinstance(data, float) else data


def smooths_when_told_of_noise(make: Make) -> None:
    if not isinstance(getattr(make(), "noisy", None), bool):
        raise CheckSkipped("no noisy")
    model, X = _under_noise(make)
    left = np.sqrt(np.mean((model.predict(X) - bowl(X)) ** 2)) / NOISE
    require(left < 0.85, f"with noisy = True, it errs at its points by {left:.2g} times the noise")


def estimates_the_noise(make: Make) -> None:
    if (noise := _under_noise(make)[0].noise) is None:
        raise CheckSkipped("no noise_")
    complaint = f"noise_ is {noise:.2g}, where a reading's deviation is {NOISE}"
    require(NOISE / 2.5 < noise < NOISE * 2.5, complaint)


def _under_noise(make: Make) -> tuple[Model, Array]:
    X = unit_points(80, 2)
    readings = bowl(X) + np.random.default_rng(2).normal(0, NOISE, len(X))
    return Model(own_copy(make(), noisy=True), X, readings), X


def gives_an_invertible_metric(make: Make) -> None:
    if (metric := fitted(make).metric) is None:
        raise CheckSkipped("no metric_")
    require(metric.shape == (2, 2), f"metric_ has the shape {metric.shape} in 2-d")
    require(np.isfinite(metric).all(), "metric_ holds NaN or infinity")
    require(np.linalg.matrix_rank(metric) == 2, "metric_ is singular")


def gives_a_finite_far_gain(make: Make) -> None:
    if (gain := fitted(make).far_gain) is None:
        raise CheckSkipped("no far_gain_")
    require(np.ndim(gain) == 0 and np.isfinite(gain), f"far_gain_ is {gain}, not one finite number")


def warps_without_reordering(make: Make) -> None:
    values = np.exp(2 * VALUES)  # a long tail, which is worth warping
    if (warped := (model := Model(make(), POINTS, values)).warped) is model:
        raise CheckSkipped("no warped_")
    targets = column(warped.values, len(POINTS), "warped_.values")
    require((np.diff(targets[values.argsort()]) >= 0).all(), "warped_.values are in another order")
    error = relative_error(warped.predict(POINTS), targets)
    require(error < WORST_ERROR, "warped_.predict is not on the scale of warped_.values")


def expects_pending_points(make: Make) -> None:
    model = fitted(make)
    if not (hasattr(model.surrogate, "expecting") and model.gives_std):
        raise CheckSkipped("no expecting")
    pending = UNSEEN[:3] + 0.5
    mean, std = model.predict_with_std(pending)
    after = model.expecting(pending).predict_with_std(pending)[1]
    require((after < std).all(), "expecting(X) is no surer at X")
    unchanged = all(map(agree, model.predict_with_std(pending), (mean, std)))
    require(unchanged, "expecting(X) changes the model itself")


def learns_with_groups_and_options(make: Make) -> None:
    if not hasattr(make(), "groups") and not hasattr(make(), "categorical"):
        raise CheckSkipped("no groups or categorical")
    options = np.arange(len(POINTS) + len(UNSEEN)) % 3
    X = np.c_[np.eye(3)[options], np.vstack([POINTS, UNSEEN])]
    y, count = bowl(X[:, 3:]) + options / 2, len(POINTS)
    hints: Any = {"groups": np.array([0, 0, 0, 1, 2]), "categorical": np.arange(5) < 3}
    predicted = Model(make(), X[:count], y[:count], None, **hints).predict(X[count:])
    error = relative_error(predicted, y[count:])
    require(error < WORST_ERROR, f"with a choice of three options, its error is {error:.2g}")


def fits_several_outputs_at_once(make: Make) -> None:
    if not takes_many(surrogate := make()):
        raise CheckSkipped("no multi_output")

    def outputs(X: Array) -> Array:
        return np.column_stack([bowl(X), X[:, 1], -bowl(1 - X)])

    model, shape = Model(surrogate, POINTS, outputs(POINTS)), (len(UNSEEN), 3)
    answers = [surrogate.predict(UNSEEN.copy())]
    answers += surrogate.predict(UNSEEN.copy(), return_std=True) if model.gives_std else []
    for answer in answers:
        require(np.shape(answer) == shape, f"it gave the shape {np.shape(answer)}, not {shape}")
    error = np.max(list(map(relative_error, answers[0].T, outputs(UNSEEN).T)))
    require(error < WORST_ERROR, f"its held-out error in one of three outputs is {error:.2g}")


def advises_before_any_result(make: Make) -> None:
    if not has_prior(surrogate := make()):
        raise CheckSkipped("no has_prior")
    Model(surrogate, POINTS[:0], VALUES[:0])
    column(surrogate.predict(UNSEEN.copy()), len(UNSEEN), "predict, after a fit to no rows,")

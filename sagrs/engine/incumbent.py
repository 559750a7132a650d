"""The best results under noise, where a reading may be lucky and the models have to judge."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import ndtr

from sagrs.arrays import Array, Indices
from sagrs.engine.acquisition import Acquisition
from sagrs.engine.model import whole_space_model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Step
from sagrs.results.observations import Observations

# Deviations by which a constraint must be judged to hold; and if no result does so, the second.
CAUTIONS = 1.5, 0.0
MAX_CHANCE = 0.99  # a model is never sure

# Noise that was not declared
MIN_NEAR, MAX_NEAR = 12, 80  # results near the best
CLOSE = 3e-4  # in features: results this near each other count as readings of one setting
MIN_CLOSE = 6  # of such results
SLIGHT = 0.01  # of the early results' spread: less noise does not matter
SHOWN_NEARBY = 0.5  # of the model's noise, which the closest neighbours must show too


@dataclass(frozen=True)
class Incumbent:
    """The best results. The estimates are the models', at the first of `ranking`."""

    ranking: Indices  # best first: the feasible, and then the rest by their violation
    front: Indices  # the feasible that no other dominates; empty if none is feasible
    mean: Array = field(default_factory=lambda: np.empty(0))  # of each objective
    std: Array = field(default_factory=lambda: np.empty(0))
    feasibility: float | None = None  # the chance that it meets the constraints, if any is in doubt


def incumbent(acquisition: Acquisition) -> Incumbent:
    """The best of a pool's results in today's space, as its models judge them.

    A result is feasible if its own reading, the mean of its replicates and the model all say so.
    """
    observations, space = acquisition.step.observations, acquisition.step.space
    rows = observations.succeeded(acquisition.rows)
    if not len(rows := rows[space.contains(observations.genomes[rows])]):
        return Incumbent(rows, rows)
    genomes, readings = observations.genomes[rows], observations.constraints[rows]
    predicted = acquisition.means(genomes).reshape(len(rows), -1)
    if readings.size:
        readings = np.maximum(readings, _replicate_means(acquisition.points(genomes), readings))

    # A limit on variables alone is known exactly, and a flag is too coarse to be smoothed.
    columns = acquisition.feasibility.columns
    varied = [len(np.unique(each[np.isfinite(each)])) > 2 for each in readings[:, columns].T]
    smoothed = np.array(varied, dtype=bool) & ~np.isin(columns, observations.exact_constraints)
    mean, std = (each[:, smoothed] for each in acquisition.feasibility.constraints(genomes))
    for caution in CAUTIONS:
        judged = Observations(
            genomes, predicted, np.c_[readings, mean + caution * std], genomes[:0]
        )
        if len(front := judged.front(judged.since(0))):
            break
    ranked = judged.rank(judged.since(0))
    best = ranked[:1]
    value, deviation = acquisition.model.predict_with_std(acquisition.points(genomes[best]))
    low, value, high = acquisition.scaling.true_values(value + np.outer([-1, 0, 1], deviation))
    chance = ndtr(-mean[best] / np.maximum(std[best], 1e-300)).prod() if smoothed.any() else None
    return Incumbent(
        rows[ranked],
        rows[front],
        value,
        (high - low) / 2,
        chance and min(float(chance), MAX_CHANCE),
    )


def _replicate_means(points: Array, readings: Array) -> Array:
    """For each row, the mean of the readings that were taken at its point."""
    same = cdist(points, points) == 0
    known = np.isfinite(readings)
    means = same @ np.where(known, readings, 0) / np.maximum(same @ (1.0 * known), 1)
    return np.where(known, means, readings)


def undeclared_noise(step: Step[Any], best: int) -> tuple[float, float] | None:
    """The estimated true value at a row, and the deviation of a reading; None with no such noise.

    A model also takes ripples for noise, so this needs results at nearly the same setting: those
    agree on a rippled objective, and differ as much as any others on a noisy one.
    """
    observations, encoding = step.observations, step.encoding
    rows = observations.succeeded(observations.since(0))
    if len(rows) < max(MIN_NEAR, 3 * step.space.ordered.sum()) or step.space.steps.all():
        return None
    spread = np.ptp(np.percentile(observations.values[rows[:MIN_NEAR]], [25, 75]))
    genomes = observations.genomes
    rows = rows[
        np.linalg.norm(genomes[rows] - genomes[best], axis=1).argsort(kind="stable")[:MAX_NEAR]
    ]
    points, values = encoding.features(genomes[rows]), observations.values[rows]
    gaps = cdist(points, points) + np.diag(np.full(len(rows), np.inf))
    closest = gaps.min(axis=1) <= CLOSE
    if closest.sum() < MIN_CLOSE:
        return None
    disagreement = np.median(np.abs(values - values[gaps.argmin(axis=1)])[closest])
    if disagreement <= SLIGHT * spread:
        return None
    scaling = Scaling.of_outputs(values).spanning(points)
    model = whole_space_model(encoding, scaling.points(points), scaling.values(values))
    noise = float((model.noise or 0) * scaling.height)
    estimate = float(scaling.true_values(model.predict(model.points[rows == best]))[0])
    flattered = estimate - observations.values[best] > noise / 2
    return (estimate, noise) if flattered and disagreement > SHOWN_NEARBY * noise > 0 else None

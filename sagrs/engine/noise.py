"""Finding noise that a user did not declare, and that has flattered the best reading."""

from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from sagrs.engine.model import Model
from sagrs.engine.scaling import Scaling
from sagrs.engine.step import Step
from sagrs.plugins.registry import load_plugin

FEWEST, MOST = 12, 80  # results near the best
CLOSE = 3e-4  # in features: results this near each other count as readings of one setting
FEWEST_CLOSE = 6  # of such results
SLIGHT = 0.01  # of the early results' spread: less noise does not matter
SHOWN_NEARBY = 0.5  # of the model's noise, which the closest neighbours must show too


def undeclared_noise(step: Step[Any], best: int) -> tuple[float, float] | None:
    """The estimated true value at a row, and the deviation of a reading; None with no such noise.

    A model also takes ripples for noise, so this needs results at nearly the same setting: those
    agree on a rippled objective, and differ as much as any others on a noisy one.
    """
    observations, encoding = step.observations, step.encoding
    rows = observations.succeeded(observations.since(0))
    if len(rows) < max(FEWEST, 3 * step.space.ordered.sum()) or step.space.steps.all():
        return None
    spread = np.ptp(np.percentile(observations.values[rows[:FEWEST]], [25, 75]))
    genomes = observations.genomes
    rows = rows[np.linalg.norm(genomes[rows] - genomes[best], axis=1).argsort(kind="stable")[:MOST]]
    points, values = encoding.features(genomes[rows]), observations.values[rows]
    gaps = cdist(points, points) + np.diag(np.full(len(rows), np.inf))
    closest = gaps.min(axis=1) <= CLOSE
    if closest.sum() < FEWEST_CLOSE:
        return None
    disagreement = np.median(np.abs(values - values[gaps.argmin(axis=1)])[closest])
    if disagreement <= SLIGHT * spread:
        return None
    scaling = Scaling.of_outputs(values).spanning(points)
    model = Model(
        load_plugin("surrogate", encoding.surrogate or "kriging"),
        scaling.points(points),
        scaling.values(values),
        groups=encoding.groups,
        categorical=encoding.categorical,
    )
    noise = float((model.noise or 0) * scaling.height)
    estimate = float(scaling.true_values(model.predict(model.points[rows == best]))[0])
    flattered = estimate - observations.values[best] > noise / 2
    return (estimate, noise) if flattered and disagreement > SHOWN_NEARBY * noise > 0 else None

"""A metric for a surrogate that learns none, from the curvature of its prediction."""

import numpy as np

from sagrs.arrays import Array
from sagrs.strategies.trust_region.ellipsoid import Ellipsoid
from sagrs.strategies.trust_region.newton import Score, local_shape

WIDTH = 0.5  # of the region's radius: wide differences see past a model's wrinkles
FLATTEST = 0.02  # of the largest curvature
# Both are divided by the dimension, since the pool then takes longer to renew.
FOLLOWING = 0.35
RELAXING = 0.03


def rounder_metric(region: Ellipsoid, predict: Score) -> Array:
    """The region's metric, a step nearer to one in which the prediction is round."""
    dim = len(region.metric)
    _, curvatures, axes = local_shape(lambda z: predict(region.unwhiten(z)), np.zeros(dim), WIDTH)
    sizes = np.abs(curvatures) / (np.abs(curvatures).max() or 1) + FLATTEST
    metric = (axes * sizes ** (FOLLOWING / dim)) @ axes.T @ region.metric
    _, stretches, axes = np.linalg.svd(metric)
    stretches = np.maximum(stretches / stretches[0], 1e-9) ** (1 - RELAXING / dim)
    return np.asarray((axes.T * stretches) @ axes)

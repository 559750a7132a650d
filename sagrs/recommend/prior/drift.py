"""Concept drift: how much each of a person's ratings still counts, as their taste changes."""

import numpy as np
from scipy.linalg import solve_triangular

from sagrs.arrays import Array, Indices
from sagrs.recommend.prior.factors import Factors

MEMORY = 500  # ratings
HALF_LIFE = 150  # ratings
CHANGE_ODDS = 1000  # against a change of taste at any one rating
_FEWEST = 4  # on either side of a change


def age_weights(count: int) -> Array:
    """A weight for each of so many ratings, oldest first, by its age alone."""
    return np.asarray(0.5 ** (np.arange(count)[::-1] / HALF_LIFE))


def rating_weights(taste: Factors, rows: Indices, scores: Array) -> Array:
    """A weight for each rating, oldest first. It is by age, and 0 before a change of taste."""
    weights = age_weights(len(rows))
    start = max(len(rows) - MEMORY, 0)
    while change := _change_point(taste, rows[start:], scores[start:]):
        start += change
    weights[:start] = 0
    return weights


def _change_point(taste: Factors, rows: Indices, scores: Array) -> int:
    """The split at which the ratings are far likelier to be two people's than one's, or 0."""
    if len(rows) < 2 * _FEWEST:
        return 0
    # Centred, since listing favourites first and pet hates last is no change of taste.
    loadings = taste.loadings[rows] - taste.loadings[rows].mean(axis=0)
    residuals = scores - taste.mean[rows]
    residuals -= residuals.mean()
    covariance = loadings @ loadings.T + np.diag(taste.noise[rows])
    before = _log_likelihoods(covariance, residuals)
    after = _log_likelihoods(covariance[::-1, ::-1], residuals[::-1])[::-1]
    gains = (before + after - before[-1])[_FEWEST:-_FEWEST]
    return _FEWEST + int(gains.argmax()) if gains.max() > np.log(CHANGE_ODDS) else 0


def _log_likelihoods(covariance: Array, values: Array) -> Array:
    """The log-likelihoods of the first 0, 1, ..., n values, each without its constant term."""
    root = np.linalg.cholesky(covariance)
    whitened = solve_triangular(root, values, lower=True, check_finite=False)
    return np.append(0.0, np.cumsum(-(whitened**2) / 2 - np.log(root.diagonal())))

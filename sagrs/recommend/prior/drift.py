"""Following a taste that changes: how much each of a person's ratings still counts."""

import numpy as np
from scipy.linalg import solve_triangular

from sagrs.arrays import Array, Indices
from sagrs.recommend.prior.factors import Factors

MEMORY = 500  # ratings
HALF_LIFE = 150  # ratings
CHANGE_ODDS = 1000  # against a change of taste at any one rating
_FEWEST = 4  # on either side of a change


def fading(count: int) -> Array:
    """A weight for each of so many ratings, oldest first, by its age alone."""
    return np.asarray(0.5 ** (np.arange(count)[::-1] / HALF_LIFE))


def relevance(taste: Factors, rows: Indices, scores: Array) -> Array:
    """A weight for each rating, oldest first. They fade slowly, and at once after a change."""
    weights = fading(len(rows))
    start = max(len(rows) - MEMORY, 0)
    while change := _change(taste, rows[start:], scores[start:]):
        start += change
    weights[:start] = 0
    return weights


def _change(taste: Factors, rows: Indices, scores: Array) -> int:
    """Where the ratings are likelier to be two people's than one's; 0 if nowhere."""
    if len(rows) < 2 * _FEWEST:
        return 0
    # Centred, since listing favourites first and pet hates last is no change of taste.
    loadings = taste.loadings[rows] - taste.loadings[rows].mean(axis=0)
    surprises = scores - taste.mean[rows]
    surprises -= surprises.mean()
    covariance = loadings @ loadings.T + np.diag(taste.noise[rows])
    before = _log_likelihoods(covariance, surprises)
    after = _log_likelihoods(covariance[::-1, ::-1], surprises[::-1])[::-1]
    gains = (before + after - before[-1])[_FEWEST:-_FEWEST]
    return _FEWEST + int(gains.argmax()) if gains.max() > np.log(CHANGE_ODDS) else 0


def _log_likelihoods(covariance: Array, values: Array) -> Array:
    """Those of the first 0, 1, ..., n values, from one factorisation; less a constant each."""
    root = np.linalg.cholesky(covariance)
    whitened = solve_triangular(root, values, lower=True, check_finite=False)
    return np.append(0.0, np.cumsum(-(whitened**2) / 2 - np.log(root.diagonal())))

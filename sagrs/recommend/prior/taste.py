"""How people rate items: a factor model, fitted by variational Bayes (Lim and Teh, 2007).

Each item has a profile: its general score, then its loadings. Profiles are drawn towards a
regression on the item's features, so one with few ratings borrows from its kind.
"""

import numpy as np
from scipy.sparse import csr_array

from sagrs.arrays import Array
from sagrs.recommend.data import Ratings
from sagrs.recommend.prior.factors import Factors

RANK = 16
STEPS = 10
RIDGE = 2.0  # on the regression of profiles on features
ATTRIBUTE_SPREAD = 0.12  # of a person's own liking for an attribute, in normal scores
NOISE_FACTOR = 1.3  # a newcomer fits the model less well than those it was fitted to
_BIAS_SPREAD = 0.4  # the spread of people's average scores, before any are seen
_NOISE = 0.5  # the variance of one score, before any are seen
_BLOCK_SIZE = 20_000  # people at a time, which bounds the memory


def learn_taste(
    ratings: Ratings, scores: Array, attributes: Array, features: Array, scarcity: float
) -> Factors:
    """The prior of the normal score that a person gives each item.

    Args:
        scores: the ratings' normal scores.
        attributes: the items', centred. A person may have an effect of their own for each.
        features: more columns for the regression of the profiles.
        scarcity: 1 with no ratings, falling to 0 with many. It widens the personal effects.
    """
    items = len(attributes)
    mean, learned, noise = np.zeros(items), np.empty((items, 0)), np.full(items, _NOISE)
    if len(ratings):
        centre = scores.mean()
        profiles, noise = _fit(ratings.matrix(scores - centre, items), np.c_[attributes, features])
        mean, learned = centre + profiles[:, 0], profiles[:, 1:]
    # A person may care for an attribute in a way that nobody before them did.
    spread = ATTRIBUTE_SPREAD + 0.4 * scarcity
    bias = np.full(items, _BIAS_SPREAD * scarcity)
    return Factors(mean, np.c_[learned, bias, spread * attributes], noise)


def _fit(scores: csr_array, features: Array) -> tuple[Array, Array]:
    """The items' profiles, and the variance that each leaves unexplained."""
    people, items = scores.shape
    counts = np.bincount(scores.indices, minlength=items)
    weights = counts / (counts + 20)  # in the regression; small for an item with few ratings
    features = np.c_[np.full(items, 10.0), features]
    gram = (features.T * weights) @ features + RIDGE * np.eye(features.shape[1])
    regress = np.linalg.solve(gram, features.T * weights)

    expected = np.zeros((items, RANK + 1))
    expected[:, 1] = _BIAS_SPREAD
    profiles = expected.copy()
    profiles[:, 2:] = np.random.default_rng(0).normal(0, 0.1, (items, RANK - 1))
    covariances = np.zeros((items, RANK + 1, RANK + 1))
    scatter, noise = np.diag([0.15] + [0.01] * RANK), _NOISE
    for _ in range(STEPS):
        moments = covariances + _outer(profiles)
        seconds, firsts, total = _sum_over_people(scores, profiles, moments, noise)
        errors = scores.data @ scores.data - 2 * np.vdot(firsts, profiles)
        # The first guesses keep the weight of 100 ratings and 10 people, which steadies small data.
        noise = (errors + np.vdot(seconds, moments) + 100 * _NOISE) / (scores.nnz + 100)

        # Changing to axes in which people's factors are standard normal saves most of the steps.
        axes = np.linalg.cholesky((total + 10 * np.eye(RANK + 1)) / (people + 10))
        whiten = np.linalg.inv(axes)
        seconds, firsts = whiten @ seconds @ whiten.T, firsts @ whiten.T
        expected, precision = expected @ axes, np.linalg.inv(axes.T @ scatter @ axes)

        covariances = np.linalg.inv(seconds / noise + precision)
        for _ in range(4):
            profiles = np.einsum("ijk,ik->ij", covariances, firsts / noise + expected @ precision)
            expected = features @ (regress @ profiles)
        residuals = profiles - expected
        scatter = (residuals.T * weights) @ residuals + np.tensordot(weights, covariances, 1)
        scatter = scatter / weights.sum() + 0.001 * np.eye(RANK + 1)  # no factor may die out
    return profiles, NOISE_FACTOR * (noise + np.trace(covariances, axis1=1, axis2=2))


def _sum_over_people(
    scores: csr_array, profiles: Array, moments: Array, noise: float
) -> tuple[Array, Array, Array]:
    """With p = (1, a person's factors): each item's Σ pp' and Σ score·p, and everyone's Σ pp'."""
    size = RANK + 1
    flat = moments.reshape(-1, size**2).astype(np.float32)  # these products are bound by memory
    seconds, firsts, total = np.zeros(flat.shape), np.zeros(profiles.shape), np.zeros((size, size))
    for start in range(0, scores.shape[0], _BLOCK_SIZE):
        block = scores[start : start + _BLOCK_SIZE]
        rated = csr_array(
            (np.ones(block.nnz, np.float32), block.indices, block.indptr), block.shape
        )
        gram = np.asarray(rated @ flat, dtype=float).reshape(-1, size, size)
        covariances = np.linalg.inv(gram[:, 1:, 1:] / noise + np.eye(RANK))
        evidence = ((block @ profiles)[:, 1:] - gram[:, 1:, 0]) / noise
        factors = np.c_[np.ones(len(evidence)), np.einsum("ijk,ik->ij", covariances, evidence)]
        squares = _outer(factors)
        squares[:, 1:, 1:] += covariances
        seconds += np.asarray(rated.T @ squares.reshape(-1, size**2).astype(np.float32))
        firsts += np.asarray(block.T @ factors)
        total += squares.sum(axis=0)
    return seconds.reshape(-1, size, size), firsts, total


def _outer(rows: Array) -> Array:
    return np.asarray(rows[:, :, None] * rows[:, None, :])

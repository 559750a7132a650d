"""The prior: what is known about a person before their first answer, and how it is learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Dataset, Ratings
from sagrs.recommend.prior.factors import Factors, NormalScores, attribute_loadings, unit_rows
from sagrs.recommend.prior.likes import Likes, learn_likes
from sagrs.recommend.prior.taste import learn_taste

_HALF_WEIGHT = 2000  # with this many ratings, attributes lose half of their extra weight
_MAX_ATTRIBUTE_VARIANCE = 3.0  # of all the attributes together
_MAX_NORM = 2.2  # of an item's attributes, as a multiple of the usual norm

# Of familiarity, which is the principal components of who has rated what:
_FAMILIARITY_RANK = 64
_SHRINKAGE = 1.5  # of the components that may be chance
_ATTRIBUTE_SPREAD = 0.1  # of an attribute's effect, in an item's standard deviations
_NOISE = 0.01  # added to each item's variance


@dataclass(frozen=True)
class Prior:
    """What other people's ratings, and the items' attributes, say about a newcomer."""

    familiarity: Factors  # of the chance that a person knows an item
    taste: Factors  # of the normal score that they would give it
    scores: NormalScores
    attributes: Array  # centred
    likes: Likes | None  # where the ratings are only likes, and so say nothing of taste

    @cached_property
    def embeddings(self) -> Array:
        """A unit vector for each item. Similar items share their audience or their attributes."""
        loadings = self.familiarity.loadings
        # Less what all have in common: that some people know more of everything.
        common = unit_rows(loadings.mean(axis=0, keepdims=True))
        return unit_rows(loadings - loadings @ common.T @ common)

    @cached_property
    def regression(self) -> Array:
        """The matrix that turns a value for each item into an effect for each attribute."""
        gram = self.attributes.T @ self.attributes
        return np.asarray(np.linalg.solve(gram + np.eye(len(gram)), self.attributes.T))


def learn_prior(dataset: Dataset) -> Prior:
    """The dataset's prior. With no ratings, it is Bayesian linear regression on the attributes."""
    ratings, centred = dataset.ratings, attribute_loadings(dataset.catalogue)
    # Hundreds of attributes should leave no more room for taste than a film's few genres do.
    attributes = centred / np.sqrt(
        max(1, (centred**2).sum(axis=1).mean() / _MAX_ATTRIBUTE_VARIANCE)
    )
    # Nor may an anthology with thirty authors add up the liking for each of them.
    lengths = np.linalg.norm(attributes, axis=1, keepdims=True)
    longest = _MAX_NORM * np.sqrt((lengths**2).mean()) + 1e-9
    attributes = attributes / np.maximum(lengths / longest, 1)
    scarcity = _HALF_WEIGHT / (len(ratings) + _HALF_WEIGHT)
    familiarity = _learn_familiarity(ratings, attributes, scarcity)
    # How many know an item, and who, says something about how it is rated.
    popularity = np.log(familiarity.mean)
    features = np.c_[(popularity - popularity.mean()) / 2, unit_rows(familiarity.loadings)]
    scores = NormalScores.learn(ratings)
    taste = learn_taste(ratings, scores.of(ratings.values), attributes, features, scarcity)
    likes = learn_likes(ratings, attributes) if ratings.only_likes else None
    return Prior(familiarity, taste, scores, centred, likes)


def _learn_familiarity(ratings: Ratings, attributes: Array, scarcity: float) -> Factors:
    """The prior of the chance that a person can rate each item.

    `scarcity` is 1 with no ratings and falls to 0 with many; it widens the attributes' effects.
    """
    items = len(attributes)
    people = np.count_nonzero(np.diff(ratings.starts))
    share = (np.bincount(ratings.items, minlength=items) + 0.5) / (people + 1)
    variance = share * (1 - share)
    learned = np.empty((items, 0))
    if people > 1:
        learned = _components(ratings, items)
    spread = _ATTRIBUTE_SPREAD + 0.3 * scarcity
    shared = spread * np.sqrt(variance)[:, None] * np.c_[np.ones(items), attributes]
    unexplained = np.maximum(variance - (learned**2).sum(axis=1), 0)
    return Factors(share, np.c_[learned, shared], unexplained + _NOISE)


def _components(ratings: Ratings, items: int) -> Array:
    """Loadings (items, rank), each component shrunk by how much of it may be chance."""
    from sklearn.utils.extmath import randomized_svd

    seen = ratings.matrix(np.ones(len(ratings)), items).astype(np.float32)
    people = seen.shape[0]
    rank = min(_FAMILIARITY_RANK, *seen.shape)
    left, singular, right = randomized_svd(seen, rank, n_iter=4, random_state=0)
    # Centring the people's scores, not the matrix, leaves the matrix sparse.
    variances, axes = np.linalg.eigh(np.atleast_2d(np.cov(left * singular, rowvar=False)))
    variances = np.maximum(variances, 0)
    # By chance alone, a component's variance is about the total over the number of people.
    chance = _SHRINKAGE * len(ratings) / people**2
    return np.asarray(right.T @ axes * variances / np.sqrt(variances + chance))

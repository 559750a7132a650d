"""The prior: what is known about a person before their first answer, and how it is learned."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Dataset
from sagrs.recommend.prior.factors import Factors, attribute_loadings, unit_rows
from sagrs.recommend.prior.familiarity import learn_familiarity
from sagrs.recommend.prior.likes import Likes, learn_likes
from sagrs.recommend.prior.scores import NormalScores
from sagrs.recommend.prior.taste import learn_taste

_HALF_WEIGHT = 2000  # with this many ratings, attributes lose half of their extra weight
_ATTRIBUTE_VARIANCE = 3.0  # the most for all of them together
_LONGEST = 2.2  # an item's attributes, as a multiple of the usual length


@dataclass(frozen=True)
class Prior:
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
    attributes = centred / np.sqrt(max(1, (centred**2).sum(axis=1).mean() / _ATTRIBUTE_VARIANCE))
    # Nor may an anthology with thirty authors add up the liking for each of them.
    lengths = np.linalg.norm(attributes, axis=1, keepdims=True)
    longest = _LONGEST * np.sqrt((lengths**2).mean()) + 1e-9
    attributes = attributes / np.maximum(lengths / longest, 1)
    scarcity = _HALF_WEIGHT / (len(ratings) + _HALF_WEIGHT)
    familiarity = learn_familiarity(ratings, attributes, scarcity)
    # How many know an item, and who, says something about how it is rated.
    popularity = np.log(familiarity.mean)
    features = np.c_[(popularity - popularity.mean()) / 2, unit_rows(familiarity.loadings)]
    scores = NormalScores.learn(ratings)
    taste = learn_taste(ratings, scores.of(ratings.values), attributes, features, scarcity)
    likes = learn_likes(ratings, attributes) if ratings.only_likes else None
    return Prior(familiarity, taste, scores, centred, likes)

"""What is known about a catalogue's audience before a person has said anything."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from sagrs.arrays import Array
from sagrs.recommend.data import Dataset
from sagrs.recommend.prior.factors import Factors, attribute_loadings, directions
from sagrs.recommend.prior.familiarity import learn_familiarity
from sagrs.recommend.prior.likes import Likes, learn_likes
from sagrs.recommend.prior.scores import NormalScores
from sagrs.recommend.prior.taste import learn_taste

_HALF_TRUSTED = 2000  # with this many ratings, attributes lose half of their extra weight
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
    def directions(self) -> Array:
        """Items point the same way when the same people know them, or their attributes agree."""
        loadings = self.familiarity.loadings
        # Less what all have in common: that some people know more of everything.
        common = directions(loadings.mean(axis=0, keepdims=True))
        return directions(loadings - loadings @ common.T @ common)

    @cached_property
    def regression(self) -> Array:
        """The matrix that turns a value for each item into an effect for each attribute."""
        gram = self.attributes.T @ self.attributes
        return np.asarray(np.linalg.solve(gram + np.eye(len(gram)), self.attributes.T))


def learn_prior(dataset: Dataset) -> Prior:
    """With no ratings, both parts are Bayesian linear regressions on the attributes."""
    ratings, centred = dataset.ratings, attribute_loadings(dataset.catalogue)
    # Hundreds of attributes should leave no more room for taste than a film's few genres do.
    attributes = centred / np.sqrt(max(1, (centred**2).sum(axis=1).mean() / _ATTRIBUTE_VARIANCE))
    # Nor may an anthology with thirty authors add up the liking for each of them.
    lengths = np.linalg.norm(attributes, axis=1, keepdims=True)
    longest = _LONGEST * np.sqrt((lengths**2).mean()) + 1e-9
    attributes = attributes / np.maximum(lengths / longest, 1)
    trust = len(ratings) / (len(ratings) + _HALF_TRUSTED)
    familiarity = learn_familiarity(ratings, attributes, trust)
    # How many know an item, and who, says something about how it is rated.
    fame = np.log(familiarity.mean)
    features = np.c_[(fame - fame.mean()) / 2, directions(familiarity.loadings)]
    scores = NormalScores.learn(ratings)
    taste = learn_taste(ratings, scores.of(ratings.values), attributes, features, trust)
    likes = learn_likes(ratings, attributes) if ratings.only_likes else None
    return Prior(familiarity, taste, scores, centred, likes)

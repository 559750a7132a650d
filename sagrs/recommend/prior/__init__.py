"""What other people's ratings, and the items' attributes, say about a newcomer."""

from sagrs.recommend.prior.cache import cached_prior
from sagrs.recommend.prior.learning import Prior, learn_prior

__all__ = ["Prior", "cached_prior", "learn_prior"]

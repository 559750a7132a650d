"""A Gaussian process that learns the objective's metric."""

from sagrs_plugins.surrogates.gp.process import GaussianProcess

__all__ = ["GaussianProcess"]

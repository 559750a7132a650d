"""A Gaussian process for the whole space, with a length for each variable."""

from sagrs_plugins.surrogates.kriging.process import Kriging

__all__ = ["Kriging"]

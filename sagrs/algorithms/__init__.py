"""Surrogate-assisted counterparts of `deap.algorithms`, for scripts that are written on DEAP."""

from sagrs.algorithms.ea_surrogate import eaSurrogate
from sagrs.algorithms.preselector import Preselector

__all__ = ["Preselector", "eaSurrogate"]

"""Surrogate-assisted counterparts of `deap.algorithms`, for scripts that are written on DEAP."""

from sagrs.algorithms.ea_surrogate import eaSurrogate

__all__ = ["eaSurrogate"]

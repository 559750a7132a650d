"""A least-squares fit's Jacobian and standard errors, from a model of the residuals."""

from typing import Any

import numpy as np

from sagrs.arrays import Array, Indices
from sagrs.engine.engine import one_blas_thread
from sagrs.engine.model import Model, own_copy
from sagrs.engine.sampling import farthest_first
from sagrs.observations import Observations
from sagrs.plugins.registry import load_plugin
from sagrs.space import Real, Space

POOL = 4  # the model sees this many results, times the number of parameters plus one
CLOSEST = 1e-6  # of each range: nearer results differ by little but a simulator's rounding
WIDTH = 1e-3  # of the differences, as a share of the pool's width
SINGULAR = 1e-5  # of the largest singular value: a model's Jacobian is no more exact than this


def estimates(space: Space, observations: Observations, best: int, noisy: bool) -> dict[str, Any]:
    """`jac`, `covariance` and `stderr` at a row, by the space's real variables in their own units.

    The covariance is s²(JᵀJ)⁻¹, with s² the residuals' sum of squares over their degrees of
    freedom. A variable that is not fitted has NaN, and one that the residuals leave open infinity.
    """
    assert observations.residuals is not None
    centre, residuals = observations.genomes[best], observations.residuals[best]
    fitted = _parameters(space, centre)
    free = np.array([space.slices[name].start for name in fitted], dtype=np.intp)
    slopes = _slopes(observations, best, free, noisy) if fitted else None
    if slopes is None:
        return dict.fromkeys(["jac", "covariance", "stderr"])
    units = np.array([_unit(space.variables[n], centre[space.slices[n]]) for n in fitted])
    places = np.array([space.names.index(name) for name in fitted])
    jac = np.full((len(residuals), len(space.names)), np.nan)
    covariance = np.full((len(space.names), len(space.names)), np.nan)
    jac[:, places] = slopes / units
    if (freedom := len(residuals) - len(fitted)) > 0:
        variance = residuals @ residuals / freedom
        covariance[np.ix_(places, places)] = _covariance(slopes, variance) * np.outer(units, units)
    errors = np.sqrt(covariance.diagonal())
    stderr = dict(zip(space.names, errors.tolist(), strict=True)) if space.named else errors
    return {"jac": jac, "covariance": covariance, "stderr": stderr}


def _parameters(space: Space, centre: Array) -> list[str]:
    """The real variables that vary, and apply at this genome."""
    applies = space.applies(centre[None])[0]
    return [
        name
        for name, variable in space.variables.items()
        if isinstance(variable, Real) and variable.dim and applies[space.slices[name]].all()
    ]


def _slopes(observations: Observations, best: int, free: Indices, noisy: bool) -> Array | None:
    """The Jacobian in unit coordinates; None unless the results vary every parameter."""
    assert observations.residuals is not None
    rows = observations.succeeded(observations.since(0))
    offsets = observations.genomes[rows] - observations.genomes[best]
    alike = ~np.delete(offsets, free, axis=1).any(axis=1)
    rows, offsets = rows[alike], offsets[alike][:, free]
    distances = np.linalg.norm(offsets, axis=1)
    near = np.argsort(np.where(rows == best, -1, distances))
    near = near[(distances[near] > CLOSEST) | (rows[near] == best)]
    near = near[: POOL * (len(free) + 1) * (10 if noisy else 1)]
    if not noisy:
        near = near[farthest_first(offsets[near], [0], len(near), CLOSEST)]
    if np.linalg.matrix_rank(offsets[near]) < len(free):
        return None
    width = np.ptp(offsets[near], axis=0).max() if noisy else np.median(distances[near])
    surrogate = own_copy(
        load_plugin("surrogate", "kriging" if noisy else "taylor,warp=false"), noisy
    )
    steps = WIDTH * np.eye(len(free))
    with one_blas_thread():
        model = Model(surrogate, offsets[near] / width, observations.residuals[rows[near]])
        return (model.predict(steps) - model.predict(-steps)).T / float(2 * WIDTH * width)


def _unit(variable: Any, coordinate: Array) -> float:
    """The derivative of a variable's value by its unit coordinate."""
    if not variable.log:
        return float(variable.high - variable.low)
    return float(variable.decode(coordinate[None])[0] * np.log(variable.high / variable.low))


def _covariance(slopes: Array, variance: float) -> Array:
    """variance × (JᵀJ)⁻¹, with infinity for a parameter in the null space of J."""
    norms = np.linalg.norm(slopes, axis=0)
    norms = np.where(norms > 1e-9 * norms.max(), norms, np.inf)
    _, sizes, axes = np.linalg.svd(slopes / norms, full_matrices=False)
    known = sizes > SINGULAR * sizes[0]
    root = axes[known] / sizes[known, None] / norms
    covariance: Array = variance * root.T @ root
    unsettled = np.flatnonzero((np.abs(axes[~known]) > 0.01).any(axis=0))
    covariance[unsettled], covariance[:, unsettled] = np.nan, np.nan
    covariance[unsettled, unsettled] = np.inf
    return covariance

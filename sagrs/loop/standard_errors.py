"""A least-squares fit's Jacobian and standard errors, from the results around the best one.

The slopes come from a weighted regression on a Taylor series. The nearest results differ by little
but a simulator's rounding or jitter, and the farthest by its curvature. The likelihood finds how
large those two are, and so both the weights and how exact the slopes are. Distances are measured
by the change in the residuals, so that neither units nor bounds matter.
"""

from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import lsq_linear
from threadpoolctl import threadpool_limits

from sagrs.arrays import Array, Indices
from sagrs.results.observations import Observations
from sagrs.space import Real, Space

MAX_RESULTS = 150  # in one regression, besides two for each parameter
SPARE_RESULTS = 3  # beyond one for each parameter: the best itself, and two to judge the fit by
MAX_ERROR = 0.15  # of the slope along any axis, as a share of that slope
SINGULAR = 1e-5  # a lesser slope along an axis, in units of the parameters' own slopes, is none
FLAT = 0.02  # and so is one that is lost in an error as small as this
MAX_F_RATIO = 4  # of the gain that a Gauss-Newton step promises, once a fit has converged
MAX_GAIN = 0.2  # and that gain as a share of the cost, unless readings are noisy
PRECISION = 1e-6  # of a parameter's value: a shorter step, or distance to a bound, is nothing
MAX_RATIO = 1e20  # of a result's distance to the near ones'; powers of a larger one would overflow
TINY = 1e-200  # in place of a 0 that is divided by, or whose logarithm is taken

TOO_FEW = "not known, since too few results vary every parameter"
TOO_ROUGH = "not known, since the results near the best are too few or too rough to give slopes"
UNCONVERGED = "not known, since the fit has not converged"


@dataclass(frozen=True)
class _Slopes:
    """A Jacobian J, with the matrix E of its error: along a step v, Jv is off by about √(vᵀEv)."""

    jac: Array
    error: Array

    @property
    def norms(self) -> Array:
        return np.asarray(np.linalg.norm(self.jac, axis=0)).clip(np.sqrt(TINY))

    def only(self, columns: Indices) -> "_Slopes":
        return _Slopes(self.jac[:, columns], self.error[np.ix_(columns, columns)])

    def principal(self) -> tuple[Array, Array, Array]:
        """The principal axes of J with unit columns, and along each the slope and its error."""
        scaled = self.jac / self.norms
        squares, axes = np.linalg.eigh(scaled.T @ scaled)
        steps = axes / self.norms[:, None]
        errors = (steps * (self.error @ steps)).sum(axis=0)
        return axes, np.sqrt(squares.clip(TINY)), np.sqrt(errors.clip(0))

    def relative_errors(self) -> Array:
        _, sizes, errors = self.principal()
        return errors / sizes


def estimates(space: Space, observations: Observations, best: int, noisy: bool) -> dict[str, Any]:
    """`jac`, `covariance`, `stderr`, `stderr_note` and `active_mask` at a row, in the user's units.

    The covariance is s²(JᵀJ)⁻¹, with s² the residuals' sum of squares over their degrees of
    freedom. A variable that is not fitted has NaN, and one that the residuals leave open infinity.
    The note says why there are no standard errors, and which parameters lie on a bound.
    """
    assert observations.residuals is not None
    centre, residuals = observations.genomes[best], observations.residuals[best]
    fitted = _parameters(space, centre)
    free = np.array([space.slices[name].start for name in fitted], dtype=np.intp)
    places = np.array([space.names.index(name) for name in fitted], dtype=np.intp)
    values = np.array([space.variables[n].decode(centre[None, space.slices[n]])[0] for n in fitted])
    units = np.array([_unit(space.variables[n], v) for n, v in zip(fitted, values, strict=True)])
    at, resolution = centre[free], np.clip(PRECISION * np.abs(values / units), 1e-12, PRECISION)
    active = np.zeros(len(space.names), dtype=int)
    active[places] = np.select([at <= resolution, at >= 1 - resolution], [-1, 1])

    found: dict[str, Any] = dict.fromkeys(["jac", "covariance", "stderr"])
    reason = ""
    steps, changes, scale = _neighbours(observations, best, free)
    residuals = residuals / scale
    with threadpool_limits(1):
        slopes = _slopes(steps, changes) if fitted else None
    if slopes is None:
        reason = TOO_FEW if fitted else ""
    elif (unit_covariance := _covariance(slopes, residuals)) is None:
        reason = TOO_ROUGH
    else:
        found["jac"] = np.full((len(residuals), len(space.names)), np.nan)
        found["jac"][:, places] = scale * slopes.jac / units
        known = np.flatnonzero(~np.isinf(unit_covariance.diagonal()))
        restricted = space.rules or observations.constraints.size  # which may forbid the step
        if restricted or _has_converged(
            slopes.only(known), residuals, at[known], resolution[known], noisy
        ):
            covariance = np.full((len(space.names), len(space.names)), np.nan)
            covariance[np.ix_(places, places)] = unit_covariance * np.outer(units, units)
            errors = np.sqrt(covariance.diagonal())
            named = dict(zip(space.names, errors.tolist(), strict=True))
            found |= {"covariance": covariance, "stderr": named if space.named else errors}
        else:
            reason = UNCONVERGED
    sides = zip(space.names, active, strict=True)
    flags = [f"{n} is on its {'upper' if side > 0 else 'lower'} bound" for n, side in sides if side]
    return found | {"active_mask": active, "stderr_note": "; ".join(filter(None, [reason, *flags]))}


def _parameters(space: Space, centre: Array) -> list[str]:
    """The real variables that vary, and apply at this genome."""
    applies = space.applies(centre[None])[0]
    return [
        name
        for name, variable in space.variables.items()
        if isinstance(variable, Real) and variable.dim and applies[space.slices[name]].all()
    ]


def _unit(variable: Any, value: float) -> float:
    """The derivative of a variable's value by its unit coordinate."""
    low, high = variable.low, variable.high
    return float(value * np.log(high / low) if variable.log else high - low)


def _neighbours(observations: Observations, best: int, free: Indices) -> tuple[Array, Array, float]:
    """How the results that differ only in the parameters differ from the best, nearest first.

    Returns the steps, the changes in the residuals, and the unit of those changes.
    """
    assert observations.residuals is not None
    rows = observations.succeeded(observations.since(0))
    steps = observations.genomes[rows] - observations.genomes[best]
    changes = observations.residuals[rows] - observations.residuals[best]
    alike = ~np.delete(steps, free, axis=1).any(axis=1)
    steps, changes = steps[alike][:, free], changes[alike]
    distances = np.hypot.reduce(changes, axis=1, initial=0)  # a sum of squares may overflow
    order = np.lexsort((np.abs(steps).sum(axis=1), distances))
    # Equal residuals at other settings are rounding, or flatness; either would pass for no noise.
    order = order[np.diff(distances[order], prepend=-1) > 0]
    near = distances[order[: len(free) + SPARE_RESULTS]].max(initial=0)
    scale = max(near, np.abs(observations.residuals[best]).max() / MAX_RATIO, TINY)
    order = order[distances[order] <= MAX_RATIO * scale]
    return steps[order], changes[order] / scale, scale


def _slopes(steps: Array, changes: Array) -> _Slopes | None:
    """The most exact slopes from all these results, or from fewer and fewer of the nearest."""
    count, dim = steps.shape
    fits: list[_Slopes] = []
    while count >= (2 * dim if fits else dim) + SPARE_RESULTS:
        rows = np.unique(np.linspace(0, count - 1, MAX_RESULTS + 2 * dim).astype(int))
        reach = np.abs(steps[rows]).max(axis=0)
        if not reach.all() or np.linalg.matrix_rank(steps[rows] / reach) < dim:
            break
        fit = _regression(steps[rows] / reach, changes[rows])
        fits.append(_Slopes(fit.jac / reach, fit.error / np.outer(reach, reach)))
        if fit.relative_errors().max() < MAX_ERROR / 3:
            break
        count = count * 2 // 3
    return min(fits, key=lambda fit: fit.relative_errors().clip(0.01, 1).prod(), default=None)


def _regression(steps: Array, changes: Array) -> _Slopes:
    """Generalised least squares for the slopes, with the rest of the Taylor series as the error."""
    design, distances = np.c_[np.ones(len(steps)), steps], np.linalg.norm(changes, axis=1)
    count, terms = design.shape
    # The likelihood needs only the changes' products with each other, however long they are.
    table = np.c_[design, _triangle(changes.T).T]
    far = np.quantile(distances, 0.9)
    radii = far * np.array([0.1, 1, 10, 100])  # at which cubic terms are as large as quadratic
    blurs = np.geomspace(max(distances[1], 1e-7 * far) / 3, 3 * far, 14)  # and quadratic as noise
    moves = np.zeros_like(steps)  # each parameter's effect on the residuals, by the last pass
    for _ in range(3):
        roots = (_error_root(moves / r, distances / r, b / r) for r, b in product(radii, blurs))
        root = min(roots, key=lambda root: _deviance(root, table, terms))
        inputs, outputs = (solve_triangular(root, each, lower=True) for each in (design, changes))
        basis, triangle = np.linalg.qr(inputs)
        inverse = np.linalg.inv(triangle)[1:]
        jac = (inverse @ basis.T @ outputs).T
        moves = steps * np.linalg.norm(jac, axis=0)
    variance = np.sum((outputs - basis @ (basis.T @ outputs)) ** 2) / (count - terms)
    return _Slopes(jac, variance * inverse @ inverse.T)


def _error_root(moves: Array, distances: Array, blur: float) -> Array:
    """The Cholesky factor of the covariance of the quadratic terms, the higher ones and noise."""
    sizes = np.maximum(distances, np.linalg.norm(moves, axis=1))
    unknown_shape = 1e-9 if moves.any() else 1  # without moves, quadratic terms are independent
    alone = unknown_shape * sizes**4 + sizes**6 + blur**4
    return np.linalg.cholesky((moves @ moves.T) ** 2 + np.diag(alone))


def _deviance(root: Array, table: Array, terms: int) -> float:
    """Twice the negative restricted log-likelihood of a table of the design and the changes."""
    triangle = _triangle(solve_triangular(root, table, lower=True))
    misfit = max(np.sum(triangle[terms:, terms:] ** 2), TINY)
    volume = np.log(root.diagonal()).sum() + np.log(np.abs(triangle.diagonal()[:terms])).sum()
    return float((len(table) - terms) * np.log(misfit) + 2 * volume)


def _triangle(matrix: Array) -> Array:
    """The R of a QR decomposition."""
    return np.asarray(np.linalg.qr(matrix, mode="r"))


def _covariance(slopes: _Slopes, residuals: Array) -> Array | None:
    """s²(JᵀJ)⁻¹, with infinity for a parameter in the null space of J. None if J is too inexact."""
    norms, margins = slopes.norms, 3 * np.sqrt(slopes.error.diagonal())
    # Across its whole range, an unused parameter does less than the fit leaves unexplained.
    unused = (norms < margins) & (margins < np.linalg.norm(residuals))
    used = np.flatnonzero(~unused & (norms > 1e-9 * norms.max()))
    axes, sizes, errors = slopes.only(used).principal()
    flat = (sizes < SINGULAR) | ((sizes < 3 * errors) & (errors < FLAT))
    if (errors > MAX_ERROR * sizes)[~flat].any():
        return None
    freedom = len(residuals) - np.count_nonzero(~flat)
    variance = residuals @ residuals / freedom if freedom > 0 else np.nan
    determined = (np.abs(axes[:, flat]) < 5 * FLAT).all(axis=1)
    root = (axes[:, ~flat] / sizes[~flat] / norms[used, None])[determined]
    covariance = np.where(np.eye(len(norms), dtype=bool), np.inf, np.nan)
    covariance[np.ix_(used[determined], used[determined])] = variance * root @ root.T
    return covariance


def _has_converged(
    slopes: _Slopes, residuals: Array, at: Array, resolution: Array, noisy: bool
) -> bool:
    """Whether a Gauss-Newton step within the bounds is tiny, or gains no more than chance would."""
    if not len(at) or not residuals.any():
        return True
    norms = slopes.norms / np.linalg.norm(residuals)  # so that the solver sees unit lengths
    target = -residuals / np.linalg.norm(residuals)
    step = lsq_linear(slopes.jac / slopes.norms, target, (-at * norms, (1 - at) * norms), "bvls")
    by_chance = MAX_F_RATIO * len(at) / max(len(residuals) - len(at), 1)
    allowed = by_chance if noisy else min(by_chance, MAX_GAIN)
    return bool((np.abs(step.x) <= resolution * norms).all() or 2 * step.cost * (1 + allowed) >= 1)

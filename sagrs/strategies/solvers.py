"""Gradient solvers for a step on a model. Each works in a box around 0 of about unit size.

A model is a function from (n, d) points to (n, k) outputs. Its derivatives are central
differences, taken in one call, so any surrogate will do.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.engine.acquisition import Acquisition
from sagrs.space import Mixture, Space

Outputs = Callable[[Array], Array]

WIDTH = 3e-3  # of the differences: narrower ones would magnify a surrogate's rounding
MAX_ITERATIONS = 20
MET = 1e-3  # the violation, as a distance, under which a constraint counts as met
GAUSS_NEWTON_STEPS = 6
DAMPINGS = np.geomspace(1e-14, 1e3, 40)  # times the largest squared singular value
MAX_RETREAT = 0.2  # of the step's length
MAX_MIXED = 24  # dimensions; past them the metric has to stand in for the mixed derivatives
NEWTON_DAMPINGS = np.r_[0, np.geomspace(0.03, 100, 7)]  # times the slope, for ever shorter steps
RETREATS = np.array([1, 0.3, 0.1, 0.01, 1e-3, 1e-4, 0])


class Differences:
    """A model's outputs and their Jacobian at one point, kept for the solver's next question."""

    def __init__(self, outputs: Outputs, dim: int) -> None:
        self.outputs, self._dim = outputs, dim
        self._stencil = WIDTH * np.vstack([np.zeros(dim), np.eye(dim), -np.eye(dim)])
        self._known: dict[bytes, tuple[Array, Array]] = {}

    def __call__(self, z: Array) -> tuple[Array, Array]:
        if (key := z.tobytes()) not in self._known:
            values = np.nan_to_num(self.outputs(z + self._stencil), posinf=1e150, neginf=-1e150)
            up, down = values[1 : self._dim + 1], values[self._dim + 1 :]
            self._known[key] = values[0], (up - down).T / (2 * WIDTH)
        return self._known[key]


@dataclass(frozen=True)
class Solution:
    """Where `sqp` ended."""

    z: Array
    multipliers: Array  # of the constraints, in the outputs' own units
    slopes: Array  # how much each output changes across the box, at the start
    feasible: bool


def sqp(
    model: Differences,
    start: Array,
    low: Array,
    high: Array,
    planes: Array,
    iterations: int = MAX_ITERATIONS,
) -> Solution:
    """Minimise the first output, with the others at most 0 and planes @ z = 0, by SLSQP."""
    from scipy.optimize import minimize

    first, jacobian = model(start)
    # An output that is flat here still needs a scale.
    slopes = np.abs(jacobian).max(axis=1)
    slopes = np.where(slopes > 1e-12 * np.abs(first), slopes, np.abs(first)) + 1e-300
    conditions = [
        {
            "type": "ineq",
            "fun": lambda z: -model(z)[0][1:] / slopes[1:],
            "jac": lambda z: -model(z)[1][1:] / slopes[1:, None],
        }
    ][: len(first) - 1]
    if len(planes):
        conditions.append({"type": "eq", "fun": lambda z: planes @ z, "jac": lambda z: planes})
    found = minimize(  # type: ignore[call-overload]
        lambda z: (model(z)[0][0] - first[0]) / slopes[0],
        start,
        jac=lambda z: model(z)[1][0] / slopes[0],
        bounds=np.column_stack([low, high]),
        constraints=conditions,
        method="SLSQP",
        options={"maxiter": iterations, "ftol": 1e-8},
    )
    z = np.clip(np.nan_to_num(found.x), low, high)
    values, jacobian = model(z)
    margins, gradients = values[1:] / slopes[1:], jacobian / slopes[:, None]
    # The multipliers are those that best balance the gradients along the open coordinates.
    active, inside = margins > -MET, (z > low + 1e-9) & (z < high - 1e-9)
    multipliers = np.zeros(len(margins))
    if active.any() and inside.any():
        multipliers[active] = _balance(gradients[1:][active][:, inside], gradients[0, inside])
    return Solution(z, multipliers * slopes[0] / slopes[1:], slopes, bool((margins < MET).all()))


def step_model(
    acquisition: Acquisition, points: Outputs, dim: int, within: Outputs | None = None
) -> Differences:
    """`sqp`'s model: the score at `points(z)`, its margins, and those that `within(z)` adds."""

    def outputs(z: Array) -> Array:
        at = points(z)
        columns = [acquisition.scores(at), acquisition.margins(at)]
        return np.column_stack([*columns, within(z)] if within else columns)

    return Differences(outputs, dim)


def polish(
    model: Differences, low: Array, high: Array, planes: Array, iterations: int = MAX_ITERATIONS
) -> Array:
    """The move from 0 that `sqp` finds, drawn back until it meets the model's constraints."""
    solution = sqp(model, np.zeros(len(low)), low, high, planes, iterations)
    return retreat(model, solution, np.zeros(len(solution.multipliers)), low, high)


def mixture_planes(space: Space, free: Indices | Mask | slice = slice(None)) -> Array:
    """`sqp`'s planes in the `free` coordinates: a row for each mixture, to keep its total."""
    mixtures = [name for name, variable in space.variables.items() if isinstance(variable, Mixture)]
    planes = np.zeros((len(mixtures), space.dim))
    for plane, name in zip(planes, mixtures, strict=True):
        widths = space.widths[space.slices[name]]
        plane[space.slices[name]] = widths / widths.max()
    return np.compress(planes[:, free].any(axis=1), planes[:, free], axis=0)


def _balance(normals: Array, gradient: Array) -> Array:
    """The multipliers, none below 0, with which the normals come nearest to cancelling it."""
    from scipy.optimize import nnls

    ridge = 1e-3 * np.eye(len(normals))  # two sides of a thin band would else balance each other
    system, target = np.vstack([normals.T, ridge]), np.r_[-gradient, np.zeros(len(normals))]
    return np.asarray(nnls(system, target, maxiter=100 * len(normals))[0])


def retreat(
    model: Differences,
    solution: Solution,
    clearances: Array,
    low: Array,
    high: Array,
    least: float = 0,
) -> Array:
    """The solution, drawn back from each active constraint by its clearance, so that it is met.

    It goes back by no more than a share of the step, or by `least`.
    """
    z, slopes, axes = solution.z, solution.slopes[1:], np.eye(len(solution.z))
    values, jacobian = model(z)
    normals = np.vstack([jacobian[1:] / slopes[:, None], axes, -axes])
    for share in 1, 0.1, 1e-3:  # two sides of a thin band may leave no room for all of it
        shortfalls = (values[1:] + share * clearances) / slopes + 1e-9
        shortfalls[~jacobian[1:].any(axis=1)] = -np.inf  # no move helps a constant
        if (move := _least_distance(normals, np.r_[shortfalls, z - high, low - z])) is not None:
            break
    else:
        return z
    allowed = max(MAX_RETREAT * float(np.linalg.norm(z)), least)
    move *= min(allowed / (np.linalg.norm(move) + 1e-300) + 1e-6, 1)
    points = np.clip(z + RETREATS[:, None] * move, low, high)
    return np.array(points[(model.outputs(points)[:, 1:].clip(0) / slopes).sum(axis=1).argmin()])


def _least_distance(normals: Array, shortfalls: Array) -> Array | None:
    """The shortest move with normals @ move <= -shortfalls, if any (Lawson and Hanson, ch. 23)."""
    from scipy.optimize import nnls

    if (size := shortfalls.max()) <= 0:
        return np.zeros(normals.shape[1])
    near = shortfalls > -1e4 * size
    system = np.vstack([-normals[near].T, shortfalls[near] / size])
    target = np.eye(len(system))[-1]
    miss = system @ nnls(system, target, maxiter=100 * len(normals))[0] - target
    return None if miss[-1] > -1e-10 else np.asarray(-size * miss[:-1] / miss[-1])


def gauss_newton(
    model: Differences, start: Array, low: Array, high: Array, radius: float, hinge: bool = False
) -> Array:
    """Minimise the sum of the squared outputs within `radius` of 0, by Levenberg-Marquardt steps.

    With `hinge`, only the outputs above 0 count.
    """

    def costs(values: Array) -> Array:
        values = (values.clip(0) if hinge else values) / size
        return np.asarray(np.vecdot(values, values))

    z, size = start, np.abs(model(start)[0]).max() + 1e-300
    first = cost = costs(model(z)[0])
    for _ in range(GAUSS_NEWTON_STEPS):
        values, jacobian = (each / size for each in model(z))
        if hinge:
            values, jacobian = values[values > 0], jacobian[values > 0]
        slope = values @ jacobian
        free = ~(((z <= low) & (slope >= 0)) | ((z >= high) & (slope <= 0)))
        if not (free.any() and cost):
            break
        left, sizes, right = np.linalg.svd(jacobian[:, free], full_matrices=False)
        target = (jacobian[:, free] @ z[free] - values) @ left
        points = np.tile(z, (len(DAMPINGS), 1))
        dampings = DAMPINGS[:, None] * sizes[0] ** 2 + 1e-300
        points[:, free] = (target * sizes / (sizes**2 + dampings)) @ right
        points = points.clip(low, high)
        points *= np.minimum(radius / (np.linalg.norm(points, axis=1, keepdims=True) + 1e-300), 1)
        points = np.vstack([points, (points[::4] + z) / 2])
        reached = np.fmin(costs(model.outputs(points)), np.inf)
        if reached.min() >= cost:
            break
        z, gain, cost = points[reached.argmin()], cost - reached.min(), reached.min()
        if gain < 1e-3 * min(cost, first - cost):
            break
    return z


def local_shape(score: Outputs, start: Array, width: float) -> tuple[Array, Array, Array]:
    """The slope, and the Hessian's eigenvalues and axes, per `width` and up to a common factor."""
    dim = len(start)
    stencil, i, j = _stencil(dim)
    values = score(start + width * stencil)
    rises = values[1:] - values[0] if np.isfinite(values).all() else np.zeros(len(values) - 1)
    rises /= np.abs(rises).max() or 1
    up, down, mixed = rises[:dim], rises[dim : 2 * dim], rises[2 * dim :]
    hessian = np.diag(up + down)
    hessian[i, j] = mixed - up[i] - up[j]
    return (up - down) / 2, *np.linalg.eigh(hessian, "U")


def newton_steps(score: Outputs, start: Array, width: float) -> Array:
    """A few points on the way from `start` down `score`, the full Newton step first."""
    slope, curvatures, axes = local_shape(score, start, width)
    # Curvature counts by its size, so that the step leads downhill from a saddle too.
    dampings = NEWTON_DAMPINGS[:, None] * width * np.linalg.norm(slope) + 1e-12
    steps = -width * (slope @ axes / (np.abs(curvatures) + dampings)) @ axes.T
    return np.asarray(start + np.concatenate([steps, steps[:1] / 2, steps[:1] * 2]))


@functools.cache
def _stencil(dim: int) -> tuple[Array, Indices, Indices]:
    axes = np.eye(dim)
    i, j = np.triu_indices(dim if dim <= MAX_MIXED else 0, 1)
    return np.vstack([np.zeros(dim), axes, -axes, axes[i] + axes[j]]), i, j

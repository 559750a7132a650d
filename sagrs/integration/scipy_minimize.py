"""sagrs as a method of `scipy.optimize.minimize`."""

import inspect
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import (
    Bounds,
    LinearConstraint,
    NonlinearConstraint,
    OptimizeResult,
    OptimizeWarning,
)

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.loop.minimize import minimize
from sagrs.loop.result import Result
from sagrs.loop.stopping import Progress
from sagrs.space import Space


def scipy_method(
    fun: Callable[..., Any],
    x0: Array,
    args: tuple[Any, ...] = (),
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    **options: Any,
) -> Result:
    """Pass as `scipy.optimize.minimize(fun, x0, bounds=..., method=sagrs.scipy_method)`.

    `options` are those of `sagrs.minimize`; `maxfev` and `maxiter` both stand for `budget`.
    Constraints must be inequalities, and cheap: they are checked on many candidates.
    """
    for name in ("jac", "hess", "hessp", "tol", "disp"):
        if options.pop(name, None):
            warnings.warn(f"sagrs does not use {name}", OptimizeWarning, stacklevel=3)
    limits = [options.pop(name, None) for name in ("budget", "maxfev", "maxiter")]
    if bounds is None:
        raise InputError("sagrs needs finite bounds for every variable")
    if isinstance(bounds, Bounds):
        bounds = np.column_stack(np.broadcast_arrays(bounds.lb, bounds.ub, x0)[:2])
    if not isinstance(constraints, list | tuple):
        constraints = [constraints] if constraints else []
    space = Space(bounds, [_rule(constraint) for constraint in constraints])
    # scipy demands an x0, so it may be only a placeholder. It is tried if it is allowed.
    allowed = space.contains(space.encode(space.clean(x0))[None])[0]
    result = minimize(
        lambda x: fun(x, *args),
        space,
        budget=min((limit for limit in limits if limit is not None), default=None),
        x0=x0 if allowed else None,
        callback=_adapted(callback) if callback else None,
        **options,
    )
    result.update(nit=result.nfev, status=0 if result.success else 1)
    return result


def _rule(constraint: Any) -> Callable[[Array], bool]:
    match constraint:
        case {"type": kind, "fun": function}:
            extra = constraint.get("args", ())
            upper = np.inf if kind.lower() == "ineq" else 0
            constraint = NonlinearConstraint(lambda x: function(x, *extra), 0, upper)
        case LinearConstraint():
            matrix: Any = constraint.A
            constraint = NonlinearConstraint(matrix.dot, constraint.lb, constraint.ub)
    if not isinstance(constraint, NonlinearConstraint):
        raise InputError(f"this is none of scipy's kinds of constraint: {constraint!r}")
    if np.equal(constraint.lb, constraint.ub).any():
        raise InputError("sagrs takes no equality constraints; solve each for one variable")

    def holds(x: Array) -> bool:
        values = np.asarray(constraint.fun(x))
        return bool(np.all((constraint.lb <= values) & (values <= constraint.ub)))

    return holds


def _adapted(callback: Callable[..., Any]) -> Callable[[Progress], None]:
    """scipy passes the best point, or a result to a parameter called `intermediate_result`."""
    wants_result = "intermediate_result" in inspect.signature(callback).parameters

    def report(progress: Progress) -> None:
        if progress.x is None:
            return
        if wants_result:
            so_far: Any = OptimizeResult()
            so_far.update(x=progress.x, fun=progress.fun, nfev=progress.nfev)
            callback(intermediate_result=so_far)
        else:
            callback(progress.x)

    return report

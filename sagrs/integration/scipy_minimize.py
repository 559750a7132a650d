"""sagrs as a method of `scipy.optimize.minimize`."""

import inspect
import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, NonlinearConstraint, OptimizeResult, OptimizeWarning

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.loop.engine_options import option_names
from sagrs.loop.least_squares import with_arguments
from sagrs.loop.minimize import minimize
from sagrs.loop.optimizer import Optimizer
from sagrs.loop.result import Result
from sagrs.loop.stopping import CALLBACK_STOPPED, Progress
from sagrs.plugins.registry import as_pairs
from sagrs.space import Space

EQUALITY_TOLERANCE = 1e-6  # as SLSQP's
_BUDGETS = ("budget", "maxfev", "maxfun", "maxiter")
_TARGETS = ("f_target", "target")
_TOLERANCES = ("catol", "feasibility_tol")


def scipy_method(
    fun: Callable[..., Any],
    x0: Array,
    args: tuple[Any, ...] = (),
    bounds: Any = None,
    constraints: Any = (),
    callback: Callable[..., Any] | None = None,
    **options: Any,
) -> Result:
    """A method for `scipy.optimize.minimize(fun, x0, bounds=..., method=sagrs.scipy_method)`.

    Args:
        fun, x0, args, callback: as for scipy. `x0` is tried first if it is allowed.
        bounds: finite, for every variable.
        constraints: any of scipy's kinds. They must be cheap: they are checked on many candidates.
        options: those of `sagrs.minimize`. `maxfev`, `maxfun` and `maxiter` stand for `budget`,
            and `catol` is how far an equality may be off. Any other gets a warning.
    """
    limits = [limit for limit in _pop_all(options, _BUDGETS) if limit < np.inf]
    target = next(iter(_pop_all(options, _TARGETS)), None)
    tolerance = min(_pop_all(options, _TOLERANCES), default=EQUALITY_TOLERANCE)
    display = options.pop("disp", False)
    options.setdefault("progress", None if display else False)
    ours = option_names(minimize, Optimizer)
    unused = {name: options.pop(name) for name in sorted(options.keys() - ours)}
    if names := [name for name, value in unused.items() if value is not None]:
        warnings.warn(f"sagrs does not use {', '.join(names)}", OptimizeWarning, stacklevel=3)
    if not isinstance(constraints, list | tuple):
        constraints = [constraints] if constraints else []
    if bounds is None or isinstance(bounds, dict):
        raise InputError("sagrs needs finite bounds: a (low, high) pair for every variable")
    box = Space(as_pairs(bounds, len(x0)))
    space = Space(box, [_Constraint(constraint, tolerance) for constraint in constraints])
    result = minimize(
        with_arguments(fun, args),
        space,
        budget=int(min(limits)) if limits else None,
        target=target,
        x0=x0 if space.holds([space.clean(x0)])[0] else None,  # it may be a placeholder
        callback=callback and partial(_call_back, callback),
        **options,
    )
    result.update(nit=result.nfev, status=0 if result.success else 1)
    if CALLBACK_STOPPED in result.message:
        result.update(success=False, status=99, message="`callback` raised `StopIteration`.")
    if constraints:  # scipy's results hold none of the caller's functions, and so can be pickled
        result.space = Space(box, [rule.text for rule in result.space.text_rules])
        result["left_out"] = replace(result["left_out"], space=result.space)
    if display:
        print(result)
    return result


def _pop_all(options: dict[str, Any], names: Sequence[str]) -> list[Any]:
    return [value for name in names if (value := options.pop(name, None)) is not None]


class _Constraint:
    """One of scipy's constraints, as a rule with margins that a search can follow."""

    __name__ = "constraint"

    def __init__(self, given: Any, tolerance: float):
        match given:
            case {"type": str(kind), "fun": function} if kind.lower() in ("eq", "ineq"):
                extra, upper = given.get("args", ()), np.inf if kind.lower() == "ineq" else 0
                given = NonlinearConstraint(lambda x: function(x, *extra), 0, upper)
            case LinearConstraint():
                matrix: Any = given.A
                given = NonlinearConstraint(matrix.dot, given.lb, given.ub)
        if not isinstance(given, NonlinearConstraint):
            raise InputError(f"this is none of scipy's kinds of constraint: {given!r}")
        low, high = np.broadcast_arrays(*(np.array(b, float).ravel() for b in (given.lb, given.ub)))
        self._function, self.has_tolerance = given.fun, bool(np.isfinite(high - low).any())
        self._bounds = np.array([low, high]) + np.outer([-tolerance, tolerance], low == high)
        self._finite = np.isfinite(self._bounds)

    def margins(self, x: Array) -> Array:
        values = np.array(self._function(x.copy()), dtype=float).ravel()
        gaps = np.array([self._bounds[0] - values, values - self._bounds[1]])
        return np.asarray(gaps[np.broadcast_to(self._finite, gaps.shape)], dtype=float)

    def __call__(self, x: Array) -> bool:
        return bool((self.margins(x) <= 0).all())


def _call_back(callback: Callable[..., Any], progress: Progress) -> None:
    """Give a scipy callback the best point, or a result as `intermediate_result`."""
    if progress.x is None:
        return
    if "intermediate_result" in inspect.signature(callback).parameters:
        so_far: Any = OptimizeResult()
        so_far.update(x=progress.x, fun=progress.fun, nfev=progress.nfev)
        callback(intermediate_result=so_far)
    else:
        callback(progress.x)

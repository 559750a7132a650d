"""`least_squares`: calibration, where each evaluation gives a vector of residuals."""

from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError
from sagrs.loop.minimize import minimize

if TYPE_CHECKING:
    from sagrs.loop.result import Result


def least_squares(fun: Any, space: Any = None, *, bounds: Any = None, **options: Any) -> "Result":
    """Minimise half the sum of the squares of the residuals that `fun` returns.

    The arguments are those of `minimize`. If `fun` returns named outputs, `residuals` names the
    vector among them. scipy's form works too: `least_squares(fun, x0, bounds=(lower, upper))`,
    and `max_nfev` for `budget`.

    As in scipy, the result's `fun` is the residuals at `x`, and `cost` half their sum of squares.
    `jac`, `covariance` and `stderr` are estimates from the model, or None with too few results.
    """
    if bounds is not None:
        if space is not None and options.setdefault("x0", space) is not space:
            raise InputError("give a space or bounds, not both")
        space = _pairs(bounds, options.get("x0"))
    if (most := options.pop("max_nfev", None)) is not None:
        if options.get("budget") is not None:
            raise InputError("give budget or max_nfev, not both")
        options["budget"] = most
    residuals = options.pop("residuals", None) or True
    result = minimize(fun, space, residuals=residuals, **options)
    if result.best:
        result.update(fun=result["residuals"], fun_is="measured")
    return result


def _pairs(bounds: Any, x0: Any) -> Any:
    """scipy's (lower, upper) as a pair for each variable. Any other space passes through."""
    match bounds:
        case list([tuple((_, _)), tuple((_, _))]):
            return bounds
        case tuple((tuple((_, _)), tuple((_, _)))) | list([list([_, _]), list([_, _])]):
            raise InputError(
                f"bounds={bounds} can be read two ways; write [(low, high), (low, high)], or as "
                "in scipy ([low, low], [high, high])"
            )
        case [lower, upper] if np.asarray(lower).dtype.kind in "iuf":
            try:
                ends = np.broadcast_arrays(lower, upper, np.zeros(np.shape(x0)[-1:]))
            except ValueError:
                raise InputError("the lower bounds, upper bounds and x0 differ in length") from None
            return np.column_stack(ends[:2]).tolist() if ends[0].ndim else bounds
    return bounds

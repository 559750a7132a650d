"""`least_squares`: calibration, where each evaluation gives a vector of residuals."""

from typing import TYPE_CHECKING, Any

from sagrs.loop.minimize import minimize

if TYPE_CHECKING:
    from sagrs.loop.result import Result


def least_squares(fun: Any, space: Any = None, **options: Any) -> "Result":
    """Minimise half the sum of the squares of the residuals that `fun` returns.

    The arguments are those of `minimize`. If `fun` returns named outputs, `residuals` names the
    vector among them.

    As in scipy, the result's `fun` is the residuals at `x`, and `cost` half their sum of squares.
    `jac`, `covariance` and `stderr` are estimates from the model, or None with too few results.
    """
    residuals = options.pop("residuals", None) or True
    result = minimize(fun, space, residuals=residuals, **options)
    if result.best:
        result.update(fun=result["residuals"], fun_is="measured")
    return result

"""`least_squares`: calibration, where each evaluation gives a vector of residuals."""

import inspect
from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import TYPE_CHECKING, Any

import numpy as np

from sagrs.errors import InputError
from sagrs.loop.minimize import minimize

if TYPE_CHECKING:
    from sagrs.loop.result import Result


def least_squares(
    fun: Any,
    space: Any = None,
    *,
    bounds: Any = None,
    args: Sequence[Any] = (),
    kwargs: Mapping[str, Any] | None = None,
    **options: Any,
) -> "Result":
    """Minimise half the sum of the squares of the residuals that `fun` returns.

    The arguments are those of `minimize`. If `fun` returns named outputs, `residuals` names the
    vector among them. scipy's form works too: `least_squares(fun, x0, bounds=(lower, upper))`,
    with `args` and `kwargs` for `fun`, and `max_nfev` for `budget`.

    As in scipy, the result's `fun` is the residuals at `x`, and `cost` half their sum of squares.
    `jac`, `covariance` and `stderr` are estimates, or None with the reason in `stderr_note`.
    """
    if bounds is not None:
        if space is not None and options.setdefault("x0", space) is not space:
            raise InputError("give a space or bounds, not both")
        space = _pairs(bounds, options.get("x0"))
        if isinstance(options.get("x0"), int | float):
            options["x0"] = [options["x0"]]
    elif _is_a_point(space) and options.get("dim") is None and not isinstance(fun, str | type):
        raise InputError("a search needs finite bounds: beside x0, give bounds=(lower, upper)")
    if (max_nfev := options.pop("max_nfev", None)) is not None:
        if options.get("budget") is not None:
            raise InputError("give budget or max_nfev, not both")
        options["budget"] = max_nfev
    residuals = options.pop("residuals", None) or True
    result = minimize(with_arguments(fun, args, kwargs), space, residuals=residuals, **options)
    if result.best:  # residuals are known only under the conditions of their own trial
        if result.given:
            own = result.space.by_name(result.best.setting)
            result.update(given={name: own[name] for name in result.given if name in own})
            result.update(predicted={}, std={}, feasibility=None)
        result.update(x=result.best.x, fun=result["residuals"], fun_is="measured")
    return result


def with_arguments(fun: Any, args: Any, kwargs: Mapping[str, Any] | None = None) -> Any:
    """`fun(x, *args, **kwargs)` as a function of `x`, as scipy calls it."""
    if not np.iterable(args) or isinstance(args, str):
        raise InputError(f"args must be a tuple, such as args=({args!r},)")
    if not (args := tuple(args)) and not kwargs:
        return fun
    if not callable(fun):
        raise InputError("args and kwargs are for an objective that is a Python function")
    objective = partial(_call, fun, args, dict(kwargs or {}))
    # A study knows the objective by the name of `fun`, though it takes only `x`.
    vars(objective).update(__wrapped__=fun, __signature__=inspect.signature(objective))
    return objective


def _call(fun: Any, args: Any, kwargs: Any, x: Any) -> Any:
    return fun(x, *args, **kwargs)


def _is_a_point(given: Any) -> bool:
    """Whether this is a number or a flat sequence of them, as scipy's `x0` is."""
    items = (
        given if isinstance(given, list | tuple | np.ndarray) and np.iterable(given) else [given]
    )
    return all(isinstance(item, Real) for item in items)


def _pairs(bounds: Any, x0: Any) -> Any:
    """scipy's (lower, upper) as a pair for each variable. Any other space passes through.

    Beside an `x0`, two of anything are scipy's. Without one, two pairs may be a space's.
    """
    match bounds.tolist() if isinstance(bounds, np.ndarray) and x0 is not None else bounds:
        case list([tuple((_, _)), tuple((_, _))]) if x0 is None:
            return bounds
        case tuple((tuple((_, _)), tuple((_, _)))) | list([list([_, _]), list([_, _])]) if (
            x0 is None
        ):
            raise InputError(
                f"bounds={bounds} can be read two ways; write [(low, high), (low, high)], or as "
                "in scipy ([low, low], [high, high])"
            )
        case [lower, upper] if all(np.asarray(end).dtype.kind in "iuf" for end in (lower, upper)):
            try:
                ends = np.broadcast_arrays(lower, upper, np.zeros(np.shape(x0)[-1:] or 1))
            except ValueError:
                raise InputError("the lower bounds, upper bounds and x0 differ in length") from None
            if (ends[0] > ends[1]).any():
                raise InputError(
                    f"bounds are (lower, upper), as in scipy, but {lower} exceeds {upper}"
                )
            if x0 is not None or np.ndim(lower) or np.ndim(upper):
                return np.column_stack(ends[:2]).tolist()
    return bounds

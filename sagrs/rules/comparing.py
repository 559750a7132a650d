"""Comparisons of arrays that allow for rounding, and say how badly they fail."""

import ast
from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.errors import InputError

ROUNDING = 4 * np.finfo(float).eps  # so that 0.1 + 0.2 <= 0.3 holds, as it does on paper
BARELY = 1e-300  # the least violation

ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
OPPOSITES: dict[type, type] = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}


def as_operand(labels: Sequence[Any]) -> NDArray[Any]:
    """Plain values as a rule computes with them. Among numbers, None is NaN."""
    if all(isinstance(label, int | float | None) for label in labels):
        return np.array(labels, dtype=float)
    return np.fromiter(labels, dtype=object, count=len(labels))


def is_numeric(value: Any) -> bool:
    return not isinstance(value, list) and np.asarray(value).dtype.kind == "f"


def rising(kind: type, left: Any, right: Any) -> tuple[type, Any, Any]:
    """The same comparison, with > and >= turned into < and <=."""
    if kind in (ast.Gt, ast.GtE):
        return ast.Lt if kind is ast.Gt else ast.LtE, right, left
    return kind, left, right


def compare(kind: type, left: Any, right: Any) -> Any:
    """0 where the comparison holds. Elsewhere above 0, and growing with the gap."""
    if kind in (ast.In, ast.NotIn):
        outside = _outside(left, right)
        return outside if kind is ast.In else (outside == 0) * 1.0
    if not (is_numeric(left) and is_numeric(right)):
        if kind not in (ast.Eq, ast.NotEq):
            raise InputError("only numbers have an order")
        if right is None and is_numeric(left):
            return (np.isnan(left) != (kind is ast.Eq)) * 1.0
        return ((np.asarray(left, dtype=object) == right) != (kind is ast.Eq)) * 1.0
    kind, left, right = rising(kind, left, right)
    gap, size = left - right, np.maximum(abs(left), abs(right))
    slack = ROUNDING * np.minimum(size, np.finfo(float).max)
    if kind in (ast.Lt, ast.LtE):
        holds = gap < -slack if kind is ast.Lt else gap <= slack
    else:
        holds = (abs(gap) <= slack) == (kind is ast.Eq)
    return np.where(holds, 0.0, np.fmin(np.log1p(abs(gap)), 1000) + BARELY)


def lists_of(value: Any) -> list[list[Any]]:
    """A column of permutations or subsets. One that does not apply is empty."""
    cells = value.tolist() if isinstance(value, np.ndarray) else [0]
    if not all(isinstance(cell, list) or cell is None or cell != cell for cell in cells):
        raise InputError("a list is needed, such as [1, 2], or a Permutation or Subset")
    return [cell if isinstance(cell, list) else [] for cell in cells]


def _outside(item: Any, items: Any) -> Any:
    if isinstance(items, list) and items:
        return reduce(np.minimum, [compare(ast.Eq, item, each) for each in items])
    lists = lists_of(items)
    sought = np.broadcast_to(np.asarray(item, dtype=object), len(lists))
    return np.array([one not in each for one, each in zip(sought, lists, strict=True)], float)

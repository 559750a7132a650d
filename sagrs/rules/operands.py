"""The columns that a rule computes with, and comparisons of them that allow for rounding."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from typing import Any, Self

import numpy as np

from sagrs.arrays import Array, objects
from sagrs.errors import InputError

ROUNDING = 4 * np.finfo(float).eps  # so that 0.1 + 0.2 <= 0.3 holds, as it does on paper
MIN_VIOLATION, MAX_VIOLATION = 1e-300, 1000.0
_LARGEST = np.finfo(float).max

ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
OPPOSITES: dict[type, type] = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
}
OPPOSITES |= {second: first for first, second in OPPOSITES.items()}


@dataclass(frozen=True)
class Lists:
    """A column of permutations or subsets, in a form that a rule can compute with at once."""

    items: Sequence[Any]
    positions: Array  # (n, items): each item's index in each list, or NaN if it is not in it

    @classmethod
    def of(cls, lists: Sequence[Sequence[Any]]) -> Self:
        indices = [{item: index for index, item in enumerate(each)} for each in lists]
        items = list({item: None for each in lists for item in each})
        positions = [[own.get(item, np.nan) for item in items] for own in indices]
        return cls(items, np.array(positions, dtype=float).reshape(len(lists), len(items)))

    def lengths(self) -> Array:
        return np.asarray(np.isfinite(self.positions).sum(axis=1), dtype=float)

    def index(self, item: Any) -> Array:
        """The index in each list, or NaN, of one item or of an array with one for each list."""
        found = np.full(len(self.positions), np.nan)
        for one in set(item.tolist()) if isinstance(item, np.ndarray) else [item]:
            if one in self.items:
                found = np.where(item == one, self.positions[:, self.items.index(one)], found)
        return found

    def at(self, index: int) -> list[Any]:
        """The item at an index of each list, or None where the list is too short."""
        wanted = index + (index < 0) * self.lengths()
        rows, columns = np.nonzero(self.positions == wanted[:, None])
        found = dict(zip(rows.tolist(), columns.tolist(), strict=True))
        return [self.items[found[row]] if row in found else None for row in range(len(wanted))]


def as_operand(values: Sequence[Any]) -> Any:
    """A column of plain values as floats, as objects or as `Lists`. Among numbers, None is NaN."""
    if all(isinstance(value, int | float | None) for value in values):
        return np.array(values, dtype=float)
    if any(isinstance(value, list) for value in values):
        return Lists.of([value or [] for value in values])
    return objects(values)


def as_lists(value: Any) -> Lists:
    """An operand that must be a column of lists. Where its variable is absent, a list is empty."""
    if isinstance(value, Lists):
        return value
    if isinstance(value, np.ndarray) and is_numeric(value) and np.isnan(value).all():
        return Lists.of([[]] * len(value))
    raise InputError(
        "a list is needed, such as [1, 2]; a rule may also name a Permutation or Subset, but a "
        "constraint may not"
    )


def is_numeric(value: Any) -> bool:
    """Whether an operand is a float or a column of floats."""
    if isinstance(value, np.ndarray):
        return bool(value.dtype.kind == "f")
    return isinstance(value, float | np.floating)


def violation_of(excess: Any) -> Any:
    """How far a limit is passed, on a log scale, so that no one rule outweighs all the others."""
    return np.fmin(np.log1p(excess), MAX_VIOLATION)


def as_less(kind: type, left: Any, right: Any) -> tuple[type, Any, Any]:
    """The same comparison, with > and >= turned into < and <=."""
    if kind in (ast.Gt, ast.GtE):
        return ast.Lt if kind is ast.Gt else ast.LtE, right, left
    return kind, left, right


def compare(kind: type, left: Any, right: Any) -> Any:
    """0 where the comparison holds. Elsewhere above 0, and growing with the gap."""
    is_membership = kind in (ast.In, ast.NotIn)
    if isinstance(left, list | Lists) or (isinstance(right, list | Lists) and not is_membership):
        raise InputError("a list cannot be compared as a whole; compare its items, or use `in`")
    if is_membership:
        outside = _not_in(left, right)
        return outside if kind is ast.In else (outside == 0) * 1.0
    if not (is_numeric(left) and is_numeric(right)):
        if kind not in (ast.Eq, ast.NotEq):
            raise InputError("only numbers have an order")
        left, right = (right, left) if left is None else (left, right)
        if right is None and is_numeric(left):
            return (np.isnan(left) != (kind is ast.Eq)) * 1.0
        return ((np.asarray(left, dtype=object) == right) != (kind is ast.Eq)) * 1.0
    kind, left, right = as_less(kind, left, right)
    gap = left - right
    slack = ROUNDING * np.minimum(np.maximum(abs(left), abs(right)), _LARGEST)
    if kind in (ast.Lt, ast.LtE):
        holds = gap < -slack if kind is ast.Lt else gap <= slack
    else:
        holds = (abs(gap) <= slack) == (kind is ast.Eq)
    return np.where(holds, 0.0, violation_of(abs(gap)) + MIN_VIOLATION)


def _not_in(item: Any, items: Any) -> Any:
    if isinstance(items, list):
        gaps = [compare(ast.Eq, item, each) for each in items]
        return reduce(np.minimum, gaps or [np.ones(np.shape(item))])
    return np.isnan(as_lists(items).index(item)) * 1.0

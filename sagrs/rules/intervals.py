"""Whether a rule may hold anywhere in a box, by interval arithmetic (Moore, 1966)."""

import ast
import itertools
from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from typing import Any, TypeAlias

import numpy as np

from sagrs.rules.evaluation import EXTREMES, FUNCTIONS, OPERATORS, Evaluator
from sagrs.rules.operands import OPPOSITES, as_less
from sagrs.rules.syntax import names_in

Interval: TypeAlias = tuple[Any, Any]

UNKNOWN: Interval = (np.nan, np.nan)  # it refutes nothing, since no comparison with NaN is true
SLACK = 1e-9  # relative; above any rounding, so that no allowed setting is ruled out


@dataclass(frozen=True)
class Boxes:
    """Boxes of settings. Each mapping gives, for a column, an array with an entry for each box."""

    values: Mapping[str, Any]  # one of the column's values in the box
    settled: Mapping[str, Any]  # whether that is its only value in the box
    intervals: Mapping[str, Interval]

    def may_hold(self, node: ast.expr, wanted: bool = True) -> Any:
        """False only where `node`, or if it is not `wanted` its opposite, holds nowhere."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self.may_hold(operand, not wanted)
            case ast.BoolOp(op, operands):
                join = np.logical_and if isinstance(op, ast.And) == wanted else np.logical_or
                return reduce(join, [self.may_hold(operand, wanted) for operand in operands])
        possible = True
        if isinstance(node, ast.Compare):
            sides = itertools.pairwise(map(self._interval, [node.left, *node.comparators]))
            kinds = [type(op) if wanted else OPPOSITES[type(op)] for op in node.ops]
            each = [~_refuted(kind, *pair) for kind, pair in zip(kinds, sides, strict=True)]
            possible = reduce(np.logical_and if wanted else np.logical_or, each)
        columns = names_in(node) & self.settled.keys()
        settled = reduce(np.logical_and, [self.settled[column] for column in columns], True)
        if not np.any(settled):
            return possible
        exactly = Evaluator(self.values, {}, self.values).violation(node, 0.0, wanted) == 0
        return np.where(settled, exactly, possible)

    def _interval(self, node: ast.expr) -> Interval:
        match node:
            case ast.Name(name):
                return self.intervals.get(name, UNKNOWN)
            case ast.Constant(int() | float() as number):
                return np.float64(number), np.float64(number)
            case ast.UnaryOp(ast.USub(), operand):
                low, high = self._interval(operand)
                return -high, -low
            case ast.BinOp(left, op, right):
                return _arithmetic(type(op), self._interval(left), self._interval(right))
            case ast.Call(ast.Name("abs"), [argument]):
                return _magnitude(self._interval(argument))
            case ast.Call(ast.Name("sqrt" | "exp" | "log" | "log10" as name), [argument]):
                low, high = self._interval(argument)
                return FUNCTIONS[name](low), FUNCTIONS[name](high)
            case ast.Call(ast.Name(name), arguments) if name in EXTREMES:
                lows, highs = zip(*map(self._interval, arguments), strict=True)
                return reduce(EXTREMES[name], lows), reduce(EXTREMES[name], highs)
            case ast.Compare() | ast.BoolOp():
                return 1.0 - self.may_hold(node, False), 1.0 * self.may_hold(node)
        return UNKNOWN


def _magnitude(interval: Interval) -> Interval:
    low, high = interval
    return np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high)


def _arithmetic(kind: type, left: Interval, right: Interval) -> Interval:
    """Where an operation is monotone in each operand, its extremes lie at the corners."""
    monotone: Any = kind in (ast.Add, ast.Sub, ast.Mult)
    if kind is ast.Div:
        monotone = right[0] * right[1] > 0
    elif kind is ast.Pow:
        if np.all((right[0] == right[1]) & (right[0] % 2 == 0)):
            left = _magnitude(left)
        monotone = left[0] >= 0
    corners = [OPERATORS[kind](a, b) for a in left for b in right]
    low, high = reduce(np.minimum, corners), reduce(np.maximum, corners)
    return np.where(monotone, low, np.nan), np.where(monotone, high, np.nan)


def _refuted(kind: type, left: Interval, right: Interval) -> Any:
    """Whether the comparison is false for all values in the two intervals."""
    kind, left, right = as_less(kind, left, right)
    if kind is ast.Eq:
        return _refuted(ast.LtE, left, right) | _refuted(ast.LtE, right, left)
    if kind is ast.Lt:
        return np.greater_equal(left[0], right[1])
    if kind is ast.LtE:
        return np.greater(left[0] - right[1], SLACK * np.maximum(abs(left[0]), abs(right[1])))
    return np.False_

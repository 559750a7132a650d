"""The value of a rule's tree at many points at once."""

import ast
import itertools
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any

import numpy as np

from sagrs.errors import InputError, unknown
from sagrs.rules.operands import (
    MIN_VIOLATION,
    OPPOSITES,
    ORDERS,
    as_less,
    as_lists,
    as_operand,
    compare,
    is_numeric,
)
from sagrs.rules.syntax import HOW_TO_JOIN, HOW_TO_QUOTE

OPERATORS: dict[type, Callable[..., Any]] = {
    ast.Add: np.add,
    ast.Sub: np.subtract,
    ast.Mult: np.multiply,
    ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide,
    ast.Mod: np.mod,
    ast.Pow: np.power,
    ast.USub: np.negative,
    ast.UAdd: np.positive,
}
FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan")
}
EXTREMES = {"min": np.minimum, "max": np.maximum}
CALLS = [*FUNCTIONS, *EXTREMES, "len"]
CONSTANTS = {"true": 1.0, "false": 0.0, "pi": np.pi}

Columns = Mapping[str, Any]


class Evaluator:
    """Computes the nodes of a rule's tree on columns of values.

    `columns` holds an array for each name, and `absent` says where one does not apply. A sum, min
    or max leaves an absent term out. Anything else with an absent part is absent.
    """

    def __init__(self, columns: Columns, absent: Columns, known: Collection[str]):
        self._columns, self._absent, self._known = columns, absent, known
        self._absences: dict[ast.AST, Any] = {}

    def violation(self, node: ast.expr, undecided: float, wanted: bool = True) -> Any:
        """How badly the condition `node` is broken; or if it is not `wanted`, its opposite.

        A comparison with an absent side has the violation `undecided`.
        """
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self.violation(operand, undecided, not wanted)
            case ast.BoolOp(op, operands):
                each = [self.violation(operand, undecided, wanted) for operand in operands]
                return reduce(np.add if isinstance(op, ast.And) == wanted else np.minimum, each)
            case ast.Compare(left, ops, others) if all(type(op) in OPPOSITES for op in ops):
                kinds = [type(op) if wanted else OPPOSITES[type(op)] for op in ops]
                each = [
                    self._unless_absent(compare(kind, *map(self._value, sides)), sides, undecided)
                    for kind, sides in zip(kinds, itertools.pairwise([left, *others]), strict=True)
                ]
                return reduce(np.add if wanted else np.minimum, each)
            case ast.Name():
                flags = self._unless_absent(self._value(node), [node], 0)
                if np.isin(flags, (0, 1)).all():
                    return self._unless_absent((flags != wanted) * 1.0, [node], undecided)
            case ast.Tuple():
                raise InputError(f"{HOW_TO_JOIN}, and write numbers without commas")
        raise InputError(f"{ast.unparse(node)} is not a comparison, such as x < y")

    def margins(self, node: ast.expr) -> list[Any]:
        """The condition as numbers that are all at most 0 where it holds."""
        match node:
            case ast.BoolOp(ast.And(), operands):
                return [margin for operand in operands for margin in self.margins(operand)]
            case ast.BoolOp(ast.Or(), operands):
                each = [reduce(np.maximum, self.margins(operand)) for operand in operands]
                return [reduce(np.fmin, each)]  # a side that is NaN must not hide one that holds
            case ast.Compare(left, ops, others) if all(type(op) in ORDERS for op in ops):
                return [
                    self._unless_absent(margin, sides, -1.0)
                    for op, sides in zip(ops, itertools.pairwise([left, *others]), strict=True)
                    for margin in self._differences(*as_less(type(op), *sides))
                ]
        return [self.violation(node, 0.0)]

    def _differences(self, kind: type, left: ast.expr, right: ast.expr) -> list[Any]:
        """`left - right`, with its sign made to agree with `compare`, which allows for rounding."""
        limit = self._number(right)
        match left:
            case ast.Call(ast.Name("abs"), [inner], []):  # two smooth sides in place of a kink
                sides = [number := self._number(inner), -number]
            case _:
                sides = [self._number(left)]
        return [
            np.where(
                compare(kind, side, limit) == 0,
                np.minimum(side - limit, 0),
                np.maximum(side - limit, MIN_VIOLATION),
            )
            for side in sides
        ]

    def _value(self, node: ast.expr) -> Any:
        match node:
            case ast.Name(name) if name in self._columns:
                return self._columns[name]
            case ast.Name(name) if name in CONSTANTS:
                return CONSTANTS[name]
            case ast.Name(name):
                raise unknown("variable", name, self._known)
            case ast.Constant(int() | float() as number):
                return np.float64(number)
            case ast.Constant(str() | None as word):
                return word
            case ast.List(items) | ast.Tuple(items) | ast.Set(items):
                return [self._value(item) for item in items]
            case ast.BinOp(left, ast.Add(), right):
                return self._term(left, 0.0) + self._term(right, 0.0)
            case ast.BinOp(left, op, right) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self._number(left), self._number(right))
            case ast.UnaryOp(op, operand) if type(op) in OPERATORS:
                return OPERATORS[type(op)](self._number(operand))
            case ast.Call(ast.Name(name), [argument], []) if name in FUNCTIONS:
                return FUNCTIONS[name](self._number(argument))
            case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name in EXTREMES:
                neutral = np.inf if name == "min" else -np.inf
                return reduce(EXTREMES[name], [self._term(each, neutral) for each in arguments])
            case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                return (self.violation(node, 1.0) == 0) * 1.0
            case ast.Call(ast.Name("len"), [items], []):
                return as_lists(self._value(items)).lengths()
            case ast.Call(ast.Name("index"), [items, item], []):
                return as_lists(self._value(items)).index(self._value(item))
            case ast.Subscript(items, place) if np.ndim(index := self._number(place)) == 0:
                return as_operand(as_lists(self._value(items)).at(int(index)))
        raise InputError(
            f"{ast.unparse(node)} is not allowed; use arithmetic, comparisons, and, or, not, "
            + ", ".join(CALLS)
            + f". {HOW_TO_QUOTE}"
        )

    def _number(self, node: ast.expr) -> Any:
        value = self._value(node)
        if not is_numeric(value):
            raise InputError(f"{ast.unparse(node)} is not a number")
        return value

    def _term(self, node: ast.expr, neutral: float) -> Any:
        return self._unless_absent(self._number(node), [node], neutral)

    def _unless_absent(self, value: Any, parts: Collection[ast.AST], instead: float) -> Any:
        if not self._absent:
            return value
        return np.where(reduce(np.logical_or, map(self._absence, parts)), instead, value)

    def _absence(self, node: ast.AST) -> Any:
        if node not in self._absences:
            match node:
                case ast.Name(name):
                    absence = self._absent.get(name, False)
                case ast.Compare() | ast.BoolOp() | ast.UnaryOp(ast.Not()):
                    absence = False  # it counts as 0
                case ast.BinOp(left, ast.Add(), right):
                    absence = self._absence(left) & self._absence(right)
                case ast.Call(ast.Name(name), arguments) if name in EXTREMES:
                    absence = reduce(np.logical_and, map(self._absence, arguments))
                case _:
                    parts = map(self._absence, ast.iter_child_nodes(node))
                    absence = reduce(np.logical_or, parts, False)
            self._absences[node] = absence
        return self._absences[node]

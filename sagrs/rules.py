"""Rules on variables or outputs. Their text is parsed into array operations, and never run."""

import ast
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import reduce
from typing import Any

import numpy as np

from sagrs.errors import InputError, unknown

LONGEST_RULE = 5000  # characters
ROUNDING = 4 * np.finfo(float).eps  # so that 0.1 + 0.2 <= 0.3 holds, as it does on paper
BARELY = 1e-300  # the least violation

_OPERATORS: dict[type, Callable[..., Any]] = {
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
_FUNCTIONS: dict[str, Callable[[Any], Any]] = {
    name: getattr(np, name) for name in ("abs", "sqrt", "exp", "log", "log10", "sin", "cos", "tan")
}
_EXTREMES = {"min": np.minimum, "max": np.maximum}
_OPPOSITES: dict[type, type] = {
    ast.Lt: ast.GtE,
    ast.LtE: ast.Gt,
    ast.Eq: ast.NotEq,
    ast.In: ast.NotIn,
}
_OPPOSITES |= {second: first for first, second in _OPPOSITES.items()}
_ORDERS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)
_WORDS = {"true": 1.0, "false": 0.0, "pi": np.pi}

Columns = Mapping[str, Any]


class Rule:
    """A condition such as `x * y <= 2` or `loss != "l1" or depth < 5`."""

    def __init__(self, text: str, known: Collection[str]):
        self.text = text
        if len(text) > LONGEST_RULE:
            raise InputError(f"a rule may have {LONGEST_RULE} characters, not {len(text)}")
        try:
            line = " ".join(text.splitlines()).strip().replace("±", "+-")
            self._tree = _Tolerances().visit(ast.parse(line, mode="eval").body)
        except (SyntaxError, ValueError, RecursionError, MemoryError):
            raise InputError(
                f"the rule {text!r} cannot be read; write it like x * y <= 2, or x == 3"
            ) from None
        self._known = known
        names = (_name(node) for node in ast.walk(self._tree))
        constants = (node.value for node in ast.walk(self._tree) if isinstance(node, ast.Constant))
        self._words = {word for word in constants if isinstance(word, str) and word not in known}
        self.columns = {name for name in names if name and name in known}

    def check(self, options: Collection[Any], continuous: bool) -> None:
        """Refuse a misspelt option, and an equation that leaves a search no room to move."""
        if options and (words := self._words - set(options)):
            raise self._error(unknown("option", min(words), map(str, options)))
        match self._tree:
            case ast.Compare(ops=[ast.Eq()]) if continuous:
                raise self._error(
                    "real numbers are hardly ever exactly equal; give a tolerance, as in "
                    "a + b == 1 +- 0.01, or use a Mixture for a sum"
                )

    def _error(self, reason: object) -> InputError:
        return InputError(f"the rule {self.text!r}: {reason}")

    def violation(self, columns: Columns) -> Any:
        """How badly each point breaks the rule: 0 where it holds, and more further off."""
        with self._computing():
            return self._condition(self._tree, columns, True)

    def margins(self, columns: Columns) -> list[Any]:
        """The rule as constraints for a solver: it holds where each is at most 0.

        A comparison gives the difference of its sides, which is as smooth as they are.
        """
        with self._computing():
            return self._margins(self._tree, columns)

    @contextmanager
    def _computing(self) -> Iterator[None]:
        try:
            with np.errstate(all="ignore"):
                yield
            return
        except InputError as error:
            reason = str(error)
        except (TypeError, ValueError):
            reason = "it computes with something that is not a number"
        except (RecursionError, OverflowError):
            reason = "it is too large"
        raise self._error(reason)

    def _margins(self, node: ast.expr, columns: Columns) -> list[Any]:
        match node:
            case ast.BoolOp(ast.And(), operands):
                return [each for operand in operands for each in self._margins(operand, columns)]
            case ast.BoolOp(ast.Or(), operands):
                each = [reduce(np.maximum, self._margins(operand, columns)) for operand in operands]
                return [reduce(np.minimum, each)]
            case ast.Compare(left, ops, others) if all(type(op) in _ORDERS for op in ops):
                return [
                    margin
                    for op, sides in zip(ops, itertools.pairwise([left, *others]), strict=True)
                    for margin in self._differences(type(op), *sides, columns)
                ]
        return [self._condition(node, columns, True)]

    def _differences(
        self, kind: type, left: ast.expr, right: ast.expr, columns: Columns
    ) -> list[Any]:
        if kind in (ast.Gt, ast.GtE):
            left, right, kind = right, left, ast.Lt if kind is ast.Gt else ast.LtE
        limit = self._number(right, columns)
        match left:
            case ast.Call(ast.Name("abs"), [inner], []):  # two smooth sides in place of a kink
                sides = [number := self._number(inner, columns), -number]
            case _:
                sides = [self._number(left, columns)]
        return [
            np.where(
                _compare(kind, side, limit) == 0,
                np.minimum(side - limit, 0),
                np.maximum(side - limit, BARELY),
            )
            for side in sides
        ]

    def _condition(self, node: ast.expr, columns: Columns, wanted: bool) -> Any:
        """The violation of `node`, or if it is not `wanted`, of its opposite."""
        match node:
            case ast.UnaryOp(ast.Not(), operand):
                return self._condition(operand, columns, not wanted)
            case ast.BoolOp(op, operands):
                each = [self._condition(operand, columns, wanted) for operand in operands]
                return reduce(np.add if isinstance(op, ast.And) == wanted else np.minimum, each)
            case ast.Compare(left, ops, others) if all(type(op) in _OPPOSITES for op in ops):
                sides = itertools.pairwise(self._value(side, columns) for side in [left, *others])
                kinds = [type(op) if wanted else _OPPOSITES[type(op)] for op in ops]
                each = [_compare(kind, *pair) for kind, pair in zip(kinds, sides, strict=True)]
                return reduce(np.add if wanted else np.minimum, each)
            case ast.Name(name) if name in columns and np.isin(columns[name], (0, 1)).all():
                return (columns[name] != wanted) * 1.0
        raise InputError(f"{ast.unparse(node)} is not a comparison, such as x < y")

    def _value(self, node: ast.expr, columns: Columns) -> Any:
        match node:
            case ast.Constant(int() | float() as number):
                return np.float64(number)
            case ast.Constant(str() | None as word):
                return word
            case ast.List(items) | ast.Tuple(items):
                return [self._value(item, columns) for item in items]
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](
                    self._number(left, columns), self._number(right, columns)
                )
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return _OPERATORS[type(op)](self._number(operand, columns))
            case ast.BinOp(op=ast.BitXor()):
                raise InputError("write a power as x**2")
            case ast.Call(ast.Name(name), [argument], []) if name in _FUNCTIONS:
                return _FUNCTIONS[name](self._number(argument, columns))
            case ast.Call(ast.Name(name), [_, _, *_] as arguments, []) if name in _EXTREMES:
                return reduce(_EXTREMES[name], [self._number(a, columns) for a in arguments])
            case ast.Compare() | ast.BoolOp():
                return (self._condition(node, columns, True) == 0) * 1.0
        if (column := _name(node)) is None:
            raise InputError(
                f"{ast.unparse(node)} is not allowed; use arithmetic, comparisons, and, or, not, "
                + ", ".join([*_FUNCTIONS, *_EXTREMES])
            )
        if column not in columns and column not in _WORDS:
            raise unknown("variable", column, self._known)
        return columns.get(column, _WORDS.get(column))

    def _number(self, node: ast.expr, columns: Columns) -> Any:
        value = self._value(node, columns)
        if not _numeric(value):
            raise InputError(f"{ast.unparse(node)} is not a number")
        return value


class _Tolerances(ast.NodeTransformer):
    """Reads `a == b +- t` as `b - t <= a <= b + t`."""

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        match node:
            case ast.Compare(a, [ast.Eq()], [ast.BinOp(b, ast.Add(), ast.UnaryOp(ast.USub(), t))]):
                low, high = ast.BinOp(b, ast.Sub(), t), ast.BinOp(b, ast.Add(), t)
                return ast.Compare(low, [ast.LtE(), ast.LtE()], [a, high])
        return node


def _name(node: ast.AST) -> str | None:
    """The column that a node spells: rate, blend.water, x[0] or x["flow rate"]."""
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(ast.Name(name), part):
            return f"{name}.{part}"
        case ast.Subscript(ast.Name("x"), ast.Constant(int() as index)):
            return f"x{index}"
        case ast.Subscript(ast.Name("x"), ast.Constant(str() as name)):
            return name
    return None


def _numeric(value: Any) -> bool:
    return not isinstance(value, list) and np.asarray(value).dtype.kind == "f"


def _compare(kind: type, left: Any, right: Any) -> Any:
    """0 where the comparison holds. Elsewhere above 0, and growing with the gap."""
    if kind in (ast.In, ast.NotIn):
        if not isinstance(right, list) or not right:
            raise InputError("`in` needs a list, such as [1, 2]")
        equal = reduce(np.minimum, [_compare(ast.Eq, left, item) for item in right])
        return equal if kind is ast.In else (equal == 0) * 1.0
    if not (_numeric(left) and _numeric(right)):
        if kind not in (ast.Eq, ast.NotEq):
            raise InputError("only numbers have an order")
        if right is None and _numeric(left):
            return (np.isnan(left) != (kind is ast.Eq)) * 1.0
        return ((np.asarray(left, dtype=object) == right) != (kind is ast.Eq)) * 1.0
    if kind in (ast.Gt, ast.GtE):
        left, right, kind = right, left, ast.Lt if kind is ast.Gt else ast.LtE
    gap, size = left - right, np.maximum(abs(left), abs(right))
    slack = ROUNDING * np.minimum(size, np.finfo(float).max)
    verdicts: dict[type, Any] = {
        ast.Lt: gap < -slack,
        ast.LtE: gap <= slack,
        ast.Eq: abs(gap) <= slack,
        ast.NotEq: ~(abs(gap) <= slack),
    }
    return np.where(verdicts[kind], 0.0, np.fmin(np.log1p(abs(gap)), 1000) + BARELY)

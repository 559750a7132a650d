"""A rule's text as a syntax tree, in which each column is one `ast.Name`."""

import ast
import itertools
import keyword
import re
from collections.abc import Collection, Iterator
from typing import Any

from sagrs.errors import InputError

MAX_LENGTH = 5000  # characters
HOW_TO_QUOTE = 'A name with spaces or signs is written x["heat (C)"]'
HOW_TO_JOIN = "join conditions with `and` or `or`"

_MISUSED_SIGNS: dict[type, str] = {
    ast.BitAnd: HOW_TO_JOIN,
    ast.BitOr: HOW_TO_JOIN,
    ast.BitXor: "write a power as x**2",
    ast.RShift: "write a tolerance as a + b == 1 +- 0.01",
}
_QUOTED = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""
_PLUS_MINUS = r"\+/?-|±"
_SIGNS = {"≤": "<=", "≥": ">=", "≠": "!=", "−": "-"}  # as pasted from a paper
_NAME = r"(?<![\w.])[^\W\d][\w.]*"
_WORD = r"(?!(?:and|or|not|in|is (?:not|None|True|False))\b)\w+"
_PHRASE = re.compile(rf"(?<![\w.])(?!\d)({_WORD})(?: {_WORD}(?!\.))*(?: \([^()]*\))?")
_RESERVED = ("and", "or", "not", "in", "None", "True", "False")


def parse(text: str, known: Collection[str]) -> ast.expr:
    """The tree of a rule on the `known` names, which need not be Python names."""
    if len(text) > MAX_LENGTH:
        raise InputError(f"a rule may have {MAX_LENGTH} characters, not {len(text)}")
    try:
        line = _as_python(" ".join(text.splitlines()).strip(), known)
        tree: ast.expr = _Normaliser(known).visit(ast.parse(line, mode="eval").body)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise InputError(
            f"the rule {text!r} cannot be read; write it like x * y <= 2, or x == 3. {HOW_TO_QUOTE}"
        ) from None
    for node in ast.walk(tree):
        if advice := _MISUSED_SIGNS.get(type(node)):
            raise InputError(f"the rule {text!r}: {advice}")
    return tree


def phrases(text: str, functions: Collection[str]) -> list[str]:
    """The names of several words in a rule, such as `value 1` and `heat (C)`."""
    found = _PHRASE.finditer(text)
    return [f[0] for f in found if " " in f[0] and not (f[1] in functions and "(" in f[0])]


def names_in(node: ast.AST) -> set[str]:
    """The names of values, and not those of functions."""
    called = {each.func for each in ast.walk(node) if isinstance(each, ast.Call)}
    return {e.id for e in ast.walk(node) if isinstance(e, ast.Name) and e not in called}


def constants_in(node: ast.AST, kind: type) -> set[Any]:
    """The values of one type that are written out."""
    values = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return {value for value in values if type(value) is kind}


def equations(node: ast.AST) -> list[ast.Compare]:
    """The exact equations that must hold, such as `a + b == 1`; not `a == true` or `a == 'ok'`."""
    match node:
        case ast.BoolOp(ast.And(), operands):
            return [each for operand in operands for each in equations(operand)]
        case ast.Compare(_, _, [ast.Constant(bool() | str()) | ast.Name("true" | "false")]):
            return []
        case ast.Compare(ast.Constant(str())):
            return []
        case ast.Compare(_, [ast.Eq()]):
            return [node]
    return []


def equated(equation: ast.Compare) -> Iterator[str]:
    """The names on an equation's sides, but not those inside a count such as `(a > 0)`."""
    nodes: list[ast.AST] = [equation.left, *equation.comparators]
    while nodes:
        if isinstance(node := nodes.pop(), ast.Name):
            yield node.id
        elif not isinstance(node, ast.Compare):
            nodes += ast.iter_child_nodes(node)


def compared_words(tree: ast.expr) -> dict[str, set[str]]:
    """The texts that each name is compared with, as in `a == 'ok'` or `a in ['ok', 'fair']`."""
    words: dict[str, set[str]] = {}
    for node in ast.walk(tree):
        if isinstance(node, ast.Compare):
            for sides in itertools.pairwise([node.left, *node.comparators]):
                for name, other in (sides, sides[::-1]):
                    is_literal = isinstance(other, ast.Constant | ast.List | ast.Tuple | ast.Set)
                    texts = constants_in(other, str)
                    if isinstance(name, ast.Name) and is_literal and texts:
                        words.setdefault(name.id, set()).update(texts)
    return words


def has_tolerance(tree: ast.expr) -> bool:
    """Whether a quantity is held in a band, which may be too thin to hit by chance."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(ast.BinOp(centre, ast.Sub()), [_, _], [_, ast.BinOp(same)]) if (
                same is centre
            ):
                return True
            case ast.Compare(ast.Call(ast.Name("abs"), [ast.BinOp()]), [ast.Lt() | ast.LtE()]):
                return True
    return False


def compared_with_zero(tree: ast.expr) -> set[str]:
    """The names that a rule may need to be exactly 0, as in `(a > 0) + ...` or `a == 0 or ...`."""
    names = set()
    for parent in ast.walk(tree):
        if isinstance(parent, ast.BinOp) or isinstance(getattr(parent, "op", 0), ast.Or):
            for node in ast.iter_child_nodes(parent):
                match node:
                    case ast.Compare(left, [_], [ast.Constant(limit)]) if limit == 0 or (
                        isinstance(parent, ast.BinOp) and not isinstance(limit, str)
                    ):
                        names |= names_in(left)
                    case ast.Compare(ast.Constant(0), [_], [right]):
                        names |= names_in(right)
    return names


def counts_without_brackets(tree: ast.expr) -> bool:
    """Whether it holds `a > 0 + b > 0`, which Python reads as one chain of comparisons."""
    for node in ast.walk(tree):
        match node:
            case ast.Compare(
                _,
                [first, second, *_],
                [
                    ast.BinOp(ast.Constant(limit), ast.Add()),
                    ast.Constant(same) | ast.BinOp(ast.Constant(same), ast.Add()),
                    _,
                    *_,
                ],
            ) if type(first) is type(second) and limit == same:
                return True
    return False


def _as_python(line: str, known: Collection[str]) -> str:
    """The rule in Python's syntax: a name such as `val-loss` is quoted, and a tolerance is `>>`."""
    names = sorted(
        (n for n in known if n in line and _needs_quotes(n, known)), key=len, reverse=True
    )
    patterns = [
        _QUOTED,
        _PLUS_MINUS,
        *(rf"(?<![\w.]){re.escape(name)}(?![\w.])" for name in names),
        *_SIGNS,
        _NAME,
    ]

    def translate(found: re.Match[str]) -> str:
        has_keyword = any(map(keyword.iskeyword, found[0].split("."))) and found[0][0] not in "'\""
        is_operator = found[0] in _RESERVED or (found[0] == "is" and "is" not in known)
        if found[0] in names or (has_keyword and not is_operator):
            return f"x[{found[0]!r}]"
        is_tolerance = re.fullmatch(_PLUS_MINUS, found[0]) and "==" in line[: found.start()]
        # >> binds more loosely than arithmetic.
        return ">>" if is_tolerance else _SIGNS.get(found[0], found[0])

    return re.sub("|".join(patterns), translate, line)


def _needs_quotes(name: str, known: Collection[str]) -> bool:
    is_arithmetic = all(word in known for word in re.findall(r"[^\W\d]\w*", name))  # "a-b", "2"
    return not all(map(str.isidentifier, name.split("."))) and not is_arithmetic


class _Normaliser(ast.NodeTransformer):
    """Makes one `ast.Name` of `blend.water`, `x["heat (C)"]` or `x[0]`, and spells out the rest."""

    def __init__(self, known: Collection[str]):
        self._known = known

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        owner = self.visit(node.value)
        return ast.Name(f"{owner.id}.{node.attr}") if isinstance(owner, ast.Name) else node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(ast.Attribute(items, "index"), [item], []):
                node = ast.Call(ast.Name("index"), [items, item], [])
        return self.generic_visit(node)

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        match node:
            case ast.Subscript(ast.Name("x"), ast.Constant(str() as name)):
                return ast.Name(name)
            case ast.Subscript(ast.Name("x"), ast.Constant(int() as i)) if "x" not in self._known:
                return ast.Name(f"x{i}")
        return self.generic_visit(node)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        """Reads `a is None` as `a == None`, and `a == b +- t` as `b - t <= a <= b + t`."""
        self.generic_visit(node)
        match node:
            case ast.Compare(a, [ast.Is() | ast.IsNot() as op], [ast.Constant()] as constant):
                return ast.Compare(a, [ast.Eq() if type(op) is ast.Is else ast.NotEq()], constant)
            case ast.Compare(a, [ast.Eq()], [ast.BinOp(b, ast.RShift(), t)]):
                low, high = ast.BinOp(b, ast.Sub(), t), ast.BinOp(b, ast.Add(), t)
                return ast.Compare(low, [ast.LtE(), ast.LtE()], [a, high])
        return node

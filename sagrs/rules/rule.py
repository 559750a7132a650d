"""One rule: its columns, its violation and its margins."""

from collections.abc import Callable, Collection
from typing import Any

import numpy as np

from sagrs.errors import InputError, unknown
from sagrs.rules import syntax
from sagrs.rules.evaluation import CALLS, CONSTANTS, Columns, Evaluator
from sagrs.rules.intervals import Boxes

NEEDS_TOLERANCE = (
    "real numbers are hardly ever exactly equal; give a tolerance, as in a + b == 1 +- 0.01"
)


class Rule:
    """A condition such as `x * y <= 2` or `loss != "l1" or depth < 5`.

    Its methods take an array for each column, and `absent` says where a column does not apply.

    Attributes:
        columns: the `known` names that it uses; or without `known`, all its names.
        equated: those in an exact equation of numbers.
        fractional: those in such an equation that has a number with a decimal point.
        words: the texts that each is compared with.
        counted: those that it may need to be exactly 0, as in `(a > 0) + (b > 0) <= 1`.
        has_tolerance: whether it holds a quantity in a band.
    """

    def __init__(self, text: str, known: Collection[str] | None = None):
        tree = syntax.parse(text, syntax.phrases(text, CALLS) if known is None else known)
        self.text, self._tree = text, tree
        names = syntax.names_in(tree)
        self._known = names - CONSTANTS.keys() if known is None else known
        self.columns = {name for name in names if name in self._known}
        self._unknown = names - self.columns - CONSTANTS.keys()
        self.equated, self.fractional = set[str](), set[str]()
        for equation in syntax.equations(tree):
            self.equated |= (own := self.columns.intersection(syntax.equated(equation)))
            if syntax.constants_in(equation, float):
                self.fractional |= own
        self.words = syntax.compared_words(tree)
        self.has_tolerance = syntax.has_tolerance(tree)
        self.counted = syntax.compared_with_zero(tree) & self.columns

    def check(self, options: Collection[Any], continuous: bool) -> None:
        """Refuse a misspelt option, a count that lacks its brackets, and an equation of reals."""
        if syntax.counts_without_brackets(self._tree):
            raise self._error("put each condition that is counted in brackets: (a > 0) + (b > 0)")
        if unquoted := self._unknown.intersection(options):
            raise self._error(f"write the option {min(unquoted)} in quotes, as {min(unquoted)!r}")
        if options and (words := syntax.constants_in(self._tree, str).difference(options)):
            raise self._error(unknown("option", min(words), map(str, options)))
        if continuous and self.equated:
            raise self._error(f"{NEEDS_TOLERANCE}, or use a Mixture for a sum")

    def violation(
        self, columns: Columns, absent: Columns | None = None, undecided: float = 0.0
    ) -> Any:
        """How badly each point breaks the rule: 0 where it holds, and more further off.

        `undecided` is the violation of a comparison with a side that does not apply.
        """
        return self._compute(self._evaluator(columns, absent).violation, undecided)

    def margins(self, columns: Columns, absent: Columns | None = None) -> list[Any]:
        """The rule as constraints for a solver: it holds where each is at most 0.

        A comparison gives the difference of its sides, which is as smooth as they are.
        """
        return list(self._compute(self._evaluator(columns, absent).margins))

    def may_hold(self, boxes: Boxes) -> Any:
        """False for a box only if the rule holds nowhere in it."""
        return self._compute(boxes.may_hold)

    def _evaluator(self, columns: Columns, absent: Columns | None) -> Evaluator:
        own = {name: absent[name] for name in self.columns if name in absent} if absent else {}
        return Evaluator(columns, own, self._known)

    def _error(self, reason: object) -> InputError:
        return InputError(f"the rule {self.text!r}: {reason}")

    def _compute(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """A function of the rule's tree. Any error names the rule."""
        try:
            with np.errstate(all="ignore"):
                return function(self._tree, *arguments)
        except InputError as error:
            reason = str(error)
        except (TypeError, ValueError):
            reason = "it computes with something that is not a number"
        except (RecursionError, OverflowError):
            reason = "it is too large"
        raise self._error(reason)

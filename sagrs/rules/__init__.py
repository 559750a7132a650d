"""Rules on variables or outputs. Their text is parsed into array operations, and never run.

`Rule` is the interface. `syntax` parses its text, `evaluation` computes it at points on `operands`,
and `intervals` bounds it over boxes.
"""

from sagrs.rules.operands import MIN_VIOLATION, Lists, as_operand, violation_of
from sagrs.rules.rule import NEEDS_TOLERANCE, Rule

__all__ = ["MIN_VIOLATION", "NEEDS_TOLERANCE", "Lists", "Rule", "as_operand", "violation_of"]

"""Rules on variables or outputs. Their text is parsed into array operations, and never run."""

from sagrs.rules.comparing import LEAST_VIOLATION, as_operand, violation_of
from sagrs.rules.lists import Lists
from sagrs.rules.rule import NEEDS_TOLERANCE, Rule

__all__ = ["LEAST_VIOLATION", "NEEDS_TOLERANCE", "Lists", "Rule", "as_operand", "violation_of"]

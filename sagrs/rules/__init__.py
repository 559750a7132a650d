"""Rules on variables or outputs. Their text is parsed into array operations, and never run."""

from sagrs.rules.comparing import BARELY, as_operand
from sagrs.rules.rule import Rule

__all__ = ["BARELY", "Rule", "as_operand"]

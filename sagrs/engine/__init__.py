"""From what is known to what to evaluate next."""

from sagrs.engine.engine import Engine
from sagrs.engine.evidence import Evidence, Exhausted, Suggestion

__all__ = ["Engine", "Evidence", "Exhausted", "Suggestion"]

"""All that a worker is sent for one evaluation."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from sagrs.evaluation.early_stopping import Cutoffs
from sagrs.outcome import LONGEST_VECTOR, InvalidResult, Outcome
from sagrs.outputs import Outputs
from sagrs.trial import Trial

NAN_STEPS = 3  # in a row, after which a curve has diverged


@dataclass(frozen=True)
class Job:
    """A trial, and the rule for stopping it early."""

    trial: Trial
    cutoffs: Cutoffs = field(default_factory=Cutoffs)


@dataclass(frozen=True)
class Goal:
    """The one objective whose curve is followed."""

    name: str
    sign: float  # -1 if higher is better

    @classmethod
    def of(cls, outputs: Outputs) -> "Goal | None":
        """The goal, or None for several objectives or residuals, which one curve cannot rank."""
        if outputs.residuals or len(outputs.objectives) > 1:
            return None
        return cls(outputs.scored[0], float(outputs.signs[0]))

    def early_end(self, curve: Sequence[float], cutoffs: Cutoffs) -> Outcome | None:
        """The outcome of a trial that should end at this point of its curve."""
        if len(curve) > LONGEST_VECTOR:
            raise InvalidResult(
                f"a trial may have {LONGEST_VECTOR:,} steps; give fewer, longer ones"
            )
        last = curve[-NAN_STEPS:]
        if not any(map(math.isfinite, last)) and any(map(math.isfinite, curve)):
            return Outcome(error=f"the value was {last[-1]} at step {len(curve)}", curve=curve)
        if not cutoffs.stop(curve, self.sign) or not math.isfinite(curve[-1]):
            return None
        return Outcome(curve=curve, stopped=True)

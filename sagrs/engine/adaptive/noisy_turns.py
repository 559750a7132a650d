"""Turns under noise. No descent is ever finished, so the leading one is put aside and resumed."""

from typing import Any

from sagrs.arrays import Indices
from sagrs.engine.adaptive.descent import Descent
from sagrs.engine.adaptive.noisy_descent import NoisyDescent, noisy_pool
from sagrs.engine.adaptive.turns import MOST_FITS, Adaptive, Progress
from sagrs.engine.evidence import Focus, Step

NOISY_SPARE = 14


class NoisyTurns(Adaptive):
    """The leader, a survey, one challenger; then whichever of the two descents is better."""

    descent_kind = NoisyDescent
    design_width = 0.8

    def move_on(self, step: Step) -> bool:
        challenged, leader = "leader" in step.state, _leading(step)
        if not super().move_on(step):
            return False
        step.state["leader"] = leader
        if challenged:
            self._resume_leader(step)
        return True

    def final_focus(self, step: Step, rows: Indices, best: int) -> Focus:
        if (leader := _leading(step)) is None:
            return super().final_focus(step, rows, best)
        descent = NoisyDescent(**leader)
        descent.absorb(step, step.evidence.since(step.stored(Progress, "progress").seen))
        return descent.focus(step, self.pool_size, MOST_FITS)

    def _design_size(self, variables: int) -> int:
        """A larger one: restarts are dear under noise, and every reading helps to average."""
        return super()._design_size(variables) + NOISY_SPARE

    def _absorb(self, step: Step, progress: Progress, rows: Indices, best: int) -> None:
        super()._absorb(step, progress, rows, best)
        if progress.survey_left <= 0 and "descent" not in step.state:  # it found no challenger
            self._resume_leader(step)

    def _has_stalled(self, step: Step, descent: Descent, best: int) -> bool:
        leader = _leading(step)
        return descent.has_stalled(step, (leader and leader["level"]) or 0)

    def _resume_leader(self, step: Step) -> None:
        step.state["descent"] = step.state.pop("leader")
        step.stored(NoisyDescent, "descent").resume(step)


class DriftingTurns(NoisyTurns):
    """Noise and change together: a second reading proves nothing, so results just age out."""

    def remembered(self, step: Step) -> int:
        return max(len(step.evidence.points) - (self.pool_size or noisy_pool(step.space.dim)), 0)

    def _has_stalled(self, step: Step, descent: Descent, best: int) -> bool:
        return False


def _leading(step: Step) -> dict[str, Any] | None:
    """The running descent or the one put aside: whichever predicts less at its centre."""
    stored = [step.state[key] for key in ("descent", "leader") if key in step.state]
    return min(stored, key=lambda each: (each["level"] is None, each["level"] or 0), default=None)

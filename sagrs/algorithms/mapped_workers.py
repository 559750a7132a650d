"""A toolbox's `map`, such as that of a process pool, as the workers of `minimize`."""

from collections.abc import Callable
from concurrent.futures import Executor, Future
from functools import partial
from typing import Any

from sagrs.algorithms.objective import ToolboxObjective
from sagrs.evaluation.function import describe_error
from sagrs.evaluation.pool import Workers
from sagrs.outcome import InvalidResult, Outcome, as_outcome

BATCH = 4  # for a `map` that does not show how many workers it has


class MappedWorkers(Workers):
    """Sends a whole batch through the toolbox's `map` at once."""

    def __init__(self, objective: ToolboxObjective, count: int) -> None:
        super().__init__(Executor(), count)  # never used: `wait` makes the calls
        self._objective = objective

    @classmethod
    def of(cls, objective: ToolboxObjective, options: dict[str, Any]) -> "MappedWorkers | None":
        """None if the toolbox has Python's own `map`, or the caller names an executor."""
        mapper = objective.breeder.toolbox.map
        mapper = getattr(mapper, "func", mapper)
        if mapper is map or options.get("executor") is not None:
            return None
        owner = getattr(mapper, "__self__", None)
        size = getattr(owner, "_processes", None) or getattr(owner, "_max_workers", None)
        return cls(objective, options.get("workers") or size or BATCH)

    def start(self, function: Callable[[Any], Any], item: Any) -> None:
        self.running[Future()] = item

    def wait(self) -> None:
        objective, toolbox = self._objective, self._objective.breeder.toolbox
        waiting = {future: job for future, job in self.running.items() if not future.done()}
        individuals = [objective.individual(job.trial.setting) for job in waiting.values()]
        answers = toolbox.map(partial(_attempt, toolbox.evaluate), individuals)
        for future, returned in zip(waiting, answers, strict=True):
            try:
                future.set_result(as_outcome(objective.outputs(returned)))
            except InvalidResult as error:
                future.set_exception(error)


def _attempt(evaluate: Callable[[Any], Any], individual: Any) -> Any:
    """What `evaluate` returns, or a failure: an exception would lose the rest of the batch."""
    try:
        return evaluate(individual)
    except Exception as error:
        return Outcome(error=describe_error(error))

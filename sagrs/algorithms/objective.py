"""A toolbox's `evaluate` as an objective for `minimize`."""

import numbers
from collections.abc import Sequence
from typing import Any

import numpy as np
from deap import tools

from sagrs.genomes.breeder import Breeder
from sagrs.outcome import InvalidResult, Outcome
from sagrs.outputs import MOST_OBJECTIVES, default_names
from sagrs.trial import Setting, Trial

VARIABLE, SUM = "individual", "weighted sum"


class ToolboxObjective:
    """Evaluates a setting's individual, and names the outputs.

    A worker is sent it without the rest of the toolbox, which may not pickle.

    Attributes:
        objectives: each searched output's direction, from the weights of the fitness.
    """

    def __init__(self, breeder: Breeder, weights: Sequence[float], halloffame: Any) -> None:
        self.breeder, self._codec, self._weights = breeder, breeder.codec, tuple(weights)
        self.__wrapped__ = breeder.toolbox.evaluate  # by which a study knows its problem
        count = len(weights)
        self._names = default_names(count)
        goals = dict(zip(self._names, weights, strict=True))
        if count > MOST_OBJECTIVES:  # they are cases, as for lexicase selection
            goals = {SUM: 1}
        elif _is_lexicographic(breeder.toolbox, halloffame):
            goals = dict(list(goals.items())[:1])
        self.objectives = {name: "max" if w > 0 else "min" for name, w in goals.items() if w}

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"breeder": None}

    def __call__(self, x: Setting) -> Any:
        return self.outputs(self.__wrapped__(self.individual(x)))

    def individual(self, x: Setting) -> Any:
        return self._codec.individual(x[VARIABLE])

    def outputs(self, returned: Any) -> Any:
        """What `evaluate` returned, by name. For one weight, a bare number will do."""
        if isinstance(returned, Outcome) or returned is None:
            return returned
        values = list(returned) if np.iterable(returned) else [returned]
        if len(values) != len(self._names) or not all(map(_is_number, values)):
            raise InvalidResult(
                f"toolbox.evaluate must return a tuple of one number for each of the weights "
                f"{self._weights}, not {returned!r:.80}"
            )
        named = {
            name: np.ravel(v).astype(float)[0] for name, v in zip(self._names, values, strict=True)
        }
        if len(named) > MOST_OBJECTIVES:
            named[SUM] = np.dot(self._weights, list(named.values()))
        return named

    def measured(self, trial: Trial) -> Any:
        """A copy of a complete trial's individual, with its fitness."""
        individual = self.breeder.clone(self.individual(trial.setting))
        individual.fitness.values = tuple(trial.outputs[name] for name in self._names)
        return individual


def _is_lexicographic(toolbox: Any, halloffame: Any) -> bool:
    """Whether the script's later weights only break ties, as they do in DEAP's plain selectors."""
    plain = tools.selTournament, tools.selDoubleTournament, tools.selBest, tools.selRoulette
    selector = getattr(getattr(toolbox, "select", None), "func", None)
    return selector in plain and not isinstance(halloffame, tools.ParetoFront)


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | np.bool_) or getattr(value, "size", None) == 1

"""A toolbox's `evaluate` as the objective of `minimize`, and its `map` as the workers."""

import io
import numbers
import pickle
from collections.abc import Callable, Sequence
from concurrent.futures import Executor, Future
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import cloudpickle  # type: ignore[import-untyped]
import numpy as np
from deap import base, creator, tools

from sagrs.errors import InputError
from sagrs.evaluation.function import describe_error
from sagrs.evaluation.pool import Workers
from sagrs.genomes.breeder import Breeder, registered
from sagrs.results.outcome import InvalidResult, Outcome, as_outcome
from sagrs.results.outputs import MAX_OBJECTIVES, default_names
from sagrs.results.trial import Setting, Trial
from sagrs.space.variables.individuals import Genome

VARIABLE, SUM = "individual", "weighted sum"
BATCH = 4  # for a `map` that does not show how many workers it has

_LEXICOGRAPHIC = tools.selTournament, tools.selDoubleTournament, tools.selBest, tools.selRoulette
_UNPICKLABLE = pickle.PicklingError, AttributeError, TypeError


class ToolboxObjective:
    """Evaluates a copy of a setting's individual, names the outputs, and reports any change to it.

    A worker is sent it without the rest of the toolbox, which may not pickle.

    Attributes:
        objectives: each searched output's direction, from the weights of the fitness.
        has_a_front: whether several of them are traded off.
    """

    def __init__(self, breeder: Breeder, weights: Sequence[float], halloffame: Any) -> None:
        self.breeder, self._codec, self._weights = breeder, breeder.codec, tuple(weights)
        self.__wrapped__ = breeder.toolbox.evaluate  # by which a study knows its problem
        self._names = default_names(len(weights))
        named = zip(self._names, weights, strict=True)
        self.objectives = {name: "max" if weight > 0 else "min" for name, weight in named if weight}
        self.has_a_front = False
        if len(weights) > MAX_OBJECTIVES:  # they are cases, as for lexicase selection
            self.objectives = {SUM: "max"}
        elif is_lexicographic(breeder.toolbox) and not isinstance(halloffame, tools.ParetoFront):
            later = list(self.objectives.items())[1:]
            self.objectives |= {name: f"then {direction}" for name, direction in later}
        else:
            self.has_a_front = len(self.objectives) > 1

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"breeder": None}

    def __call__(self, x: Setting) -> Outcome:
        genome = x[VARIABLE]
        # A worker has no breeder, and its genome is a copy already.
        individual = self.breeder.copy(genome) if self.breeder else self._codec.individual(genome)
        return self.evaluated(x, self.__wrapped__(individual), individual)

    def evaluated(self, x: Setting, returned: Any, individual: Any) -> Outcome:
        """The outcome of a call of `evaluate`, with the individual if the call has changed it."""
        outcome, before = self.outcome(returned), x[VARIABLE]
        individual.fitness = type(individual.fitness)()
        data = self._codec.write(individual)
        if data == before.data and None not in data.get("attributes", {}).values():
            return outcome
        data["evaluated"] = True
        if Genome(data) != before.bred:
            data["bred"] = before.bred.data
        return replace(outcome, x={VARIABLE: _EvaluatedGenome(data, individual)})

    def outcome(self, returned: Any) -> Outcome:
        """What `evaluate` returned, by name. For one weight, a bare number will do."""
        if isinstance(returned, Outcome) or returned is None:
            return returned or Outcome()
        values = list(returned) if np.iterable(returned) else [returned]
        if len(values) != len(self._names) or not all(map(_is_number, values)):
            raise InvalidResult(
                f"toolbox.evaluate must return a tuple of one number for each of the weights "
                f"{self._weights}, not {returned!r:.80}"
            )
        named = {
            name: np.ravel(v).astype(float)[0] for name, v in zip(self._names, values, strict=True)
        }
        if len(named) > MAX_OBJECTIVES:
            named[SUM] = np.dot(self._weights, list(named.values()))
        elif not self.has_a_front and np.isnan(list(named.values())).any():
            return Outcome(named, error="a value was nan")  # in DEAP it would win ties
        return Outcome(named)

    def measured(self, trial: Trial) -> Any:
        """A copy of a complete trial's individual, with its fitness."""
        individual = self.breeder.copy(trial.setting[VARIABLE])
        individual.fitness.values = tuple(trial.outputs[name] for name in self._names)
        return individual


class MappedWorkers(Workers):
    """Sends a whole batch through the toolbox's `map` at once."""

    def __init__(self, objective: ToolboxObjective, count: int) -> None:
        super().__init__(Executor(), count)  # never used: `wait` makes the calls
        self._objective = objective

    @classmethod
    def of(cls, objective: ToolboxObjective, options: dict[str, Any]) -> "MappedWorkers | None":
        """None if the toolbox has Python's own `map`, or the caller names an executor."""
        mapper = registered(objective.breeder.toolbox.map)
        if mapper is map or options.get("executor") is not None:
            return None
        owner = getattr(mapper, "__self__", None)
        size = getattr(owner, "_processes", None) or getattr(owner, "_max_workers", None)
        return cls(objective, options.get("workers") or size or BATCH)

    def start(self, function: Callable[[Any], Any], item: Any) -> None:
        self.running[Future()] = item

    def wait(self) -> None:
        objective, breeder = self._objective, self._objective.breeder
        waiting = {f: job.trial.setting for f, job in self.running.items() if not f.done()}
        individuals = [self._sendable(x[VARIABLE]) for x in waiting.values()]
        answers = breeder.toolbox.map(partial(_attempt, breeder.toolbox.evaluate), individuals)
        for (future, x), individual, answer in zip(
            waiting.items(), individuals, answers, strict=True
        ):
            if isinstance(answer, _Attempt):  # a `map` may instead score the batch by itself
                answer, after = answer.returned, answer.after.individual
                individual = individual if after is None else after
            try:
                future.set_result(as_outcome(objective.evaluated(x, answer, individual)))
            except InvalidResult as error:
                future.set_exception(error)

    def _sendable(self, genome: Genome) -> Any:
        """A copy for a pool, without any lambda or the like that `evaluate` left on a parent."""
        breeder = self._objective.breeder
        individual, original = breeder.copy(genome), breeder.first[0].individual
        for name, stored in genome.data.get("attributes", {}).items():
            if stored is None and getattr(original, name, None) is None:
                try:
                    pickle.dumps(getattr(individual, name, None))
                except _UNPICKLABLE:
                    delattr(individual, name)
        return individual


class _Attempt(NamedTuple):
    returned: Any
    after: Genome


def _attempt(evaluate: Callable[[Any], Any], individual: Any) -> _Attempt:
    """A call of `evaluate`. An exception becomes a failure, or it would lose the whole batch."""
    try:
        returned = evaluate(individual)
    except Exception as error:
        returned = Outcome(error=describe_error(error))
    return _Attempt(returned, _EvaluatedGenome({}, individual))


class _EvaluatedGenome(Genome):
    """A genome that may be sent back from a worker.

    Its `creator` classes go by name: unpickling one would replace the script's with a new class.
    """

    def __reduce__(self) -> tuple[Any, ...]:
        for pickler in _Pickler, _CloudPickler:  # the second takes lambdas too
            with suppress(*_UNPICKLABLE):
                pickler(stream := io.BytesIO()).dump(self.individual)
                return _received, (self.data, stream.getvalue())
        return Genome, (self.data,)


class _Pickler(pickle.Pickler):
    def persistent_id(self, thing: Any) -> str | None:
        return thing.__name__ if isinstance(thing, creator.MetaCreator) else None


class _CloudPickler(cloudpickle.Pickler):  # type: ignore[misc]
    persistent_id = _Pickler.persistent_id


class _Unpickler(pickle.Unpickler):
    def persistent_load(self, name: str) -> Any:
        return getattr(creator, name)


def _received(data: dict[str, Any], pickled: bytes) -> Genome:
    return Genome(data, _Unpickler(io.BytesIO(pickled)).load())


def is_lexicographic(toolbox: Any) -> bool:
    """Whether the script's later weights only break ties, as they do in DEAP's plain selectors."""
    return registered(getattr(toolbox, "select", None)) in _LEXICOGRAPHIC


def require_fitnesses(individuals: list[Any]) -> None:
    if not all(isinstance(getattr(one, "fitness", None), base.Fitness) for one in individuals):
        raise InputError("an individual has no fitness: make its class with deap.creator.create")


def _is_number(value: Any) -> bool:
    return isinstance(value, numbers.Real | np.bool_) or getattr(value, "size", None) == 1

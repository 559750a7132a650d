"""Held variables in the loop: their values, each held space's state, and values for a batch."""

import copy
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import TYPE_CHECKING, Any, TypeAlias

import numpy as np

from sagrs.errors import InputError
from sagrs.loop.engine_options import EngineOptions
from sagrs.results.observations import Observations
from sagrs.results.trial import Setting, Trial
from sagrs.space import Space
from sagrs.space.held import DIGITS, HeldSpace, by_variable
from sagrs.study.record import Record

if TYPE_CHECKING:
    from sagrs.engine.encoding import Genomes
    from sagrs.engine.step import Suggestion

State: TypeAlias = dict[str, Any]  # the engine's

MAX_STATES = 8  # held spaces whose searches go on where they were; the others start anew
COMPARED = 4  # values of what a batch shares, each of which takes a search for a batch
MAX_COMPARED = 16  # while none of them has room for the whole batch


def held_space(record: Record, given: Any, first: Mapping[str, Any] | None = None) -> Space:
    """The study's space with the `given` values held, and the uncontrolled at their latest.

    Before any trial, those have their `first` values, or else are not held.
    """
    space = record.space
    latest = {name: value for name in space.uncontrolled for value in _latest(record, name)}
    values = {**(first or {}), **latest, **({} if given is None else by_variable(space, given))}
    return HeldSpace(space, values) if values else space


def _latest(record: Record, name: str) -> list[Any]:
    """The value that a variable was last told or asked with, within its bounds: one, or none."""
    space, variable = record.space, record.space.variables[name]

    def has_value(trial: Trial) -> bool:
        values = space.by_name(trial.setting)
        return name in values and not np.isnan(variable.encode([values[name]])).any()

    def last(trials: list[Trial]) -> list[Trial]:
        return list(islice(filter(has_value, reversed(trials)), 1))

    asked = sorted(record.pending_in_order(), key=lambda trial: trial.time)
    if not (trials := last(record.current()) + last(asked)):
        return []
    values = [space.by_name(max(trials, key=lambda trial: trial.time).setting)[name]]
    if variable.offers(values)[0]:
        return values
    return list(variable.decode(variable.encode(values).clip(0, 1)).tolist())


def require_conditions(space: Space) -> None:
    """Refuse a space in which a search would choose an uncontrolled variable."""
    for name in space.uncontrolled:
        raise InputError(
            f"{name} is not controlled, and has no value yet. Give its present one: "
            f"--set {name}=VALUE or ask(given=...); for a run, --x0 {name}=VALUE or x0=..."
        )


def under_conditions(space: Space, settings: Sequence[Setting]) -> list[Setting | None]:
    """Settings at a space's uncontrolled values, or None for each that has other held values."""
    if isinstance(space, HeldSpace):
        return space.moved(settings, space.whole.uncontrolled)
    return list(settings)


def state_of(stored: State, space: Space) -> State:
    """The part of a study's stored state that belongs to the search in this space."""
    state: State = stored.get("held", {"": stored}).get(_key(space), {})
    return state


def with_state(stored: State, space: Space, state: State) -> State:
    """A study's stored state, in which the search in this space has a new one."""
    states = dict(stored.get("held", {"": stored} if stored else {}))
    states.pop(_key(space), None)
    states[_key(space)] = state
    return state if list(states) == [""] else {"held": dict(list(states.items())[-MAX_STATES:])}


def _key(space: Space) -> str:
    return space.label(DIGITS) if isinstance(space, HeldSpace) else ""


@dataclass(frozen=True)
class Batch:
    """Suggestions, with the space that was searched and the state that this left."""

    space: Space
    suggestions: list["Suggestion"]
    state: State

    @property
    def genomes(self) -> "Genomes":
        return np.stack([each.genome for each in self.suggestions])


@dataclass(frozen=True)
class Searcher:
    """What the searches for one ask have in common, in whichever held space they are."""

    options: EngineOptions
    record: Record
    observations: Observations
    stored: State
    rng: Callable[[], np.random.Generator]
    among: "Genomes | None"

    def batch(self, space: Space, count: int, state: State | None = None) -> Batch:
        """Up to `count` suggestions. Raises Exhausted if there are none."""
        state = state_of(self.stored, space) if state is None else state
        among = None if self.among is None else self.among[space.contains(self.among)]
        engine = self.options.engine(space, self.record.outputs)
        return Batch(
            space, engine.suggest(self.observations, state, count, self.rng(), among), state
        )

    def sharing(self, space: Space, count: int, columns: Sequence[str]) -> Batch:
        """Of some batches that each have one value of `columns`, the one that gains the most."""
        from sagrs.engine.engine import MIN_FOR_GAINS
        from sagrs.engine.step import Exhausted

        free = self._tentative(space, min(count, COMPARED))
        if not free.suggestions:
            return free
        enough = COMPARED if len(self.observations) >= MIN_FOR_GAINS else 1
        batches, sizes = [], []
        for held in islice(self._held_spaces(free, columns), MAX_COMPARED):
            sizes.append(held.size or count)
            with suppress(Exhausted):
                batches.append(self._tentative(held, count))
            if len(batches) >= enough and any(len(b.suggestions) == count for b in batches):
                break
        most = max((len(batch.suggestions) for batch in batches), default=0)
        if most < count and max(sizes) < count:
            few = f"are only {max(sizes)} different settings"
            raise InputError(
                f"with the same {', '.join(columns)}, there "
                f"{few if max(sizes) > 1 else 'is only one setting'}, not {count}. "
                "Ask for fewer, or let more variables differ"
            )
        if not most:
            return Batch(space, [], state_of(self.stored, space))
        batches = [batch for batch in batches if len(batch.suggestions) == most]
        engine = self.options.engine(space, self.record.outputs)
        gains = engine.gains(self.observations, [batch.genomes for batch in batches], self.rng())
        return batches[int(gains.argmax())]

    def _tentative(self, space: Space, count: int) -> Batch:
        """A batch that leaves the stored state as it is."""
        return self.batch(space, count, copy.deepcopy(state_of(self.stored, space)))

    def _held_spaces(self, free: Batch, columns: Sequence[str]) -> Iterator[HeldSpace]:
        """One for each value of the columns: in the best result, a free batch, and at random."""
        space, observations, rng = free.space, self.observations, self.rng()
        leader = space.snap(observations.genomes[observations.rank(observations.since(0))[:1]])
        drawn = space.sample(4 * MAX_COMPARED, rng) if self.among is None else self.among
        genomes = np.vstack([leader[space.allows(leader)], free.genomes, drawn])
        seen: list[Mapping[str, Any]] = []
        for x in map(space.decode, genomes):
            cells = self.record.space.flatten(x)
            if (shared := {column: cells[column] for column in columns}) not in seen:
                seen.append(shared)
                yield HeldSpace.sharing(space, x, columns)

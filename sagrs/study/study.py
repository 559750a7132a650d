"""A study in memory: the problem, its trials and the state of the search."""

import threading
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any

from sagrs.errors import StudyError
from sagrs.space import Choice, Real, Space, Variable
from sagrs.study.record import Record
from sagrs.trial import Trial

RELEASED = ""  # the claim on a trial that its run gave back


@dataclass
class Search:
    """All that decides the next suggestion, apart from the trials."""

    seed: int
    options: dict[str, Any]  # the engine's, as plain data
    state: dict[str, Any] = field(default_factory=dict)


class Study:
    """Read inside `reading()`, and change inside `writing()`. StoredStudy adds the file."""

    name = "the study"
    record: Record
    search: Search
    problem: str | None = None
    missing_rules: Iterable[str] = ()

    def __init__(self) -> None:
        self._lock = threading.RLock()

    @property
    def defined(self) -> bool:
        return hasattr(self, "record")

    def reading(self) -> AbstractContextManager[object]:
        return self._lock

    def writing(self) -> AbstractContextManager[object]:
        return self._lock

    def define(self, space: Space, maximize: bool | None, problem: str | None) -> None:
        """Say what a new study is about, or give an old one new bounds, options or rules."""
        if self.defined:
            self.check_same_problem(space, maximize, problem)
            self.record.move_to(space)
            self.search.state = {}
        else:
            self.record, self.problem = Record(space, bool(maximize)), problem

    def check_same_problem(self, space: Space, maximize: bool | None, problem: str | None) -> None:
        old, new = _outline(self.record.space), _outline(space)
        if problem and self.problem and problem != self.problem:
            difference = f"it is about {self.problem!r}, not {problem!r}"
        elif maximize is not None and maximize != self.record.maximize:
            difference = f"it {'maximises' if self.record.maximize else 'minimises'} its value"
        elif old.keys() != new.keys() or space.named != self.record.space.named:
            difference = f"its variables are {', '.join(old)}, not {', '.join(new)}"
        elif changed := [name for name in old if old[name] != new[name]]:
            difference = f"its {changed[0]!r} is {old[changed[0]]}, not {new[changed[0]]}"
        else:
            return
        raise StudyError(f"{self.name} holds another problem: {difference}. Name a new study.")

    def save(self, trials: Iterable[Trial], search: Search | None = None) -> None:
        for trial in trials:
            self.record.put(trial)
        if search:
            self.search = search

    def claim(self) -> str:
        """What marks a trial as being evaluated by this run."""
        return "this run"

    def abandoned(self, trial: Trial) -> bool:
        return trial.claim == RELEASED

    def close(self) -> None:
        """Give up every claim."""


def _outline(space: Space) -> dict[str, str]:
    return {name: _family(variable) for name, variable in space.variables.items()}


def _family(variable: Variable) -> str:
    """What a variable must remain for earlier results to make sense."""
    if isinstance(variable, Real | Choice):
        return "a range" if isinstance(variable, Real) else "a choice"
    return f"{type(variable).__name__}({', '.join(sorted(variable.part_names))})"

"""Where a study is kept: its problem, its trials and the state of its search."""

import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from pathlib import Path

from sagrs.errors import StudyError
from sagrs.space import Choice, Real, Space, Variable
from sagrs.study.record import Record
from sagrs.study.search import Search
from sagrs.trial import Trial

RELEASED = ""  # the claim on a trial that its run gave back


class Store:
    """A study in memory. Read it inside `reading()`, and change it inside `writing()`."""

    name = "the study"
    path: Path | None = None
    record: Record
    problem: str | None = None
    missing_rules: Sequence[str] = ()  # functions that the study names and this process lacks

    def __init__(self) -> None:
        self._lock = threading.RLock()

    @property
    def defined(self) -> bool:
        return hasattr(self, "record")

    def reading(self) -> AbstractContextManager[object]:
        return self._lock

    def writing(self) -> AbstractContextManager[object]:
        return self._lock

    def create(self, space: Space, maximize: bool, problem: str | None, search: Search) -> None:
        self.record, self.problem, self._search = Record(space, maximize), problem, search

    def redefine(self, space: Space, problem: str | None = None) -> None:
        """Take new bounds, options or rules."""
        self.record.move_to(space)
        self.restart_search()

    def check_same_problem(
        self, space: Space, maximize: bool | None = None, problem: str | None = None
    ) -> None:
        old, new = _outline(self.record.space), _outline(space)
        remedy = "Name a new study."
        if maximize is not None and maximize != self.record.maximize:
            difference = f"it {'maximises' if self.record.maximize else 'minimises'} its value"
        elif old.keys() != new.keys():
            difference = f"its variables are {', '.join(old)}, not {', '.join(new)}"
        elif space.named != self.record.space.named:
            difference = f"its settings are {'arrays' if space.named else 'dicts'}"
        elif changed := [name for name in old if old[name] != new[name]]:
            difference = f"its {changed[0]!r} is {old[changed[0]]}, not {new[changed[0]]}"
        elif problem and self.problem and problem != self.problem:
            difference = f"it is about {self.problem!r}, not {problem!r}"
            remedy += " If the problem is the same, pass --same-problem (problem=None in Python)."
        else:
            return
        raise StudyError(f"{self.name} holds another problem: {difference}. {remedy}")

    def save(self, trials: Iterable[Trial]) -> None:
        for trial in trials:
            self.record.put(trial)

    def search(self) -> Search:
        return self._search

    def save_search(self, search: Search) -> None:
        self._search = search

    def restart_search(self) -> None:
        """Drop what the engine concluded, because what it rested on has changed."""
        self.save_search(replace(self.search(), state={}))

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

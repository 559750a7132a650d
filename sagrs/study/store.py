"""Where a study is kept: its problem, its trials and the state of its search."""

import logging
import secrets
import threading
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sagrs.results.trial import Trial, trial_numbers
from sagrs.study.problem import Problem, Statement
from sagrs.study.record import Record

logger = logging.getLogger(__name__)

RELEASED = ""  # the claim on a trial that its run gave back


@dataclass(frozen=True)
class Search:
    """The seed, and the engine's options and state. With the trials, they decide what is next."""

    seed: int
    options: dict[str, Any]  # the engine's, as plain data
    state: dict[str, Any] = field(default_factory=dict)  # the engine changes it in place

    def continuing(self, earlier: "Search") -> "Search":
        """This search with the state of an earlier one, unless their options differ."""
        if earlier.options is self.options:
            return earlier
        same = {**earlier.options, "budget": None} == {**self.options, "budget": None}
        return Search(self.seed, self.options, earlier.state if same else {})


class Store:
    """A study in memory. Read it inside `reading()`, and change it inside `writing()`."""

    name = "the study"
    path: Path | None = None
    identity: str  # random, so that it tells a study from another that took its file's name
    problem: Problem
    record: Record

    def __init__(self) -> None:
        self._lock = threading.RLock()

    @property
    def defined(self) -> bool:
        """Whether it holds a study yet."""
        return hasattr(self, "record")

    def reading(self) -> AbstractContextManager[object]:
        return self._lock

    def writing(self) -> AbstractContextManager[object]:
        return self._lock

    def create(self, problem: Problem, search: Search) -> None:
        self.identity, self.problem, self._search = new_identity(), problem, search
        self.record = Record(problem.space, problem.outputs)

    def revise(self, statement: Statement) -> None:
        """Take other bounds, options, rules or roles, or a new version of the objective."""
        stored, record = self.problem, self.record
        problem = statement.resume(stored, record, self.name)
        before, after = stored.described_space(), problem.described_space()
        if before != after:
            rules = [each["rules"] + each["functions"] for each in (before, after)]
            self._announce(f"The space of {self.name} has changed", *rules)
        if str(goal := problem.outputs) != str(stored.outputs):  # a limit on cost is no goal
            limits = stored.outputs.constraints, goal.constraints
            self._announce(f"The goal of {self.name} is now to {goal}", *limits)
            results = [t for t in record.in_order() if t.state == "complete" and not t.outdated]
            for name in sorted(goal.required(record.space.columns)):
                if lack := [
                    t.number for t in results if not goal.is_measured(name, t.outputs.get(name))
                ]:
                    message = "Until %r is told for %s, none of them can be the best."
                    logger.warning(message, name, trial_numbers(lack))
        stated = (statement.space or problem.space).rules
        if kept := [r for r in problem.space.rules if isinstance(r, str) and r not in stated]:
            message = "The study's rules stay in force: %s. To drop them, pass --no-rules."
            logger.info(message, "; ".join(kept))
        self.define(problem)

    def _announce(self, change: str, before: Sequence[str], after: Sequence[str]) -> None:
        """Log a change to the problem and the conditions that it drops. The search restarts."""
        dropped = "; ".join(condition for condition in before if condition not in after)
        ending = dropped and f" No longer in force: {dropped}."
        logger.warning("%s. Its results are kept.%s", change, ending)
        self.restart_search()

    def accept_fingerprint(self, before: str, after: str) -> None:
        """Know the objective also by the fingerprint that a run has left it with."""
        if before in (known := (self.problem.fingerprint or "").split()):
            self.define(replace(self.problem, fingerprint=f"{known[0]} {after}"))

    def define(self, problem: Problem) -> None:
        """Put a problem in force."""
        self.problem = problem
        self.record.redefine(problem.space, problem.outputs)

    def save(self, trials: Iterable[Trial]) -> None:
        """Add trials, or new versions of them."""
        self.record.put(trials)

    def search(self) -> Search:
        return self._search

    def save_search(self, search: Search) -> None:
        self._search = search

    def restart_search(self) -> None:
        """Drop the engine's state, since the results or the space behind it have changed."""
        self.save_search(replace(self.search(), state={}))

    def in_memory(self, search: Search) -> "Store":
        """All that this process knows of the study, in a store that needs no file."""
        store = Store()
        store.create(self.problem, search)
        store.identity, store.record = self.identity, self.record
        return store

    def claim(self) -> str:
        """The token that marks a trial as being evaluated by this run."""
        return "this run"

    def abandoned(self, trial: Trial) -> bool:
        """Whether a pending trial was released, or belongs to a run that has ended."""
        return trial.claim == RELEASED

    def attempts(self, number: int) -> int:
        """How many runs in a row have claimed a trial, and neither told nor released it."""
        return 1

    def close(self) -> None:
        """Give up every claim."""


def new_identity() -> str:
    return secrets.token_hex(8)

"""The one ask/tell loop, over a study and an engine."""

import logging
import math
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sagrs.arrays import Seed
from sagrs.errors import InputError, StudyError, require_count
from sagrs.loop import edits, holding
from sagrs.loop.allowance import Allowance
from sagrs.loop.engine_options import EngineOptions, option_names, require_known, whole_seed
from sagrs.loop.settings import Starts, candidates
from sagrs.results.trial import CHECK, Setting, Trial
from sagrs.space import Space
from sagrs.space.held import HeldSpace, columns_of
from sagrs.space.region import AnyRule, as_rules
from sagrs.study.file import FileStore, rescue_to_file
from sagrs.study.problem import Statement
from sagrs.study.store import RELEASED, Search, Store
from sagrs.study.study import Study

if TYPE_CHECKING:
    from sagrs.loop.prediction import Prediction, Predictors
    from sagrs.loop.result import Result

logger = logging.getLogger(__name__)


class Optimizer(Study):
    """Suggests settings, and learns from their results in whatever order they come.

    Args:
        space: a Space, or anything that Space takes. None opens `study` as it stands.
        seed: makes the suggestions repeatable. By default one is drawn, and kept as `seed`.
        budget: `ask` gives no more once this many trials are evaluated or pending.
        max_time: nor once this many seconds have passed since the first `ask`.
        cost, max_cost: nor once this output adds up to so much, over the whole study. Under either
            limit, cheap settings are preferred, and none is offered that would exceed it.
        maximize: whether higher values are better. The default is False.
        objectives: {"yield": "max", "cost": "min"} for named outputs, or ["min", "min"].
            A number is a target to come near: {"pH": 7.2}.
        constraints: rules on the outputs, such as "impurity <= 0.05" or "flow == 3 +- 0.01".
        residuals: True, or an output's name: minimise half the sum of squares of that vector.
        x0: a setting, or a list of them, to try first. Text such as "rate=1,depth=2" will do.
        related: studies, results or tables of similar problems. They are only read, and their
            best settings are tried next.
        rules: conditions between variables, besides the space's own.
        study: a file that keeps every trial. One that exists is resumed, and supplies the seed,
            roles, rules and options that are left out here.
        problem: a name for the objective. A study that has another name is refused.
        fingerprint: a digest of the objective's code and data. If the study has another, the first
            `ask` repeats the best setting. If its result differs, the earlier ones are outdated.
        same_problem: resume although the name differs, or a role is for an output never told.
        options: the engine's: preset, surrogate, policy, crossover, toolbox, noisy, changing
            and the preset's settings.
    """

    def __init__(
        self,
        space: Any,
        *,
        seed: Seed = None,
        budget: int | None = None,
        max_time: float | None = None,
        cost: str | None = None,
        max_cost: float | None = None,
        maximize: bool | None = None,
        objectives: Any = None,
        constraints: str | Iterable[str] | None = None,
        residuals: bool | str | None = None,
        x0: Any = None,
        related: Any = None,
        rules: AnyRule | Iterable[AnyRule] | None = None,
        study: str | PathLike[str] | Store | None = None,
        problem: str | None = None,
        fingerprint: str | None = None,
        same_problem: bool = False,
        **options: Any,
    ):
        require_count(budget=budget)
        self._allowance = Allowance(max_time)
        given = options | {"maximize": maximize}
        for flag in ("maximize", "noisy", "changing"):
            if given.get(flag) not in (None, True, False):
                raise InputError(f"{flag} must be True or False, not {given[flag]!r}")
        rules = None if rules is None else as_rules(rules)
        space = None if space is None and study is not None else Space(space, rules or ())
        if np.iterable(constraints) and not isinstance(constraints, str | dict):
            constraints = list(constraints)  # it may be read twice
        roles = objectives, constraints, residuals, maximize
        identity = problem, fingerprint, bool(same_problem)
        statement = Statement(space, rules, *roles, *identity, cost, max_cost)
        store = Store() if study is None else study
        store = store if isinstance(store, Store) else FileStore(store, space)
        super().__init__(store)
        if space is None and not store.defined:
            raise StudyError(f"there is no study at {study}")
        if space is None and rules is not None:
            raise StudyError("rules need a space")
        stored = {}
        if store.defined:
            with store.reading():
                intended = statement.resume(store.problem, store.record, store.name)
                search = store.search()
            seed, stored = search.seed if seed is None else seed, search.options
        else:
            intended = statement.begin()
        self.seed, self.budget = whole_seed(seed), budget
        self.exhausted: str | None = None  # why the last `ask` gave nothing, if none will give more
        self._options = EngineOptions(self.seed, stored, options | {"budget": budget})
        self._starts = Starts(intended.space, x0)
        if related is not None:
            from sagrs.loop.related import related_starts

            self._starts.add(related_starts(related, intended.space, intended.outputs, self.seed))
        self._first_path = store.path
        if space is not None or intended != store.problem:
            # A bad option is refused before the study changes.
            require_known(options, option_names(Optimizer))
            self._options.engine(intended.space, intended.outputs)
            best = self.result().best if store.defined and statement.edits(store.problem) else None
            with store.writing():
                if store.defined:
                    store.save_search(self._options.search.continuing(store.search()))
                    if statement.edits(store.problem):
                        edits.queue_check(store, best, intended.space)
                    store.revise(statement)
                else:
                    store.create(intended, self._options.search)

    def __repr__(self) -> str:
        record = self._record
        return f"<Optimizer: {len(record.trials)} trials, {len(record.pending)} pending>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def ask(
        self,
        n: int = 1,
        among: Iterable[Setting] | None = None,
        *,
        given: Mapping[str, Any] | None = None,
        same: str | Iterable[str] = (),
        claim: bool = False,
    ) -> list[Trial]:
        """Up to `n` trials to evaluate. Those that are back in the queue come first, alone.

        Args:
            among: the settings to choose from.
            given: values that some variables have in all of these trials. An uncontrolled variable
                that is left out has its latest value.
            same: variables that have one value in all of these trials, which the search chooses.
            claim: this process evaluates them, so that they are offered again if it dies.
                Unclaimed trials wait for their results for ever.
        """
        require_count(n=n)
        store, self.exhausted = self._store, None
        with store.writing():
            self._options.require_code(store)
            space = holding.held_space(store.record, given, self._starts.conditions)
            holding.require_conditions(space)
            shared = columns_of(space, same or ())
            n, holder = self._within_budget(n), store.claim() if claim else None
            if reached := self._allowance.reached(store.record):
                n, self.exhausted = 0, reached
            if self.budget is not None and store.record.nfev >= self.budget:
                self.exhausted = f"the budget of {self.budget} is spent"
            if (queue := self._queue(space)) and shared:
                queue = self._queue(HeldSpace.sharing(space, queue[0].setting, shared))
            trials = queue[:n]
            if n and not trials:
                suggested = self._suggest(space, n, shared, among)
                trials = self._allowance.affordable(store.record, suggested)
                if suggested and not trials and not store.record.pending:
                    self.exhausted = self._allowance.too_little(store.record)
            trials = [replace(trial, claim=holder, time=time.time()) for trial in trials]
            store.save(trials)
        return list(map(self._saved, trials))

    def repeat(self, trial: Trial | int, *, claim: bool = False) -> Trial | None:
        """A new pending trial at the same setting, or None if the limits leave no room for it."""
        store = self._store
        with store.writing():
            record, setting = store.record, self._current(trial).setting
            if self.budget is not None and record.nfev + len(record.pending) >= self.budget:
                return None
            if self._allowance.reached(record):
                return None
            holder = store.claim() if claim else None
            store.save([again := Trial(record.last + 1, setting, origin="replicate", claim=holder)])
        return again

    def release(self, trials: Iterable[Trial | int]) -> None:
        """Give pending trials back, so that the next `ask` offers them first."""
        with self._store.writing():
            pending = [t for t in map(self._current, trials) if t.state == "pending"]
            self._store.save([replace(t, claim=RELEASED, time=time.time()) for t in pending])

    def close(self) -> None:
        """Let other runs take over the trials that this one has claimed. It can still be used."""
        self._store.close()

    def rescue(self, in_memory: bool = False) -> Path | None:
        """Copy the study to a new file and go on there, once its own is lost or the disk is full.

        Returns the new file. With `in_memory`, or if no file can be written, the study goes on in
        memory, and this returns None.
        """
        self.close()
        self._store = self._store.in_memory(Search(self.seed, self._options.search.options))
        if self._first_path and not in_memory:
            self._store = rescue_to_file(self._store, self._first_path)
        return self.path

    def change_space(self, space: Any, rules: AnyRule | Iterable[AnyRule] | None = None) -> None:
        """Go on with other bounds, options or rules. Rules that are left out stay in force."""
        rules = None if rules is None else as_rules(rules)
        space = Space(space, rules or ())
        with self._store.writing():
            self._store.revise(Statement(space, rules))
        self._starts, self.exhausted = Starts(space, None), None

    def predict(self, x: Any, output: str | None = None, surrogate: Any = None) -> "Prediction":
        """A prediction from a model of all the results: `.mean`, and `.std` of a new reading.

        Args:
            x: a setting or trial, which gives numbers; or a list or DataFrame, which gives arrays.
            output: by default the first objective. "name[3]" is one element of a vector.
            surrogate: the model, if not the default.
        """
        return self._predictors.predict(self._record, x, output, surrogate)

    def result(
        self, message: str | None = None, *, given: Mapping[str, Any] | None = None
    ) -> "Result":
        """The best setting so far, with the history.

        Args:
            message: why the run stopped.
            given: the conditions that the answer is for, as in `ask`.
        """
        with self._store.reading():
            search = self._store.search()
        return self._summary(search, message or self.exhausted, given)

    @property
    def noisy(self) -> bool:
        """Whether noise is declared, so that `result` goes by the model and not the readings."""
        return self._options.noisy

    @property
    def spent(self) -> float | None:
        """What the evaluated trials have cost, if the study has a `max_cost`."""
        with self._store.reading():
            return self._store.record.spent if self.outputs.cost else None

    @property
    def check_due(self) -> bool:
        """Whether the next `ask` repeats the best setting, since the objective was edited."""
        checks = filter(self._store.abandoned, edits.pending_checks(self._store))
        return any(map(self._store.record.contains, checks)) and self._within_budget(1) > 0

    def accept_fingerprint(self, before: str, after: str) -> None:
        """Take it for no edit that the objective's own calls changed its fingerprint."""
        with self._store.writing():
            self._store.accept_fingerprint(before, after)

    def curves(self) -> list[Trial]:
        """The trials whose curves a new trial's can be compared with, in the order of telling."""
        with self._store.reading():
            return self._store.record.with_curves()

    @cached_property
    def _predictors(self) -> "Predictors":
        from sagrs.loop.prediction import Predictors

        return Predictors(self.noisy)

    def _summary(self, stored: Search, message: str | None = None, given: Any = None) -> "Result":
        from sagrs.loop.summary import summarise

        return summarise(self._store, self._options, stored, message, given, self._predictors)

    def _save(self, trials: Sequence[Trial]) -> None:
        """Save trials, and judge the check of an edit among them, however it was told."""
        store, notice = self._store, None
        trials = [self._allowance.timed(store.record, trial) for trial in trials]
        if any(trial.finished and trial.origin == CHECK for trial in trials):
            varies = self.noisy or store.record.space.uncontrolled
            noisy = varies or self._summary(store.search()).noise
            predict = partial(self._predictors.predict, store.record) if noisy else None
            trials, notice = edits.judged(store, trials, predict)
        super()._save(trials)
        if notice:
            store.restart_search()
            logger.warning(notice)

    def _within_budget(self, count: int) -> int:
        """How many of `count` trials the budget has room for, beside those under way."""
        if self.budget is None:
            return count
        record = self._store.record
        under_way = sum(not self._store.abandoned(trial) for trial in record.pending.values())
        return max(min(count, self.budget - record.nfev - under_way), 0)

    def _queue(self, space: Space) -> list[Trial]:
        """The pending trials that nobody is evaluating; or if one checks an edit, that alone.

        Those with other held values than `space` has go on waiting.
        """
        store, queue = self._store, []
        for trial in filter(store.abandoned, store.record.pending_in_order()):
            if not store.record.contains(trial):
                store.save([trial.without_result("retracted", "it lies outside the new space")])
            elif trial.origin == CHECK:
                return [trial]
            else:
                queue.append(trial)
        settings = holding.under_conditions(space, [trial.setting for trial in queue])
        return [
            replace(t, setting=x) for t, x in zip(queue, settings, strict=True) if x is not None
        ]

    def _suggest(self, space: Space, count: int, shared: list[str], among: Any) -> list[Trial]:
        """New trials in a space that may be held, which agree in the `shared` columns."""
        from sagrs.engine.step import Exhausted, Unaffordable

        store, record = self._store, self._store.record
        trials = self._starts.untried(record, space, count) if among is None else []
        if trials and shared:
            around = HeldSpace.sharing(space, trials[0].setting, shared)
            if (around.size or count) >= count:  # the first start's values leave room for the batch
                space, shared = around, []
            trials = [] if shared else self._starts.untried(record, space, count)
        if not (count := count - len(trials)):
            return trials
        search = self._options.search.continuing(store.search())
        try:
            if not space.dim:
                raise Exhausted("the space is used up")
            observations = record.matrix.observations([*record.pending_in_order(), *trials])
            room = (self.budget or math.inf) - record.nfev
            searcher = holding.Searcher(
                self._options,
                record,
                self._allowance.limiting(observations, record, room),
                search.state,
                partial(np.random.default_rng, [search.seed, record.last]),
                None if among is None else candidates(space, among),
            )
            batch = (
                searcher.sharing(space, count, shared) if shared else searcher.batch(space, count)
            )
        except Unaffordable:  # which pending trials may yet change
            is_final = not (trials or record.pending)
            self.exhausted = self._allowance.too_little(record) if is_final else None
            return trials
        except Exhausted as reason:
            held = f" with {space}" if isinstance(space, HeldSpace) else ""
            self.exhausted = None if trials else f"{reason}{held}"
            return trials
        state = holding.with_state(search.state, batch.space, batch.state)
        store.save_search(replace(search, state=state))
        for number, suggestion in enumerate(batch.suggestions, record.last + 1 + len(trials)):
            x, origin = batch.space.decode(suggestion.genome), suggestion.origin
            predictions = record.outputs.signed(suggestion.predicted)
            trials.append(Trial(number, x, predictions=predictions, origin=origin))
        return trials


def load_study(path: str | PathLike[str], **options: Any) -> Optimizer:
    """Open a study with the space, seed and options that it was last run with.

    `options` are those of `Optimizer`, and replace the stored ones.
    """
    return Optimizer(None, study=path, **options)

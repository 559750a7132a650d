"""The one ask/tell loop, over a study and an engine."""

import time
from collections.abc import Iterable
from dataclasses import replace
from numbers import Number
from os import PathLike
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sagrs.arrays import Array, Seed
from sagrs.errors import InputError, PluginError, StudyError
from sagrs.plugins.registry import TRAITS
from sagrs.space import Space
from sagrs.space.space import AnyRule
from sagrs.space.text import read_setting
from sagrs.study.file import FileStore
from sagrs.study.logbook import Logbook
from sagrs.study.search import Search, merged_options, plain_options, whole_seed
from sagrs.study.store import RELEASED, Store
from sagrs.trial import Setting, Trial

if TYPE_CHECKING:
    from sagrs.engine import Engine
    from sagrs.loop.result import Result


class Optimizer(Logbook):
    """Suggests settings, and learns from their results in whatever order they come.

    Args:
        space: a Space, or anything that Space takes. None opens `study` as it stands.
        budget: `ask` gives no more once this many trials are evaluated or pending.
        maximize: whether higher values are better. The default is False.
        x0: a setting, or a list of them, to try first. Text such as "rate=1,depth=2" will do.
        rules: conditions between variables, besides the space's own.
        study: a file that keeps every trial. One that exists is resumed, and supplies the seed
            and the options that are left out here.
        problem: a name for the objective. A study that has another name is refused.
        options: the engine's: preset, surrogate, policy, crossover, toolbox, noisy, changing
            and the preset's settings.
    """

    def __init__(
        self,
        space: Any,
        *,
        seed: Seed = None,
        budget: int | None = None,
        maximize: bool | None = None,
        x0: Any = None,
        rules: AnyRule | Iterable[AnyRule] = (),
        study: str | PathLike[str] | None = None,
        problem: str | None = None,
        **options: Any,
    ):
        require_count(budget=budget)
        for name, flag in (options | {"maximize": maximize}).items():
            if name in TRAITS and flag not in (None, True, False):
                raise InputError(f"{name} must be True or False, not {flag!r}")
        space = None if space is None and study is not None else Space(space, rules)
        super().__init__(store := Store() if study is None else FileStore(study, space))
        stored = {}
        if store.defined:
            with store.reading():
                store.check_same_problem(space or store.record.space, maximize, problem)
                search = store.search()
            seed, stored = search.seed if seed is None else seed, search.options
        if space is None and (rules or not store.defined):
            raise StudyError("rules need a space" if rules else f"there is no study at {study}")
        self.seed, self.budget = whole_seed(seed), budget
        self.exhausted: str | None = None  # why the last ask could give nothing, if none ever can
        self._options = merged_options(stored, options | {"budget": budget})
        self._search = Search(self.seed, plain_options(self._options))
        self._starts = _starts(space or store.record.space, x0)
        self._engine: tuple[Space, Engine] | None = None
        if space is not None:
            self._engine_for(space)  # so that a bad option is refused before a file is made
            with store.writing():
                if store.defined:
                    store.check_same_problem(space, maximize, problem)
                    store.save_search(self._search.continuing(store.search()))
                    store.redefine(space, problem)
                else:
                    store.create(space, bool(maximize), problem, self._search)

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
        claim: bool = False,
    ) -> list[Trial]:
        """Up to `n` trials to evaluate. Any that a dead run left unfinished come first, alone.

        Args:
            among: the settings to choose from.
            claim: this process evaluates them, so that they are offered again if it dies.
                Unclaimed trials wait for their results for ever.
        """
        require_count(n=n)
        store, self.exhausted = self._store, None
        with store.writing():
            record, holder = store.record, store.claim() if claim else None
            abandoned = list(filter(store.abandoned, record.waiting()))
            if self.budget is not None:
                n = min(n, self.budget - record.nfev - len(record.pending) + len(abandoned))
                if record.nfev >= self.budget:
                    self.exhausted = f"the budget of {self.budget} is spent"
            trials: list[Trial] = []
            for trial in abandoned:
                if not record.contains(trial):
                    store.save([trial.retracted("it lies outside the new space")])
                elif len(trials) < n:
                    trials.append(replace(trial, claim=holder, time=time.time()))
            if n > 0 and not trials:
                trials = self._suggest(n, among, holder)
            store.save(trials)
        return trials

    def _suggest(self, count: int, among: Any, claim: str | None) -> list[Trial]:
        from sagrs.engine import Evidence, Exhausted

        store, record = self._store, self._store.record
        space, first = record.space, len(record.trials) + 1
        if store.missing_rules:
            raise StudyError(
                f"{store.name} has rules written in Python ({', '.join(store.missing_rules)}), "
                "so ask from Python, with Optimizer(space, rules=..., study=...)"
            )
        starts = self._untried_starts()[:count] if among is None else []
        trials = [Trial(first + i, x, origin="start", claim=claim) for i, x in enumerate(starts)]
        if len(trials) == count:
            return trials
        search = self._search.continuing(store.search())
        try:
            if not space.dim:
                raise Exhausted("the space is used up")
            suggestions = self._engine_for(space).suggest(
                Evidence(*record.arrays(also_pending=trials)),
                search.state,
                count - len(trials),
                np.random.default_rng([search.seed, first - 1]),
                None if among is None else _candidates(space, among),
            )
        except Exhausted as reason:
            self.exhausted = None if trials else str(reason)
            return trials
        store.save_search(search)
        for number, suggestion in enumerate(suggestions, first + len(trials)):
            x, value = space.decode(suggestion.point), suggestion.predicted
            predicted = None if value is None else record.sign * float(value)
            trials.append(
                Trial(number, x, predicted=predicted, origin=suggestion.origin, claim=claim)
            )
        return trials

    def _untried_starts(self) -> list[Setting]:
        if self._starts:
            record = self._store.record
            settings = (x for trial in record.trials.values() for x in (trial.setting, trial.asked))
            tried = {record.space.key(x) for x in settings if x is not None}
            self._starts = {key: x for key, x in self._starts.items() if key not in tried}
        return list(self._starts.values())

    def _engine_for(self, space: Space) -> "Engine":
        if self._engine is None or self._engine[0] is not space:
            from sagrs.engine import Engine

            self._engine = space, Engine(space, **self._options)
        return self._engine[1]

    def _reading_engine(self, space: Space) -> "Engine":
        """A study can be read where its plugins are not installed: the defaults stand in."""
        from sagrs.engine import Engine

        try:
            return self._engine_for(space)
        except (InputError, PluginError):
            plugins = dict.fromkeys(["surrogate", "islands", "policy", "crossover"])
            return Engine(space, **self._options | plugins)

    def release(self, trials: Iterable[Trial | int]) -> None:
        """Give pending trials back, so that the next `ask` offers them first."""
        with self._store.writing():
            pending = [t for t in map(self._current, trials) if t.state == "pending"]
            self._store.save([replace(t, claim=RELEASED, time=time.time()) for t in pending])

    def close(self) -> None:
        """Let other runs take over the trials that this one has claimed. It can still be used."""
        self._store.close()

    def change_space(self, space: Any, rules: AnyRule | Iterable[AnyRule] = ()) -> None:
        """Go on with other bounds, options or rules for the same variables."""
        space = Space(space, rules)
        with self._store.writing():
            self._store.check_same_problem(space)
            self._store.redefine(space)
        self._starts, self.exhausted = _starts(space, None), None

    def result(self, message: str | None = None) -> "Result":
        """The best setting so far, with the history. `message` says why the run stopped."""
        from sagrs.engine import Evidence
        from sagrs.loop.result import summarise

        with self._store.reading():
            record, state = self._store.record, self._search.continuing(self._store.search()).state
        best, evidence = record.best, Evidence(*record.arrays())
        engine, predicted = self._reading_engine(record.space), None
        if best and record.space.dim and (choice := engine.recommend(evidence, state)):
            best = record.trial_at(choice[0])
            predicted = None if choice[1] is None else record.sign * choice[1]
        extras = {"seed": self.seed, "study": self.path, "problem": self.problem}
        extras |= engine.summary(evidence)
        return summarise(record, best, predicted, message or self.exhausted, extras)


def require_count(**counts: Any) -> None:
    """Each is a whole number of 1 or more, or was left out."""
    for name, count in counts.items():
        whole = isinstance(count, int | np.integer) and not isinstance(count, bool)
        if count is not None and not (whole and count >= 1):
            raise InputError(f"{name} must be a whole number of 1 or more, not {count!r}")


def load_study(path: str | PathLike[str], **options: Any) -> Optimizer:
    """Open a study with the space, seed and options that it was last run with."""
    return Optimizer(None, study=path, **options)


def _starts(space: Space, x0: Any) -> dict[str, Setting]:
    if x0 is None:
        given = [] if space.dim else [space.decode(np.empty(0))]
    elif isinstance(x0, str) or hasattr(x0, "keys") or not np.iterable(x0):
        given = [x0]
    else:
        given = list(x0)
        if given and all(isinstance(item, Number) for item in given):
            given = [given]
    try:
        starts = [space.clean(read_setting(space, x) if isinstance(x, str) else x) for x in given]
    except (InputError, TypeError) as error:
        raise InputError(f"x0: {error}") from None
    for x, inside in zip(starts, space.holds(starts), strict=True):
        if not inside:
            raise InputError(f"x0: {space.format(x)} lies outside the bounds or breaks a rule")
    return {space.key(x): x for x in starts}


def _candidates(space: Space, among: Any) -> Array:
    # An array of numbers needs no check of each setting, which would be most of the work.
    whole = isinstance(among, np.ndarray) and among.shape[1:] == (len(space.names),)
    if whole and not space.named and space.dim == len(space.names):
        points = space.encode_all(among)
    else:
        points = space.encode_all([space.clean(x) for x in among])
    return points[space.contains(points)]

"""The one ask/tell loop, over a study and an engine."""

import operator
import reprlib
import secrets
import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from sagrs.arrays import Array, Seed
from sagrs.errors import InputError, StudyError
from sagrs.space import Space
from sagrs.space.space import AnyRule
from sagrs.study.record import Record
from sagrs.study.stored import StorageError, StoredStudy
from sagrs.study.study import RELEASED, Search, Study
from sagrs.trial import Outcome, Setting, Trial, as_outcome

if TYPE_CHECKING:
    from sagrs.engine import Engine
    from sagrs.loop.result import Result

USED_UP = "the space is used up"


class Optimizer:
    """Suggests settings, and learns from their results in whatever order they come.

    Args:
        space: a Space, or anything that Space takes. None opens `study` as it stands.
        maximize: whether higher values are better. The default is False.
        x0: a setting, or a list of them, to try first.
        rules: conditions between variables, besides the space's own.
        study: a file that keeps every trial. One that exists is resumed, and supplies whatever
            is left out here.
        problem: a name for the objective. A study that has another name is refused.
        options: the engine's: preset, surrogate, policy, crossover, toolbox, noisy, changing,
            budget and the preset's settings.
    """

    def __init__(
        self,
        space: Any,
        *,
        seed: Seed = None,
        maximize: bool | None = None,
        x0: Any = None,
        rules: AnyRule | Iterable[AnyRule] = (),
        study: str | PathLike[str] | None = None,
        problem: str | None = None,
        **options: Any,
    ):
        space = None if space is None and study is not None else Space(space, rules)
        self._study = Study() if study is None else StoredStudy(study, space)
        stored = self._study.search if self._study.defined else None
        if space is None and stored is None:
            raise StudyError(f"there is no study at {study}")
        self._options = _merged(stored.options if stored else {}, options)
        self._plain_options = {name: _plain(option) for name, option in self._options.items()}
        self._engine: tuple[Space, Engine] | None = None
        self._starts = _starts(space or self._study.record.space, x0)
        self.seed = stored.seed if stored and seed is None else _seed(seed)
        self.exhausted: str | None = None  # why the last ask could give nothing, ever
        if space is not None:
            self._engine_for(space)  # so that a bad option is refused before a file is made
            with self._study.writing():
                search = self._search() if self._study.defined else None
                self._study.define(space, maximize, problem)
                if search is None:
                    self._study.save([], Search(self.seed, self._plain_options))

    def __repr__(self) -> str:
        record = self._record
        return f"<Optimizer: {len(record.trials)} trials, {len(record.pending)} pending>"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # Asking

    def ask(
        self,
        n: int = 1,
        among: Iterable[Setting] | None = None,
        *,
        budget: int | None = None,
        claim: bool = False,
    ) -> list[Trial]:
        """Up to `n` trials to evaluate. Any that a dead run left unfinished come first, alone.

        Args:
            among: the settings to choose from.
            budget: make no new trial once this many are finished or pending.
            claim: this process evaluates them, so that they are offered again if it dies.
                Unclaimed trials wait for their results for ever.
        """
        if not isinstance(n, int | np.integer) or n < 1:
            raise InputError(f"ask for a whole number of trials, 1 or more, not {n!r}")
        study = self._study
        with study.writing():
            record, holder = study.record, study.claim() if claim else None
            abandoned = [trial for trial in record.waiting() if study.abandoned(trial)]
            outdated = [
                t.retracted("outside the space") for t in abandoned if not record.contains(t)
            ]
            room = (
                n if budget is None else budget - record.nfev - len(record.pending) + len(outdated)
            )
            if trials := [trial for trial in abandoned if record.contains(trial)][:n]:
                trials = [replace(trial, claim=holder, time=time.time()) for trial in trials]
                study.save(trials)
            elif room > 0:
                search = self._search()
                trials = self._suggest(min(n, room), among, search, holder)
                study.save(trials, search)
            if outdated:
                study.save(outdated)
        return trials

    def _search(self) -> Search:
        """The state of the search. It starts afresh if the engine's options have changed."""
        search = self._study.search
        if search.options is self._plain_options and search.seed == self.seed:
            return search
        same = {**search.options, "budget": 0} == {**self._plain_options, "budget": 0}
        return Search(self.seed, self._plain_options, search.state if same else {})

    def _suggest(self, count: int, among: Any, search: Search, claim: str | None) -> list[Trial]:
        from sagrs.engine import Evidence, Exhausted

        record = self._study.record
        space, first = record.space, len(record.trials) + 1
        if rules := self._study.missing_rules:
            raise StudyError(
                f"{self._study.name} has rules written in Python ({', '.join(rules)}), so ask "
                "from Python, with Optimizer(space, rules=..., study=...)"
            )
        self.exhausted = None
        starts = self._untried_starts()[:count] if among is None else []
        trials = [Trial(first + i, x, origin="start", claim=claim) for i, x in enumerate(starts)]
        if len(trials) == count:
            return trials
        points, values, constraints, pending = record.arrays()
        if starts:
            pending = np.vstack([pending, space.encode_all(starts)])
        rng = np.random.default_rng([search.seed, first - 1])
        try:
            if not space.dim:
                raise Exhausted(USED_UP)
            suggestions = self._engine_for(space).suggest(
                Evidence(points, values, constraints, pending),
                search.state,
                count - len(trials),
                rng,
                None if among is None else _candidates(space, among),
            )
        except Exhausted as reason:
            self.exhausted = None if trials else str(reason)
            return trials
        for suggestion in suggestions:
            predicted = suggestion.predicted
            trials.append(
                Trial(
                    first + len(trials),
                    space.decode(suggestion.point),
                    predicted=None if predicted is None else record.sign * float(predicted),
                    origin=suggestion.origin,
                    claim=claim,
                )
            )
        return trials

    def _untried_starts(self) -> list[Setting]:
        if self._starts:
            record = self._study.record
            tried = {_key(record.space, trial.setting) for trial in record.trials.values()}
            self._starts = {key: x for key, x in self._starts.items() if key not in tried}
        return list(self._starts.values())

    def _engine_for(self, space: Space) -> "Engine":
        if self._engine is None or self._engine[0] is not space:
            from sagrs.engine import Engine

            self._engine = space, Engine(space, **self._options)
        return self._engine[1]

    def release(self, trials: Iterable[Trial | int]) -> None:
        """Give pending trials back, so that the next `ask` offers them first."""
        with self._study.writing():
            pending = [t for t in map(self._current, trials) if t.state == "pending"]
            self._study.save([replace(t, claim=RELEASED, time=time.time()) for t in pending])

    def close(self) -> None:
        """Let other runs take over the trials that this one has claimed. It can still be used."""
        self._study.close()

    # Telling

    def tell(self, trial: Trial | int, value: Any, x: Setting = None, note: str = "") -> Trial:
        """Record a trial's result, and return the trial as it now stands.

        `value` is a number, an Outcome, or None or NaN for a failure. `x` is the setting really
        used, if it differs; a dict needs only the variables that differ.
        """
        outcome = as_outcome(value)
        try:
            with self._study.writing():
                record, before = self._study.record, self._current(trial)
                after = before.with_result(outcome, self._used(before, x), note)
                if before.finished or before.number in record.superseded:
                    if _facts(record.space, before) == _facts(record.space, after):
                        return before
                    raise StudyError(
                        f"trial {before.number} {before.status}; to change that, amend it"
                    )
                self._study.save([after])
        except StorageError as error:
            number = getattr(trial, "number", trial)
            raise StorageError(f"{error}. Not saved: trial {number} gave {value!r}") from error
        return after

    def add(self, x: Setting, value: Any, note: str = "") -> Trial:
        """Record a result that was not asked for. Its setting may lie outside the bounds."""
        outcome = as_outcome(value)
        with self._study.writing():
            record = self._study.record
            trial = Trial(len(record.trials) + 1, record.space.clean(x), origin="imported")
            self._study.save([trial := trial.with_result(outcome, note=note)])
        return trial

    def amend(
        self, trial: Trial | int, value: Any = ..., x: Setting = None, note: str = ""
    ) -> Trial:
        """Correct a result, the setting used, or both. The history keeps the earlier version.

        A bare number leaves the trial's constraints as they were.
        """
        with self._study.writing():
            before = self._current(trial)
            if value is ... and not before.finished:
                raise StudyError(f"trial {before.number} {before.status}; give a value")
            if value is ...:
                value = Outcome(before.value, before.constraints, before.error)
            outcome = as_outcome(
                value if isinstance(value, Outcome) else Outcome(value, before.constraints)
            )
            after = before.with_result(outcome, self._used(before, x), note)
            self._correct([after])
        return after

    def retract(self, trial: Trial | int, note: str = "") -> Trial:
        """Leave a result out of the search, or cancel a pending trial. The history keeps it."""
        with self._study.writing():
            after = self._current(trial).retracted(note)
            self._correct([after])
        return after

    def _correct(self, trials: Sequence[Trial]) -> None:
        """Save trials. If that changes a result, what the search concluded from it goes too."""
        known, search = self._study.record.trials, self._study.search
        corrected = any(trial.number in known and known[trial.number].finished for trial in trials)
        self._study.save(trials, replace(search, state={}) if corrected else None)

    def _current(self, trial: Trial | int) -> Trial:
        record = self._study.record
        number = trial.number if isinstance(trial, Trial) else trial
        if not isinstance(number, int | np.integer):
            raise InputError(f"give one trial or its number, not {reprlib.repr(trial)}")
        if (current := record.trials.get(int(number))) is None:
            count = len(record.trials)
            have = f"its trials are 1 to {count}" if count else "it has none yet"
            raise StudyError(f"{self._study.name} has no trial {number}; {have}")
        return current

    def _used(self, trial: Trial, x: Setting) -> Setting:
        if x is None:
            return None
        space = self._study.record.space
        return space.clean({**space.plain(trial.setting), **x} if isinstance(x, Mapping) else x)

    def change_space(self, space: Any, rules: AnyRule | Iterable[AnyRule] = ()) -> None:
        """Go on with other bounds, options or rules for the same variables."""
        with self._study.writing():
            self._study.define(Space(space, rules), None, None)
        self._starts, self.exhausted = {}, None

    # Looking

    @property
    def _record(self) -> Record:
        with self._study.reading():
            return self._study.record

    @property
    def path(self) -> Path | None:
        """The study's file."""
        return self._study.path if isinstance(self._study, StoredStudy) else None

    @property
    def problem(self) -> str | None:
        return self._study.problem

    @property
    def space(self) -> Space:
        return self._record.space

    @property
    def maximize(self) -> bool:
        return self._study.record.maximize

    @property
    def trials(self) -> list[Trial]:
        """Every trial as it now stands, by number."""
        with self._study.reading():
            return sorted(self._study.record.trials.values(), key=operator.attrgetter("number"))

    @property
    def pending(self) -> list[Trial]:
        with self._study.reading():
            return self._study.record.waiting()

    @property
    def nfev(self) -> int:
        """How many trials have been evaluated. Imported results do not count."""
        return self._record.nfev

    @property
    def best(self) -> Trial | None:
        """The best measured trial that is feasible, within the bounds and allowed by the rules."""
        with self._study.reading():
            return self._study.record.best

    def versions(self, trial: Trial | int) -> list[Trial]:
        """The results that a trial had before, oldest first, and then the trial as it stands."""
        with self._study.reading():
            current = self._current(trial)
            return [*self._study.record.superseded.get(current.number, []), current]

    def result(self, message: str | None = None) -> "Result":
        """The best setting so far, with the history. `message` says why the run stopped."""
        from sagrs.engine import Evidence
        from sagrs.loop.result import summarise

        history = self.trials
        with self._study.reading():
            record, state = self._study.record, self._search().state
            best, evidence = record.best, Evidence(*record.arrays())
            engine, predicted = self._engine_for(record.space), None
            if best and record.space.dim and (choice := engine.recommend(evidence, state)):
                best, predicted = record.trial_at(choice[0]), record.sign * choice[1]
            extras = engine.summary(evidence, state)
        extras |= {"seed": self.seed, "study": self.path, "problem": self.problem}
        return summarise(record, history, best, predicted, message or self.exhausted, extras)


def load_study(path: str | PathLike[str], **options: Any) -> Optimizer:
    """Open a study with the space, seed and options that it was last run with."""
    return Optimizer(None, study=path, **options)


def _seed(seed: Seed) -> int:
    if seed is None:
        return secrets.randbits(32)
    if isinstance(seed, np.random.Generator):
        return int(seed.integers(2**32))
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise InputError(f"a seed is a whole number from 0, or a NumPy Generator, not {seed!r}")
    return int(seed)


def _plain(option: Any) -> Any:
    """An option as a study keeps it. An object is kept as the name of its class."""
    option = option.item() if isinstance(option, np.generic) else option
    if isinstance(option, str | int | float):
        return option
    kind = option if isinstance(option, type) else type(option)
    return f"{kind.__module__}:{kind.__name__}"


def _merged(stored: dict[str, Any], given: dict[str, Any]) -> dict[str, Any]:
    """The options given, over those stored. A study never supplies one that names code to run."""
    given = {name: option for name, option in given.items() if option is not None}
    if "preset" in given and given["preset"] != stored.get("preset", "default"):
        stored = {name: stored[name] for name in stored.keys() & {"noisy", "changing"}}
    return {name: option for name, option in stored.items() if ":" not in str(option)} | given


def _starts(space: Space, x0: Any) -> dict[str, Setting]:
    if x0 is None:
        given = [] if space.dim else [space.decode(np.empty(0))]
    elif space.named:
        given = [x0] if isinstance(x0, Mapping) else x0
    else:
        given = x0 if np.ndim(np.asarray(x0, dtype=object)) == 2 else [x0]
    try:
        starts = [space.clean(x) for x in given]
    except (InputError, TypeError) as error:
        raise InputError(f"x0: {error}") from None
    for x, inside in zip(starts, space.contains(space.encode_all(starts)), strict=True):
        if not inside or not space.has_fixed_values(x):
            raise InputError(f"x0: {x} lies outside the bounds or breaks a rule")
    return {_key(space, x): x for x in starts}


def _candidates(space: Space, among: Any) -> Array:
    points = space.encode_all([space.clean(x) for x in among])
    return points[space.contains(points)]


def _key(space: Space, x: Setting) -> str:
    return repr(space.flatten(x))


def _facts(space: Space, trial: Trial) -> tuple[object, ...]:
    return trial.state, trial.value, repr(trial.constraints), _key(space, trial.setting)

"""sagrs as a sampler for Optuna."""

import secrets
import threading
from collections.abc import Callable, Sequence
from typing import Any

from sagrs.errors import InputError
from sagrs.loop.engine_options import option_names, require_known
from sagrs.loop.optimizer import Optimizer
from sagrs.space import Integer

try:
    from optuna.samplers import BaseSampler, RandomSampler
    from optuna.samplers._base import _process_constraints_after_trial
    from optuna.study import Study
    from optuna.trial import FrozenTrial, TrialState
except ModuleNotFoundError as error:
    raise ImportError("OptunaSampler needs Optuna: pip install 'sagrs[optuna]'") from error

from sagrs.integration.optuna_search import SUGGESTED, StudySearch
from sagrs.integration.optuna_space import nearest

_DECIDED_BY_THE_STUDY = {"budget", "maximize", "objectives", "residuals", "rules", "study", "x0"}
SEED_STRIDE = 1_000_003  # from one trial to the next, so that nearby seeds share no draws
MAX_ATTEMPTS = 8  # at a setting that no other process has chosen at the same time


class OptunaSampler(BaseSampler):
    """A sampler for Optuna: `optuna.create_study(sampler=sagrs.OptunaSampler(seed=1))`.

    A parameter is drawn at random until one finished trial has had it.

    Args:
        seed: makes a serial study repeatable.
        constraints_func: as for Optuna's own samplers. `trial.set_constraint` works without it.
        options: the engine's, as in `sagrs.minimize`: noisy, surrogate, policy, ...
    """

    def __init__(
        self,
        *,
        seed: int | None = None,
        constraints_func: Callable[[FrozenTrial], Sequence[float]] | None = None,
        **options: Any,
    ):
        if taken := options.keys() & {*_DECIDED_BY_THE_STUDY, "constraints"}:
            raise InputError(f"{min(taken)} is not the sampler's option; Optuna's study decides it")
        require_known(options, option_names(OptunaSampler) - _DECIDED_BY_THE_STUDY)
        checked = Optimizer([Integer(0, 9)] * 2, seed=seed, **options)  # before any evaluation
        self._options = options | {"seed": checked.seed}
        self._constraints_func = constraints_func
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._searches: dict[tuple[Any, int, str], StudySearch] = {}
        self._random: dict[int, RandomSampler] = {}  # of the trials under way, by number

    def __getstate__(self) -> dict[str, Any]:
        """The study has every trial, so the search need not be kept."""
        return {"_options": self._options, "_constraints_func": self._constraints_func}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reset()

    def reseed_rng(self) -> None:
        self._options = self._options | {"seed": secrets.randbits(32)}

    def _search(self, study: Study) -> StudySearch:
        key = study._storage, study._study_id, study.study_name
        if key not in self._searches:
            self._searches = {key: StudySearch(study.directions, self._options)}
        return self._searches[key]

    def _update(self, study: Study) -> dict[int, Any]:
        # From the storage, since under Hyperband `study` shows only one bracket's trials.
        trials = study._storage.get_all_trials(study._study_id, deepcopy=False)
        return self._search(study).update(trials)

    def infer_relative_search_space(self, study: Study, trial: FrozenTrial) -> dict[str, Any]:
        with self._lock:
            self._update(study)
            distributions = self._search(study).inferred.distributions
        return {name: each for name, each in distributions.items() if not each.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: Any
    ) -> dict[str, Any]:
        """Choose a trial's values, publish them, and choose again if another process has the same.

        Each looks after it has published, so at least one of any two sees the other.
        """
        if not search_space:
            return {}
        with self._lock:
            search, skip = self._search(study), 0
            self._update(study)
            for _ in range(MAX_ATTEMPTS):
                values = search.ask(trial.number, skip)
                study._storage.set_trial_system_attr(trial._trial_id, SUGGESTED, values)
                if not (others := search.clashes(trial.number, self._update(study))):
                    break
                skip = sum(number < trial.number for number in others)  # or both would move alike
        names = [name for name in search_space if name in values]
        return {n: self.sample_independent(study, trial, n, search_space[n]) for n in names}

    def sample_independent(
        self, study: Study, trial: FrozenTrial, param_name: str, param_distribution: Any
    ) -> Any:
        """The value that was chosen for a parameter, or else a random one."""
        with self._lock:
            value = self._search(study).suggested.get(trial.number, {}).get(param_name)
        if value is not None:
            return param_distribution.to_external_repr(nearest(param_distribution, value))
        seed = self._options["seed"] + SEED_STRIDE * trial.number  # processes may share a seed
        random = self._random.setdefault(trial.number, RandomSampler(seed % 2**32))
        return random.sample_independent(study, trial, param_name, param_distribution)

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        self._random.pop(trial.number, None)
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

"""sagrs as a sampler for Optuna."""

import threading
from collections.abc import Callable, Sequence
from typing import Any

from sagrs.errors import InputError
from sagrs.loop.engine_options import option_names, require_known
from sagrs.loop.optimizer import Optimizer
from sagrs.space import Integer

try:
    from optuna.distributions import BaseDistribution
    from optuna.samplers import BaseSampler, RandomSampler
    from optuna.samplers._base import _process_constraints_after_trial
    from optuna.study import Study
    from optuna.trial import FrozenTrial, TrialState
except ModuleNotFoundError as error:
    raise ImportError("OptunaSampler needs Optuna: pip install 'sagrs[optuna]'") from error

from sagrs.integration.optuna_search import StudySearch
from sagrs.integration.optuna_space import nearest

_DECIDED_BY_THE_STUDY = {"budget", "maximize", "objectives", "residuals", "rules", "study", "x0"}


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
        self._random = RandomSampler(seed)
        self._reset()

    def _reset(self) -> None:
        self._lock = threading.Lock()
        self._searches: dict[tuple[Any, int, str], StudySearch] = {}

    def __getstate__(self) -> dict[str, Any]:
        """The study has every trial, so the search need not be kept."""
        return {k: v for k, v in vars(self).items() if k not in ("_lock", "_searches")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._reset()

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def _search(self, study: Study) -> StudySearch:
        key = study._storage, study._study_id, study.study_name
        if key not in self._searches:
            self._searches = {key: StudySearch(study.directions, self._options)}
        return self._searches[key]

    def _updated_search(self, study: Study) -> StudySearch:
        # From the storage, since under Hyperband `study` shows only one bracket's trials.
        search = self._search(study)
        search.update(study._storage.get_all_trials(study._study_id, deepcopy=False))
        return search

    def infer_relative_search_space(
        self, study: Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            distributions = self._updated_search(study).inferred.distributions
        return {name: each for name, each in distributions.items() if not each.single()}

    def sample_relative(
        self, study: Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        if not search_space:
            return {}
        with self._lock:
            values = self._updated_search(study).ask(trial.number)
        if not values:  # every setting has been tried, and Optuna asks for more
            return {
                n: self._random.sample_independent(study, trial, n, d)
                for n, d in search_space.items()
            }
        return {
            name: distribution.to_external_repr(nearest(distribution, values[name]))
            for name, distribution in search_space.items()
            if name in values
        }

    def sample_independent(
        self,
        study: Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        with self._lock:
            value = self._search(study).suggested.get(trial.number, {}).get(param_name)
        if value is None:
            return self._random.sample_independent(study, trial, param_name, param_distribution)
        return param_distribution.to_external_repr(nearest(param_distribution, value))

    def after_trial(
        self, study: Study, trial: FrozenTrial, state: TrialState, values: Sequence[float] | None
    ) -> None:
        if self._constraints_func is not None:
            _process_constraints_after_trial(self._constraints_func, study, trial, state)

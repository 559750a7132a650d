"""A scikit-learn search that learns from each candidate's score where to look next."""

import math
import re
import time
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar, TypeAlias

import joblib
import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state

from sagrs.errors import InputError, StudyError
from sagrs.integration.sklearn_space import Parameters
from sagrs.loop.objective import existing_study
from sagrs.loop.optimizer import Optimizer
from sagrs.results.outcome import Outcome
from sagrs.results.outputs import VALUE
from sagrs.results.trial import Trial

Evaluate: TypeAlias = Callable[..., dict[str, Any]]  # fits candidates, and gives `cv_results_`

_ALL_FAILED = re.compile(r"All the (\d+) fits failed")
_ADDRESS = re.compile(r" at 0x\w+")  # in the text of a function, which may not pickle
_KEPT = "fit_time", "score_time", "test_scores", "train_scores"  # of each fit, in its trial


class SurrogateSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """A search that stands where `RandomizedSearchCV` does, with its attributes and methods.

    Args:
        param_distributions: for each parameter a sagrs variable, a list of options, or a
            distribution; or a list of such dicts.
        n_iter: how many candidates to try, a resumed study's included; or None, with `max_time`.
        batch_size: how many candidates to fit at once. `n_jobs` runs their folds in parallel.
        surrogate, policy, rules, study, max_time: as in `sagrs.minimize`.
        related: likewise; an earlier search's is its `result_`.

    The other arguments are scikit-learn's own.

    Attributes:
        result_: the search as a `sagrs.Result`, for `sagrs.report`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list],
        "n_iter": [*RandomizedSearchCV._parameter_constraints["n_iter"], None],
        "batch_size": RandomizedSearchCV._parameter_constraints["n_iter"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        n_iter: int | None = 30,
        batch_size: int = 1,
        surrogate: Any = None,
        policy: Any = None,
        rules: Any = (),
        study: Any = None,
        max_time: float | None = None,
        related: Any = None,
        scoring: Any = None,
        n_jobs: int | None = None,
        refit: Any = True,
        cv: Any = None,
        verbose: int = 0,
        pre_dispatch: int | str = "2*n_jobs",
        random_state: Any = None,
        error_score: float | str = np.nan,
        return_train_score: bool = False,
    ) -> None:
        super().__init__(
            estimator,
            param_distributions,
            n_iter=n_iter,
            scoring=scoring,
            n_jobs=n_jobs,
            refit=refit,
            cv=cv,
            verbose=verbose,
            pre_dispatch=pre_dispatch,
            random_state=random_state,
            error_score=error_score,
            return_train_score=return_train_score,
        )
        self.batch_size = batch_size
        self.surrogate = surrogate
        self.policy = policy
        self.rules = rules
        self.study = study
        self.max_time = max_time
        self.related = related

    def fit(self, X: Any, y: Any = None, **params: Any) -> Any:
        """Search, and then fit the best candidate on all the data, as `RandomizedSearchCV` does."""
        if self.n_iter is None and self.max_time is None:
            raise InputError("n_iter=None needs a max_time")
        self._problem = None
        if self.study is not None:  # scores from other data, such as an outer fold's, would leak
            method = self.estimator.get_params(), self.scoring, self.refit, self.cv
            digest = joblib.hash([X, y, params, _ADDRESS.sub("", repr(method))])
            self._problem = f"{type(self.estimator).__name__} on data {digest[:8]}"
            if (stored := existing_study(self.study)) and stored.problem != self._problem:
                raise StudyError(
                    f"{self.study} holds a search with other data, or another estimator, scoring, "
                    "refit or cv. Name a new study."
                )
        return super().fit(X, y, **params)

    def _run_search(self, evaluate_candidates: Evaluate, *, callback_ctx: Any = None) -> None:
        rng = check_random_state(self.random_state)
        parameters = Parameters(self.param_distributions, rng)
        folds = _SameFolds(self.cv) if hasattr(self.cv, "split") else None  # no other kind shuffles
        if callback_ctx is not None:  # from scikit-learn 1.9
            count = self.n_iter and self.n_iter * self.n_splits_
            task = callback_ctx.subcontext("search", max_subtasks=count)
            task.call_on_fit_task_begin(estimator=self)
            evaluate_candidates = partial(evaluate_candidates, callback_ctx=_OneTask(task))
        with Optimizer(
            parameters.variables,
            budget=self.n_iter,
            max_time=self.max_time,
            maximize=True,
            seed=rng.randint(2**31 - 1),
            rules=self.rules,
            surrogate=self.surrogate,
            policy=self.policy,
            related=self.related,
            study=self.study,
            problem=self._problem,
        ) as optimizer:
            results = self._search(
                optimizer,
                lambda trials: evaluate_candidates(
                    [parameters.candidate(t.x) for t in trials], folds
                ),
            )
        if callback_ctx is not None:
            task.call_on_fit_task_end(estimator=self)
        self.result_ = optimizer.result()
        outside = set(self.result_.left_out.trials)
        trials = [t for t in self.result_.history if t.finished and t not in outside]
        fits = [fit for trial in trials for fit in self._stored_fits(trial)]
        candidates = [parameters.candidate(trial.x) for trial in trials]
        results.update(super()._format_results(candidates, self.n_splits_, fits))
        del self._fits, self._problem

    def _search(self, optimizer: Optimizer, evaluate: Evaluate) -> dict[str, Any]:
        """Ask and tell. Returns the dict that becomes `cv_results_`, which only a fit yields."""
        results: dict[str, Any] = {}
        errors, unfitted, failed_fits = [], 0, 0
        while trials := optimizer.ask(self.batch_size, claim=True):
            began = time.monotonic()
            try:
                results = evaluate(trials)
                outcomes = self._outcomes(results, len(trials), time.monotonic() - began)
            except ValueError as error:
                # scikit-learn gives up when all the fits of one call fail; later ones may not.
                if not (failed := _ALL_FAILED.search(str(error))):
                    raise
                errors.append(str(error))
                unfitted, failed_fits = unfitted + len(trials), failed_fits + int(failed[1])
                outcomes = [Outcome(error="every fit failed")] * len(trials)
            for trial, outcome in zip(trials, outcomes, strict=True):
                optimizer.tell(trial, outcome)
        if errors and not (results or optimizer.best):
            raise ValueError(_ALL_FAILED.sub(f"All the {failed_fits} fits failed", errors[0]))
        if errors:
            first = errors[0].strip().splitlines()[-1]
            message = f"{unfitted} candidates could not be fitted. The first error: {first}"
            warnings.warn(message, FitFailedWarning, stacklevel=2)
        return results or evaluate([optimizer.best or optimizer.trials[0]])  # a finished study

    def _outcomes(self, results: dict[str, Any], count: int, seconds: float) -> list[Outcome]:
        """The outcomes of the last candidates, with all that `cv_results_` needs of their fits."""
        fits = [_flat(fit) for fit in self._fits[-count * self.n_splits_ :]]
        columns = {key: np.reshape([fit[key] for fit in fits], (count, -1)) for key in fits[0]}
        scores = results[self._guiding_score(results)][-count:]
        work = (columns["fit_time"] + columns["score_time"]).sum(axis=1) + 1e-9
        return [
            Outcome(
                {VALUE: score} | {key: column[row] for key, column in columns.items()},
                seconds=seconds * work[row] / work.max(),
            )
            for row, score in enumerate(scores)
        ]

    def _stored_fits(self, trial: Trial) -> Iterator[dict[str, Any]]:
        """A trial's fits in scikit-learn's form. One that could not be made has `error_score`."""

        def stored(key: str, fold: int) -> Any:
            default = math.nan if trial.outputs else 0.0 if "_time" in key else self.error_score
            return np.resize(trial.outputs.get(key, default), self.n_splits_)[fold]

        model = {key: self._fits[0][key] for key in _KEPT if key in self._fits[0]}
        for fold in range(self.n_splits_):
            yield {
                key: {metric: stored(f"{key} {metric}", fold) for metric in like}
                if isinstance(like, dict)
                else stored(key, fold)
                for key, like in model.items()
            }

    def _guiding_score(self, results: dict[str, Any]) -> str:
        """Of several metrics, the one that `refit` names, or else the first."""
        keys = [key for key in results if key.startswith("mean_test_")]
        return f"mean_test_{self.refit}" if f"mean_test_{self.refit}" in keys else keys[0]

    def _format_results(self, candidates: Any, n_splits: int, fits: Any, *more: Any) -> Any:
        self._fits, self.n_splits_ = fits, n_splits
        return super()._format_results(candidates, n_splits, fits, *more)


def _flat(fit: dict[str, Any]) -> dict[str, float]:
    """The times and scores of one fit, with a key such as "test_scores f1" for each metric."""
    flat: dict[str, float] = {}
    for key in filter(fit.__contains__, _KEPT):
        several = isinstance(fit[key], dict)
        flat |= {f"{key} {m}": v for m, v in fit[key].items()} if several else {key: fit[key]}
    return flat


class _OneTask:
    """A callback context that numbers the fits in turn, where each batch would start at 0."""

    def __init__(self, task: Any) -> None:
        self._task = task

    def subcontext(self, task_name: str, task_id: int) -> Any:
        return self._task.subcontext(task_name)


class _SameFolds:
    """A splitter that repeats its first folds, so that all candidates are scored on the same."""

    def __init__(self, splitter: Any) -> None:
        self._splitter = splitter
        self._folds: list[Any] = []

    def split(self, *data: Any, **params: Any) -> Iterator[Any]:
        self._folds = self._folds or list(self._splitter.split(*data, **params))
        return iter(self._folds)

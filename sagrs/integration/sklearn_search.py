"""A scikit-learn search that learns from each candidate's score where to look next."""

import re
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import FitFailedWarning
from sklearn.model_selection import RandomizedSearchCV
from sklearn.utils import check_random_state

from sagrs.integration.sklearn_space import Parameters
from sagrs.loop.optimizer import Optimizer
from sagrs.results.outcome import Outcome

_ALL_FAILED = re.compile(r"All the (\d+) fits failed")


class SurrogateSearchCV(RandomizedSearchCV):  # type: ignore[misc]
    """A search that stands where `RandomizedSearchCV` does, with its attributes and methods.

    Args:
        param_distributions: for each parameter a sagrs variable, a list of options, or a
            distribution; or a list of such dicts.
        n_iter: how many candidates to try. No candidate is tried twice.
        batch_size: how many candidates to fit at once. `n_jobs` runs their folds in parallel.
        surrogate, policy, rules: as in `sagrs.minimize`.

    The other arguments are scikit-learn's own.

    Attributes:
        result_: the search as a `sagrs.Result`, for `sagrs.report`.
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        **RandomizedSearchCV._parameter_constraints,
        "param_distributions": [Mapping, list],
        "batch_size": RandomizedSearchCV._parameter_constraints["n_iter"],
    }

    def __init__(
        self,
        estimator: Any,
        param_distributions: Mapping[str, Any] | Sequence[Mapping[str, Any]],
        *,
        n_iter: int = 30,
        batch_size: int = 1,
        surrogate: Any = None,
        policy: Any = None,
        rules: Any = (),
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

    def _run_search(
        self, evaluate_candidates: Callable[..., dict[str, Any]], *, callback_ctx: Any = None
    ) -> None:
        rng = check_random_state(self.random_state)
        parameters = Parameters(self.param_distributions, rng)
        optimizer = Optimizer(
            parameters.variables,
            budget=self.n_iter,
            maximize=True,
            seed=rng.randint(2**31 - 1),
            rules=self.rules,
            surrogate=self.surrogate,
            policy=self.policy,
        )
        folds = _SameFolds(self.cv) if hasattr(self.cv, "split") else None  # no other kind shuffles
        results: dict[str, Any] = {}
        unfitted: dict[int, ValueError] = {}
        failed_fits = 0
        if callback_ctx is not None:  # from scikit-learn 1.9
            task = callback_ctx.subcontext("search", max_subtasks=self.n_iter * self.n_splits_)
            task.call_on_fit_task_begin(estimator=self)
            evaluate_candidates = partial(evaluate_candidates, callback_ctx=_OneTask(task))
        while trials := optimizer.ask(self.batch_size):
            try:
                results = evaluate_candidates([parameters.candidate(t.x) for t in trials], folds)
                scores = results[self._guiding_score(results)][-len(trials) :]
            except ValueError as error:
                # scikit-learn gives up when all the fits of one call fail; later ones may not.
                if not (failed := _ALL_FAILED.search(str(error))):
                    raise
                failed_fits += int(failed[1])
                unfitted |= {trial.number: error for trial in trials}
                scores = [Outcome(error="every fit failed")] * len(trials)
            for trial, score in zip(trials, scores, strict=True):
                optimizer.tell(trial, score)
        if not results:
            raise ValueError(
                _ALL_FAILED.sub(f"All the {failed_fits} fits failed", str(unfitted[1]))
            )
        if callback_ctx is not None:
            task.call_on_fit_task_end(estimator=self)
        if unfitted:
            candidates = [parameters.candidate(trial.x) for trial in optimizer.trials]
            results.update(self._with_unfitted(candidates, unfitted))
        del self._fits
        self.result_ = optimizer.result()

    def _guiding_score(self, results: dict[str, Any]) -> str:
        """Of several metrics, the one that `refit` names, or else the first."""
        keys = [key for key in results if key.startswith("mean_test_")]
        return f"mean_test_{self.refit}" if f"mean_test_{self.refit}" in keys else keys[0]

    def _format_results(self, candidates: Any, n_splits: int, fits: Any, *more: Any) -> Any:
        self._fits, self.n_splits_ = fits, n_splits
        return super()._format_results(candidates, n_splits, fits, *more)

    def _with_unfitted(self, candidates: Sequence[Any], unfitted: dict[int, ValueError]) -> Any:
        """`cv_results_` with a row of `error_score` for each candidate that could not be fitted."""
        first = str(next(iter(unfitted.values()))).strip().splitlines()[-1]
        message = f"{len(unfitted)} candidates could not be fitted. The first error: {first}"
        warnings.warn(message, FitFailedWarning, stacklevel=2)
        metrics, score = self._fits[0]["test_scores"], self.error_score
        score = dict.fromkeys(metrics, score) if isinstance(metrics, dict) else score
        failure = dict.fromkeys(self._fits[0], 0.0) | {"test_scores": score, "train_scores": score}
        done = iter(self._fits)
        fits = [
            {key: failure[key] for key in self._fits[0]} if number in unfitted else next(done)
            for number in range(1, len(candidates) + 1)
            for _ in range(self.n_splits_)
        ]
        return super()._format_results(candidates, self.n_splits_, fits)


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

"""`SurrogateSearchCV` with a study and a time limit."""

from itertools import count
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.datasets import make_regression
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_validate

import sagrs

X, y = make_regression(60, 5, noise=20, random_state=0)
SCORING = ["r2", "neg_max_error"]


def search(**options):
    space = {"alpha": sagrs.Real(1e-2, 1e3, log=True)}
    options |= {"scoring": SCORING, "refit": "r2", "cv": 3, "random_state": 0}
    return sagrs.SurrogateSearchCV(Ridge(), space, return_train_score=True, **options)


def test_a_resumed_search_is_as_an_unbroken_one(tmp_path):
    whole = search(n_iter=7).fit(X, y)
    for n_iter in 4, 7, 7:
        resumed = search(n_iter=n_iter, study=tmp_path / "s.db").fit(X, y)
    assert resumed.best_params_ == whole.best_params_
    assert resumed.cv_results_.keys() == whole.cv_results_.keys()
    for row, params in enumerate(whole.cv_results_["params"]):
        truth = cross_validate(
            Ridge(**params), X, y, cv=3, scoring=SCORING, return_train_score=True
        )
        for key in "test_r2", "train_neg_max_error":
            folds = [resumed.cv_results_[f"split{i}_{key}"][row] for i in range(3)]
            np.testing.assert_allclose(folds, truth[key])


def test_a_study_of_other_data_is_refused(tmp_path):
    search(n_iter=2, study=tmp_path / "s.db").fit(X, y)
    with pytest.raises(sagrs.StudyError, match="other data"):
        search(n_iter=4, study=tmp_path / "s.db").fit(X, y[::-1])


def test_the_time_limit_ends_a_search(monkeypatch):
    monkeypatch.setattr("sagrs.loop.allowance.time", SimpleNamespace(monotonic=count().__next__))
    assert "time limit" in search(n_iter=None, max_time=6).fit(X, y).result_.message
    with pytest.raises(sagrs.InputError, match="max_time"):
        search(n_iter=None).fit(X, y)

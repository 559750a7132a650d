import copy
import json

import numpy as np
import pytest

from sagrs_plugins.surrogates.ensemble import Ensemble

X = np.random.default_rng(0).random((20, 2))


class Constant:
    def __init__(self, level):
        self.level = level

    def fit(self, X, y):
        pass

    def predict(self, X):
        return np.full(len(X), self.level)


class Learner(Constant):
    """Has every optional part of a surrogate."""

    def __init__(self, level):
        self.level, self.memory = level, {}

    def fit(self, X, y):
        self.memory.setdefault("sizes", []).append(len(X))
        self.metric_ = 2 * np.eye(2)

    def predict(self, X, return_std=False):
        mean = super().predict(X)
        return (mean, np.full(len(X), 3.0)) if return_std else mean


def test_weights_are_inverse_to_the_squared_errors_on_the_newest_points():
    ensemble = Ensemble([Constant(1.0), Constant(-2.0)]).fit(X, np.r_[np.full(18, -2.0), 0, 0])
    assert ensemble.weights_ == pytest.approx([0.8, 0.2])
    assert ensemble.predict(X[:1]) == pytest.approx([0.8 * 1 - 0.2 * 2])


def test_weights_follow_a_change_through_memory_alone():
    memory, firsts = {}, []
    for level in [0.1] * 5 + [0.9] * 10:
        ensemble = Ensemble([Constant(0.0), Constant(1.0)])
        ensemble.memory = json.loads(json.dumps(memory))
        memory = ensemble.fit(X, np.full(20, level)).memory
        firsts.append(ensemble.weights_[0])
    assert firsts[4] > firsts[5] > 0.9  # one test does not overturn five
    assert firsts[-1] < 0.05


def test_the_exact_member_takes_over():
    ensemble = Ensemble("polynomial,form=paper+polynomial").fit(X, X[:, 0] * X[:, 1])
    assert ensemble.weights_[1] > 1 - 1e-9


def test_a_members_memory_and_metric_are_passed_on():
    first = Ensemble([Constant(0.0), Learner(1.0)]).fit(X[:10], X[:10, 0])
    second = Ensemble([Constant(0.0), Learner(1.0)])
    second.memory = first.memory
    second.fit(X, X[:, 0])
    assert second.members[1].memory == {"sizes": [10, 20]}  # the tests leave no trace
    assert np.array_equal(second.metric_, 2 * np.eye(2))
    assert not hasattr(Ensemble([Constant(0.0)]).fit(X, X[:, 0]), "metric_")


def test_declared_noise_reaches_the_members_of_the_engines_copy_alone():
    original = Ensemble("rbf+polynomial")
    engines = copy.deepcopy(original)
    engines.noisy = True
    assert (engines.members[0].noisy, original.members[0].noisy) == (True, False)
    assert (engines.noisy, original.noisy) == (True, False)


def test_the_deviation_is_that_of_the_mixture():
    ensemble = Ensemble([Constant(-1.0), Learner(1.0)]).fit(X, np.zeros(20))
    mean, std = ensemble.predict(X[:1], return_std=True)
    assert (mean[0], std[0]) == pytest.approx((0, np.sqrt(1 + 3**2 / 2)))

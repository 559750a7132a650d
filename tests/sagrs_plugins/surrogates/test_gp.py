import numpy as np
import pytest
from scipy import integrate, linalg, stats

import sagrs
from sagrs_plugins.surrogates.gp import GaussianProcess
from sagrs_plugins.surrogates.gp.hyperparameters import PRIOR
from sagrs_plugins.surrogates.gp.learning import Fit, entries, gradient_and_information

RNG = np.random.default_rng(0)
X = RNG.uniform(-1, 1, (80, 3))
UNSEEN = RNG.uniform(-1, 1, (200, 3))


def fitted(y, **options):
    return sagrs.load_plugin("surrogate", "gp", **options).fit(X, y)


def test_the_gradient_matches_finite_differences_of_the_evidence():
    values = np.exp(X[:25].sum(axis=1))
    values -= values.min()
    learned, free = np.array([0.1, -4, 0.3, -1, 0.2, -1, 0.4, 0.7]), entries(3, True)
    metric = np.eye(3) + 0.2 * X[:3]

    def evidence(move):
        change = np.zeros((3, 3))
        change[free.rows, free.columns] = change[free.columns, free.rows] = move[8:] / free.scales
        moved = linalg.expm(change) @ metric
        return Fit(X[:25], values, moved, learned + move[:8], PRIOR).evidence

    numeric = [(evidence(1e-5 * axis) - evidence(-1e-5 * axis)) / 2e-5 for axis in np.eye(14)]
    gradient, _ = gradient_and_information(Fit(X[:25], values, metric, learned, PRIOR), free)
    assert gradient == pytest.approx(numeric, rel=1e-4, abs=1e-5)


def test_the_metric_finds_the_steep_direction_of_a_rotated_valley():
    steep = np.array([2, -1, 2]) / 3
    metric = fitted(100 * (X @ steep) ** 2 + (X**2).sum(axis=1)).metric_
    _, stretches, axes = np.linalg.svd(metric)
    assert abs(axes[0] @ steep) > 0.99
    assert stretches[0] > 3 * stretches[1]


def test_a_smooth_function_is_predicted_within_its_deviations():
    def smooth(points):
        return np.sin(2 * points[:, 0]) + points[:, 1] * points[:, 2]

    mean, std = fitted(smooth(X)).predict(UNSEEN, return_std=True)
    assert np.std(mean - smooth(UNSEEN)) < 0.03
    assert np.mean(np.abs(mean - smooth(UNSEEN)) < 3 * std) > 0.85


def test_noise_is_smoothed_away():
    truth = 3 * (X**2).sum(axis=1)
    noisy = truth + np.random.default_rng(1).normal(0, 0.5, len(X))
    assert np.std(fitted(noisy, noisy=True).predict(X) - truth) < 0.3


@pytest.mark.parametrize(("mean", "std"), [(-3, 1), (0, 2), (1, 0.5), (8, 1)])
def test_expected_improvement_matches_its_integral(mean, std):
    def predict_with_std(points):
        return np.array([mean], float), np.array([std], float)

    context = sagrs.Context(None, predict_with_std, X, X[:, 0], 0.0, X[:0], 0, RNG)
    [score] = sagrs.load_plugin("policy", "expected-improvement,boldness=1").score(X[:1], context)
    exact, _ = integrate.quad(lambda y: -y * stats.norm.pdf(y, mean, std), -40, 0, epsabs=0)
    assert np.exp(-score) == pytest.approx(exact, rel=1e-6)


@pytest.mark.parametrize("rotated", [False, True])
def test_it_finds_whether_the_variables_act_independently(rotated):
    rng = np.random.default_rng(1)
    axes = np.linalg.qr(rng.normal(size=(8, 8)))[0] if rotated else np.eye(8)
    X = rng.normal(size=(44, 8))
    y = (X @ axes - 0.3) ** 2 @ np.geomspace(1, 1e4, 8)
    process = GaussianProcess()
    for count in range(10, 45):
        process.fit(X[:count], y[:count])
    assert process.separable_ is not rotated

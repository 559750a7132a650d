import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator
from scipy.spatial.distance import cdist, pdist

from sagrs import load_objective
from sagrs_plugins.surrogates.rbf import RBFNetwork


def points(count, dim, seed=0):
    X = np.random.default_rng(seed).normal(size=(count, dim))
    return (X - X.mean(axis=0)) / X.std(axis=0)


def wave(X):
    return np.sin(X).sum(axis=1) + X[:, 0] * X[:, -1]


@pytest.mark.parametrize(("count", "degree"), [(7, 1), (40, 2)])
def test_it_is_scipys_cubic_interpolant_with_the_tail_that_the_points_support(count, degree):
    X, unseen = points(count, 3), points(20, 3, seed=1)
    expected = RBFInterpolator(X, wave(X), kernel="cubic", degree=degree)(unseen)
    np.testing.assert_allclose(RBFNetwork().fit(X, wave(X)).predict(unseen), expected, atol=1e-5)


def test_squares_join_the_tail_before_cross_terms():
    X, unseen = points(30, 10), points(20, 10, seed=1)
    predicted = RBFNetwork().fit(X, X**2 @ np.arange(10)).predict(unseen)
    np.testing.assert_allclose(predicted, unseen**2 @ np.arange(10), atol=1e-5)


def test_points_on_a_line_are_interpolated_along_it():
    line, between = np.linspace(0, 3, 20), np.linspace(0.1, 2.9, 7)
    network = RBFNetwork().fit(np.outer(line, [1, 2, 0]), np.sin(line))
    predicted = network.predict(np.outer(between, [1, 2, 0]))
    np.testing.assert_allclose(predicted, np.sin(between), atol=1e-3)


def test_the_papers_form_is_its_formula():
    X, unseen = points(6, 3), points(20, 3, seed=1)

    def phi(rows):
        return 1 - np.exp(-(cdist(rows, X) ** 2) / (2 * pdist(X).mean() ** 2))

    predicted = RBFNetwork(form="paper", ridge=1e-14).fit(X, wave(X)).predict(unseen)
    np.testing.assert_allclose(predicted, phi(unseen) @ np.linalg.inv(phi(X)) @ wave(X))


def test_the_papers_form_survives_its_singular_system():
    X = np.random.default_rng(0).uniform(-15, 30, (300, 2))
    y = np.array(list(map(load_objective("ackley"), X)))
    predicted = RBFNetwork(form="paper").fit(X[:100], y[:100]).predict(X[100:])
    assert np.std(predicted - y[100:]) < 0.6 * y.std()


@pytest.mark.parametrize("form", ["default", "paper"])
def test_clustered_centres_smooth_noise_away(form):
    X = points(200, 2)
    noisy = wave(X) + 0.5 * np.random.default_rng(1).normal(size=200)
    predicted = RBFNetwork(form, centres=15).fit(X, noisy).predict(X)
    assert np.std(predicted - wave(X)) < 0.3  # an interpolant keeps all 0.5


@pytest.mark.parametrize(("noise", "worst"), [(0.0, 0.01), (0.5, 0.25)])
def test_a_noisy_network_smooths_as_much_as_the_values_need(noise, worst):
    X = points(150, 2)
    noisy = wave(X) + noise * np.random.default_rng(1).normal(size=150)
    assert np.std(RBFNetwork(noisy=True).fit(X, noisy).predict(X) - wave(X)) < worst


def test_more_centres_than_different_points_interpolates():
    X = np.tile(points(4, 2), (3, 1))
    np.testing.assert_allclose(RBFNetwork(centres=9).fit(X, wave(X)).predict(X), wave(X), atol=1e-6)

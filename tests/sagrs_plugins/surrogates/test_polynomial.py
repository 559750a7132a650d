import numpy as np
import pytest

from sagrs_plugins.surrogates.polynomial import Polynomial


def points(count, dim, seed=0):
    return np.random.default_rng(seed).normal(size=(count, dim))


def quadratic(X):
    A = points(X.shape[1], X.shape[1], seed=9)
    return 3 + X @ A[0] + np.sum(X @ A * X, axis=1)


@pytest.mark.parametrize("dim", [1, 2, 5, 12])
def test_a_quadratic_is_recovered_from_as_many_points_as_terms(dim):
    X, unseen = points((dim + 1) * (dim + 2) // 2, dim), points(20, dim, seed=1)
    predicted = Polynomial().fit(X, quadratic(X)).predict(unseen)
    np.testing.assert_allclose(predicted, quadratic(unseen), atol=1e-6)


@pytest.mark.parametrize(
    ("count", "function"),
    [(7, lambda X: X @ np.arange(5)), (13, lambda X: (X - 1) ** 2 @ np.arange(5))],
    ids=["linear before squares", "squares before cross terms"],
)
def test_few_points_get_the_plainest_model(count, function):
    X, unseen = points(count, 5), points(20, 5, seed=1)
    predicted = Polynomial().fit(X, function(X)).predict(unseen)
    np.testing.assert_allclose(predicted, function(unseen), atol=1e-3 * function(unseen).std())


def test_few_points_are_still_interpolated():
    X = points(15, 6)
    np.testing.assert_allclose(Polynomial().fit(X, quadratic(X)).predict(X), quadratic(X))


def test_the_papers_form_is_its_normal_equations():
    def terms(X):
        return np.column_stack([np.ones(len(X)), X, X**2])

    X, unseen = points(40, 3), points(20, 3, seed=1)
    theta = np.linalg.solve(terms(X).T @ terms(X), terms(X).T @ quadratic(X))
    predicted = Polynomial(form="paper").fit(X, quadratic(X)).predict(unseen)
    np.testing.assert_allclose(predicted, terms(unseen) @ theta)


@pytest.mark.parametrize(("centre", "widths"), [(420.0, 1e-5), (0.0, np.array([1e-9, 1e9]))])
def test_the_variables_units_do_not_matter(centre, widths):
    X, unseen = points(30, 2), points(20, 2, seed=1)
    model = Polynomial().fit(centre + widths * X, quadratic(X))
    np.testing.assert_allclose(
        model.predict(centre + widths * unseen), quadratic(unseen), atol=1e-5
    )

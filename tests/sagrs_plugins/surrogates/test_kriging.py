import numpy as np
import pytest
from scipy import optimize, stats

import sagrs
from sagrs_plugins.surrogates.kriging import Kriging
from sagrs_plugins.surrogates.kriging.kernel import Columns, Kernel
from sagrs_plugins.surrogates.kriging.learning import Fit, PriorDensity
from sagrs_plugins.surrogates.kriging.priors import USUAL

GROUPS, CATEGORICAL = np.array([0, 1, 2, 2, 2, 2, 3]), np.arange(7) > 1


def mixed(count, seed=0):
    """Two numbers, a choice of four and a switch; and a smooth function of them."""
    rng = np.random.default_rng(seed)
    X = np.c_[
        rng.random((count, 2)), np.eye(4)[rng.integers(4, size=count)], rng.random(count) < 0.5
    ]
    return X, np.sin(4 * X[:, 0]) + X[:, 1] * X[:, 6] + X[:, 2:6] @ [0, 1, -1, 0.5]


def fitted(X, y, **options):
    model = Kriging(**options)
    model.groups, model.categorical = GROUPS, CATEGORICAL
    return model.fit(X, y)


def test_the_likelihood_is_scipys_and_its_gradient_matches_finite_differences():
    X, y = mixed(25)
    columns, targets = Columns(GROUPS, CATEGORICAL, USUAL), np.c_[y, y**2]
    learned = np.array([-0.5, 0.3, 0.1, 0.8, -1, 0.4, -3])

    def posterior(learned):
        return Fit(Kernel(columns, learned, columns.inputs(X)), targets)

    fit = posterior(learned)
    matrix = fit.kernel.at(X)[0] + np.exp(-3) * np.eye(25)
    exact = sum(
        stats.multivariate_normal(cov=variance * matrix).logpdf(column)
        for variance, column in zip(fit.variance, targets.T, strict=True)
    )
    assert fit.log_likelihood - 25 * (1 + np.log(2 * np.pi)) == pytest.approx(exact)
    numeric = optimize.approx_fprime(learned, lambda t: posterior(t).log_likelihood, 1e-6)
    assert fit.gradient_and_information()[0] == pytest.approx(numeric, abs=1e-3)


def test_the_priors_precision_gives_its_gradient():
    prior, learned = PriorDensity(4, USUAL), np.array([-2, 0.3, 0.1, 0.8, -1, 0.4, -3])
    numeric = optimize.approx_fprime(learned, lambda t: prior.at(t)[0], 1e-7)
    assert prior.at(learned)[1] @ (prior.mean - learned) == pytest.approx(numeric, abs=1e-4)


def test_noise_is_measured_and_intervals_cover_new_readings():
    (X, y), (unseen, truth), rng = mixed(80), mixed(2000, seed=1), np.random.default_rng(2)
    model = fitted(X, y + rng.normal(0, 0.2, 80), noisy=True)
    mean, std = model.predict(unseen, return_std=True)
    errors = (truth + rng.normal(0, 0.2, 2000) - mean) / np.hypot(std, model.noise_)
    assert model.noise_ == pytest.approx(0.2, rel=0.25)
    assert np.std(mean - truth) < 0.15
    assert 0.8 < np.mean(np.abs(errors) < 1.645) < 0.97


def test_several_outputs_keep_their_own_units():
    (X, y), (unseen, truth) = mixed(60), mixed(50, seed=1)
    model = fitted(X, np.c_[y, 5 - 1e6 * y])
    mean, std = model.predict(unseen, return_std=True)
    assert np.std(mean[:, 0] - truth) < 0.05
    assert mean[:, 1] == pytest.approx(5 - 1e6 * mean[:, 0])
    assert std[:, 1] == pytest.approx(1e6 * std[:, 0])
    assert model.noise_.shape == (2,)


def test_three_variables_are_found_among_a_hundred():
    X = np.random.default_rng(0).random((260, 100))
    y = np.sin(4 * X[:, 7]) + (X[:, 30] - 0.3) ** 2 * 3 + X[:, 71]
    assert np.std(Kriging().fit(X[:60], y[:60]).predict(X[60:]) - y[60:]) < 0.2 * y.std()


@pytest.mark.parametrize("name", ["kriging", "gp", "multi-kernel"])
def test_expecting_is_the_textbook_update_of_the_variance(name):
    (X, y), (others, _) = mixed(30), mixed(9, seed=1)
    posterior = sagrs.load_plugin("surrogate", name).fit(X, y).posterior
    pending, unseen = others[:3], others[3:]
    everything = posterior.kernel.extended(others).matrix
    known, prior = everything[:33, :33], posterior.kernel.at(unseen)[1]
    between = everything[33:, :33]
    exact = prior - np.vecdot(between, np.linalg.solve(known, between.T).T)
    mean, std = posterior.expecting(pending).predict(unseen, return_std=True)
    assert np.ravel(std**2 / posterior.variance) == pytest.approx(exact, rel=1e-3)
    assert mean == pytest.approx(posterior.predict(unseen))

import shutil
from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import multivariate_normal

from sagrs.recommend.posterior import _log_likelihoods
from sagrs.recommend.prior import cache as disk
from sagrs.recommend.prior import cached_prior, learn_prior, taste
from sagrs.recommend.prior.factors import Factors, NormalScores


def test_factors_condition_as_the_full_gaussian_does():
    rng = np.random.default_rng(0)
    factors = Factors(rng.normal(size=9), rng.normal(size=(9, 3)), rng.uniform(0.1, 1, 9))
    rows, values, weights = np.array([7, 2, 4]), rng.normal(size=3), np.array([0.2, 1, 0.5])
    shared = factors.loadings @ factors.loadings[rows].T
    among_rated = shared[rows] + np.diag(factors.noise[rows] / weights)
    expected = factors.mean + shared @ np.linalg.solve(among_rated, values - factors.mean[rows])
    assert factors.given(rows, values, weights) == pytest.approx(expected)


def test_running_likelihoods_match_scipy():
    rng = np.random.default_rng(0)
    root, values = rng.normal(size=(5, 8)), rng.normal(size=5)
    covariance = root @ root.T
    for n, found in list(enumerate(_log_likelihoods(covariance, values)))[1:]:
        exact = multivariate_normal.logpdf(values[:n], cov=covariance[:n, :n])
        assert found == pytest.approx(exact + n / 2 * np.log(2 * np.pi))


def test_normal_scores_are_nearly_standard_and_reversible(two_camps):
    ratings = two_camps.ratings
    scale = NormalScores.learn(ratings)
    scores = scale.of(ratings.values)
    assert abs(scores.mean()) < 0.05 and 0.8 < scores.std() < 1
    assert scale.ratings(scale.of(np.array([1, 2.5, 3, 5]))) == pytest.approx([1, 2.5, 3, 5])


def test_learning_in_blocks_changes_nothing(two_camps, monkeypatch):
    whole = learn_prior(two_camps).taste
    monkeypatch.setattr(taste, "_BLOCK_SIZE", 40)
    assert learn_prior(two_camps).taste.mean == pytest.approx(whole.mean, abs=1e-4)


@pytest.fixture
def learned(monkeypatch):
    """The datasets that had to be learned from."""
    calls = []
    monkeypatch.setattr(disk, "_MIN_RATINGS", 0)
    monkeypatch.setattr(disk, "learn_prior", lambda data: calls.append(data) or learn_prior(data))
    return calls


def test_the_cache_goes_by_content(two_camps, learned):
    first, second = cached_prior(two_camps), cached_prior(replace(two_camps, name="renamed"))
    assert len(learned) == 1
    for part in ("taste", "familiarity"):
        np.testing.assert_equal(vars(getattr(first, part)), vars(getattr(second, part)))
    values = two_camps.ratings.values.copy()
    values[-1] = 3
    cached_prior(replace(two_camps, ratings=replace(two_camps.ratings, values=values)))
    assert len(learned) == 2


def test_a_change_of_settings_is_learned_again(two_camps, learned, tmp_path, monkeypatch):
    monkeypatch.setattr(disk, "_CODE", shutil.copytree(disk._CODE, tmp_path / "code"))
    cached_prior(two_camps)
    source = disk._CODE / "taste.py"
    source.write_bytes(source.read_bytes().replace(b"RANK = ", b"RANK = 1 + "))
    cached_prior(two_camps)
    assert len(learned) == 2


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_cache_is_learned_again(two_camps, learned, cache, kept):
    cached_prior(two_camps)
    (file,) = cache.rglob("*.npz")
    file.write_bytes(file.read_bytes()[:kept])
    cached_prior(two_camps), cached_prior(two_camps)
    assert len(learned) == 2


def test_a_cache_that_cannot_be_written_is_only_a_warning(two_camps, learned, cache, caplog):
    cache.write_text("a file, where the folder should be")
    assert len(cached_prior(two_camps).taste.mean) == 120
    assert "could not be kept" in caplog.text

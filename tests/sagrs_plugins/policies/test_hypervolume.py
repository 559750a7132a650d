import moocore
import numpy as np
import pytest
from scipy.stats import norm

from sagrs import Context, InputError, load_plugin


def gains(means, stds, front, reference, values=None):
    """Each candidate is its own row number, so that the predictions are just as given."""
    context = Context(
        predict=lambda rows: means[rows],
        predict_with_std=lambda rows: (means[rows], np.broadcast_to(stds, means.shape)[rows]),
        points=np.empty((0, 1)),
        values=np.array([reference, reference + 1]) if values is None else values,
        best=0.0,
        pending=np.empty((0, 1)),
        step=0,
        rng=np.random.default_rng(0),
        front=front,
        reference=reference,
    )
    policy = load_plugin("policy", "hypervolume,boldness=1")
    return np.exp(-policy.score(np.arange(len(means)), context))


def added(front, point, reference):
    volume = moocore.Hypervolume(ref=reference)
    return volume(np.vstack([front, point])) - volume(front)


@pytest.mark.parametrize("objectives", [2, 3, 4, 6])
@pytest.mark.parametrize("decimals", [1, 9], ids=["ties", "distinct"])
def test_a_sure_prediction_gains_what_it_adds_to_the_hypervolume(objectives, decimals):
    rng = np.random.default_rng(objectives)
    front = rng.dirichlet(np.ones(objectives), 20).round(decimals)
    means = rng.dirichlet(np.ones(objectives), 30) - rng.uniform(-0.05, 0.2, (30, 1))
    reference = np.full(objectives, 0.8)  # some of the front lies beyond it
    truth = [added(front, mean, reference) for mean in means]
    assert np.count_nonzero(truth) > 10
    assert gains(means, 0.0, front, reference) == pytest.approx(truth, abs=1e-10)


def test_an_unsure_prediction_gains_the_mean_of_what_it_may_add():
    rng = np.random.default_rng(1)
    front, reference = rng.dirichlet(np.ones(3), 8), np.ones(3)
    mean, std = np.array([0.4, 0.3, 0.5]), np.array([0.1, 0.3, 0.2])
    draws = [added(front, y, reference) for y in rng.normal(mean, std, (4000, 3))]
    error = np.std(draws) / np.sqrt(len(draws))
    assert gains(mean[None], std, front, reference) == pytest.approx(np.mean(draws), abs=3 * error)


def test_with_no_front_the_gain_is_a_product_of_expected_improvements():
    means, reference = np.array([[0.5, 1.5]]), np.ones(2)
    truth = np.prod([norm(m).expect(lambda y: 1 - y, ub=1) for m in means[0]])
    assert gains(means, 1.0, np.empty((0, 2)), reference) == pytest.approx(truth)


def test_a_least_value_that_is_reached_again_and_again_is_a_floor():
    front, reference = np.array([[0.0, 1.0], [1.0, 0.1]]), np.full(2, 2.0)
    means = np.array([[-1.0, 1.0], [0.5, 0.5]])
    under, between = gains(means, 0.0, front, reference, values=front)
    assert under > between
    repeated = np.vstack([front, [[0.0, 1.2], [0.0, 1.5]]])
    under, between = gains(means, 0.0, front, reference, values=repeated)
    assert 0 < under < between


def test_boldness_must_be_positive():
    with pytest.raises(InputError, match="boldness must be positive"):
        load_plugin("policy", "hypervolume,boldness=0")

import numpy as np
import pytest

from sagrs import Context, InputError, load_plugin


def column(*numbers):
    return np.array(numbers, dtype=float).reshape(-1, 1)


def context(pending=(), std=np.abs):
    """One result, at 0, and a model whose value is the point itself."""
    return Context(
        predict=np.ravel,
        predict_with_std=lambda X: (X.ravel(), std(X.ravel())),
        points=column(0),
        values=np.zeros(1),
        best=0.0,
        pending=column(*pending),
        step=1,
        rng=np.random.default_rng(0),
    )


def picked(spec, candidates, count, **known):
    indices = load_plugin("policy", spec).pick(column(*candidates), count, context(**known))
    return [candidates[index] for index in indices]


@pytest.mark.parametrize("name", ["best", "uncertain", "novelty", "cluster", "generational"])
def test_the_inner_search_follows_the_prediction(name):
    assert load_plugin("policy", name).score(column(3, 1), context()).tolist() == [3, 1]


def test_novelty_keeps_away_from_results_pending_points_and_its_own_picks():
    assert picked("novelty,shortlist=1", [1, 5, 9, 10], 2) == [10, 5]
    assert picked("novelty,shortlist=1", [1, 5, 9, 10], 1, pending=[9.5]) == [5]


def test_only_the_shortlist_is_picked_from():
    assert picked("novelty", [1, 5, 9, 10], 1) == [5]
    assert picked("novelty", [1, 5, 9, 10], 3) == [9, 5, 1]


def test_uncertain_follows_the_models_deviation_and_spreads_a_batch():
    def doubts_five(x):
        return 1 + 3 * np.exp(-((x - 5) ** 2))

    candidates = [1, 5, 5.1, 10]
    assert picked("uncertain,shortlist=1", candidates, 1, std=doubts_five) == [5]
    assert 5.1 not in picked("uncertain,shortlist=1", candidates, 2, std=doubts_five)


def test_cluster_takes_the_middle_of_each_group():
    assert picked("cluster,shortlist=1", [1, 2, 3, 50, 51, 52, 97, 98, 99], 3) == [2, 51, 98]


@pytest.mark.filterwarnings("error")
def test_cluster_picks_distinct_candidates_among_near_duplicates():
    assert len(set(picked("cluster,shortlist=1", [1, 1 + 1e-15, 1 + 2e-15, 9], 4))) == 4


def test_generational_evaluates_every_few_generations():
    policy = load_plugin("policy", "generational,every=3")
    assert list(filter(policy.evaluates, range(1, 10))) == [3, 6, 9]


@pytest.mark.parametrize("spec", ["generational,every=0", "novelty,shortlist=0"])
def test_bad_options_are_refused(spec):
    with pytest.raises(InputError, match="must be"):
        load_plugin("policy", spec)

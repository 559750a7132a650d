import itertools
import json

import numpy as np
import pytest
from scipy.stats import kendalltau, spearmanr

import sagrs
from sagrs.engine.model import Model
from sagrs.genomes import views
from sagrs.genomes.kinds import recognise

RNG = np.random.default_rng(0)
ORDERS = RNG.random((140, 8)).argsort()


def squared_distances(first, second):
    return [
        np.sum((view[0] * 1.0 - view[1]) ** 2)
        for view in views.of_orders(np.array([first, second]))
    ]


def test_distances_between_orders_are_the_classical_ones():
    for first, second in itertools.pairwise(ORDERS[:10]):
        rank, place, footrule, adjacency, precedence, _ = squared_distances(first, second)
        here, there = first.argsort(), second.argsort()
        edges = [set(map(frozenset, zip(o, np.roll(o, 1), strict=True))) for o in (first, second)]
        assert 1 - 6 * rank / (8 * 63) == pytest.approx(spearmanr(here, there).statistic)
        assert 1 - 2 * precedence / 28 == pytest.approx(kendalltau(here, there).statistic)
        assert (place, footrule) == (2 * (first != second).sum(), np.abs(here - there).sum())
        assert adjacency == len(edges[0] ^ edges[1])


LENGTHS = RNG.random((8, 8))


@pytest.mark.parametrize(
    ("cost", "view"),
    [
        (lambda orders: (LENGTHS + LENGTHS.T)[orders, np.roll(orders, 1, axis=1)].sum(axis=1), 3),
        (lambda orders: LENGTHS[orders, np.arange(8)].sum(axis=1), 1),
        (lambda orders: orders.argsort() @ LENGTHS[0], 0),
    ],
)
def test_the_surrogate_learns_which_view_matters(cost, view):
    seen = views.of_orders(ORDERS)
    points, values, memory = views.joined(seen), cost(ORDERS), {}
    surrogate = sagrs.load_plugin("surrogate", "multi-kernel")
    model = Model(
        surrogate, points[:100], values[:100], memory, groups=views.groups_of(seen), fits=4
    )
    assert np.argmax(memory["weights"]) == 2 * view
    assert np.std(model.predict(points[100:]) - values[100:]) < 0.1 * values.std()


@pytest.mark.parametrize(
    "examples",
    [
        [[0, 1, 1], [1, 0, 0]],
        [list("abc"), list("cab")],
        [[0.5, 1e-9], [2.0, 3.0]],
        [[3, "relu", 0.1], [5, "tanh", 0.2]],
        [[[0, 1], [2, 2]], [[1, 1], [0, 2]]],
        [[], [1, 2]],
        [{"set": [1, 2]}, {"set": []}],
        [{"dict": [["a", 1]]}, {"dict": [["a", 2], ["b", None]]}],
        [[{"tree": [["neg", 1], ["x", 0]]}], [{"tree": [[0.5, 0]]}]],
        [{"tree": [["neg", 1], ["x", 0]]}, {"tree": [[0.5, 0]]}],
    ],
    ids=json.dumps,
)
def test_different_genes_get_different_features_of_one_width(examples):
    describe = recognise(examples).describe
    both, alone = views.joined(describe(examples)), views.joined(describe(examples[1:]))
    assert np.isfinite(both).all() and (both[0] != both[1]).any()
    assert (alone == both[1:]).all()


@pytest.mark.parametrize(
    "examples", [[[0, 1, 1], [1, 0, 0]], [[0, 1, 2], [2, 0, 1]], [[0.5, 2, 3]]]
)
@pytest.mark.parametrize("stranger", [[], [7, 7, 7, 7], [float("nan"), None, "a"]], ids=str)
def test_genes_unlike_the_examples_are_still_described(examples, stranger):
    assert np.isfinite(views.joined(recognise(examples).describe([examples[0], stranger]))).all()


def test_a_long_permutation_has_features_in_proportion():
    assert views.joined(views.of_orders(RNG.random((2, 2000)).argsort())).shape[1] < 15_000

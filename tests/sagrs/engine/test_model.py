"""Any surrogate serves, and a user's object is left as it was."""

import json
from dataclasses import dataclass

import numpy as np
import pytest
from sklearn.linear_model import BayesianRidge, LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures

import sagrs
from sagrs.engine.state import SearchState, State, dump, load

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

POINTS = np.random.default_rng(0).random((30, 2))


def bowl(x):
    return float(((x - 0.7) ** 2).sum())


@pytest.mark.parametrize("in_ensemble", [False, True])
def test_a_pipeline_is_a_surrogate_and_is_not_changed(in_ensemble):
    pipeline = make_pipeline(PolynomialFeatures(2), LinearRegression())
    ensemble = sagrs.load_plugin("surrogate", "ensemble", members=[pipeline, "rbf"])
    surrogate = ensemble if in_ensemble else pipeline
    assert sagrs.minimize(bowl, [(-2, 3)] * 2, budget=30, seed=1, surrogate=surrogate).fun < 1e-4
    assert pipeline.memory is None
    assert not hasattr(pipeline[-1], "coef_")


def test_a_pipelines_own_uncertainty_is_used():
    pipeline = make_pipeline(PolynomialFeatures(2), BayesianRidge())
    model = sagrs.Model(pipeline, POINTS, np.sin(5 * POINTS).sum(axis=1))
    assert model.predict_with_std(POINTS)[1] == pytest.approx(
        pipeline.predict(POINTS, return_std=True)[1]
    )


@pytest.mark.parametrize("name", ["polynomial", "taylor", "sklearn.linear_model:LinearRegression"])
def test_several_outputs_are_predicted_in_their_columns(name):
    matrix = np.array([[1.0, 2, -3], [4, 0, 6]])
    model = sagrs.Model(sagrs.load_plugin("surrogate", name), POINTS, POINTS @ matrix)
    mean, std = model.predict_with_std(np.array([[2.0, 1]]))
    assert mean[0] == pytest.approx([6, 4, 0], abs=1e-6)
    assert std.shape == (1, 3)


def test_a_catalogue_waits_for_results_before_it_fits_an_estimator():
    space = {"n": sagrs.Integer(0, 50)}
    result = sagrs.minimize(
        lambda x: x["n"], space, budget=6, seed=1, preset="catalogue", surrogate=BayesianRidge()
    )
    assert result.fun == 0


def test_a_copy_of_a_plugin_under_another_name_searches_alike():
    by_entry_point, by_module = (
        sagrs.minimize(bowl, [(-2, 3)] * 2, budget=14, seed=1, surrogate=name, **options).history
        for options in [{"preset": "paper", "pool_size": 6, "generations": 3}]
        for name in ("rbf", "sagrs_plugins.surrogates.rbf:RBFNetwork")
    )
    assert by_entry_point == by_module


@dataclass
class Part(State):
    count: int = 0


@dataclass
class Whole(SearchState):
    part: Part | None = None


def test_a_state_is_kept_as_json_and_reset_on_any_mismatch():
    stored = json.loads(json.dumps(dump(Whole(part=Part(3)))))
    assert load(Whole, stored) == Whole(part=Part(3))
    for part in {"@": "Part 2", "count": 3}, {"@": "Part 1", "total": 3}, {"@": "Part 1"}:
        assert load(Whole, stored | {"part": part}) == Whole()
    assert load(SearchState, stored) == SearchState()
    assert load(Whole, {"progress": {"seen": 4}}) == Whole()


def test_undeclared_noise_is_reported_with_an_estimate():
    rng = np.random.default_rng(0)
    noisy = sagrs.minimize(lambda x: bowl(x) + rng.normal(), [(-2, 3)] * 2, budget=60, seed=1)
    assert noisy.noise["deviation"] == pytest.approx(1, rel=0.4)
    assert abs(noisy.noise["estimate"] - bowl(noisy.x)) < abs(noisy.fun - bowl(noisy.x)) / 2
    assert sagrs.minimize(sagrs.load_objective("rosenbrock"), budget=60, seed=1).noise is None

"""The built-ins pass every check, and each check catches a plugin with that fault."""

import random
import threading
from types import SimpleNamespace

import numpy as np
import pytest
from deap import tools
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestRegressor
from sklearn.neighbors import KNeighborsRegressor

from sagrs import InputError
from sagrs.plugins.discovery import GROUPS, installed
from sagrs.testing import CheckFailed, checks, held_out_errors
from sagrs_plugins.policies.best import Best
from sagrs_plugins.surrogates.gp import GaussianProcess
from sagrs_plugins.surrogates.rbf import RBFNetwork

SOUND = [
    *[(kind, e.name) for kind in GROUPS for e in installed(kind) if e.dist.name == "sagrs"],
    ("surrogate", "polynomial,form=paper"),
    ("surrogate", "rbf,centres=10"),
    ("surrogate", "rbf,noisy=true"),
    ("objective", "sphere,noise=1,shift=0.1"),
]


@pytest.mark.parametrize(("kind", "spec"), SOUND)
def test_built_ins_pass(kind, spec):
    verdicts = [check.verdict() for check in checks(kind, spec)]
    assert [verdict for verdict in verdicts if verdict.outcome in ("failed", "warned")] == []


def test_the_papers_network_has_only_its_known_fault():
    verdicts = [check.verdict() for check in checks("surrogate", "rbf,form=paper")]
    (fault,) = [verdict for verdict in verdicts if verdict.outcome in ("failed", "warned")]
    assert fault.outcome == "warned"
    assert "+ 1e+06" in fault.reason  # its formula has no constant term


def test_a_stock_regressor_passes():
    verdicts = [check.verdict() for check in checks("surrogate", RandomForestRegressor(3))]
    assert [verdict for verdict in verdicts if verdict.outcome == "failed"] == []


def network(fit=RBFNetwork.fit, predict=RBFNetwork.predict, **attributes):
    return type("Faulty", (RBFNetwork,), {"fit": fit, "predict": predict, **attributes})


def post(change):
    """A network whose predictions pass through `change`."""
    return network(predict=lambda self, X: change(RBFNetwork.predict(self, X), X))


def pre(change):
    """A network whose training data pass through `change`."""
    return network(fit=lambda self, X, y: RBFNetwork.fit(self, *change(self, X, y)))


def hoard(self, X, y):
    self.seen = [*getattr(self, "seen", []), (X, y)]
    return map(np.concatenate, zip(*self.seen, strict=True))


def overconfident(self, X, return_std=False):
    mean = RBFNetwork.predict(self, X)
    return (mean, np.zeros(len(X))) if return_std else mean


def rescaled(factor):
    """A Gaussian process whose deviations are `factor` times what they should be."""

    def predict(self, X, return_std=False):
        mean, std = GaussianProcess.predict(self, X, return_std=True)
        return (mean, factor * std) if return_std else mean

    return type("Faulty", (GaussianProcess,), {"predict": predict})


def objective(function, **attributes):
    members = {"space": [(0, 1)] * 2, "__call__": lambda self, x: function(x)}
    return type("Faulty", (), members | attributes)


def policy(**methods):
    return type("Faulty", (Best,), {name: staticmethod(f) for name, f in methods.items()})


class FirstOutputOnly:
    multi_output = True

    def fit(self, X, y): ...

    def predict(self, X):
        return X[:, 0]


class Hoarder(FirstOutputOnly):
    def __init__(self):
        self.memory = {}

    def fit(self, X, y):
        self.memory["points"] = X


class Contrary(Best):
    several_objectives = True

    def score(self, X, context):
        return -context.predict(X).sum(axis=1)


class Shuffles:
    def mate_factory(self, population):
        population.reverse()
        return tools.cxTwoPoint


def spoil(X):
    X += 1
    return X[:, 0]


FAULTY = {
    "surrogate": {
        "predicts_one_number_a_point": post(lambda y, X: y[None, :]),
        "learns_a_smooth_function": DummyRegressor(),
        "leaves_the_candidates_alone": post(lambda y, X: spoil(X)),
        "predicts_alike_in_any_batch": post(lambda y, X: y - y.mean()),
        "is_repeatable": post(lambda y, X: y + random.random()),
        "carries_nothing_over_but_memory": pre(hoard),
        "works_in_any_units": pre(lambda self, X, y: (X, y + np.log(y.std() - 1e-9))),
        "copes_with_awkward_points": pre(lambda self, X, y: (X, y + np.linalg.inv(X.T @ X)[0, 0])),
        "copes_with_awkward_values": pre(lambda self, X, y: (X, y if y.std() else y * np.nan)),
        "gives_a_sound_uncertainty": network(predict=overconfident),
        "gives_deviations_the_size_of_its_errors": rescaled(1e-3),
        "gives_an_invertible_metric": network(metric_=np.ones((2, 2))),
        "keeps_plain_data_in_memory": Hoarder,
        "smooths_when_told_of_noise": type("Faulty", (KNeighborsRegressor,), {"noisy": False})(1),
        "estimates_the_noise": network(noise_=0.15**2),
        "gives_a_finite_far_gain": network(far_gain_=np.nan),
        "warps_without_reordering": network(warped_=SimpleNamespace(values=np.arange(40))),
        "expects_pending_points": type("Faulty", (GaussianProcess,), {"expecting": lambda s, X: s}),
        "learns_with_groups_and_options": type("Faulty", (DummyRegressor,), {"groups": None}),
        "fits_several_outputs_at_once": FirstOutputOnly,
        "advises_before_any_result": type("Faulty", (KNeighborsRegressor,), {"has_prior": True}),
        "guides_a_search": pre(lambda self, X, y: (X, y * np.nan)),
    },
    "objective": {
        "has_a_valid_space": objective(sum, space=[(1, 0)]),
        "returns_numbers_that_vary": objective(lambda x: 1.0),
        "is_repeatable": objective(lambda x: random.random()),
        "never_beats_its_optimum": objective(sum, optimum=5),
        "can_be_sent_to_a_worker": objective(sum, lock=threading.Lock()),
    },
    "policy": {
        "scores_one_number_a_candidate": policy(score=lambda X, context: X),
        "tells_candidates_apart": policy(score=lambda X, context: np.zeros(len(X))),
        "picks_as_many_as_asked": policy(pick=lambda X, count, context: [0] * count),
        "leaves_its_arguments_alone": policy(score=lambda X, context: spoil(X)),
        "is_repeatable": policy(score=lambda X, context: random.sample(range(len(X)), len(X))),
        "works_in_any_units": policy(score=lambda X, context: context.predict(X).round(6)),
        "evaluates_some_generation": policy(evaluates=lambda generation: False),
        "guides_a_search": policy(score=lambda X, context: 1 / 0),
        "values_what_extends_a_front": Contrary,
        "guides_a_search_for_a_front": type("Faulty", (Contrary,), {"score": lambda *_: 1 / 0}),
    },
    "crossover": {
        "gives_children_in_any_dimension": tools.cxOnePoint,
        "copes_with_equal_and_extreme_parents": lambda a, b: ([1 / (a[0] - b[0])] * len(a),),
        "makes_something_new": lambda a, b: (b, a),
        "leaves_the_population_alone": Shuffles,
        "is_repeatable": lambda a, b: (np.random.default_rng().random(len(a)),),
        "improves_a_population": lambda a, b: ([1.0] * len(a),),
    },
}


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(("kind", "name"), [(k, name) for k in FAULTY for name in FAULTY[k]])
def test_a_fault_is_caught(kind, name):
    by_name = {check.__name__: check for check in checks(kind, FAULTY[kind][name])}
    assert by_name.keys() == FAULTY[kind].keys()
    verdict = by_name[name].verdict()
    assert verdict.outcome == "failed"
    assert verdict.reason


@pytest.mark.parametrize(("factor", "word"), [(1e-2, "small"), (1e3, "large")])
def test_deviations_of_the_wrong_size_are_named(factor, word):
    [check] = [c for c in checks("surrogate", rescaled(factor)) if "deviations" in c.__name__]
    with pytest.raises(CheckFailed, match=f"times too {word}"):
        check()


def test_an_optimum_is_judged_in_the_direction_of_a_named_objective():
    gain = objective(lambda x: {"gain": sum(x)}, objectives={"gain": "max"}, optimum=2)
    assert {check().outcome for check in checks("objective", gain)} == {"passed"}


def test_a_call_raises_with_the_reason():
    with pytest.raises(CheckFailed, match="the same value everywhere"):
        checks("surrogate", DummyRegressor)[1]()


def test_a_plugin_that_cannot_load_is_one_error():
    with pytest.raises(InputError, match="did you mean 'rbf'"):
        checks("surrogate", "rbff")


def test_a_ready_object_is_left_unfitted():
    forest = RandomForestRegressor(5)
    checks("surrogate", forest)[1]()
    assert not hasattr(forest, "estimators_")


def test_predicting_the_mean_scores_about_one():
    assert list(held_out_errors(DummyRegressor()).values()) == pytest.approx([1] * 5, abs=0.05)

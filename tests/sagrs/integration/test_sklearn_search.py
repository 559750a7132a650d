import pickle
from typing import ClassVar

import numpy as np
import pytest
from scipy import stats
from sklearn.base import clone, is_regressor
from sklearn.datasets import load_diabetes, load_iris
from sklearn.exceptions import FitFailedWarning
from sklearn.linear_model import Ridge
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    KFold,
    ParameterGrid,
    RandomizedSearchCV,
    cross_val_score,
)
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sagrs
from sagrs import SurrogateSearchCV
from sagrs.integration.sklearn_space import Parameters

X, y = load_diabetes(return_X_y=True)
ALPHA = {"alpha": sagrs.Real(1e-4, 1e3, log=True)}


def by_alpha(search, key):
    return dict(zip(search.cv_results_["param_alpha"], search.cv_results_[key], strict=True))


@pytest.mark.filterwarnings("ignore:One or more of the")
@pytest.mark.parametrize("batch_size", [1, 2])
def test_on_a_grid_it_agrees_with_grid_search_failures_included(batch_size):
    grid = {"alpha": [-2.0, -1.0, 0.01, 0.1, 10.0]}
    shared = {
        "cv": 3,
        "scoring": ["r2", "neg_max_error"],
        "refit": "r2",
        "return_train_score": True,
    }
    with pytest.warns(FitFailedWarning):
        ours = SurrogateSearchCV(Ridge(), grid, batch_size=batch_size, random_state=0, **shared)
        ours.fit(X, y)
        theirs = GridSearchCV(Ridge(), grid, **shared).fit(X, y)
    assert ours.cv_results_.keys() == theirs.cv_results_.keys()
    for key in ("mean_test_r2", "rank_test_r2", "split2_train_neg_max_error"):
        assert by_alpha(ours, key) == pytest.approx(by_alpha(theirs, key), nan_ok=True)
    assert (ours.best_params_, ours.best_score_) == (theirs.best_params_, theirs.best_score_)
    assert ours.predict(X) == pytest.approx(theirs.predict(X))


def test_reaches_a_fine_grids_score_in_few_candidates():
    grid = GridSearchCV(Ridge(), {"alpha": np.logspace(-4, 3, 50)}, cv=3).fit(X, y)
    search = SurrogateSearchCV(Ridge(), ALPHA, n_iter=15, cv=3, random_state=0).fit(X, y)
    assert len(search.cv_results_["params"]) == 15
    assert search.best_score_ == search.result_.fun == pytest.approx(grid.best_score_, abs=1e-3)


def test_it_clones_repeats_and_pickles():
    search = SurrogateSearchCV(Ridge(), ALPHA, n_iter=4, cv=2, random_state=3)
    again = pickle.loads(pickle.dumps(clone(search).fit(X, y)))
    assert search.fit(X, y).cv_results_["params"] == again.cv_results_["params"]
    assert is_regressor(search)


def test_around_a_pipeline_and_inside_one():
    flowers = load_iris(return_X_y=True)
    space = {
        "scale": [StandardScaler(), "passthrough"],
        "svc__C": stats.loguniform(0.1, 100),
        "svc__degree": stats.randint(2, 4),
        "svc__coef0": stats.uniform(1, 2),
    }
    model = Pipeline([("scale", None), ("svc", SVC(kernel="poly"))])
    around = SurrogateSearchCV(model, space, n_iter=8, cv=2, random_state=0).fit(*flowers)
    assert set(around.cv_results_["param_svc__degree"]) == {2, 3}
    assert all(1 <= coef0 <= 3 for coef0 in around.cv_results_["param_svc__coef0"])
    assert around.score(*flowers) > 0.9
    inside = SurrogateSearchCV(SVC(), {"C": sagrs.Real(1, 10)}, n_iter=2, cv=2)
    assert cross_val_score(make_pipeline(StandardScaler(), inside), *flowers, cv=2).min() > 0.8


def space_of(given):
    parameters = Parameters(given, np.random.RandomState(0))
    return sagrs.Space(parameters.variables), parameters


def candidates(given):
    space, parameters = space_of(given)
    return [parameters.candidate(x) for x in space.decode_all(space.enumerate())]


@pytest.mark.parametrize(
    "given",
    [
        {"a": [1, 1.0, "sqrt", "1", True]},
        {"a": range(2, 602), "b": (True, False)},
        {"a": range(10, 0, -3), "b": (1, 100), "c": [[1, 2], (1, 2), {0: 1}]},
        {"a": np.linspace(0, 1, 3000)},
        {"a": [(n, n) for n in range(1500)]},
        {"a": [None, 9, 3, 5, 7, 1, 2], "b": np.array(["p", "q"])},
        [{"k": ["linear"], "C": [1, 2]}, {"k": ["rbf"], "C": [1, 2], "g": [3, 4]}, {"C": [5]}, {}],
        {},
    ],
)
def test_the_candidates_are_those_of_scikit_learns_grid(given):
    assert sorted(repr(sorted(c.items())) for c in candidates(given)) == sorted(
        repr(sorted(c.items())) for c in ParameterGrid(given)
    )


def test_a_list_of_numbers_is_one_ordered_variable_without_repeats():
    given = {"a": [10, 0.1, 1000, 1, 10, 100]}
    assert [c["a"] for c in candidates(given)] == [0.1, 1, 10, 100, 1000]
    assert space_of(given)[0].enumerate().tolist() == [[0], [0.25], [0.5], [0.75], [1]]


@pytest.mark.parametrize(
    "given", [stats.expon(scale=100), stats.norm(3, 2), stats.uniform(0, 4), stats.lognorm(2)]
)
def test_a_distribution_is_searched_by_its_quantiles(given):
    space, _ = space_of({"a": given})
    values = [space.decode([u])["a"] for u in (0, 0.25, 0.5, 1)]
    assert given.cdf(values) == pytest.approx([0, 0.25, 0.5, 1], abs=0.002)
    assert values[0] > given.support()[0]


def test_a_discrete_distribution_or_anything_with_rvs_gives_its_own_values():
    class Layers:
        def rvs(self, random_state):
            return (8,) * random_state.randint(1, 3)

    assert repr(candidates({"a": stats.binom(2, 0.5)})) == "[{'a': 0}, {'a': 1}, {'a': 2}]"
    assert {c["a"] for c in candidates({"a": Layers()})} == {(8,), (8, 8)}


def test_a_list_of_dicts_fits_only_what_belongs_together():
    dicts = [{"kernel": ["linear"]}, {"kernel": ["poly"], "degree": [2, 3]}]
    search = SurrogateSearchCV(SVC(), dicts, cv=2).fit(*load_iris(return_X_y=True))
    assert sorted(map(repr, search.cv_results_["params"])) == [
        "{'kernel': 'linear'}",
        "{'kernel': 'poly', 'degree': 2}",
        "{'kernel': 'poly', 'degree': 3}",
    ]


def test_every_candidate_gets_the_same_folds():
    search = SurrogateSearchCV(Ridge(), {"random_state": [1, 2, 3]}, cv=KFold(3, shuffle=True))
    assert np.ptp(search.fit(X, y).cv_results_["split0_test_score"]) == 0


def test_groups_reach_the_splitter():
    groups = np.arange(len(y)) % 3
    search = SurrogateSearchCV(Ridge(), ALPHA, n_iter=2, cv=GroupKFold(3)).fit(X, y, groups=groups)
    scores = cross_val_score(search.best_estimator_, X, y, groups=groups, cv=GroupKFold(3))
    assert search.best_score_ == pytest.approx(scores.mean())


@pytest.mark.parametrize(
    ("space", "options", "cause"),
    [
        ({"alpha": sagrs.Real(-2, -1)}, {}, "fits failed"),
        ({"alpha": [-1.0, 1.0]}, {"error_score": "raise"}, "'alpha' parameter"),
        ({"alfa": [1.0]}, {}, "alfa"),
        ({"alpha": 1.0}, {}, "'alpha': the options must be a list"),
        (ALPHA, {"n_iter": 0}, "n_iter"),
    ],
)
def test_mistakes_are_value_errors(space, options, cause):
    with pytest.raises(ValueError, match=cause):
        SurrogateSearchCV(Ridge(), space, cv=2, **options).fit(X, y)


@pytest.mark.parametrize("first", ["linear", "poly"])
def test_a_condition_is_on_its_own_dicts_parameter(first):
    degree = sagrs.Integer(2, 3, when="kernel == 'poly'")
    dicts = [{"kernel": [first]}, {"kernel": ["rbf", "poly"], "degree": degree}]
    search = SurrogateSearchCV(SVC(), dicts, cv=2).fit(*load_iris(return_X_y=True))
    tried = {(each["kernel"], each.get("degree")) for each in search.cv_results_["params"]}
    assert tried == {(first, None), ("rbf", None), ("poly", 2), ("poly", 3)}


class LateBloomer(Ridge):
    """Fails for as long as `failures` has items."""

    failures: ClassVar[list] = []

    def fit(self, X, y):
        if self.failures:
            raise RuntimeError(self.failures.pop())
        return super().fit(X, y)


@pytest.mark.filterwarnings("ignore:One or more of the")
@pytest.mark.parametrize("search", [SurrogateSearchCV, RandomizedSearchCV])
def test_every_candidate_is_tried_before_it_gives_up(search):
    search = search(LateBloomer(), {"alpha": stats.uniform(0, 1)}, n_iter=19, cv=2, random_state=0)
    LateBloomer.failures[:] = ["too soon"] * 34
    with pytest.warns(FitFailedWarning):
        scores = search.fit(X, y).cv_results_["mean_test_score"]
    assert np.isnan(scores).tolist() == [True] * 17 + [False] * 2
    LateBloomer.failures[:] = ["too soon"] * 38
    with pytest.raises(ValueError, match=r"(?s)All the 38 fits failed.*too soon"):
        search.fit(X, y)


@pytest.mark.skipif(not hasattr(GridSearchCV, "set_callbacks"), reason="they came with 1.9")
@pytest.mark.parametrize("batch_size", [1, 2])
def test_callbacks_hear_what_they_do_from_a_randomized_search(batch_size):
    from sklearn.callback import FitCallback

    class Listener(FitCallback):
        def __init__(self):
            self.events = []

        def setup(self, estimator, context):
            self.events.append("setup")

        def teardown(self, estimator, context):
            self.events.append("teardown")

        def on_fit_task_begin(self, estimator, context):
            self.events.append(("begin", context.task_name, context.task_id, context.max_subtasks))

        def on_fit_task_end(self, estimator, context):
            self.events.append(("end", context.task_name, context.task_id))

    ours, theirs = Listener(), Listener()
    shared = {
        "estimator": Ridge(),
        "param_distributions": {"alpha": stats.uniform(0, 1)},
        "n_iter": 3,
        "cv": 2,
    }
    SurrogateSearchCV(**shared, batch_size=batch_size).set_callbacks(ours).fit(X, y)
    RandomizedSearchCV(**shared).set_callbacks(theirs).fit(X, y)
    assert ours.events == theirs.events
    assert ("end", "candidate-split-evaluation", 5) in ours.events

"""Small mixed spaces: COCO's bbob-mixint, and scikit-learn models on their bundled data.

Each problem is a group of its own, and so gets its own speed-up.
"""

import warnings
from functools import partial

import cocoex
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import ElasticNet
from sklearn.model_selection import KFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR
from sklearn.tree import DecisionTreeRegressor

from sagrs import Choice, Integer, Real
from sagrs.experiments import Problem

MIXINT = [1, 3, 6, 8, 10, 13, 15, 17, 20, 21]  # two from each of BBOB's five groups
DIM = 5


class Mixint:
    coco = None  # loaded at the first call, because it cannot be sent to a worker

    def __init__(self, function):
        self.function = function
        coco = self.load()
        ranges = zip(coco.lower_bounds.tolist(), coco.upper_bounds.tolist(), strict=True)
        self.space = {
            f"x{axis}": (Integer if axis < coco.number_of_integer_variables else Real)(*ends)
            for axis, ends in enumerate(ranges)
        }

    def load(self):
        return cocoex.Suite("bbob-mixint", "instances: 1", f"dimensions: {DIM}")[self.function - 1]

    def __call__(self, x):
        if self.coco is None:
            self.coco = self.load()
        return float(self.coco([x[name] for name in self.space]))


def tuning(name, model, data, scoring, **space):
    X, y = getattr(datasets, f"load_{data}")(return_X_y=True)

    def score(x):
        folds = KFold(3, shuffle=True, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return cross_val_score(model(**x), scale(X), y, cv=folds, scoring=scoring).mean()

    return Problem(score, bounds=space, budget=60, maximize=True, name=name, group=name)


def mixed():
    for function in MIXINT:
        name = f"mixint f{function}"
        yield Problem(Mixint(function), budget=20 * DIM, name=name, group=name)
    yield tuning(
        "svr",
        partial(SVR, max_iter=20_000),
        "diabetes",
        "r2",
        C=Real(1e-2, 1e4, log=True),
        gamma=Real(1e-4, 1.0, log=True),
        epsilon=Real(0.1, 100.0, log=True),
        kernel=Choice(["rbf", "sigmoid", "poly"]),
    )
    yield tuning(
        "svc",
        partial(SVC, max_iter=20_000),
        "breast_cancer",
        "roc_auc",
        C=Real(1e-3, 1e3, log=True),
        gamma=Real(1e-5, 1.0, log=True),
        kernel=Choice(["rbf", "sigmoid", "poly"]),
        class_weight=Choice([None, "balanced"]),
    )
    yield tuning(
        "tree",
        partial(DecisionTreeRegressor, random_state=0),
        "diabetes",
        "r2",
        max_depth=Integer(1, 12),
        min_samples_leaf=Integer(1, 100, log=True),
        max_features=Real(0.1, 1.0),
        ccp_alpha=Real(0.1, 1e3, log=True),
        splitter=Choice(["best", "random"]),
    )
    yield tuning(
        "neighbours",
        KNeighborsClassifier,
        "wine",
        "neg_log_loss",
        n_neighbors=Integer(1, 100, log=True),
        p=Real(1.0, 4.0),
        weights=Choice(["uniform", "distance"]),
    )
    yield tuning(
        "elastic-net",
        ElasticNet,
        "diabetes",
        "r2",
        alpha=Real(1e-4, 1e2, log=True),
        l1_ratio=Real(0.01, 1.0),
        max_iter=Integer(1, 1000, log=True),
        positive=Choice([False, True]),
    )

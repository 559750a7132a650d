"""Tune a support vector machine on scikit-learn's breast cancer data, in two ways.

python examples/tune_model.py
sagrs run --objective examples/tune_model.py:error --bounds -2:3 --bounds -5:0 --budget 30
"""

from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_score, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

import sagrs

X, X_test, y, y_test = train_test_split(*load_breast_cancer(return_X_y=True), random_state=0)


def error(x):
    """The share of wrong answers, for x = (log10 of C, log10 of gamma)."""
    model = make_pipeline(StandardScaler(), SVC(C=10 ** x[0], gamma=10 ** x[1]))
    return 1 - cross_val_score(model, X, y, cv=3).mean()


if __name__ == "__main__":
    space = {
        "svc__C": sagrs.Real(1e-2, 1e3, log=True),
        "svc__gamma": sagrs.Real(1e-5, 1, log=True),
        "svc__kernel": ["rbf", "sigmoid"],
    }
    model = make_pipeline(StandardScaler(), SVC())
    search = sagrs.SurrogateSearchCV(model, space, n_iter=30, cv=3, random_state=0).fit(X, y)
    print(search.result_)
    print(f"Accuracy on held-out data: {search.score(X_test, y_test):.3f}")

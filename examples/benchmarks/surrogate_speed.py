"""CPU time of fitting `polynomial` and `rbf`, beside the libraries' own models.

OMP_NUM_THREADS=1 python examples/benchmarks/surrogate_speed.py
"""

import time
import timeit

import numpy as np
from scipy.interpolate import RBFInterpolator
from sklearn.linear_model import LinearRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler

import sagrs


class ScipyRBF:
    def fit(self, X, y):
        self.predict = RBFInterpolator(X, y, kernel="cubic", degree=2)


def microseconds(function, *arguments):
    timer = timeit.Timer(lambda: function(*arguments), timer=time.process_time)
    return 1e6 * min(timer.repeat(repeat=5, number=10)) / 10


peers = {
    "polynomial": make_pipeline(StandardScaler(), PolynomialFeatures(2), LinearRegression()),
    "rbf": ScipyRBF(),
}
for name, peer in peers.items():
    for count, dim in (30, 2), (300, 20):
        X = np.random.default_rng(0).random((count, dim))
        models, y = (sagrs.load_plugin("surrogate", name), peer), np.sin(X).sum(axis=1)
        ours, theirs = (microseconds(model.fit, X, y) for model in models)
        print(
            f"{name}, {count} points in {dim}-d: {ours:.0f} µs, {ours / theirs:.2f} of the peer's"
        )

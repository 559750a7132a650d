"""CPU time of `polynomial` and `rbf`, beside the same models taken straight from the libraries.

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
print("surrogate   points  dim      fit  of peer's   predict 100  of peer's")
for name, peer in peers.items():
    for count, dim in (30, 2), (300, 20):
        X, candidates = np.split(np.random.default_rng(0).random((count + 100, dim)), [count])
        y = np.sin(X).sum(axis=1)
        models = sagrs.load_plugin("surrogate", name), peer
        fit, peer_fit = (microseconds(model.fit, X, y) for model in models)
        predict, peer_predict = (microseconds(model.predict, candidates) for model in models)
        print(
            f"{name:11} {count:6} {dim:4} {fit:5.0f} µs {fit / peer_fit:10.2f} "
            f"{predict:10.0f} µs {predict / peer_predict:10.2f}"
        )

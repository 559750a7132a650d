"""Choose which of 30 measurements a nearest-neighbour classifier of tumours should use.

python examples/deap_scripts/feature_selection.py
"""

import random

import numpy as np
from deap import base, creator, tools
from deap.algorithms import eaSimple
from sklearn.datasets import load_breast_cancer
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale

from sagrs.algorithms import eaSurrogate

X, y = load_breast_cancer(return_X_y=True)
X = scale(X)


def error(chosen):
    """The cross-validated Brier score, and a small price for each measurement."""
    if not any(chosen):
        return (1.0,)
    columns = X[:, np.array(chosen, dtype=bool)]
    chances = cross_val_predict(KNeighborsClassifier(7), columns, y, cv=3, method="predict_proba")
    return (np.mean((chances[:, 1] - y) ** 2) + 0.001 * sum(chosen),)


creator.create("Error", base.Fitness, weights=(-1.0,))
creator.create("Selection", list, fitness=creator.Error)

toolbox = base.Toolbox()
toolbox.register("bit", random.randint, 0, 1)
toolbox.register("individual", tools.initRepeat, creator.Selection, toolbox.bit, X.shape[1])
toolbox.register("population", tools.initRepeat, list, toolbox.individual)
toolbox.register("evaluate", error)
toolbox.register("mate", tools.cxUniform, indpb=0.5)
toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)
toolbox.register("select", tools.selTournament, tournsize=3)


def run(seed, budget=None):
    """The best value, and the evaluations spent: by eaSimple, or with a budget by eaSurrogate."""
    random.seed(seed)
    pop, best = toolbox.population(n=20), tools.HallOfFame(1)
    if budget is None:
        _, log = eaSimple(pop, toolbox, 0.5, 0.2, ngen=8, halloffame=best, verbose=False)
    else:
        _, log = eaSurrogate(pop, toolbox, 0.5, 0.2, budget=budget, halloffame=best, verbose=False)
    return best[0].fitness.values[0], sum(log.select("nevals"))


if __name__ == "__main__":
    for seed in range(1, 4):
        plain, spent = run(seed)
        ours, _ = run(seed, spent)
        print(f"{spent} evaluations: eaSimple error {plain:.4f}, eaSurrogate {ours:.4f}")

"""BoTorch's default model, for a space that is one table of rows."""

import pandas as pd
import torch
from botorch import acquisition, fit_gpytorch_mll, models
from gpytorch import ExactMarginalLogLikelihood
from sklearn.preprocessing import minmax_scale

RANDOM_ROWS = 5  # it starts with these


def solve(task):
    """SingleTaskGP on one-hot factors; the untried row of highest log expected improvement wins."""
    [(name, rows)] = task.space.variables.items()
    table = pd.DataFrame(rows.table)
    settings = [{name: row} for row in table.to_dict("records")]
    torch.manual_seed(task.seed())
    features = torch.tensor(minmax_scale(pd.get_dummies(table[rows.features], dtype=float)))
    first = task.rng.permutation(len(table))[:RANDOM_ROWS].tolist()
    tried = {row: task.evaluate(settings[row]).loss for row in first}
    while True:
        rewards = -torch.tensor(list(tried.values()), dtype=torch.double).unsqueeze(1)
        model = models.SingleTaskGP(features[list(tried)], rewards)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        improvement = acquisition.LogExpectedImprovement(model, rewards.max().item())
        with torch.no_grad():
            promise = improvement(features.unsqueeze(1))
        promise[list(tried)] = -torch.inf
        row = promise.argmax().item()
        tried[row] = task.evaluate(settings[row]).loss

"""Lab tables: published experiments, of which 40 may be looked up in search of the best.

The arylation was measured by Shields and others. Olympus credits the authors of each other table.
"""

import numpy as np
import pandas as pd

import sagrs
from kind import Kind, Solver
from scoring import Problem, log_score

MAXIMISED = ["arylation", "buchwald_a", "suzuki_edbo", "crossed_barrel", "hplc"]
MINIMISED = ["perovskites", "photo_pce10", "oer_plate_3496"]
RANDOM_ROWS = 5  # BoTorch starts with these


class Table(Problem):
    """Takes a row's number. The score is 0 outside the best fifth of the rows, and 1 at the top."""

    def __init__(self, name, seed, edbo, olympus):
        super().__init__(seed, budget=40)
        if name == "arylation":
            path = edbo / "experiments/data/direct_arylation/experiment_index.csv"
            table = pd.read_csv(path, index_col="entry")
        else:
            path = olympus / f"src/olympus/datasets/dataset_{name}/data.csv"
            table = pd.read_csv(path, header=None).add_prefix("x")
        *factors, reading = table.columns
        # Replicates are averaged, and rows shuffled so that their order is no hint.
        table = table.groupby(factors, as_index=False, sort=False).mean()
        table = table.sample(frac=1, random_state=0, ignore_index=True)
        self.settings = table[factors]
        self.row_losses = table[reading].to_numpy() * (-1 if name in MAXIMISED else 1)

    def evaluate(self, x):
        loss = float(self.row_losses[x])
        return loss, loss

    def score(self, loss):
        rank = 1 + np.count_nonzero(self.row_losses < loss)
        return log_score(rank, zero_at=len(self.row_losses) / 5, one_at=1)


def with_sagrs(problem):
    rows = sagrs.Rows(problem.settings.reset_index(), features=list(problem.settings))
    sagrs.minimize(
        lambda x: problem(int(x["experiment"]["index"])),
        {"experiment": rows},
        budget=problem.budget,
        seed=problem.seed,
    )


def with_botorch(problem):
    """SingleTaskGP on one-hot factors; the untried row of highest log expected improvement wins."""
    import torch
    from botorch import acquisition, fit_gpytorch_mll, models
    from gpytorch import ExactMarginalLogLikelihood
    from sklearn.preprocessing import minmax_scale

    torch.manual_seed(problem.seed)
    features = torch.tensor(minmax_scale(pd.get_dummies(problem.settings, dtype=float)))
    first = np.random.default_rng(problem.seed).permutation(len(features))[:RANDOM_ROWS]
    tried = {row: problem(row) for row in first.tolist()}
    while True:
        rewards = -torch.tensor(list(tried.values()), dtype=torch.double).unsqueeze(1)
        model = models.SingleTaskGP(features[list(tried)], rewards)
        fit_gpytorch_mll(ExactMarginalLogLikelihood(model.likelihood, model))
        improvement = acquisition.LogExpectedImprovement(model, rewards.max().item())
        with torch.no_grad():
            promise = improvement(features.unsqueeze(1))
        promise[list(tried)] = -torch.inf
        row = promise.argmax().item()
        tried[row] = problem(row)


KIND = Kind(
    "lab",
    "Tables of lab experiments",
    Table,
    names=MAXIMISED + MINIMISED,
    seeds=10,
    with_sagrs=with_sagrs,
    peer=Solver("BoTorch", "botorch", with_botorch),
    repositories=["b-shields/edbo", "aspuru-guzik-group/olympus"],
)

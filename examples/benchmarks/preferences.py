"""The preference GA's figures on MovieLens 100K.

python examples/benchmarks/preferences.py ml-100k
"""

import sys

import numpy as np

from sagrs.recommend import load
from sagrs.recommend.preferences import fit_preferences

THOROUGH = {
    "generations": 100,
    "confidence": 0.99,
    "parents": 0.01,
    "mutation": 0.3,
    "mutated_genes": 1,
}


def user_276(dataset, name, **settings):
    runs = [
        fit_preferences(dataset, "276", preset="paper", seed=seed, **settings) for seed in range(21)
    ]
    errors, exact = [run.train_mae for run in runs], runs[0].optimum_train_mae
    print(f"{name}: median MAE {np.median(errors):.5f}, worst {max(errors):.5f}, exact {exact:.5f}")
    for method in runs[0].scores["user"]:
        held_out = [run.scores["user"][method] for run in runs]
        mae, mse, right = np.median([(s.mae, s.mse, s.right) for s in held_out], axis=0)
        print(f"  held out, {method:8} MAE {mae:.4f}  MSE {mse:.4f}  right {right:.1%}")


def everyone(dataset, preset, stars_per_unit):
    users = dataset.ratings.user_ids
    scores = [
        fit_preferences(dataset, user, preset=preset, seed=0).scores["user"] for user in users
    ]
    counts = [user["weights"].count for user in scores]
    wins = np.mean([user["weights"].mae < user["constant"].mae for user in scores])
    print(f"Every user's last 10%, {preset} model: beats the constant for {wins:.0%} of users")
    for method in scores[0]:
        pooled = np.average([user[method].mae for user in scores], weights=counts)
        print(f"  {method:8} pooled MAE {pooled * stars_per_unit:.4f} stars")


if __name__ == "__main__":
    dataset = load(sys.argv[1])
    user_276(dataset, "The paper's settings")
    user_276(dataset, str(THOROUGH), **THOROUGH)
    everyone(dataset, "default", 1)
    everyone(dataset, "paper", dataset.ratings.scale.span)

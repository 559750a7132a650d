"""The preference GA's two models on every user, with each one's last 10% held out.

python examples/benchmarks/preferences.py ml-100k
"""

import sys

import numpy as np

from sagrs.recommend import load
from sagrs.recommend.preferences import fit_preferences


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
    everyone(dataset, "default", 1)
    everyone(dataset, "paper", dataset.ratings.scale.span)

"""`recommend` beside EASE, on ratings reduced to their likes: held-out likes in the top ten.

    python examples/benchmarks/likes.py ml-100k

Each fifth of the people is held out in turn. Those of them with ten likes or more give some, and
the rest are to be found. EASE is allowed hindsight: the best of its penalties stands for it.
"""

import sys
from collections import defaultdict
from dataclasses import replace

import numpy as np

from sagrs.recommend import Recommender, Scale, load
from sagrs.recommend.replay.baselines import Ease

PENALTIES = (100, 200, 500, 1500)
SEED = 7919
DRAWS = 3  # of each random choice


def splits(liked, rng):
    """The name of each way to choose the likes that are given, and those likes, oldest first."""
    count = len(liked)
    yield "the first 5", liked[:5]
    yield "the first 80%", liked[: count * 4 // 5]
    for name, size in [("any 5", 5), ("any half", count // 2), ("any 80%", count * 4 // 5)] * DRAWS:
        yield name, [liked[place] for place in np.sort(rng.choice(count, size, replace=False))]


def top_ten(session, given):
    for item in given:
        session.rate(item, 1)
    return session.recommend(10) if hasattr(session, "recommend") else session.suggest(10)


def measure(source):
    dataset, rng = load(source), np.random.default_rng(SEED)
    likes = dataset.ratings.where(dataset.ratings.values >= dataset.ratings.scale.liked)
    likes = replace(likes, values=np.ones(len(likes)), scale=Scale(0, 1, 1))
    dataset, folds = replace(dataset, ratings=likes), rng.permutation(len(likes.user_ids)) % 5
    hits = defaultdict(list)
    for fold in range(5):
        others = replace(dataset, ratings=likes.where(folds[likes.users] != fold))
        methods = [Recommender(others, cache=False), *(Ease(others, each) for each in PENALTIES)]
        for user in np.flatnonzero((folds == fold) & (np.diff(likes.starts) >= 10)):
            liked = list(dataset.ratings_of(likes.user_ids[user]))
            for name, given in splits(liked, rng):
                lists = [top_ten(method.session(SEED), given) for method in methods]
                hits[name].append([len(set(listed) & set(liked)) for listed in lists])
    print(f"{'given':<14} sagrs   EASE")
    for name, counts in hits.items():
        ours, *eases = np.mean(counts, axis=0)
        print(f"{name:<14} {ours:5.2f}  {max(eases):5.2f}")


if __name__ == "__main__":
    measure(sys.argv[1])

"""The recommender's time and memory on generated data: 50,000 items and 10 million ratings.

    python examples/benchmarks/large_catalogue.py [--items N] [--ratings N] [--people N]

Times are CPU seconds. Memory is the peak of a process that reads the files and learns from them.
"""

import argparse
import os
import resource
import statistics
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from sagrs.recommend import Recommender, load

GENRES = 20


def generate(folder, items, ratings, people):
    """Popularity has a long tail, and each person's stars follow their liking for genres."""
    rng = np.random.default_rng(0)
    genres = rng.integers(GENRES, size=(items, 2))
    pd.DataFrame(
        {
            "title": [f"Item {item}" for item in range(items)],
            "year": rng.integers(1950, 2025, items),
            "genres": [f"genre {first}|genre {second}" for first, second in genres],
        }
    ).to_csv(folder / "items.csv", index_label="item")

    fame = 1 / (np.arange(items) + 50)
    draws = ratings * 5 // 4  # some repeat
    pairs = rng.integers(people, size=draws) * items + rng.choice(items, draws, p=fame / fame.sum())
    user, item = np.divmod(pd.unique(pairs)[:ratings], items)
    liking = rng.normal(0, 0.5, (people, GENRES))[user[:, None], genres[item]].sum(axis=1)
    stars = 3.5 + rng.normal(0, 0.4, items)[item] + liking + rng.normal(0, 0.6, len(user))
    pd.DataFrame(
        {
            "user": user,
            "item": item,
            "rating": stars.round().clip(1, 5).astype(int),
            "timestamp": rng.integers(10**9, 2 * 10**9, len(user)),
        }
    ).to_csv(folder / "ratings.csv", index=False)


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def measure(folder):
    dataset, reading = timed(load, folder)
    _, learning = timed(Recommender, dataset)
    recommender, cached = timed(Recommender, dataset)
    print(recommender)
    print(f"reading {reading:.1f} s, learning {learning:.1f} s, from the cache {cached:.2f} s")

    rng, ids = np.random.default_rng(1), dataset.catalogue.ids
    for known in (0, 500):
        ratings = {item: int(rng.integers(1, 6)) for item in ids[:known]}
        session = recommender.session(seed=1, ratings=ratings)
        times = {"suggest": [], "recommend": [], "suggest among half": []}
        for _ in range(20):
            for name, arguments in [("suggest", ()), ("suggest among half", (1, ids[::2]))]:
                (item,), seconds = timed(session.suggest, *arguments)
                session.rate(item, int(rng.integers(1, 6)))
                times[name].append(seconds)
            times["recommend"].append(timed(session.recommend)[1])
        medians = (f"{name} {1e3 * statistics.median(each):.0f} ms" for name, each in times.items())
        print(f"after {known} ratings:", ", ".join(medians))
    print(f"peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--items", type=int, default=50_000)
    parser.add_argument("--ratings", type=int, default=10_000_000)
    parser.add_argument("--people", type=int, default=100_000)
    size = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SAGRS_CACHE"] = str(Path(scratch, "cache"))
        with ProcessPoolExecutor(1) as elsewhere:  # so that its memory is not counted
            made = elsewhere.submit(generate, Path(scratch), size.items, size.ratings, size.people)
            made.result()
        measure(Path(scratch))

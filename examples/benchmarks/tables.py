"""Reading a large table of ratings with sagrs.tables, beside a bare pandas.read_csv.

python examples/benchmarks/tables.py
"""

import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from sagrs.tables import read_table


def write(path, rows):
    rng = np.random.default_rng(0)
    ratings = {
        "user": rng.integers(100_000, size=rows),
        "item": rng.integers(50_000, size=rows),
        "rating": rng.integers(1, 11, size=rows) / 2,
        "timestamp": rng.integers(10**9, 2 * 10**9, size=rows),
    }
    pd.DataFrame(ratings).sort_values("user").to_csv(path, index=False)


def with_sagrs(path):
    table = read_table(path, numeric=["timestamp"])
    return (
        table.codes("user"),
        table.codes("item"),
        table.numbers("rating"),
        table.times("timestamp"),
    )


def with_pandas(path):
    frame = pd.read_csv(path, dtype={"user": object, "item": object})
    return frame, frame["user"].factorize(), frame["item"].factorize()


def measure(function, *arguments):
    start = time.process_time()
    function(*arguments)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, max_tasks_per_child=1) as pool,
    ):
        path = Path(folder, "ratings.csv")
        pool.submit(write, path, rows=10_000_000).result()
        for reader in (with_sagrs, with_pandas):
            seconds, megabytes = pool.submit(measure, reader, path).result()
            print(f"{reader.__name__:12} {seconds:5.1f} s of CPU, {megabytes:5.0f} MB at most")

"""The size of a report, and the CPU time that it takes, as the study grows.

python examples/benchmarks/report_size.py
"""

import tempfile
import time
from pathlib import Path

import numpy as np

import sagrs
from sagrs.report import write_report

DIM = 10

for count in (100, 10_000, 100_000):
    optimizer = sagrs.Optimizer([(-1, 1)] * DIM)
    for x in np.random.default_rng(1).uniform(-1, 1, (count, DIM)):
        optimizer.add(x, None if x[0] > 0.8 else np.arange(DIM) @ x**2)
    result = optimizer.result()
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        size = write_report(result, Path(folder) / "page.html").stat().st_size
        print(f"{count:>7,} trials: {size / 1e6:.2f} MB, {time.process_time() - start:.1f} s")

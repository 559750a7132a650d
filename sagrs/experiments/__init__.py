"""Benchmarks over seeds, and the papers' experiments.

`cases` says what is compared, and `benchmark` runs it: `objective` records each run, `peers` has
the other optimisers, and `journal` keeps finished runs. `runs` scores them, `scores` has the
statistics, and `comparison` draws the conclusions, which `tables`, `page` and `folder` present.
"""

from sagrs.experiments.benchmark import bench
from sagrs.experiments.cases import Method, Problem, grid, suite
from sagrs.experiments.comparison import Comparison

__all__ = ["Comparison", "Method", "Problem", "bench", "grid", "suite"]

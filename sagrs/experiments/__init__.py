"""Benchmarks over seeds, and the papers' experiments.

`cases` says what is compared, and `benchmark` plans the runs. `solvers` makes each, with sagrs or
one of the `peers`; `objective` records it, and `journal` keeps it. `runs` scores them, `scores` has
the statistics, and `comparison` draws the conclusions, which `tables`, `page` and `folder` present.
"""

from sagrs.experiments.benchmark import bench
from sagrs.experiments.cases import Method, Problem, grid, suite
from sagrs.experiments.comparison import Comparison

__all__ = ["Comparison", "Method", "Problem", "bench", "grid", "suite"]

"""Benchmarks over seeds, and the papers' experiments."""

from sagrs.experiments.cases import Method, Problem, grid, suite
from sagrs.experiments.comparison import Comparison
from sagrs.experiments.running import bench

__all__ = ["Comparison", "Method", "Problem", "bench", "grid", "suite"]

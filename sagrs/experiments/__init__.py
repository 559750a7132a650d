"""Benchmarks over seeds, and the papers' experiments."""

from sagrs.experiments.benchmark import bench
from sagrs.experiments.cases import Method, Problem, grid, suite
from sagrs.experiments.comparison import Comparison

__all__ = ["Comparison", "Method", "Problem", "bench", "grid", "suite"]

"""Grids of runs, their statistics, and the papers' experiments."""

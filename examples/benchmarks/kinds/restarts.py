"""Restarts, so that a local peer uses all of its budget."""

from contextlib import suppress


def restart(descend, start, rng):
    """Call `descend` on `start`, then on random points of the unit box, until the run is ended."""
    while True:
        with suppress(ArithmeticError, ValueError):  # as numpy's LinAlgError is
            descend(start)
        start = rng.random(len(start))

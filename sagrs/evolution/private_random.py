"""Random numbers for DEAP's operators that depend on our seed alone."""

import random
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

_RANDOM_LOCK = threading.RLock()


@contextmanager
def private_random(rng: np.random.Generator, numpy: bool = False) -> Iterator[None]:
    """Seed the global `random` from `rng` for a block, and put the caller's state back after it.

    DEAP draws from that generator. With `numpy`, NumPy's global one is treated likewise.
    """
    with _RANDOM_LOCK:
        callers = random.getstate()
        random.seed(seed := rng.random())
        if numpy:
            numpys = np.random.get_state(legacy=False)  # noqa: NPY002
            np.random.seed(int(seed * 2**32))  # noqa: NPY002
        try:
            yield
        finally:
            random.setstate(callers)
            if numpy:
                np.random.set_state(numpys)  # noqa: NPY002

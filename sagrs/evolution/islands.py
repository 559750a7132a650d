"""Several populations, each with a score of its own, and migration between them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.evolution.generations import Scheme, evolve
from sagrs.evolution.population import Score

EPOCHS = 4
MIGRANTS = 0.1  # the share of an island, its best, that is copied to the next


def evolve_islands(
    toolbox: Any,
    scores: Sequence[Score],
    genes: Array,
    generations: int,
    scheme: Scheme,
    rng: np.random.Generator,
) -> list[Array]:
    """Each island's last generation, best first.

    `genes`, in the unit box, are split into one island for each score. Between epochs, each island
    sends its best to the next in a ring.
    """
    islands = np.array_split(genes.clip(0, 1), len(scores))
    epochs = min(EPOCHS, max(generations, 1)) if len(scores) > 1 else 1
    for epoch in range(epochs):
        if epoch:
            islands = _migrate(islands)
        length = (generations + epoch) // epochs
        islands = [
            evolve(toolbox, score, island, generations=length, scheme=scheme, seed=rng).genes
            for score, island in zip(scores, islands, strict=True)
        ]
    return islands


def _migrate(islands: list[Array]) -> list[Array]:
    count = max(round(MIGRANTS * len(islands[-1])), 1)
    return [
        np.vstack([island[:-count], islands[index - 1][:count]])
        for index, island in enumerate(islands)
    ]

"""Generated data with a known truth, and a cache that is never the user's own."""

import os

import numpy as np
import pytest

from sagrs.recommend import load
from sagrs.tables import write_table

GENRES = ["Comedy", "Horror", "Romance", "Western"]


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SAGRS_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def two_camps_folder(tmp_path_factory):
    """Odd people know and like odd items, and even people even ones. No attribute shows it."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("two-camps")
    items = [(item, f"Film {item}", GENRES[item // 2 % 4]) for item in range(120)]
    ratings = [
        (user, item, rng.choice([4, 5] if (user - item) % 2 == 0 else [1, 2]))
        for user in range(150)
        for item in rng.permutation(120)
        if rng.random() < (0.5 if (user - item) % 2 == 0 else 0.15)
    ]
    write_table(folder / "items.csv", ["id", "title", "genres"], items)
    write_table(folder / "ratings.csv", ["user", "item", "rating"], ratings)
    return folder


@pytest.fixture(scope="session")
def two_camps(two_camps_folder):
    return load(two_camps_folder)


@pytest.fixture(scope="session")
def real_data():
    """Loads the folder that an environment variable names, or skips the test."""

    def named_by(variable):
        return load(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))

    return named_by

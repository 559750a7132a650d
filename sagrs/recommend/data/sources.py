"""Finding the data that a user names."""

from pathlib import Path

from sagrs.errors import InputError
from sagrs.recommend.data import movielens
from sagrs.recommend.data.dataset import Dataset


def load(source: str | Path) -> Dataset:
    folder = Path(source)
    if (folder / "u.data").is_file():
        return Dataset(folder.name, *movielens.read_100k(folder))
    if (folder / "ratings.dat").is_file():
        return Dataset(folder.name, *movielens.read_dat(folder))
    raise InputError(f"{source} holds no MovieLens edition")

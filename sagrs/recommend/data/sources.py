"""Loads a dataset from a name, a folder, a zip or a table."""

from dataclasses import replace
from os import PathLike
from os.path import expanduser
from pathlib import Path

import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.data.columns import ITEM, RATING, TITLE, USER
from sagrs.recommend.data.dataset import Dataset, Ratings
from sagrs.recommend.data.download import EDITIONS, download
from sagrs.recommend.data.files import USUAL_NAMES, Tables, read_file, read_folder, unpacked, unwrap
from sagrs.recommend.data.items import id_column, read_items
from sagrs.recommend.data.links import link_columns
from sagrs.recommend.data.ratings import read_ratings
from sagrs.recommend.data.scale import Scale, check_ends
from sagrs.tables import Table

EXAMPLE = Path(__file__).with_name("example.csv")


def load(
    source: str | PathLike[str],
    *,
    ratings: str | PathLike[str] | None = None,
    scale: tuple[float, float] | None = None,
) -> Dataset:
    """Read a catalogue, and other people's ratings of it if there are any.

    Args:
        source: a folder, a zip, or a table of items or of ratings. Where no such path exists,
            "example" or the name of a MovieLens edition to download, such as "ml-100k".
        ratings: a table of ratings, in place of any that the source has.
        scale: the lowest and the highest rating. By default the ratings themselves show it.
    """
    if scale is not None:
        check_ends(scale)
    name, (listed, rated, links) = _read(_locate(source))
    if ratings is not None:
        rated = read_file(user_path(ratings))
    if rated is None:
        assert listed is not None
        return Dataset(name, read_items(listed, links), Ratings.none(Scale.of(np.empty(0), scale)))
    own = [id_column(listed)] if listed is not None else []
    item = rated.find(*(name for name in own if name.casefold() != "id"), *ITEM)
    item = item or rated.require("item")
    catalogue = read_items(_items_rated(rated, item) if listed is None else listed, links)
    return Dataset(name, catalogue, read_ratings(rated, catalogue, item, scale))


def user_path(given: str | PathLike[str]) -> Path:
    """The path, with ~ expanded."""
    return Path(expanduser(given))  # noqa: PTH111 (pathlib's raises for an unknown ~name)


def _locate(source: str | PathLike[str]) -> Path:
    if (path := user_path(source)).exists():
        return path
    if str(source) == "example":
        return EXAMPLE
    if str(source) in EDITIONS:
        return download(str(source))
    names = ", ".join(["example", *EDITIONS])
    raise InputError(f"there is no file or folder {str(source)!r}; data known by name: {names}")


def _read(path: Path) -> tuple[str, Tables]:
    """The data's name and its tables."""
    if path.is_dir():
        folder = unwrap(path)
        return Path(str(folder)).resolve().name, read_folder(folder)
    if path.suffix.casefold() == ".zip":
        with unpacked(path, str(path)) as folder:
            return folder.name.removesuffix(path.suffix), read_folder(folder)
    table = read_file(path)
    # Saved answers go by the name, and one "items" must not share them with every other.
    name = path.resolve().parent.name if path.stem.casefold() in USUAL_NAMES else path.stem
    if _is_ratings(table):
        return name, Tables(None, table)
    links = path.with_name("links.csv")
    linked = path.stem.casefold() in USUAL_NAMES and links.is_file()
    return name, Tables(table, None, read_file(links) if linked else None)


def _is_ratings(table: Table) -> bool:
    """Whether the table has users, and either ratings or, as likes do, items that repeat."""
    item = table.find(*ITEM)
    repeats = item is not None and len(table.codes(item)[1]) < len(table)
    return bool(table.find(*USER) and (table.find(*RATING) or repeats))


def _items_rated(rated: Table, item: str) -> Table:
    """A table of items, for ratings that came without one."""
    first = np.zeros(len(rated), dtype=bool)
    first[np.unique(rated.codes(item)[0], return_index=True)[1]] = True
    columns = (item, rated.find(*TITLE) or item, *link_columns(rated).values())
    return replace(rated, cells={name: rated.cells[name] for name in columns})[first]

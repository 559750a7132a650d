"""Loads a dataset from a name, a table, or a folder or zip: MovieLens's, or anyone's own."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from io import BytesIO
from os import PathLike
from os.path import expanduser
from pathlib import Path
from typing import Any

import numpy as np

from sagrs.errors import InputError
from sagrs.recommend.data.columns import DATE, ID, ITEM, RATING, TAGS, TITLE, USER, link_columns
from sagrs.recommend.data.dataset import Dataset, Ratings
from sagrs.recommend.data.download import EDITIONS, download
from sagrs.recommend.data.items import id_column, read_items
from sagrs.recommend.data.ratings import read_ratings
from sagrs.recommend.data.scale import Scale, check_ends
from sagrs.tables import Table, read_table
from sagrs.tables.reading import MAX_BYTES

EXAMPLE = Path(__file__).with_name("example.csv")

Place = Path | zipfile.Path
Tables = tuple[Table | None, ...]  # of items, ratings and links; one of the first two is there

_HEADINGS = (*ID, *TITLE, *TAGS, *DATE, *USER, *RATING)
_ITEM_FILES = ("items", "movies", "catalogue", "catalog")
_LIKE_FILES = ("likes", "purchases", "orders", "plays", "interactions")
_USUAL_NAMES = (*_ITEM_FILES, "ratings")
_RATING_COLUMNS = ["user", "item", "rating", "timestamp"]
_GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)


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
        folder = _unwrap(path)
        return Path(str(folder)).resolve().name, _read_folder(folder)
    if path.suffix.casefold() == ".zip":
        with unpacked(path, str(path)) as folder:
            return folder.name.removesuffix(path.suffix), _read_folder(folder)
    table = read_file(path)
    # Saved answers go by the name, and one "items" must not share them with every other.
    generic = path.stem.casefold() in _USUAL_NAMES
    name = path.resolve().parent.name if generic else path.stem
    if _is_ratings(table):
        return name, (None, table, None)
    links = path.with_name("links.csv")
    return name, (table, None, read_file(links) if generic and links.is_file() else None)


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


def read_file(file: Place | bytes, name: str | None = None, **layout: Any) -> Table:
    """The table in a file, a member of a zip, or bytes. `layout` is passed to `read_table`."""
    name = name or str(file)
    if isinstance(file, zipfile.Path):
        if not file.is_file() or file.root.getinfo(file.at).file_size > MAX_BYTES:
            raise InputError(f"{file} is missing, or over the limit of {MAX_BYTES / 1e9:g} GB")
        file = file.read_bytes()
    return read_table(file, name=name, expect=_HEADINGS, numeric=["timestamp"], **layout)


@contextmanager
def unpacked(source: Path | bytes, name: str) -> Iterator[Place]:
    """A zip, as the folder that it holds."""
    try:
        with zipfile.ZipFile(source if isinstance(source, Path) else BytesIO(source)) as archive:
            archive.filename = name
            yield _unwrap(zipfile.Path(archive))
    except (zipfile.BadZipFile, zlib.error, RuntimeError, OSError) as error:
        raise InputError(f"cannot unpack {name}: {error}") from None


def _unwrap(folder: Place) -> Place:
    """The folder itself, or the one inside it if that is all there is, as in most zips."""
    inside = _listing(folder)
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else folder


def _read_folder(folder: Place) -> Tables:
    """The folder's tables, told apart by the names of their files."""
    if (folder / "u.item").is_file():
        return _read_100k(folder)
    if (folder / "movies.dat").is_file():
        return _read_dat(folder)
    tables = {
        file.stem.casefold(): file
        for suffix in (".xlsx", ".tsv", ".csv")
        for file in _listing(folder)
        if file.suffix.casefold() == suffix
    }

    def take(*choices: Iterable[str]) -> list[Place]:
        """Remove and return the tables of the first choice of names that the folder has."""
        for names in choices:
            if files := [tables.pop(name) for name in names if name in tables]:
                # A workbook beside a text file is most often its source.
                return [file for file in files if file.suffix.casefold() != ".xlsx"] or files
        return []

    links = take(["links"]) if len(tables) > 1 else []
    rated = take(["ratings"], [name for name in tables if "rating" in name], _LIKE_FILES)
    others = [name for name in tables if "rating" not in name]
    listed = take(_ITEM_FILES, ["books", "films", "products"], others)
    if len(rated) > 1 or len(listed) > 1 or not (rated or listed):
        found = ", ".join(sorted(file.name for file in rated + listed)) or "no table"
        raise InputError(
            f"{folder} should hold items.csv and ratings.csv, or MovieLens; it has {found}"
        )
    return tuple(read_file(files[0]) if files else None for files in (listed, rated, links))


def _listing(folder: Place) -> list[Place]:
    return [entry for entry in folder.iterdir() if not entry.name.startswith((".", "__", "~"))]


def _read_100k(folder: Place) -> Tables:
    columns = ["id", "title", "release date", "video", "url", *_GENRES_100K.split()]
    films = read_file(folder / "u.item", separator="|", columns=columns, encoding="latin-1")
    films = replace(films, cells={name: films.cells[name] for name in columns[:3] + columns[5:]})
    return films, read_file(folder / "u.data", separator="\t", columns=_RATING_COLUMNS), None


def _read_dat(folder: Place) -> Tables:
    is_10m = (folder / "tags.dat").is_file() or "10m" in folder.name.casefold()
    films = read_file(
        folder / "movies.dat",
        separator="::",
        columns=["id", "title", "genres"],
        encoding="utf-8" if is_10m else "latin-1",
    )
    return films, read_file(folder / "ratings.dat", separator="::", columns=_RATING_COLUMNS), None

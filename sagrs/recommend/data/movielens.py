"""The MovieLens editions that are not CSV. Each one's format fixes its layout and encoding."""

import csv
import io
from importlib.resources.abc import Traversable

import pandas as pd

from sagrs.recommend.data.assemble import build_catalogue, build_ratings
from sagrs.recommend.data.dataset import Catalogue, Ratings

_GENRES_100K = (
    "unknown Action Adventure Animation Children's Comedy Crime Documentary Drama Fantasy "
    "Film-Noir Horror Musical Mystery Romance Sci-Fi Thriller War Western"
)


def read_100k(folder: Traversable) -> tuple[Catalogue, Ratings]:
    genres = _GENRES_100K.split()
    films = _read_films(
        (folder / "u.item").read_text("latin-1"),
        "|",
        ["id", "title", "date", "video", "url", *genres],
    )
    released = pd.to_datetime(films["date"], format="%d-%b-%Y")
    catalogue = build_catalogue(films["id"], films["title"], films[genres], released)
    return catalogue, _read_ratings(catalogue, (folder / "u.data").read_bytes())


def read_dat(folder: Traversable) -> tuple[Catalogue, Ratings]:
    """1M, which is Latin-1, and 10M, which is UTF-8 and alone has tags."""
    encoding = "utf-8" if (folder / "tags.dat").is_file() else "latin-1"
    text = (folder / "movies.dat").read_text(encoding).replace("::", "\t")
    films = _read_films(text, "\t", ["id", "title", "genres"])
    genres = films["genres"].str.get_dummies("|")
    genres = genres.drop(columns="(no genres listed)", errors="ignore")
    catalogue = build_catalogue(films["id"], films["title"], genres)
    lines = (folder / "ratings.dat").read_bytes().replace(b"::", b"\t")
    return catalogue, _read_ratings(catalogue, lines)


def _read_films(text: str, separator: str, names: list[str]) -> pd.DataFrame:
    return pd.read_csv(
        io.StringIO(text),
        sep=separator,
        names=names,
        dtype=str,
        na_filter=False,
        quoting=csv.QUOTE_NONE,
    )


def _read_ratings(catalogue: Catalogue, lines: bytes) -> Ratings:
    types = {"user": "int32", "item": "int32", "rating": "float64", "time": "int64"}
    table = pd.read_csv(io.BytesIO(lines), sep="\t", names=list(types), dtype=types)
    values, times = table["rating"].to_numpy(), table["time"].to_numpy(float)
    return build_ratings(catalogue, table["user"], table["item"], values, times)

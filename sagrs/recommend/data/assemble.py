"""From columns, whichever file they came from, to a catalogue and its ratings."""

import numpy as np
import pandas as pd

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.recommend.data.dataset import Catalogue, Ratings, Scale

RELEASE_DATE = "release date"
_YEAR_IN_TITLE = r"\((\d{4})\)\s*$"


def build_catalogue(
    ids: pd.Series, titles: pd.Series, attributes: pd.DataFrame, released: pd.Series | None = None
) -> Catalogue:
    """Without `released`, a title that ends in a bracketed year gives the date."""
    if ids.duplicated().any():
        raise InputError(f"two items have the id {ids[ids.duplicated()].iloc[0]!r}")
    if released is None:
        released = pd.to_datetime(titles.str.extract(_YEAR_IN_TITLE)[0], format="%Y")
    days = released.to_numpy("datetime64[D]")
    numbers = attributes.astype(float)
    if released.notna().any():
        numbers.insert(0, RELEASE_DATE, np.where(np.isnat(days), np.nan, days.astype(float)))
    numbers = numbers.fillna(numbers.median())
    scaled = (numbers - numbers.min()) / (numbers.max() - numbers.min())
    return Catalogue(
        tuple(ids), tuple(titles), tuple(numbers.columns), scaled.fillna(0).to_numpy(float), days
    )


def build_ratings(
    catalogue: Catalogue, users: pd.Series, items: pd.Series, values: Array, times: Array
) -> Ratings:
    """Where someone rated an item twice, the later rating counts."""
    item_codes, item_ids = pd.factorize(items)
    rows = catalogue.rows(item_ids).astype(np.int32)[item_codes]
    user_codes, user_ids = pd.factorize(users)
    names = [str(user) for user in user_ids]
    # Shorter first puts numbers in their own order, whatever the order of the file's rows.
    ranked = sorted(range(len(names)), key=lambda user: (len(names[user]), names[user]))
    positions = np.argsort(ranked).astype(np.int32)[user_codes]
    ratings = Ratings(
        tuple(names[user] for user in ranked), positions, rows, values, times, Scale.of(values)
    ).where(np.lexsort((rows, times, positions)))
    pairs = pd.Index(ratings.users.astype(np.int64) * len(catalogue) + ratings.items)
    return ratings.where(~pairs.duplicated(keep="last"))

"""The spellings of dates in cells. Times are seconds since 1970, in UTC."""

import warnings
from collections.abc import Sequence

import numpy as np
import pandas as pd

from sagrs.arrays import Array
from sagrs.tables.cells import BadCell, is_missing

_DAY = 86_400
_SERIAL_OF_1970 = 25_569
_CLOCK = r"\d\d?(?::\d\d){1,2}(?:[.,]\d+)?(?:\s*[+-]\d\d:?\d\d)?"
_YEAR_FIRST = r"(?<!\d)\d{4}[./ -](\d\d?)[./ -]\d"
_HAS_YEAR = r"(?<![\d.,])\d{4}(?!\d)|[.,]\d{4}\s*$|\d[./ -]\w+[./ -]\d\d|[^\W\d]{3} \d\d?, \d\d"


def numbers_as_times(numbers: Array) -> Array:
    """Times from years, spreadsheet day numbers, 20240131 or Unix times, told by their range."""
    known = numbers[np.isfinite(numbers)]
    low, high = (known.min(), known.max()) if known.size else (0, 0)
    if high < 3000:
        years = np.floor(np.nan_to_num(numbers, posinf=0, neginf=0))
        new_years = (years - 1970).astype(int).astype("datetime64[Y]").astype("datetime64[s]")
        return np.asarray(new_years.astype(float) + (numbers - years) * 365 * _DAY)
    if high < 100_000:
        return (numbers - _SERIAL_OF_1970) * _DAY
    if low >= 1000_01_01 and high < 3000_00_00:
        days = _seconds(pd.Series(numbers).map("{:.0f}".format), format="%Y%m%d")
        if np.isfinite(days).sum() == known.size:
            return days
    return numbers / 1000 if low > 1e11 else numbers


def parse_times(texts: Sequence[str]) -> Array:
    """Times from dates as text, with NaN for a missing one. An ambiguous date is refused."""
    cells = pd.Series(texts, dtype=object)
    times = _seconds(cells.where(cells.str.match(r"\d{4}")), format="ISO8601")
    rest = cells[np.isnan(times)]
    rest = rest[~rest.map(is_missing).astype(bool)]
    if rest.empty:
        return times
    # pandas would fill in what is missing from today, and swap a month and day that do not fit.
    days = rest.str.replace(_CLOCK, " ", regex=True)
    months = days.str.extract(_YEAR_FIRST)[0].astype(float)
    usable = days.str.contains(_HAS_YEAR) & ~(months > 12)
    for group, day_first in [
        (rest[usable & months.notna()], False),
        (rest[usable & months.isna()], _day_first(rest[usable & months.isna()])),
    ]:
        # The first cell's spelling is tried on them all, which is fast; then each on its own.
        for spelling in (None, "mixed"):
            group = group[np.isnan(times[group.index])]
            times[group.index] = _seconds(group, format=spelling, day_first=day_first)
    if not (rest := rest[np.isnan(times[rest.index])]).empty:
        raise BadCell(rest.iloc[0], "is not a date; write it like 2024-01-31")
    return times


def _day_first(cells: "pd.Series[str]") -> bool:
    parts = cells.str.extract(r"(?<![\d:])(\d\d?)([./ -]) ?(\d\d?)\2 ?\d\d").dropna()
    first, second = parts[0].astype(int), parts[2].astype(int)
    if (first > 12).any() and (second > 12).any():
        raise BadCell(
            cells[parts.index[second > 12]].iloc[0],
            "has the month first, but other rows have the day first; write dates like 2024-01-31",
        )
    if (second > 12).any() or (first == second).all():
        return False
    if (first > 12).any() or (parts[1] == ".").all():
        return True
    raise BadCell(
        cells[parts.index[first != second]].iloc[0],
        "could have the day or the month first; write dates like 2024-01-31",
    )


def _seconds(cells: "pd.Series[str]", format: str | None, day_first: bool = False) -> Array:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        moments = pd.to_datetime(
            cells, format=format, dayfirst=day_first, utc=True, errors="coerce"
        )
    # In microseconds, since nanoseconds reach back only to 1677.
    micro = moments.dt.tz_localize(None).to_numpy().astype("datetime64[us]")
    return np.asarray((micro - np.datetime64(0, "us")) / np.timedelta64(1, "s"))

"""Settings as a caller gives them: to start from, to choose among or to predict at."""

from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.results.trial import Setting, Trial
from sagrs.space import Space
from sagrs.space.parsing import nested, read_setting
from sagrs.study.record import Record


def is_one(given: Any) -> bool:
    """Whether this is a single setting, and not a collection of them."""
    if isinstance(given, str | Trial) or not np.iterable(given):
        return True
    if hasattr(given, "keys"):
        return not hasattr(given, "columns")
    return (
        isinstance(given, list | tuple | np.ndarray)
        and all(isinstance(item, Number) for item in given)
        and len(given) > 0
    )


def cleaned(space: Space, given: Any) -> list[Setting]:
    """One setting or many, each a dict, numbers, text or a trial; or a DataFrame's rows."""
    if hasattr(given, "columns"):
        columns = [column for column in space.columns if column in given]
        may_be_none = {column for column in columns if None in (space.listed(column) or ())}
        cells = given[columns].astype(object).where(given[columns].notna(), None)
        rows = cells.to_dict("records") or [{}] * len(given)  # pandas 2 drops empty rows
        given = [
            nested(space, {c: v for c, v in row.items() if v is not None or c in may_be_none})
            for row in rows
        ]
    return [
        x.setting
        if isinstance(x, Trial)
        else space.clean(read_setting(space, x) if isinstance(x, str) else x)
        for x in ([given] if is_one(given) else given)
    ]


class Starts:
    """The settings to try first: `x0`, or the only setting of a space in which nothing varies."""

    def __init__(self, space: Space, x0: Any):
        if x0 is None:
            x0 = [] if space.dim else [space.decode(np.empty(0))]
        try:
            starts = cleaned(space, x0)
        except (InputError, TypeError) as error:
            raise InputError(f"x0: {error}") from None
        for x, inside in zip(starts, space.holds(starts), strict=True):
            if not inside:
                raise InputError(f"x0: {space.format(x)} lies outside the bounds or breaks a rule")
        self._by_key = {space.key(x): x for x in starts}
        self._seen: dict[int, Trial] = {}

    def untried(self, record: Record, count: int) -> list[Setting]:
        """Up to `count` starting settings at which no trial was asked or told."""
        if self._by_key:
            for number, trial in record.trials.items():
                if self._seen.get(number) is not trial:  # keys are slow to make
                    self._seen[number] = trial
                    for x in (trial.setting, trial.asked):
                        if x is not None:
                            self._by_key.pop(record.space.key(x), None)
        return list(islice(self._by_key.values(), count))


def candidates(space: Space, among: Any) -> Array:
    """The genomes of those settings that lie in the space."""
    # An array of numbers needs no check of each setting, which would be most of the work.
    whole = isinstance(among, np.ndarray) and among.shape[1:] == (len(space.names),)
    if whole and not space.named and space.dim == len(space.names):
        points = space.encode_all(among)
    elif hasattr(among, "columns"):
        points = space.encode_all(cleaned(space, among))
    else:
        points = space.encode_all([space.clean(x) for x in among])
    return points[space.contains(points)]

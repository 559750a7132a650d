"""Settings as a caller gives them: to start from, to choose among or to predict at."""

from collections.abc import Container, Iterable, Iterator, Mapping
from itertools import islice
from numbers import Number
from typing import Any

import numpy as np

from sagrs.arrays import Array
from sagrs.errors import InputError
from sagrs.results.trial import Setting, Trial
from sagrs.space import Space
from sagrs.space.held import HeldSpace
from sagrs.space.parsing import nested, read_setting
from sagrs.study.record import Record

START, RELATED = "start", "related"  # the origins of starts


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
    return [_cleaned(space, x) for x in _listed(space, given)]


def _cleaned(space: Space, x: Any) -> Setting:
    return x.setting if isinstance(x, Trial) else space.clean(x)


def _listed(space: Space, given: Any) -> list[Any]:
    """The settings in a list, with a dict for each text or row. They are not checked."""
    if hasattr(given, "columns"):
        columns = [column for column in space.columns if column in given]
        may_be_none = {column for column in columns if None in (space.listed(column) or ())}
        cells = given[columns].astype(object).where(given[columns].notna(), None)
        rows = cells.to_dict("records") or [{}] * len(given)  # pandas 2 drops empty rows
        given = [
            nested(space, {c: v for c, v in row.items() if v is not None or c in may_be_none})
            for row in rows
        ]
    each = [given] if is_one(given) else given
    return [read_setting(space, x) if isinstance(x, str) else x for x in each]


class Starts:
    """The settings to try first: `x0` or the only setting of the space, and then related ones.

    One of `x0` waits for an ask whose held values it has. A related one takes those values.
    `x0` may leave out the uncontrolled variables, or have nothing else.

    Attributes:
        conditions: the first value that `x0` gives to each uncontrolled variable.
    """

    def __init__(self, space: Space, x0: Any):
        if x0 is None:
            x0 = [] if space.dim else [space.decode(np.empty(0))]
        self.conditions: dict[str, Any] = {}
        try:
            own = [s for x in _listed(space, x0) if (s := self._start(space, x)) is not None]
        except (InputError, TypeError) as error:
            raise InputError(f"x0: {error}") from None
        for x, inside in zip(own, space.holds(own), strict=True):
            if not inside:
                raise InputError(f"x0: {space.format(x)} lies outside the bounds or breaks a rule")
        self._key, self._seen = space.key, dict[int, Trial]()
        self._by_key = {space.key(x): (x, START) for x in own}

    def _start(self, space: Space, x: Any) -> Setting | None:
        """One of `x0` as a whole setting, if it is one. The conditions that it states are noted."""
        uncontrolled = set(space.uncontrolled)
        if not (uncontrolled and isinstance(x, Mapping)):
            x = _cleaned(space, x)
            self.conditions = _only(space.by_name(x), uncontrolled) | self.conditions
            return x
        held = HeldSpace(space, x, applying={})
        self.conditions = _only(held.given, uncontrolled) | self.conditions
        if x.keys() <= uncontrolled:
            return None
        # Any conditions that the rules allow will do, since each ask puts in its own.
        drawn = space.by_name(held.decode(held.sample(1, np.random.default_rng(0))[0]))
        return space.clean(_only(drawn, uncontrolled) | dict(x))

    def add(self, related: Iterable[Setting]) -> None:
        for x in related:
            self._by_key.setdefault(self._key(x), (x, RELATED))

    def untried(self, record: Record, space: Space, count: int) -> list[Trial]:
        """Up to `count` new trials in a space, at starts where none was asked or told."""
        if self._by_key:
            for number, trial in record.trials.items():
                if self._seen.get(number) is not trial:  # keys are slow to make
                    self._seen[number] = trial
                    for x in (trial.setting, trial.asked):
                        if x is not None:
                            self._by_key.pop(self._key(x), None)
        starts: Iterable[tuple[Setting, str]] = self._by_key.values()
        if isinstance(space, HeldSpace):
            starts = [
                *self._moved(record, space, START, space.whole.uncontrolled),
                *self._moved(record, space, RELATED, list(space.given)),
            ]
            starts = {self._key(x): (x, origin) for x, origin in starts}.values()
        numbered = enumerate(islice(starts, count), record.last + 1)
        return [Trial(number, x, origin=origin) for number, (x, origin) in numbered]

    def _moved(
        self, record: Record, space: HeldSpace, origin: str, names: list[str]
    ) -> Iterator[tuple[Setting, str]]:
        """The starts of one origin with some held values, unless tried at any values of those."""
        own = {key: x for key, (x, kind) in self._by_key.items() if kind == origin}
        moved = zip(own, space.moved(list(own.values()), names), strict=True)
        if fitting := {key: x for key, x in moved if x is not None}:
            asked = [t.setting if t.asked is None else t.asked for t in record.trials.values()]
            tried = {self._key(x) for x in space.moved(asked, names) if x is not None}
            for key, x in fitting.items():
                if self._key(x) in tried:
                    del self._by_key[key]
                else:
                    yield x, origin


def _only(values: Mapping[str, Any], names: Container[str]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if name in names}


def candidates(space: Space, among: Any) -> Array:
    """The genomes of those settings that lie in the space, at its uncontrolled values."""
    whole = space.whole if isinstance(space, HeldSpace) else space
    # An array of numbers needs no check of each setting, which would be most of the work.
    is_array = isinstance(among, np.ndarray) and among.shape[1:] == (len(space.names),)
    if is_array and not space.named and space.dim == len(space.names):
        points = whole.encode_all(among)
    elif hasattr(among, "columns"):
        points = whole.encode_all(cleaned(whole, among))
    else:
        points = whole.encode_all([whole.clean(x) for x in among])
    for own in map(space.slices.__getitem__, whole.uncontrolled):
        points[:, own] = space.snap(np.nan_to_num(points))[:, own]
    return points[space.contains(points)]

"""The log of what a person has said, and what follows from it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple

State = Literal["rated", "skipped", "dismissed", "removed"]


class Answer(NamedTuple):
    number: int
    item: str
    rating: float | None
    state: State
    window: str | None  # the tab or terminal that gave it; not known in format 1
    batch: int | None  # the import that brought it
    undone: bool


@dataclass(frozen=True)
class Changes:
    """What an import does with each of its ratings."""

    new: dict[str, float]
    changed: dict[str, float]
    same: dict[str, float]
    overruled: dict[str, float]  # imported before, and changed, removed or undone since


def standing(log: Iterable[Answer]) -> dict[str, Answer]:
    """The latest answer about each item, oldest first."""
    latest: dict[str, Answer] = {}
    for answer in log:
        if not answer.undone:
            latest.pop(answer.item, None)
            latest[answer.item] = answer
    return latest


def last_imported(log: Iterable[Answer]) -> dict[str, float | None]:
    return {answer.item: answer.rating for answer in log if answer.batch is not None}


def changes(log: list[Answer], ratings: Mapping[str, float], overrule: bool = False) -> Changes:
    """What the person changed stays, against any rating that was imported before.

    `overrule` takes such a rating even so.
    """
    now, before = standing(log), last_imported(log)
    # Format 1 did not record which answers were imported.
    imported = {(a.item, a.rating) for a in log if a.batch is not None or a.window is None}
    found = Changes({}, {}, {}, {})
    for item, rating in ratings.items():
        present = now[item].rating if item in now else None
        as_imported = item in now and now[item].batch is not None and present == before[item]
        if present == rating:
            found.same[item] = rating
        elif (item, rating) in imported and not (as_imported or overrule):
            found.overruled[item] = rating
        else:
            (found.new if present is None else found.changed)[item] = rating
    return found

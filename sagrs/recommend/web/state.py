"""What the page is sent to show."""

import hashlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from werkzeug.datastructures import MultiDict

from sagrs.recommend.answers import Changes, State
from sagrs.recommend.own_ratings import OwnRatings, Row
from sagrs.recommend.sitting import Sitting, Window
from sagrs.recommend.web.controls import controls

Json = dict[str, Any]

_TASTES_SHOWN = 10
_STATES: Mapping[str | None, State] = {"skipped": "skipped", "dismissed": "dismissed"}


@dataclass(frozen=True)
class View:
    """A tab, and what it has chosen to look at. Every request says, so the server keeps nothing."""

    window: Window
    tags: list[str]
    years: tuple[int | None, int | None]
    text: str  # searched for in the history
    state: State
    shown: int  # rows of the history

    @classmethod
    def of(cls, query: "MultiDict[str, str]") -> "View":
        def year(name: str) -> int | None:
            return query.get(name, type=lambda text: int(text[:6]))

        return cls(
            Window(query["window"], query.get("opened", 0, type=int)),
            query.getlist("tag"),
            (year("first"), year("last")),
            query.get("text", ""),
            _STATES.get(query.get("state"), "rated"),
            max(query.get("shown", 50, type=int), 0),
        )


def setup(sitting: Sitting, thumbs: bool) -> Json:
    """What stays the same while the server runs. `data` differs if an answer would mean another."""
    catalogue, path = sitting.catalogue, sitting.saved.path
    items = (catalogue.ids, catalogue.titles, catalogue.attribute_names)
    identity = (items, sitting.scale, thumbs, path and path.resolve())
    years = catalogue.years[~np.isnan(catalogue.years)]
    return {
        "data": hashlib.sha256(repr(identity).encode()).hexdigest()[:16],
        "name": sitting.name,
        "wording": asdict(catalogue.wording),
        "controls": controls(sitting.scale, thumbs),
        "onlyLikes": sitting.dataset.ratings.only_likes,
        "tags": catalogue.tag_names,
        "years": [int(years.min()), int(years.max())] if len(years) else None,
    }


def state(sitting: Sitting, view: View, top: int) -> Json:
    question, last = sitting.question(), sitting.undoable(view.window)
    history = sitting.history(view.shown + 1, view.text, view.state)
    return {
        "question": question and asdict(question),
        "watch": [asdict(card) for card in sitting.watch_next(top, view.tags, view.years)],
        "informed": sitting.informed,
        "taste": [asdict(taste) for taste in sitting.taste(_TASTES_SHOWN)],
        "history": [asdict(card) for card in history[: view.shown]],
        "more": len(history) > view.shown,
        "counts": {
            "rated": len(sitting.ratings),
            "skipped": len(sitting.skipped),
            "dismissed": len(sitting.dismissed),
        },
        "undo": last
        and {
            "item": last.item,
            "number": last.number,
            "text": f"{sitting.catalogue.label(last.item)}, {sitting.describe(last)}",
        },
    }


def import_report(sitting: Sitting, own: OwnRatings, changes: Changes) -> Json:
    def shown(row: Row) -> Json:
        items = [asdict(card) for card in sitting.cards(row.items[:4])]
        return {"name": row.name, "rating": sitting.scale.offered(row.rating), "items": items}

    return {
        "summary": own.summary(changes),
        "taken": len(changes.new) + len(changes.changed),
        "overruled": [card.title for card in sitting.cards(changes.overruled)],
        "close": [shown(row) for row in own.close],
        "doubtful": [shown(row) for row in own.doubtful],
        "unknown": [row.name for row in own.unknown],
    }

"""What the page is sent to show."""

import hashlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from werkzeug.datastructures import MultiDict

from sagrs.recommend.app.controller import GUESSES_SHOWN, TASTES_SHOWN, Controller, Window
from sagrs.recommend.app.merging import Merge
from sagrs.recommend.app.store import State
from sagrs.recommend.data import Scale
from sagrs.recommend.data.catalogue import Years
from sagrs.recommend.importing import OwnRatings, Row
from sagrs.recommend.taste_profile import tastes_of

Json = dict[str, Any]

_MOST_BUTTONS = 11
_LISTED: tuple[State, ...] = ("rated", "skipped", "dismissed")


@dataclass(frozen=True)
class Query:
    """A tab and its filters. They come with every request, so the server keeps nothing of a tab."""

    window: Window
    tags: list[str]
    years: Years
    text: str  # searched for in the history
    state: State
    shown: int  # rows of the history

    @classmethod
    def of(cls, args: "MultiDict[str, str]") -> "Query":
        def year(name: str) -> int | None:
            return args.get(name, type=lambda text: int(text[:6]))

        return cls(
            Window(args["window"], args.get("opened", 0, type=int)),
            args.getlist("tag"),
            (year("first"), year("last")),
            args.get("text", ""),
            next((state for state in _LISTED if state == args.get("state")), "rated"),
            max(args.get("shown", 50, type=int), 0),
        )


def setup(controller: Controller, thumbs: bool) -> Json:
    """What stays the same while the server runs. `data` is a digest of what answers refer to."""
    catalogue, path = controller.catalogue, controller.store.path
    items = (catalogue.ids, catalogue.titles, catalogue.attribute_names)
    identity = (items, controller.scale, thumbs, path and path.resolve())
    years = catalogue.years[~np.isnan(catalogue.years)]
    return {
        "data": hashlib.sha256(repr(identity).encode()).hexdigest()[:16],
        "name": controller.dataset.name,
        "kind": asdict(catalogue.kind),
        "controls": controls(controller.scale, thumbs),
        "onlyLikes": controller.dataset.ratings.only_likes,
        "tags": catalogue.tag_names,
        "years": [int(years.min()), int(years.max())] if len(years) else None,
    }


def controls(scale: Scale, thumbs: bool) -> Json:
    """The buttons that suit a scale: stars, thumbs or numbers, and the rating of each."""
    if thumbs or scale.is_thumbs:
        kind, values = "thumbs", np.array([scale.low, scale.high])
    elif scale.high == 5 and scale.low in (0.5, 1):
        step = 1 if scale.step == 1 else 0.5
        kind, values = "stars", np.arange(scale.low, 5.1, step)
    else:
        levels = len(scale.levels)
        steps = np.linspace(0, levels - 1, min(levels, _MOST_BUTTONS)).round()
        kind, values = "numbers", (scale.low + scale.step * steps).clip(max=scale.high)
    return {"kind": kind, "values": values.round(9).tolist(), "low": scale.low, "high": scale.high}


def state(controller: Controller, query: Query, top: int) -> Json:
    """All that the tab shows and that an answer may change."""
    question, last = controller.question(), controller.undoable(query.window)
    best = controller.recommendations(top, query.tags, query.years)
    history = controller.history(query.shown + 1, query.text, query.state)
    text = last and f"{controller.catalogue.label(last.item)}, {controller.describe(last)}"
    return {
        "question": question and asdict(question),
        "watch": [asdict(item) for item in best],
        "hasRatings": controller.has_ratings,
        "taste": [asdict(taste) for taste in tastes_of(controller.session, TASTES_SHOWN)],
        "history": [asdict(item) for item in history[: query.shown]],
        "more": len(history) > query.shown,
        "counts": {listed: len(controller.items(listed)) for listed in _LISTED},
        "undo": last and {"item": last.item, "number": last.number, "text": text},
    }


def import_report(controller: Controller, own: OwnRatings, merged: Merge) -> Json:
    """What an import did, with the rows that the person should look at."""

    def shown(row: Row) -> Json:
        items = [asdict(item) for item in controller.views(row.items[:GUESSES_SHOWN])]
        return {"name": row.name, "rating": controller.scale.nearest(row.rating), "items": items}

    return {
        "batch": merged.batch,
        "summary": merged.summary(own),
        "taken": merged.taken,
        "kept": [item.title for item in controller.views(merged.kept)],
        "close": [shown(row) for row in own.close],
        "doubtful": [shown(row) for row in own.doubtful],
        "unknown": [row.name for row in own.unknown],
    }

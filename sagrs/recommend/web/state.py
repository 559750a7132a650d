"""What the page is sent to show."""

import hashlib
import secrets
from dataclasses import asdict
from typing import Any

import numpy as np
from werkzeug.datastructures import MultiDict

from sagrs.errors import InputError
from sagrs.recommend.app.controller import GUESSES_SHOWN, TASTES_SHOWN, Controller, Window
from sagrs.recommend.app.store import Answer
from sagrs.recommend.app.transfer import Merge
from sagrs.recommend.app.views import ItemView, count_ratings
from sagrs.recommend.data import Scale
from sagrs.recommend.data.catalogue import ANY_YEAR, year_range
from sagrs.recommend.importing import OwnRatings, Row
from sagrs.recommend.taste_profile import tastes_of

Json = dict[str, Any]

_MAX_BUTTONS = 11
_LISTED = ("rated", "skipped", "dismissed")


def setup(controller: Controller) -> Json:
    """What stays the same while the server runs. `data` is a digest of what answers refer to."""
    catalogue, path, wording = controller.catalogue, controller.store.path, controller.wording
    items = (catalogue.ids, catalogue.titles, catalogue.attribute_names)
    # Answers that are in no file end with the server, so the next one has other data.
    answers = path.resolve() if path else secrets.token_hex()
    identity = (items, controller.scale, wording.thumbs, answers)
    years = catalogue.years[~np.isnan(catalogue.years)]
    buttons = controls(controller.scale, wording.thumbs)
    return {
        "data": hashlib.sha256(repr(identity).encode()).hexdigest()[:16],
        "name": controller.dataset.name,
        "saved": path is not None,
        "kind": asdict(catalogue.kind),
        "controls": buttons | {"words": [*map(wording.rating, buttons["values"])]},
        "isFit": wording.shows_fit,
        "tags": catalogue.tag_names,
        "years": [int(years.min()), int(years.max())] if len(years) else None,
        "unused": [f"{one.title}, {wording.answer(one)}" for one in controller.store.unused()],
    }


def controls(scale: Scale, thumbs: bool) -> Json:
    """The buttons that suit a scale: stars, thumbs or numbers, and the rating of each."""
    if thumbs:
        kind, values = "thumbs", np.array([scale.low, scale.high])
    elif scale.high == 5 and scale.low in (0.5, 1):
        step = 1 if scale.step == 1 else 0.5
        kind, values = "stars", np.arange(scale.low, 5.1, step)
    else:
        levels = len(scale.levels)
        steps = np.linspace(0, levels - 1, min(levels, _MAX_BUTTONS)).round()
        kind, values = "numbers", (scale.low + scale.step * steps).clip(max=scale.high)
    return {"kind": kind, "values": values.round(9).tolist(), "span": scale.span}


def state(controller: Controller, window: Window, args: "MultiDict[str, str]", top: int) -> Json:
    """All that a tab shows and that an answer may change.

    `args` has the tab's filters. They come with every request, so the server keeps none.
    """
    try:
        years, years_problem = year_range(args.get("years")), None
    except InputError as error:
        years, years_problem = ANY_YEAR, str(error)
    question, last = controller.question(), controller.undoable(window)
    best = controller.recommendations(top, args.getlist("tag"), years)
    shown = max(args.get("shown", 50, type=int), 0)
    history = controller.history(shown + 1, args.get("text", ""), args.get("state", "rated"))
    # Every answer is wanted while an import's doubtful rows are shown.
    wording, answers = controller.wording, controller.latest if "answers" in args else {}
    text = last and f"{controller.catalogue.label(last.item)}, {wording.answer(last)}"
    return {
        "question": question and item_json(controller, question),
        "watch": [item_json(controller, item) for item in best],
        "years": years,
        "yearsProblem": years_problem,
        "hasRatings": controller.has_ratings,
        "taste": [
            asdict(taste) | {"text": wording.effect(taste.effect)}
            for taste in tastes_of(controller.session, TASTES_SHOWN)
        ],
        "history": [item_json(controller, item) for item in history[:shown]],
        "more": len(history) > shown,
        "counts": {listed: len(controller.items(listed)) for listed in _LISTED},
        "undo": last and {"item": last.item, "number": last.number, "text": text},
        "imports": [_import_json(controller, rows) for rows in controller.imports.values()][::-1],
        "answers": [
            (item, {"version": answer.number, "said": _said(controller, answer.rating)})
            for item, answer in answers.items()
        ],
    }


def item_json(controller: Controller, item: ItemView) -> Json:
    """The item, with its rating and its prediction in words."""
    expected = None if item.predicted is None else controller.wording.prediction(item.predicted)
    return asdict(item) | {"said": _said(controller, item.rating), "expected": expected}


def import_report(controller: Controller, own: OwnRatings, merged: Merge) -> Json:
    """What an import did, with the rows that the person should look at."""
    label, said = controller.catalogue.label, controller.wording.rating

    def doubtful(row: Row) -> Json:
        items = [asdict(item) for item in controller.views(row.items[:GUESSES_SHOWN])]
        rating = controller.scale.nearest(row.rating)
        return {"name": row.name, "rating": rating, "said": said(rating), "items": items}

    return {
        "batch": merged.batch,
        "summary": merged.summary(own),
        "doubtful": [doubtful(row) for row in own.doubtful],
        "replaced": [(label(item), *map(said, change)) for item, change in merged.changed.items()],
        "close": [(row.name, label(row.items[0])) for row in own.close],
        "kept": [label(item) for item in merged.kept],
        "unknown": [row.name for row in own.unknown],
    }


def _import_json(controller: Controller, answers: list[Answer]) -> Json:
    last = answers[-1]
    return {
        "batch": last.batch,
        "time": answers[0].given.replace(" ", "T") + "Z",
        "count": count_ratings(len(answers)),
        "titles": [controller.catalogue.label(answer.item) for answer in answers[-2:]],
    }


def _said(controller: Controller, rating: float | None) -> str | None:
    return None if rating is None else controller.wording.rating(rating)

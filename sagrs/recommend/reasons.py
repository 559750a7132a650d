"""Why an item is suggested, in a line."""

import numpy as np

from sagrs.recommend.data import RELEASE_DATE
from sagrs.recommend.person import Person

_ALIKE = 0.5  # the cosine from which two items are called alike
_NOTABLE = 0.015  # of the scale's span
_CROWD = 10  # the ratings from which an item's audience is known


def explain(person: Person, row: int) -> str:
    """The reasons for an item that they should like, or against one that they should not."""
    scale = person.dataset.ratings.scale
    predicted = person.prior.scores.ratings(person.scores[row])
    sign = 1 if predicted >= scale.middle else -1
    reasons = [
        _likeness(person, row, sign) or _peers(person, row, sign),
        _attribute(person, row, sign),
        _crowd(person, row),
    ]
    text = "; ".join(filter(None, reasons)) or "nothing that you have rated tells for or against it"
    return f"{text[0].upper()}{text[1:]}."


def _likeness(person: Person, row: int, sign: int) -> str | None:
    rows, scores, _ = person.evidence
    scale, ratings = person.dataset.ratings.scale, person.prior.scores.ratings(scores)
    cosines = person.prior.directions[rows] @ person.prior.directions[row]
    cosines[(sign * (ratings - scale.middle) <= 0.1 * scale.span) | (rows == row)] = 0
    if cosines.max(initial=0) < _ALIKE:
        return None
    title = person.dataset.catalogue.titles[rows[cosines.argmax()]]
    return f"it goes with {title}, which you {'liked' if sign > 0 else 'disliked'}"


def _peers(person: Person, row: int, sign: int) -> str | None:
    personal = person.scores - person.prior.taste.mean
    lift = person.prior.scores.slope * (personal[row] - personal.mean())
    learned = person.surrogate is None and person.dataset.counts[row] >= _CROWD
    if not learned or sign * lift < 3 * _NOTABLE * person.dataset.ratings.scale.span:
        return None
    return f"people with your taste like it {'more' if sign > 0 else 'less'} than most do"


def _attribute(person: Person, row: int, sign: int) -> str | None:
    catalogue = person.dataset.catalogue
    loadings = person.prior.attributes[row]
    effects = sign * person.leanings * np.where(catalogue.flags, loadings > 0, loadings)
    if effects.max(initial=0) < _NOTABLE * person.dataset.ratings.scale.span:
        return None
    column = effects.argmax()
    name, high = catalogue.attribute_names[column], loadings[column] > 0
    if name == RELEASE_DATE:
        name = "newer ones" if high else "older ones"
    elif not catalogue.flags[column]:
        name = f"{'higher' if high else 'lower'} {name}"
    return f"you lean {'towards' if sign > 0 else 'away from'} {name}"


def _crowd(person: Person, row: int) -> str | None:
    count, mean = person.dataset.counts[row], person.dataset.means[row]
    if not count:
        return None
    who, scale = "1 person" if count == 1 else f"{count:,} people", person.dataset.ratings.scale
    if scale.is_thumbs:
        return f"{(mean - scale.low) / scale.span:.0%} of {who} liked it"
    return f"{who} gave it {mean:.1f}{' on average' if count > 1 else ''}"

"""Why an item is suggested, in a line. Each claim can be checked against the person's ratings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sagrs.arrays import Mask
from sagrs.recommend.person import Person

_ALIKE = 0.5  # the cosine from which two items are called alike
_MOST_ALIKE = 5
_CLEAR = 0.1  # of the scale's span: so far from its middle, a rating is a like or a dislike
_COMMON = 0.6  # a tag that more of the items have than this explains nothing
_NOBODY = ("", "anon", "anonymous", "unknown", "various", "various artists")
_SAID_AGAIN, _KIND_AGAIN = 0.3, 0.85  # what is left of a reason's strength at each repeat


class Reason(NamedTuple):
    strength: float
    kind: str
    text: str


def explain(person: Person, rows: Iterable[int]) -> list[str]:
    """A line for each item of a list: for it if they should like it, and otherwise against it.

    Of the reasons that are true, each line prefers those that the lines above have not given.
    """
    said: Counter[str] = Counter()

    def strength(reason: Reason) -> float:
        return reason.strength * _SAID_AGAIN ** said[reason.text] * _KIND_AGAIN ** said[reason.kind]

    lines = []
    for row in rows:
        reasons = sorted(_Case(person, row).reasons(), key=strength, reverse=True)
        fresh = [r for r in reasons[1:] if r.kind != reasons[0].kind and not said[r.text]]
        chosen = reasons[:1] + fresh[:1]
        said.update(key for reason in chosen for key in (reason.text, reason.kind))
        text = "; ".join(filter(None, [*(reason.text for reason in chosen), _crowd(person, row)]))
        text = text or "nothing that you have rated tells for or against it"
        lines.append(f"{text[0].upper()}{text[1:]}.")
    return lines


class _Case:
    """What the person's ratings of other items say about one."""

    def __init__(self, person: Person, row: int) -> None:
        self.person, self.row = person, row
        self.catalogue, self.scale = person.dataset.catalogue, person.dataset.ratings.scale
        rows, ratings = person.rated
        self.rows, self.ratings = rows[rows != row], ratings[rows != row]
        liked = person.goes_by_likes or person.predicted(np.array([row]))[0] >= self.scale.middle
        self.verb = "liked" if liked else "disliked"
        # How far each rating lies from the middle of the scale, in the direction to be argued.
        self.force = (1 if liked else -1) * (self.ratings - self.scale.middle) / self.scale.span

    def reasons(self) -> Iterator[Reason]:
        if len(self.rows):
            yield from self._alike()
            yield from self._same_creator()
            yield from self._same_tag()
            yield from self._same_decade()

    def _alike(self) -> Iterator[Reason]:
        directions = self.person.prior.directions
        cosines = directions[self.rows] @ directions[self.row] * (self.force > _CLEAR)
        for place in np.argsort(-cosines * self.force, kind="stable")[:_MOST_ALIKE]:
            if cosines[place] >= _ALIKE:
                text = f"it goes with {self._label(place)}, which you {self.verb}"
                yield Reason(cosines[place] * (0.6 + self.force[place]), "alike", text)

    def _same_creator(self) -> Iterator[Reason]:
        if (creator := self.catalogue.creator(self.row).split(", ")[0]).casefold() in _NOBODY:
            return
        # By the whole name where the first part is only a surname, as in "Kipling, Rudyard".
        creator = creator if " " in creator else self.catalogue.creator(self.row)
        creators = map(self.catalogue.creator, self.rows)
        same = np.array([f"{other}, ".startswith(f"{creator}, ") for other in creators])
        if same.any() and self.force[same].mean() > _CLEAR:
            best = np.flatnonzero(same)[self.force[same].argmax()]
            yield Reason(1.2, "creator", f"you {self.verb} {self._label(best)}, also by {creator}")

    def _same_tag(self) -> Iterator[Reason]:
        catalogue, items = self.catalogue, self.catalogue.wording.items
        for column in np.flatnonzero(catalogue.flags & (catalogue.attributes[self.row] == 1)):
            name, share = catalogue.attribute_names[column], catalogue.shares[column]
            prefix, _, value = name.partition(": ")
            if share <= _COMMON and not (value and value in catalogue.creator(self.row)):
                what = f"{items} with {prefix} {value}" if value else f"{name} {items}"
                yield from self._tally(catalogue.attributes[self.rows, column] == 1, share, what)

    def _same_decade(self) -> Iterator[Reason]:
        decades = self.catalogue.years // 10 * 10
        same = decades == decades[self.row]
        what = f"{self.catalogue.wording.items} of the {decades[self.row]:.0f}s"
        if same.mean() <= _COMMON:
            for strength, kind, text in self._tally(same[self.rows], same.mean(), what):
                yield Reason(0.7 * strength, kind, text)

    def _tally(self, having: Mask, usual_share: float, what: str) -> Iterator[Reason]:
        """How they rated these, if that is clear and no weaker than their other ratings."""
        count = int(having.sum())
        if count < 2 or (force := self.force[having].mean()) < 2 * _CLEAR:
            return
        lift, share = force - self.force.mean(), having.mean() - usual_share
        if lift < -1e-9 or (lift < 1e-9 and share <= 0):
            return
        text = f"you gave {count:,} {what} {self.ratings[having].mean():.1f} on average"
        if self.scale.is_thumbs:
            agreeing = int((self.force[having] > 0).sum())
            among = "" if agreeing == count else f" of {count:,}"
            text = f"you {self.verb} {agreeing:,}{among} {what}"
        yield Reason((0.5 + 3 * lift + 0.4 * share) * count / (count + 1), "tag", text)

    def _label(self, place: int) -> str:
        return self.catalogue.label(self.catalogue.ids[self.rows[place]])


def _crowd(person: Person, row: int) -> str | None:
    count, mean = person.dataset.counts[row], person.dataset.means[row]
    if not count:
        return None
    who, scale = "1 person" if count == 1 else f"{count:,} people", person.dataset.ratings.scale
    if person.dataset.ratings.only_likes:
        return f"{who} liked it"
    if scale.is_thumbs:
        return f"{(mean - scale.low) / scale.span:.0%} of {who} liked it"
    return f"{who} gave it {mean:.1f}{' on average' if count > 1 else ''}"

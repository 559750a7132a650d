"""Why an item is suggested, in a line. Each claim can be checked against the person's ratings."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sagrs.arrays import Array, Indices, Mask
from sagrs.recommend.data import Dataset
from sagrs.recommend.data.titles import person_key
from sagrs.recommend.posterior import Posterior

_MIN_COSINE = 0.5  # the cosine from which two items are said to go together
_MAX_SIMILAR = 5
_MIN_SUPPORT = 0.1  # of the scale's span: a like or a dislike lies this far from its middle
_MIN_EFFECT = 0.05  # of the scale's span: tags that add less to a prediction are no reason
_MAX_SHARE = 0.6  # a tag or a decade that more of the items have than this explains nothing
_NOBODY = ("", "anon", "anonymous", "unknown", "various", "various artists")
_SAME_TEXT, _SAME_KIND = 0.3, 0.85  # factors on a reason's strength, for each earlier use


class Reason(NamedTuple):
    """One true claim about an item. The strongest is shown first."""

    strength: float
    kind: str
    text: str


def explain(posterior: Posterior, rows: Indices, thumbs: bool) -> list[str]:
    """A line for each item of a list: for it if they should like it, and otherwise against it.

    Of the reasons that are true, each line prefers those that the lines above have not given.
    A line is empty where no reason can be named. With `thumbs`, it speaks only of likes.
    """
    used: Counter[str] = Counter()

    def strength(reason: Reason) -> float:
        return reason.strength * _SAME_TEXT ** used[reason.text] * _SAME_KIND ** used[reason.kind]

    rated = posterior.prior.embeddings[posterior.rated[0]]
    # Ratings may move an item in ways that no line can name, so this is said only if none has.
    unmoved = np.ptp(posterior.scores - posterior.prior.taste.mean) < 1e-9
    no_reason = "nothing that you have rated tells for or against it" if unmoved else ""
    lines = []
    for row in rows:
        finder = _ReasonFinder(posterior, row, rated @ posterior.prior.embeddings[row], thumbs)
        reasons = sorted(finder.reasons(), key=strength, reverse=True)
        unused = [r for r in reasons[1:] if r.kind != reasons[0].kind and not used[r.text]]
        chosen = reasons[:1] + unused[:1]
        used.update(key for reason in chosen for key in (reason.text, reason.kind))
        others = _others_ratings(posterior.dataset, row, thumbs)
        text = "; ".join(filter(None, [*(reason.text for reason in chosen), others])) or no_reason
        lines.append(text and f"{text[0].upper()}{text[1:]}.")
    return lines


class _ReasonFinder:
    """Finds the reasons for one item among the rated ones; `cosines` are theirs with that item."""

    def __init__(self, posterior: Posterior, row: int, cosines: Array, thumbs: bool) -> None:
        self.posterior, self.thumbs = posterior, thumbs
        self.catalogue, self.scale = posterior.dataset.catalogue, posterior.dataset.scale
        rows, ratings = posterior.rated
        self.row, others = row, rows != row
        self.rows, self.ratings, self.cosines = rows[others], ratings[others], cosines[others]
        liked = posterior.from_likes or posterior.predicted(np.array([row]))[0] >= self.scale.middle
        self.liked, self.verb = liked, "liked" if liked else "disliked"
        # How far each rating lies from the middle of the scale, on the side of the prediction.
        self.support = (1 if liked else -1) * (self.ratings - self.scale.middle) / self.scale.span

    def reasons(self) -> list[Reason]:
        if not len(self.rows):
            return []
        clear = [*self._similar_items(), *self._same_creator(), *self._same_tag()]
        return [*clear, *self._same_decade()] or [*self._shared_tags()]

    def _similar_items(self) -> Iterator[Reason]:
        cosines = self.cosines * (self.support > _MIN_SUPPORT)
        for place in np.argsort(-cosines * self.support, kind="stable")[:_MAX_SIMILAR]:
            if cosines[place] >= _MIN_COSINE:
                text = f"it goes with {self._label(place)}, which you {self.verb}"
                yield Reason(cosines[place] * (0.6 + self.support[place]), "similar", text)

    def _same_creator(self) -> Iterator[Reason]:
        names = self.catalogue.creator_names
        if (name := next(iter(names[self.row]), "")).casefold() in _NOBODY:
            return
        first_authors = ([*map(person_key, names[row][:1])] for row in self.rows.tolist())
        same = np.array([first == [person_key(name)] for first in first_authors])
        if same.any() and self.support[same].mean() > _MIN_SUPPORT:
            best = np.flatnonzero(same)[self.support[same].argmax()]
            yield Reason(1.2, "creator", f"you {self.verb} {self._label(best)}, also by {name}")

    def _same_tag(self) -> Iterator[Reason]:
        catalogue, items = self.catalogue, self.catalogue.kind.plural
        for column in np.flatnonzero(catalogue.is_tag & (catalogue.attributes[self.row] == 1)):
            name, share = catalogue.attribute_names[column], catalogue.tag_shares[column]
            if not catalogue.names_creator(name, self.row):
                prefix, _, value = name.partition(": ")
                what = f"{items} with {prefix} {value}" if value else f"{name} {items}"
                yield from self._group(catalogue.attributes[self.rows, column] == 1, share, what)

    def _same_decade(self) -> Iterator[Reason]:
        years = self.catalogue.years
        decade = years[self.row] // 10 * 10
        same = (years >= decade) & (years < decade + 10)
        what = f"{self.catalogue.kind.plural} of the {decade:.0f}s"
        for strength, kind, text in self._group(same[self.rows], same.mean(), what):
            yield Reason(0.7 * strength, kind, text)

    def _shared_tags(self) -> Iterator[Reason]:
        """The tags that it shares with one rated item, if they moved its prediction that way."""
        catalogue = self.catalogue
        effects = self.posterior.attribute_effects * (1 if self.liked else -1)
        held = catalogue.is_tag & (catalogue.attributes[self.row] == 1)
        columns = np.flatnonzero(held & (effects > 0) & (catalogue.tag_shares <= _MAX_SHARE))
        columns = columns[np.argsort(-effects[columns], kind="stable")]
        shared = catalogue.attributes[np.ix_(self.rows, columns)] == 1
        moved = shared @ effects[columns] / self.scale.span
        strengths = moved * self.support * (self.support > _MIN_SUPPORT) * (moved >= _MIN_EFFECT)
        if strengths[best := int(strengths.argmax())] > 0:
            tags = " and ".join(catalogue.attribute_names[c] for c in columns[shared[best]][:2])
            text = f"it shares {tags} with {self._label(best)}, which you {self.verb}"
            yield Reason(strengths[best], "tags", text)

    def _group(self, members: Mask, usual_share: float, what: str) -> Iterator[Reason]:
        """How they rated a group of items, if that is clear and no weaker than their other ratings.

        `usual_share` is the group's share of the catalogue, and `what` its name.
        """
        count = int(members.sum())
        if count < 2 or usual_share > _MAX_SHARE or self.support[members].mean() < 2 * _MIN_SUPPORT:
            return
        lift = self.support[members].mean() - self.support.mean()
        excess_share = members.mean() - usual_share
        if lift < -1e-9 or (lift < 1e-9 and excess_share <= 0):
            return
        text = f"you gave {count:,} {what} {self.ratings[members].mean():.1f} on average"
        if self.thumbs:
            agreeing = int(((self.ratings[members] > self.scale.neutral) == self.liked).sum())
            among = "" if agreeing == count else f" of {count:,}"
            text = f"you {self.verb} {agreeing:,}{among} {what}"
        yield Reason((0.5 + 3 * lift + 0.4 * excess_share) * count / (count + 1), "group", text)

    def _label(self, place: int) -> str:
        return self.catalogue.label(self.catalogue.ids[self.rows[place]])


def _others_ratings(dataset: Dataset, row: int, thumbs: bool) -> str | None:
    count, mean = dataset.counts[row], dataset.means[row]
    if not count:
        return None
    who = "1 person" if count == 1 else f"{count:,} people"
    if dataset.ratings.only_likes:
        return f"{who} liked it"
    if thumbs:
        return f"{dataset.thumbs_up[row] / count:.0%} of {who} liked it"
    return f"{who} gave it {mean:.1f}{' on average' if count > 1 else ''}"

"""An inverted index of a catalogue's titles, for search as people type and for imports."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sagrs.arrays import Array, Indices, Mask
from sagrs.recommend.data.titles import STOP_WORDS, Title, canonical, part_keys, title_key, words

# The scores of a typed word against an item's word, and of the whole query against a title.
_WORD, _WORD_PREFIX, _WORD_MISSPELT, _WORD_PREFIX_MISSPELT = 1.0, 0.8, 0.5, 0.4
_TITLE, _TITLE_PART, _TITLE_PREFIX, _TITLE_MISSPELT, _INSIDE_TITLE = 2.0, 1.5, 0.8, 0.7, 0.6
_WITH_YEAR = 1.1  # a factor, for a title followed by its year
_MAX_WORDS = 12  # of a query; each costs a pass over the items
_JOINER = re.compile(r"[-.*](?=\w)")  # Spider-Man and E.T. are indexed as one word too
_TYPED_YEAR = re.compile(r"(.+?)[\s,(]+(\d{4})\)?")


class TitleIndex:
    """Finds rows by title, through case, accents, punctuation, articles, short forms and typos.

    Args:
        names: each item's main title, and then its other titles.
        extras: for each item, more text that finds it, such as its author and its year.
    """

    def __init__(self, names: Sequence[Sequence[str]], extras: Iterable[str]) -> None:
        self.names = names
        self.main_keys = np.array([title_key(own[0]) for own in names], object)
        self._by_key: dict[str, list[int]] = defaultdict(list)
        self._by_part: dict[str, list[int]] = defaultdict(list)
        by_word = defaultdict(list)
        for row, (own, extra) in enumerate(zip(names, extras, strict=True)):
            for key in {self.main_keys[row], *map(title_key, own[1:])}:
                self._by_key[key].append(row)
            for key in set(part_keys(own[0])):
                self._by_part[key].append(row)
            text = " ".join([*own, extra])
            joined = _JOINER.sub("", text)
            every = words(text) + (words(joined) if joined != text else [])
            for word in {*every, *map(canonical, every)}:
                by_word[word].append(row)
        self._words, self._keys = sorted(by_word), sorted(self._by_key, key=len)
        self._word_rows = [by_word[word] for word in self._words]
        self._key_rows = [self._by_key[key] for key in self._keys]
        # In one string, a single scan finds a query inside any of the keys.
        self._joined_keys = "\n" + "\n".join(self._keys)
        self._key_starts = np.cumsum([1] + [len(key) + 1 for key in self._keys])

    def search(self, text: str, popularity: Indices, among: Mask, limit: int) -> list[int]:
        """The rows that match best, an exact title first. `popularity` breaks ties."""
        if not (typed := words(text)[:_MAX_WORDS]):
            return []
        scores = np.maximum(self._word_scores(typed, among), self._title_scores(text))
        if dated := _TYPED_YEAR.fullmatch(text.strip()):
            in_year = self._word_scores([dated[2]], among) == _WORD
            scores = np.maximum(scores, in_year * self._title_scores(dated[1]) * _WITH_YEAR)
        rows = np.flatnonzero(scores * among)
        rows = rows[np.lexsort((-popularity[rows], -scores[rows]))[:limit]]
        if len(rows) and scores[rows[0]] >= _WORD:  # no typo was made, so none is guessed at
            rows = rows[scores[rows] != _TITLE_MISSPELT]
        return [int(row) for row in rows]

    def with_title(self, key: str) -> list[int]:
        """The rows that have a title with this key."""
        return self._by_key.get(key, [])

    def with_part(self, key: str) -> list[int]:
        """The rows whose main title has a part, such as a subtitle, with this key."""
        return self._by_part.get(key, [])

    def misspelt(self, name: str) -> list[int]:
        """The rows whose main title is within a typo or two of this one."""
        places = set()
        for word in words(name):
            places |= {*self._typos(word)} if (place := self._place(word)) is None else {place}
        rarest = sorted(places, key=lambda place: len(self._word_rows[place]))[:2]
        rows = _joined(self._word_rows, rarest)
        return [int(row) for row in rows[_near(title_key(name), self.main_keys[rows].tolist())]]

    def _word_scores(self, typed: list[str], among: Mask) -> Array:
        """Each item's mean score on these words, in any order; 0 for an item that lacks one."""
        needed = [word for word in typed[:-1] if word not in STOP_WORDS] + typed[-1:]
        scores = np.zeros((len(needed), len(self.names)))
        for score, word in zip(scores, needed, strict=True):
            if (place := self._place(word)) is None:
                score[_joined(self._word_rows, self._typos(word, prefix=True))] = (
                    _WORD_PREFIX_MISSPELT
                )
            score[_joined(self._word_rows, self._typos(word))] = _WORD_MISSPELT
            score[_joined(self._word_rows, self._starting_with(word))] = _WORD_PREFIX
            exact = {place, self._place(canonical(word))}
            score[_joined(self._word_rows, [found for found in exact if found is not None])] = _WORD
        # The first of these demands that any item meets: every word without a typo; every word;
        # all but the short words; all but the numbers, which a sequel's title may lack.
        long = scores[[len(word) > 3 or word.isdigit() for word in needed]]
        letters = scores[[not word.isdigit() for word in needed]]
        for met in (scores >= _WORD_PREFIX, scores > 0, long > 0, letters > 0):
            if len(met) and (found := met.all(axis=0) & among).any():
                return np.asarray(scores.mean(axis=0) * found)
        return np.zeros(len(self.names))

    def _title_scores(self, text: str) -> Array:
        """Each item's score on the text taken as one title."""
        key, scores = title_key(Title.parse(text).main), np.zeros(len(self.names))
        first, last = (bisect_left(self._keys, len(key) + more, key=len) for more in (-2, 3))
        near = [first + place for place in _near(key, self._keys[first:last])]
        scores[_joined(self._key_rows, near)] = _TITLE_MISSPELT
        if len(key) > 3:
            offsets = [found.start() for found in re.finditer(re.escape(key), self._joined_keys)]
            places = np.searchsorted(self._key_starts, offsets, side="right") - 1
            scores[_joined(self._key_rows, places)] = _INSIDE_TITLE
            scores[_joined(self._key_rows, places[self._key_starts[places] == offsets])] = (
                _TITLE_PREFIX
            )
        scores[self.with_part(key)] = _TITLE_PART
        scores[self.with_title(key)] = _TITLE
        return scores

    def _place(self, word: str) -> int | None:
        """The word's position among the indexed words."""
        place = bisect_left(self._words, word)
        return place if self._words[place : place + 1] == [word] else None

    def _starting_with(self, start: str) -> Indices:
        return np.arange(bisect_left(self._words, start), bisect_left(self._words, start + "~"))

    def _typos(self, word: str, prefix: bool = False) -> Indices:
        """The places of the words that this may be a typo for. Its first letter must be right."""
        if not word.isalpha() or not len(places := self._starting_with(word[0])):
            return np.empty(0, np.intp)
        others = self._words[places[0] : places[-1] + 1]
        return places[_near(word, [other[: len(word)] for other in others] if prefix else others)]


def _joined(lists: Sequence[list[int]], places: Iterable[int]) -> Indices:
    """The rows in the lists at these places."""
    return np.fromiter(chain.from_iterable(lists[place] for place in places), np.intp)


def _near(text: str, others: Sequence[str]) -> list[int]:
    """The places of the others that are within one edit of the text, or two if it is long."""
    if len(text) < 4:
        return []
    most = 1 if len(text) < 8 else 2
    found = process.extract(text, others, scorer=OSA.distance, score_cutoff=most, limit=None)
    return [place for _, _, place in found]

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
        self._by_key = _inverted(
            [key, *map(title_key, own[1:])] for key, own in zip(self.main_keys, names, strict=True)
        )
        self._by_part = _inverted(part_keys(own[0]) for own in names)
        self._by_word = _inverted(map(_indexed_words, names, extras))
        self._words, self._keys = sorted(self._by_word), sorted(self._by_key, key=len)

    def search(self, text: str, popularity: Indices, among: Mask, limit: int) -> Indices:
        """The rows that match best, an exact title first. `popularity` breaks ties."""
        if not (typed := words(text)[:_MAX_WORDS]):
            return np.empty(0, np.intp)
        scores = np.maximum(self._word_scores(typed, among), self._title_scores(text))
        if dated := _TYPED_YEAR.fullmatch(text.strip()):
            in_year = self._word_scores([dated[2]], among) == _WORD
            scores = np.maximum(scores, in_year * self._title_scores(dated[1]) * _WITH_YEAR)
        rows = np.flatnonzero(scores * among)
        rows = rows[np.lexsort((-popularity[rows], -scores[rows]))[:limit]]
        if len(rows) and scores[rows[0]] >= _WORD:  # no typo was made, so none is guessed at
            rows = rows[scores[rows] != _TITLE_MISSPELT]
        return rows

    def with_title(self, key: str) -> list[int]:
        """The rows that have a title with this key."""
        return self._by_key.get(key, [])

    def with_part(self, key: str) -> list[int]:
        """The rows whose main title has a part, such as a subtitle, with this key."""
        return self._by_part.get(key, [])

    def misspelt(self, name: str) -> list[int]:
        """The rows whose main title is within a typo or two of this one."""
        spellings = ([word] if word in self._by_word else self._typos(word) for word in words(name))
        known = sorted(set(chain.from_iterable(spellings)))
        rows = _rows(self._by_word, sorted(known, key=lambda word: len(self._by_word[word]))[:2])
        return [int(row) for row in rows[_near(title_key(name), self.main_keys[rows].tolist())]]

    def _word_scores(self, typed: list[str], among: Mask) -> Array:
        """Each item's mean score on these words, in any order; 0 for an item that lacks one."""
        needed = [word for word in typed[:-1] if word not in STOP_WORDS] + typed[-1:]
        scores = np.zeros((len(needed), len(self.names)))
        for score, word in zip(scores, needed, strict=True):
            if word not in self._by_word:
                score[_rows(self._by_word, self._typos(word, prefix=True))] = _WORD_PREFIX_MISSPELT
            score[_rows(self._by_word, self._typos(word))] = _WORD_MISSPELT
            score[_rows(self._by_word, self._starting_with(word))] = _WORD_PREFIX
            score[_rows(self._by_word, [word, canonical(word)])] = _WORD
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
        near = (self._keys[first + place] for place in _near(key, self._keys[first:last]))
        inside = [other for other in self._by_key if key in other] if len(key) > 3 else []
        scores[_rows(self._by_key, near)] = _TITLE_MISSPELT
        scores[_rows(self._by_key, inside)] = _INSIDE_TITLE
        scores[_rows(self._by_key, (k for k in inside if k.startswith(key)))] = _TITLE_PREFIX
        scores[self.with_part(key)] = _TITLE_PART
        scores[self.with_title(key)] = _TITLE
        return scores

    def _starting_with(self, start: str) -> list[str]:
        return self._words[bisect_left(self._words, start) : bisect_left(self._words, start + "~")]

    def _typos(self, word: str, prefix: bool = False) -> list[str]:
        """The indexed words that this may be a typo for. Its first letter must be right."""
        others = self._starting_with(word[0]) if word.isalpha() else []
        compared = [other[: len(word)] for other in others] if prefix else others
        return [others[place] for place in _near(word, compared)]


def _indexed_words(names: Sequence[str], extra: str) -> list[str]:
    """The words that find an item: as written, joined, and in their canonical forms."""
    text = " ".join([*names, extra])
    every = [word for form in {text, _JOINER.sub("", text)} for word in words(form)]
    return [*every, *map(canonical, every)]


def _inverted(keys_of_rows: Iterable[Iterable[str]]) -> dict[str, list[int]]:
    """The rows that have each key."""
    index = defaultdict(list)
    for row, keys in enumerate(keys_of_rows):
        for key in set(keys):
            index[key].append(row)
    return index


def _rows(index: dict[str, list[int]], keys: Iterable[str]) -> Indices:
    """The rows that have any of these keys."""
    return np.fromiter(chain.from_iterable(filter(None, map(index.get, keys))), np.intp)


def _near(text: str, others: Sequence[str]) -> list[int]:
    """The places of the others that are within one edit of the text, or two if it is long."""
    if len(text) < 4:
        return []
    most = 1 if len(text) < 8 else 2
    found = process.extract(text, others, scorer=OSA.distance, score_cutoff=most, limit=None)
    return [place for _, _, place in found]

"""A catalogue's titles, indexed for search as people type and for matching imported rows."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from rapidfuzz import process
from rapidfuzz.distance import OSA

from sagrs.arrays import Array, Indices, Mask
from sagrs.recommend.data.titles import FILLERS, Title, gist, numeral, sections, words

# How well a typed word fits an item's, and how well all that was typed fits a whole title.
_WORD, _WORD_BEGUN, _WORD_MISSPELT, _WORD_BEGUN_MISSPELT = 1.0, 0.8, 0.5, 0.4
_TITLE, _SECTION, _TITLE_BEGUN, _TITLE_MISSPELT, _INSIDE_TITLE = 2.0, 1.5, 0.8, 0.7, 0.6
_MOST_WORDS = 12  # of a query; each costs a pass over the items
_TYPED_YEAR = re.compile(r"(.+?)[\s,(]+(\d{4})\)?")


class TitleIndex:
    """Case, accents, punctuation, articles, the form of numerals and a typo make no difference.

    Args:
        names: each item's main title, and then its other titles.
        extras: for each item, more text that finds it, such as its author and its year.
    """

    def __init__(self, names: Sequence[Sequence[str]], extras: Iterable[str]) -> None:
        self.names = names
        self._by_gist: dict[str, list[int]] = defaultdict(list)
        self._by_section: dict[str, list[int]] = defaultdict(list)
        self._main_gists, by_word = np.empty(len(names), object), defaultdict(list)
        for row, (own, extra) in enumerate(zip(names, extras, strict=True)):
            self._main_gists[row] = gist(own[0])
            for key in {self._main_gists[row], *map(gist, own[1:])}:
                self._by_gist[key].append(row)
            for key in set(sections(own[0])):
                self._by_section[key].append(row)
            text = " ".join([*own, extra])
            every = words(text) + (words(text.replace("-", "")) if "-" in text else [])
            for word in {*every, *map(numeral, every)}:
                by_word[word].append(row)
        self._words, self._gists = sorted(by_word), sorted(self._by_gist, key=len)
        self._word_rows = _Postings([by_word[word] for word in self._words])
        self._gist_rows = _Postings([self._by_gist[key] for key in self._gists])
        self._all_gists = "\n" + "\n".join(self._gists)
        self._gist_starts = np.cumsum([1] + [len(key) + 1 for key in self._gists])

    def search(self, text: str, fame: Indices, among: Mask, limit: int) -> list[int]:
        """The rows that fit best, an exact title first. `fame` orders those that fit equally."""
        if not (typed := words(text)[:_MOST_WORDS]):
            return []
        by_words = self._fit_words(typed, among)
        fit = np.maximum(by_words, self._fit_whole(gist(Title.parse(text).main)))
        if dated := _TYPED_YEAR.fullmatch(text.strip()):
            in_year = self._fit_words([dated[2]], among) == _WORD
            whole = self._fit_whole(gist(Title.parse(dated[1]).main))
            fit = np.maximum(fit, in_year * whole * 1.1)
        rows = np.flatnonzero(fit * among)
        rows = rows[np.lexsort((-fame[rows], -fit[rows]))[:limit]]
        if len(rows) and fit[rows[0]] >= _WORD:  # no typo was made, so none is guessed at
            rows = rows[fit[rows] != _TITLE_MISSPELT]
        return [int(row) for row in rows]

    def titled(self, key: str) -> list[int]:
        """The rows that have a title with this gist."""
        return self._by_gist.get(key, [])

    def subtitled(self, key: str) -> list[int]:
        """The rows whose main title has a section with this gist."""
        return self._by_section.get(key, [])

    def misspelt(self, name: str) -> list[int]:
        """The rows whose main title is within a typo or two of this one."""
        key, places = gist(name), set()
        for word in words(name):
            places |= {*self._typos(word)} if (place := self._place(word)) is None else {place}
        rarest = sorted(places, key=self._word_rows.count)[:2]
        rows = self._word_rows.of(rarest)
        return [int(row) for row in rows[_near(key, self._main_gists[rows].tolist())]]

    def _fit_words(self, typed: list[str], among: Mask) -> Array:
        """The mean fit of the words, in any order; 0 for an item that lacks one."""
        needed = [word for word in typed[:-1] if word not in FILLERS] + typed[-1:]
        fits = np.zeros((len(needed), len(self.names)))
        for fit, word in zip(fits, needed, strict=True):
            if (place := self._place(word)) is None:
                fit[self._word_rows.of(self._typos(word, begun=True))] = _WORD_BEGUN_MISSPELT
            fit[self._word_rows.of(self._typos(word))] = _WORD_MISSPELT
            fit[self._word_rows.of(self._beginning(word))] = _WORD_BEGUN
            exact = {place, self._place(numeral(word))}
            fit[self._word_rows.of([found for found in exact if found is not None])] = _WORD
        # Typos count only if nothing fits without; a slip in a short word, only if nothing else.
        long = fits[[len(word) > 3 or word.isdigit() for word in needed]]
        named = fits[[not word.isdigit() for word in needed]]  # a sequel's title may lack a number
        for enough in (fits >= _WORD_BEGUN, fits > 0, long > 0, named > 0):
            if len(enough) and (found := enough.all(axis=0) & among).any():
                return np.asarray(fits.mean(axis=0) * found)
        return np.zeros(len(self.names))

    def _fit_whole(self, key: str) -> Array:
        fit = np.zeros(len(self.names))
        first, last = (bisect_left(self._gists, len(key) + more, key=len) for more in (-2, 3))
        near = [first + place for place in _near(key, self._gists[first:last])]
        fit[self._gist_rows.of(near)] = _TITLE_MISSPELT
        if len(key) > 3:
            offsets = [found.start() for found in re.finditer(re.escape(key), self._all_gists)]
            places = np.searchsorted(self._gist_starts, offsets, side="right") - 1
            fit[self._gist_rows.of(places)] = _INSIDE_TITLE
            fit[self._gist_rows.of(places[self._gist_starts[places] == offsets])] = _TITLE_BEGUN
        fit[self.subtitled(key)] = _SECTION
        fit[self.titled(key)] = _TITLE
        return fit

    def _place(self, word: str) -> int | None:
        place = bisect_left(self._words, word)
        return place if self._words[place : place + 1] == [word] else None

    def _beginning(self, start: str) -> Indices:
        return np.arange(bisect_left(self._words, start), bisect_left(self._words, start + "~"))

    def _typos(self, word: str, begun: bool = False) -> Indices:
        """The words that this may be a slip for. The first letter is taken to be right."""
        if not word.isalpha() or not len(places := self._beginning(word[0])):
            return np.empty(0, np.intp)
        others = self._words[places[0] : places[-1] + 1]
        return places[_near(word, [other[: len(word)] for other in others] if begun else others)]


class _Postings:
    """The rows that each of some keys leads to, in flat arrays."""

    def __init__(self, lists: list[list[int]]) -> None:
        self._counts = np.array([len(rows) for rows in lists], np.intp)
        self._starts = self._counts.cumsum() - self._counts
        self._rows = np.fromiter(chain.from_iterable(lists), np.intp)

    def count(self, key: int) -> int:
        return int(self._counts[key])

    def of(self, keys: Sequence[int] | Indices) -> Indices:
        keys = np.asarray(keys, np.intp)
        counts = self._counts[keys]
        shifts = np.repeat(self._starts[keys] - (counts.cumsum() - counts), counts)
        return np.asarray(self._rows[shifts + np.arange(len(shifts))])


def _near(text: str, others: Sequence[str]) -> list[int]:
    """The places of those within a typo of the text, or two if it is long."""
    if len(text) < 4:
        return []
    most = 1 if len(text) < 8 else 2
    found = process.extract(text, others, scorer=OSA.distance, score_cutoff=most, limit=None)
    return [place for _, _, place in found]

"""Finding a title from some of its words."""

import re
import unicodedata
from collections.abc import Sequence

import numpy as np

from sagrs.arrays import Indices


class TitleIndex:
    """Letter case, accents, punctuation and the order of words make no difference."""

    def __init__(self, titles: Sequence[str]) -> None:
        self._texts = [f" {' '.join(_words(title))} " for title in titles]

    def find(self, text: str, fame: Indices) -> list[int]:
        """Rows with every word in them: whole words first, then beginnings, each by fame."""
        words = _words(text)
        rows = list(range(len(self._texts))) if words else []
        for word in words:
            rows = [row for row in rows if word in self._texts[row]]

        def rank(row: int) -> tuple[int, np.intp]:
            title = self._texts[row]
            fit = sum((f" {word} " in title) + (f" {word}" in title) for word in words)
            return -fit, -fame[row]

        return sorted(rows, key=rank)


def _words(text: str) -> list[str]:
    plain = re.sub(r"[\u0300-\u036f'’]", "", unicodedata.normalize("NFKD", text).casefold())
    return re.findall(r"\w+", plain)

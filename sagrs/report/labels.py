"""Users' names as labels in a picture: short enough to fit, and still different."""

import re
from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

MAX_LETTERS = 40


def label(name: object, longest: int = MAX_LETTERS) -> str:
    """A name as a label that matplotlib never takes for a formula; shortened if it is long."""
    return labels([name], longest)[0]


def labels(names: Iterable[object], longest: int = MAX_LETTERS, width: int = 0) -> list[str]:
    """Several names as labels, in lines of `width`.

    Long names lose the first words that they all share, and then their middles. Those that would
    look alike keep the part that differs, or else get numbers.
    """
    texts = ["".join(c if c.isprintable() else " " for c in str(name)) for name in names]
    if len(set(texts)) > 1 and max(map(len, texts)) > longest:
        words = re.match(r".*[ ,/_=-]", commonprefix(texts))  # noqa: RUF071
        texts = [f"…{text[words.end() :]}" for text in texts] if words else texts
    short = [_without_middle(text, longest) for text in texts]
    counts = Counter(short)
    for place, text in enumerate(texts):
        if counts[short[place]] > 1 and len(text) > longest:
            others = set(texts) - {text}
            shared = (len(commonprefix([text, other])) for other in others)  # noqa: RUF071
            short[place] = _around(text, max(shared, default=0), longest)
    counts, seen = Counter(short), Counter[str]()
    for place, text in enumerate(short):
        if counts[text] > 1:
            seen[text] += 1
            short[place] = f"{text} ({seen[text]})"
    return [wrapped(text.replace("$", r"\$"), width) for text in short]


def wrapped(text: str, width: int) -> str:
    """A label in lines of at most `width`, broken after a separator where there is one."""
    if not width:
        return text
    chunk = rf".{{1,{width}}}"
    lines = re.findall(rf"{chunk}(?:$|(?<=[ ,/_-])| )|{chunk}(?!\$)", text, re.MULTILINE)
    return "\n".join(line.strip() for line in lines)


def _without_middle(text: str, longest: int) -> str:
    head = longest // 3
    return text if len(text) <= longest else f"{text[:head]}…{text[head + 1 - longest :]}"


def _around(text: str, place: int, longest: int) -> str:
    start = min(max(place - longest // 3, 0), len(text) - longest + 2)
    end = start + longest - 2
    return ("…" if start else "") + text[start:end] + ("…" if end < len(text) else "")

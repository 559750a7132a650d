"""What may be shown of a problem and its errors on a page that others will see.

A command's arguments, an exception's message and a log may all hold a password. So these keep only
what is known to be harmless, and work on the stored text, of any study's age.
"""

import re
from pathlib import PureWindowsPath

from sagrs.evaluation.inputs import SCRIPTS

_OWN_WORDS = re.compile(
    r"exit status \d+|killed by signal \d+|timeout|its worker process died|it printed nothing"
    r"|the value was (None|nan|-?inf)|it yielded nothing|the process died"
)
_EXCEPTION = re.compile(r"([^\W\d]\w*)(?::.*)?\nTraceback \(most recent call last\)")
_HAS_ARGUMENTS = re.compile(r"[{=\\]|\s-\S|(^|[\s'])\.*/|\w\.[a-zA-Z]\w{0,2}[\s:]")
_QUOTED_WORD = re.compile(r"'[^']*'|\S+")


def public_name(problem: str | None) -> str | None:
    """A problem's name without arguments, options or folders. A lambda has none."""
    if not problem or problem.startswith("<lambda"):
        return None
    if not _HAS_ARGUMENTS.search(problem):
        return problem  # a function's name, or one that a person gave
    value = match[0] if (match := re.match(r"[^-{'=]+? from ", problem)) else ""
    first, *rest = [word.strip("'") for word in _QUOTED_WORD.findall(problem, len(value))] or [""]
    scripts = [word for word in rest[:1] if PureWindowsPath(word).suffix.lower() in SCRIPTS]
    # A Windows path is split at slashes of both kinds.
    names = [PureWindowsPath(word.partition(",")[0]).name for word in [first, *scripts]]
    return value + " ".join(names)


def public_error(error: str) -> str:
    """The kind of an error, such as "ConnectionError" or "exit status 3"."""
    if known := _OWN_WORDS.match(error):
        return known[0]
    if raised := _EXCEPTION.match(error) or re.match(r"(\w*(?:Error|Exception))\b", error):
        return raised[1]
    return "no usable output" if "\nLogs: " in error else "failed"

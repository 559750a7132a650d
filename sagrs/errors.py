"""Errors that a user can put right. The command line prints these without a traceback."""

from collections.abc import Iterable
from numbers import Integral


class SagrsError(Exception):
    """The base of every error that sagrs raises on purpose."""


class InputError(SagrsError, ValueError):
    """An argument, option or file that cannot be used."""


class PluginError(SagrsError):
    """A plugin that cannot be loaded, or that breaks its contract."""


class StudyError(SagrsError):
    """A study that cannot be opened or changed as asked."""


class EvaluationError(SagrsError):
    """Evaluations cannot be made, or none succeeds."""


class Terminated(KeyboardInterrupt):
    """SIGTERM, which unwinds as Ctrl-C does, so that workers stop and the best so far is shown."""


def require_whole(least: int, /, **numbers: object) -> None:
    """Refuse any of these arguments that is not a whole number of `least` or more."""
    for name, number in numbers.items():
        if not isinstance(number, Integral) or isinstance(number, bool) or int(number) < least:
            raise InputError(f"{name} must be a whole number of {least} or more, not {number!r}")


def require_count(**counts: object) -> None:
    """Refuse any of these arguments that is neither None nor a whole number of 1 or more."""
    require_whole(1, **{name: count for name, count in counts.items() if count is not None})


def unknown(what: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name: it offers the nearest one, or else lists them."""
    import difflib  # here, since every command imports this module

    names = sorted(set(known))
    folded = {each.casefold(): each for each in names}
    typed = str(name).casefold()
    close = difflib.get_close_matches(typed, folded)
    if nearest := [each for each in close if each.startswith(typed)] or close:
        return InputError(f"unknown {what} {name!r}; did you mean {folded[nearest[0]]!r}?")
    return InputError(f"unknown {what} {name!r}; choose from: {', '.join(names) or '(none)'}")

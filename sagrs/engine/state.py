"""What a search has learned, as typed dataclasses that a study stores as JSON."""

from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

Kind = TypeVar("Kind", bound="State")

_KINDS: dict[str, type["State"]] = {}


class State:
    """A dataclass whose fields are JSON data, or other States. Rows are the observations'.

    Raise `version` when a field's meaning changes. A stored state of another name, version or set
    of fields is dropped, and the search starts again from the study's results.
    """

    version: ClassVar[int] = 1
    _label: ClassVar[str]

    def __init_subclass__(cls) -> None:
        cls._label = f"{cls.__name__} {cls.version}"
        _KINDS[cls._label] = cls


@dataclass
class SearchState(State):
    """What every strategy's state holds, for the cycle's own use."""

    seen: int = 0  # rows that the strategy has taken in
    penalties: int = 0  # how many of those were known for penalties
    under_way: int = 1  # trials that were pending after the last ask
    parallel: int = 1  # trials that the user runs at once, in a round or on workers
    queue: list[Any] = field(default_factory=list)  # suggestions that were not yet asked for
    generation: int = 0  # the last one that a generational policy had evaluated
    costs: dict[str, Any] = field(default_factory=dict)  # the memory of the costs' models


def dump(state: State) -> dict[str, Any]:
    fields = {name: dump(v) if isinstance(v, State) else v for name, v in vars(state).items()}
    return {"@": state._label, **fields}


def load(kind: type[Kind], stored: dict[str, Any]) -> Kind:
    """The stored state if it is a `kind` in every part, and else a new one."""
    try:
        state = _rebuild(stored)
    except LookupError:
        return kind()
    return state if type(state) is kind else kind()


def _rebuild(stored: dict[str, Any]) -> Any:
    kind: Any = _KINDS[stored["@"]]
    if len(stored) != len(names := kind.__match_args__) + 1:
        raise LookupError(stored["@"])
    values = (stored[name] for name in names)
    return kind(*(_rebuild(v) if isinstance(v, dict) and "@" in v else v for v in values))

"""The one cycle, from the results so far to what to evaluate next. Strategies configure it."""

from typing import Any


def __getattr__(name: str) -> Any:
    """Until the optimizer builds its engine with `configure`."""
    if name not in ("Engine", "Evidence", "Exhausted"):
        raise AttributeError(name)
    from sagrs.engine.step import Exhausted
    from sagrs.observations import Observations
    from sagrs.strategies.presets import configure

    def evidence(points: Any, values: Any, *rest: Any) -> Observations:
        return Observations(points, values[:, None], *rest)

    return {"Engine": configure, "Evidence": evidence, "Exhausted": Exhausted}[name]

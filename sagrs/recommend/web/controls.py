"""The buttons that suit a rating scale."""

from typing import Any

import numpy as np

from sagrs.recommend.data import Scale

_MOST_BUTTONS = 11


def controls(scale: Scale, thumbs: bool) -> dict[str, Any]:
    """Stars, thumbs or numbers, with the rating that each button gives."""
    if thumbs or scale.is_thumbs:
        kind, values = "thumbs", np.array([scale.low, scale.high])
    elif scale.high == 5 and scale.low in (0.5, 1):
        step = 1 if scale.step == 1 else 0.5
        kind, values = "stars", np.arange(scale.low, 5.1, step)
    else:
        levels = len(scale.levels)
        steps = np.linspace(0, levels - 1, min(levels, _MOST_BUTTONS)).round()
        kind, values = "numbers", (scale.low + scale.step * steps).clip(max=scale.high)
    return {"kind": kind, "values": values.round(9).tolist(), "low": scale.low, "high": scale.high}

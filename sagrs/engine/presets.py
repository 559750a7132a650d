"""Until its caller uses `strategies.presets`."""

from sagrs.strategies.presets import SETTINGS  # noqa: F401

"""The preference GA: which attributes matter to a person."""

from sagrs.recommend.preferences.fitting import Preferences, Scores, fit_preferences
from sagrs.recommend.preferences.genetic import Settings

__all__ = ["Preferences", "Scores", "Settings", "fit_preferences"]

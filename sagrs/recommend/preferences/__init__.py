"""The preference GA: which attributes matter to a person."""

from sagrs.recommend.preferences.fitting import Preferences, fit_preferences
from sagrs.recommend.preferences.genetic import Settings
from sagrs.recommend.preferences.scores import Scores

__all__ = ["Preferences", "Scores", "Settings", "fit_preferences"]

"""Measuring the recommender and its baselines on recorded ratings."""

from sagrs.recommend.replay.folds import Figures, Replay, replay

__all__ = ["Figures", "Replay", "replay"]

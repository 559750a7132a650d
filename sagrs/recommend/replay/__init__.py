"""Measuring the recommender and its baselines on recorded ratings."""

from sagrs.recommend.replay.protocols import Figures, Replay, replay

__all__ = ["Figures", "Replay", "replay"]

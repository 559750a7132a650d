"""Measuring the recommender on recorded ratings."""

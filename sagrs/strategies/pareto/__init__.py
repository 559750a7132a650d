"""The strategy for several objectives."""

"""Recommending items of a catalogue to a person."""

from sagrs.recommend.data import Catalogue, Dataset, Ratings, Scale, load
from sagrs.recommend.recommender import Recommender
from sagrs.recommend.session import Session

__all__ = ["Catalogue", "Dataset", "Ratings", "Recommender", "Scale", "Session", "load"]

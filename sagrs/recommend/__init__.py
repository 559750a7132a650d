"""Recommending items of a catalogue to a person.

`data` reads a catalogue and its ratings, and `prior` learns from them. A `Session` predicts,
suggests and explains for one person. `importing` matches that person's exports to the catalogue,
and `app` keeps their answers for the terminal and for the page in `web`. `preferences` is the
second paper's GA, and `replay` measures the recommender against baselines.
"""

from sagrs.recommend.data import Catalogue, Dataset, Ratings, Scale, load
from sagrs.recommend.recommender import Recommender
from sagrs.recommend.session import Session

__all__ = ["Catalogue", "Dataset", "Ratings", "Recommender", "Scale", "Session", "load"]

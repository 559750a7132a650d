"""Catalogues and ratings: their types, and where they come from."""

from sagrs.recommend.data.assemble import RELEASE_DATE
from sagrs.recommend.data.dataset import Catalogue, Dataset, Id, Ratings, Scale
from sagrs.recommend.data.sources import load

__all__ = ["RELEASE_DATE", "Catalogue", "Dataset", "Id", "Ratings", "Scale", "load"]

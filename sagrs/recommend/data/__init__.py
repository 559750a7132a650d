"""Catalogues and ratings: their types, and where they come from."""

from sagrs.recommend.data.catalogue import Catalogue, Id
from sagrs.recommend.data.dataset import Dataset, Ratings
from sagrs.recommend.data.download import cache_folder
from sagrs.recommend.data.scale import Scale
from sagrs.recommend.data.sources import load

__all__ = ["Catalogue", "Dataset", "Id", "Ratings", "Scale", "cache_folder", "load"]

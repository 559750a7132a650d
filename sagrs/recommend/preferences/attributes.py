"""What can be said about an attribute, and in which words."""

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.recommend.data import RELEASE_DATE, Catalogue

ENOUGH_RATINGS = 5


def too_few(rated: Array, flags: Mask) -> Mask:
    """Given the rated items' attributes, those that too few items have, or too few lack."""
    having = rated.sum(axis=0)
    return np.where(flags, np.minimum(having, len(rated) - having), len(rated)) < ENOUGH_RATINGS


def label(catalogue: Catalogue, attribute: str) -> str:
    """What someone likes who has a positive weight on this attribute."""
    if attribute == RELEASE_DATE:
        return "newer releases"
    is_flag = catalogue.flags[catalogue.attribute_names.index(attribute)]
    return attribute if is_flag else f"higher {attribute}"

"""What may be suggested, and its map to the unit box."""

from sagrs.space.choices import Choice, Fixed
from sagrs.space.mixture import Mixture
from sagrs.space.permutation import Permutation
from sagrs.space.ranges import Integer, Real
from sagrs.space.rows import Rows
from sagrs.space.space import Space
from sagrs.space.subset import Subset
from sagrs.space.variable import Variable

__all__ = [
    "Choice",
    "Fixed",
    "Integer",
    "Mixture",
    "Permutation",
    "Real",
    "Rows",
    "Space",
    "Subset",
    "Variable",
]

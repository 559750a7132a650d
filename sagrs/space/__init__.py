"""What may be suggested, and its map to the unit box.

`variables` has the kinds of variable. `Space` is built on them in steps, each a subclass of the one
before: `settings` (the forms of a setting), `unit_box` (its coordinates), `region` (the rules),
`sampling` (points that obey them) and `space`. `held` narrows a space to given values. `parsing`
reads a setting from text, and `space_file` and `stored` convert a space from and to plain data.
"""

from sagrs.space.space import Space
from sagrs.space.variables.base import Variable
from sagrs.space.variables.choice import Choice, Fixed
from sagrs.space.variables.item_list import Permutation, Subset
from sagrs.space.variables.mixture import Mixture
from sagrs.space.variables.ranges import Integer, Real
from sagrs.space.variables.rows import Rows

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

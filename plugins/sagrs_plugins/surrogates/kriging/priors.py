"""The priors on the hyperparameters. Variances are relative to the Matérn term's."""

from typing import Any, NamedTuple

import numpy as np

Normal = tuple[float, float]  # a mean and a deviation


class Priors(NamedTuple):
    length: Normal  # the mean log length, over √variables (Hvarfner et al., 2024)
    own_length: float  # each log length's deviation from that
    effects: Normal  # the log of the main effects' variance
    smooth: Normal  # the log odds of Matérn 5/2 against 3/2
    noise: Normal  # the log of its variance
    option_gap: float  # two options are as far apart as numbers this share of a range apart
    decay: float  # of a main effect's deviation, from each degree to the next


USUAL = Priors((-0.1, 0.5), 0.5, (-2.7, 1.3), (0, 2), (-4.6, 2.2), 0.3, 0.7)
ROUGH = Priors((-0.45, 0.5), 0.45, (-1.1, 1.0), (-3, 2), (-6.5, 2.0), 0.5, 0.86)
DECLARED_NOISE = -2.0, 1.5

# Among many variables, most are expected to matter little, and a few to act by their main effects.
# Between FEW and MANY, the priors move to these.
FEW, MANY = 14, 100
SPARSE: dict[str, Any] = {"length": (1.5, 1.0), "own_length": 1.5, "effects": (0.8, 1.3)}


def priors_for(variables: int, noisy: bool, rough: bool) -> Priors:
    priors = ROUGH if rough else USUAL
    many = float(np.interp(np.log(variables), np.log([FEW, MANY]), [0, 1]))
    moved = {
        name: np.dot([1 - many, many], [getattr(priors, name), sparse]).tolist()
        for name, sparse in SPARSE.items()
    }
    return priors._replace(**moved, noise=DECLARED_NOISE if noisy else priors.noise)

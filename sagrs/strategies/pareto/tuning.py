"""The tuned constants of the search for a front."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Tuning:
    """The constants, in the order in which a step uses them."""

    # The design
    spare: int = 2  # points, beyond one for each variable
    max_design: int = 20
    bred_design: int = 8  # where genomes are not points of a box
    # The model and the policy
    max_in_gp: int = 60  # variables
    gp_boldness: float = 0.4  # its trend makes its deviations wide
    # One model, sure of itself, would only fill in the stretch of the front that it knows.
    # So half of a batch, and some single steps, are surveys: on `kriging`, which doubts more.
    survey_from: int = 50  # trials
    survey_share: float = 0.3
    survey_boldness: float = 1.1
    batch_survey_boldness: float = 0.5  # among numbers, a batch's gaps spread it already
    # The reference point. One that hugs the front would give no reason to extend it.
    margin: float = 0.1  # beyond the front, as a share of its extent...
    spread: float = 2.0  # ...and as a multiple of all the values' median absolute deviation
    trade: float = 0.003  # a gain of less than this for each unit of loss does not extend it
    # The inner search
    min_leaders: int = 4  # results to breed from
    sample: int = 100  # of each kind
    population: int = 14
    optimism: float = 0.5  # deviations by which the evolution expects to beat a prediction
    shortlist: int = 8
    iterations: int = 3  # of the solver, and twice as many along constraints
    stride: float = 0.1  # of the box: the length of its first step


TUNING = Tuning()

"""Generation-based evolution control."""

from dataclasses import dataclass

from sagrs import InputError
from sagrs_plugins.policies.best import Best


@dataclass
class Generational(Best):
    """Evolves on the surrogate, and truly evaluates one whole generation in every few.

    Options:
        every: how many generations pass from one true evaluation to the next.
    """

    every: int = 5

    def __post_init__(self) -> None:
        if self.every < 1:
            raise InputError(f"every must be at least 1, not {self.every}")

    def evaluates(self, generation: int) -> bool:
        return generation % self.every == 0

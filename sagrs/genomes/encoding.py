"""What the encodings of discrete genomes share."""

from dataclasses import replace

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.encoding import Encoding, Genomes
from sagrs.evolution.generations import Scheme


class GeneticEncoding(Encoding):
    """Genomes that only operators can vary, with the plain genetic algorithm that suits them."""

    in_box = False
    surrogate = "multi-kernel"
    population_size = 20
    cxpb, mutpb = 0.5, 0.5  # as in DEAP's varAnd
    brittle = False  # a small change often has a large effect, as in a program

    def sizes(self, genomes: Genomes) -> Indices:
        """Of equally good genomes, the smaller is preferred."""
        return np.zeros(len(genomes), dtype=int)

    def select(self, genomes: Genomes, count: int, rng: np.random.Generator) -> list[int]:
        """The rows that survive, of genomes that come best first. By default, by tournaments."""
        return list(rng.integers(len(genomes), size=(count, 3)).min(axis=1).tolist())

    def permitted(self, scheme: Scheme) -> Scheme:
        """The scheme without an operator whose chance is 0."""
        if not self.mutpb:
            return replace(scheme, mating=1, mutation=0)
        return scheme if self.cxpb else replace(scheme, mating=0)

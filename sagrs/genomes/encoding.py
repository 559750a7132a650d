"""What the encodings of discrete genomes share."""

import numpy as np

from sagrs.arrays import Indices
from sagrs.engine.encoding import Encoding, Genomes


class GeneticEncoding(Encoding):
    """An encoding whose genomes are varied only by crossover and mutation."""

    in_box = False
    surrogate = "multi-kernel"
    population_size = 20
    cxpb, mutpb = 0.5, 0.5  # as in DEAP's varAnd
    rugged = False  # a small change often has a large effect, as in a program
    breeds = True  # or else candidates can only be given to it
    reals = 0  # how many genes there are, if they are real numbers and also the features

    def sizes(self, genomes: Genomes) -> Indices:
        """Each genome's size. Of equally good genomes, the smaller is preferred."""
        return np.zeros(len(genomes), dtype=int)

    def select(self, genomes: Genomes, count: int, rng: np.random.Generator) -> list[int]:
        """The rows that survive, of genomes that come best first. By default, by tournaments."""
        return list(rng.integers(len(genomes), size=(count, 3)).min(axis=1).tolist())

"""The generation loop, on a DEAP toolbox."""

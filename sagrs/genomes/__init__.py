"""Genomes that have no place in a box: how each is described, stored and bred."""

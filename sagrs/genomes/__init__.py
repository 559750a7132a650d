"""Genomes that are not points in a box: how each kind is described, stored and bred."""

"""Models of the objective."""

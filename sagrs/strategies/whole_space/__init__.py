"""The global search: one model of the whole space, and candidates from all over it."""

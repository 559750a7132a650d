"""What is measured: one evaluation, the roles of its outputs, and many results as arrays."""

"""Ways to mate two individuals."""

"""From what is known to what to evaluate next."""

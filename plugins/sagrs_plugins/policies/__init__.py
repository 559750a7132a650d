"""Model management: which candidates earn a true evaluation."""

"""The one cycle, from the results so far to what to evaluate next. Strategies configure it."""

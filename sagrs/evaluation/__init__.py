"""Where a trial is evaluated: here, on workers, or by an outside program."""

"""The configurations of the cycle. `presets` finds one by name, or by the problem."""

"""What may be suggested, and its map to the unit box."""

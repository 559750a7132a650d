"""The preference GA: which attributes matter to a person."""

"""Recommending items of a catalogue to a person."""

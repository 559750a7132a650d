"""The record of trials, in memory and on disk."""

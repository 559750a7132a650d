"""The default configuration: local descents and global surveys, by turns."""

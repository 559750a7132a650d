"""The default strategy for one objective: global and local searches by turns."""

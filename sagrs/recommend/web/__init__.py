"""The rating page. It needs the `web` extra."""

"""Reading one person's ratings from a site's export or a table, and matching them to items."""

from sagrs.recommend.importing.own_ratings import OwnRatings, Row, read_own_ratings

__all__ = ["OwnRatings", "Row", "read_own_ratings"]

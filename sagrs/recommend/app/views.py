"""What the terminal and the page show of an item."""

from dataclasses import dataclass

from sagrs.recommend.app.store import Answer
from sagrs.recommend.data import Catalogue


@dataclass(frozen=True)
class ItemView:
    id: str
    title: str
    byline: str  # its creator and its year, where the title does not give them
    tags: list[str]
    rating: float | None  # the person's own
    version: int  # the number of their latest answer about it, or 0
    predicted: float | None = None
    why: str = ""

    @classmethod
    def of(cls, catalogue: Catalogue, item: str, answer: Answer | None) -> "ItemView":
        """The item with the person's latest answer about it, and no prediction."""
        row, title = catalogue.row(item), catalogue.label(item)
        details = catalogue.credit(row), catalogue.year(row)
        byline = " · ".join(part for part in details if part not in title)
        tags = [tag for tag in catalogue.tags(item) if not catalogue.names_creator(tag, row)]
        rating, version = (answer.rating, answer.number) if answer else (None, 0)
        return cls(item, title, byline, tags, rating, version)

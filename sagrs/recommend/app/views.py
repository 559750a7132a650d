"""What the terminal and the page show of an item, and the words that both use for a rating."""

from dataclasses import dataclass

from sagrs.recommend.app.store import Answer
from sagrs.recommend.data import Dataset


@dataclass(frozen=True)
class ItemView:
    """An item, with the person's latest answer about it."""

    id: str
    title: str
    byline: str  # its creator and its year, where the title does not give them
    tags: list[str]
    rating: float | None  # the person's own
    version: int  # the number of their latest answer about it, or 0
    predicted: float | None = None
    why: str = ""

    @classmethod
    def of(cls, dataset: Dataset, item: str, answer: Answer | None) -> "ItemView":
        """The item without a prediction."""
        catalogue = dataset.catalogue
        row, title = catalogue.row(item), catalogue.label(item)
        details = [
            part for part in (catalogue.credit(row), catalogue.year(row)) if part not in title
        ]
        if catalogue.title_counts[catalogue.titles[row]] > 1 and len(dataset.ratings):
            details.append(count_ratings(dataset.counts[row]))  # shows the better-known namesake
        tags = [tag for tag in catalogue.tags(item) if not catalogue.names_creator(tag, row)]
        rating, version = (answer.rating, answer.number) if answer else (None, 0)
        return cls(item, title, " · ".join(details), tags, rating, version)


class Wording:
    """Ratings as the person reads them: as numbers or, with `thumbs`, as likes and dislikes."""

    def __init__(self, dataset: Dataset, thumbs: bool) -> None:
        self._kind, self._scale = dataset.catalogue.kind, dataset.scale
        self.thumbs = thumbs or self._scale.is_thumbs
        self.shows_fit = self.thumbs or dataset.ratings.only_likes  # in place of a predicted rating

    def rating(self, rating: float) -> str:
        """'4.5', or 'liked'."""
        if self.thumbs:
            return "liked" if rating > self._scale.neutral else "disliked"
        return f"{round(rating, 2):g}"

    def rated(self, rating: float) -> str:
        """'rated 4.5', or 'liked'."""
        return self.rating(rating) if self.thumbs else f"rated {self.rating(rating)}"

    def answer(self, answer: Answer) -> str:
        """'rated 4.5', 'liked', 'not seen', 'dismissed' or 'removed'."""
        if answer.rating is not None:
            return self.rated(answer.rating)
        return self._kind.skipped if answer.state == "skipped" else answer.state

    def prediction(self, rating: float) -> str:
        """'4.2', or '80%' of the way up the scale."""
        if self.shows_fit:
            return f"{(rating - self._scale.low) / self._scale.span:.0%}"
        return f"{rating:.1f}"

    def effect(self, points: float) -> str:
        """What an attribute adds to a prediction: '+0.40', or '+10.0%'."""
        return f"{points / self._scale.span:+.1%}" if self.thumbs else f"{points:+.2f}"


def count_ratings(count: int) -> str:
    """'1 rating', or '1,200 ratings'."""
    return f"{count:,} rating{'' if count == 1 else 's'}"

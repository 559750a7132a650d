"""One person's session, and the surrogate and policy with which an Optimizer suggests items."""

from collections.abc import Iterable, Mapping

import numpy as np
from scipy.special import expit

from sagrs.arrays import Array, Indices, Seed
from sagrs.errors import require_count
from sagrs.loop.optimizer import Optimizer
from sagrs.plugins.protocols import Context
from sagrs.recommend.data import Id
from sagrs.recommend.data.dataset import latest_of_each
from sagrs.recommend.posterior import Posterior
from sagrs.recommend.reasons import explain
from sagrs.results.trial import Trial
from sagrs.space import Integer

DIVERSITY = 0.3  # the share of its score that an item loses when an identical one is on offer
_SHORTLIST = 20  # candidates considered for each pick


class Session:
    """One person's answers, in memory. `suggest` says what to rate, `recommend` what to watch.

    It runs on an Optimizer over the catalogue's rows: a suggestion is an ask, and answers are told
    to it before the next one. Get one from `Recommender.session`.
    """

    def __init__(self, posterior: Posterior, seed: Seed, answers: Mapping[Id, float | None]):
        self.catalogue, self.scale = posterior.dataset.catalogue, posterior.dataset.scale
        self._unanswered, self._surrogate = posterior, _PosteriorSurrogate(posterior)
        self._log: list[tuple[str, float | None]] = []  # every answer, replaced ones too
        self._start_optimizer(seed)
        self.reset(answers)

    def __repr__(self) -> str:
        return f"<Session: {len(self.ratings)} rated, {len(self.skipped)} skipped>"

    # Predictions

    def suggest(self, n: int = 1, among: Iterable[Id] | None = None) -> list[str]:
        """Up to `n` items to rate next: likely known and liked, varied, and never offered before.

        Items in `among` are taken to be known, and so go by predicted rating, until one is skipped.
        """
        require_count(n=n)
        rows = None if among is None else self.catalogue.rows(among)
        skipped = self.catalogue.rows(self.skipped)
        self._surrogate.all_known = rows is not None and not np.isin(skipped, rows).any()
        self._update_optimizer()
        self._offered += (asked := self._ask(n, rows))
        return asked

    def recommend(self, n: int = 10, among: Iterable[Id] | None = None) -> list[str]:
        """The `n` unrated items with the highest predicted ratings, skipped ones included.

        `among` limits the choice to these ids, such as those of `Catalogue.select`.
        """
        require_count(n=n)
        rows = np.arange(len(self.catalogue)) if among is None else self.catalogue.rows(among)
        rows = np.setdiff1d(rows, self._posterior.rated[0])
        rows = np.random.default_rng(self._optimizer.seed).permutation(rows)  # this breaks ties
        best = np.argsort(-self._posterior.scores[rows], kind="stable")[:n]
        return self.catalogue.ids_at(rows[best])

    def predict(self, items: Iterable[Id]) -> Array:
        """The items' predicted ratings, on the data's own scale."""
        return self._posterior.predicted(self.catalogue.rows(items))

    def explain(self, item: Id) -> str:
        """A line on why they should like the item, or why not. Empty if no reason can be named."""
        return self.explain_all([item])[0]

    def explain_all(self, items: Iterable[Id], *, thumbs: bool = False) -> list[str]:
        """A line for each item of a list, repeating as few reasons as it can.

        With `thumbs`, the lines speak of likes and dislikes whatever the data's scale.
        """
        return explain(self._posterior, self.catalogue.rows(items), thumbs or self.scale.is_thumbs)

    def profile(self) -> dict[str, float]:
        """How far each attribute lifts or lowers their ratings, strongest liking first."""
        names, effects = self.catalogue.attribute_names, self._posterior.attribute_effects
        return dict(sorted(zip(names, effects.tolist(), strict=True), key=lambda pair: -pair[1]))

    # Answers

    def rate(self, item: Id, rating: float | bool) -> None:
        """Record a rating on the data's scale, or True or False for a thumb, over any earlier."""
        rating = self.scale.rating(rating)
        self._log.append((self._withdraw(item), rating))

    def skip(self, item: Id) -> None:
        """Record that the person has not seen the item, which is no dislike."""
        self._log.append((self._withdraw(item), None))

    def forget(self, item: Id) -> None:
        """Drop whatever was said about the item, so that it may be suggested again."""
        item = self._withdraw(item)
        self._log = [entry for entry in self._log if entry[0] != item]

    def undo(self) -> str | None:
        """Take back the last answer, and return its item, or None if there is no answer.

        The item gets its earlier answer back, or else is first on offer.
        """
        if not self._log:
            return None
        item = self._withdraw(self._log.pop()[0])
        if item not in self.answers:
            self._offered.insert(0, item)
        return item

    def reset(self, answers: Mapping[Id, float | None]) -> None:
        """Start again from these answers, oldest first, with nothing on offer. None is a skip."""
        self._offered: list[str] = []
        self._log.clear()
        self._cached: Posterior | None = None  # given the present answers
        for item, rating in answers.items():
            self.skip(item) if rating is None else self.rate(item, rating)

    @property
    def answers(self) -> dict[str, float | None]:
        """Ratings, and None for skips, oldest first. `Recommender.session` takes them back."""
        return latest_of_each(self._log)

    @property
    def ratings(self) -> dict[str, float]:
        return {item: rating for item, rating in self.answers.items() if rating is not None}

    @property
    def skipped(self) -> list[str]:
        return [item for item, rating in self.answers.items() if rating is None]

    @property
    def offered(self) -> list[str]:
        """Suggested, and not yet answered."""
        return list(self._offered)

    def _withdraw(self, item: Id) -> str:
        """Check the id of an item whose answer changes, take it off offer, and return it."""
        item, self._cached = self.catalogue.ids[self.catalogue.row(item)], None
        self._offered = [other for other in self._offered if other != item]
        return item

    @property
    def _posterior(self) -> Posterior:
        if self._cached is None:
            answers = self.answers
            ratings = np.array(list(answers.values()), dtype=float)
            self._cached = self._unanswered.given(self.catalogue.rows(answers), ratings)
        return self._cached

    # The optimizer

    def _start_optimizer(self, seed: Seed) -> None:
        self._optimizer = Optimizer(
            [Integer(0, len(self.catalogue) - 1)],
            seed=seed,
            preset="catalogue",
            surrogate=self._surrogate,
            policy=_DiversePolicy(self._unanswered.prior.embeddings),
        )
        self._told: list[tuple[str, float | None]] = []
        self._pending: dict[str, Trial] = {}

    def _update_optimizer(self) -> None:
        """Bring its trials in line with the answers and the items on offer."""
        answers = list(self.answers.items())
        if answers[: len(self._told)] != self._told:
            # Each retraction would cost about as much as this, and a correction may need many.
            self._start_optimizer(self._optimizer.seed)
        for item, rating in answers[len(self._told) :]:
            if item in self._pending:
                self._optimizer.tell(self._pending.pop(item), self._surrogate.value(rating))
            else:
                self._optimizer.add([self.catalogue.row(item)], self._surrogate.value(rating))
        self._told = answers
        for item in sorted(self._pending.keys() - self._offered):
            self._optimizer.retract(self._pending.pop(item))
        if unasked := [item for item in self._offered if item not in self._pending]:
            self._ask(len(unasked), self.catalogue.rows(unasked))

    def _ask(self, count: int, among: Indices | None) -> list[str]:
        trials = self._optimizer.ask(count, None if among is None else among[:, None])
        asked = {self.catalogue.ids[int(trial.x[0])]: trial for trial in trials}
        self._pending |= asked
        return list(asked)


class _PosteriorSurrogate:
    """Predicts minus the chance that an item is a hit, from the ratings and skips told to it.

    A point is an item's row, scaled to [0, 1].
    """

    has_prior = True

    def __init__(self, posterior: Posterior) -> None:
        self._posterior, self._items = posterior, len(posterior.dataset.catalogue)
        self._skip = posterior.dataset.scale.span - posterior.dataset.scale.low
        self.all_known = False  # whether the person can rate whatever is on offer

    def __deepcopy__(self, memo: object) -> "_PosteriorSurrogate":
        return self  # a copy would duplicate the dataset, and no other session uses this one

    def value(self, rating: float | None) -> float:
        """What to tell the optimizer. Lower is better, and a skip lies beyond every rating."""
        return self._skip if rating is None else -rating

    def fit(self, X: Array, y: Array) -> None:
        ratings = np.where(y == self._skip, np.nan, -y)
        self._posterior = self._posterior.given(_rows(X, self._items), ratings)

    def predict(self, X: Array) -> Array:
        chances = expit(self._posterior.scores) if self.all_known else self._posterior.hit_chances
        return -chances[_rows(X, self._items)]


class _DiversePolicy:
    """Picks the best items in turn, each marked down by its similarity to those on offer."""

    def __init__(self, embeddings: Array) -> None:
        self._embeddings = embeddings

    def score(self, candidates: Array, context: Context) -> Array:
        return context.predict(candidates)

    def pick(self, candidates: Array, count: int, context: Context) -> list[int]:
        shortlist = candidates[: _SHORTLIST * count]
        chances = -context.predict(shortlist)
        listed, offered = self._embed(shortlist), self._embed(context.pending[-_SHORTLIST:])
        similarity = (listed @ offered.T).max(axis=1, initial=0)
        picks: list[int] = []
        for _ in range(count):
            scores = chances * (1 - DIVERSITY * similarity)
            scores[picks] = -np.inf
            picks.append(int(scores.argmax()))
            similarity = np.maximum(similarity, listed @ listed[picks[-1]])
        return picks

    def _embed(self, points: Array) -> Array:
        return self._embeddings[_rows(points, len(self._embeddings))]


def _rows(points: Array, items: int) -> Indices:
    return np.rint(points[:, 0] * (items - 1)).astype(np.intp)

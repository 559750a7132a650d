"""The best strategy, which the paper's system uses."""

from sagrs import Array, Context


class Best:
    """Evaluates the candidates with the best predicted value."""

    def score(self, candidates: Array, context: Context) -> Array:
        return context.predict(candidates)

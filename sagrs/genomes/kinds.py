"""Recognising what kind of genome some examples are, and so which views describe it."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sagrs.arrays import Array, Mask
from sagrs.errors import InputError
from sagrs.evolution.dry_run import naming_slot
from sagrs.genomes import views
from sagrs.genomes.codec import is_flat
from sagrs.space.variables.individuals import Genome

TREES = "trees"
MAX_OPTIONS = 64  # whole numbers with more values than this are not categories too
MAX_REALS = 100  # more real genes than this get the model and the search of any other list
MAX_SEPARATE = 8  # up to this many numbers get a view each, so that the model learns which matter

Describe = Callable[[Sequence[Any]], list[Array]]


@dataclass(frozen=True)
class Kind:
    """A kind of genome, and the features that suit it."""

    name: str
    describe: Describe  # from genes, as `genes_of` writes them, to views
    reals: Callable[[Sequence[Any]], Array] | None = None  # to a table, if all genes are reals


class Describer:
    """The views of genomes like some examples: those of their kind, and of the user's `features`.

    Attributes:
        reals: how many genes there are, if they are reals and the user has no features; or else 0.
    """

    def __init__(
        self,
        examples: Sequence[Genome],
        features: Callable[[Genome], Any] | None = None,
        opaque_types: Collection[str] = (),
    ) -> None:
        if opaque_types and not features:
            raise InputError(
                f"sagrs cannot describe genes of type {', '.join(sorted(opaque_types))}. Add "
                'toolbox.register("features", describe), where describe(individual) is a list of '
                "numbers"
            )
        genes = [genome.data["genes"] for genome in examples]
        self.examples, self._users_features = examples, features
        self.kind = Kind("objects", lambda _: []) if opaque_types else recognise(genes)
        self.reals = self.kind.reals(genes[:1]).size if self.kind.reals and not features else 0
        if features:
            with naming_slot("features", "it must give as many numbers for every individual"):
                self._users_views = number_views(self._users_table(examples))

    def views(self, genomes: Sequence[Genome]) -> list[Array]:
        own = self.kind.describe([genome.data["genes"] for genome in genomes])
        return own + self._users_views(self._users_table(genomes)) if self._users_features else own

    def _users_table(self, genomes: Sequence[Genome]) -> list[Array]:
        assert self._users_features
        rows = [np.ravel(self._users_features(genome)) for genome in genomes]
        if len(lengths := set(map(len, rows))) > 1 or 0 in lengths:
            raise InputError(f"toolbox.features gave {min(lengths)} to {max(lengths)} numbers")
        return [row.astype(float) for row in rows]


def recognise(examples: Sequence[Any]) -> Kind:
    """The kind of which these genes are examples.

    Its views keep their widths, even for genes of a length or value that no example has.
    """
    if all(isinstance(genes, dict) and "tree" in genes for genes in examples):
        return Kind(TREES, lambda rows: views.of_trees([genes["tree"] for genes in rows]))
    if not all(isinstance(genes, list) for genes in examples):
        return Kind("collections", views.of_anything)
    rows = list(map(_flattened, examples))
    fixed = len(set(map(len, rows))) == 1 and rows[0] and all(map(is_flat, rows))
    if not fixed:
        return Kind("lists", views.of_anything)
    describe = _for_table(rows)
    size, filler = len(rows[0]), rows[0]

    def resized(genes: list[Any]) -> list[Any]:
        row = _flattened(genes)
        return row if len(row) == size else [*row, *filler][:size]

    return Kind(
        "lists",
        lambda genomes: describe(list(map(resized, genomes))),
        (lambda genomes: _as_table(list(map(resized, genomes))))
        if size <= MAX_REALS and _are_reals(rows)
        else None,
    )


def difference(examples: Sequence[Any], stored: Sequence[Any]) -> str | None:
    """A trait that all a script's examples share and no genes of a study have, in words."""
    for trait in (_shape, _gene_types, _gene_values) if stored else ():
        if len(shared := set(map(trait, examples))) == 1 and shared.isdisjoint(map(trait, stored)):
            return f"its individuals have {trait(stored[0])}, and yours have {shared.pop()}"
    return None


def _shape(genes: Any) -> str:
    if isinstance(genes, dict) and "dict" in genes:
        return f"the keys {', '.join(repr(key) for key, _ in genes['dict'])}"
    if not isinstance(genes, list):
        return f"a {next(iter(genes))}"
    rows = {len(part) if isinstance(part, list) else None for part in genes}
    return (
        f"{len(genes)} genes"
        if len(rows) != 1 or None in rows
        else f"{len(genes)} rows of {rows.pop()}"
    )


def _gene_types(genes: Any) -> str:
    row = _flattened(genes) if isinstance(genes, list) else []
    names = {type(gene).__name__.replace("bool", "int") for gene in row}
    return f"genes of type {' and '.join(sorted(names))}"


def _gene_values(genes: Any) -> str:
    row = _flattened(genes) if isinstance(genes, list) else []
    if is_flat(row) and {0, 1}.issuperset(row):
        return "bits"
    return (
        "an order of 0, 1, 2, ..."
        if is_flat(row) and set(row) == set(range(len(row)))
        else "other values"
    )


def _flattened(genes: list[Any]) -> list[Any]:
    """A matrix row by row, with the names of any functions or classes in their place."""
    if is_flat(genes):
        return genes
    parts = (_flattened(part) if isinstance(part, list) else [part] for part in genes)
    return [g.get("name", g) if isinstance(g, dict) else g for part in parts for g in part]


def _for_table(rows: list[list[Any]]) -> Describe:
    """The views for flat lists of one length: orders, bits, categories, numbers or a mix."""
    values = {gene for row in rows for gene in row}
    codes = {value: index for index, value in enumerate(sorted(values, key=_numbers_first))}

    def coded(rows: Sequence[Any]) -> Any:
        return np.array([[codes.get(gene, 0) for gene in row] for row in rows])

    size = len(rows[0])
    if size > 2 and len(values) == size and all(len(set(row)) == size for row in rows):
        return lambda rows: views.of_orders(coded(rows))
    numeric = all(isinstance(value, int | float) for value in values)
    if numeric and len(values) <= 2:
        return lambda rows: views.of_bits(_as_table(rows))
    few = len(values) <= MAX_OPTIONS and not any(isinstance(value, float) for value in values)
    if not numeric:
        return (lambda rows: views.of_categories(coded(rows), len(codes))) if few else _mixed(rows)
    as_numbers = number_views(rows)
    if few:
        return lambda rows: as_numbers(rows) + views.of_categories(coded(rows), len(codes))
    return as_numbers


def _are_reals(rows: list[list[Any]]) -> bool:
    """Whether every column holds numbers, not all of them whole, that suit a linear scale."""
    if not all(isinstance(gene, int | float) for row in rows for gene in row):
        return False
    table = _as_table(rows)
    return bool((table % 1).any(axis=0).all() and not _span_decades(table).any())


def _span_decades(table: Array) -> Mask:
    low, middle, high = np.percentile(table, [0, 50, 100], axis=0)
    return np.asarray((low > 0) & (high > 100 * low) & (high > 8 * middle))


def _numbers_first(value: Any) -> tuple[bool, Any]:
    return (False, value) if isinstance(value, int | float) else (True, repr(value))


def _as_table(rows: Any) -> Array:
    """Numbers, with 0 for any word that a mutation brings in."""
    try:
        return views.finite(np.array(rows, dtype=float))
    except (TypeError, ValueError):
        return _as_table([[g if isinstance(g, int | float) else 0 for g in row] for row in rows])


def number_views(examples: Any) -> Describe:
    """Views of columns of numbers, in units of their spread in the examples; logs if those suit."""
    examples = _as_table(examples)
    low, logged = examples.min(axis=0), _span_decades(examples)

    def scaled(rows: Any) -> Array:
        table = _as_table(rows)
        table[:, logged] = np.log(np.maximum(table[:, logged], low[logged] / 100))
        return table

    spreads = scaled(examples).std(axis=0)
    spreads[spreads == 0] = 1
    separate = examples.shape[1] if examples.shape[1] <= MAX_SEPARATE else 1
    return lambda rows: np.hsplit(scaled(rows) / spreads, separate)


def _mixed(examples: list[list[Any]]) -> Describe:
    """Numbers beside words, as in a model's hyperparameters."""
    columns = list(zip(*examples, strict=True))
    numeric = [i for i, own in enumerate(columns) if all(isinstance(g, int | float) for g in own)]
    worded = sorted(set(range(len(columns))) - set(numeric))

    def numbers_of(rows: Sequence[Any]) -> list[list[float]]:
        return [[row[i] for i in numeric] for row in rows]

    as_numbers = number_views(numbers_of(examples)) if numeric else None

    def describe(rows: Sequence[Any]) -> list[Array]:
        _, placed, _, sizes = views.of_anything([[row[i] for i in worded] for row in rows])
        return [placed, sizes, *(as_numbers(numbers_of(rows)) if as_numbers else [])]

    return describe

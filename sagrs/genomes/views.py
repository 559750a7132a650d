"""Features of genomes, in blocks called views.

Each view measures one way for two genomes to be alike, and gets a kernel of its own.
"""

import functools
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sagrs.arrays import Array, Indices

BUCKETS = 256  # the columns of a view that counts tokens
MAX_WIDTH = 1024  # in columns, of a view of pairs, or of items in places
MAX_HASHED_WIDTH = 4093  # a prime; features beyond it share columns
MAX_DEPTH = 4  # a tree's nodes are told apart by their place down to this depth


def of_bits(bits: Array) -> list[Array]:
    """The bits, and where each differs from the one before."""
    return [bits, np.abs(bits - np.roll(bits, 1, axis=1))]


def of_orders(orders: Indices) -> list[Array]:
    """For orders of 0, 1, 2, ...: position, in three ways; adjacency; and precedence."""
    count, size = orders.shape
    positions = orders.argsort(axis=1)
    bins = max(min(size, MAX_WIDTH // size), 2)
    places = (positions * bins // size)[:, :, None]
    following = np.roll(orders, -1, axis=1)
    low, high = np.minimum(orders, following), np.maximum(orders, following)
    pairs = size * (size - 1) // 2
    views: list[Any] = [
        positions,
        (places == np.arange(bins)).reshape(count, -1),
        (places > np.arange(bins - 1)).reshape(count, -1),  # its distance is Spearman's footrule
        _tallied((high * (high - 1) // 2 + low) % MAX_HASHED_WIDTH, min(pairs, MAX_HASHED_WIDTH)),
    ]
    if pairs <= MAX_WIDTH:
        first, second = _pairs(size)
        gaps = positions[:, first] - positions[:, second]
        views += [gaps > 0, 0.5 ** np.minimum(np.abs(gaps), size - np.abs(gaps))]
    return views


@functools.cache
def _pairs(size: int) -> tuple[Any, ...]:
    return np.triu_indices(size, 1)


def of_categories(codes: Indices, options: int) -> list[Array]:
    """Which option each gene has, how often each is taken, and which neighbours agree."""
    size = codes.shape[1]
    width = min(size * options, MAX_HASHED_WIDTH)
    placed = (np.arange(size) * options + codes) % width
    return [_tallied(placed, width), _tallied(codes, options), codes == np.roll(codes, 1, axis=1)]


def _tallied(codes: NDArray[Any], width: int) -> Array:
    """How often each of 0, 1, ..., width - 1 occurs in each row."""
    offsets = width * np.arange(len(codes))[:, None]
    counts = np.bincount((codes + offsets).ravel(), minlength=width * len(codes))
    return counts.reshape(len(codes), width).astype(float)


def of_trees(trees: Sequence[list[list[Any]]]) -> list[Array]:
    """For [label, arity] nodes in prefix order: the labels, each with its parent, each with its
    place near the root, and whole subtrees."""
    counts = map(_counted, zip(*map(_tree_tokens, trees), strict=True))
    # Of unit length, or a large tree would seem to be the most worth exploring.
    return [view / np.linalg.norm(view, axis=1, keepdims=True).clip(1) for view in counts]


def _tree_tokens(nodes: list[list[Any]]) -> tuple[list[int], ...]:
    labels = [_code(label) if type(label) is str else _code(_rounded(label)) for label, _ in nodes]
    edges, placed, waiting = [], [], [(0, 0, 0)]  # parent and slot, place, depth
    for label, (_, arity) in zip(labels, nodes, strict=True):
        slot, place, depth = waiting.pop()
        edges.append(hash((slot, label)))
        if depth <= MAX_DEPTH:
            placed.append(place := hash((place, label)))
        waiting += [(label + child, place + child, depth + 1) for child in range(arity)]
    subtrees, stack = [], list[int]()
    for label, (_, arity) in zip(reversed(labels), reversed(nodes), strict=True):
        if arity:
            stack[-arity:] = [label := hash((label, *stack[-arity:]))]
            subtrees.append(label)
        else:
            stack.append(label)
    return labels, edges, placed, subtrees


def of_anything(genomes: Sequence[Any]) -> list[Array]:
    """For sets, dicts and lists of any length or depth: the items, each in its place, each with
    the one before it, and the numbers in their places."""
    items, placed, pairs, numbers = [], [], [], np.zeros((len(genomes), BUCKETS))
    for row, genes in enumerate(genomes):
        leaves = list(_leaves(genes, 0))
        items.append(labels := [_code(_rounded(leaf)) for _, leaf in leaves])
        placed.append([hash((at, label)) for (at, _), label in zip(leaves, labels, strict=True)])
        pairs.append(list(map(hash, zip([0, *labels], [*labels, 0], strict=True))))
        for place, leaf in leaves:
            if type(leaf) in (int, float):
                numbers[row, place % BUCKETS] += leaf
    return [_counted(items), _counted(placed), _counted(pairs), finite(numbers)]


def _leaves(genes: Any, place: int) -> Iterator[tuple[int, Any]]:
    """Each scalar, with a code for where it is. A set's members are all in one place."""
    if isinstance(genes, list):
        for index, part in enumerate(genes):
            yield from _leaves(part, 31 * place + index + 1)
    elif not isinstance(genes, dict):
        yield place, genes
    elif "set" in genes:
        yield from ((place, repr(m) if isinstance(m, list | dict) else m) for m in genes["set"])
    elif "dict" in genes:
        for key, part in genes["dict"]:
            yield from _leaves(part, place + _code(repr(key)))
    else:
        yield from _leaves(next(iter(genes.values())), place)


def _counted(tokens: Sequence[Iterable[int]]) -> Array:
    """Hashed counts (Weinberger et al., 2009), with roots so that repeats count for less."""
    cells = [BUCKETS * row + token % BUCKETS for row, own in enumerate(tokens) for token in own]
    counts = np.bincount(np.array(cells, dtype=int), minlength=BUCKETS * len(tokens))
    return np.sqrt(counts.reshape(len(tokens), BUCKETS))


@functools.lru_cache(maxsize=2**16)
def _code(text: str) -> int:
    """A hash that, unlike Python's for text, is the same in every process."""
    return zlib.crc32(text.encode(errors="replace"))


def _rounded(label: Any) -> str:
    return f"{label:.2g}" if type(label) is float else str(label)


def finite(numbers: Array) -> Array:
    """The numbers without NaN, and small enough for their squares to be summed."""
    return np.nan_to_num(numbers).clip(-1e30, 1e30)


def joined(views: Sequence[Array]) -> Array:
    return np.concatenate(views, axis=1, dtype=float)


def groups_of(views: Sequence[Array]) -> Indices:
    """For each column of the joined views, the number of its view."""
    return np.repeat(np.arange(len(views)), [view.shape[1] for view in views])

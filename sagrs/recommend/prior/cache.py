"""Priors kept on disk as plain arrays, under a digest of the data and code that made them."""

import hashlib
import logging
from contextlib import suppress
from dataclasses import astuple
from io import BytesIO
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from sagrs.errors import InputError
from sagrs.files import any_file, write_file
from sagrs.recommend.data import Dataset, cache_folder
from sagrs.recommend.prior.factors import Factors, NormalScores, attribute_loadings
from sagrs.recommend.prior.learning import Prior, learn_prior
from sagrs.recommend.prior.likes import Likes

_CODE = Path(__file__).parent  # any change in here may give another prior
_MIN_RATINGS = 20_000  # ratings; fewer are learned about as fast as they are read
_PARTS = ("mean", "loadings", "noise")

logger = logging.getLogger(__name__)


def cached_prior(dataset: Dataset) -> Prior:
    """The dataset's prior, from the cache if it is there; one for large data is then kept."""
    if len(dataset.ratings) < _MIN_RATINGS:
        return learn_prior(dataset)
    path = cache_folder() / "priors" / f"{_digest(dataset)}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, BadZipFile):  # absent or damaged
        return _read(path, dataset)
    logger.info("Learning from %s ratings, this once.", f"{len(dataset.ratings):,}")
    prior = learn_prior(dataset)
    try:
        _write(path, prior)
    except (OSError, InputError) as error:
        logger.warning("What was learned could not be kept for next time: %s", error)
    return prior


def _digest(dataset: Dataset) -> str:
    ratings, attributes = dataset.ratings, dataset.catalogue.attributes
    digest = hashlib.sha256(repr((astuple(ratings.scale), attributes.shape)).encode())
    for array in (attributes, ratings.users, ratings.items, ratings.values):
        digest.update(array.tobytes())
    for file in sorted(_CODE.glob("*.py")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:32]


def _read(path: Path, dataset: Dataset) -> Prior:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        familiarity, taste = (
            Factors(*(arrays[f"{name}.{part}"] for part in _PARTS))
            for name in ("familiarity", "taste")
        )
        likes = Likes(arrays["counts"], arrays["loadings"]) if "counts" in arrays else None
    scores = NormalScores.learn(dataset.ratings)
    return Prior(familiarity, taste, scores, attribute_loadings(dataset.catalogue), likes)


def _write(path: Path, prior: Prior) -> None:
    arrays = {
        f"{name}.{part}": getattr(factors, part)
        for name, factors in {"familiarity": prior.familiarity, "taste": prior.taste}.items()
        for part in _PARTS
    }
    if prior.likes:
        arrays |= {"counts": prior.likes.counts, "loadings": prior.likes.loadings}
    path.parent.mkdir(parents=True, exist_ok=True)
    np.savez(content := BytesIO(), **arrays)
    write_file(path, content.getvalue(), any_file)

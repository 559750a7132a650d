"""MovieLens editions by name, fetched from GroupLens once and verified."""

import hashlib
import logging
import os
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from sagrs.errors import InputError

GROUPLENS = "https://files.grouplens.org/datasets/movielens"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Checksums:
    archive: str | None = None
    files: dict[str, str] = field(default_factory=dict)  # SHA-256, where the zip itself may vary


EDITIONS = {
    "ml-100k": Checksums(
        files={
            "u.data": "06416e597f82b7342361e41163890c81036900f418ad91315590814211dca490",
            "u.item": "553841ebc7de3a0fd0d6b62a204ea30c1e651aacfb2814c7a6584ac52f2c5701",
        }
    ),
    "ml-latest-small": Checksums(
        files={
            "movies.csv": "5a5f32dd9bb3797b8e728a1b98958789d2b13f294a69fdfbc5727f8a9611aa07",
            "ratings.csv": "aa289ca83157595d0df6aea1be6a4ded676ddc4385472e8313a8ed9805352646",
        }
    ),
    "ml-1m": Checksums("md5:c4d9eecfca2ab87c1945afe126590906"),
    "ml-10m": Checksums("md5:ce571fd55effeba0271552578f2648bd"),
    "ml-20m": Checksums("md5:cd245b17a1ae2cc31bb14903e1204af3"),
}


def cache_folder() -> Path:
    """Where downloads and learned priors are kept. Anything in it may be deleted."""
    import pooch

    return Path(os.environ.get("SAGRS_CACHE") or pooch.os_cache("sagrs"))


def download(name: str) -> Path:
    """The edition's zip, in the cache."""
    import pooch

    url = f"{os.environ.get('SAGRS_MOVIELENS_URL', GROUPLENS).rstrip('/')}/{name}.zip"
    path, checksums = cache_folder() / f"{name}.zip", EDITIONS[name]
    if not path.exists():
        logger.info("Downloading %s. It is GroupLens Research's, for non-commercial use.", url)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(url, checksums.archive, path.name, path.parent)
        with zipfile.ZipFile(path) as archive:
            for file, expected in checksums.files.items():
                if hashlib.sha256(archive.read(f"{name}/{file}")).hexdigest() != expected:
                    raise ValueError(f"{file} has been altered")
    except OSError as error:
        raise InputError(
            f"cannot download {url}: {_cause(error)}. Fetch {name}.zip some other way and give the "
            "path of the zip or its folder, or set SAGRS_MOVIELENS_URL to a mirror that has it"
        ) from error
    except (ValueError, KeyError, zipfile.BadZipFile) as error:
        path.unlink(missing_ok=True)
        raise InputError(f"{url} is not the real {name}: its checksum differs") from error
    return path


def _cause(error: OSError) -> str:
    from requests import exceptions  # pooch's own client

    if isinstance(error, exceptions.SSLError):
        return "the server's certificate is not valid, so it cannot be trusted"
    if isinstance(error, exceptions.ConnectionError | exceptions.Timeout):
        return "the server cannot be reached"
    return str(error)

"""How a page is known to be ours, and as we left it."""

import html
import re
from pathlib import Path

from sagrs.files import digest

SEAL = b"<!-- sagrs report %s -->\n"
BEGINNING = b"<!doctype html>"
# Version 0.1 sealed nothing. Its pages are told by their head.
UNSEALED = re.compile(
    rb"""img-src data:; style-src 'unsafe-inline'">\s+<title>(.*)</title>\s+<style>\s+"""
    rb"body { max-width: 62rem; margin: 0 auto; padding: 2rem 1rem 4rem; color: #23272e;"
)


def sealed(page: bytes) -> bytes:
    """The page, and then its digest."""
    return page + SEAL % digest(page).encode()


def is_sealed(path: Path) -> bool:
    if not _head(path).startswith(BEGINNING):
        return False
    content = path.read_bytes()
    return content == sealed(content[: -len(sealed(b""))])


def unsealed_title(path: Path) -> str | None:
    """The title of a page that version 0.1 wrote."""
    found = path.is_file() and UNSEALED.search(_head(path))
    return html.unescape(found[1].decode(errors="replace")) if found else None


def _head(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(2000)

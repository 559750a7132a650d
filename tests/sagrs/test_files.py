import os
import sqlite3
from contextlib import closing

import pytest

from sagrs.errors import InputError
from sagrs.files import any_file, check_writable, digest, with_digest, write_file


def test_only_an_unchanged_earlier_output_is_replaced(tmp_path):
    path = tmp_path / "out.csv"
    first, second = digest(b"one"), digest(b"two")
    write_file(path, b"one")
    write_file(path, b"two", with_digest({first}))
    path.write_bytes(b"two, and a note")
    with pytest.raises(InputError, match=r"out\.csv exists already.*ask nicely"):
        write_file(path, b"three", with_digest({first, second}), "ask nicely")
    assert path.read_bytes() == b"two, and a note"
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("before", [b"", b"new"])
def test_a_file_with_nothing_to_lose_is_replaced(tmp_path, before):
    (path := tmp_path / "out").write_bytes(before)
    write_file(path, b"new")
    assert path.read_bytes() == b"new"


def test_a_database_is_never_replaced_even_through_a_link(tmp_path):
    with closing(sqlite3.connect(tmp_path / "a.db")) as database:
        database.execute("create table trials (value)")
    (tmp_path / "a.csv").symlink_to(tmp_path / "a.db")
    for name in ("a.db", "a.csv"):
        with pytest.raises(InputError, match="is a study"):
            write_file(tmp_path / name, b"rows", any_file)


def test_a_link_and_a_private_mode_are_kept(tmp_path):
    real, link = tmp_path / "real", tmp_path / "link"
    real.write_bytes(b"old")
    real.chmod(0o600)
    link.symlink_to(real)
    write_file(link, b"new", any_file)
    assert (link.is_symlink(), real.read_bytes(), real.stat().st_mode & 0o777) == (
        True,
        b"new",
        0o600,
    )


def test_a_full_disk_leaves_the_old_file_whole(tmp_path, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    (path := tmp_path / "out").write_bytes(b"old")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        write_file(path, b"new", any_file)
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [b"old"]


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(InputError, match="there is no folder"):
        check_writable(tmp_path / "missing" / "out")
    with pytest.raises(InputError, match="not an ordinary file"):
        check_writable(tmp_path, any_file)

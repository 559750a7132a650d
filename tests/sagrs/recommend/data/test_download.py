"""Downloads, from a server on loopback that stands in for GroupLens."""

import hashlib
import os
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import pytest

from sagrs import InputError
from sagrs.recommend import load
from sagrs.recommend.data.download import EDITIONS, Checksums


@pytest.fixture
def served(tmp_path, monkeypatch):
    """The folder that the server serves."""
    (folder := tmp_path / "served").mkdir()
    server = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=folder))
    threading.Thread(target=server.serve_forever, args=[0.01]).start()
    monkeypatch.setenv("SAGRS_MOVIELENS_URL", f"http://127.0.0.1:{server.server_port}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.chdir(tmp_path)
    yield folder
    server.shutdown()
    server.server_close()


def publish(files, name, served):
    shutil.copytree(files, served / name)
    return Path(shutil.make_archive(served / name, "zip", served, name))


@pytest.mark.parametrize("checked", ["archive", "files"])
def test_a_verified_download_is_kept(served, two_camps_folder, two_camps, monkeypatch, checked):
    archive = publish(two_camps_folder, "ml-test", served)
    digest = hashlib.sha256((two_camps_folder / "ratings.csv").read_bytes()).hexdigest()
    checksums = {
        "archive": Checksums(f"md5:{hashlib.md5(archive.read_bytes()).hexdigest()}"),
        "files": Checksums(files={"ratings.csv": digest}),
    }
    monkeypatch.setitem(EDITIONS, "ml-test", checksums[checked])
    assert len(load("ml-test").ratings) == len(two_camps.ratings)
    archive.unlink()
    assert load("ml-test").name == "ml-test"


@pytest.mark.parametrize("name", EDITIONS)
def test_an_altered_edition_is_refused_and_not_kept(served, two_camps_folder, cache, name):
    publish(two_camps_folder, name, served)
    with pytest.raises(InputError, match=f"not the real {name}"):
        load(name)
    assert not list(cache.iterdir())


def test_a_failed_download_says_what_to_do(served):
    with pytest.raises(InputError, match=r"cannot download .*/ml-1m\.zip.*path of the zip"):
        load("ml-1m")


def test_a_server_that_cannot_be_trusted_names_the_ways_round(served, monkeypatch):
    address = os.environ["SAGRS_MOVIELENS_URL"].replace("http", "https")  # it speaks no TLS
    monkeypatch.setenv("SAGRS_MOVIELENS_URL", address)
    with pytest.raises(InputError, match=r"certificate.*path of the zip.*SAGRS_MOVIELENS_URL"):
        load("ml-1m")


def test_a_folder_of_that_name_is_never_checked(served, two_camps_folder):
    shutil.copytree(two_camps_folder, "ml-100k")
    assert len(load("ml-100k").catalogue) == 120


@pytest.mark.parametrize(
    ("name", "variable"),
    [("ml-100k", "SAGRS_ML_100K"), ("ml-latest-small", "SAGRS_ML_LATEST_SMALL")],
)
def test_the_real_files_pass(served, name, variable):
    files = Path(os.environ.get(variable) or pytest.skip(f"{variable} is not set"))
    (served / name).mkdir()
    for file in EDITIONS[name].files:
        shutil.copyfile(files / file, served / name / file)
    shutil.make_archive(served / name, "zip", served, name)
    assert len(load(name).ratings) >= 100_000

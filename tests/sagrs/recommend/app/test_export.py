from contextlib import closing

import openpyxl
import pytest

from sagrs import InputError
from sagrs.recommend import load
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.app.transfer import export_ratings, merge
from sagrs.recommend.importing import read_own_ratings


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "items.csv").write_text("id,title\n007,Dr. No\n7,=1+1\n8,Twin\n9,Twin\n")
    return load(tmp_path / "items.csv")


@pytest.fixture(params=["mine.csv", "mine.xlsx"])
def path(request, tmp_path):
    return tmp_path / request.param


def export(path, dataset, *imports):
    """Export the ratings of a new person, after each of their imports."""
    with closing(AnswerStore(dataset)) as store:
        for ratings in imports:
            merge(store, ratings, "test")
            export_ratings(path, store, dataset.catalogue)


def test_an_export_reads_back_and_is_replaced_only_by_the_same_person(dataset, path):
    ratings = {"9": 1.0, "7": 4.5, "007": 3.0}
    export(path, dataset, {"9": 5.0}, ratings)
    assert read_own_ratings(path, dataset).ratings == ratings
    with pytest.raises(InputError, match="exists already"):
        export(path, dataset, ratings | {"9": 2.0})


def test_an_export_that_has_gained_notes_is_not_replaced(dataset, path):
    export(path, dataset, {"007": 4})
    if path.suffix == ".csv":
        path.write_bytes(b"My favourites\r\n" + path.read_bytes())
    else:
        (book := openpyxl.load_workbook(path)).create_sheet("notes").append(["lend it to Ann"])
        book.save(path)
    with pytest.raises(InputError, match="exists already"):
        export(path, dataset, {"007": 4})

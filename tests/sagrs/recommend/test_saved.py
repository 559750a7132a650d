import sqlite3
from contextlib import closing

import pytest

from sagrs import InputError
from sagrs.recommend import Recommender, load
from sagrs.recommend.own_ratings import read_own_ratings, write_own_ratings
from sagrs.recommend.saved import SavedAnswers
from sagrs.recommend.sitting import Sitting

ITEMS = "id,title,genres\n007,Dr. No,Spy\n7,=1+1,Maths\n8,Twin,Spy\n9,Twin,Maths\n"


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "items.csv").write_text(ITEMS)
    return load(tmp_path / "items.csv")


@pytest.fixture
def open_saved(tmp_path):
    opened = []

    def open_saved(dataset):
        opened.append(SavedAnswers(dataset, tmp_path / "deep" / "saved.db"))
        return opened[-1]

    yield open_saved
    for saved in opened:
        saved.close()


def test_each_answer_is_on_disk_at_once_and_undo_restores_the_one_before(dataset, open_saved):
    first = open_saved(dataset)
    first.add({"007": 2, "7": None})
    first.add({"007": 5})
    second = open_saved(dataset)
    assert list(second.answers().items()) == [("7", None), ("007", 5)]
    assert second.undo() == "007"
    assert first.answers() == {"007": 2, "7": None}


@pytest.mark.parametrize("bad", [{"7": 6}, {"7": 10**400}, {"7": float("nan")}, {"nope": 3}])
def test_a_refused_batch_saves_nothing(dataset, open_saved, bad):
    saved = open_saved(dataset)
    with pytest.raises(InputError):
        saved.add({"007": 4} | bad)
    assert saved.answers() == {}


def test_other_data_with_the_same_ids_neither_uses_nor_undoes_an_answer(dataset, open_saved):
    open_saved(dataset).add({"7": 4})
    other = open_saved(load("example"))
    assert (other.answers(), other.unused(), other.undo()) == ({}, 1, None)
    assert open_saved(dataset).answers() == {"7": 4}


def test_ratings_follow_a_change_of_scale(dataset, open_saved, tmp_path):
    open_saved(dataset).add({"7": 4})
    for scale, rating in [((0, 100), 75), ((0.5, 5), 4), ((-5, 5), 2.5)]:
        assert open_saved(load(tmp_path / "items.csv", scale=scale)).answers() == {"7": rating}


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 2", "has format 2"), ("PRAGMA application_id = 0", "not a file of")],
)
def test_a_file_of_another_kind_is_refused_untouched(dataset, open_saved, statement, message):
    path = open_saved(dataset).path
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        open_saved(dataset)
    assert path.read_bytes() == before


def test_a_table_is_not_mistaken_for_saved_ratings(dataset, tmp_path):
    with pytest.raises(InputError, match="not a database"):
        SavedAnswers(dataset, tmp_path / "items.csv")
    assert (tmp_path / "items.csv").read_text() == ITEMS


def test_bringing_ratings_again_keeps_a_later_change(dataset, open_saved):
    sitting = Sitting(Recommender(dataset), open_saved(dataset))
    sitting.bring({"7": 2})
    sitting.answer("7", 5)
    sitting.bring({"7": 2, "8": 3})
    assert sitting.ratings == {"7": 5, "8": 3}


def test_a_sitting_asks_about_each_item_once(dataset, open_saved):
    sitting, asked = Sitting(Recommender(dataset), open_saved(dataset)), []
    while card := sitting.question():
        assert sitting.question() == card
        asked.append(card.id)
        sitting.answer(card.id, None if len(asked) == 1 else 4)
    assert sorted(asked) == sorted(dataset.catalogue.ids)
    assert [card.id for card in sitting.watch_next(5)] == asked[:1]


@pytest.mark.parametrize(
    ("text", "ratings"),
    [
        ("movieId,rating\n007,4\n7,\n", {"007": 4}),
        ("Title;Stars\ndr. no;4,5\n", {"007": 4.5}),
        ("title,liked\nDr. No,yes\n", {"007": 5}),
        ("id,thumb\n7,up\n8,n/a\n9,Down\n", {"7": 5, "9": 1}),
        ("title,rating\nDr.\xa0 No,2\n", {"007": 2}),
        ("id,rating,date\n8,1,2024-05-01\n9,2,2023-05-01\n", {"9": 2, "8": 1}),
        ("id,title,rating\n8,Dr. No,3\n", {"007": 3}),
    ],
)
def test_own_ratings_name_items_by_id_or_title(dataset, tmp_path, text, ratings):
    (tmp_path / "mine.csv").write_text(text)
    assert list(read_own_ratings(tmp_path / "mine.csv", dataset).items()) == list(ratings.items())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,rating\n7,4\n07,4\n", "row 3, column 'id': the catalogue has no item '07'"),
        ("title,rating\nDr No,4\n", "did you mean 'Dr. No'"),
        ("title,rating\nTwin,4\n", "several items have the title"),
        ("id,rating\n7,45\n", "row 2, column 'rating': 45 is off the scale"),
        ("user,id,rating\na,7,4\nb,8,4\n", "several people"),
    ],
)
def test_doubtful_own_ratings_are_refused(dataset, tmp_path, text, message):
    (tmp_path / "mine.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_own_ratings(tmp_path / "mine.csv", dataset)


def test_exported_ratings_read_back_and_hold_no_formula(dataset, tmp_path):
    ratings = {"9": 1.0, "7": 4.5, "007": 3.0}
    write_own_ratings(tmp_path / "mine.csv", dataset.catalogue, ratings)
    assert "7,'=1+1,4.5" in (tmp_path / "mine.csv").read_text()
    assert read_own_ratings(tmp_path / "mine.csv", dataset) == ratings

"""Saved answers, and the windows that share them."""

import random
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest

from sagrs import InputError
from sagrs.files import any_file
from sagrs.recommend import Recommender, load
from sagrs.recommend.app.controller import ConflictError, Controller
from sagrs.recommend.app.store import AnswerStore, latest_answers
from sagrs.tables import write_table

ITEMS = "id,title,genres\n007,Dr. No,Spy\n7,=1+1,Maths\n8,Twin,Spy\n9,Twin,Maths\n"


class Client:
    """A window with a connection of its own, as a second process has."""

    def __init__(self, dataset, store):
        self.controller = Controller(Recommender(dataset), store)
        self.window, self.store = self.controller.open_window(), store

    def say(self, item, said):
        self.controller.answer(item, said, self.controller.view(item).version, self.window)

    def answers(self):
        latest = latest_answers(self.store.log()).values()
        return {answer.item: answer.rating for answer in latest if answer.state != "removed"}

    def undo(self):
        last = self.controller.undoable(self.window)
        return last and self.controller.undo(last.item, last.number, self.window).id

    def import_ratings(self, ratings, overwrite=False):
        return self.controller.import_ratings(ratings, self.window, overwrite)


@pytest.fixture
def dataset(tmp_path):
    (tmp_path / "items.csv").write_text(ITEMS)
    return load(tmp_path / "items.csv")


@pytest.fixture
def path(tmp_path):
    return tmp_path / "deep" / "saved.db"


@pytest.fixture
def client(dataset, path):
    with ExitStack() as stack:
        yield lambda data=dataset: Client(
            data, stack.enter_context(closing(AnswerStore(data, path)))
        )


def test_each_answer_is_on_disk_at_once_and_undo_restores_the_one_before(client):
    first = client()
    first.say("007", 2), first.say("7", "skipped"), first.say("007", 5)
    later = client()
    assert list(later.answers().items()) == [("7", None), ("007", 5)]
    assert later.undo() == "007"
    assert first.answers() == {"007": 2, "7": None}


@pytest.mark.parametrize("said", ["skipped", "dismissed", "removed", 1])
def test_an_answer_to_an_outdated_view_changes_nothing_and_says_why(client, said):
    page, terminal = client(), client()
    page.say("007", 5)
    with pytest.raises(ConflictError, match=r"Dr\. No is now rated 5, in another window"):
        terminal.say("007", said)
    assert terminal.controller.session.ratings == page.answers() == {"007": 5}
    terminal.say("007", 4)  # now that they have seen it
    assert page.answers() == {"007": 4}


def test_undo_takes_back_only_what_its_window_said_or_found_there(client):
    client().say("9", 1)
    one, other = client(), client()
    one.say("007", 5), other.say("7", 3), one.controller.refresh()
    assert [one.undo(), one.undo(), one.undo()] == ["007", "9", None]
    assert one.answers() == {"7": 3}


def test_undo_is_refused_once_another_window_has_changed_that_answer(client):
    (one := client()).say("007", 5)
    client().say("007", 2)
    with pytest.raises(ConflictError, match="is now rated 2"):
        one.undo()
    assert one.answers() == {"007": 2}


def test_of_many_answers_at_once_to_one_view_exactly_one_is_saved(client):
    def say(each, rating):
        with suppress(ConflictError):
            each.say("007", rating)
            return rating

    clients = [client() for _ in range(5)]
    with ThreadPoolExecutor(5) as pool:
        (saved,) = filter(None, pool.map(say, clients, range(1, 6)))
    assert [answer.rating for answer in clients[0].store.log()] == [saved]


def test_removing_and_dismissing_can_be_undone(client):
    (one := client()).say("007", 5)
    one.say("8", "dismissed")
    assert {item.id for item in one.controller.recommendations(2)} == {"7", "9"}
    one.say("007", "removed")
    assert one.controller.session.ratings == {} and one.controller.view("007").rating is None
    one.undo(), one.undo()
    assert (
        one.controller.session.ratings == {"007": 5}
        and one.controller.recommendations(1)[0].id == "8"
    )


@pytest.mark.parametrize(("scale", "rating"), [(None, 4.37), ((0.5, 5), 4.25), ((0, 1), 0.5)])
def test_a_rating_between_the_steps_is_refused(client, tmp_path, scale, rating):
    with pytest.raises(InputError, match="not on the scale"):
        client(load(tmp_path / "items.csv", scale=scale)).say("7", rating)


@pytest.mark.parametrize("bad", [{"7": 6}, {"7": 10**400}, {"7": float("nan")}, {"nope": 3}])
def test_a_refused_import_saves_nothing(client, bad):
    with pytest.raises(InputError):
        client().import_ratings({"007": 4} | bad)
    assert client().answers() == {}


def test_each_import_that_says_something_new_counts(client):
    for rating in (5, 3, 5):
        (one := client()).import_ratings({"7": rating})
        assert one.controller.session.ratings == {"7": rating}


@pytest.mark.parametrize("by_hand_first", [False, True])
@pytest.mark.parametrize("change", [4, "removed", "skipped", "undo"])
def test_importing_again_keeps_what_was_changed_since(client, change, by_hand_first):
    one = client()
    if by_hand_first:
        one.say("7", 2)
    one.import_ratings({"7": 2})
    one.undo() if change == "undo" else one.say("7", change)
    merged = one.import_ratings({"7": 2, "8": 3})
    assert one.controller.session.ratings == ({"7": 4, "8": 3} if change == 4 else {"8": 3})
    assert (merged.kept, merged.new) == (["7"], ["8"])
    one.import_ratings({"7": 2}, overwrite=True)
    assert one.controller.session.ratings["7"] == 2


def test_a_whole_import_can_be_taken_back_and_made_again(client):
    (one := client()).say("7", 1)
    batch = one.import_ratings({"7": 2, "8": 3, "9": 4}).batch
    one.say("9", 5)
    one.controller.undo_import(batch)
    assert one.controller.session.ratings == {"7": 1, "9": 5}
    one.import_ratings({"8": 3})
    assert one.controller.session.ratings["8"] == 3


def restore(path, dump):
    """Make the file that a release wrote, and return its bytes."""
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as db:
        db.executescript(Path(__file__).with_name(dump).read_text("utf-8"))
    return path.read_bytes()


def test_format_1_opens_whole_and_unchanged_and_goes_on(client, path):
    before, one = restore(path, "format_1.sql"), client(load("example"))
    answers = [("4", 2), ("1", 4.37), ("6", 3), ("87", None)]
    assert list(one.answers().items()) == answers and path.read_bytes() == before
    assert one.controller.items("skipped") == ["87"]

    one.import_ratings({"6": 5, "4": 2})  # the file that began it
    assert list(client(load("example")).answers().items()) == answers
    assert [one.undo(), one.undo()] == ["87", "6"]
    assert one.controller.session.ratings == {"6": 5, "4": 2, "1": 4.37}


def test_format_2_opens_whole_and_unchanged_and_goes_on(client, path):
    """Release 0.2.0 wrote it: two imports, a third that was undone, and each kind of answer."""
    shelf = load(Path(__file__).with_name("format_2_items.csv"))
    before, one = restore(path, "format_2.sql"), client(shelf)
    answers = [("01", 5), ("08", 4), ("03", 4), ("09", None), ("10", None), ("05", 4.5)]
    assert list(one.answers().items()) == answers and path.read_bytes() == before
    assert [one.controller.items(state) for state in ("skipped", "dismissed")] == [["09"], ["10"]]
    assert [item.id for item in one.controller.recommendations(9)] == ["02", "06", "07", "04", "09"]

    again = one.import_ratings({"01": 5, "03": 2, "04": 3.5, "08": 4, "07": 1})
    assert (again.same, again.kept, again.new) == (["01", "08"], ["03", "04"], ["07"])
    one.say("02", 2)
    one.controller.undo_import(2)
    assert client(shelf).store.ratings() == {"01": 3, "03": 4, "05": 4.5, "07": 1, "02": 2}


def test_other_data_with_the_same_ids_neither_uses_nor_undoes_an_answer(client):
    client().say("7", 4)
    other = client(load("example"))
    assert (other.answers(), len(other.store.unused()), other.undo()) == ({}, 1, None)
    assert client().answers() == {"7": 4}


@pytest.mark.parametrize(
    ("old", "new", "followed"),
    [
        ("Pulp Ficton (1994)", "Pulp Fiction (1994)", True),
        ("Alein", "Alien (1979)", True),
        ("Matrix, The (1998)", "The Matrix (1999)", True),
        ("AmÃ©lie", "Amélie", True),
        ("Star Wars", "Star Wars: A New Hope", True),
        ("Se7en", "Seven (a.k.a. Se7en)", True),
        ("Rocky II", "Rocky III", False),
        ("Dune (1984)", "Dune (2021)", False),
        ("Heat", "Jaws", False),
        ("Twin", "Twins", False),  # Twin is still there, under another id
    ],
)
def test_a_rating_follows_a_corrected_title_or_else_is_named(client, tmp_path, old, new, followed):
    def titled(title):
        write_table(tmp_path / "a.csv", ["id", "title"], [(1, title), (2, "Twin")], any_file)
        return load(tmp_path / "a.csv")

    client(titled(old)).say("1", 5)
    after = client(titled(new))
    assert after.answers() == ({"1": 5} if followed else {})
    assert [answer.title for answer in after.store.unused()] == ([] if followed else [old])


def test_imports_that_saved_nothing_at_first_are_undone_apart(client):
    one = client()
    first, second = (one.import_ratings({}).batch for _ in range(2))
    one.controller.answer("7", 4, 0, one.window, first)
    one.controller.answer("8", 2, 0, one.window, second)
    client().controller.undo_import(first)
    assert one.answers() == {"8": 2}


def test_a_window_is_not_told_that_its_own_answer_was_anothers(client):
    (one := client()).say("7", 4)
    with pytest.raises(ConflictError, match=r"is now rated 4\.$"):
        one.controller.answer("7", 2, 0, one.window)


def test_ratings_follow_a_change_of_scale(client, tmp_path):
    client().say("7", 4)
    for scale, rating in [((0, 100), 75), ((0.5, 5), 4), ((-5, 5), 2.5)]:
        assert client(load(tmp_path / "items.csv", scale=scale)).answers() == {"7": rating}


@pytest.mark.parametrize(
    ("statement", "message"),
    [("PRAGMA user_version = 3", "has format 3"), ("PRAGMA application_id = 0", "not a file of")],
)
def test_a_file_of_another_kind_is_refused_untouched(client, path, statement, message):
    client()
    with closing(sqlite3.connect(path)) as db:
        db.execute(statement)
    before = path.read_bytes()
    with pytest.raises(InputError, match=message):
        client()
    assert path.read_bytes() == before


def test_a_table_is_not_mistaken_for_saved_ratings(dataset, tmp_path):
    with pytest.raises(InputError, match="not a database"):
        AnswerStore(dataset, tmp_path / "items.csv")
    assert (tmp_path / "items.csv").read_text() == ITEMS


def test_a_controller_asks_about_each_item_once(client, dataset):
    one, asked = client(), []
    while item := one.controller.question():
        assert one.controller.question() == item
        asked.append(item.id)
        one.say(item.id, "skipped" if len(asked) == 1 else 4)
    assert sorted(asked) == sorted(dataset.catalogue.ids)
    assert [item.id for item in one.controller.recommendations(5)] == asked[:1]


def test_a_controller_that_has_followed_any_changes_agrees_with_a_new_one(client, dataset):
    rng, one = random.Random(0), client()
    for _ in range(40):
        said = rng.choice([1, 3, 5, "skipped", "dismissed", "removed", "undo"])
        one.undo() if said == "undo" else one.say(rng.choice(dataset.catalogue.ids), said)
        assert list(one.controller.session.answers.items()) == list(one.answers().items())
        assert bool(one.controller.question()) == (len(one.answers()) < 4)


@pytest.mark.parametrize("change", [4, "removed"])
def test_two_files_that_disagree_cannot_wear_down_a_change(client, change):
    one = client()
    for rating in (5, 3):
        one.import_ratings({"7": rating})
    one.say("7", change)
    for rating in (5, 3, 5):
        one.import_ratings({"7": rating})
        assert one.controller.session.ratings.get("7") == (4 if change == 4 else None)

import json
import re
import subprocess
import sys
from contextlib import closing
from pathlib import Path
from urllib.request import Request, urlopen

import pytest
from click.testing import CliRunner

from sagrs.cli.main import main
from sagrs.recommend import load
from sagrs.recommend.app.store import AnswerStore
from sagrs.recommend.app.transfer import merge


@pytest.fixture(autouse=True)
def in_a_fresh_home(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for variable in ("HOME", "XDG_CONFIG_HOME", "APPDATA"):
        monkeypatch.setenv(variable, str(tmp_path))
    Path("films").mkdir()
    items = "".join(f"{item},Film {item},{'Noir' if item % 2 else 'Farce'}\n" for item in range(40))
    Path("films/items.csv").write_text("id,title,genres\n" + items)
    ratings = "".join(
        f"{user},{item},{(5 if item % 2 else 1) if user == 0 else 2 + (user + item) % 3}\n"
        for user in range(6)
        for item in range(36)
    )
    Path("films/ratings.csv").write_text("user,item,rating\n" + ratings)


def sagrs(command, typed=None, code=0):
    result = CliRunner().invoke(main, command.split(), input=typed, catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output if code else result.stdout


def saved(data="example"):
    return json.loads(sagrs(f"recommend {data} --json"))["ratings"]


def test_ratings_typed_in_the_terminal_are_there_next_time():
    shown = sagrs("recommend example --seed 1", "/odyssey\n4.37\n4,5\n\n9\nwhat\nn\n3\nu\nt\nq\n")
    assert shown.count("type 1 to 5") == 2 and "4.37 is not on the scale" in shown
    assert "Your taste" in shown and "Watch next" in shown
    assert list(saved().values()) == [4.5, 1] and saved()["1"] == 4.5


def test_a_search_with_several_matches_asks_which():
    shown = sagrs("recommend films", "/film 3\n1\n5\n/zzz\n")
    assert "no title matches" in shown
    assert saved("films") == {"3": 5}


def test_the_end_of_the_catalogue_is_announced_and_titles_cannot_steer_the_terminal():
    Path("two.csv").write_text("title,genres\nRed \x1b[2J one,a\nTwo,b\n")
    shown = sagrs("recommend two.csv --thumbs", "y\n3\nn\n5\n")
    assert "Nothing is left to ask about" in shown and "Red [2J one" in shown
    assert sorted(saved("two.csv").values()) == [1, 5]


def test_import_list_and_export():
    Path("mine.csv").write_text("title;rating\nFilm 1;5\nFilm 2;1\nFilm 3;5\n")
    assert sagrs("recommend films --import mine.csv --list --top 3").count("\n   ") >= 3
    sagrs("recommend films --export out.csv")
    assert Path("out.csv").read_text().split("\n")[:2] == ["id,title,rating", "1,Film 1,5.0"]


def test_a_user_of_the_data_gets_a_list_and_leaves_your_ratings_alone():
    watch = json.loads(sagrs("recommend films --user 0 --top 2 --json"))["watch"]
    assert {card["id"] for card in watch} == {"37", "39"}
    assert saved("films") == {}


def test_the_page_keeps_a_rating_when_its_process_is_killed():
    pytest.importorskip("flask")
    command = [sys.executable, "-m", "sagrs", "recommend", "example", "--web", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[2]
            assert address.startswith("http://127.0.0.1:")
            with urlopen(address + "api/open") as reply:
                target = f"{address}api/answer?window=a&data={json.load(reply)['data']}"
            answer = b'{"item": "2", "said": 5, "version": 0}'
            urlopen(Request(target, answer, {"Content-Type": "application/json"})).close()
        finally:
            server.kill()
    assert saved() == {"2": 5}


def test_preferences_tell_likes_from_dislikes_beside_the_constant():
    blocks = sagrs("preferences films --user 0 --seed 1").split("\n\n")
    assert blocks[1].startswith("Essential: likes\n  Noir")
    assert blocks[2].startswith("Essential: dislikes\n  Farce")
    assert "always 3" in blocks[-1]


def test_the_papers_model_stands_beside_its_optimum():
    command = "preferences films --user 1 --preset paper --generations 3 --seed 1"
    shown, found = sagrs(command), json.loads(sagrs(command + " --json"))
    assert "the exact optimum" in shown and f"{found['train_mae']:.4f}" in shown
    assert sum(found["weights"].values()) == pytest.approx(1)
    shown = sagrs(
        "preferences films --user 1 --preset paper --generations 3 --first 3 --neighbours 2"
    )
    assert "the cluster" in shown and "next most similar" in shown


def test_preferences_default_to_your_own_ratings():
    assert "rated nothing" in sagrs("preferences example", code=2)
    sagrs("recommend example", "5\n1\n4\n")
    assert json.loads(sagrs("preferences example --generations 1 --json"))["train_count"] == 2


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("preferences films --user 77", "no user with the id '77'"),
        ("preferences films --user 0 --crossover blend --parents 0.5", "a setting of cixl2"),
        ("recommend nowhere", "no file or folder"),
        ("recommend ~no-such-account/films", "no file or folder"),
        ("recommend example --saved films/items.csv", "cannot keep ratings"),
        ("recommend example --saved a.db --export a.db", "database"),
        ("recommend example --list --tag Horor", "did you mean 'Horror'"),
        ("recommend example --list --years 90s", "years are given as"),
        ("recommend example --list --years 1999-1990", "run backwards"),
        ("recommend example --import absent.csv", "cannot read absent.csv"),
        ("recommend example --import absent.zip", "cannot unpack absent.zip"),
    ],
)
def test_a_mistake_is_explained(command, message):
    assert message in sagrs(command, code=1)


def test_enter_keeps_a_rating_that_was_only_looked_at():
    assert "Enter to keep it" in sagrs("recommend example", "/odyssey\n5\n/odyssey\n\n")
    assert saved() == {"1": 5}
    sagrs("recommend example", "/odyssey\nx\n")
    assert saved() == {}


@pytest.mark.parametrize("slip", ["/odyssey\nd\n", "u turn\n"])
def test_a_dismissal_or_a_title_typed_without_its_slash_costs_no_rating(slip):
    sagrs("recommend example", "/odyssey\n5\n" + slip)
    assert saved() == {"1": 5}


def test_the_terminal_shows_what_another_window_has_rated_meanwhile(monkeypatch):
    replies = iter(["r", "q"])

    def rate_elsewhere_first(prompt):
        with closing(AnswerStore(load("example"), "shared.db")) as store:
            merge(store, {"6": 5}, "page")
        return next(replies)

    monkeypatch.setattr("sagrs.cli.dialogue._read", rate_elsewhere_first)
    assert "Your ratings\n     5  Alien (1979)" in sagrs("recommend example --saved shared.db")


def test_reimport_without_a_file_is_refused():
    assert "needs --import" in sagrs("recommend example --reimport --list", code=2)


def test_an_export_replaces_only_an_earlier_export_of_the_same_ratings():
    for typed in ("/odyssey\n2\n", "/odyssey\n4\n3\n"):
        sagrs("recommend example", typed)
        sagrs("recommend example --export backup.csv")
    assert "4.0" in Path("backup.csv").read_text()
    for file in ("backup.csv", "films/ratings.csv", "films/items.csv"):
        before = Path(file).read_bytes()
        assert "exists already" in sagrs(f"recommend films --export {file}", code=1)
        assert Path(file).read_bytes() == before


def test_an_export_may_lie_beside_the_data():
    sagrs("recommend films --user 0 --export films/my-ratings.csv")
    sagrs("recommend films --import films/my-ratings.csv --list")
    assert len(saved("films")) == 36


def test_an_undone_rating_stays_undone_in_a_new_import_and_a_new_export():
    Path("mine.csv").write_text("title,year,rating\nAlien,1979,5\nAlien,2031,1\nGrease,1978,2\n")
    command = ["recommend", "example", "--import", "mine.csv", "--export", "out.csv"]
    told = CliRunner().invoke(main, command).stderr
    assert "Not in the catalogue: Alien (2031) (row 3)" in told and "Imported 2 ratings" in told
    assert "Undone: Grease (1978), rated 2" in sagrs("recommend example", "u\n")
    assert "1 changed or undone since" in CliRunner().invoke(main, command).stderr
    assert Path("out.csv").read_text().split()[1:] == ["6,Alien", "(1979),5.0"]
    sagrs("recommend example --import mine.csv --reimport --list")
    assert list(saved().values()) == [5, 2]


def test_the_list_is_filtered_and_an_item_is_dismissed():
    def listed():
        shown = sagrs("recommend example --tag horror --years 1980-1982 --json")
        return {card["title"] for card in json.loads(shown)["watch"]}

    shown = sagrs("recommend example", "/odyssey\n5\nw horror, sci-fi 1982\nr odissey\n")
    assert shown.split("Watch next")[1].split("\n")[1].endswith("The Thing (1982)")
    assert "Your ratings\n     5  2001: A Space Odyssey" in shown
    assert listed() == {"The Shining (1980)", "The Thing (1982)"}
    sagrs("recommend example", "/shining\nd\n")
    assert listed() == {"The Thing (1982)"} and saved() == {"1": 5}


def test_thumbs_are_printed_throughout():
    Path("mine.csv").write_text("title,rating\nFilm 1,5\nFilm 3,5\nFilm 5,3\nFilm 7: Redux,4\n")
    command = ["recommend", "films", "--thumbs", "--import", "mine.csv"]
    shown = CliRunner().invoke(main, command, input="y\nu\n/film 5\n1\n\nr\nt\n").output
    assert "disliked  Film 5" in shown and "You disliked it." in shown and "Redux, liked" in shown
    assert not re.search(r"rated \d|gave|average|[+-]\d\.\d\d", shown)
    assert saved("films")["5"] == 3  # the stars are still there without --thumbs


def test_a_restart_gives_the_same_list_and_question():
    sagrs("recommend example", "/toy story\n5\n")
    assert sagrs("recommend example --top 40", "q\n") == sagrs("recommend example --top 40", "q\n")


def test_an_import_names_what_it_replaces_and_is_undone_whole():
    sagrs("recommend example", "/odyssey\n5\n")
    Path("mine.csv").write_text("id,rating\n1,2\n6,4\n")
    told = CliRunner().invoke(main, ["recommend", "example", "--import", "mine.csv"]).stderr
    assert "2001: A Space Odyssey (1968) was rated 5, and is now rated 2" in told
    assert "of 2 ratings" in sagrs("recommend example", "u import\n")
    assert saved() == {"1": 5}


def test_years_may_have_two_digits():
    sagrs("recommend example", "5\n")
    listed = sagrs("recommend example --list --years 1990-1999")
    assert sagrs("recommend example --list --years 90-99") == listed
    assert listed in sagrs("recommend example", "w 90-99\n")


def test_the_list_is_filtered_by_a_name_with_a_comma():
    rows = 'Emma,"Austen, Jane",Love\nSanditon,"Austen, Jane",Love\nKim,Kipling,Love\n'
    Path("books.csv").write_text("title,author,genre\n" + rows)
    shown = sagrs("recommend books.csv", "/emma\n5\nw love, Austen, Jane\n")
    listed = shown.split("Read next")[1].split("\n\n")[0]
    assert "Sanditon" in listed and "Kim" not in listed


def test_a_corrected_title_keeps_its_rating_and_its_export_and_a_lost_one_is_named():
    Path("a.csv").write_text("id,title\n1,Pulp Ficton\n2,Heat\n")
    sagrs("recommend a.csv", "/pulp\n5\n")
    sagrs("recommend a.csv --export out.csv")
    sagrs("recommend a.csv", "/heat\n2\n")
    Path("a.csv").write_text("id,title\n1,Pulp Fiction\n2,Jaws\n")
    told = CliRunner().invoke(main, ["recommend", "a.csv", "--export", "out.csv"]).stderr
    assert "no such id and title: Heat, rated 2" in told
    assert Path("out.csv").read_text().splitlines()[1:] == ["1,Pulp Fiction,5.0"]
    assert "Heat, rated 2" in CliRunner().invoke(main, ["preferences", "a.csv"]).stderr

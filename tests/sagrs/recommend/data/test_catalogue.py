"""Searching, filtering and naming a catalogue's items."""

import numpy as np
import pytest

from sagrs import InputError
from sagrs.recommend import Recommender, load
from sagrs.tables import write_table

ITEMS = [
    ("Pulp Fiction (1994)", "Quentin Tarantino", "Crime"),
    ("Inception (2010)", "Christopher Nolan", "Crime|Sci-Fi"),
    ("Amazing Spider-Man, The (2012)", "", "Sci-Fi"),
    ("Spider-Man (2002)", "", "Sci-Fi"),
    ("Fight Club (1999)", "", ""),
    ("Godfather, The (1972)", "", "Crime"),
    ("Godfather: Part II, The (1974)", "", "Crime"),
    ("It's a Wonderful Life (1946)", "", ""),
    ("It Follows (2014)", "", ""),
    ("It (2017)", "", ""),
    ("It (1990)", "", ""),
    ("Snømannen", "Jo Nesbø", ""),
    ("Twelve Monkeys (1995)", "", ""),
    ("Seven (a.k.a. Se7en) (1995)", "", ""),
    ("Blade Runner 2049 (2017)", "", ""),
    ("Blade Runner (1982)", "", ""),
    ("千と千尋の神隠し", "", ""),
    ("Сталкер", "", ""),
    ("Selected Poems", "Gabriel García Márquez", ""),
    ("Selected Poems", "Gabriela Mistral", ""),
    ("Shrek (2001)", "", ""),
    ("2001: A Space Odyssey (1968)", "", ""),
    ("Poems", "Anon", ""),
    ("Poems", "Anon", ""),
    ("Dr. Strangelove or: How I Learned to Stop Worrying (1964)", "", ""),
    ("Doctor Strange (2016)", "", ""),
    ("St. Elmo's Fire (1985)", "", ""),
    ("Blues Brothers, The (1980)", "", ""),
    ("Kramer vs. Kramer (1979)", "", ""),
    ("Friday the 13th (1980)", "", ""),
    ("Third Man, The (1949)", "", ""),
    ("Sixteen Candles (1984)", "", ""),
    ("E.T. the Extra-Terrestrial (1982)", "", ""),
]


@pytest.fixture(scope="module")
def catalogue(tmp_path_factory):
    path = tmp_path_factory.mktemp("mixed") / "items.csv"
    rows = [(number, *item) for number, item in enumerate(ITEMS)]
    write_table(path, ["id", "title", "director", "genres"], rows)
    return load(path).catalogue


@pytest.mark.parametrize(
    ("text", "first"),
    [
        ("pulp ficton", "Pulp Fiction (1994)"),
        ("pulp ficto", "Pulp Fiction (1994)"),
        ("its a wonderful lfe", "It's a Wonderful Life (1946)"),
        ("teh godfather prt ii", "Godfather: Part II, The (1974)"),
        ("fiction pulp", "Pulp Fiction (1994)"),
        ("wonderful life 3", "It's a Wonderful Life (1946)"),
        ("incepton", "Inception (2010)"),
        ("nception", "Inception (2010)"),
        ("spiderman", "Spider-Man (2002)"),
        ("spiderman 2012", "Amazing Spider-Man, The (2012)"),
        ("the fight club", "Fight Club (1999)"),
        ("the godfather", "Godfather, The (1972)"),
        ("godfather 2", "Godfather: Part II, The (1974)"),
        ("it", "It (2017)"),
        ("it 1990", "It (1990)"),
        ("its a wond", "It's a Wonderful Life (1946)"),
        ("snomannen", "Snømannen"),
        ("jo nesbo", "Snømannen"),
        ("tarentino", "Pulp Fiction (1994)"),
        ("12 monkeys", "Twelve Monkeys (1995)"),
        ("2001", "2001: A Space Odyssey (1968)"),
        ("se7en", "Seven (a.k.a. Se7en) (1995)"),
        ("blade runner", "Blade Runner (1982)"),
        ("blade runner 2049", "Blade Runner 2049 (2017)"),
        ("千尋", "千と千尋の神隠し"),
        ("stalker", "Сталкер"),
        ("doctor strangelove", "Dr. Strangelove or: How I Learned to Stop Worrying (1964)"),
        ("docter strangelove", "Dr. Strangelove or: How I Learned to Stop Worrying (1964)"),
        ("dr strange", "Doctor Strange (2016)"),
        ("saint elmos", "St. Elmo's Fire (1985)"),
        ("blues bros", "Blues Brothers, The (1980)"),
        ("kramer versus kramer", "Kramer vs. Kramer (1979)"),
        ("friday the thirteenth", "Friday the 13th (1980)"),
        ("3rd man", "Third Man, The (1949)"),
        ("16 candles", "Sixteen Candles (1984)"),
        ("et", "E.T. the Extra-Terrestrial (1982)"),
        ("poems mistral", "Selected Poems (Gabriela Mistral)"),
    ],
)
def test_search_finds_what_people_type(catalogue, text, first):
    assert catalogue.label(catalogue.search(text)[0]) == first


@pytest.mark.parametrize("text", ["", " ", ".*", "zzzz", "(", "pulp monkeys", "x " * 500])
def test_search_finds_nothing_where_there_is_nothing(catalogue, text):
    assert catalogue.search(text) == []


def test_search_can_keep_to_some_items(catalogue):
    assert catalogue.search("godfather", among=["6", "0"]) == ["6"]
    assert catalogue.search("godfather", among=[]) == []
    assert catalogue.search("godfather", among=np.array([6, 0])) == ["6"]
    assert catalogue.search("pulp", among=0) == ["0"]


def test_no_two_items_have_one_label(catalogue):
    labels = list(map(catalogue.label, catalogue.ids))
    assert len(set(labels)) == len(labels) and labels[23] == "Poems (Anon) (id 23)"


@pytest.mark.parametrize(
    ("column", "cells", "details"),
    [
        ("genres", ["Comedy|Romance", "Romance", "Comedy"], ["Comedy, Romance", "Romance"]),
        ("director", ["D. McGrath", "D. Lawrence", ""], ["D. McGrath", "D. Lawrence"]),
        ("original title", ["Ema", "Emmi", ""], ["Ema", "Emmi"]),
        ("released", ["1996-08-02", "1996-11-24", ""], ["1996-08-02", "1996-11-24"]),
        ("imdbId", ["116191", "118308", ""], ["IMDb tt0116191", "IMDb tt0118308"]),
    ],
)
def test_items_with_one_title_and_year_show_what_differs(tmp_path, column, cells, details):
    rows = zip("abc", ["Emma (1996)", "Emma (1996)", "Kim (1950)"], cells, strict=True)
    write_table(tmp_path / "items.csv", ["id", "title", column], rows)
    labels = map(load(tmp_path / "items.csv").catalogue.label, "abc")
    assert list(labels) == [*(f"Emma (1996) ({detail})" for detail in details), "Kim (1950)"]


@pytest.mark.parametrize("column", ["author", "Directors", "translator"])
@pytest.mark.parametrize(
    ("cell", "people"),
    [
        ("Austen, Jane", None),
        ("Doyle, Arthur Conan", None),
        ("Le Guin, Ursula K.", None),
        ("García Márquez, Gabriel", None),
        ("Cervantes Saavedra, Miguel de", None),
        ("Tolkien, J. R. R., 1892-1973", None),
        ("Martin Luther King, Jr.", None),
        ("Earth, Wind & Fire", None),
        ("Austen, Jane; Brontë, Anne", ["Austen, Jane", "Brontë, Anne"]),
        ("Neil Gaiman, Terry Pratchett", ["Neil Gaiman", "Terry Pratchett"]),
        ("Homer, Robert Fagles", ["Homer", "Robert Fagles"]),
        ("Kurt Vonnegut, Jr., Lee Stringer", ["Kurt Vonnegut, Jr.", "Lee Stringer"]),
    ],
)
def test_a_comma_inside_a_name_does_not_make_two_people(tmp_path, column, cell, people):
    rows = [("a", cell), ("b", cell), ("c", "Homer")]
    write_table(tmp_path / "items.csv", ["title", column], rows)
    tags = load(tmp_path / "items.csv").catalogue.tags("a")
    assert tags == [f"{column}: {name}" for name in people or [cell]]


def test_a_column_with_surnames_first_has_one_author_in_each_long_name(tmp_path):
    long, tolkien = "García Márquez, Gabriel José", "Tolkien, J. R. R."
    authors = [long, long, tolkien, "J.R.R. Tolkien", "Austen, Jane"]
    write_table(tmp_path / "items.csv", ["title", "author"], zip("abcde", authors, strict=True))
    names = load(tmp_path / "items.csv").catalogue.attribute_names
    assert names == (f"author: {long}", f"author: {tolkien}")


def test_selecting_by_tag_and_year(catalogue):
    assert catalogue.select(["crime", "Sci-Fi"]) == ["1"]
    assert catalogue.select("Crime", (1974, 1994)) == ["0", "6"]
    assert catalogue.select(years=(None, 1946)) == ["7"]
    with pytest.raises(InputError, match="did you mean 'Crime'"):
        catalogue.select("Crme")


@pytest.mark.parametrize(
    ("name", "header", "heading"),
    [
        ("a.csv", "title,author", "Read next"),
        ("books.xlsx", "title,shelf", "Read next"),
        ("a.csv", "movieId,title", "Watch next"),
        ("teas.csv", "name,origin", "Try next"),
    ],
)
def test_the_heading_fits_the_items(tmp_path, name, header, heading):
    write_table(tmp_path / name, header.split(","), [("a", "x"), ("b", "y")])
    assert load(tmp_path / name).catalogue.kind.heading == heading


def test_a_folder_of_workbooks_reads_as_one_of_text(tmp_path):
    write_table(tmp_path / "items.xlsx", ["id", "title"], [("007", "Dr. No"), (8, "Twin")])
    write_table(tmp_path / "ratings.xlsx", ["user", "item", "rating"], [(1, "007", 4.5), (1, 8, 2)])
    assert load(tmp_path).ratings_of(1) == {"007": 4.5, "8": 2}


def test_the_best_known_comes_first_among_equals(real_data):
    recommender = Recommender(real_data("SAGRS_ML_LATEST_SMALL"))
    title = recommender.catalogue.title
    assert title(recommender.search("star wars")[0]).startswith("Star Wars: Episode IV")
    assert title(recommender.search("it")[0]).startswith("It (")

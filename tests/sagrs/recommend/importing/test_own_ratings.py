"""Imports. The files are made up, in the forms that the sites write."""

import zipfile

import pytest

from sagrs import InputError
from sagrs.recommend import load
from sagrs.recommend.importing import read_own_ratings
from sagrs.tables import write_table

FILMS = {
    "1": "Matrix, The (1999)",
    "2": "Dune (1984)",
    "3": "Amelie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "4": "Seven (a.k.a. Se7en) (1995)",
    "5": "Star Wars: Episode V - The Empire Strikes Back (1980)",
    "6": "Godfather: Part II, The (1974)",
    "7": "Inception (2010)",
    "8": "Ex Machina (2015)",
    "9": "Nine (2009)",
    "10": "Hamlet (1990)",
    "11": "Hamlet (1996)",
    "12": "Tron: Legacy (2010)",
    "13": "Three Colors: Red (Trois couleurs: Rouge) (1994)",
    "14": "Gift, The (2015)",
    "15": "Monty Python's Life of Brian (1979)",
    "16": "Ice Age 2: The Meltdown (2006)",
    "17": "Nymphomaniac: Volume I (2013)",
    "18": "Alien (1979)",
    "19": "Moonlight",
    "20": "Death Note (2006–2007)",
    "21": "Dr. Strangelove or: How I Learned to Stop Worrying (1964)",
    "22": "Dr. Dolittle (1998)",
}
BOOKS = """id,title,authors,year,isbn
a,"Dune (Dune Chronicles, #1)",Frank Herbert,1965,441013597
b,Selected Poems,Emily Dickinson,1890,
c,Selected Poems,Robert Frost,1955,
d,Crime and Punishment,"Fyodor Dostoyevsky, David McDuff",1866,
e,Sapiens,Yuval Noah Harari,2011,
f,Snømannen,Jo Nesbø,2007,080442957X
"""
LETTERBOXD = "Date,Name,Year,Letterboxd URI,Rating\n"
IMDB = "Const,Your Rating,Date Rated,Title,URL,Title Type,IMDb Rating,Year\n"
MOVIELENS = "movie_id,imdb_id,tmdb_id,rating,average_rating,title\n"
GOODREADS = (
    "Book Id,Title,Author,Author l-f,ISBN,ISBN13,My Rating,Average Rating,Year Published,"
    "Original Publication Year,Date Read,Date Added,Exclusive Shelf\n"
)


@pytest.fixture
def folder(tmp_path):
    write_table(tmp_path / "movies.csv", ["movieId", "title"], FILMS.items())
    return tmp_path


@pytest.fixture
def films(folder):
    return load(folder)


@pytest.fixture
def plain(tmp_path):
    (tmp_path / "plain.csv").write_text(
        "id,title\n007,Dr. No\n7,=1+1\n8,Twin\n9,Twin\nc,C\nd,C++\n"
    )
    return load(tmp_path / "plain.csv")


def read(text, dataset, encoding="utf-8"):
    return read_own_ratings(text.encode(encoding), dataset)


@pytest.mark.parametrize(
    ("name", "year", "fate", "item"),
    [
        ("The Matrix", 1999, "sure", "1"),
        ("Amélie", 2001, "sure", "3"),
        ("Le Fabuleux Destin d’Amelie Poulain", 2001, "sure", "3"),
        ("Se7en", 1995, "sure", "4"),
        ("The Godfather Part II", 1974, "sure", "6"),
        ("Hamlet", 1996, "sure", "11"),
        ("The Godfather 2", 1974, "close", "6"),
        ("The Empire Strikes Back", 1980, "close", "5"),
        ("Ex Machina", 2014, "close", "8"),
        ("Three Colours: Red", 1994, "close", "13"),
        ("Life of Brian", 1979, "close", "15"),
        ("Ice Age: The Meltdown", 2006, "close", "16"),
        ("Dr. Strangelove", 1964, "close", "21"),
        ("Doctor Dolittle", 1998, "close", "22"),
        ("Doctor Dolittle", 1967, "unknown", None),
        ("Inception: The Cobol Job", 2010, "doubtful", "7"),
        ("Inception", 2009, "doubtful", "7"),
        ("Death Note", 2006, "doubtful", "20"),
        ("Legacy", 2010, "doubtful", "12"),
        ("Gift", 2015, "doubtful", "14"),
        ("Aliens", 1979, "doubtful", "18"),
        ("Nymphomaniac: Vol. II", 2013, "doubtful", "17"),
        ("Moonlight", 2016, "doubtful", "19"),
        ("Hamlet", "", "doubtful", "10"),
        ("Dune", 2021, "unknown", None),
        ("9", 2009, "unknown", None),
        ("The Matrix Reloaded", 2003, "unknown", None),
    ],
)
def test_a_title_is_taken_only_when_it_is_clear(films, name, year, fate, item):
    own = read(f"{LETTERBOXD}2024-01-01,{name},{year},https://boxd.it/a,4.5\n", films)
    assert own.ratings == ({item: 4.5} if fate in ("sure", "close") else {})
    listed = {kind: getattr(own, kind) for kind in ("close", "doubtful", "unknown")}
    assert {kind: rows[0].items[:1] for kind, rows in listed.items() if rows} == (
        {} if fate == "sure" else {fate: [item] if item else []}
    )


def test_letterboxds_zip_goes_by_date_and_unknown_rows_stop_nothing(films, tmp_path):
    rows = "2024-02-01,The Matrix,1999,u,5\n2024-03-01,Dune,2021,u,4\n2024-01-01,Alien,1979,u,0.5\n"
    with zipfile.ZipFile(tmp_path / "letterboxd-me.zip", "w") as archive:
        archive.writestr("ratings.csv", LETTERBOXD + rows)
        archive.writestr("watchlist.csv", "Date,Name,Year,Letterboxd URI\n2024-01-01,Nine,2009,u\n")
        archive.writestr("deleted/diary.csv", LETTERBOXD + "2024-01-01,Nine,2009,u,3\n")
    own = read_own_ratings(tmp_path / "letterboxd-me.zip", films)
    assert list(own.ratings.items()) == [("18", 1), ("1", 5)]
    assert [(row.number, row.name) for row in own.unknown] == [(3, "Dune (2021)")]


def test_a_row_does_not_take_the_item_of_a_better_one(films):
    own = read(f"{LETTERBOXD},Ex Machina,2015,u,5\n,Ex Machina,2016,u,1\n", films)
    assert own.ratings == {"8": 5} and len(own.unknown) == 1


@pytest.mark.parametrize(
    ("scale", "ratings"),
    [
        (None, [4, 2.5]),
        ((1, 10), [8, 5]),
        ((0, 100), [80, 50]),
        ((0, 1), [1, 0]),
        ((-9, 9), [5, -1]),
    ],
)
def test_imdbs_scale_is_converted(folder, scale, ratings):
    rows = "tt1,8,2020-01-01,The Matrix,u,movie,8.7,1999\ntt2,5,2021-01-01,Dune,u,movie,6.3,1984\n"
    assert list(read(IMDB + rows, load(folder, scale=scale)).ratings.values()) == ratings


def test_an_episode_or_a_game_is_not_the_film(films):
    rows = "tt1,8,,Alien,u,Video Game,7,1979\ntt2,8,,Inception,u,tvEpisode,7,2010\n"
    assert read(IMDB + rows, films).ratings == {}


@pytest.mark.parametrize("catalogue", ["movies.csv", "things.csv"])
@pytest.mark.parametrize(
    ("kind", "taken"),
    [
        *[(kind, ["18"]) for kind in ("Movie", "tvMovie", "Short", "Film", "Película", "")],
        *[(kind, ["20"]) for kind in ("TV Series", "tvMiniSeries", "Fernsehserie")],
        *[(kind, []) for kind in ("Music Video", "Podcast Series", "Videospiel", "टीवी एपिसोड")],
    ],
)
def test_only_a_type_known_to_fit_the_item_is_sure(tmp_path, catalogue, kind, taken):
    (path := tmp_path / "data" / catalogue).parent.mkdir()
    write_table(path, ["id", "title"], FILMS.items())
    own = read(f"{IMDB}tt1,8,,Alien,u,{kind},7,1979\n", data := load(path))
    assert (list(own.ratings), len(own.doubtful)) == ((["18"], 0) if taken == ["18"] else ([], 1))
    if kind:
        series = read(f"{IMDB}tt2,8,,Death Note,u,{kind},7,2006\n", data)
        assert list(series.ratings) == (["20"] if taken == ["20"] else [])


@pytest.mark.parametrize(
    ("header", "row", "neutral"),
    [
        (LETTERBOXD, ",Alien,1979,u,{}", 3),
        (IMDB, "tt1,{},,Alien,u,movie,7,1979", 6),
    ],
)
def test_three_of_five_is_no_thumb_up_from_any_site(folder, header, row, neutral):
    thumbs = load(folder, scale=(0, 1))
    assert read(header + row.format(neutral), thumbs).ratings == {"18": 0}
    assert read(header + row.format(neutral * 7 / 6), thumbs).ratings == {"18": 1}


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_links_match_by_id_whatever_the_title(folder, encoding):
    (folder / "links.csv").write_text("movieId,imdbId,tmdbId\n3,0211915,194\n18,0078748,348\n")
    rows = (
        "tt0211915,10,1/2/2020,Die fabelhafte Amélie,u,movie,8,2001\ntt9,2,,Alien,u,short,5,1979\n"
    )
    for source in (folder, folder / "movies.csv"):
        own = read(IMDB + rows, load(source), encoding)
        assert own.ratings == {"3": 5} and own.doubtful[0].items == ["18"]


def test_movielens_ids_count_only_where_they_are_the_catalogues(films):
    rows = (
        "{},1,1,5.0,4.1,The Matrix (1999)\n{},2,2,3.0,4.1,Alien (1979)\n{},3,3,4.0,4,Se7en (1995)\n"
    )
    rows += "9,4,4,2.0,3.0,Another Name (2009)\n"
    assert read(MOVIELENS + rows.format(1, 18, 4), films).ratings == {
        "1": 5,
        "18": 3,
        "4": 4,
        "9": 2,
    }
    assert read(MOVIELENS + rows.format(2, 3, 5), films).ratings == {"1": 5, "18": 3, "4": 4}


def test_goodreads_goes_by_isbn_or_by_title_and_author(tmp_path):
    (tmp_path / "shelf.csv").write_text(BOOKS, encoding="utf-8")
    rows = """1,Der Wüstenplanet,Frank Herbert,,"=""0441013597""\",,5,4,2005,1965,,2020/01/01,read
2,Selected Poems,Robert Frost,,"=""\""\",,4,4,2001,2001,,2020/01/02,read
3,Selected Poems,Sylvia Plath,,,,3,4,1985,1985,,2020/01/03,read
4,Crime and Punishment,Fyodor Dostoevsky,,,,2,4,2002,1866,2019/01/01,2020/01/04,read
5,Sapiens: A Brief History,Yuval Noah Harari,,,,3,4,2015,2011,,2020/01/05,read
6,Sapiens: A Graphic History,Yuval Noah Harari,,,,1,4,2020,2020,,2020/01/06,read
7,The Snowman,Jo Nesbø,,,"=""9780804429573""\",4,4,2010,2007,,2020/01/07,read
8,Selected Poems,Emily Dickinson,,,,0,4,1990,1890,,2020/01/08,to-read
"""
    own = read(GOODREADS + rows, load(tmp_path / "shelf.csv"))
    assert list(own.ratings.items()) == [("d", 2), ("a", 5), ("c", 4), ("e", 3), ("f", 4)]
    assert (own.site, own.unrated, len(own.unknown)) == ("Goodreads", 1, 2)


@pytest.mark.parametrize(
    ("text", "ratings"),
    [
        ("movieId,rating\n007,4\n7,\n07,3\n", {"007": 4}),
        ("Title;Stars\ndr no;4,5\n", {"007": 4.5}),
        ("title,liked\nDr. No,yes\nTwin,no\n", {"007": 5}),
        ("id,thumb\n7,up\n8,n/a\n9,Down\n", {"7": 5, "9": 1}),
        ("title,rating\nDr.\xa0 No,2\nC++,3\nC#,4\n", {"007": 2, "d": 3}),
        ("id,rating,date\n8,1,2024-05-01\n9,2,2023-05-01\n", {"9": 2, "8": 1}),
        ("id,title,rating\n8,Dr. No,3\n", {"007": 3}),
        ("id,title,rating\n9,Twin,3\n", {"9": 3}),
        ("item,rating\nDr. No,3\n7,2\n", {"007": 3, "7": 2}),
        ("item,rating\n7,2\n8,3\n", {"7": 2, "8": 3}),
        ("id,rating\n", {}),
    ],
)
def test_a_table_of_ones_own_names_items_by_id_or_title(plain, text, ratings):
    assert list(read(text, plain).ratings.items()) == list(ratings.items())


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id,rating\n7,45\n", "row 2, column 'rating': 45 is off the scale"),
        ("user,id,rating\na,7,4\nb,8,4\n", "several people"),
        ("title\nDr. No\n", "no column 'rating'"),
        ("colour,rating\nred,4\n", "no column 'id' or 'title'"),
        ("Date,Name,Year,Letterboxd URI\n,Dr. No,1962,u\n", "not its file of ratings"),
    ],
)
def test_a_file_that_cannot_be_meant_is_refused(plain, text, message):
    with pytest.raises(InputError, match=message):
        read(text, plain)


def test_of_an_item_listed_twice_the_better_known_copy_is_rated(tmp_path):
    (tmp_path / "items.csv").write_text(
        "id,title,date,genres\n1,Amy (1997),1997-01-01,Drama\n2,Amy (1997),1997-01-01,Drama\n"
        "3,Wars (2005),2005-01-01,Drama\n4,Wars (2005),2005-01-01,\n5,Fargo (1996),1997-02-14,\n"
    )
    (tmp_path / "ratings.csv").write_text("user,item,rating\na,2,4\na,3,4\n")
    own = read("title,year,rating\nAmy,1997,5\nWars,2005,4\nFargo,1996,3\n", load(tmp_path))
    assert own.ratings == {"2": 5, "5": 3}
    assert [[row.items for row in rows] for rows in (own.close, own.doubtful)] == [
        [["2"]],
        [["3", "4"]],
    ]


def test_a_book_is_not_its_film_nor_another_volume(films, tmp_path):
    assert read(GOODREADS + "1,Alien,Alan Foster,,,,4,4,1979,1979,,,read\n", films).ratings == {}
    (tmp_path / "books.csv").write_text("title,original title,author\nMice (#1),Rats,Ann\nB,,Bo\n")
    own = read(GOODREADS + "1,Rats (#2),Ann,,,,4,4,,,,,read\n", load(tmp_path / "books.csv"))
    assert (own.ratings, len(own.doubtful)) == ({}, 1)


def test_an_undated_item_is_not_given_to_one_of_two_years(plain):
    assert read("title,year,rating\nDr. No,1962,4\n", plain).ratings == {"007": 4}
    own = read("title,year,rating\nDr. No,1962,4\nDr. No,2030,1\n", plain)
    assert (own.ratings, len(own.doubtful)) == ({}, 2)


@pytest.mark.parametrize("column", ["year", "release date"])
@pytest.mark.parametrize("form", ["{}-10-22", "22/10/{}", "({})", "{}.0"])
def test_the_year_of_a_date_tells_a_remake_apart(films, column, form):
    for year, taken in ((2021, 0), (1984, 1)):
        own = read(f"title,{column},rating\nDune,{form.format(year)},5\n", films)
        assert len(own.ratings) == taken


def test_a_diarys_latest_viewing_counts_whenever_it_was_logged(films):
    header = "Date,Name,Year,Letterboxd URI,Rating,Watched Date\n"
    rows = "2020-01-01,Dune,1984,u,5,2019-06-01\n2020-02-01,Dune,1984,u,2,2010-01-01\n"
    assert list(read(header + rows, films).ratings.values()) == [5]


@pytest.mark.parametrize(
    ("author", "taken"),
    [
        ("Ted Hughes", ["b"]),
        ("L. Hughes", ["a"]),
        ("Frieda Hughes", []),
        ("Hughes", []),
        ('"Hughes, Ted"', ["b"]),
        ('"Hughes, Frieda"', []),
    ],
)
def test_authors_who_share_a_surname_are_told_apart(tmp_path, author, taken):
    rows = "a,Selected Poems,Langston Hughes\nb,Selected Poems,Ted Hughes\n"
    (tmp_path / "books.csv").write_text("id,title,author\n" + rows)
    own = read(f"title,author,rating\nSelected Poems,{author},4\n", load(tmp_path / "books.csv"))
    assert list(own.ratings) == taken


@pytest.mark.parametrize(
    ("title", "item"),
    [("twilight (mediator, #6)", "b"), ("Twilight (Mediator #6)", "b"), ("spider-man", "c")],
)
def test_the_whole_title_tells_items_apart_in_any_case(tmp_path, title, item):
    titles = ["Twilight (Twilight, #1)", "Twilight (Mediator, #6)", "Spider-Man", "Spiderman"]
    write_table(tmp_path / "books.csv", ["id", "title"], zip("abcd", titles, strict=True))
    assert read(f'title,rating\n"{title}",4\n', load(tmp_path / "books.csv")).ratings == {item: 4}

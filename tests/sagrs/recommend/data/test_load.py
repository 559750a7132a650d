import shutil

import numpy as np
import pytest

from sagrs import InputError
from sagrs.recommend import Scale, load

ITEMS = """id,title,year,genres,pages,author,in print
007,<script>,1953,Spy|Action,200,Fleming,yes
7,=1+1,,spy,,Fleming,no
b2,"Me, Myself",2003,Action|Lonely,400,Someone,yes
"""
RATINGS = """user,item,rating,date
196,7,2,2020-03-01
196,007,4.5,2020-01-15
0196,b2,5,2021-01-01
"""


@pytest.fixture
def folder(tmp_path):
    def write(**files):
        (tmp_path / "shop").mkdir(exist_ok=True)
        for name, text in files.items():
            data = text if isinstance(text, bytes) else text.encode()
            (tmp_path / "shop" / name.replace("_", ".")).write_bytes(data)
        return tmp_path / "shop"

    return write


def contents(dataset):
    catalogue, users = dataset.catalogue, dataset.ratings.user_ids
    return (
        [catalogue.ids, catalogue.titles, catalogue.attributes.tolist(), str(catalogue.released)],
        {user: list(dataset.ratings_of(user).items()) for user in users},
    )


def test_columns_become_attributes_and_text_stays_as_typed(folder):
    catalogue = load(folder(items_csv=ITEMS)).catalogue
    assert catalogue.ids == ("007", "7", "b2")
    assert catalogue.titles == ("<script>", "=1+1", "Me, Myself")
    assert catalogue.released.astype(str).tolist() == ["1953-01-01", "NaT", "2003-01-01"]
    assert dict(zip(catalogue.attribute_names, catalogue.attributes.T.tolist(), strict=True)) == {
        "release date": [0, 0.5, 1],
        "pages": [0, 0.5, 1],
        "in print": [1, 0, 1],
        "Action": [1, 0, 1],
        "Spy": [1, 1, 0],
        "author: Fleming": [1, 1, 0],
    }


def test_ids_have_one_form_and_ratings_stand_oldest_first(folder):
    dataset = load(folder(items_csv=ITEMS, ratings_csv=RATINGS))
    assert list(dataset.ratings_of(196).items()) == [("007", 4.5), ("7", 2)]
    assert dataset.ratings_of("196") == dataset.ratings_of(196) != dataset.ratings_of("0196")
    with pytest.raises(InputError, match="no user with the id '19'"):
        dataset.ratings_of(19)


def test_the_later_of_two_ratings_counts_and_an_empty_one_does_not(folder):
    more = "196,7,1,2019-01-01\n196,007,3,2022-01-01\n196,b2,,2022-01-01\n"
    dataset = load(folder(items_csv=ITEMS, ratings_csv=RATINGS + more))
    assert list(dataset.ratings_of(196).items()) == [("7", 2), ("007", 3)]


def test_files_from_a_spreadsheet_read_as_clean_ones(folder):
    clean = contents(load(folder(items_csv=ITEMS, ratings_csv=RATINGS)))
    ratings = "\ufeffOur readers\r\n\r\nUser ID;Item;STARS;Date\r\n196;7;2;01.03.2020\r\n;;;\r\n"
    ratings += "196; 007 ;4,5;15.01.2020\r\n0196;b2;5;01.01.2021\r\n"
    items = "Stock list\n" + ITEMS.replace("id,title,year", "ID,Title,Year").replace("yes", "TRUE")
    items = (
        items.replace(",200,", ",200 pp,")
        .replace(",400,", ",400 pp,")
        .replace("e, M", "e,\xa0\x1bM")
    )
    assert contents(load(folder(items_csv=items, ratings_csv=ratings))) == clean


@pytest.mark.parametrize("base", ["shop", "."])
def test_a_zip_reads_as_its_folder(folder, tmp_path, base):
    shop = folder(items_csv=ITEMS, ratings_csv=RATINGS)
    archive = shutil.make_archive(tmp_path / "shop", "zip", shop if base == "." else tmp_path, base)
    assert (load(archive).name, contents(load(archive))) == ("shop", contents(load(shop)))


def test_two_files_by_any_names_and_ratings_alone(folder):
    shop = folder(books_csv=ITEMS, opinions_csv=RATINGS)
    assert len(load(shop / "books.csv", ratings=shop / "opinions.csv").ratings) == 3
    alone = load(shop / "opinions.csv")
    assert alone.catalogue.titles == ("7", "007", "b2") and alone.ratings_of("0196") == {"b2": 5}


def test_ratings_may_name_items_by_title(folder):
    shop = folder(items_csv=ITEMS, ratings_csv="person,title,stars\nAl,=1+1,4\nAl,<script>,2\n")
    assert load(shop).ratings_of("Al") == {"7": 4, "007": 2}


def test_a_title_matches_itself_however_it_is_spaced(folder):
    shop = folder(
        items_csv="id,title\n1,Big  Sur\n2,B\n", ratings_csv="user,title,stars\nAl,Big  Sur,4\n"
    )
    assert load(shop).ratings_of("Al") == {"1": 4}


@pytest.mark.parametrize(("scale", "ends"), [(None, [1, 0]), ((1, 5), [5, 1])])
def test_thumbs_are_the_ends_of_the_scale(folder, scale, ends):
    shop = folder(items_csv=ITEMS, ratings_csv="user,item,thumb\nAl,7,up\nAl,b2,down\n")
    assert list(load(shop, scale=scale).ratings_of("Al").values()) == ends


def test_movielens_100k(folder):
    drama = "|0" * 8 + "|1" + "|0" * 10
    films = f'1|Misérables, Les (1995)|4-Feb-1971||http://a{drama}\n2|"unknown||||1{"|0" * 18}\n'
    dataset = load(folder(u_item=films.encode("latin-1"), u_data="9\t2\t3\t881250949\n"))
    assert dataset.catalogue.titles == ("Misérables, Les (1995)", '"unknown')
    assert dataset.catalogue.released.astype(str).tolist() == ["1971-02-04", "NaT"]
    assert (dataset.catalogue.tags(1), dataset.ratings_of(9)) == (["Drama"], {"2": 3})


@pytest.mark.parametrize(("encoding", "more"), [("latin-1", {}), ("utf-8", {"tags_dat": ""})])
def test_movielens_1m_and_10m(folder, encoding, more):
    films = "1::Léon: The Professional (1994)::Crime|Drama\n5::Heat (1995)::Crime\n".encode(
        encoding
    )
    ratings = "1::5::4::978300760\n1::1::5::978300760\n"
    dataset = load(folder(movies_dat=films, ratings_dat=ratings, **more))
    assert dataset.catalogue.title(1) == "Léon: The Professional (1994)"
    assert list(dataset.ratings_of(1).items()) == [("1", 5), ("5", 4)]


def test_the_real_editions(real_data):
    dataset = real_data("SAGRS_ML_100K")
    assert (dataset.catalogue.attributes.shape, len(dataset.ratings)) == ((1682, 20), 100_000)
    assert len(dataset.ratings_of(276)) == 518
    small = real_data("SAGRS_ML_LATEST_SMALL")
    assert (len(small.catalogue), small.ratings.scale) == (9742, Scale(0.5, 5, 0.5))
    assert np.isnat(small.catalogue.released).sum() == 12  # "(2006–2007)" counts as a year
    assert sum(not small.catalogue.attributes[row, 1:].any() for row in range(9742)) == 34


@pytest.mark.parametrize(
    ("ratings", "scale", "liked"),
    [
        ([3, 4], Scale(1, 5, 1), 4),
        ([1, 1], Scale(0, 1, 1), 1),
        ([-1, 1], Scale(-1, 1, 2), 1),
        ([2.5, 5], Scale(0.5, 5, 0.5), 4),
        ([3, 9], Scale(1, 10, 1), 8),
        ([1, 2, 3] * 50, Scale(1, 3, 1), 3),
        ([-9.95, 0.01, 0.02, 10.05], Scale(-9.95, 10.05, 0.2), 5.05),
    ],
)
def test_the_ratings_show_their_scale(ratings, scale, liked):
    assert Scale.of(np.array(ratings, float)) == scale
    assert scale.liked == pytest.approx(liked)


def test_a_stated_scale_stands(folder):
    assert load("example", scale=(0, 10)).ratings.scale == Scale(0, 10, 1)
    shop = folder(items_csv=ITEMS, ratings_csv=RATINGS)
    assert load(shop, scale=(0, 10)).ratings.scale == Scale(0, 10, 0.5)
    with pytest.raises(InputError, match=r"row 4, column 'rating': 5 is off the scale 1 to 4\.5"):
        load(shop, scale=(1, 4.5))
    for scale in [(5, 1), 5, (1, 5, 1)]:
        with pytest.raises(InputError, match="from a low to a higher number"):
            load(shop, scale=scale)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"ratings_csv": RATINGS + "1,8,3,\n"}, "row 5, column 'item'.* no item with the id '8'"),
        ({"ratings_csv": RATINGS + "1,7,good,\n"}, "row 5, column 'rating': 'good'"),
        ({"ratings_csv": RATINGS + ",7,3,\n"}, "row 5, column 'user'"),
        ({"ratings_csv": RATINGS + "1,7,3,\n2,7,45,\n"}, "row 6.* 45 lies far"),
        ({"ratings_csv": "user,item,when\n1,7,3\n"}, "no column 'rating'"),
        ({"items_csv": ITEMS + "7,Again\n"}, "row 5, column 'id': '7' is in row 3 too"),
        ({"items_csv": ITEMS + ",Nameless\n"}, "row 5, column 'id'"),
        ({"items_csv": ITEMS + "c,,,,1\nd,,,,2\ne,,,,3OO\n"}, "row 7, column 'pages': '3OO'"),
        ({"items_csv": ITEMS + "Total,,,,600\n"}, "row 5.* totals"),
        ({"items_csv": "id,title\n"}, "two items or more"),
        ({"items_csv": "colour,size\nred,1\n"}, "no column 'id' or 'title'"),
        ({"movies_csv": b""}, "should hold items.csv and ratings.csv"),
    ],
)
def test_a_faulty_table_is_refused_with_its_row_and_column(folder, files, message):
    with pytest.raises(InputError, match=message):
        load(folder(**{"items_csv": ITEMS, "ratings_csv": RATINGS} | files))


def test_what_is_not_data_is_named(tmp_path):
    (tmp_path / "cut.zip").write_bytes(b"PK")
    for source, message in [
        ("ml-100", "ml-100k"),
        (tmp_path, "no table"),
        (tmp_path / "cut.zip", "unpack"),
    ]:
        with pytest.raises(InputError, match=message):
            load(source)


def test_a_table_with_a_usual_name_is_called_after_its_folder(folder):
    shop = folder(items_csv=ITEMS, ratings_csv=RATINGS, books_csv=ITEMS)
    names = [load(shop / f"{file}.csv").name for file in ("items", "ratings", "books")]
    assert names == ["shop", "shop", "books"]


def test_ratings_go_by_time_then_item_and_the_undated_come_last(folder):
    rng = np.random.default_rng(0)
    rows = list(zip(*(rng.integers(1, top, 200).tolist() for top in (4, 31, 6, 7)), strict=True))
    items = "id\n" + "\n".join(map(str, range(1, 31)))
    lines = [f"{u},{i},{stars},{2000 + year if year < 6 else ''}" for u, i, stars, year in rows]
    dataset = load(
        folder(items_csv=items, ratings_csv="user,item,rating,date\n" + "\n".join(lines))
    )
    expected = {user: {} for user in (1, 2, 3)}
    for user, item, stars, _ in sorted(rows, key=lambda row: (row[3], row[1])):
        expected[user].pop(str(item), None)
        expected[user][str(item)] = stars
    for user, theirs in expected.items():
        assert list(dataset.ratings_of(user).items()) == list(theirs.items())


def test_ratings_alone_name_their_own_column_in_an_error(folder):
    with pytest.raises(InputError, match="row 5, column 'item'"):
        load(folder(ratings_csv=RATINGS + "1,,3,\n"))


@pytest.mark.parametrize(("ends", "liked"), [((0.5, 5), 4), ((0.5, 10), 8), ((1, 10), 8)])
def test_a_stated_scale_without_ratings_has_steps_that_reach_its_top(ends, liked):
    scale = load("example", scale=ends).ratings.scale
    assert np.diff(scale.levels) == pytest.approx(scale.step) and scale.liked == liked

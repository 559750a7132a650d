"""Each claim of a reason is checked against the ratings that it is about."""

import re

import numpy as np
import pytest

from sagrs.recommend import Recommender
from sagrs.recommend.taste_profile import tastes_of


@pytest.fixture(scope="module")
def films():
    return Recommender.from_path("example")


@pytest.mark.parametrize("seed", range(5))
def test_every_claim_is_true_of_the_persons_ratings(films, seed):
    rng, catalogue = np.random.default_rng(seed), films.catalogue
    ratings = {item: rng.integers(1, 6) for item in rng.choice(catalogue.ids, 25, replace=False)}
    session = films.session(seed, ratings)
    listed, checked = session.recommend(200), 0
    for item, line in zip(listed, session.explain_all(listed), strict=True):
        for title, verb in re.findall(r"goes with (.+?), which you (\w+)", line):
            rating = ratings[catalogue.ids[catalogue.titles.index(title)]]
            assert rating > 3 if verb == "liked" else rating < 3
        tally = r"ou gave (\d+) (?:(\S+) films|films of the (\d+)s) (\S+) on"
        for count, tag, decade, mean in re.findall(tally, line):
            kind = catalogue.select(
                tag or (), (int(decade), int(decade) + 9) if decade else (0, 9999)
            )
            given = [ratings[other] for other in kind if other in ratings]
            assert item in kind and (len(given), f"{np.mean(given):.1f}") == (int(count), mean)
            checked += 1
    assert checked > 10


def test_nothing_is_claimed_of_a_genre_that_they_never_rated(films):
    catalogue = films.catalogue
    ratings = dict.fromkeys(catalogue.select(["Romance", "Comedy"])[:5], 5)
    session, met = films.session(1, ratings), {t for item in ratings for t in catalogue.tags(item)}
    said = " ".join(session.explain_all(catalogue.ids))
    assert set(re.findall(r"\d (\S+) films", said)) <= met
    tastes = tastes_of(session)
    assert {"Romance", "Comedy"} <= {taste.name for taste in tastes} <= met
    assert all(taste.effect > 0 for taste in tastes)


def test_the_reasons_of_a_list_differ(films):
    session = films.session(1, dict.fromkeys(films.catalogue.select("Sci-Fi")[:6], 5))
    reasons = session.explain_all(session.recommend(8))
    assert len({reason.split(";")[0] for reason in reasons}) >= 6


def test_an_author_is_a_reason(tmp_path):
    (tmp_path / "a.csv").write_text(
        "title,author\nEmma,Jane Austen\nSanditon,Jane Austen\nKim,R K\n"
    )
    session = Recommender.from_path(tmp_path / "a.csv").session(1, {"Emma": 5})
    assert session.explain("Sanditon").startswith("You liked Emma, also by Jane Austen")


def test_an_author_is_one_person_however_the_name_is_ordered(tmp_path):
    (tmp_path / "a.csv").write_text(
        'title,author\nEmma,"Austen, Jane"\nSanditon,Jane Austen\nFoxes,"Smiley, Jane"\n'
        'Wizard,"Le Guin, Ursula K."\nTombs,"Le Guin, Ursula K."\nLibra,"Le Guin, Tom"\n'
    )
    session = Recommender.from_path(tmp_path / "a.csv").session(1, {"Emma": 5, "Wizard": 5})
    liked = {taste.name for taste in tastes_of(session)}
    assert liked == {"author: Austen, Jane", "author: Le Guin, Ursula K."}
    assert session.explain("Sanditon").startswith("You liked Emma, also by Jane Austen")
    assert session.explain("Tombs").startswith("You liked Wizard, also by Le Guin, Ursula K.")
    assert "also by" not in session.explain("Foxes") + session.explain("Libra")


@pytest.mark.parametrize(("stars", "verb"), [(5, "liked"), (1, "disliked")])
def test_one_rating_is_the_reason_for_what_it_moves_and_for_nothing_else(films, stars, verb):
    (toys,), (aladdin,), (psycho,) = (
        films.search(t, 1) for t in ("toy story", "aladdin", "psycho")
    )
    session = films.session(1, {toys: stars})
    reason = f"It shares Animation and Family with Toy Story (1995), which you {verb}."
    assert (session.explain(aladdin), session.explain(psycho)) == (reason, "")


@pytest.mark.parametrize("seed", range(5))
def test_tags_are_a_reason_only_if_both_items_have_them(films, seed):
    rng, catalogue = np.random.default_rng(seed), films.catalogue
    ratings = dict(zip(rng.choice(catalogue.ids, 3, replace=False), (5, 4, 1), strict=True))
    lines, checked = films.session(seed, ratings).explain_all(catalogue.ids), 0
    for item, line in zip(catalogue.ids, lines, strict=True):
        for tags, title, verb in re.findall(r"shares (.+?) with (.+), which you (\w+)", line):
            rated = catalogue.ids[catalogue.titles.index(title)]
            assert set(tags.split(" and ")) <= {*catalogue.tags(item)} & {*catalogue.tags(rated)}
            assert (ratings[rated] > 3) == (verb == "liked")
            checked += 1
    assert checked > 5


def test_reasons_in_thumbs_count_the_ratings_above_three(two_camps):
    ratings = {"1": 5, "9": 5, "17": 5, "25": 3, "2": 1}
    session = Recommender(two_camps).session(1, ratings)
    listed = session.recommend(120)
    lines = dict(zip(listed, session.explain_all(listed, thumbs=True), strict=True))
    assert not re.search(r"gave|average|\d\.\d", " ".join(lines.values()))
    assert any("liked 3 of 4 Comedy items" in line for line in lines.values())
    theirs = two_camps.ratings.values[two_camps.ratings.items == 33]
    assert f"{np.mean(theirs > 3):.0%} of {len(theirs)} people liked it" in lines["33"]

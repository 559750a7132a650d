import logging
from dataclasses import replace

import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.neighbors import KNeighborsRegressor

from sagrs import InputError
from sagrs.recommend import Recommender, load


@pytest.fixture(scope="module")
def camps(two_camps):
    return Recommender(two_camps)


@pytest.fixture(scope="module")
def films():
    return Recommender.from_path("example")


def only(recommender, genre, but):
    tags = recommender.catalogue.tags
    return [i for i in recommender.catalogue.ids if genre in tags(i) and but not in tags(i)]


def share(recommender, items, genre):
    return np.mean([genre in recommender.catalogue.tags(item) for item in items])


@pytest.mark.parametrize("camp", [0, 1])
def test_three_ratings_give_a_newcomer_a_personal_list(camps, camp):
    session = camps.session(seed=1, ratings={camp: 5, camp + 2: 4, 1 - camp: 1})
    assert {int(item) % 2 for item in session.recommend(10) + session.suggest(5)} == {camp}
    liked, disliked = session.predict([50 + camp, 51 - camp])
    assert liked > 4 and disliked < 2


def test_skips_steer_what_is_asked_and_leave_predictions_alone(camps):
    session = camps.session(seed=1)
    before, best = session.predict(camps.catalogue.ids), session.recommend(1)
    for item in {*best, *map(str, range(int(best[0]) % 2, 30, 2))}:
        session.skip(item)
    assert all((int(item) - int(best[0])) % 2 for item in session.suggest(3))
    assert session.predict(camps.catalogue.ids).tolist() == before.tolist()
    assert session.recommend(1) == best


def test_no_item_is_suggested_twice_whether_answered_or_not(camps):
    session, offered = camps.session(seed=1, ratings={"7": 5}), ["7"]
    while batch := session.suggest(7):
        offered += batch
        session.rate(batch[0], 3)
        session.skip(batch[-1])
    assert sorted(offered) == sorted(camps.catalogue.ids)


def test_what_to_watch_goes_by_predicted_rating_and_leaves_out_the_rated(camps):
    session = camps.session(seed=1, ratings={"0": 5, "1": 2, "2": None})
    listed = session.recommend(1000)
    assert set(camps.catalogue.ids) - set(listed) == {"0", "1"}
    assert (np.diff(session.predict(listed)) <= 0).all()
    assert session.recommend(5, among=["0", "3", "4"]) == ["4", "3"]


def test_among_goes_by_predicted_rating(camps):
    session, among = camps.session(seed=1, ratings={"0": 5}), [str(item) for item in range(1, 30)]
    assert session.suggest(1, among=among) == [among[session.predict(among).argmax()]]
    assert session.suggest(3, among=["0", "40", "40"]) == ["40"]
    assert session.suggest(1, among=[]) == []


def test_a_batch_is_varied_where_the_best_rated_are_all_alike(tmp_path):
    rows = [f"{genre}{i},{genre}\n" for genre in "abc" for i in range(9)]
    (tmp_path / "items.csv").write_text("id,genre\n" + "".join(rows))
    session = Recommender.from_path(tmp_path).session(1, {"a0": 5, "b0": 4.5, "c0": 1})
    assert [item[0] for item in session.recommend(2)] == ["a", "a"]
    assert [item[0] for item in session.suggest(2)] == ["a", "b"]


def test_ties_break_by_the_seed(tmp_path):
    (tmp_path / "items.csv").write_text("id,genre\n" + "".join(f"{i},same\n" for i in range(50)))
    twins = Recommender.from_path(tmp_path)

    def lists(seed):
        session = twins.session(seed=seed, ratings={"3": 5, "4": 1})
        assert np.isfinite(session.predict(["0"])).all()
        return session.suggest(3), session.recommend(3)

    assert lists(1) == lists(1)
    for firsts in zip(*map(lists, range(20)), strict=True):
        assert len({items[0] for items in firsts}) > 10


def test_it_follows_a_change_of_taste(films):
    horror, romance = only(films, "Horror", "Romance"), only(films, "Romance", "Horror")
    session = films.session(seed=1)
    for scary, sweet in zip(horror[:6], romance, strict=False):
        session.rate(scary, 5), session.rate(sweet, 1)
    assert share(films, session.recommend(5), "Horror") >= 0.8
    for scary, sweet in zip(horror[6:10], romance[6:], strict=False):
        session.rate(scary, 1), session.rate(sweet, 5)
    assert share(films, session.recommend(5), "Romance") >= 0.8


def test_favourites_first_and_pet_hates_last_is_no_change_of_taste(films):
    ratings = dict.fromkeys(only(films, "Horror", "Romance")[:8], 5)
    ratings |= dict.fromkeys(only(films, "Romance", "Horror")[:12], 1)
    profile = list(films.session(ratings=ratings).profile())
    assert (profile[0], profile[-1]) == ("Horror", "Romance")


def test_thumbs_are_the_ends_of_the_scale(camps):
    assert camps.session(ratings={"0": True, "1": False, "2": 1}).ratings == {
        "0": 5,
        "1": 1,
        "2": 1,
    }


def test_data_of_thumbs(two_camps, tmp_path):
    rows = [
        f"{user},{item},{'up' if rating > 3 else 'down'}\n"
        for user in range(60)
        for item, rating in two_camps.ratings_of(user).items()
    ]
    (tmp_path / "votes.csv").write_text("user,item,thumb\n" + "".join(rows))
    session = Recommender.from_path(tmp_path / "votes.csv").session(ratings={"1": True, "2": False})
    liked, disliked = session.predict(["11", "12"])
    assert 0 <= disliked < 0.3 and 0.7 < liked <= 1
    assert "people liked it" in session.explain("11")


def test_undo_takes_back_one_answer_at_a_time(camps):
    session = camps.session(seed=1)
    fresh = session.predict(["9"])
    first, second = session.suggest(2)
    session.rate(second, 5), session.rate(second, 1), session.skip(first)
    assert (session.undo(), session.answers, session.offered) == (first, {second: 1}, [first])
    assert (session.undo(), session.answers) == (second, {second: 5})
    assert (session.undo(), session.answers, session.offered) == (second, {}, [second, first])
    assert session.undo() is None
    assert session.predict(["9"]) == fresh
    assert not {first, second} & set(session.suggest(200))


def test_undoing_a_change_restores_the_age_of_the_earlier_rating(camps):
    ratings = {"0": 5, "1": 1, "2": None, "3": 2}
    session, untouched = camps.session(1, ratings), camps.session(1, ratings)
    session.rate("0", 1), session.undo()
    assert list(session.answers.items()) == list(ratings.items())
    assert session.predict(["9"]) == untouched.predict(["9"])
    assert [session.undo() for _ in range(5)] == ["3", "2", "1", "0", None]


def test_items_on_offer_stay_so_through_a_correction(camps):
    session = camps.session(seed=1, ratings={"0": 5, "1": 1})
    offered = session.suggest(30)
    session.rate("0", 1), session.forget("1"), session.forget(offered.pop())
    assert session.offered == offered
    assert sorted(["0", *offered, *session.suggest(200)]) == sorted(camps.catalogue.ids)


def test_once_every_answer_is_forgotten_none_steers_the_suggestions(camps):
    (first,) = camps.session(seed=1).suggest()
    other_camp = str(1 - int(first) % 2)
    session = camps.session(seed=1, ratings={other_camp: 5, first: None})
    for item in (*session.suggest(), other_camp, first):
        session.forget(item)
    assert session.suggest() == [first]


def test_a_forgotten_item_may_be_suggested_again(camps):
    session = camps.session(seed=1, ratings={"5": 5, "6": None})
    session.forget("5")
    assert (session.ratings, session.skipped) == ({}, ["6"])
    assert session.suggest(2, among=["5", "6"]) == ["5"]


def test_answers_restore_a_session(camps):
    session = camps.session(seed=1, ratings={"0": 5, "1": None, "3": 2})
    session.rate("0", 4)
    again = camps.session(seed=1, ratings=session.answers)
    assert (again.recommend(), again.suggest(3)) == (session.recommend(), session.suggest(3))


def test_reasons_are_true_to_the_ratings(films, camps, two_camps):
    (alien,), (thing,), (poppins,) = (films.search(t, 1) for t in ("alien", "the thing", "poppins"))
    session = films.session(ratings={alien: 5, films.search("sound of music")[0]: 1})
    assert "Alien (1979), which you liked" in session.explain(thing)
    assert "The Sound of Music (1965), which you disliked" in session.explain(poppins)
    assert films.session().explain(thing).startswith("Nothing that you have rated")
    given = two_camps.ratings.values[two_camps.ratings.items == 8]
    assert (
        camps.session().explain("8")
        == f"{len(given)} people gave it {given.mean():.1f} on average."
    )


@pytest.mark.parametrize("surrogate", ["rbf", "polynomial", "gp", Ridge()])
def test_any_surrogate_learns_a_bare_catalogue_from_attributes(surrogate):
    recommender = Recommender.from_path("example", surrogate)
    session = recommender.session(seed=1)
    for item in recommender.catalogue.ids[::4]:
        session.rate(item, 5 if "Comedy" in recommender.catalogue.tags(item) else 2)
    assert share(recommender, session.recommend(10) + session.suggest(3), "Comedy") >= 0.8


def test_the_surrogate_given_is_the_one_that_predicts(caplog):
    recommender = Recommender.from_path("example", KNeighborsRegressor(3))
    session = recommender.session(ratings={"1": 5, "2": 1})
    with caplog.at_level(logging.WARNING):
        assert len(set(session.predict(["4", "5"]))) == 2
    assert "KNeighborsRegressor failed on 2 ratings" in caplog.text
    session.rate("3", 3)
    assert session.predict(["4", "5"]) == pytest.approx([3, 3])


@pytest.mark.parametrize("count", [1, 2, 5, 60])
def test_a_handful_of_other_ratings_does_no_harm(two_camps, count):
    few = Recommender(replace(two_camps, ratings=two_camps.ratings.where(slice(count))))
    ratings = dict.fromkeys(only(few, "Horror", "")[:4], 5) | {"0": 1, "4": 2}
    assert share(few, few.session(seed=1, ratings=ratings).recommend(5), "Horror") == 1


def test_titles_alone_are_a_catalogue(tmp_path):
    (tmp_path / "list.csv").write_text("title\nUp\nJaws\nHeat\n")
    session = Recommender(load(tmp_path / "list.csv")).session(ratings={"Up": 5})
    assert sorted(session.suggest(5)) == sorted(session.recommend()) == ["Heat", "Jaws"]
    assert session.profile() == {} and session.explain("Jaws")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda session: session.rate("007", 4), "no item with the id '007'"),
        (lambda session: session.suggest(1, among=["1", "x"]), "no item with the id 'x'"),
        (lambda session: session.rate("7", 6), "from 1 to 5"),
        (lambda session: session.rate("7", float("nan")), "from 1 to 5"),
        (lambda session: session.rate("7", "good"), "not 'good'"),
        (lambda session: session.recommend(-1), "1 or more"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(camps, mistake, message):
    session = camps.session(ratings={"7": 4})
    with pytest.raises(InputError, match=message):
        mistake(session)
    assert (session.answers, session.undo(), session.undo()) == ({"7": 4}, "7", None)


def test_search_forgives_case_accents_and_order(films):
    def found(text):
        return [films.catalogue.title(item) for item in films.search(text)]

    assert found("AMELIE") == ["Amélie (2001)"]
    assert found("godfather, the") == ["The Godfather (1972)"]
    assert found("schindlers") == ["Schindler's List (1993)"]
    assert found("alien") == ["Alien (1979)", "Aliens (1986)"]
    assert found("") == found(".*") == []
    with pytest.raises(InputError, match="1 or more"):
        films.search("alien", limit=-1)

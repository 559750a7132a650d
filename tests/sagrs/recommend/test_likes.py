"""Data that holds only likes."""

from dataclasses import replace

import numpy as np
import pytest

from sagrs import InputError
from sagrs.recommend import Recommender, load
from sagrs.recommend.prior import cache
from sagrs.recommend.replay.baselines import Ease
from sagrs.tables import write_table


def write_likes(path, dataset, **more):
    rows = [
        (user, item, *more.values())
        for user in dataset.ratings.user_ids
        for item, rating in dataset.ratings_of(user).items()
        if rating >= 4
    ]
    write_table(path, ["user", "item", *more], rows)
    return path


@pytest.mark.parametrize("more", [{}, {"rating": 1}, {"rating": 5}, {"plays": 3}, {"liked": "yes"}])
def test_two_likes_give_a_personal_list(two_camps, tmp_path, more):
    recommender = Recommender.from_path(write_likes(tmp_path / "log.csv", two_camps, **more))
    for camp in (0, 1):
        session = recommender.session(1, {camp: True, camp + 2: True})
        listed = session.recommend(20)
        assert {int(item) % 2 for item in listed + session.suggest(5)} == {camp}
        assert (np.diff(session.predict(listed)) <= 0).all()
        assert "which you liked" in session.explain(listed[0])


def test_a_dislike_counts_against_and_a_newcomer_gets_the_most_liked(two_camps, tmp_path):
    recommender = Recommender.from_path(write_likes(tmp_path / "log.csv", two_camps))
    assert {int(item) % 2 for item in recommender.session(1, {0: False}).recommend(5)} == {1}
    counts, (first,) = recommender.dataset.counts, recommender.session(1).recommend(1)
    assert counts[recommender.catalogue.row(first)] == counts.max()


def test_a_few_purchases_and_a_list_of_ones_own(tmp_path):
    (tmp_path / "items.csv").write_text("title\nTea\nPot\nNail\nSaw\n")
    (tmp_path / "purchases.csv").write_text(
        "customer,product\na,Tea\na,Pot\nb,Nail\nb,Saw\nc,Saw\n"
    )
    recommender = Recommender.from_path(tmp_path)
    (tmp_path / "mine.txt").write_text("title\ntea\n")
    own = recommender.read_ratings(tmp_path / "mine.txt")
    assert recommender.session(1, own.ratings).recommend(1) == ["Pot"]


def test_ratings_under_another_name_do_not_pass_for_likes(two_camps, tmp_path):
    with pytest.raises(InputError, match="If 'grade' holds ratings"):
        load(write_likes(tmp_path / "log.csv", two_camps, grade=4))


def test_what_is_learned_from_likes_comes_back_from_the_cache(two_camps, tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_MIN_RATINGS", 1)
    dataset = load(write_likes(tmp_path / "log.csv", two_camps))
    first = Recommender(dataset).session(1, {0: True}).recommend()
    monkeypatch.delattr(cache, "learn_prior")
    assert Recommender(dataset).session(1, {0: True}).recommend() == first


def test_as_good_as_ease_on_the_likes_of_movielens(real_data):
    dataset = real_data("SAGRS_ML_100K")
    likes = dataset.ratings.where(dataset.ratings.values >= 4)
    others = replace(dataset, ratings=likes.where(likes.users % 5 != 0))
    ours, ease, hits = Recommender(others), Ease(others, 500), np.zeros(2)
    for user in likes.user_ids[::5]:
        liked = list(replace(dataset, ratings=likes).ratings_of(user))
        known, theirs = dict.fromkeys(liked[::2], 5), ease.session(1)
        for item in known:
            theirs.rate(item, 5)
        lists = ours.session(1, known).recommend(10), theirs.suggest(10)
        hits += [len(set(listed) & set(liked)) for listed in lists]
    assert hits[0] >= hits[1]

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner
from sklearn.linear_model import Ridge

from sagrs.cli.main import main
from sagrs.recommend import Scale, load
from sagrs.recommend.replay import protocols, replay
from sagrs.recommend.replay.baselines import Ease, MostLiked

EXAMPLES = Path(__file__).parents[4] / "examples"


@pytest.fixture
def chart(tmp_path):
    """Hits order the items a, b, c, d. Their means are 4, 4.5, 3 and 1."""
    rows = "1,a,4 2,a,4 3,a,4 1,b,5 2,b,4 1,c,4 2,c,2 1,d,1"
    (tmp_path / "ratings.csv").write_text("user,item,rating\n" + rows.replace(" ", "\n"))
    return MostLiked(load(tmp_path)).session(seed=0)


def test_discovery_counts_hits_even_past_the_end_of_the_catalogue(chart):
    hits = protocols.discovery(chart, {"d": 5, "b": 4, "c": 3}, Scale(), length=3)
    assert hits.tolist() == [0, 1, 1, 2, 2, 2]


def test_ranking_picks_among_what_was_rated(chart):
    assert protocols.ranking(chart, {"d": 5, "c": 2, "a": 1}, Scale(), length=2) == 1.5


def test_cold_start_scores_the_last_ratings(chart):
    errors = protocols.cold_start(chart, {"a": 1, "b": 4, "d": 3}, Scale(), length=2)
    assert errors.tolist() == [(0.5 + 2) / 2, (1 + 2) / 2]


def test_ease_is_a_ridge_regression_on_the_other_items(two_camps):
    ease, ratings = Ease(two_camps, 50), two_camps.ratings
    hits = ratings.matrix(1.0 * (ratings.values >= 4), 120).toarray()[:, ease.rows]
    ridge = Ridge(50, fit_intercept=False).fit(hits[:, 1:], hits[:, 0])
    assert ease.weights[:, 0] == pytest.approx([0, *ridge.coef_])


def test_the_recommender_finds_the_camps_that_a_chart_cannot(two_camps):
    methods = replay(two_camps, length=6).methods
    ours, chart = methods["sagrs"], methods["most liked"]
    assert ours.hits[12] > 1.2 * chart.hits[12]
    assert ours.ranking > chart.ranking + 0.3
    assert ours.cold_start_mae < 0.6 * chart.cold_start_mae


def test_nobody_is_learned_from_before_they_are_replayed(two_camps):
    noise = np.random.default_rng(0).integers(1, 6, len(two_camps.ratings)).astype(float)
    sparse = replace(two_camps.ratings, values=noise).where(two_camps.ratings.users < 15)
    sparse = replace(sparse, user_ids=sparse.user_ids[:15])
    # With a few ratings an item, a person's own would give their random stars away.
    methods = replay(replace(two_camps, ratings=sparse), length=6).methods
    assert methods["most liked"].ranking < 3.4 and methods["sagrs"].ranking < 3.4


def test_it_beats_the_baselines_on_movielens(real_data):
    methods = replay(real_data("SAGRS_ML_100K"), people=100).methods
    assert methods["sagrs"].hits[40] > methods["EASE"].hits[40] > methods["most liked"].hits[40]
    assert methods["sagrs"].ranking > methods["most liked"].ranking


def test_the_command(two_camps_folder):
    arguments = ["replay", str(two_camps_folder), "--people", "3", "--split", "2"]
    shown = CliRunner().invoke(main, [*arguments, "--surrogate", "rbf"]).stdout
    assert "Hits in 40" in shown and "EASE" in shown and "lower --length" in shown
    result = json.loads(CliRunner().invoke(main, [*arguments, "--json"]).stdout)
    assert result["people"] == {"discovery": 3, "ranking": 0, "cold start": 3}
    assert f"{result['methods']['sagrs']['hits']['40']:.2f}" in shown


def test_the_command_needs_ratings():
    result = CliRunner().invoke(main, ["replay", "example"])
    assert result.exit_code == 1 and "needs ratings by 5 people" in result.stderr


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("benchmarks/large_catalogue.py --items 1200 --ratings 3000 --people 50", "peak memory"),
        ("benchmarks/titles.py --titles 500 --rows 30", "Imported 20 ratings"),
    ],
)
def test_the_example_scripts(script, expected):
    name, *arguments = script.split()
    command = [sys.executable, EXAMPLES / name, *arguments]
    assert expected in subprocess.run(command, capture_output=True, text=True, check=True).stdout

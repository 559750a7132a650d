import os
from dataclasses import astuple

import numpy as np
import pytest
from deap import base
from scipy.optimize import linprog
from scipy.stats import pearsonr
from sklearn.linear_model import Ridge

from sagrs import InputError
from sagrs.recommend import Ratings, Scale, load
from sagrs.recommend.preferences import Settings, fit_preferences
from sagrs.recommend.preferences.fitting import score
from sagrs.recommend.preferences.genetic import mutate_to_random, search
from sagrs.recommend.preferences.splits import most_similar
from sagrs.tables import write_table

GENRES = ["Loved", "Hated", "Plain", "Rare"]
QUICK = {"population_size": 30, "generations": 5, "seed": 1}


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """Thirty people rate 120 items by their quality. User 0 also loves and hates a genre."""
    folder, rng = tmp_path_factory.mktemp("made"), np.random.default_rng(0)
    flags = np.column_stack([rng.random((120, 3)) < 0.4, np.arange(120) < 2]).astype(int)
    quality = rng.normal(3, 0.5, 120)
    rows = []
    for user in range(30):
        stars = quality + rng.normal(0, 0.3, 120) + (user == 0) * (flags[:, 0] - flags[:, 1])
        rated = rng.permutation(120)[: 60 if user else 120]
        rows += [(user, item, stars[item].round().clip(1, 5)) for item in rated]
    write_table(folder / "items.csv", ["id", *GENRES], np.column_stack([range(120), flags]))
    write_table(folder / "ratings.csv", ["user", "item", "rating"], rows)
    return load(folder)


@pytest.fixture(scope="module")
def ml_100k():
    return load(os.environ.get("SAGRS_ML_100K") or pytest.skip("SAGRS_ML_100K is not set"))


def test_the_default_model_recovers_a_planted_taste(made):
    found = fit_preferences(made, "0", seed=1)
    assert [found.verdicts[genre] for genre in GENRES] == [
        "likes",
        "dislikes",
        "no clear effect",
        "too few ratings to say",
    ]
    errors = {method: scores.mae for method, scores in found.scores["user"].items()}
    assert errors["weights"] < min(errors["general"], errors["constant"])


def test_without_other_people_the_signed_weights_are_ridge_regressions():
    example = load("example")
    catalogue, stars = example.catalogue, np.random.default_rng(1).integers(1, 6, 80)
    found = fit_preferences(
        example, dict(zip(catalogue.ids, stars, strict=False)), held_out=0, seed=1
    )
    ridge = Ridge(alpha=15).fit(catalogue.attributes[:80], stars)
    weights = [found.weights[name] for name in catalogue.attribute_names]
    np.testing.assert_allclose(weights, ridge.coef_, atol=0.005)
    assert found.scores == {}


def test_the_papers_model_reaches_the_primal_linear_program(made):
    found = fit_preferences(made, "0", preset="paper", seed=1)
    training = made.ratings.by(0).where(slice(108))
    x, y, slack = made.catalogue.attributes[training.items], (training.values - 1) / 4, np.eye(108)
    equations = np.block([[x, slack, -slack], [np.ones(4), np.zeros(216)]])
    exact = linprog([0] * 4 + [1 / 108] * 216, A_eq=equations, b_eq=[*y, 1]).fun
    assert found.optimum_train_mae == pytest.approx(exact)
    assert found.train_mae == pytest.approx(exact, rel=0.005)
    assert sum(found.weights.values()) == pytest.approx(1) and min(found.weights.values()) >= 0


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_held_out_ratings_do_not_reach_the_fit(made, preset):
    theirs = made.ratings_of("0")
    changed = theirs | dict.fromkeys(list(theirs)[108:], 1.0)
    one, other = (fit_preferences(made, r, preset=preset, **QUICK) for r in (theirs, changed))
    assert one.weights == other.weights and one.scores != other.scores


@pytest.mark.parametrize("preset", ["default", "paper"])
@pytest.mark.parametrize("ratings", [{"3": 4}, dict.fromkeys(map(str, range(30)), 5)])
def test_one_rating_or_equal_ratings_give_finite_weights(made, preset, ratings):
    found = fit_preferences(made, ratings, preset=preset, **QUICK)
    assert np.isfinite([found.train_mae, *found.weights.values()]).all()


def test_a_toolbox_replaces_the_operators(made):
    toolbox = base.Toolbox()
    calls = []
    toolbox.register("mate", lambda *parents: calls.append(1) or parents)
    fit_preferences(made, "0", preset="paper", toolbox=toolbox, **QUICK)
    assert len(calls) > 100


def test_the_most_diverse_start_is_the_first_generation():
    starts = iter([[[0.4], [0.5]], [[0.2], [0.9]], [[0.0], [0.1]]])

    class Problem:
        sample = staticmethod(lambda count, rng: np.array(next(starts)))
        repair, loss = staticmethod(np.asarray), staticmethod(np.ravel)

    assert search(Problem(), Settings(population_size=2, generations=0, starts=3)) == [0.2]


@pytest.mark.parametrize(("count", "changed"), [(2, 2), (9, 5)])
def test_a_mutation_redraws_exactly_so_many_genes(count, changed):
    assert sum(gene >= 0 for gene in mutate_to_random([-1.0] * 5, count)[0]) == changed


def test_the_papers_scores_round_half_up_and_count_the_middle_as_liked():
    nobody = np.zeros(3, np.int32)
    ratings = Ratings(("a",), nobody, nobody, np.array([3.0, 2.0, 5.0]), nobody, Scale())
    scores = score(np.array([2.5, 3.4, 4.4]), ratings, as_paper=True)
    assert astuple(scores) == pytest.approx((3, 0.5 / 3, 0.125 / 3, 2 / 3))


def test_neighbours_go_by_overlap_then_pearson_then_distance(made):
    known = dict(list(made.ratings_of("0").items())[:5])
    keys = []
    for user in range(1, 30):
        theirs = made.ratings_of(user)
        if pairs := [(mine, theirs[item]) for item, mine in known.items() if item in theirs]:
            x, y = np.transpose(pairs)
            pearson = pearsonr(x, y)[0] if np.ptp(x) and np.ptp(y) else 0
            keys.append((-len(x), -round(pearson, 9), abs(x - y).mean(), user))
    assert most_similar(made.ratings, 0, 5).tolist() == [key[-1] for key in sorted(keys)]


def test_a_cluster_is_fitted_without_the_user_and_judged_three_ways(made):
    found = fit_preferences(made, "0", first=5, neighbours=4, **QUICK)
    assert [*found.cluster, found.outsider] == list(map(str, most_similar(made.ratings, 0, 5)[:5]))
    assert found.train_count == 4 * 54
    counts = {whose: scores["weights"].count for whose, scores in found.scores.items()}
    assert counts == {"user": 20, "cluster": 4 * 6, "outsider": 20}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"user": "00"}, "no user with the id '00'"),
        ({"preset": "papers"}, "did you mean 'paper'"),
        ({"generation": 3}, "did you mean 'generations'"),
        ({"population_size": 1}, "population_size must"),
        ({"confidence": 70}, "confidence must"),
        ({"crossover": lambda parent, partner: parent}, "tuple of individuals"),
        ({"first": 2.5}, "first must be a whole number"),
        ({"held_out": 1}, "held_out must"),
        ({"first": 500}, "only 120 ratings"),
        ({"neighbours": 500}, "lower neighbours"),
    ],
)
def test_bad_arguments_are_named(made, arguments, message):
    with pytest.raises(InputError, match=message):
        fit_preferences(made, **{"user": "0"} | arguments)


def test_the_paper_preset_on_user_276(ml_100k):
    runs = [fit_preferences(ml_100k, 276, preset="paper", seed=seed) for seed in range(5)]
    assert np.median([run.train_mae for run in runs]) <= 0.235
    assert runs[0].optimum_train_mae == pytest.approx(0.2200805, abs=1e-7)
    scores = runs[0].scores["user"]
    assert astuple(scores["optimum"]) == pytest.approx((52, 0.1635, 0.0577, 0.9038), abs=1e-4)
    assert astuple(scores["constant"]) == pytest.approx((52, 0.1202, 0.0373, 0.9423), abs=1e-4)


def test_other_settings_come_within_half_a_percent_of_the_optimum(ml_100k):
    settings = {
        "generations": 100,
        "confidence": 0.99,
        "parents": 0.01,
        "mutation": 0.3,
        "mutated_genes": 1,
    }
    found = fit_preferences(ml_100k, 276, preset="paper", seed=1, **settings)
    assert found.train_mae <= 1.005 * found.optimum_train_mae

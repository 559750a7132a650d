from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import wilcoxon

from sagrs.experiments import Comparison
from sagrs.experiments.runs import Run
from sagrs.experiments.scores import Speedup, paired_tests, speedup, targets_reached
from sagrs.experiments.tables import problem_table

RUN = Run("p", "p", 2, "a", False, 1, 100, "error", False, 1.0, [(1, 1.0)], 100, 0.5)


def ending(method, errors, **fields):
    return [
        replace(RUN, method=method, seed=seed, score=error, changes=[(1, error)], **fields)
        for seed, error in enumerate(errors)
    ]


def test_five_targets_lie_in_each_decade():
    shares = targets_reached([replace(RUN, changes=[(3, 0.9), (50, 0.9e-3), (99, 0.0)])])
    assert np.allclose(51 * shares[[0, 1, 23, 24, 48, 49]], [0, 11, 11, 26, 26, 51])


@pytest.mark.parametrize("factor", [0.3, 0.5, 1, 1.7, 4])
def test_a_method_that_climbs_k_times_as_fast_has_a_speedup_of_k(factor):
    theirs = np.arange(1, 51) / 500
    assert speedup(factor * theirs, theirs) == pytest.approx(factor)


def test_speedup_where_no_target_is_reached():
    none, some = np.zeros(50), np.full(50, 0.1)
    assert (speedup(some, none, 200), speedup(none, some, 200)) == (200, 1 / 200)
    runs = ending("ours", [1.0]) + ending("peer", [1e3], is_peer=True)
    assert Comparison(runs, "peer").speedups == {}


def test_duels_agree_with_scipy_and_holm():
    rng = np.random.default_rng(1)
    theirs = rng.normal(size=12)
    far, near = theirs - 1 - rng.random(12), theirs + rng.normal(size=12)
    first, second = paired_tests([(far, theirs), (near, theirs)])
    assert first.p == pytest.approx(2 * 2 / 2**12)
    assert second.p == pytest.approx(wilcoxon(near, theirs).pvalue)
    assert (first.verdict, first.reversed().verdict) == ("better", "worse")
    assert first.tally == "12–0–0"


def test_runs_that_found_nothing_lose_and_tie_with_each_other():
    [test] = paired_tests([(np.array([np.inf, np.inf, -1e308]), np.array([np.inf, 1.0, np.inf]))])
    assert (test.wins, test.ties, test.losses) == (1, 1, 1)


def test_the_headline_agrees_with_the_table_when_narrow_wins_meet_wide_losses():
    runs = ending("often", [0.99] * 55 + [1e3] * 45) + ending("widely", [1.0] * 100)
    comparison = Comparison(runs, "often")
    assert comparison.head_to_head["widely", "often"].verdict == "better"
    assert [standing.method for standing in comparison.standings] == ["widely", "often"]
    assert comparison.verdict == (
        "widely ranks first. widely is clearly better than often. "
        "often wins more of its runs against widely (55–0–45), but by less."
    )


def test_methods_that_beat_each_other_in_a_circle_have_no_first():
    errors = np.tile([1.0, 10, 100, 1000], 500)  # each has three narrow wins over the next
    runs = [r for shift, name in enumerate("abcd") for r in ending(name, np.roll(errors, shift))]
    assert Comparison(runs, "a").verdict.startswith("No method is best")


def test_a_method_that_mostly_ran_without_its_surrogate_is_not_ranked():
    runs = ending("lame", [1e-5] * 6, fallbacks=80) + ending("ga", [1.0] * 6)
    comparison = Comparison(runs, "ga")
    assert comparison.verdict == "lame is broken: its surrogate failed for 80% of its points."
    assert list(comparison.methods) == ["ga"] and len(comparison.to_dataframe()) == 12


def test_errors_past_the_last_target_tie():
    comparison = Comparison(ending("a", [1e-12] * 9) + ending("b", [1e-9] * 9), "b")
    assert comparison.head_to_head["a", "b"].tally == "0–9–0"
    assert comparison.verdict == "a and b tie for first."


def test_of_two_solved_runs_the_sooner_wins():
    late = [replace(run, changes=[(1, 5.0), (30, 0.0)]) for run in ending("late", [0.0] * 9)]
    comparison = Comparison(late + ending("soon", [1e-9] * 9), "late")
    assert comparison.head_to_head["soon", "late"].tally == "9–0–0"
    assert [standing.error for standing in comparison.standings] == pytest.approx([1e-8] * 2)


def test_standings_measure_against_the_best_peer():
    runs = ending("weak", [50] * 8, is_peer=True) + ending("strong", [0.9] * 8, is_peer=True)
    comparison = Comparison(runs + ending("ours", [1e-3, 1e-5] * 4), "weak")
    ours, strong, weak = comparison.standings
    assert (ours.method, ours.best_peer, ours.cpu_ms) == ("ours", "strong", 5)
    assert (ours.rank, strong.rank, weak.rank) == (1, 2, 3)
    assert ours.error == pytest.approx(1e-4)
    assert strong.speedup is None
    assert "ours is clearly better than strong and weak" in comparison.verdict


def test_a_higher_value_wins_when_maximising():
    terms = {"measure": "value", "maximize": True}
    comparison = Comparison(ending("a", [1, 2], **terms) + ending("b", [3, 4], **terms), "a")
    assert list(comparison.methods) == ["b", "a"]


def test_no_speedup_needs_less_than_one_evaluation():
    runs = ending("ours", [1e-7], budget=10) + ending("peer", [90], budget=10, is_peer=True)
    assert Comparison(runs, "peer").speedups == pytest.approx({"ours": 1})


@pytest.mark.parametrize(("methods", "seeds"), [(2, 6), (3, 7), (4, 8)])
def test_too_few_seeds_for_any_verdict_are_pointed_out(methods, seeds):
    few, enough = (
        Comparison([r for k in range(methods) for r in ending(f"m{k}", 1 + k + errors)], "m0")
        for errors in (np.arange(seeds - 1), np.arange(seeds))
    )
    assert "clearly" not in few.verdict and f"takes {seeds} runs" in few.notes[0]
    assert "clearly" in enough.verdict and not enough.notes


def test_runs_that_found_nothing_are_pointed_out():
    runs = [replace(RUN, score=None, changes=[]), RUN]
    assert Comparison(runs, "a").notes == ["a found nothing feasible in 1 of 2 runs."]


def test_the_speedup_compares_the_steps_to_98_percent_of_the_lower_final_score():
    fast, slow = np.array([[0.3, 0.68, 0.9, 1], [0.1, 0.1, 0.4, 0.5]])  # 0.49 at 1.5 and 3.9 steps
    assert speedup(fast, slow) == pytest.approx(2.6)
    assert speedup(slow, fast) == pytest.approx(1 / 2.6)


def climbing(method, paces, **fields):
    """Runs that each reach a target in every `pace` evaluations, up to all 51."""
    errors = np.logspace(2, -8, 51) * 0.99
    return [
        replace(RUN, method=method, budget=1000, score=0.0, changes=changes, **fields)
        for changes in (list(zip(p * np.arange(1, 52), errors, strict=True)) for p in paces)
    ]


def test_the_interval_is_the_percentiles_of_resampled_pairs():
    # Three quarters of the pairs are level, and the rest differ by a factor of 4.
    found = Speedup.of(climbing("a", [4] * 4), climbing("b", [4, 4, 4, 16]))
    only_level = speedup(*[targets_reached(climbing("a", [4]))] * 2)  # in 32% of the resamples
    three_slow = Speedup.of(climbing("a", [4] * 4), climbing("b", [4, 16, 16, 16])).ratio  # 4.7%
    assert found.interval == pytest.approx((only_level, three_slow))
    assert found.interval[0] < found.ratio < found.interval[1]
    assert Speedup.of(climbing("a", [4]), climbing("b", [8])).interval is None


def test_the_speedup_is_over_the_peer_that_is_hardest_to_outrun():
    late_but_high = climbing("thorough", [19], is_peer=True)
    [quick] = climbing("quick", [5], is_peer=True)
    runs = [*late_but_high, replace(quick, changes=quick.changes[:40], score=1e-6)]
    ours = Comparison([*runs, *climbing("ours", [10])], "quick").standings[0]
    assert (ours.best_peer, ours.speedup) == ("quick", pytest.approx(0.5, abs=0.02))


def test_groups_have_a_speedup_each_and_one_geometric_mean():
    runs = [
        run
        for group, pace in (("a", 4), ("b", 16))
        for run in climbing("ours", [2, 2], group=group)
        + climbing("peer", [pace] * 2, group=group, is_peer=True)
    ]
    comparison = Comparison(runs, "peer")
    each = [s.speedup for s in comparison.standings if s.method == "ours"]
    assert each == pytest.approx([2, 8], rel=0.1)
    mean = comparison.mean_speedups["ours"]
    assert [mean.ratio, *mean.interval] == pytest.approx([np.sqrt(np.prod(each))] * 3)


@pytest.mark.parametrize("seeds", [6, 7, 8])
def test_on_one_problem_the_table_and_the_headline_give_one_verdict(seeds):
    runs = [r for k in range(4) for r in ending(f"m{k}", 1 + k + np.arange(seeds))]
    comparison = Comparison(runs, "m3")
    _, rows = problem_table(comparison, "p, 2-d")
    assert [row[-1] for row in rows[:3]] == ["better" if seeds == 8 else "unclear"] * 3
    assert ("do not set it apart" in comparison.verdict) == (seeds < 8)


@pytest.mark.parametrize("order", ["abc", "bac", "cba"])
def test_a_tie_does_not_go_to_the_method_that_was_given_first(order):
    errors = {"a": [1.0, 2] * 4, "b": [2.0, 1] * 4, "c": [9.0] * 8}
    comparison = Comparison([run for name in order for run in ending(name, errors[name])], "c")
    assert comparison.verdict.startswith("a and b tie for first.")
    assert list(comparison.methods) == ["a", "b", "c"]


def test_a_fact_about_several_methods_is_one_sentence():
    runs = [run for name in "abc" for run in ending(name, [1.0] * 8, failures=2)]
    assert Comparison(runs, "a").notes == [
        "a had 16 failures in 800 evaluations; b 16 in 800; c 16 in 800."
    ]

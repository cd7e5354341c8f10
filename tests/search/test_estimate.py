"""An estimate that rests on a few hits gives a range, which holds."""

import math

import pytest

from reroll.search.estimate import Estimate
from reroll.sweep.sampling import _clustering, _Piece


@pytest.mark.parametrize("expected", [0.5, 2, 7, 30, 80])
def test_the_range_holds_the_true_rate_999_times_in_1000(expected):
    sampled, rate, missed = 5000, expected / 5000, 0.0
    for hits in range(1, 140):
        lowest, highest = Estimate(sampled, hits, 10**9, 60).rates()
        if not lowest <= rate <= highest:
            missed += math.comb(sampled, hits) * rate**hits * (1 - rate) ** (sampled - hits)
    assert 0 < missed < 0.001


def test_one_hit_gives_a_range_and_many_give_a_figure():
    # With one hit, the expected count is from 0.0005 to 10.0, as tables of the Poisson distribution have it.
    said = Estimate(5600, 1, 10**9, 3600).describe("seeds", limit=5)
    assert said.startswith("Between 1 in 560 and 1 in 11,000,000 seeds is a hit, which makes 89 to 1,800,000 in all.")
    assert "Finding the first 5 takes from" in said and "had 1 hit," in said
    assert Estimate(900_000, 1000, 10**9, 60).describe("seeds", None).startswith("About 1 in 900 seeds")


def test_many_hits_in_one_run_of_neighbouring_seeds_count_as_one():
    pieces = [_Piece(1000, 1000), *[_Piece(1000, 0)] * 63]
    estimate = Estimate(64_000, 1000, 10**9, 60, _clustering(pieces, 1 / 64))
    assert estimate.rates() == pytest.approx(Estimate(64, 1, 10**9, 60).rates())
    assert estimate.describe("seeds", None).startswith("Between")

"""Cracks that no solver of its own can do, and that `solve` does."""

import pytest

import reroll
from reroll.crack import crack


def two_dice(rng):
    return rng.nextInt(6) + rng.nextInt(6) + 2


@pytest.mark.slow
def test_cracking_sums_of_dice_from_a_rolls_file():
    rng = reroll.engine("java", 0x1234_5678_9ABC)
    lines = [f"nextInt(6) + nextInt(6) + 2 -> {two_dice(rng)}" for _ in range(60)]
    found = crack(lines, "java")
    assert found.status == "unique" and found.candidates[0].next == [two_dice(rng) for _ in range(5)]


@pytest.mark.parametrize("cards", [24, 52])
def test_cracking_a_shuffle(cards):
    rng = reroll.engine("java", 0x7654_3210_FEDC)
    found = crack([f"shuffle({list(range(cards))}) -> {rng.shuffle(list(range(cards)))}"], "java", next=1)
    assert found.status == "unique" and found.candidates[0].next == [rng.shuffle(list(range(cards)))]


@pytest.mark.slow
def test_cracking_the_seed_behind_derived_streams():
    def rolls(rng, seed, level):
        rng.setSeed(seed * (2 * level + 31) + level)
        return [rng.nextInt(20) for _ in range(6)]

    seen = [rolls(reroll.engine("java"), 0xABCD_EF01_2345, level) for level in range(4)]
    found = crack(lambda rng, seed: all(rolls(rng, seed, level) == seen[level] for level in range(4)), "java")
    assert (found.status, found.candidates[0].seed) == ("unique", 0xABCD_EF01_2345)


def test_cracking_a_shuffle_that_a_model_writes_out():
    def dealt(rng):
        deck = list(range(52))
        for top in range(51, 0, -1):
            other = rng.nextInt(top + 1)
            deck[top], deck[other] = deck[other], deck[top]
        return deck

    seen = dealt(rng := reroll.engine("java", 0x1357_9BDF_2468))
    found = crack(lambda rng: dealt(rng) == seen, "java")
    assert (found.status, found.candidates[0].state) == ("unique", rng.save())

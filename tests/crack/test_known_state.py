"""Keeping one's place in a known stream."""

import random

import pytest

import reroll
from reroll.crack.known_state import Track, anchor_after, follow, load_mixed
from reroll.engines import NAMES, engine_class
from reroll.progress import Watcher
from reroll.rolls import bind_formula


def tracked(name, call, count=3):
    """A generator, a function that rolls it, the lines so far, and the track that ends there."""
    rng, engine = reroll.engine(name, 4242), engine_class(name)
    term = bind_formula(call, engine)

    def roll(count):
        return [f"{call} -> {term.value(rng)}" for _ in range(count)]

    lines = roll(count)
    return rng, roll, lines, Track(engine, None, [anchor_after(load_mixed(lines, engine, None), rng.save())])


@pytest.mark.slow
@pytest.mark.parametrize("name", [name for name in NAMES if engine_class(name).dice_formulas and name != "doom"])
def test_each_engine_finds_its_place(name):
    rng, roll, lines, track = tracked(name, engine_class(name).dice_formulas[0].format(n=100))
    lines += roll(2)
    rng.skip(2345)
    (place,) = follow(lines + roll(8), [track], 0, Watcher())
    assert (place.lost, place.state) == (None, rng.save())


def test_gaps_a_typo_and_a_far_place_in_one_paste():
    rng, roll, lines, track = tracked("gm8", "irandom(99)")
    for gap in (1, 99_999, 3_000_000):
        rng.skip(gap)
        lines += roll(8)
    lines += [f"irandom(99) -> {(rng.irandom(99) + 1) % 100}", *roll(3)]
    (place,) = follow(lines, [track], 0, Watcher())
    assert [(gap.line, gap.draws) for gap in place.gaps] == [(4, 1), (12, 99_999), (20, 3_000_000)]
    assert (place.wrong_lines, place.state) == ([28], rng.save())
    assert not follow(lines[1:], [track], 0, Watcher())
    assert not follow(["nextInt(6) -> 1"], [track], 0, Watcher())
    with pytest.raises(reroll.RerollError, match="line 32"):
        follow([*lines, "nextInt(6) -> 1"], [track], 0, Watcher())


@pytest.mark.slow
def test_a_place_is_claimed_only_on_its_own_evidence():
    """Dice come one at a time after a gap. Until one fails to follow, nothing shows that there was a gap."""
    rng, roll, lines, track = tracked("gm8", "irandom(5)")
    start, source, needed = rng.save(), random.Random(1), []
    for _ in range(40):
        rng.restore(start)
        rng.skip(source.randrange(1, 100_000))
        seen = [*lines, *roll(1)]
        while not (place := follow(seen, [track], 0, Watcher())[0]).gaps:
            seen += roll(1)
        assert place.state == rng.save()
        needed.append(len(seen) - len(lines))
    assert max(needed) < 18

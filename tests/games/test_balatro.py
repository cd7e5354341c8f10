"""Balatro's runs and wishes, against what Immolate gave."""

import json
import math
import random
from pathlib import Path

import pytest

import reroll
from reroll.games import balatro
from reroll.games.balatro import KIT, Game, first_roll, pools, streams
from reroll.search import TextSeeds, search, show
from reroll.wishes import Impossible
from reroll.wishes.hunt import Hunt

IMMOLATE = json.loads((Path(__file__).parent / "balatro.json").read_text("utf-8"))


def hunt(*wishes, **settings):
    return Hunt(KIT, [("", wish) for wish in wishes], settings)


def as_immolate(card):
    rank, _, suit = card.name.partition(" of ")
    name = f"{suit[0]} {'T' if rank == '10' else rank[0]}" if card.name in pools.PLAYING_CARDS else card.name
    enhancement = card.enhancement and f"{card.enhancement} Card"
    return f"{name}/{card.edition}/{card.sticker[:1]}{'R' * card.is_rental}{enhancement}{card.seal}"


@pytest.mark.parametrize("run", IMMOLATE["runs"], ids=lambda run: f"{run['deck']}-{run['stake']}")
def test_a_run(run):
    game = Game(run["seed"], run["deck"], run["stake"])
    assert [game.boss(ante) for ante in range(1, 29)] == run["bosses"].split(", ")
    for ante, expected in enumerate(run["antes"], 1):
        found, packs = (
            [game.voucher(ante), *game.tags(ante), *map(as_immolate, game.shop(ante, 10))],
            game.packs(ante, 6),
        )
        for pack, cards in zip(packs, game.opened(ante, packs), strict=True):
            found += [pack, *map(as_immolate, cards)]
        assert found == expected.split("|")


@pytest.mark.parametrize("case", IMMOLATE["hunts"], ids=lambda case: case["wishes"][0])
def test_the_tool_s_hits_are_granted_both_ways(case):
    asked = hunt(*case["wishes"], **case["settings"])
    for parts in asked.parts, asked.plain_parts:
        assert all(asked.keep(parts)(None, seed) for seed in case["first"])


@pytest.mark.slow
@pytest.mark.parametrize("case", IMMOLATE["hunts"], ids=lambda case: case["wishes"][0])
def test_a_search_gives_the_tool_s_hits(case):
    result = search("balatro", case["wishes"], TextSeeds("????AAAA"), settings=case["settings"], listed=12)
    assert (result.count, result.seeds, result.compiled) == (case["count"], case["first"], True)


def wishes_that_hold(game, rng):
    """Wishes of every form that this run grants. Wishes picked blindly would nearly never hold."""
    ante, cards, packs = rng.choice([1, 2, 3, 8]), rng.randint(1, 14), rng.randint(1, 4)
    card, bought = rng.choice(game.shop(ante, cards)), rng.choice(pools.VOUCHERS[::2])
    yield from (f"tag({name}, {ante}, {blind})" for name, blind in zip(game.tags(ante), ("small", "big"), strict=True))
    yield f"voucher({game.voucher(ante)}, {ante})"
    yield f"voucher({game.voucher(ante, bought)}, {ante}, {bought})"
    yield f"boss({game.boss(ante)}, {ante})"
    yield f"pack({game.packs(ante, packs)[-1]}, {packs}, {ante})"
    yield f"shop({card.name}, cards={cards}, ante={ante})"
    for each in game.shop(ante, cards):
        if each.edition:
            yield from (f"shop({name}, {each.edition}, {cards}, {ante})" for name in (each.name, "none"))
        if each.sticker:
            yield f"shop({each.name}, cards={cards}, ante={ante}, sticker={each.sticker})"
    for each in range(1, 9):
        if "The Soul" in [card.name for card in game.opened(each, ["Mega Arcana Pack"])[0]]:
            yield from (f"soul({game.legendary()}, {each})", f"soul(ante={each})")
    if game.deck == "Erratic":
        yield f"erratic({sum('Spades' in card for card in game.erratic_deck())}, suit=Spades)"


@pytest.mark.parametrize("runs", [40, pytest.param(600, marks=pytest.mark.slow)])
def test_the_fast_way_equals_the_plain_one(runs):
    rng, kinds = random.Random(runs), set()
    for _ in range(runs):
        seed, *others = ("".join(rng.choices(balatro.ALPHABET, k=rng.randint(1, 8))) for _ in range(6))
        settings = {"deck": rng.choice(["Red", "Ghost", "Zodiac", "Erratic"]), "stake": rng.choice(["White", "Gold"])}
        for wish in wishes_that_hold(Game(seed, **settings), rng):
            asked = hunt(wish, **settings)
            fast, plain = asked.keep(asked.parts), asked.keep(asked.plain_parts)
            assert fast(None, seed) and plain(None, seed), (wish, seed)
            assert [fast(None, each) for each in others] == [plain(None, each) for each in others], (wish, others)
            kinds.add(asked.wishes[0].condition.name)
    assert kinds == {name for name, condition in KIT.by_name.items() if condition.parts}


@pytest.mark.slow
@pytest.mark.parametrize(
    "wish", ["boss(The Wall, 3)", "in_pack(edition=Foil, packs=4)", "erratic(7, King)", "shop(Mars, cards=40)"]
)
def test_the_other_wishes_compile(wish):
    seeds, asked = TextSeeds("??X", balatro.ALPHABET), hunt(wish, deck="Erratic")
    result, plain = search("balatro", [wish], seeds, settings={"deck": "Erratic"}), asked.keep(asked.plain_parts)
    assert result.compiled
    assert result.seeds == [seed for seed in map(seeds.text, seeds.numbers) if plain(None, seed)] != []


def test_both_short_cuts_give_luajit_s_first_roll():
    rng = random.Random(0)
    for seed in [0.0, 1.0, math.nan, *(rng.random() for _ in range(300))]:
        real = reroll.engine("luajit")
        real.seed(seed)
        assert first_roll.first_roll(seed) == first_roll._by_long_steps(seed) == real.random()


def test_a_stream_that_sticks_does_so_both_ways():
    assert Game("XEQH7CP9", "Erratic").erratic_deck() == ["10 of Spades"] * 52
    asked = hunt("erratic(52, 10, Spades)", deck="Erratic")
    assert asked.keep(asked.parts)(None, "XEQH7CP9")


def test_a_seed_whose_own_hash_sticks_stops_no_search():
    seed = "erraticXEQH7CP9"
    assert math.isnan(streams.pseudohash(seed))
    asked = hunt("voucher(Hone)")
    assert not any(asked.keep(parts)(None, seed) for parts in (asked.parts, asked.plain_parts))


@pytest.mark.parametrize(
    ("wishes", "settings", "reason"),
    [
        (["tag(Negative Tag)"], {}, "locked until ante 2"),
        (["boss(The Ox, ante=5)"], {}, "locked until ante 6"),
        (["boss(Crimson Heart, ante=7)"], {}, "every eighth ante"),
        (["boss(The Hook, ante=8)"], {}, "every eighth ante"),
        (["voucher(Observatory, ante=2)"], {}, "bought=Telescope"),
        (["voucher(Telescope)"], {"deck": "Nebula"}, "already have"),
        (["shop(Perkeo)"], {}, r"soul\(Perkeo\)"),
        (["shop(Cavendish)"], {}, "Gros Michel"),
        (["shop(Ankh)"], {}, "Ghost deck"),
        (["shop(Mars, Foil)"], {}, "never offered with an edition"),
        (["shop(Mime, sticker=Rental)"], {"stake": "Orange"}, "Gold stake"),
        (["shop(Popcorn, sticker=Eternal)"], {"stake": "Gold"}, "never Eternal"),
        (["pack(Arcana Pack, packs=1)"], {}, "always a Buffoon Pack"),
        (["erratic(9, Ace)"], {}, "deck=Erratic"),
        (["tag(Charm Tag)", "tag(Rare Tag)"], {}, "one place"),
        (["soul(Canio)", "soul(Perkeo, ante=2)"], {}, "one place"),
        (["boss(The Hook)", "boss(The Hook, 2)"], {}, "does not come again"),
    ],
)
def test_a_wish_that_can_never_hold(wishes, settings, reason):
    with pytest.raises(Impossible, match=reason):
        hunt(*wishes, **settings)


def test_earlier_hits_may_have_any_length():
    """The second is from Immolate's hunt, and the first is a well-known seed with Canio."""
    seeds = ["ALEEB", "12YMAAAA", "11111111"]
    assert search("balatro", ["soul"], among=seeds).seeds == seeds[:2]


def test_a_run_is_shown_as_typed_in_the_game():
    run = next(run for run in IMMOLATE["runs"] if len(run["seed"]) == 8)
    shown = show("balatro", run["seed"].lower(), {"antes": 2, "deck": run["deck"], "stake": run["stake"]})
    assert shown.seed == run["seed"]
    assert [shown.contents["ante 2"]["voucher"], *shown.contents["ante 2"]["tags"]] == run["antes"][1].split("|")[:3]

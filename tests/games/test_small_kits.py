"""The wishes of the smaller kits. The expected values are from the tools that docs/games.md names."""

import json
from pathlib import Path

import pytest

import reroll
from reroll.games import registry, slay_the_spire, stardew_valley
from reroll.search import Draws, TextSeeds, search, show
from reroll.wishes.hunt import Hunt

FARMS = json.loads((Path(__file__).parent / "stardew_valley.json").read_text("utf-8"))["farms"]
# What fun-manipulator was given, and placed at draw 12,345 of the seed 20011.
COINS = "010101110010001100110110011110010001001100"
LETTERS = "".join(str(int(COINS[at : at + 2], 2) + 1) for at in range(0, len(COINS), 2))


def granting(kit, *wishes, **settings):
    hunt = Hunt(registry.kit(kit), [("", wish) for wish in wishes], settings)
    keep = hunt.keep(hunt.plain_parts)
    return lambda seed: keep(hunt.engine and reroll.engine(hunt.engine, seed), seed)


def grants(kit, seed, *wishes, **settings):
    return granting(kit, *wishes, **settings)(seed)


@pytest.mark.parametrize(
    ("seed", "offers"),
    [
        ("4AS596M", ("upgrade_card", "common_relic", "curse", "250_gold")),
        ("QUMWK4S", ("remove_card", "common_relic", "lose_max_hp", "250_gold")),
        ("1QAV3NMT", ("choose_colorless", "three_potions", "take_damage", "more_max_hp")),
        ("4NPGPZ6W", ("transform_card", "100_gold", "lose_gold", "more_max_hp")),
    ],
)
def test_neow(seed, offers):
    assert slay_the_spire.neow_offers(seed) == offers
    first, second, cost, reward = offers
    assert grants("slay-the-spire", seed, f"gift({first})", f"gift({second})", f"cost({cost})", f"trade({reward})")
    assert not grants("slay-the-spire", seed, "trade(rare_relic)")


@pytest.mark.parametrize("expected", FARMS, ids=lambda farm: str(farm["game"]))
def test_stardew_s_calendar(expected):
    farm, days = stardew_valley.Farm(expected["game"], expected["legacy"], expected["greenhouse"]), range(1, 225)
    assert [day for day in days if stardew_valley.rain(farm, day)] == expected["rain"]
    assert [day for day in days if stardew_valley.train(farm, day)] == expected["trains"]
    assert [28 + farm.green_rain(1), 140 + farm.green_rain(2)] == expected["green"]
    assert {str(day): event for day in days if (event := farm.night(day))} == expected["nights"]


@pytest.mark.parametrize(
    ("seed", "start"),
    [
        (123, ("snow", "light_bullet", "dynamite")),
        (5151515, ("mud", "rubber_ball", "bomb")),
        (123435616, ("water", "spitter", "mine")),
    ],
)
def test_noita_s_start(seed, start):
    assert tuple(show("noita", str(seed)).contents.values()) == start
    assert grants("noita", seed, *map("{}({})".format, ("flask", "spell", "bomb"), start))


def test_a_pokemon():
    """The PID of the seed 0 is E97E0000, so it is shiny for ids whose xor is E97E."""
    assert grants("pokemon", 0, "nature(naive)", "ivs(17, 19, 20, 13, 12, 16)")
    assert not grants("pokemon", 0, "ivs(speed=17)")
    assert [grants("pokemon", 0, "shiny", trainer_id=0xE97E, secret_id=each) for each in (7, 8)] == [True, False]


@pytest.mark.parametrize(
    ("ivs", "expected"),
    [((31,) * 6, ("Dark", 70)), ((31, 30, 30, 31, 31, 31), ("Ice", 70)), ((31, 30, 31, 30, 31, 30), ("Fire", 70))],
)
def test_the_well_known_hidden_powers(ivs, expected):
    assert reroll.games.pokemon._hidden_power(ivs) == expected


def test_undertale_s_letters():
    assert show("undertale", 20011, {"draws": 12345}).contents["letters"].startswith(LETTERS)
    result = search("undertale", [f"letters({LETTERS}, within=13000)"], range(20000, 20020))
    assert (result.seeds, result.details) == ([20011], ["the letters begin after 12345 draws"])
    assert not grants("undertale", 20011, f"letters({LETTERS}, within=12344)")
    assert not grants("undertale", 20011, f"letters({LETTERS}, within=12345)", version="1.08")


@pytest.mark.parametrize(("window", "wait"), [(4, 2415), (3, 924), (2, 12), (1, 6)])
def test_the_wait_for_a_fun_value(window, wait):
    (rng := reroll.engine("gms1-early", 20011)).skip(13349)
    where = Draws(range(5400), state=rng.save(), per_frame=3, window=window)
    assert search("undertale", ["fun(61, 80)"], where, limit=1).draws == [wait]


@pytest.mark.parametrize(
    ("kit", "wishes", "reason"),
    [
        ("slay-the-spire", ["cost(curse)", "trade(remove_two)"], "never offers both"),
        ("slay-the-spire", ["gift(lament)", "gift(100_gold)"], "never offers both"),
        ("stardew-valley", ["night(fairy, 90)"], "in winter"),
        ("stardew-valley", ["night(witch, 19)"], "so early"),
        ("stardew-valley", ["rain(13)"], "festival"),
        ("stardew-valley", ["train(30)"], "opens on day 31"),
        ("noita", ["flask(gold)", "flask(mud)"], "one flask"),
        ("pokemon", ["shiny"], "trainer_id"),
        ("undertale", ["letters(125)"], "from 1 to 4"),
    ],
)
def test_refusals(kit, wishes, reason):
    with pytest.raises(reroll.RerollError, match=reason):
        search(kit, wishes)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kit", "wishes", "where"),
    [
        ("slay-the-spire", ["gift(lament)", "trade(rare_relic)", "cost(curse)"], TextSeeds("A??", "0-9A-N")),
        ("stardew-valley", ["rain(33)", "green_rain(7)"], range(900)),
        ("stardew-valley", ["night(fairy, 1)"], range(900)),
        ("stardew-valley", ["train(40)", "rain(6)"], range(900)),
        ("noita", ["flask(acid)", "spell(spitter)", "bomb(bomb)"], range(1, 900)),
        ("pokemon", ["nature(Timid)", "ivs(speed=8)"], range(900)),
        ("pokemon", ["hidden_power(Ice, 50)"], range(900)),
    ],
)
def test_wishes_compile(kit, wishes, where):
    seeds = where if isinstance(where, range) else map(where.text, where.numbers)
    result = search(kit, wishes, where)
    assert result.compiled
    assert result.seeds == list(filter(granting(kit, *wishes), seeds)) != []

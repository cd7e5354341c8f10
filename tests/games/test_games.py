"""The game kits. The reference values were made by the tools that docs/games.md names, and not by the games."""

import datetime
import itertools
import math
import runpy

import pytest
from helpers import ROOT

import reroll
from reroll.games import balatro, minecraft, noita, pokemon, slay_the_spire, stardew_valley
from reroll.search import Grid, TextSeeds, explain, search
from reroll.testing import check_engine

EXAMPLES = ROOT / "examples" / "games"
WORLD = -4172144997902289642


# Minecraft, with values from cubiomes.


def test_structures():
    expected = {
        "ANCIENT_CITY": (-62, 61), "DESERT_PYRAMID": (-83, 85), "END_CITY": (-57, 43), "IGLOO": (-88, 69),
        "JUNGLE_PYRAMID": (-78, 69), "MANSION": (-214, 197), "MONUMENT": (-93, 76), "NETHER_COMPLEX": (-61, 74),
        "OCEAN_RUIN": (-57, 49), "OUTPOST": (-86, 82), "RUINED_PORTAL": (-97, 100), "SHIPWRECK": (-65, 62),
        "SWAMP_HUT": (-79, 77), "TRAIL_RUINS": (-78, 70), "TRIAL_CHAMBERS": (-97, 69), "VILLAGE": (-83, 75),
    }  # fmt: skip
    assert {name: minecraft.structure_chunk(WORLD, getattr(minecraft, name), -3, 2) for name in expected} == expected


def test_slime_chunks_where_java_s_ints_overflow():
    assert minecraft.is_slime_chunk(1231433887945883359, 638580, 599460)
    assert minecraft.is_slime_chunk(-4958932362728920283, -933930, -303690)
    assert not minecraft.is_slime_chunk(WORLD, -90, 60)


def test_minecraft_s_derived_seeds():
    assert minecraft.population_seed(0, 1280, 48) == -1303359411549814096
    assert minecraft.population_seed(WORLD, -48, 32, legacy=True) == -2010949356533822170
    assert minecraft.carver_random(WORLD, -3, 2).s == 74224058837000
    assert minecraft.named_random(WORLD, "minecraft:temperature").nextLong() == -5721947943629320760
    rng = reroll.engine(minecraft.Worldgen, minecraft.feature_seed(minecraft.population_seed(WORLD, -48, 32), 2, 2))
    assert (rng.nextFloat(), rng.nextInt(16), rng.nextInt(1000)) == (0.8287632465362549, 6, 142)


def test_minecraft_s_typed_seeds():
    """The hashes are from OpenJDK 17."""
    typed = [" -17 ", "+5", "9223372036854775807", "9223372036854775808", "Glacier", "1_0", "-", "a\U0001f600"]
    assert [minecraft.seed_of(text) for text in typed] == [
        -17,
        5,
        2**63 - 1,
        -1773151197,
        1772835215,
        50082,
        45,
        1866116,
    ]
    assert minecraft.seed_text(2**64 - 17) == "-17"


def three_slime_chunks(rng, world):
    return all(minecraft.is_slime_chunk(world, x, z) for x, z in [(0, 0), (1, 0), (0, 1)])


def many_slime_chunks(rng, world):
    return all(minecraft.is_slime_chunk(world, x, z) for x in range(4) for z in range(3))


@pytest.mark.parametrize("keep", [EXAMPLES / "minecraft_huts.py", many_slime_chunks], ids=["huts", "slimes"])
def test_regions_and_slime_chunks_are_solved(keep):
    assert explain("java", keep, range(2**48)).method != "sweep"


def test_solving_gives_the_hits_of_a_plain_loop():
    result = search("java", three_slime_chunks, range(30_000), method="solve")
    assert result.method != "sweep"
    assert result.seeds == [world for world in range(30_000) if three_slime_chunks(None, world)] != []


# Balatro, with values from Immolate.


@pytest.mark.parametrize(
    ("seed", "hashed", "rolls"),
    [
        ("AAAAAAAA", 0.43257138351543745, [0.91108554964135124, 0.96610617534027843]),
        ("TUTORIAL", 0.41795211369071694, [0.91130020267152401, 0.34595679635205534]),
        ("ALEEB", 0.22857354040434075, [0.090159721967365547, 0.53025420780146559]),
    ],
)
def test_balatro_s_streams(seed, hashed, rolls):
    run = balatro.Run(seed)
    first, _, second = run.random("Tag1"), run.random("Voucher1"), run.random("Tag1")
    assert (balatro.pseudohash(seed), [first, second]) == (hashed, rolls)


def test_a_hash_that_divides_by_zero_sticks():
    assert math.isnan(balatro.pseudohash("erraticXEQH7CP9"))
    run = balatro.Run("XEQH7CP9")
    assert [run.random("erratic"), run.random("erratic", 1, 52)] == [0.99249255698284466, 52]

    def keep(seed):
        return balatro.Run(seed).random("erratic") == 0.99249255698284466

    assert search("none", keep, TextSeeds("XEQH7C??", balatro.ALPHABET)).seeds == ["XEQH7CP9"]


def test_a_locked_item_is_picked_again_on_another_stream():
    run, pool = balatro.Run("ALEEB"), range(1, 25)
    first, second, third = (run.random(name, 1, 24) for name in ("Tag1", "Tag1_resample2", "Tag1_resample3"))
    picks = [balatro.Run("ALEEB").choice("Tag1", pool, locked) for locked in ([], [first], [first, second])]
    assert picks == [first, second, third]
    with pytest.raises(ValueError, match="locked"):
        run.choice("Tag1", pool, pool)


# Slay the Spire, with values from sts_lightspeed.


@pytest.mark.parametrize(("text", "seed"), [("0", 0), ("5G24A25UXKXFF", -1), ("SPIRE", 41568849)])
def test_the_spire_s_seeds_are_spelled_both_ways(text, seed):
    assert (slay_the_spire.seed_of(text.lower()), slay_the_spire.seed_text(seed)) == (seed, text)


def test_the_spire_s_calls():
    rng = slay_the_spire.run_random(41568849)
    assert [rng.random(99), rng.random(-3, 9)] == [39, 4]
    assert [rng.random(), rng.random(2.7)] == [0.28142321109771729, 0.26094022393226624]
    assert [rng.random(0.9, 1.1), rng.randomBoolean(), rng.randomBoolean(0.3)] == [0.94115769863128662, False, False]
    assert rng.randomLong() == slay_the_spire.run_random(41568849, counter=7).randomLong() == 7363189705388954451


def test_the_spire_s_streams():
    maps = [slay_the_spire.map_random(7, act).seed_behind() for act in (1, 2, 3, 4)]
    assert (maps, slay_the_spire.floor_random(7, 16).seed_behind()) == ([8, 207, 607, 1207], 23)


# Stardew Valley, with values from stardew-predictor.


def test_stardew_s_seeds():
    assert stardew_valley.random_seed(2, 123456789 // 2) == -45734656
    assert stardew_valley.random_seed(3, 6838246914, 19753086, 1554, 2) == -1098745957
    assert stardew_valley.random_seed(4, 5757370371, -29629629, 2331, 3, legacy=True) == 1432775786
    assert stardew_valley.day_random(400000001, 7).Next() == 227616565
    names = ["", "lo", "location_weather", "location_weather é and a good deal more tex"]
    assert [stardew_valley.hash_of(name) for name in names] == [46947589, -1401861514, -1513201250, 237112160]


# Noita, with values from noita-tools.


@pytest.mark.parametrize(
    ("world", "state", "rolls"),
    [(123, 52796915, [21, 42]), (5151515, 946319744, [25, 1]), (123435616, 1352430913, [63, 92])],
)
def test_noita_s_seeding(world, state, rolls):
    rng = noita.random_at(world, -4.5, -4)
    assert (rng.s, [rng.Random(1, 100), rng.Random(1, 100)]) == (state, rolls)


# Pokémon, with values from PokeFinder's test data.


def test_generation_4():
    seed = pokemon.gen4_seed(pokemon.Time(2000, 1, 1, second=9), 6839)
    assert (seed, pokemon.gen4_ids(seed)) == (167778999, (12345, 48356))
    assert (pokemon.seed_text(seed, 4), pokemon.seed_of("0A001AB7")) == ("0A001AB7", seed)
    assert pokemon.method1(reroll.engine("pokemon-gen3", 0)) == (3917348864, (17, 19, 20, 13, 12, 16))
    assert [pokemon.is_shiny(0x12341234, 8, 0, generation) for generation in (4, 8)] == [False, True]


@pytest.mark.parametrize(
    ("nazos", "vcount", "timer0", "at_midnight", "at_noon"),
    [
        (pokemon.BLACK, 46, 1544, 6812116909077463616, 12618516553663214562),
        (pokemon.WHITE, 47, 1569, 12718926928427950449, 8449681635637948927),
        (pokemon.BLACK2, 72, 2418, 5264333967543063602, 4152701230797758160),
        (pokemon.WHITE2, 72, 2415, 16328266460923798414, 17309290041713254307),
    ],
)
def test_generation_5_s_seeds(nazos, vcount, timer0, at_midnight, at_noon):
    console = pokemon.Console(nazos, 41860346966, vcount, timer0, 5)
    assert [pokemon.gen5_seed(console, pokemon.Time(2000, 1, 1, hour)) for hour in (0, 12)] == [at_midnight, at_noon]


def test_the_console_s_weekdays():
    for days in range(0, 36525, 11):
        date = datetime.date(2000, 1, 1) + datetime.timedelta(days)
        assert pokemon._weekday(pokemon.Time(date.year, date.month, date.day)) == date.isoweekday() % 7


@pytest.mark.parametrize(
    ("is_sequel", "draws", "ivs"), [(False, 39, (17, 18, 22, 27, 19, 27)), (True, 46, (22, 27, 19, 27, 17, 27))]
)
def test_generation_5_after_loading(is_sequel, draws, ivs):
    (rng := reroll.engine(pokemon.Gen5, 0)).skip(draws)
    assert (pokemon.gen5_random(0, is_sequel).s, pokemon.gen5_ivs(0, 0, is_sequel)) == (rng.s, ivs)


def test_generation_8():
    assert pokemon.raid(0, 1)[:4] == (580741723, 314025583, False, (10, 4, 31, 25, 5, 31))
    assert pokemon.raid(pokemon.den_seed(0, 1), 1)[:4] == (1161483446, 3969527159, False, (31, 26, 16, 6, 10, 3))
    # Brilliant Diamond rolls both ids at once, over all ints.
    assert reroll.engine("unity", state="0x40000000 0 0x40000000 0").draw() + 2**31 == 49216 << 16


# All kits.


@pytest.mark.parametrize(
    "call",
    [
        lambda: minecraft.seed_of(" "),
        lambda: slay_the_spire.seed_of("N-PE"),
        lambda: slay_the_spire.seed_of(""),
        lambda: pokemon.raid(0, 7),
    ],
)
def test_bad_arguments(call):
    with pytest.raises(ValueError):
        call()


@pytest.mark.parametrize("cls", [minecraft.Worldgen, slay_the_spire.Random, noita.Nolla, pokemon.Gen5, pokemon.Gen8])
def test_the_engines_pass_the_conformance_kit(cls):
    check_engine(cls)


def texts(start, alphabet, length):
    return [start + "".join(each) for each in itertools.product(alphabet, repeat=length)]


@pytest.mark.parametrize(
    ("name", "where", "seeds"),
    [
        ("minecraft_huts", range(113493000, 113494000), None),
        ("balatro_perkeo", TextSeeds("??", balatro.ALPHABET), texts("", balatro.ALPHABET, 2)),
        ("spire_neow", TextSeeds("SPIRE0??", slay_the_spire.ALPHABET), texts("SPIRE0", slay_the_spire.ALPHABET, 2)),
        ("stardew_fairy", range(75000, 75500), None),
        ("noita_gold", range(13665000, 13666000), None),
        ("pokemon_raid", range(765000, 766000), None),
    ],
)
def test_an_example_compiles_and_gives_the_hits_of_a_plain_loop(name, where, seeds):
    keep = runpy.run_path(str(EXAMPLES / f"{name}.py"))["keep"]
    given = [None] if name == "minecraft_huts" else []
    result = search("java" if given else "none", EXAMPLES / f"{name}.py", where)
    assert result.compiled
    assert result.seeds == [seed for seed in seeds or where if keep(*given, seed)] != []


def test_slime_chunks_on_a_grid():
    def keep(x, z):
        return minecraft.is_slime_chunk(WORLD, x, z)

    side = range(-20, 20)
    result = search("none", keep, Grid(side, side))
    assert result.compiled
    assert list(map(tuple, result.points)) == [(x, z) for x in side for z in side if keep(x, z)]


CONSOLE = pokemon.Console(pokemon.BLACK, 41860346966, 46, 1544, 5)
NUMBERS = {
    "monument": lambda n: minecraft.structure_chunk(n, minecraft.MONUMENT, -1, 0)[1] > 13,
    "carver": lambda n: minecraft.carver_random(n, 3, -4).nextInt(4) == 0,
    "population": lambda n: minecraft.population_seed(n, 16, -32) > minecraft.population_seed(n, 16, 0, legacy=True),
    "feature": lambda n: reroll.engine(minecraft.Worldgen, minecraft.feature_seed(n, 2, 2)).nextInt(10) < 3,
    "named": lambda n: minecraft.named_random(n, "minecraft:temperature").nextDouble() < 0.5,
    "shown": lambda n: minecraft.seed_of(minecraft.seed_text(n * 7919 - 10**6)) % 3 == 0,
    "spelled": lambda n: "A" in slay_the_spire.seed_text(-n),
    "floor": lambda n: slay_the_spire.floor_random(n, 3).random(0.0, 2.5) > slay_the_spire.map_random(n, 2).random(2),
    "legacy": lambda n: stardew_valley.create_random(n, -3.5, stardew_valley.hash_of("a"), legacy=True).Next(2) == 0,
    "hash": lambda n: stardew_valley.hash_of(f"a rather long name, {n}") > 0,
    "ids": lambda n: pokemon.gen4_ids(pokemon.gen4_seed(pokemon.Time(2010, 5, 6), n))[0] < 30000,
    "method1": lambda n: min(pokemon.method1(reroll.engine("pokemon-gen3", n)).ivs) > 3,
    "boot": lambda n: pokemon.gen5_seed(CONSOLE, pokemon.Time(2011, 3, 1 + n % 28, n % 24, n % 60), n % 4) % 3 == 0,
    "loading": lambda n: pokemon.gen5_random(n, True).below(31) > pokemon.gen5_ivs(n << 32)[2],
    "hexadecimal": lambda n: pokemon.seed_of(pokemon.seed_text(n * 7919, 5)) % 3 == 0,
}
TEXTS = {
    "typed": lambda text: minecraft.seed_of(text) % 3 == 0,
    "locked": lambda text: balatro.Run(text).choice("Tag1", ["a", "b", "c", "d"], {"a", "b"}) == "c",
}


@pytest.mark.slow
@pytest.mark.parametrize("name", NUMBERS | TEXTS)
def test_the_other_functions_compile(name):
    keep, seeds = (NUMBERS | TEXTS)[name], range(300) if name in NUMBERS else texts("", "-12AB", 3)
    result = search("none", keep, seeds if name in NUMBERS else TextSeeds("???", "-12AB"))
    assert (result.seeds, result.compiled) == ([seed for seed in seeds if keep(seed)], True)

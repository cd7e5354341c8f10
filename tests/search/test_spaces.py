"""Grids, steps, the engine `none`, text seeds of several lengths, and what is said beside the hits."""

from itertools import product

import pytest
from helpers import Impatient, Notes, answer, run

import reroll
from reroll import RerollError
from reroll.search import Grid, TextSeeds, search


def slime(rng, x, z):
    rng.setSeed(rng.nextLong() + reroll.i32(x * x * 4987142) + z * 389711)
    return rng.nextInt(50) == 0


@pytest.mark.parametrize(
    ("xs", "zs"),
    [(range(-70, 70), range(-50, 41)), (range(-3, 9, 4), range(-9000, 9000)), (range(5, 6), range(0, 900, 7))],
)
def test_a_grid(xs, zs):
    result = search("java", slime, Grid(xs, zs, seed=7))
    assert result.compiled and result.points == [p for p in product(xs, zs) if slime(reroll.engine("java", 7), *p)]


def test_a_grids_hits_are_described_and_can_be_narrowed(tmp_path):
    (tmp_path / "f.py").write_text(
        "def keep(x, z):\n    return x * z == 12\n\ndef describe(x, z):\n    return f'block {16 * x}, {16 * z}'\n"
    )
    printed = run("search", "none", "f.py", "--grid=-3..3,-5..5", cwd=tmp_path).stdout
    assert printed == "-3,-4\tblock -48, -64\n3,4\tblock 48, 64\n"
    for text in (printed, "Z;name;X\n4;a;3\n-4;b;-3\n", '{"points": [[3, 4], [-3, -4]]}'):
        (tmp_path / "hits").write_text(text)
        narrowed = answer("search", "none", "f.py", "--grid", "0..9,0..9", "--among", "hits", cwd=tmp_path)
        assert (narrowed["points"], narrowed["details"]) == ([[3, 4]], ["block 48, 64"])


@pytest.mark.parametrize("seeds", [range(5, 10**5, 7), range(-(2**62), 2**62, 2**49 + 1)])
def test_every_nth_seed(seeds):
    result = search("java", ["nextInt(100) -> 0"], seeds)
    assert result.seeds == [seed for seed in seeds if reroll.engine("java", seed).nextInt(100) == 0]
    assert result.compiled and result.searched == len(seeds)


def test_a_filter_with_its_own_generator_is_solved():
    def keep(seed):
        for _ in range(6):
            seed = (seed * 6364136223846793005 + 1) % 2**64
            if seed >> 54:
                return False
        return True

    result = search("none", keep, range(2**64))
    assert result.method == "lattice" and 5 < result.count < 40 and all(map(keep, result.seeds))
    with pytest.raises(RerollError, match=r"def <lambda>\(seed\)"):
        search("none", lambda rng, seed: True)


def hashed(seed):
    total = 0
    for letter in seed:
        total = (total * 31 + ord(letter)) % 2**32
    return total % 97 == 5


def test_text_seeds_of_several_lengths_from_a_start(tmp_path):
    texts = ["K" + "".join(rest) for length in range(1, 6) for rest in product("ABCDEF", repeat=length)]
    expected = list(filter(hashed, texts[texts.index("KCA") :]))
    where = TextSeeds("K?????", "A-F", shortest=2, start="KCA")
    first = search("none", hashed, where, checkpoint=tmp_path / "c", watcher=Impatient(200))
    assert first.interrupted and search("none", hashed, where, checkpoint=tmp_path / "c").seeds == expected
    assert search("none", hashed, where, among=[expected[0], "KFF", expected[-1]]).seeds == [expected[0], expected[-1]]
    assert (
        search("none", hashed, where, top=2, score=lambda seed: seed.count("F")).seeds
        == sorted(expected, key=lambda seed: -seed.count("F"))[:2]
    )


def test_text_seeds_past_64_bits():
    where = TextSeeds("?" * 13, "0-9A-NP-Z", start="5ZZZZZZZZZZY0")
    tails = ["".join(pair) for pair in product(where.characters, repeat=2)]
    texts = [*("5ZZZZZZZZZZ" + tail for tail in tails[-70:]), *("60000000000" + tail for tail in tails)]
    result = search("none", hashed, where, limit=6)
    assert result.seeds == list(filter(hashed, texts))[:6] and result.compiled


def test_top_ranks_only_what_keep_accepts(tmp_path):
    (path := tmp_path / "f.py").write_text(
        "def keep(rng):\n    return rng.irandom(999) < 500\n\ndef score(rng):\n    return rng.irandom(999)\n\n"
        "def describe(rng, seed):\n    return {'seed': seed, 'roll': rng.irandom(999)}\n"
    )
    result = search("gm8", path, range(10**5), top=3)
    assert result.scores == [499] * 3 and result.details == [{"seed": seed, "roll": 499} for seed in result.seeds]


def test_a_faulty_describe_loses_no_hit():
    notes = Notes()
    result = search("none", lambda seed: seed < 3, range(9), describe=lambda seed: 6 // seed, watcher=notes)
    assert (result.seeds, result.details) == ([0, 1, 2], [None, 6, 3]) and "ZeroDivisionError" in notes.text


@pytest.mark.parametrize("options", [{}, {"listed": 0}, {"top": 2}])
def test_seeds_that_raise_are_skipped_and_listed(options, tmp_path):
    def keep(seed):
        return 1000 // (seed % 1000) == 500

    for _ in range(2):  # the second time it is all in the checkpoint
        result = search("none", keep, range(5000), skip_errors=True, checkpoint=tmp_path / "c", **options)
        assert (result.skipped, result.skipped_count) == ([0, 1000, 2000, 3000, 4000], 5)
        assert result.count == options.get("top", 5) and result.seeds[:2] == (
            [2, 1002] if "listed" not in options else []
        )

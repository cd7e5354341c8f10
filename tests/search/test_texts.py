"""Text seeds, against plain Python on every string."""

import random
import zlib
from itertools import product

import pytest
from helpers import ROOT, answer

import reroll
from reroll import RerollError, i32
from reroll.files import run_module
from reroll.search import TextSeeds, search

LETTERS = "0127ABCZaz"
SEEDS = [f"{a}X{b}{c}" for a, b, c in product(LETTERS, repeat=3)]
VALUES = {letter: number**2 for number, letter in enumerate(LETTERS + "X")}


def java_hash(seed):
    value = 0
    for i in range(len(seed)):
        value = i32(31 * value + ord(seed[i]))
    return value


def built_up(seed):
    text = ""
    for letter in reversed(seed):
        text += letter * 2 if letter == "X" else letter
    return java_hash(text + seed[0] + seed[-1])


def in_a_long_loop(seed):
    total = 0
    for turn in range(4000):
        total = (total * 3 + ord((seed + "!")[turn % 5])) % 1009
    return total


HASHES = {
    "by index": java_hash,
    "joined": lambda seed: java_hash("boss_" + seed + str(3) + f"{seed}:{seed[1]}" + "-".join([seed, seed[2:], "k"])),
    "built up": built_up,
    "in a long loop": in_a_long_loop,
    "bytes": lambda seed: sum(byte << i for i, byte in enumerate(seed.encode())) + (b"X" + seed.encode("ascii"))[3],
    "crc": lambda seed: zlib.crc32(seed.encode(), 7) + int.from_bytes(seed.encode()[1:], "little"),
    "base 36": lambda seed: int(seed, 36),
    "tables": lambda seed: sum(VALUES[letter] + (LETTERS + "X").index(letter) for letter in seed[::-1]),
    "case": lambda seed: java_hash(seed.strip().upper().replace("0", "O") + seed.lower()),
    "looks": lambda seed: seed.count("A") + 2 * ("XZ" in seed) + seed.find("7") + seed.endswith(("1", "az")),
    "compares": lambda seed: (seed < "BX7") + 2 * (seed[0] == seed[3]) + (seed in ("AXAA", "z")) + seed[2:].isdigit(),
    "sorted": lambda seed: len(set(seed)) + ord(max(seed)) + ord(sorted(seed)[1]),
    "picked": lambda seed: java_hash((seed if seed[0] < "B" else seed[::-1]) + ("long" if seed[2] == "7" else "")),
}


@pytest.mark.parametrize("name", HASHES)
def test_what_a_filter_can_do_with_its_seed(name, monkeypatch):
    monkeypatch.setattr("reroll.sweep.spaces.texts._MIN_PIECE_SEEDS", 50)
    hashed = HASHES[name]

    def keep(rng, seed):
        rng.seed(hashed(seed) * 1_000_003)
        return rng.irandom(2) == 0

    seeds = SEEDS[:100] if "long" in name else SEEDS
    result = search("gm8", keep, TextSeeds("0X??" if "long" in name else "?X??", "zaZA-C7210"), listed=50)
    expected = [seed for seed in seeds if keep(reroll.engine("gm8"), seed)]
    assert (result.seeds, result.count, result.compiled) == (expected[:50], len(expected), True)


def test_narrowing_and_other_alphabets():
    def keep(rng, seed):
        return java_hash(seed) % 3 == 0

    seeds = ["".join(letters) for letters in product("-é中", repeat=4)]
    expected = [seed for seed in seeds if keep(None, seed)]
    assert search("gm8", keep, TextSeeds("????", "中é-")).seeds == expected
    assert search("gm8", keep, TextSeeds("????", "中é-"), among=seeds[:40]).seeds == [
        s for s in expected if s in seeds[:40]
    ]


@pytest.mark.slow
def test_the_dungeon():
    path = ROOT / "examples" / "dungeon.py"
    keep = run_module(path.read_text(), path).keep
    found = answer("search", "unity", path, "--seeds-like", "0?????", "--alphabet", "0123", "--count", status=1)
    assert found["compiled"]
    seeds = [f"00{''.join(letters)}" for letters in product("0123456789ABC", repeat=4)]
    expected = [seed for seed in seeds if keep(reroll.engine("unity"), seed)]
    assert search("unity", path, TextSeeds("00????", "0-9A-C")).seeds == expected != []


def test_python_takes_a_text_seed_itself():
    def keep(rng, seed):
        rng.seed(seed)
        return rng.random() < 0.3

    assert search("python", keep, TextSeeds("A?")).seeds == [
        seed for letter in TextSeeds("?").characters if random.Random(seed := f"A{letter}").random() < 0.3
    ]


def test_mistakes():
    with pytest.raises(RerollError, match="changes from run to run"):
        search("gm8", lambda rng, seed: hash(seed) % 2, TextSeeds("??"))
    with pytest.raises(RerollError, match=r"keep\(rng, seed\)"):
        search("gm8", lambda rng: rng.irandom(1), TextSeeds("??"))
    with pytest.raises(RerollError, match="2\\^256"):
        TextSeeds("?" * 50)

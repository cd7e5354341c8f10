"""Shuffles and picks, as a game calls them. test_port.py holds them to the reference values."""

import re

import gml_model
import pytest
from port_runtimes import ENDINGS, in_godot, outcome, runs

import reroll
from reroll.port import port

CARDS = ["ace", "two", "three", "four", "five"]
# Each shuffles the cards, and prints them and then one that it chooses.
GAMES = {
    "c": """#include "gm8_random.c"
        int main(void) {
            const char *cards[] = {"ace", "two", "three", "four", "five"};
            gm8_rng rng = gm8_create(42);
            gm8_ds_list_shuffle(&rng, cards, 5, sizeof *cards);
            for (int i = 0; i < 5; i++) printf("%s ", cards[i]);
            puts(cards[gm8_choose(&rng, 5)]);
        }""",
    "csharp": """class Game { static void Main() {
            var cards = new System.Collections.Generic.List<string> { "ace", "two", "three", "four", "five" };
            var rng = new Gm8Random(42);
            rng.DsListShuffle(cards);
            System.Console.WriteLine(string.Join(" ", cards) + " " + rng.Choose(cards.ToArray()));
        } }""",
    "js": """const rng = new (require("./gm8_random.js").Gm8Random)(42);
        const cards = rng.ds_list_shuffle(["ace", "two", "three", "four", "five"]);
        console.log(...cards, rng.choose(...cards));""",
    "mjs": """import { Gm8Random } from "./gm8_random.mjs";
        const rng = new Gm8Random(42), cards = rng.ds_list_shuffle(["ace", "two", "three", "four", "five"]);
        console.log(...cards, rng.choose(...cards));""",
    "lua": """local rng = require("gm8_random").new(42)
        local cards = rng:ds_list_shuffle({"ace", "two", "three", "four", "five"})
        print(table.concat(cards, " ") .. " " .. rng:choose((table.unpack or unpack)(cards)))""",
    "gdscript": in_godot(
        [
            'var rng = load("res://gm8_random.gd").new(42)',
            'var cards = rng.ds_list_shuffle(["ace", "two", "three", "four", "five"])',
            'print("%s %s %s %s %s " % cards, rng.choose(cards))',
        ]
    ),
}


def dealt():
    rng = reroll.engine("gm8", 42)
    cards = rng.ds_list_shuffle(list(CARDS))
    return [*cards, rng.choose(*cards)]


@pytest.mark.parametrize("language", GAMES)
def test_a_game_deals_cards_of_its_own_type(language, tmp_path):
    source, ending = port("gm8", language).source, ENDINGS[language]
    (tmp_path / f"gm8_random.{ending}").write_text(source)
    (tmp_path / f"game.{ending}").write_text(source * (language == "csharp") + GAMES[language])
    for done in runs(language, tmp_path, f"game.{ending}"):
        assert done.stdout.splitlines()[-1].split() == dealt(), done.stderr


def test_gml_takes_a_ds_list():
    lists = {7.0: list(CARDS)}
    scripts = gml_model.run(
        port("gm8", "gml").source,
        ds_list_size=lambda key: float(len(lists[key])),
        ds_list_find_value=lambda key, i: lists[key][int(i)],
        ds_list_replace=lambda key, i, value: lists[key].__setitem__(int(i), value),
    )
    scripts["gm8_ds_list_shuffle"](rng := scripts["gm8_create"](42.0), 7.0)
    assert [*lists[7.0], scripts["gm8_choose"](rng, *lists[7.0])] == dealt()


def test_the_shuffle_and_the_pick_are_godot_s_own(tmp_path):
    for version in (3, 4):
        (tmp_path / f"port{version}.gd").write_text(port(f"godot{version}-global", "gdscript").source)
    lines = [
        "var version = Engine.get_version_info().major",
        'var rng = load("res://port%d.gd" % version).new(4242)',
        "seed(4242)",
        "for length in range(1, 40):",
        "    var real = range(length)",
        "    real.shuffle()",
        '    print("shuffle|", real, "|", rng.shuffle(range(length)))',
        "    if version == 4:",
        '        print("pick|", real.pick_random(), "|", rng.pick_random(real))',
    ]
    (tmp_path / "main.gd").write_text(in_godot(lines))
    for done in runs("gdscript", tmp_path, "main.gd"):
        pairs = [line.split("|")[1:] for line in done.stdout.splitlines() if "|" in line]
        assert len(pairs) >= 39 and "SCRIPT ERROR" not in done.stderr
        assert all(real == ported for real, ported in pairs)


OWN = """
from reroll import U32, Engine

class Own(Engine):
    s: U32

    def seed(self, n):
        self.s = n & 0xFFFFFFFF

    def draw(self):
        self.s = (self.s * 69069 + 1) & 0xFFFFFFFF
        return self.s

    def mix(self, deck):
        for i in range(len(deck)):
            j = -1 - (self.draw() >> 8) % len(deck)
            if j % 3 == 0:
                continue
            if self.draw() >> 29 == 0:
                break
            deck[i], deck[j] = deck[j], deck[i]

    def one_of(self, bonus: int, items: list):
        if not items:
            return 0
        return items[(self.draw() + bonus) % len(items)]

    def top(self, items: list):
        self.mix(items)
        return self.one_of(3, items)

    def or_none(self, *values):
        return (*values, None)[(self.draw() >> 8) % (len(values) + 1)]

    def skipping(self):
        total = 0
        for i in range(9, 0, -2):
            if self.draw() >> 31:
                continue
            if self.draw() >> 30 == 0:
                break
            total += i
        return total

    def adds(self, items: list):
        return items[0] + 1

    def overwrites(self, items: list):
        items[0], items[1] = items[1], items[1]

    def keeps(self, items: list):
        first = self.one_of(0, items)
        self.mix(items)
        return first

    def pops(self, items: list):
        return items.pop()

    def draws_twice(self, items: list):
        items[self.draw() % 2], items[0] = items[0], items[self.draw() % 2]

    def either(self, items: list):
        return items[0] if items else 5

    def both(self, a: list, b: list):
        return b[len(a)]
"""


@pytest.mark.parametrize("language", ["c", "csharp", "js", "lua", "gdscript", "gml"])
def test_a_user_s_shuffles_and_picks(language, tmp_path):
    (tmp_path / "own.py").write_text(OWN)
    ported = port(tmp_path / "own.py", language, True)
    refused = {"adds", "overwrites", "keeps", "pops", "draws_twice", "either", "both"}
    assert {name.partition("(")[0] for name in ported.left_out} == refused
    assert all(f'"{name}(' in ported.source for name in ("mix", "one_of", "top", "or_none", "skipping"))
    assert outcome(ported.source, language, tmp_path)[0] == 0


@pytest.mark.parametrize("language", ["c", "csharp", "js", "lua", "gdscript", "gml"])
@pytest.mark.slow
def test_a_shuffle_that_moves_nothing_fails_the_self_test(language, tmp_path):
    source = port("gm8", language, True).source
    broken = re.sub(r"(?i)(swap_?items\(.*)q\)", r"\1p)", source)
    assert outcome(broken, language, tmp_path)[0] > 0


def test_picking_from_an_empty_list_is_an_error(tmp_path):
    program = "int main(void) { godot4_global_rng r = godot4_global_create(1); godot4_global_pick_random(&r, 0); }\n"
    (tmp_path / "game.c").write_text(port("godot4-global", "c").source + program)
    (done,) = runs("c", tmp_path, "game.c")
    assert done.returncode and "the list is empty" in done.stderr

"""Slices and inferred exits must pass every hit that CPython finds."""

import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace
from functools import cache

import pytest
from kernels import counted, load
from random_games import game, verdict
from random_worlds import board, world
from tiers import Comparison

import reroll
from reroll.compiler.backend.body import Shape
from reroll.compiler.backend.kernel import Kernel
from reroll.compiler.backend.machine_code import native_lanes
from reroll.compiler.backend.sieve import Sieve
from reroll.compiler.derive import fusion
from reroll.compiler.derive.stages import Derivation, is_free_of_limits
from reroll.compiler.derive.writing import blocks_of
from reroll.compiler.frontend.analysis import analyse
from reroll.compiler.frontend.listing import verify_program
from reroll.compiler.ir.opcodes import Op
from reroll.compiler.ir.verifier import verify_graph
from reroll.compiler.passes import staging
from reroll.compiler.vectorise.strategy import BEGINNING
from reroll.sweep.derived import DerivedKernel
from reroll.sweep.filters import Filter
from reroll.sweep.program import blocks_for_lanes, general_root, vectorised
from reroll.sweep.spaces.base import Controls, Numbers, Seeding

SEEDS = range(400)
LANES_BUDGET = 6000  # past it, a stage passes the lanes that go on


def results_of(keep):
    results = {}
    for seed in SEEDS:
        with suppress(Exception):
            results[seed] = keep(reroll.engine("gm8", seed), seed)
    return results


def random_filter(number, kind=game):
    """Its thresholds are values that some seeds give exactly, so a bound that is out by one loses hits."""
    source = random.Random(number)
    text, measures = kind(source)
    ending = f"    return ({', '.join(measure for measure, _ in measures)},)\n"
    rows = [row for row in results_of(load(text + ending)).values() if isinstance(row, tuple)] or [(0, 0, 0)]
    conditions = []
    for at, (measure, comparison) in enumerate(measures):
        values = sorted((row[at] for row in rows), reverse=comparison == ">=")
        conditions.append(f"{measure} {comparison} {values[int(len(values) * source.uniform(0.1, 0.6))]!r}")
    return text + verdict(source, conditions)


class Stages:
    """All that is derived from a filter, whether or not it would pay."""

    def __init__(self, text):
        keep = load(text)
        self.text, self.hits = text, {seed for seed, result in results_of(keep).items() if result}
        self.space, self.keep = Numbers(SEEDS, Seeding(reroll.engine_class("gm8")).start), Filter(keep, True)
        root = general_root(self.space, self.keep)
        self.blocks = analyse(root, follows_retries=True, for_deriving=True)
        self.trusts_limits = cache(lambda: is_free_of_limits(root, self.blocks))

    def slices(self, blocks):
        derivation = Derivation(blocks, self.trusts_limits)
        slices = [derivation.slice(question) for question in (None, *derivation.questions)]
        self.openings = derivation.openings()
        return list({frozenset(each.nodes): each for each in slices if each.varies}.values())

    def _passed(self, kernel):
        passed = set(self.space.sift(Sieve([kernel]), 0, len(SEEDS), Controls(), True).verdicts(0))
        assert self.hits <= passed, self.text
        return passed

    def in_general_tier(self, kept):
        verify_program(blocks := blocks_of(kept))
        return self._passed(DerivedKernel(blocks))

    def in_lanes(self, kept):
        verify_program(blocks := blocks_of(kept))
        passes = vectorised(blocks, self.space, self.keep, LANES_BUDGET).passes
        verify_graph([passes])
        return self._passed(Kernel([passes], 8, Shape(native_lanes(), 1), quickly=True))

    def first_rounds(self, kept, stops_after):
        """The seeds that pass the first rounds of the slice's loops, and an early test that is cut from those."""
        blocks, strategy = blocks_of(kept), replace(BEGINNING, stops_after=stops_after)
        program = vectorised(blocks, self.space, self.keep, LANES_BUDGET, strategy)
        cuts = staging.cuts(program.passes)
        early = [staging.may_hold(program.graph, program.passes, cut) for cut in cuts[len(cuts) // 2 :][:1]]
        test = program.graph.all(program.passes, *early)
        verify_graph([test])
        return self._passed(Kernel([test], 8, Shape(1, 1), quickly=True))


def kinds_of(kept):
    """The rules that have given a slice its exits."""
    for check in kept.exits:
        fact = kept.whole.exits[check.guard].fact if check.guard else None
        if fact is None:
            continue
        loads = {term.detail.slot for term, _ in fact.form if term.op == Op.LOAD}
        yield "exit"
        yield from ["float"] * any(term.kind == "float" for term, _ in fact.form)
        yield from ["union"] * bool(fact.case)
        yield from ["rounds left"] * any(abs(factor) > 1 for _, factor in fact.form)
        yield from ["length"] * (".length" in loads)
        yield from ["field"] * bool(loads & {"hp", "gold"})


def fired_on(number):
    stages, fired = Stages(random_filter(number)), Counter()
    if not stages.hits:
        return fired
    slices = stages.slices(stages.blocks)[:4]
    for kept in slices:
        rules_out = len(stages.in_general_tier(kept)) < len(SEEDS)
        fired["slice"] += rules_out and kept.cost < 0.8 * slices[0].cost
    fired.update({kind for kept in slices for kind in kinds_of(kept)})
    for kept in stages.slices(blocks_for_lanes(stages.space, stages.keep))[-2:]:
        passed = len(stages.in_lanes(kept))
        fired["lanes"] += passed < len(SEEDS)
        fired["first rounds"] += passed < len(stages.first_rounds(kept, 150 + 40 * (number % 10))) < len(SEEDS)
    return fired


@pytest.mark.slow
def test_stages_of_random_games_lose_no_hit():
    fired = sum(map(fired_on, range(100, 150)), Counter())
    least = {"exit": 20, "lanes": 20, "length": 6, "field": 4, "rounds left": 4, "slice": 3, "float": 2, "union": 1}
    least["first rounds"] = 8
    assert not Counter(least) - fired, fired


def fired_on_board(number):
    stages = Stages(random_filter(number, board))
    if not stages.hits:
        return Counter()
    for kept in stages.slices(stages.blocks)[:1]:
        stages.in_general_tier(kept)
    fired = Counter()
    for _, kept, share in stages.openings:
        rules_out = len(stages.in_general_tier(kept)) < len(SEEDS)
        fired += Counter(opening=rules_out, short=share < 0.5, exit=kept.exits_before_draw)
    return fired


@pytest.mark.slow
def test_openings_of_random_boards_lose_no_hit():
    fired = sum(map(fired_on_board, range(30)), Counter())
    assert not Counter(opening=8, short=4, exit=2) - fired, fired


def fired_on_world(number, fusions):
    """`fusions` gets the result of each pass of fusion."""
    stages, fired = Stages(random_filter(number, world)), Counter()
    if not stages.hits:
        return fired
    fusions.clear()
    slices = stages.slices(stages.blocks)[:3]
    for kept in [*slices, *(opening.kept for opening in stages.openings)]:
        stages.in_general_tier(kept)
    fused = [each for found in fusions for each in found]
    fired["fused"] += bool(fused)
    fired["chain"] += sum(map(bool, fusions)) > 1
    fired["break"] += any(each.walk.breaks for each in fused)
    fired["set-up"] += any(each.setup for each in fused)
    fired["objects"] += any(leaf.kind == "pointer" for each in fused for leaf in each.walk.item)
    fired["exit"] += bool(fused) and any(kept.exits_before_draw for kept in slices)
    return fired


@pytest.mark.slow
def test_stages_of_random_worlds_lose_no_hit(monkeypatch):
    fusions = counted(monkeypatch, fusion, "fusions")
    fired = sum((fired_on_world(number, fusions) for number in range(30)), Counter())
    least = {"fused": 12, "chain": 2, "break": 3, "set-up": 3, "objects": 3, "exit": 4}
    assert not Counter(least) - fired, fired


FALLING = """
import decimal

def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    hp, big = 20, 1
    for _ in range(30):
        hp -= rng.irandom(2)
        {}
    return hp >= 0
"""


def test_a_total_that_only_falls_gets_an_exit():
    stages = Stages(FALLING.format("big += 1"))
    (kept,) = stages.slices(stages.blocks)
    assert [question.text for question in kept.exits[0].questions] == ["hp >= 0"]
    assert stages.in_general_tier(kept) == stages.hits != set()


@pytest.mark.slow
@pytest.mark.parametrize(
    "healing",
    [
        "if hp < -3: hp += int(decimal.Decimal(-hp).sqrt()) * 20",
        "big *= 1 + 99 * (hp < 0)\n        if big > 2**70: hp = 50",
        "big *= 1 + 999 * (hp < 0)\n        if big * 1.0 > 1e20: hp = 50",
        "big *= 1 + 99 * (hp < 0)\n        hp += min(big >> 40, 1) * 9",
        "big += big * (hp < 0) * 999\n        if big.bit_length() > 40: hp = 50",
        "big = int(big * (1e9 if hp < 0 else 1.0))\n        if big / 1e20 > 5: hp, big = 50, 1",
        "big = 1 << (70 if hp < -3 else rng.irandom(3))\n        if big >> 65: hp = 50",
        "if hp < -3: hp += len(list(map(next, [iter([1]), iter([])]))) * 30",
        "big = 0\n        try: big = 5 // (hp + 3) * 0 + 1\n        finally:\n            if not big: return True",
    ],
)
def test_what_is_past_a_guard_may_undo_a_fall(healing):
    """The blocks show none of these cures, since the seeds that reach them are left to plain Python."""
    stages = Stages(FALLING.format(healing))
    assert len(stages.hits) > 5 * len(Stages(FALLING.format("pass")).hits)
    for kept in stages.slices(stages.blocks):
        stages.in_general_tier(kept)
    for kept in stages.slices(blocks_for_lanes(stages.space, stages.keep)):
        stages.in_lanes(kept)


GROWING = """
def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    cells, x = {}, 0
    while rng.irandom(19):
        x += rng.choose(-1, 1)
        {}
    {}
"""
LOOP = "for a, b in cells:\n        if abs(a) + b > 4:\n            return False\n    return True"


@pytest.mark.parametrize(
    ("start", "step", "ending", "has_exit"),
    [
        ("set()", "cells.add((x, 1))", LOOP, True),
        ("[]", "cells.append((x, 1))", "return max((abs(a) + b for a, b in cells), default=0) <= 4", True),
        ("[]", "cells.append((x, 1)); x or cells.pop(0)", LOOP, False),
        ("set()", "cells.add((x, 1)); cells.discard((x + 1, 1))", LOOP, False),
        ("[]", "cells.append((x, 1))", LOOP.replace("  if", "  if a == 2: break\n        if"), True),
        ("set()", "cells.add((x, 1))", "for a, b in cells:\n        if a == 2: return True\n    " + LOOP, False),
        ("[]", "cells.append((x, 1)); cells = cells if x else []", LOOP, False),
        ("[]", "cells.append((x, 1))", "if x == 0: return True\n    " + LOOP, False),
    ],
)
def test_an_item_is_tested_as_it_is_added_only_if_the_verdict_will_see_it(start, step, ending, has_exit):
    stages = Stages(GROWING.format(start, step, ending))
    kept = stages.slices(stages.blocks)[0]
    assert kept.exits_before_draw == has_exit
    assert stages.in_general_tier(kept) == stages.hits


BY_NAME = """
from collections import namedtuple

class Relic(namedtuple("Relic", "name power")):
    def __eq__(self, other):
        return self.name == other.name

    def __hash__(self):
        return self.name
"""


@pytest.mark.parametrize(
    ("item", "test"), [("Relic(x % 2, x)", "cell.power < 0"), ("x * 0.0", "math.copysign(1, cell) < 0")]
)
def test_an_item_is_not_tested_if_the_set_may_keep_an_equal_one_instead(item, test):
    ending = f"for cell in cells:\n        if {test}:\n            return False\n    return True"
    stages = Stages(BY_NAME + GROWING.format("set()", f"cells.add({item})", ending))
    assert stages.in_general_tier(stages.slices(stages.blocks)[0]) == stages.hits != set()


BESIDE_A_FALL = """
def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    hp = 20
    for _ in range(30):
        hp -= rng.irandom(2)
    {}
"""


def has_exit_on_hp(ending):
    """It also asserts that no stage loses a hit."""
    stages = Stages(BESIDE_A_FALL.format(ending.strip()))
    assert stages.hits
    slices = stages.slices(stages.blocks)
    for kept in slices:
        stages.in_general_tier(kept)
    return any("hp >= 0" in question.text for check in slices[0].exits for question in check.questions)


WALKED_DICT = """
    rooms = {{rng.irandom({}): at for at in range(5)}}
    found = []
    for key, value in rooms.items():
        found.append(value)
        {}
    return hp >= 0 and found[0] < 3
"""
CURE = "if hp < -9: rooms[99] = rooms.pop(key); hp = 0; break"


@pytest.mark.slow
@pytest.mark.parametrize("most", [9, 10**6])
@pytest.mark.parametrize(("step", "has_exit"), [("pass", True), (CURE, False), ("if hp < -9: rooms[99] = 0", False)])
def test_a_loop_over_an_unchanged_dict_blocks_no_exit(most, step, has_exit):
    assert has_exit_on_hp(WALKED_DICT.format(most, step)) == has_exit


COUNTING = """
def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    seen = {{"gold": 0}}
    for _ in range(9):
        kind, other = [("gold", "junk", "gem", "gold")[rng.irandom(3)] for _ in range(2)]
        {}
    return seen["gold"] >= 6
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "has_exit"), [("seen[kind] = seen.get(kind, 0) + 1", True), ("seen[kind] = seen.get(other, 0) + 2", False)]
)
def test_a_count_by_name_gets_an_exit(step, has_exit):
    stages = Stages(COUNTING.format(step))
    kept = stages.slices(stages.blocks)[0]
    assert bool(kept.exits) == has_exit
    assert stages.in_general_tier(kept) == stages.hits != set()


@pytest.mark.slow
@pytest.mark.parametrize("call", ["len(text.split())", "len(text.strip())", "text[0].isspace()"])
def test_the_spaces_of_ascii_text_block_no_exit(call):
    ending = f"text = ''.join(chr(rng.irandom(40)) for _ in range(6))\n    n = {call}\n    return hp >= 0 and n != 1"
    assert has_exit_on_hp(ending)


@pytest.mark.slow
def test_text_and_bytes_each_have_their_own_spaces():
    def spaces(rng, seed):
        codes = [seed, 97, seed + 64, 98, seed]
        text, data = "".join(map(chr, codes)), bytes([*codes, seed + 128])
        of_text = len(text.split()), len(text.strip()), text[0].isspace()
        return (*of_text, len(data.split()), len(data.strip()), data[:1].isspace())

    assert not Comparison(spaces).in_general_tier()[0]


@pytest.mark.slow
def test_a_set_of_strings_blocks_no_exit():
    ending = """
    names, tries = set(), 0
    while len(names) < 3:
        names.add("".join(chr(97 + rng.irandom(1)) for _ in range(1 + rng.irandom(9))))
        tries += 1
    return hp >= 0 and tries == 3
    """
    assert has_exit_on_hp(ending)


@pytest.mark.slow
def test_a_sum_of_few_weights_leans_on_no_limit():
    ending = """
    weights, tries = {name: 1 + rng.irandom(50) for name in "abcde" if rng.irandom(3)}, 0
    while rng.irandom(3):
        tries += 1
    total = sum(weights.values())
    return hp >= 0 and tries < total < 2**31
    """
    assert has_exit_on_hp(ending)


@pytest.mark.slow
def test_a_count_of_bits_may_rest_on_a_limit():
    healing = "big += (big * 1023 + 1023) * (hp < 0)\n        left, bits = big, 0\n"
    healing += "        while left: left &= left - 1; bits += 1\n        if bits > 70: hp, big = 50, 1"
    stages = Stages(FALLING.format(healing))
    assert len(stages.hits) > 5 * len(Stages(FALLING.format("pass")).hits)
    for kept in stages.slices(stages.blocks):
        stages.in_general_tier(kept)


@pytest.mark.slow
def test_a_fused_test_holds_for_an_item_with_a_narrower_range_than_the_list():
    text = """
def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    items = []
    items.append(rng.irandom(3))
    items.append(rng.irandom(13) - 10)
    return all(item >= -5 for item in items)
"""
    stages = Stages(text)
    kept = stages.slices(stages.blocks)[0]
    assert kept.exits and stages.in_general_tier(kept) == stages.hits != set()


MEETING = """
import decimal

def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    seen, flags = set(), 0
    for _ in range(20):
        kind = rng.irandom(11)
        seen.add("abcdefghijkl"[kind])
        flags |= 1 << kind
        {}
    return {}
"""


@pytest.mark.slow
@pytest.mark.parametrize(
    ("step", "verdict", "has_exit"),
    [
        ("pass", "'c' not in seen", True),
        ("pass", "seen.isdisjoint('a') and not flags & 6", True),
        ("if kind == 3: seen.discard('d')", "not flags >> 5 & 1", True),
        ("if kind == 3: seen.discard('c')", "'c' not in seen", False),
        ("if kind == 3: seen = set()", "'c' not in seen", False),
        ("if kind == 3: flags >>= 1", "not flags & 4", False),
        ("if kind == 3: flags = int(decimal.Decimal(flags) * 0)", "not flags & 4", False),
        ("pass", "'c' not in seen or 'd' not in seen", False),
        ("pass", "flags & 6 != 6", False),
    ],
)
def test_a_forbidden_bit_is_tested_as_it_is_set_unless_it_may_be_cleared(step, verdict, has_exit):
    stages = Stages(MEETING.format(step, verdict))
    kept = stages.slices(stages.blocks)[0]
    assert kept.exits_before_draw == has_exit and stages.hits
    stages.in_general_tier(kept)
    for kept in stages.slices(blocks_for_lanes(stages.space, stages.keep)):
        stages.in_lanes(kept)


@pytest.mark.slow
def test_a_limit_is_doubted_in_a_loop_that_is_rolled_only_for_deriving():
    ending = """
    big = 1
    for factor in [1 + 999 * rng.irandom(1) for _ in range(6)]:
        big *= factor
    return hp >= 0 or big > 2**45
    """
    assert not has_exit_on_hp(ending)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("total", "loop", "step", "can_pass"),
    [
        ("big", "for _ in range(1000)", "+= rng.irandom(1001) - 1", False),  # a million of these stay below 2**30
        ("big", "for _ in range(1100)", "+= rng.irandom(1001) - 1", True),
        ("big", "for _ in range(9)", "*= 2", True),
        ("big", "while rng.irandom(1)", "+= 1", True),
        ("totals[hp & 1]", "for _ in range(1000)", "-= rng.irandom(1000)", False),
        ("totals[hp & 1]", "for _ in range(1100)", "-= rng.irandom(1000)", True),
        ("totals[hp & 1]", "for _ in range(9)", "*= 2", True),
        ("totals[hp & 1]", "while rng.irandom(1)", "+= 1", True),
        ("totals[hp & 1]", "for _ in range(9)", "+= ord(('a\\U0010ffff' * 2)[rng.irandom(3) :][0]) >> 3", True),
    ],
)
def test_a_limit_that_a_total_cannot_reach_needs_no_probe(total, loop, step, can_pass):
    ending = f"""
    big, totals = 1, [1, 1]
    if seed * hp == 997:  # a prime, so no seed runs the loops
        for _ in range(1000):
            {loop}:
                {total} {step}
    return hp >= 0 and {total} != 7
    """
    stages = Stages(BESIDE_A_FALL.format(ending.strip()))
    stages.slices(stages.blocks)
    assert stages.trusts_limits.cache_info().misses == can_pass


PARTY = """
class Unit:
    def __init__(self, hp):
        self.hp = hp

def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    party = [Unit(10 + rng.irandom(5)) for _ in range(3)]
    for _ in range(20):
        party[rng.irandom(2)].hp -= rng.irandom(2)
    return {}
"""


@pytest.mark.slow
@pytest.mark.parametrize("verdict", ["sum(unit.hp for unit in party) >= 20", "all(unit.hp > 4 for unit in party)"])
def test_a_short_list_whose_items_change_later_gets_exits_item_by_item(verdict):
    stages = Stages(PARTY.format(verdict))
    kept = stages.slices(stages.blocks)[0]
    assert kept.exits_before_draw and stages.in_general_tier(kept) == stages.hits != set()


NEVER_EXACT = """
import math

def f(rng, seed):
    a, b, c = rng.irandom(9), rng.irandom(9), rng.irandom(9)
    if b == 3:
        return math.hypot({}, c) > 0
    return a == 5 and rng.irandom(3) == 1
"""


@pytest.mark.parametrize("part", ["1e70 * (c + 1)", "1e-100"])
def test_a_path_that_a_model_always_leaves_to_python_keeps_its_hits(part):
    stages = Stages(NEVER_EXACT.format(part))
    for kept in stages.slices(stages.blocks):
        assert stages.in_general_tier(kept) >= stages.hits != set()


MAY_BE_EMPTY = """
def f(rng, seed):
    rng.seed(seed * 2654435761 % 2**32)
    rooms, spare = [], []
    for _ in range(22):
        if rng.irandom(2) == 0:
            rooms, spare = spare, rooms
        if rng.irandom(9) == 0:
            rooms = []
        for _ in range(rng.irandom(2)):
            rooms.append([rng.irandom(9), rng.irandom(2)])
    if rng.irandom(3) == 0:
        return False
    gold = kinds = 0
    for room in rooms:
        for other in spare:
            gold += sum(other)
        gold += sum(room)
    for room in rooms:
        kinds |= 1 << room[0]
    return gold >= 100 and kinds & 384 >= 384
"""


def test_a_slice_keeps_the_test_that_its_loop_has_items():
    """No hit has an empty list. Without that test, a seed that has one would follow a pointer that was never set."""
    stages = Stages(MAY_BE_EMPTY)
    assert stages.hits
    for kept in stages.slices(stages.blocks):
        stages.in_general_tier(kept)

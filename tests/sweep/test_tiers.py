"""Which tier a search uses, how it is checked, and what it does when a tier fails it."""

import enum
import functools
import itertools
import math
import os
import random
import textwrap
import time
from fractions import Fraction

import numpy
import pytest
from helpers import ROOT, Notes, loot, plainly

import reroll
from reroll import RerollError
from reroll.compiler.backend import instructions
from reroll.compiler.ir import compare
from reroll.search import Draws, TextSeeds, Watcher, explain, search
from reroll.sweep import compiling
from reroll.sweep.filter_sources import load_filter
from reroll.sweep.hardware import threads
from reroll.sweep.program import Tier
from reroll.sweep.spaces.texts import Texts

pytestmark = pytest.mark.quick


def distinct_rolls(rng):
    return len({rng.irandom(9) for _ in range(6)}) <= 2


def rarely_a_hit(rng):
    return rng.draw() % 1000 == 1 and rng.draw() % 1000 == 0 and rng.irandom(10**6) == 7


def rarely_a_hit_in_a_dict(rng):
    table = {rng.irandom(999): 1}
    if max(table) > 500:
        table[rng.irandom(999)] = 2
    return len(table) == 3


@pytest.fixture
def faulty_vector_tier(monkeypatch):
    """Each `== 0` of the vector tier's lanes also lets 1 through."""
    rule, traced = compare.RULES["within"], compiling.vectorised

    def trace(*args, **options):
        with monkeypatch.context() as patch:
            patch.setitem(
                compare.RULES, "within", lambda g, a, ends: g.within(a, 0, 1) if ends == (0, 0) else rule(g, a, ends)
            )
            return traced(*args, **options)

    monkeypatch.setattr(compiling, "vectorised", trace)


@pytest.mark.parametrize("options", [{}, {"listed": 0}, {"limit": 40}], ids=["listing", "counting", "limit"])
def test_a_wrong_kernel_is_found_and_the_next_tier_answers(faulty_vector_tier, options):
    notes, expected = Notes(), plainly("gm8", loot, range(30_000))[: options.get("limit")]
    result = search("gm8", loot, range(30_000), watcher=notes, **options)
    assert (result.count, result.seeds, result.compiled) == (len(expected), expected[: options.get("listed")], True)
    assert "differs from Python" in notes.text
    assert "in the general tier" in notes.text


@pytest.mark.parametrize("keep", [rarely_a_hit, rarely_a_hit_in_a_dict])
def test_a_fault_shows_although_it_changes_no_verdict(keep, monkeypatch):
    """The generator adds where it should multiply, in both tiers."""
    translate = instructions.translate

    def faulty(w, node, type_, arg):
        if node.op == "mul" and node.args[1].detail == 134775813:
            return w.binary("add", arg(0, type_.bits), 7)
        return translate(w, node, type_, arg)

    monkeypatch.setattr("reroll.compiler.backend.body.translate", faulty)
    monkeypatch.setattr("reroll.compiler.backend.unit_text.translate", faulty)
    monkeypatch.setattr("reroll.sweep.checking.FREE_SECONDS", math.inf)
    notes = Notes()
    result = search("gm8", keep, range(3000), watcher=notes)
    assert (result.count, result.compiled) == (0, False)
    assert "in plain Python" in notes.text


def test_checks_go_on_to_the_end_of_a_search():
    seen = []

    class Recording(reroll.engine_class("gm8")):
        @reroll.compiler_hints.compiled_as(reroll.engine_class("gm8").seed)
        def seed(self, n):
            seen.append(n)
            super().seed(n)

    result = search(Recording, rarely_a_hit, range(2**30), listed=0)
    assert result.undecided == 0
    assert {seed >> 28 for seed in seen} >= {0, 1, 2, 3}


def test_a_slow_machine_gets_the_same_tier(monkeypatch):
    clock = itertools.count(0, 60)
    monkeypatch.setattr(time, "perf_counter", lambda: next(clock))
    unity = reroll.engine_class("unity")
    dungeon = load_filter(ROOT / "examples" / "dungeon.py", False, unity, None, None, print)
    compilation = compiling.Compilation(Texts(unity, TextSeeds("????"), range(99)), dungeon, Watcher(), Tier.VECTOR)
    compilation.run()
    assert compilation.tier > Tier.PYTHON


def test_compiling_shows_progress_and_ctrl_c_stops_it():
    class Impatient(Watcher):
        ticks = 0

        def progress(self, progress):
            self.ticks += progress.task == "compiling"
            if self.ticks == 2:
                raise KeyboardInterrupt

    result = search("gm8", distinct_rolls, range(10**6), watcher=Impatient())
    assert (result.interrupted, result.searched) == (True, 0)


def in_which_process(rng, seed):
    return Fraction(seed, 7).denominator == 1 and os.getpid() != PARENT


PARENT = os.getpid()


def test_plain_python_uses_other_cores(monkeypatch):
    monkeypatch.setattr(threads, "WORTH_WORKERS", 0)
    result = search("gm8", in_which_process, range(1, 7000), threads=2)
    assert (result.seeds, result.undecided) == (list(range(7, 7000, 7)), 6999)


def test_an_error_in_another_process_names_the_first_seed(monkeypatch):
    monkeypatch.setattr(threads, "WORTH_WORKERS", 0)
    with pytest.raises(RerollError, match=r"ZeroDivisionError.*seed 5000\)"):
        search("gm8", lambda rng, seed: Fraction(1, seed % 5000) > 2, range(1, 20_000), threads=2)


def sometimes_exact(rng):
    if rng.irandom(3):
        return rng.irandom(99) == 0
    return Fraction(rng.irandom(9), 3) == 1


def test_only_the_seeds_that_reach_a_refused_line_go_to_python():
    result = search("gm8", sometimes_exact, range(8000))
    assert result.seeds == plainly("gm8", sometimes_exact, range(8000))
    assert result.undecided == len(plainly("gm8", lambda rng: rng.irandom(3) == 0, range(8000)))
    assert not result.compiled


def test_an_estimate_counts_the_hits_that_python_decides():
    estimate = search("gm8", sometimes_exact, estimate=True).estimate
    assert estimate.hits / estimate.sampled == pytest.approx(0.75 * 0.01 + 0.25 * 0.1, rel=0.35)


STATEFUL = {
    "global": """
        best = -1
        def keep(rng):
            global best
            best, old = max(best, rng.irandom(10**4)), best
            return best > old""",
    "default": """
        def keep(rng, seen=[]):
            seen.append(1)
            return len(seen) % 700 == 0""",
    "attribute": """
        def keep(rng):
            keep.calls += 1
            return keep.calls % 900 == 0
        keep.calls = 0""",
    "iterator": """
        import itertools
        turns = itertools.count()
        def keep(rng):
            return next(turns) % 800 == rng.irandom(1)""",
    "generator": """
        import reroll
        other = reroll.engine("gm8", 5)
        def keep(rng):
            return other.irandom(499) == 0""",
    "numpy": """
        import numpy
        luck = numpy.random.default_rng(5)
        def keep(rng):
            return rng.irandom(20) == 0 and luck.random() < 0.5""",
    "seeded Random": """
        import random
        weather = random.Random(9)
        def keep(rng):
            return rng.irandom(20) == 0 and weather.random() < 0.5""",
    "bound method": """
        import itertools
        turn = itertools.cycle(range(7)).__next__
        def keep(rng):
            return rng.irandom(20) == 0 and turn() == 3""",
    "default factory": """
        import dataclasses, itertools
        ids = itertools.count()
        @dataclasses.dataclass
        class Mob:
            id: int = dataclasses.field(default_factory=lambda: next(ids))
        def keep(rng):
            return rng.irandom(20) == 0 and Mob().id % 2""",
    **{
        f"cached list, {size}": f"""
        import functools
        @functools.lru_cache(maxsize={size})
        def pool(tier):
            return list(range(tier * 10, tier * 10 + 5))
        def keep(rng):
            rng.ds_list_shuffle(items := pool(rng.irandom(2)))
            return items[0] % 10 == 0 and rng.irandom(9) == 0"""
        for size in (None, 128)
    },
    "seldom": """
        left = [3]
        def keep(rng):
            if rng.irandom(299) or not left[0]:
                return False
            left[0] -= 1
            return True""",
}


@pytest.mark.parametrize("text", STATEFUL.values(), ids=STATEFUL)
def test_a_filter_that_keeps_state_gets_a_plain_loops_answer(text, tmp_path):
    (path := tmp_path / "stateful.py").write_text(text := textwrap.dedent(text))
    exec(text, namespace := {})
    notes = Notes()
    assert search("gm8", path, range(4000), watcher=notes).seeds == plainly("gm8", namespace["keep"], range(4000))
    assert "each seed in turn" in notes.text


def test_a_cache_of_numbers_is_not_state():
    @functools.lru_cache
    def odds(level):
        return (level, float(Fraction(level, 9)))

    def keep(rng):
        return Fraction(odds(rng.irandom(9))[0], 3) > 2

    notes = Notes()
    assert search("gm8", keep, range(2000), watcher=notes).seeds == plainly("gm8", keep, range(2000))
    assert "each seed in turn" not in notes.text


@pytest.mark.parametrize("module", [random, numpy.random], ids=["random", "numpy"])
def test_a_modules_generator_is_refused_unless_the_filter_seeds_it(module):
    def seeded(rng, seed):
        module.seed(seed)
        return module.random() < 0.05

    def unseeded(rng):
        return rng.irandom(20) == 0 and module.random() < 0.5

    assert search("gm8", seeded, range(600)).seeds == [seed for seed in range(600) if seeded(None, seed)]
    with pytest.raises(RerollError, match="no seed decides"):
        search("gm8", unseeded, range(600))


def test_the_general_tier_ranks_and_searches_positions():
    def variety(rng):
        return len({rng.irandom(20) for _ in range(12)})

    scores = sorted(((variety(reroll.engine("gm8", seed)), -seed) for seed in range(5000)), reverse=True)
    ranked = search("gm8", variety, range(5000), top=5)
    assert (ranked.seeds, ranked.compiled) == ([-seed for _, seed in scores[:5]], True)
    for engine in ("gm8", "gamemaker"):
        rng, expected = reroll.engine(engine, 3), []
        for position in range(9000):
            expected += [position] * distinct_rolls(rng.copy())
            rng.draw()
        found = search(engine, distinct_rolls, Draws(range(9000), seed=3))
        assert (found.draws, found.compiled) == (expected, True)


def test_explain_names_the_tier_the_stages_and_the_lines():
    staged = explain("gm8", lambda rng: rng.irandom(99) == 0 and sum(rng.irandom(9) for _ in range(30)) > 190)
    assert staged.tier == "vector"
    assert staged.stages[0].survival == pytest.approx(0.01, rel=0.2)
    assert [trial.chosen for trial in staged.trials].count(True) == 1 < len(staged.trials)
    general = explain("gm8", sometimes_exact, range(10**4))
    assert general.tier == "vector"  # and the general tier behind it names the line
    assert general.undecided[0].place.endswith(f"line {sometimes_exact.__code__.co_firstlineno + 3}")
    assert general.undecided[0].share == pytest.approx(0.25, abs=0.1)
    plain = explain("gm8", lambda rng: Fraction(rng.irandom(9)) == 1, range(10**4))
    assert plain.tier == "python"
    assert "making a Fraction" in plain.reasons[-1]


@pytest.mark.parametrize("keep", [loot, distinct_rolls])
def test_explain_shows_the_code(keep):
    shown = {form: explain("gm8", keep, range(100), show=form).code for form in ("ir", "llvm", "asm")}
    assert "0x8088405" in shown["ir"]
    assert "134775813" in shown["llvm"]
    assert "main:" in shown["asm"]


def test_explain_shows_a_kernel_for_a_gpu_only_where_there_is_one():
    assert ".entry" in explain("gm8", loot, range(100), show="ptx").code
    with_a_sine = explain("gm8", lambda rng: math.sin(rng.random(9)) > 0, range(100), show="ptx").code
    assert with_a_sine.startswith("// The processor gets each seed that meets math.sin")
    with pytest.raises(RerollError, match="GPU cannot take positions"):
        explain("gamemaker", loot, Draws(range(100), seed=1), show="ptx")


class Status(enum.IntFlag):
    POISON = 1
    BURN = 2
    STUN = 4


class Doubled:
    def __get__(self, room, cls):
        return room.width * 2


class Room:
    walls = Doubled()

    def __init__(self, width):
        self.width = width

    @functools.cached_property
    def area(self):
        return self.width**2


def test_descriptors_and_combined_flags_are_not_state():
    def keep(rng):
        room, status = Room(rng.irandom(9)), Status(rng.irandom(7))
        return room.area > room.walls and Status.STUN in status

    notes = Notes()
    found = search("gm8", keep, range(2000), watcher=notes)
    assert list(found.seeds) == [seed for seed in range(2000) if keep(reroll.engine("gm8", seed))]
    assert "all seeds share" not in notes.text

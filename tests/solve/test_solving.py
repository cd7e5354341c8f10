"""Solving against plain loops on small congruential engines, and against OpenJDK's answers on Java's 48 bits."""

import json
import random
import re
from collections import Counter

import pytest
from helpers import Notes, answer

import reroll
from reroll.search import SearchStopped, explain, search
from reroll.solve import candidates, lattices, planner, running

ALL = range(2**48)


ENGINE = """
from reroll import Engine, unsigned

class Small(Engine):
    s: unsigned({bits})
    draw_bits = {bits} - {shift}
    seeds = range(2**{bits})

    def seed(self, n):
        self.s = ({seeding}) % 2**{bits}

    def draw(self):
        self.s = (self.s * {multiplier} + {increment}) % 2**{bits}
        return self.s >> {shift}

    def unit(self):
        return self.draw() / 2**self.draw_bits

    def scaled(self, n):
        return self.draw() * n >> self.draw_bits

    def below(self, n):
        u = self.draw()
        while u >= 2**self.draw_bits - 2**self.draw_bits % n:
            u = self.draw()
        return u % n

    def as_java(self, n):
        while True:
            u = self.draw()
            if u - u % n + n - 1 < 2**self.draw_bits:
                return u % n
"""


DERIVED = ["seed + {a}", "seed * {odd} + {a}", "(seed ^ {a}) + {odd}", "seed * seed * 2 + seed + {a}", "seed * 6 + {a}"]


def generated_test(source):
    n, share = source.choice([4, 5, 6, 8, 10, 12]), source.choice([0.05, 0.1, 0.2, 0.3])
    v, call = source.randrange(n), source.choice(["below", "as_java", "scaled"])
    return source.choice(
        [
            f"rng.unit() < {share}",
            f"rng.unit() > {1 - share}",
            f"0.4 < rng.unit() < {0.4 + share}",
            f"not {share / 2} < rng.unit() < {1 - share / 2}",
            f"rng.{call}({n}) == {v}",
            f"rng.{call}({n}) == {v}",
            f"rng.{call}({n}) in (0, {v})",
            f"rng.draw() % {n} == {v}",
            f"rng.draw() & 7 == {v % 8}",
            f"rng.{call}(6) + rng.{call}(6) == {v % 11}",
            f"sum(rng.unit() < {share} for _ in range(4)) >= 3",
            f"max(rng.unit(), rng.unit()) < {2 * share}",
            f"rng.unit() + rng.unit() > {2 - 2 * share}",
            f"(rng.scaled(4) if rng.unit() < 0.5 else 0) + rng.scaled({n}) <= 1",
            "abs(rng.below(12) - 12 - rng.below(12)) <= 2",
            f"(rng.below(8 * {v % 2 + 1} + 4) - 14) ** 2 + 2 * rng.below(6) < 14",
            f"'abcabd'[rng.{call}(6)] == 'a'",
            f"rng.unit() < {share} or rng.unit() < {share}",
            f"not (rng.{call}({n}) != {v} or rng.unit() > {2 * share} or rng.{call}(4) == 0)",
            f"rng.unit() > {share} and rng.{call}({n}) == {v} and rng.unit() < 0.5",
        ]
    )


def generated(number, bits):
    source = random.Random(number)
    constants = {"a": source.getrandbits(30), "odd": source.getrandbits(20) | 1}
    engine = ENGINE.format(
        bits=bits,
        shift=source.choice([0, 3, 5, 7]),
        multiplier=source.getrandbits(bits) // 4 * 4 + 1,
        increment=source.getrandbits(bits) | 1,
        seeding=source.choice(["n", "n ^ {a}", "n * {odd} + {a}", "(n + {a}) ^ {odd}"]).format(**constants),
    )
    lines = []
    for _ in range(source.randint(3, 5)):
        if source.random() < 0.25:
            lines.append(f"rng.seed({source.choice(DERIVED).format(**constants | {'a': source.getrandbits(30)})})")
        lines.append(f"if not ({generated_test(source)}): return False")
    keep = "def keep(rng, seed):\n" + "".join(f"    {line}\n" for line in [*lines, "return True"])
    first = source.choice([0, 0, -(2 ** (bits - 1)), source.getrandbits(bits), 2**40])
    size = source.choice([2**16, 2**16, 50_001, 2**17]) << max(bits - 20, 0) // 4
    return engine + "\n" + keep, range(first, first + size * (step := source.choice([1, 1, 1, 3])), step)


def check_generated(number, bits, tmp_path, monkeypatch):
    """Returns the method, if it spared three seeds in four. The range may be a part of the seeds, or many periods.

    The costs are set as for a large search, and differently each time, so that every method gets its turn.
    """
    solutions = []
    monkeypatch.setattr(planner, "QUICK", 0)
    monkeypatch.setattr(planner, "WINDOW_CANDIDATES", [2**22, 300][number % 2])
    monkeypatch.setattr(planner, "FEW_CANDIDATES", 10)
    monkeypatch.setattr(lattices, "FEW_CANDIDATES", 10)

    def solution_for(space, keep, span, costs, blocks):
        costs = planner.Costs(1e-3, [1, 1, 300][number % 3], most_seconds=len(span) * 1e-3)
        solutions.append(planner.solution_for(space, keep, span, costs, blocks))
        return solutions[0]

    monkeypatch.setattr(running, "solution_for", solution_for)
    text, seeds = generated(number, bits)
    (path := tmp_path / f"case{number}.py").write_text(text)
    names = {}
    exec(text, names)
    rng, expected = names["Small"](), []
    for seed in seeds:
        rng.seed(seed)
        expected += [seed] if names["keep"](rng, seed) else []
    result = search(str(path), path, seeds, method="solve", threads=2)
    assert result.seeds == expected, (number, text)
    is_solved = solutions and solutions[0].candidates / len(seeds) + solutions[0].lows.share <= 0.25
    return result.method if is_solved else "sweep"


@pytest.mark.parametrize("group", range(4))
@pytest.mark.slow
def test_generated_filters_give_a_plain_loops_hits(group, tmp_path, monkeypatch):
    numbers = range(40 * group, 40 * group + 40)
    methods = Counter(check_generated(n, (16, 18, 20, 22, 28)[n % 5], tmp_path, monkeypatch) for n in numbers)
    assert methods["sweep"] < 18 and len(methods) == 4, methods


def twelve_eyes(rng):
    return all(rng.nextFloat() > 0.9 for _ in range(12))


def test_twelve_eyes_in_all_of_javas_seeds():
    result = search("java", twelve_eyes, ALL)
    assert (result.count, result.method, result.searched) == (298, "lattice", 2**48)
    assert result.seeds[:3] == [1698155028574, 3324220183531, 3327277618228] and result.seeds[-1] == 280968587228684
    assert search("java", twelve_eyes, range(3324220183531, 2**43), limit=2).seeds == result.seeds[1:3]
    assert search("java", twelve_eyes, range(-(2**63), 2**63), limit=1).seeds == [1698155028574 - 2**63]


def test_tests_that_are_joined_by_or_are_solved_as_separate_ones_are():
    def joined(rng):
        if rng.nextInt(16) != 11 or rng.nextInt(6) != 1 or rng.nextInt(16) != 9:
            return False
        return all(rng.nextInt(16) == 3 for _ in range(9))

    def apart(rng):
        return all(rng.nextInt(size) == value for size, value in [(16, 11), (6, 1), (16, 9), *[(16, 3)] * 9])

    assert re.search(r"about \d+,\d{3} candidates", explain("java", joined, range(2**48)).method_reasons[0])
    assert search("java", joined, range(2**48)).seeds == search("java", apart, range(2**48)).seeds != []


def test_eleven_of_twelve_is_split_into_cases():
    result = search("java", lambda rng: sum(rng.nextFloat() > 0.9 for _ in range(12)) >= 11, range(2**42))
    assert result.method == "lattice" and {1698155028574, 4230217781554} < set(result.seeds)
    assert 400 < result.count < 560  # 2**42 * (12 * 0.9 / 10**11 + 1 / 10**12) is 479


def quad_hut(rng, seed):
    for rx, rz in (0, 0), (1, 1), (1, 0), (0, 1):
        rng.setSeed(rx * 341873128712 + rz * 132897987541 + seed + 14357620)
        x, z = rng.nextInt(24), rng.nextInt(24)
        if not (x <= 1 if rx else x >= 22) or not (z <= 1 if rz else z >= 22):
            return False
    return True


@pytest.mark.slow
def test_all_quad_huts():
    result = search("java", quad_hut, ALL, listed=0)
    assert (result.count, result.method) == (107_959, "lifting")  # from C, with the rejections


def dice_after_a_rejection(rng):
    return all(rng.nextInt(1000) % 8 == 3 for _ in range(5))


def test_a_hit_that_needs_a_rejection_is_found():
    """The low bits of such a seed fail the tests. The seed is made by stepping back from a draw that is rejected."""
    source = random.Random(1)
    while True:
        rng = reroll.engine("java", state=2**48 - 1 - source.getrandbits(26))
        rng.skip(-1)
        if dice_after_a_rejection(rng.copy()):
            break
    seed = rng.seed_behind()
    around = range(seed - 10**7, seed + 10**7)
    solved = search("java", dice_after_a_rejection, around, method="solve")
    assert solved.method != "sweep" and seed in solved.seeds
    assert solved.seeds == search("java", dice_after_a_rejection, around, method="sweep").seeds


def common(rng):
    return rng.nextFloat() < 0.01 and rng.nextFloat() < 0.1


def test_survivors_past_the_limit_of_memory_come_in_further_passes(monkeypatch):
    expected = search("java", common, range(2**24), method="sweep")
    monkeypatch.setattr(candidates, "MAX_KEPT", 9000)
    assert search("java", common, range(2**24), method="solve").seeds == expected.seeds
    assert search("java", common, range(2**24), method="solve", listed=0).count == expected.count


@pytest.mark.parametrize("keep", [common, dice_after_a_rejection])
def test_a_checkpoint_moves_between_solving_and_sweeping(keep, tmp_path):
    class Interrupting(Notes):
        def progress(self, progress):
            if progress.hits:
                raise KeyboardInterrupt

    given = "java", keep, range(2**24)
    first = search(*given, method="solve", checkpoint=tmp_path / "c", watcher=Interrupting())
    assert first.interrupted and first.method != "sweep" and 0 < first.searched < 2**24
    assert search(*given, method="sweep", checkpoint=tmp_path / "c").seeds == search(*given, method="solve").seeds


def test_the_best_among_solved_seeds():
    def score(rng):
        rng.skip(12)
        return rng.nextInt(1000)

    hits = search("java", twelve_eyes, ALL).seeds
    expected = sorted(hits, key=lambda seed: -score(reroll.engine("java", seed)))[:5]
    result = search("java", twelve_eyes, ALL, top=5, score=score)
    assert (result.seeds, result.method) == (expected, "lattice")


def test_a_seed_that_raises_stops_a_solved_search_too():
    def keep(rng):
        return all(rng.nextFloat() > 0.9 for _ in range(10)) and 1 / rng.nextInt(2) > 5

    with pytest.raises(SearchStopped, match="ZeroDivisionError"):
        search("java", keep, ALL)


def test_a_beginning_is_solved_where_the_rest_is_plain_python():
    def keep(rng):
        if not twelve_eyes(rng):
            return False
        return json.dumps({"tower": rng.nextInt(2)}).endswith("1}")

    hits = search("java", twelve_eyes, ALL).seeds
    assert search("java", keep, ALL).seeds == [seed for seed in hits if keep(reroll.engine("java", seed))]


def test_explain_says_why():
    assert "implies no interval" in explain("unity", lambda rng: rng.value() < 0.001, range(2**40)).method_reasons[0]
    report = answer("explain", "java", "-", "--seeds", "0..2**47", given="nextFloat() -> > 0.9\n" * 12)
    assert report["method"] == "lattice" and "A sweep would take" in report["method_reasons"][-1]

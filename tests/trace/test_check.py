"""`check`, on programs that are reproducible in spite of appearances, and the other way round."""

import multiprocessing
import os
import shutil
import sys

import pytest
from programs import written

from reroll import RerollError
from reroll.trace.check import check

START = "import random, time, uuid\nrandom.seed(1)\nNAMES = {'axe', 'bow', 'club', 'dart', 'flail', 'mace'}\n"


def checked(folder, source, python=sys.executable, **options):
    return check([python, str(written(folder, source))], **options)


def test_times_ids_addresses_and_unused_orders_are_no_difference(tmp_path):
    source = """
class Enemy:
    def __init__(self, name):
        self.name, self.born, self.id = name, time.time(), uuid.uuid4().hex

def play():
    started, second, label = time.perf_counter(), int(time.time()), repr(object())
    enemies, stock = [Enemy(name) for name in sorted(NAMES)], {name: 1 for name in NAMES}
    for _ in range(300):
        target = random.choice(enemies)
    print(started)

play()
"""
    verdict = checked(tmp_path, START + source)
    assert (verdict.reproducible, verdict.hash_seeds) == (True, [1, 2, 3, 1])


@pytest.mark.parametrize(
    "source",
    [
        "names = list(NAMES)\nfor name in sorted(names):\n    print(name, random.random())",
        "print({name: random.Random(name).random() for name in NAMES}['axe'])",
        "own = random.Random(); saved = own.getstate(); own.seed(3); print(own.random()); own.setstate(saved)",
        "from concurrent.futures import ThreadPoolExecutor as Pool\n"
        "with Pool(3) as pool:\n"
        "    print([pool.submit(lambda: time.sleep(0.002) or random.random()).result() for _ in range(9)])",
        "names = list(NAMES)\nprint(sorted(names)[random.randrange(len(names))])",
        "def pick(items):\n if items:\n  return random.choice(sorted(items))\nnames = list(NAMES)\npick(names)",
        "class G:\n def roll(s): random.choice(sorted(n[0] for n in s.bag))\ng = G(); b = g.bag = [*NAMES]; g.roll()",
    ],
    ids=["sorted later", "a generator each", "state put back", "a pool in turn", "sorted", "passed on", "attribute"],
)
@pytest.mark.slow
def test_other_harmless_differences(source, tmp_path):
    assert checked(tmp_path, START + source, runs=2).reproducible


@pytest.mark.parametrize(
    ("source", "cause", "variable"),
    [
        ("random.choice(list(NAMES))", "order", None),
        ("items = list(NAMES); print(items[random.randrange(6)])", "order", "items"),
        ("class G:\n def __init__(s): s.t, s.bag = time.time(), list(NAMES); random.random()\nG()", "order", "s.bag"),
        ("items = list(NAMES); items[random.randrange(len(items))]", "order", "items"),
        ("items = list(NAMES)\nsorted(f'{random.random()}{n}' for n in items)", "order", "items"),
        (
            "class G:\n def f(s): s.b[random.randrange(6)]\n"
            "def main(g):\n bag = g.b = list(NAMES)\n if bag: g.f()\nmain(G())",
            "order",
            "s.b",
        ),
        ("first = hash('a') % 10**6; random.random()", "variable", "first"),
        ("random.seed(time.time_ns()); random.random()", "seed", None),
        ("random.Random().random()", "unseeded", None),
        ("random.seed(int(time.time())); random.random()", "seed", None),
        ("print(sorted(zip(NAMES, random.sample(range(9), 6))))", "output", None),
        ("random.random(); raise SystemExit(hash('a') % 200)", "output", None),
        ("random.uniform(0, time.time())", "argument", None),
    ],
)
def test_what_parts_runs(source, cause, variable, tmp_path):
    verdict = checked(tmp_path, START + source, jobs=2)
    assert (verdict.reproducible, verdict.difference.cause) == (False, cause)
    assert (verdict.variable and verdict.variable.name) == variable
    assert len(verdict.hash_seeds) == 2 or cause not in ("order", "unseeded")


@pytest.mark.skipif(not shutil.which("sh"), reason="There is no sh")
def test_a_child_that_never_draws_leaves_its_parents_variables_alone(tmp_path):
    source = """
import subprocess, sys
items = list(NAMES)
items[random.randrange(6)]
child = subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE)
"""
    wrapper = ["sh", "-c", '"$@" | cat', "sh"]  # which ends only after the child, too
    verdict = check([*wrapper, sys.executable, str(written(tmp_path, START + source))], runs=2)
    assert (verdict.reproducible, verdict.variable.name) == (False, "items")


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
@pytest.mark.parametrize("seeding", ["random.seed(n)", "pass"])
@pytest.mark.slow
def test_a_pool_of_processes(seeding, method, tmp_path):
    source = f"""
        import multiprocessing, random, time

        def work(n):
            {seeding}
            time.sleep(time.time_ns() % 7 / 1000)
            return random.random()

        if __name__ == "__main__":
            with multiprocessing.get_context("{method}").Pool(2) as pool:
                pool.map(work, range(20), 1)
    """
    assert checked(tmp_path, source, runs=2).reproducible == (seeding != "pass")


@pytest.mark.parametrize(("source", "message"), [("print(1)", "no draw"), ("import nothing", "ModuleNotFoundError")])
def test_a_program_that_never_draws_gets_no_verdict(source, message, tmp_path):
    with pytest.raises(RerollError, match=message):
        checked(tmp_path, source)


@pytest.mark.skipif("GAMES_PYTHON" not in os.environ, reason="GAMES_PYTHON names no Python with catanatron and mazelib")
def test_real_programs(tmp_path):
    catan = """
        from catanatron import Color, Game, RandomPlayer
        Game([RandomPlayer(colour) for colour in (Color.RED, Color.BLUE, Color.WHITE)], seed=42).play()
    """
    maze = """
        from mazelib import Maze
        from mazelib.generate.Prims import Prims
        maze = Maze(7)
        maze.generator = Prims(15, 15)
        maze.generate()
    """
    verdict = checked(tmp_path, catan, os.environ["GAMES_PYTHON"])
    assert (verdict.difference.cause, verdict.variable.name) == ("order", "playable_actions")
    assert checked(tmp_path, maze, os.environ["GAMES_PYTHON"]).reproducible

"""What no seed decides is refused wherever it stands, and what only looks like it is not."""

import random
import runpy
import time
from fractions import Fraction
from pathlib import Path
from types import ModuleType

import pytest
from helpers import plainly, run

from reroll.errors import RerollError
from reroll.search import search

TOP = """\
import dataclasses, datetime, enum, fractions, logging, os, random, secrets, tempfile, time, uuid
from random import choice
from time import perf_counter as stopwatch
class Kind(enum.Enum):
    AXE = 1
@dataclasses.dataclass(frozen=True)
class Item:
    name: object
def roll(source=random):
    return source.random()
"""


def rare_filter(tmp_path, lines, top=TOP):
    """The lines run for 1 seed in 300, after a line that every seed reaches and that does not compile."""
    body = "".join(f"    {line}\n" for line in lines.split("; "))
    start = "def keep(rng, seed):\n    if fractions.Fraction(seed) % 300 != 299:\n        return False\n"
    (path := tmp_path / "f.py").write_text(top + start + body)
    return path


@pytest.mark.parametrize(
    "lines",
    [
        "return hash(f'item{seed}') % 2",
        "return hash((seed, (b'x',))) % 2",
        "return sum(map(hash, [str(seed)])) % 2",
        "return hash(Kind.AXE) % 2",
        "return hash(Item(str(seed))) % 2",
        "return hash(object()) % 3",
        "return random.random() < 0.5",
        "return choice([0, 1])",
        "return roll() < 0.5",
        "early = random.randint(0, 1); random.seed(seed); return early",
        "random.seed(); return random.random() < 0.5",
        "return random.Random().random() < 0.5",
        "return random.Random(seed).random() < random.random()",
        "return random.SystemRandom().random() < 0.5",
        "return secrets.randbelow(2)",
        "return uuid.uuid4().int % 2",
        "return os.urandom(1)[0] % 2",
        "import numpy as np; return np.random.random() < 0.5",
        "import numpy as np; return np.random.default_rng().random() < 0.5",
        "return time.time() % 2 < 1",
        "return stopwatch() % 2 < 1",
        "return time.localtime().tm_sec % 2",
        "return datetime.datetime.now().second % 2",
        "return datetime.date.today().day % 2",
        "try: return time.time_ns() % 2; except Exception: return False",
    ],
)
def test_it_is_refused_after_a_line_that_does_not_compile(lines, tmp_path):
    with pytest.raises(RerollError, match="no seed decides"):
        search("gm8", rare_filter(tmp_path, lines), range(700), skip_errors=True)


@pytest.mark.parametrize(
    "lines",
    [
        "return hash((seed, 0.5, fractions.Fraction(1, 3), Item(7))) % 5",
        "return Item('axe') in {Item('axe'), Kind.AXE} and hash(seed)",
        "random.seed(seed); return choice([1, 1, 1, 0])",
        "own = random.Random(); own.seed(str(seed)); return roll(own) < 0.9",
        "import numpy as np; np.random.seed(seed); return np.random.random() < 0.9",
        "import numpy as np; return np.random.RandomState(seed).rand() < np.random.default_rng(seed).random() + 0.5",
        "return time.gmtime(seed).tm_sec and time.strftime('%S', time.gmtime(seed))",
        "return seed > 0 or time.time()",
        "logging.getLogger('quiet').makeRecord('', 0, '', 0, '', (), None); return tempfile.mktemp()",
    ],
)
def test_what_the_seed_does_decide_is_searched(lines, tmp_path):
    path = rare_filter(tmp_path, lines)
    assert search("gm8", path, range(700)).seeds == plainly_with_seed(runpy.run_path(path)["keep"]) != []


def plainly_with_seed(keep):
    return [seed for seed in range(700) if keep(None, seed)]


@pytest.mark.parametrize(
    "source",
    [
        "import functools, time\nluck = functools.cache(lambda: time.time())",
        "import functools\nluck = functools.cache(lambda: hash('axe'))",
        "from numpy.random import rand as luck",
        "import random as dice, typing\nfrom fractions import Fraction\n"
        "class Boss(typing.NamedTuple):\n    def luck(self): return dice.random()\n"
        "BOSS = Boss()\nluck = lambda: Fraction(1) and BOSS.luck()",
    ],
    ids=["cached clock", "cached hash", "numpy's function", "tuple's method"],
)
def test_it_is_refused_however_the_filter_gets_it(source, tmp_path):
    keep = "\ndef keep(rng):\n    return len({rng.irandom(9), 1}) == 1 and luck() % 1 > 2"
    (tmp_path / "f.py").write_text(source + keep)
    with pytest.raises(RerollError, match="no seed decides"):
        search("gm8", tmp_path / "f.py", range(700))


def test_a_function_is_watched_too_and_leaves_python_as_it_was():
    def salted(rng):
        return Fraction(rng.irandom(99)) == 7 and hash("axe") % 2

    def drawing(rng):
        return Fraction(rng.irandom(99)) == 7 and random.random() < 0.5

    def sound(rng):
        return Fraction(rng.irandom(99)) == hash(7)

    real = hash
    for keep in (salted, drawing):
        with pytest.raises(RerollError, match=r"test_unseeded.py, line \d+: no seed decides"):
            search("gm8", keep, range(2000))
    assert hash is real
    assert search("gm8", sound, range(2000)).seeds == plainly("gm8", sound, range(2000))


@pytest.mark.parametrize("use", ["len({Named(str(rng.irandom(99))), Named('7')}) == 1", "hash(Named('axe')) % 2"])
def test_a_hash_method_may_serve_a_set_but_not_decide(use, tmp_path):
    (path := tmp_path / "f.py").write_text(
        "class Named:\n    def __init__(self, name): self.name = name\n"
        "    def __eq__(self, other): return self.name == other.name\n"
        f"    def __hash__(self): return hash(self.name)\ndef keep(rng):\n    return {use}"
    )
    if use.startswith("hash"):
        with pytest.raises(RerollError, match="no seed decides"):
            search("gm8", path, range(700))
    else:
        expected = plainly("gm8", lambda rng: rng.irandom(99) == 7, range(700))
        assert search("gm8", path, range(700)).seeds == expected != []


@pytest.mark.parametrize(
    "lines",
    [
        "return random.random() < 0.5",
        "return roll() < 0.5",
        "from random import getrandbits; return getrandbits(1)",
        "return random.Random(seed).random() < random.Random().random()",
        "return random.Random(seed).random() < random.random()",
        "random.seed(seed); return time.time() % 2 < random.random()",
    ],
)
def test_it_is_refused_if_the_filter_holds_only_the_module(lines, tmp_path):
    top = "import fractions, random, time\ndef roll(source=random):\n    return source.random()\n"
    with pytest.raises(RerollError, match="no seed decides"):
        search("gm8", rare_filter(tmp_path, lines, top), range(700))
    assert type(random) is type(time) is ModuleType


def test_the_command_names_the_line():
    path = Path(__file__).parent / "cases" / "hash_after_fraction.py"
    assert "line 4: no seed decides" in run("search", "gm8", path, "--seeds", "0..9999", "--count", status=2).stderr


@pytest.mark.slow
def test_it_is_refused_in_a_worker(tmp_path, monkeypatch):
    monkeypatch.setattr("reroll.sweep.hardware.threads.WORTH_WORKERS", 0)
    path = rare_filter(tmp_path, "return seed == 8999 and random.random() < 0.5")
    with pytest.raises(RerollError, match="no seed decides"):
        search("gm8", path, range(9000), threads=2, listed=0)

"""Filters whose hits hang on a corner of Python behind a branch that samples seldom take."""

import runpy
import sys
from pathlib import Path

import pytest
from helpers import Notes, plainly

from reroll.search import search

CASES = Path(__file__).parent / "cases"
COUNTS = {"empty_view": 51, "counter_keyword": 18, "generator_dropped": 15, "map_goes_on": 29, "cache_equal_keys": 7}


@pytest.mark.parametrize(("name", "count"), COUNTS.items())
def test_the_count_is_that_of_a_plain_loop(name, count):
    notes = Notes()
    assert search("gm8", CASES / f"{name}.py", range(10**6), listed=0, threads=1, watcher=notes).count == count
    assert "differs from Python" not in notes.text


@pytest.mark.parametrize("name", ["cycle", "placeholder", "sum"])
def test_what_newer_pythons_do_otherwise(name):
    if name == "placeholder" and sys.version_info < (3, 14):
        pytest.skip("functools.Placeholder came with Python 3.14")
    path, seeds, notes = CASES / f"{name}_filter.py", range(8000), Notes()
    assert search("gm8", path, seeds, watcher=notes).seeds == plainly("gm8", runpy.run_path(path)["keep"], seeds) != []
    assert "differs from Python" not in notes.text


@pytest.mark.parametrize(
    "source",
    [
        "import itertools\nturns = itertools.cycle(range(3))",
        "import itertools\nturns = map(abs, itertools.chain.from_iterable(itertools.repeat(range(3))))",
        "def endless():\n    while True:\n        yield from range(3)\nturns = endless()",
        "import csv\nturns = csv.reader(['1', '2', '3'] * 999)",
    ],
    ids=["cycle", "chain", "generator", "csv"],
)
def test_an_iterator_that_hides_its_place_is_shared_state(source, tmp_path):
    source += "\ndef keep(rng):\n    return rng.irandom(20) == 0 and next(turns) in (2, ['3'])"
    (path := tmp_path / "f.py").write_text(source)
    expected = plainly("gm8", runpy.run_path(path)["keep"], range(3000))
    assert search("gm8", path, range(3000), checkpoint=tmp_path / "c").seeds == expected
    assert search("gm8", runpy.run_path(path)["keep"], range(3000)).seeds == expected

"""A checkpoint refuses a filter that has changed in any way, and takes one that has not."""

import json
import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from helpers import Notes, answer, run

from reroll.errors import RerollError
from reroll.search import search

# Each defines `f`, which gives something else once <N>, data.txt, data.db and the variable LEVEL go from 1 to 2.
HOLDERS = {
    "tuple's default": "import typing\nclass W(typing.NamedTuple):\n    n: int = <N>\nf = lambda: W().n",
    "tuple's method": "import typing\nclass W(typing.NamedTuple):\n    def n(self): return <N>\nX = W()\n"
    "f = lambda: X.n()",
    "field's factory": "from dataclasses import *\n@dataclass\nclass W:\n"
    "    n: int = field(default_factory=lambda: <N>)\nf = lambda: W().n",
    "field's metadata": "from dataclasses import *\n@dataclass\nclass W:\n    n: int = field(metadata={0: <N>})\n"
    "f = lambda: fields(W)[0].metadata[0]",
    "subclass": "class A: pass\nclass B(A): n = <N>\nf = lambda: A.__subclasses__()[0].n",
    "docstring": "class A: '<N>'\nf = lambda: int(A.__doc__)",
    "annotation": "class A: n: <N>\nf = lambda: A.__annotations__['n']",
    "field's flag": "from dataclasses import *\n@dataclass\nclass W:\n    n: int = field(compare=<N> > 1)\n"
    "f = lambda: W(1) == W(2)",
    "enum's method": "import enum\nclass E(enum.Enum):\n    A = 0\n    def n(self): return <N>\nX = {E.A}\n"
    "f = lambda: next(iter(X)).n()",
    "date": "import datetime\nD = {datetime.date(2026, 3, <N>), datetime.date(2025, 1, 1)}\nf = lambda: max(D).day",
    "array's type": "import numpy\nA = numpy.array([200], dtype='u<N>')\nf = lambda: int((A + A)[0])",
    "large array": "import numpy\nA = numpy.zeros(10**4)\nA[5000] = <N>\nf = lambda: A[5000]",
    "ufunc": "import numpy\nU = [numpy.add, numpy.subtract][<N> - 1]\nf = lambda: U(1, 1)",
    "regex's method": "import re\nM = re.compile('<N>').match\nf = lambda: bool(M('1'))",
    "dict's method": "G = {0: <N>}.get\nf = lambda: G(0)",
    "default factory": "import collections\nD = collections.defaultdict(lambda: <N>)\nf = lambda: D.default_factory()",
    "deque's limit": "import collections\nD = collections.deque(maxlen=<N>)\nf = lambda: D.maxlen",
    "getter": "import operator\nG = operator.itemgetter(<N>)\nf = lambda: G('abc')",
    "struct": "import struct\nS = struct.Struct('<N>B')\nf = lambda: S.size",
    "digest": "import hashlib\nH = hashlib.md5(b'<N>')\nf = lambda: H.digest()[0]",
    "ctypes": "import ctypes\nC = (ctypes.c_int * 1)(<N>)\nf = lambda: C[0]",
    "Random": "import random\nR = random.Random(<N>)\nf = lambda: R.getstate()[1][5]",
    "set's order": "S = set([[0, 8], [8, 0]][<N> - 1])\nf = lambda: next(iter(S))",
    "list or tuple": "X = [[], ()][<N> - 1]\nf = lambda: X == []",
    "lambdas on a line": "G, H = lambda: 1, lambda: 2\nf = [G, H][<N> - 1]",
    "function's attribute": "f = lambda: f.n\nf.n = <N>",
    "dispatcher": "import functools\ng = functools.singledispatch(abs)\ng.register(int, lambda x: <N>)\n"
    "f = lambda: g(0)",
    "list's attribute": "class L(list): pass\nX = L()\nX.n = <N>\nf = lambda: X.n",
    "metaclass": "class M(type):\n    n = <N>\nclass K(metaclass=M): pass\nf = lambda: K.n",
    "library's setting": "from decimal import *\nN = <N>\ngetcontext().prec = 27 + N\nf = lambda: Decimal(1) / 3",
    "globals": "LEVEL_A = <N>\nf = lambda: globals()['LEVEL_' + 'A']",
    "exec": "exec('f = lambda: abs(-<N>)')",
    "helper as a value": "import helper\ng = lambda table: table.LEVEL\nf = lambda: g(helper)",
    "helper by getattr": "import helper\nf = lambda: getattr(helper, 'level'.upper())",
    "helper imported late": "def f():\n    from helper import LEVEL\n    return LEVEL",
    "helper by name": "import importlib\nf = lambda: importlib.import_module('helper').LEVEL",
    "file at import": "import pathlib\nN = pathlib.Path('data.txt').read_text()\nf = lambda: N",
    "file on first use": "import functools, pathlib\n"
    "f = functools.cache(lambda: pathlib.Path(__file__).with_name('data.txt').read_text())",
    "database": "import sqlite3\nC = sqlite3.connect('data.db')\nf = lambda: C.execute('select * from t').fetchone()",
    "variable": "import os\nf = lambda: os.environ['LEVEL']",
    "variable by getenv": "from os import getenv\nf = lambda: getenv('level'.upper())",
}
LATE = "\ndef keep(rng, seed):\n    return seed == 900 and f() != 1\n"


def write(folder, source, number, monkeypatch):
    (folder / "f.py").write_text(source.replace("<N>", str(number)) + LATE)
    (folder / "data.txt").write_text(str(number))
    (folder / "helper.py").write_text(f"LEVEL = {number}")
    if "sqlite3" in source:
        with closing(sqlite3.connect(folder / "data.db")) as database:
            database.executescript(f"drop table if exists t; create table t as select {number}")
    monkeypatch.setenv("LEVEL", str(number))


@pytest.mark.filterwarnings("ignore::ResourceWarning")
@pytest.mark.parametrize("source", HOLDERS.values(), ids=HOLDERS)
def test_a_change_is_noticed_whatever_holds_it(source, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(tmp_path, source, 1, monkeypatch)
    first = search("gm8", "f.py", range(999), checkpoint="c", threads=1)
    again = search("gm8", "f.py", range(999), checkpoint="c", threads=1)
    assert (again.seeds, again.undecided) == (first.seeds, 0)
    write(tmp_path, source, 2, monkeypatch)
    with pytest.raises(RerollError, match="another filter"):
        search("gm8", "f.py", range(999), checkpoint="c", threads=1)


@pytest.mark.slow
def test_an_unchanged_filter_resumes_in_another_process_and_folder(tmp_path, monkeypatch):
    program = "import sys, os, reroll.search as s\nfor name in sys.argv[1:]:\n"
    program += "    os.chdir(name); s.search('gm8', 'f.py', range(999), checkpoint='c', threads=1)"
    for at, source in enumerate(HOLDERS.values()):
        (folder := tmp_path / "1" / str(at)).mkdir(parents=True)
        write(folder, source, 1, monkeypatch)
    for salt in "12":
        folders = sorted((tmp_path / salt).iterdir(), reverse=salt == "2")
        subprocess.run([sys.executable, "-c", program, *folders], check=True, env=os.environ | {"PYTHONHASHSEED": salt})
        shutil.move(tmp_path / salt, tmp_path / str(int(salt) + 1))


@pytest.mark.parametrize(
    ("engine", "source", "options"),
    [
        ("none", "def keep(seed):\n    return seed == 90<N>", {}),
        ("gm8", "def keep(rng, seed):\n    return seed != 90<N>\ndef score(rng, seed):\n    return seed", {"top": 3}),
    ],
    ids=["none", "ranking"],
)
def test_a_change_is_noticed_in_any_form_of_filter(engine, source, options, tmp_path):
    (path := tmp_path / "f.py").write_text(source.replace("<N>", "1"))
    search(engine, path, range(999), checkpoint=tmp_path / "c", **options)
    path.write_text(source.replace("<N>", "2"))
    with pytest.raises(RerollError, match="another filter"):
        search(engine, path, range(999), checkpoint=tmp_path / "c", **options)


def test_what_the_filter_does_not_use_may_change(tmp_path, monkeypatch):
    source = "import helper, os, pathlib\nLOG = pathlib.Path(__file__).with_name('log')\n"
    source += "def f():\n    LOG.write_text(str(os.environ.get('LEVEL')))\n    return helper.LEVEL"
    write(tmp_path, source, 1, monkeypatch)
    search("gm8", tmp_path / "f.py", range(999), checkpoint=tmp_path / "c")
    (tmp_path / "f.py").write_text("# A comment\nUNUSED = 5\n" + source + LATE)
    (tmp_path / "helper.py").write_text("LEVEL, OTHER = 1, 7")
    (tmp_path / "log").write_text("cleared")
    monkeypatch.setenv("OTHER", "7")
    notes = Notes()
    assert search("gm8", tmp_path / "f.py", range(999), checkpoint=tmp_path / "c", watcher=notes).undecided == 0
    assert not notes.text


@pytest.mark.slow
def test_a_file_that_only_a_worker_reads_is_listed(tmp_path, monkeypatch):
    monkeypatch.setattr("reroll.sweep.hardware.threads.WORTH_WORKERS", 0)
    source = "import fractions, pathlib\nDATA = pathlib.Path(__file__).with_name('data.txt')\n"
    source += "def keep(rng, seed):\n    return fractions.Fraction(seed) == 7777 and DATA.read_text() == '2'"
    (tmp_path / "f.py").write_text(source)
    (tmp_path / "data.txt").write_text("1")
    search("gm8", tmp_path / "f.py", range(9000), checkpoint=tmp_path / "c", threads=2)
    assert [row[1] for row in json.loads((tmp_path / "c").read_text())["inputs"]] == ["data.txt"]


@pytest.mark.slow
def test_the_command_names_the_file_that_has_changed(tmp_path, monkeypatch):
    write(tmp_path, HOLDERS["file on first use"], 1, monkeypatch)
    arguments = "--seeds", "0..999", "--checkpoint", tmp_path / "c"
    assert answer("search", "gm8", "f.py", *arguments, cwd=tmp_path)["seeds"] == [900]
    assert answer("search", "gm8", tmp_path / "f.py", *arguments)["undecided"] == 0
    (tmp_path / "data.txt").write_text("2")
    assert "data.txt, which has changed" in run("search", "gm8", tmp_path / "f.py", *arguments, status=2).stderr

"""Reads the examples in a page of the manual, and runs them in order.

| A block marked | Is |
| --- | --- |
| `console` | Commands after `$ `, each followed by what it prints. `...` stands for any text, such as a time |
| `pycon` | A session in Python, as `doctest` reads it |
| `sh` | Commands whose output the page does not show. Those that begin with `reroll` are run |
| `python` | A program, which must end without an error |
| `LANGUAGE title="NAME"` | A file, which is saved under that name for the examples after it |
| anything else | Not run |

A command must exit with 0, unless its line has a comment such as `# exits 1`.
"""

import doctest
import re
import shlex
import subprocess
import sys
from dataclasses import dataclass

BLOCK = re.compile(r'^```(\w+)(?: title="([^"]+)")?\n(.*?)^```', re.MULTILINE | re.DOTALL)
LOOSELY = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE
FORECAST = re.compile(r"^.*The range takes .*\n", re.MULTILINE)  # a search adds this line if the machine is slow
PROGRAMS = {"reroll": [sys.executable, "-m", "reroll"], "python": [sys.executable]}


@dataclass
class Block:
    language: str
    title: str
    text: str


def blocks(page):
    return [Block(*found) for found in BLOCK.findall(page.read_text("utf-8"))]


def run_examples(page, folder):
    for block in blocks(page):
        if block.title:
            (folder / block.title).parent.mkdir(parents=True, exist_ok=True)
            (folder / block.title).write_text(block.text, "utf-8")
        elif block.language == "python":
            output_of([sys.executable, "-c", block.text], folder)
        elif block.language == "pycon":
            (folder / "session.txt").write_text(block.text, "utf-8")
            flags = ["-o", "ELLIPSIS", "-o", "NORMALIZE_WHITESPACE"]
            output_of([sys.executable, "-m", "doctest", *flags, "session.txt"], folder)
        elif block.language == "sh":
            for line in block.text.splitlines():
                if line.startswith("reroll "):
                    assert "cannot compile" not in run_line(line, folder)
        elif block.language == "console":
            compare_transcript(block.text, folder)


def compare_transcript(text, folder):
    before, *commands = re.split(r"^\$ ", text, flags=re.MULTILINE)
    assert not before, f"A console block begins with a command: {before}"
    for command in commands:
        line, _, shown = command.partition("\n")
        printed = run_line(line, folder)
        if "--estimate" not in line:
            printed = FORECAST.sub("", printed)
        assert doctest.OutputChecker().check_output(shown, printed, LOOSELY), f"{line}\nprinted:\n{printed}"


def run_line(line, folder):
    program, *words = shlex.split(line, comments=True)
    words = [sys.executable if word == "python" else word for word in words]
    status = re.search(r"# exits (\d)", line)
    return output_of([*PROGRAMS[program], *words], folder, int(status[1]) if status else 0)


def output_of(command, folder, status=0):
    """What the command prints, with its notes and errors among it, as in a terminal."""
    done = subprocess.run(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, encoding="utf-8")
    assert done.returncode == status, f"{command}\nprinted:\n{done.stdout}"
    return done.stdout

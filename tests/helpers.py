"""What several test files share."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import reroll
from reroll.search import Watcher

ROOT = Path(__file__).parent.parent
COMMAND = [sys.executable, "-m", "reroll"]


def run(*arguments, given="", status=0, **options):
    options = {"cwd": ROOT} | options
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], input=given, capture_output=True, encoding="utf-8", **options
    )
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def answer(command, *arguments, **options):
    return json.loads(run(command, "--json", *arguments, **options).stdout)


def gml_errors(texts):
    if "GML_PARSER" not in os.environ:
        pytest.skip("GML_PARSER does not name @bscotch/gml-parser's parser.js")
    program = f"""
        const {{ parser }} = await import({json.dumps(Path(os.environ["GML_PARSER"]).as_uri())});
        const results = JSON.parse((await import("fs")).readFileSync(0, "utf8")).map((text) => parser.parse(text));
        const errors = results.map((each) => [...each.errors, ...each.lexed.errors].map((error) => error.message));
        console.log(JSON.stringify(errors));
    """
    command = ["node", "--input-type=module", "-e", program]
    return json.loads(subprocess.check_output(command, input=json.dumps(texts), text=True))


class Notes(Watcher):
    def __init__(self):
        self.text = ""

    def note(self, message):
        self.text += message


class Impatient(Watcher):
    """Presses Ctrl-C once so many points are done."""

    def __init__(self, done):
        self.done = done

    def progress(self, progress):
        if progress.done >= self.done:
            raise KeyboardInterrupt


def loot(rng):
    rare = 0
    for _ in range(rng.irandom_range(3, 6)):
        if rng.irandom(99) < 30 and rng.irandom(19) == 0:
            rare += 1
    return rare >= 2


def dice_total(rng):
    return sum(rng.irandom(5) for _ in range(8))


def plainly(engine, keep, seeds):
    return [seed for seed in seeds if keep(reroll.engine(engine, seed))]

"""Commands whose answers hang on corners of Python and of the engines. `exact/cases.json` says where each is from."""

import json
import shlex
from pathlib import Path

import pytest
from helpers import run

FOLDER = Path(__file__).parent / "exact"
CASES = json.loads((FOLDER / "cases.json").read_text())


@pytest.mark.parametrize("case", CASES, ids=lambda case: "-".join(case["command"].split()[1:3]))
def test_the_answer(case):
    expected = dict(case["expect"])
    done = run(*shlex.split(case["command"]), "--json", cwd=FOLDER, status=expected.pop("exit", 0))
    assert {key: json.loads(done.stdout)[key] for key in expected} == expected

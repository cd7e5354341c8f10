"""Every engine against reference values. Each file in vectors/ says where its values came from."""

import ast
import json
from pathlib import Path

import pytest

import reroll

pytestmark = pytest.mark.quick

FILES = sorted((Path(__file__).parent / "vectors").glob("*.json"))


def make_call(rng, text):
    name, _, arguments = text.partition("(")
    return getattr(rng, name)(*ast.literal_eval(f"[{arguments[:-1]}]"))


@pytest.mark.parametrize("path", FILES, ids=lambda path: path.stem)
def test_engine_matches_its_vectors(path):
    vectors = json.loads(path.read_text(encoding="utf-8"))
    assert vectors["source"]
    assert vectors["cases"]
    for case in vectors["cases"]:
        rng = reroll.engine(vectors["engine"], seed=case["seed"])
        for call, expected in case["calls"]:
            value = make_call(rng, call)
            if "decimals" in case and isinstance(expected, float):
                unit = 10 ** -case["decimals"]  # Unity's values were published to 7 digits, rounded twice
                expected = pytest.approx(expected, rel=0, abs=unit if vectors["engine"] == "unity" else unit / 2)
            assert value == expected, (case["seed"], call)

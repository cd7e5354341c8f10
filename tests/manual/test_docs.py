"""The manual's examples run, and print what it shows. `pages` says how each kind of block is read."""

import importlib
import re
import shutil
import subprocess
import sys

import pytest
from helpers import ROOT
from pages import compare_transcript, run_examples

from reroll.engines import NAMES

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_print_what_is_shown(page, tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONUNBUFFERED", "1")  # keeps notes and results in the order of a terminal
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    run_examples(page, tmp_path)


def test_output_that_differs_is_noticed(tmp_path):
    compare_transcript('$ python -c "print(6 * 7, 0.25)"\n42 ...\n', tmp_path)
    with pytest.raises(AssertionError, match="printed"):
        compare_transcript('$ python -c "print(6 * 7, 0.25)"\n43 ...\n', tmp_path)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_each_engine_is_listed_once_under_its_evidence():
    section = (ROOT / "docs" / "engines.md").read_text("utf-8").split("## ")[1]
    rows = [line for line in section.splitlines() if line.startswith("|")]
    assert sorted(re.findall(r"`([\w-]+)`", "".join(rows))) == sorted(NAMES)


def test_the_reference_lists_the_public_names():
    page = (ROOT / "docs" / "reference.md").read_text("utf-8")
    sections = re.findall(r"^## `([\w.]+)`\n\n\| Name \| Is \|\n.*?\n((?:\|.*\n)+)", page, re.MULTILINE)
    assert len(sections) == page.count("\n## ")
    for name, rows in sections:
        module = importlib.import_module(name)
        listed = {found for row in rows.splitlines() for found in re.findall(r"`(\w+)", row.split(" | ")[0])}
        assert listed >= set(getattr(module, "__all__", ()))
        assert all(hasattr(module, each) for each in listed)


def test_the_packages_are_attributes():
    code = "import reroll; reroll.search.search, reroll.crack.crack, reroll.testing.check_engine"
    subprocess.run([sys.executable, "-c", code], check=True)

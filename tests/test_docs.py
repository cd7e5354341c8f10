"""The manual's examples run. A block that cannot run here is marked `text` or `console`, and not `sh`."""

import importlib
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from reroll.engines import NAMES, engine_class

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
@pytest.mark.slow
def test_examples_run(page, tmp_path):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    commands = [([sys.executable, "-c", block], 0) for block in blocks(page, "python")]
    for line in "".join(blocks(page, "sh")).splitlines():
        if line.startswith("reroll "):
            words = [sys.executable if word == "python" else word for word in shlex.split(line, comments=True)]
            commands.append(([sys.executable, "-m", *words], int("# exits 1" in line)))
    for command, status in commands:
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        assert done.returncode == status, (command, done.stderr)
        assert "cannot compile" not in done.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([\w./-]*)(?:#([\w-]+))?\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]


def test_the_table_of_engines_gives_their_evidence():
    table = (ROOT / "docs" / "engines.md").read_text("utf-8")
    for name in NAMES:
        assert re.search(rf"^\| `{name}` \|.*\| {re.escape(engine_class(name).evidence)} \|$", table, re.MULTILINE)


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

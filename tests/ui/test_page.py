"""Each tab in Chromium, as a person would use it. With SCREENSHOTS set to a folder, they leave pictures there."""

import os
import random
import re
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from helpers import ROOT, plainly
from playwright.sync_api import expect

import reroll
from reroll.crack import crack

pytestmark = pytest.mark.xdist_group("ui")
MARKUP = "<img src=x onerror=alert(1)>"


def look(page, name):
    """It must also fit a narrow window."""
    for scheme, width in (("dark", 360), ("light", 1100)):
        page.emulate_media(color_scheme=scheme)
        page.set_viewport_size({"width": width, "height": 640})
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        if folder := os.environ.get("SCREENSHOTS"):
            page.wait_for_timeout(100)
            page.screenshot(path=Path(folder, f"{name}-{scheme}.png"), full_page=True)


def open_tab(page, name):
    page.get_by_role("link", name=name).press("Enter")
    (section := page.locator(f"[data-tab={name.lower()}]")).wait_for()
    return section


def test_crack(page):
    rng, tab = reroll.engine("gm8", 123456789), open_tab(page, "Crack")
    rolls = [rng.irandom(5) for _ in range(400)]
    tab.get_by_label("Engine").select_option("gm8")
    page.fill("#rolls", "".join(f"irandom(5) -> {roll}\n" for roll in rolls[:12]))
    expect(page.locator("#verdict")).to_contain_text("more rolls")
    for roll in rolls[12:22]:
        page.keyboard.type(f"irandom(5) -> {roll}\n")
    expect(page.locator("#verdict")).to_have_text("Found the state.")
    current = page.locator("#timeline [aria-current]")
    expect(current).to_have_text(f"next{rolls[22]}")
    page.press("#later", "Enter")
    page.reload()
    expect(current).to_have_text(f"+2{rolls[23]}")
    page.press("#earlier", "Enter")
    expect(current).to_have_text(f"next{rolls[22]}")
    tab.get_by_label("How many draws").fill("5")
    page.keyboard.press("Enter")
    expect(page.locator("#waits")).to_contain_text(f"Let {rolls[22:].index(5)} draw")
    look(page, "crack")
    page.press("#rolls", "Control+End")
    page.keyboard.type(f"irandom(5) -> {(rolls[22] + 1) % 6}\n")
    expect(page.locator("#marks mark")).to_have_text("23")
    expect(page.locator("#found")).to_be_hidden()
    look(page, "typo")


def test_crack_of_dice_from_an_unknown_engine(page):
    rng, tab = reroll.engine("java", 2026), open_tab(page, "Crack")
    tab.get_by_label("the die or the call").fill("d20")
    page.fill("#rolls", " ".join(str(rng.nextInt(20) + 1) for _ in range(20)))
    expect(page.locator("#timeline [aria-current]")).to_have_text(f"next{rng.nextInt(20) + 1}")
    expect(page.locator("#candidates")).to_contain_text("java")
    page.fill("#rolls", f"1\n2\n{MARKUP}\n3\n")
    expect(page.locator("#marks mark")).to_have_text("3")
    expect(page.locator("img")).to_have_count(0)


def test_search(page):
    tab = open_tab(page, "Search")
    tab.get_by_label("first rolls").fill("irandom(99) -> < 5\nirandom(5) -> 5")
    tab.get_by_label("First seed").fill("0")
    tab.get_by_label("Last seed").fill("9999")
    page.keyboard.press("Enter")
    seeds = plainly("gm8", lambda rng: rng.irandom(99) < 5 and rng.irandom(5) == 5, range(10_000))
    expect(page.locator("#tally")).to_have_text(f"{len(seeds)} seeds among the 10,000 searched.")
    with page.expect_download() as download:
        page.press("#export", "Enter")
    assert Path(download.value.path()).read_text().split() == ["seed", *map(str, seeds)]
    look(page, "search")
    tab.get_by_label("Engine").select_option("java")
    tab.get_by_label("first rolls").fill("nextInt(9999) -> 1\nnextInt(9999) -> 2")
    tab.get_by_label("Last seed").fill(str(2**47))
    page.keyboard.press("Enter")
    expect(page.locator("#tally")).to_have_text(re.compile("[1-9].* so far"))
    expect(tab.locator("progress")).to_be_visible()
    page.press("#cancel", "Enter")
    expect(page.locator("#tally")).to_contain_text("Cancelled")


def test_traces(page):
    def trace(*sites):
        draws = (f"draw\tmain\t\trand()\t{i}\t\t{site} < main.c:40 in main" for i, site in enumerate(sites))
        return "\n".join(["reroll trace 1", "seed\tmain\t\tsrand(42)", *draws, "end"])

    tab, usual = open_tab(page, "Traces"), [f"loot.c:{line} in drop" for line in range(10, 22)]
    texts = [trace(*usual), trace(*usual[:5], "<i>sparks.c:7 in draw", *usual[5:])]
    drop = "texts => texts.reduce((all, text) => (all.items.add(new File([text], 'a.log')), all), new DataTransfer())"
    tab.dispatch_event("drop", {"dataTransfer": page.evaluate_handle(drop, texts)})
    expect(page.locator("#cause")).to_contain_text("extra")
    expect(page.locator("#right .parting")).to_contain_text("<i>sparks.c:7")
    expect(leaf := page.locator("#tree .leaf").first).to_have_text("<i>sparks.c:7 in draw 0 | 1")
    look(page, "traces")
    page.press("#tree summary", "Enter")
    expect(leaf).to_be_hidden()
    before = page.locator("#left").bounding_box()["width"]
    page.drag_and_drop("#divider", "#left")
    page.press("#divider", "ArrowLeft")
    assert page.locator("#left").bounding_box()["width"] < before / 2
    tab.get_by_label("Right trace").set_input_files(ROOT / "examples" / "sunset.png")
    expect(tab.get_by_role("alert")).to_contain_text(re.compile("^the right file"))


def test_duel(page):
    open_tab(page, "Duel")
    page.keyboard.type("rps" * 15)
    expect(page.locator("#guessed")).to_contain_text("45 rounds")
    expect(page.locator("#score")).to_have_text(re.compile(r"You \d, computer [34]\d"))
    expect(page.locator("#habits")).to_contain_text("100%")
    score = page.text_content("#score")
    page.reload()
    expect(page.locator("#score")).to_have_text(score)
    look(page, "duel")


@pytest.mark.slow
def test_audit(page):
    tab, rolls = open_tab(page, "Audit"), random.Random(1).choices("1234566", k=600)
    tab.get_by_label("Paste").fill(" ".join(rolls))
    tab.get_by_role("button", name="Audit").press("Enter")
    expect(page.locator("#judgement")).to_contain_text("fail")
    expect(page.locator("#charts img")).to_have_count(3)
    look(page, "audit")
    text = "Our table\r\n\r\nroll\r\n1\r\n6\r\n3\r\n".encode("utf-16")
    tab.get_by_label("drop a file").set_input_files({"name": "a.csv", "mimeType": "text/csv", "buffer": text})
    expect(page.locator("#judgement")).to_contain_text("too-short")


def test_space(page):
    def of_view(code):
        return np.array(page.evaluate(f"import('./space.js').then(({{ view }}) => {code})"))

    tab = open_tab(page, "Space")
    expect(page.locator("#spacing")).to_contain_text("8 dimensions")
    look(page, "cloud")
    bases = [of_view("view.basis.map((row) => [...row])")]
    tab.get_by_label("Hidden axis", exact=True).fill("7")
    for mode in ("Pan", "Spin", "Turn"):
        tab.get_by_label(mode).check()
        page.drag_and_drop("#cloud", "#cloud", target_position={"x": 100, "y": 90})
        page.press("#cloud", "ArrowUp")
        bases.append(of_view("view.basis.map((row) => [...row])"))
    assert [np.flatnonzero((a != b).any(axis=1)).tolist() for a, b in pairwise(bases)] == [[], [0, 1], [0, 1, 6]]
    assert np.allclose(bases[-1] @ bases[-1].T, np.eye(8), atol=1e-12)
    rng = reroll.engine("gm8", 1)
    assert of_view("view.along(0)[0]") == pytest.approx(bases[-1][0] @ [rng.random(1) for _ in range(8)], abs=1e-6)
    page.press("#planes", "Enter")
    length = float(re.search(r"1/([\d.]+)", page.text_content("#spacing"))[1])
    assert abs(np.exp(2j * np.pi * length * of_view("[...view.along(0).slice(0, 999)]")).mean()) > 0.99
    look(page, "planes")
    tab.get_by_label("Dimensions").fill("1000")
    page.keyboard.press("Tab")
    expect(page.locator("#spacing")).to_contain_text("1000 dimensions")


def test_this_browsers_own_random_numbers_are_predicted(page):
    values = page.evaluate("[...Array(200)].map(Math.random)")
    found = crack(list(map(str, values[:8])), call="Math.random()", next=192)
    assert (found.status, found.candidates[0].next) == ("unique", values[8:])

"""The page in Chromium: how soon a further roll or a found place shows, the beeps' timing, and frame rates."""

import shutil
import statistics
import subprocess
import sys
import tempfile
from itertools import pairwise

from playwright.sync_api import sync_playwright

import reroll
from reroll.rolls import bind_formula

ROLL = """(line) => new Promise((resolve) => {
    const start = performance.now(), verdict = document.getElementById("verdict"), rolls = document.forms.crack.rolls;
    rolls.value += line;
    rolls.dispatchEvent(new Event("input", { bubbles: true }));
    new MutationObserver(() => resolve([performance.now() - start, document.querySelectorAll("#candidates tr").length]))
        .observe(verdict, { childList: true });
})"""
FRAMES = """async (key) => {
    const times = [];
    while (times.length < 120) {
        if (key) document.getElementById("cloud").dispatchEvent(new KeyboardEvent("keydown", { key }));
        times.push(await new Promise(requestAnimationFrame));
    }
    return [119000 / (times.at(-1) - times[0]), Math.max(...times.slice(1).map((time, i) => time - times[i]))];
}"""
LISTEN = """() => {
    addEventListener("pointerdown", (event) => { window.pressed = event.timeStamp; window.last = null; }, true);
    const { start } = OscillatorNode.prototype;
    OscillatorNode.prototype.start = function (at) { window.last ??= [this.context, at]; start.call(this, at); };
}"""
# When the last beep left the speaker, by the audio clock's reading just after it.
HEARD = """() => {
    const [audio, at] = last, { contextTime, performanceTime } = audio.getOutputTimestamp();
    return performanceTime + 1000 * (at - contextTime) - pressed;
}"""
PLACES = [
    ("gamemaker", "irandom(5)", 20),
    ("python", "randint(1, 6)", 20),
    ("unity", "Range(1, 7)", 20),
    ("v8", "random()", 6),
    ("dotnet", "Next(1, 101)", 10),
    ("gm8", "irandom(5)", 22),
]
CASES = [
    ("gm8", "gm8", "irandom(5)", 22),
    ("gamemaker", "gamemaker", "irandom(99)", 10),
    ("unity", "unity", "Range(1, 101)", 11),
    ("java", "", "nextInt(100)", 11),
]


def rolls(page, address):
    for engine, chosen, call, count in CASES:
        page.goto(address)
        page.get_by_role("status").first.wait_for()
        page.fill("#rolls", "")
        page.select_option("[name=crack] select", chosen)
        page.get_by_text("Type or paste").wait_for()
        rng = reroll.engine(engine, 1234567)
        steps = [page.evaluate(ROLL, f"{call} -> {eval(f'rng.{call}', {'rng': rng})}\n") for _ in range(count)]
        few = [now for (_, rows), (now, _) in pairwise(steps) if rows]
        print(f"{chosen or 'unknown engine'}: median {statistics.median(few):.0f} ms, slowest {max(few):.0f} ms")
        print("  each roll:", *(f"{ms:.0f}" for ms, _ in steps), flush=True)
    page.fill("#rolls", "")


def places(page, address):
    """Further rolls, and then rolls after 99,000 unseen draws, one at a time until the place is found."""
    for engine, call, count in PLACES:
        page.goto(address)
        page.fill("#rolls", "")
        page.select_option("[name=crack] select", engine)
        rng = reroll.engine(engine, 123456)
        term = bind_formula(call, type(rng))
        page.fill("#rolls", "".join(f"{call} -> {term.value(rng)}\n" for _ in range(count)))
        page.get_by_text("Found the state.").wait_for()
        further, finding = [], []
        while len(further) < 5 or not page.text_content("#passed"):
            page.wait_for_timeout(500)  # as fast as anyone types
            times = further if len(further) < 5 else finding
            rng.skip(99_000 if times is finding and not finding else 0)
            times.append(page.evaluate(ROLL, f"{call} -> {term.value(rng)}\n")[0])
        print(f"{engine}: further rolls {max(further):.0f} ms at most, finding the place {max(finding):.0f} ms")


def beeps(page):
    page.get_by_label("No sooner").fill("4")
    page.get_by_label("How many draws").fill(">= 1")
    page.keyboard.press("Enter")
    page.locator("#start").wait_for()
    page.evaluate(LISTEN)
    length, errors = 1000 * float(page.text_content("#countdown").split()[0]), []
    for _ in range(10):
        page.click("#start")
        page.wait_for_timeout(length + 100)
        errors.append(page.evaluate(HEARD) - length)
    print("The last beep, against the press and the countdown's length:", *(f"{each:+.1f} ms" for each in errors))
    page.fill("#rolls", "")


def frames(page, address):
    page.goto(f"{address}#space")
    page.check("[value=turn]")
    for dimensions in (3, 1000):
        page.fill("[name=dimensions]", str(dimensions))
        page.keyboard.press("Tab")
        page.locator("#spacing", has_text=f"{dimensions} dimensions").wait_for()
        rate, longest = page.evaluate(FRAMES, "ArrowLeft")
        print(f"100,000 points in {dimensions} dimensions: {rate:.0f} frames a second, longest {longest:.0f} ms")
    page.goto(f"{address}#search")
    page.select_option("[name=search] select", "java")
    for name, text in (("conditions", "nextInt(9999) -> 1\nnextInt(9999) -> 2"), ("first", "0"), ("last", str(2**47))):
        page.fill(f"[name={name}]", text)
    page.keyboard.press("Enter")
    print("during a search: {:.0f} frames a second, longest {:.0f} ms".format(*page.evaluate(FRAMES)))


if __name__ == "__main__":
    sessions = tempfile.TemporaryDirectory()
    command = [sys.executable, "-m", "reroll", "ui", "--port", "0", "--no-open", "--sessions", sessions.name]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = server.stdout.readline().strip()
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            rolls(page, address)
            places(page, address)
            beeps(page)
            frames(page, address)
        finally:
            server.terminate()

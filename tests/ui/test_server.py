import http.client
import itertools
import json
import math
import time
from urllib.parse import urlsplit

import pytest
from driving import Server
from helpers import ROOT, Notes, run

import reroll
from reroll.algebra.spectral import shortest_dual_vector
from reroll.crack import Memory, crack
from reroll.games.registry import kit_names

pytestmark = [pytest.mark.xdist_group("ui"), pytest.mark.quick]


def request(address, path="", body=None, token=True, **headers):
    parts = urlsplit(address)
    connection = http.client.HTTPConnection(parts.netloc)
    headers = {name.replace("_", "-"): value for name, value in headers.items()}
    connection.request("POST" if body else "GET", (parts.path if token else "/") + path, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read().decode()


def last_news(address, task, **given):
    if task in ("search", "odds", "audit"):
        name = last_news(address, "start", kind=task, question=given)["result"]
        while (status := last_news(address, "job", name=name)["result"])["state"] == "running":
            time.sleep(0.01)
        return {"error": status["error"]} if status["error"] else last_news(address, "hits", name=name)
    return json.loads(request(address, f"api/{task}", json.dumps(given))[1].splitlines()[-1])


def test_it_answers_only_its_own_page(address):
    assert address.startswith("http://127.0.0.1:")
    assert request(address)[0] == 200
    assert request(address, token=False)[0] == request(address, "api/choices", "{}", token=False)[0] == 403
    assert request(address, Host="example.test")[0] == 403
    assert request(address, "api/choices", "{}", Origin="http://example.test")[0] == 403
    assert request(address, "../server.py")[0] == 404
    assert request(address, "api/start", "{}", Content_Length=str(2**30))[0] == 413
    assert "--port 0" in run("ui", "--no-open", "--port", urlsplit(address).port, status=2).stderr


@pytest.mark.parametrize(
    "task", ["crack", "wait", "landing", "route", "follow", "search", "odds", "traces", "audit", "cloud", "save"]
)
def test_it_opens_no_path_and_runs_no_code(address, task, tmp_path):
    code = f"open({str(tmp_path / 'ran')!r}, 'w')\ndef keep(rng):\n    return True\n"
    (path := tmp_path / "engine.py").write_text(code)
    names = "goal rolls wanted came conditions filter left right log source name".split()
    for engine, text in itertools.product((str(path), "gm8"), (str(path), code)):
        places = [{"engine": engine, "state": "1", "last_call": text, "anchors": [{"state": text}]}]
        assert "error" in last_news(
            address, task, engine=engine, places=places, tracks=places, **dict.fromkeys(names, text)
        )
    assert not (tmp_path / "ran").exists()


def test_no_kit_setting_or_dice_is_taken_for_a_path(address, tmp_path):
    (kit := tmp_path / "kit.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')\nKIT = 1\n")
    version = str(ROOT / "src" / "reroll" / "games" / "minecraft" / "versions" / "1.18.2.json")
    for task in ("kit", "show", "search", "estimate", "save-wishes"):
        assert "not one of the listed files" in last_news(address, task, kit=str(kit), seed="1")["error"]
    wishes = [{"condition": "slime_chunks"}]
    for task in ("show", "search", "estimate", "save-wishes"):
        news = last_news(address, task, kit="minecraft", seed="1", wishes=wishes, settings={"Version": version})
        assert "listed values" in news["error"]
    assert "no setting" in last_news(address, "show", kit="minecraft", seed="1", view={"version": version})["error"]
    (dice := tmp_path / "2d6").write_text("randint(1, 6) -> 1")
    assert "no dice notation" in last_news(address, "odds", of="dice", dice=str(dice))["error"]
    assert "not the name" in last_news(address, "job", name="../key")["error"]
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("kit", kit_names())
def test_the_first_values_of_each_wish_can_be_granted(address, kit):
    listed = last_news(address, "kit", kit=kit)["result"]
    examples = {each["condition"]: each for each in listed["examples"]}
    for condition in listed["conditions"]:
        needed = (each for each in condition["parameters"] if "default" not in each)
        values = {each["name"]: (each.get("values") or each.get("range") or [""])[0] for each in needed}
        wish = examples.get(condition["name"], {"condition": condition["name"], "values": values})
        if condition["name"] not in ("erratic", "shiny"):  # each asks for a setting first
            assert "result" in last_news(address, "save-wishes", kit=kit, wishes=[wish])


def test_wide_seeds_keep_their_digits(address):
    ends = dict.fromkeys(("first", "last"), 2**60 + 1)
    news = last_news(address, "search", engine="java", conditions="nextInt(6) -> 0..5", **ends)
    assert news["result"] == [[str(2**60 + 1), None]]


def test_the_shortest_dual_vector():
    assert sorted(map(abs, shortest_dual_vector(65539, 2**31, 3))) == [1, 6, 9]  # RANDU's
    vectors = (h for h in itertools.product(range(-9, 10), repeat=4) if any(h))
    shortest = min(math.hypot(*h) for h in vectors if sum(x * 1229**i for i, x in enumerate(h)) % 4096 == 0)
    assert math.hypot(*shortest_dual_vector(1229, 4096, 4)) == shortest


def test_a_crack_that_remembers_answers_as_a_fresh_one_does():
    class Sweeps(Notes):
        def progress(self, progress):
            self.text += "swept"

    rng, memory = reroll.engine("gamemaker", 77), Memory()
    lines = [f"irandom(99) -> {rng.irandom(99)}" for _ in range(6)]
    for count in range(2, 7):
        kept = crack(lines[:count], "gamemaker", memory=memory, watcher=(watcher := Sweeps()))
        fresh = crack(lines[:count], "gamemaker")
        assert (kept.status, kept.candidates) == (fresh.status, fresh.candidates)
    assert (kept.status, watcher.text) == ("unique", "")
    other = reroll.engine("gamemaker", 78)
    lines = [f"irandom(99) -> {other.irandom(99)}" for _ in range(7)]
    assert crack(lines, "gamemaker", memory=memory).candidates[0].seed == 78


@pytest.mark.slow
def test_text_seeds_are_suggested_by_the_kind_of_an_error_and_not_by_its_words(tmp_path):
    (tmp_path / "text.py").write_text("def keep(rng, seed): return len(seed) == 3")
    (tmp_path / "other.py").write_text("def keep(rng, seed): return int('no TypeError') == seed")
    with Server(tmp_path / "sessions", tmp_path / "text.py", tmp_path / "other.py") as server:
        text, other = (
            last_news(server.address, "search", engine="gm8", filter=name, first=0, last=9)["error"]
            for name in ("text.py", "other.py")
        )
    assert "If the seeds are text" in text
    assert "ValueError" in other and "If the seeds are text" not in other


def test_a_wait_needs_a_result_that_can_come(address):
    given = {"places": [{"engine": "gm8", "state": reroll.engine("gm8", 1).save(), "last_call": "irandom(5)"}]}
    assert "Add the result" in str(last_news(address, "wait", wanted="irandom(255)", **given))
    assert "What you want: " in str(last_news(address, "wait", wanted="irandom(5) -> 7", **given))


@pytest.mark.slow
def test_a_file_that_cannot_be_offered_is_refused_at_the_start(tmp_path):
    (tmp_path / "empty.py").write_text("x = 1")
    for name, message in (("empty.py", "has no engine"), ("absent.py", "Cannot read"), ("a.txt", "not a Python file")):
        assert message in run("ui", tmp_path / name, "--no-open", "--port", 0, status=2).stderr

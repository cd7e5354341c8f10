"""`crack --follow`, and the Lua script that writes its lines."""

import json
import shutil
import subprocess
from itertools import islice

import pytest
from helpers import COMMAND, ROOT, Notes, run

import reroll
from reroll import RerollError
from reroll.crack import follow
from reroll.files.growing import GrowingText, Rewritten

AMPLE = {"seconds": 600, "threads": 1}


def at(engine, position, seed=77):
    rng = reroll.engine(engine, seed)
    rng.skip(position)
    return rng


def dice(engine, first, count):
    rng = at(engine, first)
    return [int(rng.random(6)) for _ in range(count)]


class Session:
    """A file that is written a line at a time, each after the last one's answer."""

    def __init__(self, folder, engine, **keywords):
        self.path, self.notes = folder / "lines.txt", Notes()
        self.path.touch()
        self.updates = follow(self.path, engine, watcher=self.notes, **keywords, **AMPLE)

    def say(self, line):
        with self.path.open("a") as file:
            file.write(f"{line}\n")
        return next(self.updates)


def lines_of(text):
    for _ in range(3):
        text.poll()
    return [text.waiting.popleft() for _ in range(len(text.waiting))]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_a_line_comes_only_when_it_is_whole(encoding, end, tmp_path):
    (path := tmp_path / "lines.txt").touch()
    text, lines = GrowingText(path), []
    for byte in end.join(["frame 1 é", "", "12345", "unfinished"]).encode(encoding):
        with path.open("ab") as file:
            file.write(bytes([byte]))
        lines += lines_of(text)
    assert (lines, text.unfinished_line) == ([(1, "frame 1 é"), (2, ""), (3, "12345")], "unfinished")


@pytest.mark.parametrize("content", ["", "9\n", "1\n9\n", "9\n8\n7\n6\n"])
def test_a_file_that_is_emptied_edited_or_replaced(content, tmp_path):
    (path := tmp_path / "lines.txt").write_text("1\n2\n")
    text = GrowingText(path)
    assert lines_of(text) == [(1, "1"), (2, "2")]
    path.unlink()
    assert lines_of(text) == []
    path.write_text("1\n2\n3\n")  # as an editor saves a further line
    assert lines_of(text) == [(3, "3")]
    path.write_text(content)
    with pytest.raises(Rewritten):
        text.poll()
    assert lines_of(text) == list(enumerate(content.split(), 1))


@pytest.mark.parametrize("engine", ["gm8", pytest.param("gamemaker", marks=pytest.mark.slow)])
def test_states_with_a_savestate_and_a_target(engine, tmp_path):
    rng = at(engine, 0)
    limit = 2**rng.draw_bits // 500
    hits = [position for position in range(40_000) if rng.draw() < limit]
    session = Session(tmp_path, engine, target=[f"draw() -> 0..{limit - 1}"], per_frame=2)
    last = None
    for frame, position in [(10, 0), (11, 7), (12, 7), (13, 4001), (14, 8000), (15, 12_000), (11, 7), (12, 9)]:
        update = session.say(f"frame {frame} state {at(engine, position).save()}")
        wait = next(hit - position for hit in hits if hit >= position and (hit - position) % 2 == 0)
        assert (update.status, update.frame, update.position) == ("unique", frame, position)
        assert (update.draws, update.target, update.target_frames) == (
            last if last is None else position - last,
            wait,
            wait // 2,
        )
        last = position


def test_a_state_of_another_stream_begins_a_new_count(tmp_path):
    session = Session(tmp_path, "unity")
    places = [(0, 1), (5, 1), (0, 2), (3, 2), (5, 1), (-20, 1)]
    updates = [session.say(" ".join(map(str, at("unity", *place).shown_state()))) for place in places]
    assert [each.position for each in updates] == [0, 5, 0, 3, 5, -20]
    assert [each.draws for each in updates] == [None, 5, None, 3, None, -25]


FORMS = "{s}|0x{s:x}|${s:X}|{s:08X}|{i}|{f} {s:08x}|{f},{s}|{f}: 0x{s:08X}|{f}\t{i}|Frame={f} RNG={s:08X}".split("|")


@pytest.mark.parametrize("form", FORMS)
def test_the_ways_to_write_a_state(form, tmp_path):
    session = Session(tmp_path, "gm8")
    for position in (1, 4, 9, 10, 300):
        rng = at("gm8", position)
        update = session.say(form.format(s=rng.s, i=reroll.i32(rng.s), f=position + 50))
        assert (update.state, update.frame) == (rng.save(), position + 50 if "{f}" in form else None)


def test_digits_that_may_be_hexadecimal_are_not_guessed(tmp_path):
    session = Session(tmp_path, "gm8")
    states = [session.say(line).state for line in ("frame,state\n12345678", "1234ABCD", "12345678")]
    assert states == [None, "gm8:1234abcd", "gm8:12345678"]


def test_a_heading_may_put_the_frame_last(tmp_path):
    update = Session(tmp_path, "gm8").say("State;Frame\n152;1200")
    assert (update.state, update.frame) == (reroll.engine("gm8", 152).save(), 1200)


@pytest.mark.slow
def test_a_savestate_before_the_state_is_known(tmp_path):
    session = Session(tmp_path, "gm8", die=6)
    update = session.say("\n".join(str(roll + 1) for roll in dice("gm8", 50, 8) + dice("gm8", 3, 40)))
    while update.line < 48 or update.status != "unique":
        update = next(session.updates)
    assert update.state == at("gm8", 43).save()


def test_a_bad_line_is_passed_over_and_a_new_file_begins_afresh(tmp_path):
    session = Session(tmp_path, "gm8")
    session.say("state 152")
    assert "lines.txt, line 2: " in session.say("state 1 2 3").error
    assert "line 3" in session.say("irandom(5) -> 9").error
    assert session.say(f"irandom(99) -> {reroll.engine('gm8', 152).irandom(99)}").position == 1
    session.path.write_text("")
    assert (session.say("state 999").line, "rewritten" in session.notes.text) == (1, True)


def test_states_need_an_engine(tmp_path):
    with pytest.raises(RerollError, match="line 1: for states, name the engine"):
        Session(tmp_path, None).say("frame 1 state 0x1234")


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["gm8", "gms1"])
def test_rolls_through_a_savestate_a_gap_and_a_typo(engine, tmp_path):
    keywords = {"call": "floor(random(6))", "state": at(engine, 0).save(), "target": ["floor(random(256)) -> 0"]}
    session = Session(tmp_path, engine, **keywords)
    rng = at(engine, 0)
    hits = [position for position in range(5000) if rng.random(256) < 1]
    for first, count in [(0, 16), (16, 5), (3, 14), (900, 16), (2_000_000, 32)]:
        updates = [session.say(roll) for roll in dice(engine, first, count)]
        last = updates[-1]
        assert (last.status, last.position, last.draws) == ("unique", first + count, 1)
        assert (last.state, last.next) == (at(engine, first + count).save(), dice(engine, first + count, 5))
        assert first > 1000 or last.target == min(hit for hit in hits if hit >= last.position) - last.position
    rolls = dice(engine, 2_000_032, 12)
    updates = [session.say(roll) for roll in [(rolls[0] + 1) % 6, *rolls[1:]]]
    assert (updates[0].is_lost, updates[0].state, updates[-1].position) == (True, None, 2_000_044)


@pytest.mark.slow
def test_the_command_reads_a_pipe():
    given = "My rolls\r\n" + "\r\n".join(f"irandom(5) -> {roll}" for roll in dice("gm8", 0, 40) + dice("gm8", 10, 20))
    start = ("crack", "-", "--follow", "--engine", "gm8", "--seconds", 600, "--threads", 1)
    last = json.loads(run(*start, "--json", given=given).stdout.splitlines()[-1])
    assert (last["status"], last["line"], last["position"]) == ("unique", 61, 30)
    assert last["candidates"][0]["next"] == dice("gm8", 30, 5)
    done = run(*start, "--want", "irandom(255) -> 0", given="5 0x3a99769c\nnonsense()\n", status=2)
    assert "frame 5: gm8:3a99769c   position 0 (a new count)   target in 80 draws" in done.stdout
    assert "standard input, line 2" in done.stderr
    assert "Found no rolls" in run(*start, given="My rolls\n", status=2).stderr
    assert "Cannot read" in run("crack", "missing.txt", "--follow", status=2).stderr


@pytest.mark.slow
def test_each_answer_is_printed_before_the_next_line_comes():
    command = [*COMMAND, "crack", "-", "--follow", "--engine", "gm8", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for position in (0, 3, 8):
            process.stdin.write(f"{at('gm8', position).save()}\n")
            process.stdin.flush()
            assert json.loads(process.stdout.readline())["position"] == position
    assert process.returncode == 0


# Each mock has only the calls that the script may use, as the emulator's documentation gives them.
MEMORY = """
local frames, at = { {1, 0x04030201}, {2, 0x04030201}, {3, 0xFFEE00DD}, {1, 0xFFEE00DD} }, 1
local function byte(address)
  local place = address - 0x03005D80
  assert(place >= 0 and place < 4)
  return math.floor(frames[at][2] / 256 ^ place) % 256
end
"""
MOCKS = {
    "bizhawk": """
        local on_exit
        memory = { read_u8 = function(address, domain) assert(domain == "System Bus") return byte(address) end }
        emu = { framecount = function() return frames[at][1] end, frameadvance = coroutine.yield }
        event = { onexit = function(callback) on_exit = callback end }
        local script = coroutine.wrap(assert(loadfile(SCRIPT)))
        for index = 1, #frames do at = index script() end
        on_exit()
    """,
    "mgba": """
        local added = {}
        emu, callbacks = {}, {}
        function emu.read8(self, address) assert(self == emu) return byte(address) end
        function emu.currentFrame(self) assert(self == emu) return frames[at][1] end
        function callbacks.add(self, name, callback) assert(self == callbacks) added[name] = callback end
        dofile(SCRIPT)
        for index = 1, #frames do at = index added.frame() end
    """,
}


@pytest.mark.parametrize("lua", ["lua5.1", "lua5.4"])
@pytest.mark.parametrize("emulator", MOCKS)
def test_the_lua_script(lua, emulator, tmp_path):
    if not shutil.which(lua):
        pytest.skip(f"{lua} is not installed")
    program = f"local SCRIPT = [[{ROOT / 'examples' / 'follow.lua'}]]{MEMORY}{MOCKS[emulator]}"
    subprocess.run([lua, "-e", program], cwd=tmp_path, check=True)
    assert len((tmp_path / "states.txt").read_text().splitlines()) == 3
    updates = follow(tmp_path / "states.txt", "pokemon-gen3")
    read = [(each.frame, each.candidates[0].shown_state) for each in islice(updates, 3)]
    assert read == [(1, [0x04030201]), (3, [0xFFEE00DD]), (1, [0xFFEE00DD])]

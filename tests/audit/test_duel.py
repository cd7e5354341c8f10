"""The duel's rules and predictors, and keys from play."""

import json
import os
import random
import select
import subprocess
import sys
from itertools import product

import pytest
from helpers import COMMAND, ROOT, answer
from hypothesis import given
from hypothesis import strategies as st

from reroll import RerollError
from reroll.audit.duel import Duel, Game, WinStayLoseShift, against_engine, outcome, read_games, replay, report
from reroll.audit.duel.predictors import Suffix
from reroll.audit.duel.report import PEOPLE_MISSED
from reroll.audit.key import Harvest, hkdf

HUMAN_GAMES = ROOT.parent / "shared" / "quality" / "human_rps_adaptive.json"


def test_the_rules():
    assert [outcome(ours, theirs, 2) for ours, theirs in product(range(2), repeat=2)] == [1, -1, -1, 1]
    assert [outcome(1, theirs, 3) for theirs in range(3)] == [1, 0, -1]  # paper
    assert [outcome(0, theirs, 4) for theirs in range(4)] == [0, -1, 0, 1]
    assert [outcome(0, theirs, 5) for theirs in range(5)] == [0, -1, -1, 1, 1]


@pytest.mark.parametrize("start", list(product(range(2), repeat=2)))
def test_win_stay_lose_shift_players_go_round_four_states(start):
    matcher, other = (WinStayLoseShift(2, move) for move in start)
    states = []
    for _ in range(8):
        states.append((matcher.move, other.move))
        result = outcome(matcher.move, other.move, 2)
        matcher.learn(result < 0)
        other.learn(result > 0)
    assert (len(set(states[:4])), states[4:]) == (4, states[:4])


@given(
    st.lists(st.tuples(st.integers(0, 2), st.integers(0, 1)), max_size=40), st.booleans(), st.sampled_from([None, 10])
)
def test_suffix_equals_brute_force(rounds, pairs, memory):
    predictor, history = Suffix(3, pairs, memory), []
    for move, opponent in rounds:
        predictor.observe(move, opponent)
        history.append(str(move + 3 * opponent * pairs))
        history = history[5:] if len(history) == memory else history
        text = "".join(history)
        ends = (text.rfind(text[at:], 0, -1) + len(text) - at for at in range(1, len(text)) if text[at:] in text[:-1])
        end = next(ends, None)
        assert predictor.guess() == (None if end is None else int(text[end]) % 3)


def test_a_uniform_source_is_at_chance_with_the_repeats_that_chance_gives():
    found = report([replay(Duel(), Game(3, random.Random(1).choices(range(3), k=6000), [None] * 6000))])
    assert (abs(found.accuracy - 1 / 3) < 0.02, found.p_value > 0.01, found.plays_like) == (
        True,
        True,
        "a uniform source",
    )
    assert all(abs(row.rounds - row.by_chance) < 15 + 0.15 * row.by_chance for row in found.repeats)
    assert found.habits[0].p_value > 0.01
    assert abs(against_engine(Duel(predictor="suffix"), "os", 30_000).hits - 10_000) < 600  # 7 deviations


@pytest.mark.slow
def test_doom_and_a_simple_strategy_lose():
    assert answer("duel", "--moves", 2, "--engine", "doom")["accuracy"] > 0.95
    found = report([against_engine(Duel(), "win-stay-lose-shift", 200)])
    assert found.wins > 180
    assert found.habits[0].text == "After a loss, you go to the move that beats your last"


@pytest.mark.skipif(not HUMAN_GAMES.exists(), reason="the recorded human games are absent")
@pytest.mark.slow
def test_people():
    players = json.loads(HUMAN_GAMES.read_text())["players"]
    games = [Game(3, [*map(int, each["moves"])], [*map(int, each["opponent"])]) for each in players]
    suffix, mixture = ([replay(Duel(3, name), game) for game in games] for name in ("suffix", "mixture"))
    assert (0.47 < report(suffix).accuracy < 0.51, report(mixture).accuracy >= 0.53) == (True, True)
    missed = sum(report([duel]).plays_like != "a person" for duel in mixture) / len(games)
    assert round(missed, 2) == PEOPLE_MISSED


@pytest.mark.parametrize(
    "text",
    [
        "0 1\n2 2\n1 0\n0 0",
        "1,2\n3,3\n2,1\n1,1\n",
        "Round;Computer;Me\r\n1;Paper;Rock\r\n2;Scissors;scissors\r\n3;rock;Paper\r\n4;R;R",
        "My game\n\nRP\nSS\nPR\nRR",
    ],
)
def test_recorded_games_as_people_save_them(text, tmp_path):
    (tmp_path / "game").write_text(text)
    assert read_games([tmp_path / "game"], None, print) == [Game(3, [0, 2, 1, 0], [1, 2, 0, 0])]


@pytest.mark.slow
def test_how_a_player_is_spelled_does_not_change_the_predictor(tmp_path):
    def played(player, *flags):
        return answer("duel", "--predictor", "suffix", "--rounds", 300, "--engine", player, *flags)

    engine = tmp_path / "darwin.py"  # an engine sees no opponent, whatever letters its path has
    engine.write_text((ROOT / "examples/xorshift32.py").read_text())
    die = ("--seed", 1, "--call", "die(3)")
    assert played(engine, *die) == played(engine, *die, "--no-pairs")
    assert played("Win-Stay-Lose-Shift") == played("win-stay-lose-shift", "--pairs")


def test_several_files_and_a_faulty_one(tmp_path):
    for name, text in (("a", "0\n1\n" * 50), ("b", "2 0\n" * 30), ("c", "rock\npaper\nrock\nlizard")):
        (tmp_path / name).write_text(text)
    found = answer("duel", "--replay", tmp_path / "a", tmp_path / "b", "--predictor", "suffix")
    assert (found["rounds"], found["moves"], found["accuracy"] > 0.95) == (130, 3, True)
    with pytest.raises(RerollError, match='line 4: "lizard"'):
        read_games([tmp_path / "c"], None, print)


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_playing_by_single_keys():
    ours, theirs = os.openpty()
    with subprocess.Popen([*COMMAND, "duel", "--json"], stdin=theirs, stdout=subprocess.PIPE, stderr=theirs) as process:
        screen = b""
        for count, key in enumerate(b"rRx1rrrrrrrrrrq"):
            while b"Q ends" not in screen or screen.count(b"you rock") < count - (count > 2):
                assert select.select([ours], [], [], 20)[0], screen
                screen += os.read(ours, 4096)
            os.write(ours, bytes([key]))
        found = json.loads(process.communicate(timeout=20)[0])
    assert (found["rounds"], found["wins"] >= 11, found["habits"][0]["text"]) == (13, True, "You play rock")


def test_the_extractor_on_the_first_case_of_rfc_5869():
    expected = "3cb25f25faacd57a90434f64d0362f2a2d2d0a90cf1a5a4c5db02d56ecc4c5bf34007208d5b887185865"
    assert hkdf(b"\x0b" * 22, bytes(range(13)), bytes(range(0xF0, 0xFA)), 42, "sha256").hex() == expected


def test_credit_is_small_and_smaller_for_a_predictable_player():
    def credit(moves):
        harvest = Harvest(256)
        for move in moves:
            harvest.play(move)
        return harvest.key().credited_bits

    source = random.Random(1)
    uniform, biased = credit(source.choices(range(3), k=400)), credit(source.choices(range(3), [7, 2, 1], k=400))
    assert 100 >= uniform > 70 > 40 > biased > 2 > credit([0, 1, 2] * 133)


def test_the_same_play_gives_other_keys():
    first, second, idle = (answer("key", "--bits", 256, given=moves) for moves in ("rpsrrp", "rpsrrp", ""))
    assert len({first["key"], second["key"], idle["key"]}) == 3
    assert (len(idle["key"]), idle["credited_bits"], first["moves"]) == (64, 0, 6)


@pytest.mark.parametrize(
    ("pattern", "slips", "text"),
    [
        ([0, 1, 2], 0, "From one round to the next, you go to the move that beats your last"),
        ([0, 1, 2, 2, 1, 0], 0, "Repeating rock, paper, scissors, scissors, paper, rock, you play what you played 6 "),
        ([0, 1, 2, 2, 1, 0], 0.1, "Repeating rock, paper, scissors, scissors, paper, rock"),
        ([0], 0, "You play rock"),
    ],
)
@pytest.mark.parametrize("rounds", [60, 3000])
def test_a_repeating_pattern_is_one_habit(pattern, slips, text, rounds):
    duel, source = Duel(), random.Random(1)
    for at in range(rounds):
        duel.play(source.randrange(3) if source.random() < slips else pattern[at % len(pattern)])
    clear = [habit.text for habit in report([duel]).habits if habit.p_value < 0.05]
    assert clear[0].startswith(text)
    assert len(clear) == 1

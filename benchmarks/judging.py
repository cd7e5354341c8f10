"""The duel's accuracy and speed, and NIST's tests.

Usage: judging.py [FOLDER], where the folder has the recorded human games that docs/duel.md credits.
"""

import json
import random
import sys
import time
from pathlib import Path

import numpy as np

from reroll.audit import nist
from reroll.audit.duel import Duel, Game, against_engine, replay, report


def human_games(folder, name):
    data = json.loads(Path(folder, f"human_{name}.json").read_text())
    return [
        Game(data["symbols"], *([*map(int, each[side])] for side in ("moves", "opponent"))) for each in data["players"]
    ]


def bot_games(repeats):
    """300 rounds each. The bot repeats its move that often, and otherwise picks from all three."""
    for source in map(random.Random, range(200)):
        moves = [0]
        while len(moves) < 300:
            moves.append(moves[-1] if source.random() < repeats else source.randrange(3))
        yield Game(3, moves, [None] * 300)


def accuracies(sets):
    print("| Player | `suffix` | `suffix --no-pairs` | `mixture` | Plays like a person |\n" + "| --- " * 5 + "|")
    for name, games in sets.items():
        options = {"predictor": "suffix"}, {"predictor": "suffix", "pairs": False}, {}
        played = [[replay(Duel(game.moves, **each), game) for game in games] for each in options]
        people = sum(report([duel]).plays_like == "a person" for duel in played[-1])
        scores = " | ".join(f"{report(duels).accuracy:.3f}" for duels in played)
        print(f"| {name} | {scores} | {people} of {len(games)} |", flush=True)
    print(f"\nmixture on the low bit of Doom's table: {against_engine(Duel(2), 'doom', 10_000).hits / 10_000:.3f}")


def speeds():
    for rounds in (10**5, 10**6, 4 * 10**6):
        game = Game(3, random.Random(1).choices(range(3), k=rounds), [None] * rounds)
        started = time.perf_counter()
        replay(Duel(3, "suffix"), game)
        print(f"suffix, {rounds:,} rounds: {time.perf_counter() - started:.2f} s")
    bits = np.random.default_rng(1).integers(0, 2, 10**6)
    nist.p_values(bits[:1000])  # imports SciPy
    started = time.perf_counter()
    nist.p_values(bits)
    print(f"SP 800-22 on a million bits: {time.perf_counter() - started:.2f} s")


if __name__ == "__main__":
    names = ("rps_adaptive", "rps_patterned", "pennies") if sys.argv[1:] else ()
    sets = {f"People, {name}": human_games(sys.argv[1], name) for name in names}
    accuracies(
        sets
        | {"A uniform bot": list(bot_games(0)), "A bot that repeats 1 move in 4 on purpose": list(bot_games(1 / 4))}
    )
    speeds()

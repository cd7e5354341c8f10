"""`reroll check` on real programs, beside the truth from plain repeated runs.

python benchmarks/real_programs.py PYTHON TUTORIAL [WORD...]

PYTHON has minigrid, rlcard, mesa, networkx, tcod, catanatron, mazelib, simpy, faker, chess, gym, flask, pillow and
github.com/njustesen/botbowl. TUTORIAL is a checkout of github.com/TStand90/tcod_tutorial_v2. Words pick programs.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

PLAIN_RUNS = 4
PROGRAMS = [
    "roguelike.py",
    "roguelike.py sorted",
    "locked_room.py",
    "blood_bowl.py",
    "blood_bowl.py unseeded",
    "cards.py doudizhu",
    "cards.py uno",
    "catan.py",
    "maze.py",
    "libraries.py faker",
    "libraries.py chess",
    "libraries.py simpy",
    "libraries.py lake",
    "libraries.py careless_lake",
    "libraries.py independent_set",
    "agents.py VirusOnNetwork",
    "agents.py Schelling",
]


def timed(command, folder, **variables):
    """What it prints, and the processor time of all its processes."""
    before = sum(os.times()[2:4])
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True)
    if done.returncode and not done.stdout:
        raise RuntimeError(done.stderr[-500:])
    return done.stdout, sum(os.times()[2:4]) - before


def main(python, tutorial, *words):
    for program in PROGRAMS:
        if words and not any(word in program for word in words):
            continue
        script, *arguments = program.split()
        command = [python, str(Path(__file__).resolve().parent / "programs" / script), *arguments]
        try:
            outputs, times = zip(*(timed(command, tutorial) for _ in range(PLAIN_RUNS)), strict=True)
            # One machine may give objects the same addresses every time, and so hide the order of a set of them.
            outputs += tuple(timed(command, tutorial, PYTHONMALLOC="malloc")[0] for _ in range(2))
            text, cost = timed([sys.executable, "-m", "reroll", "check", "--json", "--", *command], tutorial)
        except RuntimeError as error:
            print(f"| `{program}` | failed: {error} |", flush=True)
            continue
        games = len({output.partition("\ntook ")[0] for output in outputs})  # a duration is no part of the game
        answer, plain = json.loads(text), sorted(times)[PLAIN_RUNS // 2 - 1]
        verdict = "Reproducible" if answer["reproducible"] else f"`{answer['cause']}` at `{answer['origin']}`"
        print(
            f"| `{program}` | {games} | {verdict} | {answer['runs']} | {plain:.2f} | {cost / plain:.1f} |", flush=True
        )


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Seeded trials: how often `crack` answers what, on spoiled rolls and on rolls with gaps."""

import random
import sys
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import reroll
from reroll.crack import crack

sys.path.append(str(Path(__file__).parent.parent / "tests" / "crack"))
from recovery_cases import CASES
from test_recovery import SPOILERS, spoiled_trial, with_gaps


def gap_trial(trial):
    source = random.Random(trial)
    rng = reroll.engine("gm8", source.getrandbits(32))
    answer = crack(with_gaps(rng, source, 24), "gm8", gaps=range(4))
    assert rng.save() in [found.state for found in answer.candidates]
    return f"{answer.status}, {len(answer.candidates)} listed"


def trials_of(case):
    rounds = 1 if case.count > 1000 else 7  # the Twister's take seconds each
    return [
        (SPOILERS[trial % len(SPOILERS)], spoiled_trial(case, trial))
        for trial in range(99, 99 + rounds * len(SPOILERS))
    ]


if __name__ == "__main__":
    with ProcessPoolExecutor() as pool:
        outcomes = [outcome for some in pool.map(trials_of, CASES) for outcome in some]
        print(f"{len(outcomes)} trials: {dict(Counter(status for _, status in outcomes))}")
        for spoiler in dict.fromkeys(SPOILERS):
            print(f"  {spoiler}: {dict(Counter(status for each, status in outcomes if each == spoiler))}", flush=True)
        print(f"24 gm8 d100 rolls with gaps of 0 to 3: {dict(Counter(pool.map(gap_trial, range(20))))}")

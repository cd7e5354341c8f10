"""`odds` beside a count of the same function, and how often its intervals cover the true shares."""

import sys
from pathlib import Path

from whole_process import run

from reroll.audit.odds import odds
from reroll.search import search

EXAMPLES = Path(__file__).parent.parent / "examples"
sys.path.append(str(EXAMPLES))
from until_drop import outcome

SEEDS = range(300_000_000)

if __name__ == "__main__":
    found, seconds, peak = run("odds", "gm8", EXAMPLES / "until_drop.py")
    print(f"The whole command: {seconds:.1f} s in {peak:.0f} MB, mean {found['mean']:.2f}, {found['percentiles']}")
    counted = search("gm8", lambda rng: outcome(rng) % 7 == 3, SEEDS, listed=0)
    tallied = odds("gm8", outcome, SEEDS)
    print(
        f"{len(SEEDS) / tallied.seconds / 1e6:.0f} million a second, {counted.seconds / tallied.seconds:.2f} of a count"
    )
    for runs in (3000, 30_000, 3_000_000):
        ranges = [range(start, start + runs) for start in range(0, 10 * runs, runs)]
        results = [odds("xoshiro256plusplus", lambda rng: rng.draw() % 1000, seeds) for seeds in ranges]
        covers = [
            each.interval[0] <= 0.001 <= each.interval[1] for result in results for each in result.outcomes.values()
        ]
        print(
            f"A share of 1 in 1,000 in {runs:,} runs: {sum(covers) / len(covers):.1%} of {len(covers):,} intervals cover it"
        )

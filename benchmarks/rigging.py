"""The share of rigged logs that `audit` catches, and of fair ones that it fails.

Usage: rigging.py [RIGGED_TRIALS [FAIR_TRIALS]]
"""

import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from reroll.audit import audit

sys.path.append(str(Path(__file__).parent.parent / "tests" / "audit"))
from riggings import FAIR, RIGGED

SIZES = (100, 300, 1000)


def failures(name, count, trials):
    failed = 0
    with tempfile.TemporaryDirectory() as folder:
        for trial in range(trials):
            text, options = (FAIR | RIGGED)[name](random.Random(f"{name} {count} {trial}"), count)
            (path := Path(folder, "log")).write_text(text)
            failed += audit(path, seconds=0, **options).verdict == "fail"
    return failed


def show(title, names, trials, pool):
    print(f"\n| {title}, of {trials} | {' | '.join(f'{size:,} rolls' for size in SIZES)} |\n" + "| --- " * 4 + "|")
    rows = {name: [pool.submit(failures, name, size, trials) for size in SIZES] for name in names}
    for name, row in rows.items():
        print(f"| {name} | {' | '.join(str(cell.result()) for cell in row)} |", flush=True)


if __name__ == "__main__":
    rigged, fair = [*map(int, sys.argv[1:]), *(100, 200)[len(sys.argv) - 1 :]]
    with ProcessPoolExecutor() as pool:
        show("Rigged logs that fail", RIGGED, rigged, pool)
        show("Fair logs that fail", FAIR, fair, pool)

"""For each method: the rolls that make 9 of 10 trials unique, and the time and memory of a whole `crack`."""

import random
import sys
import time
from bisect import bisect_left
from pathlib import Path

from randcrack import RandCrack
from whole_process import run

from reroll.crack import crack

sys.path.append(str(Path(__file__).parent.parent / "tests" / "crack"))
from recovery_cases import CASES, Case

TRIALS = 10


def is_enough(case, count):
    failures = 0
    for trial in range(TRIALS if case.count < 600 else 2):
        values = case.values(case.generator(random.Random(trial)), count + 5)
        answer = crack(case.lines(values[:count]), case.engine, within=0, seconds=3, suggests=False)
        assert answer.status != "unique" or answer.candidates[0].next == values[count:]
        failures += answer.status != "unique"
        if failures > (case.count < 600):
            return False
    return True


def whole_process(case):
    values = case.values(case.generator(random.Random(99)), case.count + 100)
    lines = "\n".join(case.lines(values[: case.count]))
    answer, seconds, peak = run("crack", "-", "--engine", case.engine, "--next", 100, given=lines)
    assert answer["status"] == "unique"
    assert answer["candidates"][0]["next"] == values[case.count :]
    return answer["method"], seconds, peak


def with_randcrack():
    """It takes only 624 whole outputs in a row."""
    source, started, cracker = random.Random(2**80), time.perf_counter(), RandCrack()
    for _ in range(624):
        cracker.submit(source.getrandbits(32))
    assert cracker.predict_getrandbits(32) == source.getrandbits(32)
    return time.perf_counter() - started


if __name__ == "__main__":
    print("| Case | Method | Rolls needed | Seconds | MB |\n" + "| --- " * 5 + "|")
    cases = [case for case in CASES if all(word in str(case) for word in sys.argv[1:])]
    measured = list(map(whole_process, cases))  # first, since a child's peak memory starts at its parent's
    for case, (method, seconds, peak) in zip(cases, measured, strict=True):
        counts = range(case.count // 3 + 1, case.count + 1, case.count // 25 + 1)
        place = bisect_left(counts, True, key=lambda count: is_enough(case, count))
        needed = counts[place] if place < len(counts) else case.count
        print(f"| {case} | {method} | {needed} | {seconds:.1f} | {peak:.0f} |", flush=True)
    ours = whole_process(Case("python", "getrandbits(32)", 624))[1]
    print(f"\n624 of getrandbits(32): {ours:.1f} s as a whole process. randcrack: {with_randcrack():.2f} s.")

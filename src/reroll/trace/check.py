"""Running a program several times, and explaining any difference."""

import json
import re
import subprocess
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from itertools import zip_longest
from pathlib import Path
from typing import Any, NamedTuple

from reroll.cores import usable_cores
from reroll.errors import RerollError, shorten
from reroll.logs import Log, values
from reroll.logs.events import DRAW
from reroll.options import option
from reroll.trace import launch, outputs, recorder
from reroll.trace.causes import ORDER_HINT
from reroll.trace.diff import Difference, Side, diff
from reroll.trace.paths import children
from reroll.trace.recorder.variables import path_of

MAX_RUNS = 100
CLOCK_TICK = 1.1  # seconds between the first run and the last, so that a seed from the clock differs
_OTHER_USES = "The usual cause is that a loop goes through a set of objects or a folder's files."
LIVE_INPUT = "Live input or the clock will part runs too, and these runs had no input."


class Variable(NamedTuple):
    name: str
    place: str  # `file:line in function`
    left: str
    right: str
    stream: str  # of the draw at which it was seen
    number: int
    is_named: bool  # in the line that its frame is at

    @property
    def is_reordered(self) -> bool:
        return values.is_reordering(self.left, self.right)

    @property
    def draw(self) -> tuple[str, int]:
        return self.stream, self.number

    @property
    def identity(self) -> tuple[str, str]:
        return self.name, self.place.rpartition(" in ")[2]


@dataclass
class Verdict:
    reproducible: bool
    difference: Difference
    variable: Variable | None  # the first that differs
    hash_seeds: list[int]  # of the runs that were made


class _Run:
    def __init__(self, folder: Path, number: int, hash_seed: int, ignored: Collection[str]) -> None:
        self.ignored, self.started = ignored, 0.0
        self.hash_seed, self.trace = hash_seed, folder / f"run{number}.trace"
        self.output, self.errors = folder / f"run{number}.out", folder / f"run{number}.err"
        self.label, self.status = f"run {number} (PYTHONHASHSEED={hash_seed})", 0

    def read(self) -> None:
        if not self.trace.exists():
            raise launch.nothing_recorded()
        self.log, self.children = Log(self.trace), [Log(path) for path in children(self.trace)]
        self.log.label = self.label
        for number, log in enumerate(self.children, 1):
            log.label = f"child {number} of {self.label}"
        if not any(log.has_draws for log in (self.log, *self.children)):
            said = self.errors.read_text(errors="replace").strip().splitlines()[-1:]
            failure = f"failed with status {self.status}: {shorten(''.join(said), 200)}"
            raise RerollError(f"The program {failure if self.status else 'made no draw that Reroll can see.'}")

    def variables(self) -> dict[tuple[str, int], dict[str, str]]:
        """The variables that the run recorded, by draw, in order."""
        path, digests = Path(path_of(str(self.trace))), {}
        last: dict[str, dict[str, Any]] = {}
        for stream, number, stack, changes in json.loads(path.read_text()) if path.exists() else ():
            last[stack] = digests[stream, number] = last.get(stack, {}) | changes
        return digests


def check(
    command: Sequence[str], runs: int = 4, jobs: int | None = None, ignore_streams: Collection[str] = ()
) -> Verdict:
    """Run a program several times.

    Each run has another PYTHONHASHSEED, but the last of three or more repeats the first's.
    """
    if not 2 <= runs <= MAX_RUNS or (jobs is not None and jobs < 1):
        raise RerollError(f"{option('runs')} must be from 2 to {MAX_RUNS}, and {option('jobs')} at least 1.")
    jobs = jobs or usable_cores()
    with launch.workspace() as folder:
        planned = [_Run(folder, n, 1 if n == runs > 2 else n, ignore_streams) for n in range(1, runs + 1)]
        done: list[_Run] = []
        verdict = None
        while planned:
            batch, planned = planned[:jobs], planned[jobs:]
            first = done[0] if done else batch[0]
            _make(command, folder, batch, None if planned else first)
            done += batch
            if len(done) > 1:
                verdict = _judge(done)
                if verdict.difference.cause in ("order", "unseeded", "threads"):
                    break
                if not verdict.reproducible:
                    planned = planned[-1:] if runs > 2 else []  # only the repeat can tell more
    assert verdict
    return verdict


def _make(command: Sequence[str], folder: Path, runs: list[_Run], first: _Run | None) -> None:
    """Record a batch of runs at once. `first` is the first run of all, and is given with the last batch."""
    with ExitStack() as stack:
        processes = []
        for run in runs:
            if first and run is runs[-1]:
                time.sleep(max(first.started + CLOCK_TICK - time.monotonic(), 0))
            run.started = time.monotonic()
            streams = {"stdout": run.output, "stderr": run.errors}
            opened = {name: stack.enter_context(path.open("wb")) for name, path in streams.items()}
            settings = 0, recorder.DEPTH, True
            process = launch.start(
                command, folder, run.trace, settings, run.hash_seed, stdin=subprocess.DEVNULL, **opened
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
        for run, process in zip(runs, processes, strict=True):
            run.status = process.wait()
    for run in runs:
        run.read()


def _note_on_hash_seed(first: _Run, repeat: _Run) -> str:
    if _diff(first, repeat).diverged:
        return "The runs part even with the same PYTHONHASHSEED."
    return "With the same PYTHONHASHSEED the draws agree. Look for a set of strings, or hash()."


def _judge(runs: list[_Run]) -> Verdict:
    first, repeat = runs[0], runs[-1] if runs[-1].hash_seed == runs[0].hash_seed else None
    # What differs even with the same hash seed is a time or an id, unless it is an order.
    noise = {each.identity for each in _differing(first, repeat)} if repeat else None
    hash_seeds = [run.hash_seed for run in runs]
    for other in runs[1:]:
        difference = _diff(first, other)
        suspects = [
            each
            for each in _differing(first, other, difference)
            if each.is_reordered or (noise is not None and each.identity not in noise)
        ]
        printed = _printed(first, other, repeat)
        if not (difference.diverged or printed) and first.output.stat().st_size:  # nothing shows any harm
            suspects = [each for each in suspects if each.is_reordered and each.is_named]
        if not (difference.diverged or suspects or printed):
            continue
        if not (difference.diverged or suspects):
            difference = Difference(True, "output", f"The draws agree, but {printed}. {_OTHER_USES}")
        if difference.cause in ("order", "unseeded", "seed", "threads"):  # the draws say it best
            suspects = []
        variable = _likeliest(suspects)
        result = _blamed(variable, difference, first, other) if variable else difference
        if repeat:
            result.notes.append(_note_on_hash_seed(first, repeat))
        result.notes.append("Live input or the clock will part runs too.")
        return Verdict(False, result, variable, hash_seeds)
    return Verdict(True, Difference(notes=[*difference.notes[:1], *_remarks(runs), LIVE_INPUT]), None, hash_seeds)


def _likeliest(suspects: list[Variable]) -> Variable | None:
    """The suspect to blame: one at the earliest draw, and an order before a value, since values follow from orders."""
    earliest = [each for each in suspects if each.draw == suspects[0].draw]
    return min(earliest, key=lambda each: not each.is_reordered, default=None)


def _diff(a: _Run, b: _Run) -> Difference:
    difference = diff(a.log, b.log, ignore_streams=a.ignored) if a.log.has_draws or b.log.has_draws else Difference()
    if difference.diverged or sum(map(_digest, a.children)) == sum(map(_digest, b.children)):
        return difference  # a pool may share the same work out in another way
    unmatched = [
        [log for log in ours if _digest(log) not in map(_digest, theirs)] or ours
        for ours, theirs in ((a.children, b.children), (b.children, a.children))
    ]
    for left, right in zip_longest(*unmatched):
        if left is None or right is None:
            return Difference(True, "ended", "One run has more child processes that draw than the other.")
        if (left.has_draws or right.has_draws) and (found := diff(left, right)).diverged:
            return found
    return difference


@lru_cache(maxsize=256)
def _digest(log: Log) -> int:
    """A digest of the log's draws that ignores their order, so that the digests of several logs add up."""
    draws = (event for event in log.events() if event.kind == DRAW)
    compared = (event for event in draws if (event.number or 0) >= 0 or event.stream.encode() not in log.seeded)
    return sum(hash(f"{event.written} {event.site}") for event in compared)


def _differing(a: _Run, b: _Run, difference: Difference | None = None) -> Iterator[Variable]:
    """Each variable once, at the first draw where it differs, up to where the draws part."""
    theirs, seen = b.variables(), set()
    parted = (difference or _diff(a, b)).left
    end = parted.event if parted and parted.event and parted.trace == a.label else None
    for (stream, number), ours in a.variables().items():
        if end and stream == end.stream and number > (end.number or 0):
            return
        other = theirs.get((stream, number), {})
        for key, value in ours.items():
            if value is not None and other.get(key) not in (None, value):
                place, line, name = key.split("\t", 2)
                is_named = name.rpartition(".")[2] in re.findall(r"\w+", line)
                variable = Variable(name, place, value, other[key], stream, number, is_named)
                if (mark := (variable.identity, variable.is_reordered)) not in seen:
                    seen.add(mark)
                    yield variable


def _blamed(variable: Variable, difference: Difference, *runs: _Run) -> Difference:
    sides = []
    for run in runs:
        event = next(each for each in run.log.events() if (each.stream, each.number) == variable.draw)
        sides.append(Side(run.label, event, None, [], []))
    how = f"holds the same items in another order. {ORDER_HINT}" if variable.is_reordered else "differs."
    notes = ["The draws themselves still agree: the same numbers are put to other uses."]
    if difference.diverged:
        sites = dict.fromkeys(side.site for side in (difference.left, difference.right) if side and side.site)
        notes = [f"The draws themselves part no sooner, at {' and '.join(sites) or 'their end'}."]
    explanation = f"The variable {variable.name}, at {variable.place}, {how}"
    cause = "order" if variable.is_reordered else "variable"
    return Difference(True, cause, explanation, variable.stream, sides[0], sides[1], notes)  # type: ignore[arg-type]


def _remarks(runs: list[_Run]) -> Iterator[str]:
    if statuses := sorted({run.status for run in runs} - {0}):
        yield f"The program exited with status {statuses[0]}, so it may not have run to its end."
    if differing := next(filter(None, (outputs.first_difference(runs[0].output, run.output) for run in runs)), None):
        yield f"Numbers that look like times or ids are left out. With them, {differing}."


def _printed(first: _Run, other: _Run, repeat: _Run | None) -> str | None:
    """How two runs' output differs. Long reals count only if the repeat prints the same ones, which times would not."""
    if first.status != other.status:
        return f"the runs exit with {first.status} and {other.status}"
    is_steady = repeat and not outputs.first_difference(first.output, repeat.output, outputs.TIMES_AND_IDS)
    return outputs.first_difference(
        first.output, other.output, outputs.TIMES_AND_IDS if is_steady else outputs.AND_REALS
    )

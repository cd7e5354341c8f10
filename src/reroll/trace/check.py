"""Deciding by experiment whether a program is reproducible: pin every source of chance, and free one at a time."""

import math
import re
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from reroll import files
from reroll.cores import usable_cores
from reroll.errors import RerollError
from reroll.options import option
from reroll.progress import Watcher
from reroll.trace import launch
from reroll.trace.comparing import Leeway, compare, errors_difference, printed_difference
from reroll.trace.diff import Difference
from reroll.trace.runs import Run, Runner
from reroll.trace.runtimes.base import Source
from reroll.trace.timing import branch_on_time, what_changes

MAX_RUNS = 100
MAX_INPUT_BYTES = 64 * 2**20
RUNS_ON_SUSPICION = 2  # further ones, if some draws differ and seem to change nothing
_WORKERS = (
    "Tasks are shared out among workers by chance, and each draws from its worker's generator. "
    "Seed a generator for each task."
)


@dataclass
class Verdict:
    reproducible: bool | None  # None if that is not known
    difference: Difference
    origin: str | None = None  # the `file:line` to change
    runs: int = 0
    hash_seeds: list[int] = field(default_factory=list)  # of the runs, if they are Python's
    variable: None = None  # release 0.1.0 named a variable where there is now an origin


def check(
    command: Sequence[str],
    runs: int = 4,
    jobs: int | None = None,
    ignore_streams: Collection[str] = (),
    *,
    input: str | Path | None = None,
    seconds: float | None = None,
    generators: Sequence[str] = (),
    watcher: Watcher | None = None,
) -> Verdict:
    """Run a program `runs` times, and further times to find the cause of a difference.

    Each run reads the file `input`, and is stopped after `seconds`. On Ctrl-C it judges what it has.
    """
    if not 2 <= runs <= MAX_RUNS or (jobs is not None and jobs < 1):
        raise RerollError(f"{option('runs')} must be from 2 to {MAX_RUNS}, and {option('jobs')} at least 1.")
    if seconds is not None and not seconds > 0:
        raise RerollError(f"{option('seconds')} must be above 0.")
    given = b"" if input is None else files.read_limited(input, MAX_INPUT_BYTES)
    with launch.prepared(command) as runtime:
        runner = Runner(runtime, jobs or usable_cores(), seconds or math.inf, given, generators, watcher or Watcher())
        verdict = _Experiment(runner, tuple(ignore_streams)).verdict(runs)
    variants = [run.settings.variants or {} for run in runner.made]
    return replace(verdict, runs=len(variants), hash_seeds=[1 + each["hash"] for each in variants if "hash" in each])


class _Experiment:
    def __init__(self, runner: Runner, ignored: tuple[str, ...]) -> None:
        self.runner, self.ignored, self.sources = runner, ignored, runner.runtime.sources
        self.harmless: Difference | None = None
        self.found: Difference | None = None
        self.with_errors = False  # whether standard error is the program's output
        self.has_repeated = False  # whether a run made to explain a difference has agreed with the pinned one

    def verdict(self, runs: int) -> Verdict:
        try:
            return self._search(runs)
        except KeyboardInterrupt:  # between two runs
            unknown = Difference(explanation="It was interrupted before the runs were compared.")
            return Verdict(False, self.found) if self.found else Verdict(None, unknown)

    def _freeing(self, number: int, printable: bool = False) -> dict[str, int]:
        return {source.name: number for source in self.sources if source.may_be_printed == printable}

    def _search(self, runs: int) -> Verdict:
        if not (first := self.runner.make({}, self._freeing(1))):
            return self._without_difference()
        self.pinned, *others = first
        if not self.runner.is_interrupted:
            self.pinned.check_that_it_began()
            self._check_ignored(first)
        if "clock" in self.pinned.sites and any(
            each.is_frame_rate and not each.may_be_printed for each in self.sources
        ):
            self.sources = tuple(
                each._replace(may_be_printed=each.may_be_printed or each.is_frame_rate) for each in self.sources
            )
            others = self.runner.make(self._freeing(1))
        # The last run frees the clock. It cannot be held to the same output, so it must free nothing else.
        last = max(runs - 1, 2)
        planned = [*map(self._freeing, range(2, last)), self._freeing(last, printable=True) or self._freeing(last)]
        further = list(map(self._freeing, range(runs, runs + RUNS_ON_SUSPICION)))
        while others:
            for other in others:
                if difference := self._difference(other):
                    self.found = difference
                    return self._explained(other, difference)
            if self.harmless:
                planned, further = planned + further, []
            others, planned = self.runner.make(*planned[: self.runner.jobs]), planned[self.runner.jobs :]
        return self._by_standard_error() or self._without_difference()

    def _untimed_runs(self) -> list[Run]:
        return [run for run in self.runner.made if not any(source.may_be_printed for source in self._freed(run))]

    def _by_standard_error(self) -> Verdict | None:
        """A program that prints nothing else reports there, as `logging` does. It counts if pinned runs repeat it."""
        other = next((run for run in self._untimed_runs() if errors_difference(self.pinned, run)), None)
        if other is None or self.pinned.output.stat().st_size or self.pinned.files:
            return None
        if any(errors_difference(self.pinned, again) for again in self.runner.make({})):
            return None
        self.with_errors = self.has_repeated = True
        difference = self._difference(other)
        return self._explained(other, difference) if difference else None

    def _check_ignored(self, runs: list[Run]) -> None:
        for name in self.ignored:
            if not any(log.has_stream(name) for run in runs for log in (run.log, *run.children)):
                raise RerollError(f'The program has no stream "{name}". `reroll trace show` lists them.')

    def _freed(self, run: Run) -> list[Source]:
        return [source for source in self.sources if (run.settings.variants or {})[source.name]]

    def _difference(self, run: Run) -> Difference | None:
        is_timed = any(source.may_be_printed for source in self._freed(run))
        has_other_rate = any(source.is_frame_rate for source in self._freed(run))
        leeway = Leeway(self.ignored, is_timed, not self.with_errors, has_other_rate)
        difference, harmless = compare(self.pinned, run, leeway)
        self.harmless = self.harmless or harmless
        return difference

    def _with(self, variants: dict[str, int], only: Sequence[str] | None = None) -> Difference | None:
        difference = next(filter(None, map(self._difference, self.runner.make(variants, only=only))), None)
        self.has_repeated |= difference is None
        return difference

    def _explained(self, other: Run, difference: Difference) -> Verdict:
        runtime, variants = self.runner.runtime, other.settings.variants or {}
        used = other.sites.keys() | self.pinned.sites.keys()
        suspects = sorted(self._freed(other), key=lambda each: each.name not in used)
        likely = [source for source in suspects if source.name in used or not runtime.is_thrifty]
        # Workers may happen to share their tasks out in the same way twice.
        unpinned = (self._with({}) or self._with({})) if self.pinned.children else None
        verdict = None if unpinned else self._blamed(likely, variants)
        if not (unpinned or self.has_repeated) and (unpinned := self._with({})):
            verdict = None  # the runs part whatever is freed
        if not (verdict and verdict.origin) and runtime.is_thrifty:
            if runtime.look_closer():
                self.pinned, self.has_repeated = next(iter(self.runner.make({})), self.pinned), False
                return self._explained(other, difference)
            verdict = verdict or (None if unpinned else self._blamed(suspects[len(likely) :], variants))
        if unpinned:
            return self._beyond_pinning(unpinned)
        if self.runner.is_interrupted:
            difference.notes.append(f"It was interrupted before it found the line to change. Give {option('seconds')}.")
        return verdict or Verdict(False, difference)

    def _beyond_pinning(self, difference: Difference) -> Verdict:
        """The verdict on runs that part although every source is pinned."""
        again, doubt = self.runner.made[-1], ""
        if self.pinned.children and difference.cause != "threads":
            difference = replace(difference, cause="workers", explanation=_WORKERS)
        elif difference.cause == "output" and not self.runner.runtime.pins_clock:
            doubt = "That may be only a time, which Reroll cannot hold still here. Print times to standard error."
        elif (
            difference.cause == "output"
            and again.status == self.pinned.status
            and not printed_difference(self.pinned, again)
        ):
            doubt = "Each run may have read what the last one left there. Have the game start from a fresh file."
        if doubt:
            return Verdict(None, Difference(explanation=f"{difference.explanation} {doubt}"))
        difference.notes.append(
            "The runs part even with every source of chance that Reroll knows held still. Look for threads, a file "
            "that an earlier run left, an event loop's own clock, or a compiled library with a generator of its own."
        )
        return Verdict(False, difference)

    def _blamed(self, sources: list[Source], variants: dict[str, int]) -> Verdict | None:
        """The verdict on the first of these that changes the game when it alone is freed."""
        for source in sources:
            if found := self._with(alone := {source.name: variants[source.name]}):
                origin = self._origin(alone, self.runner.made[-1].sites.get(source.name, []))
                place = f"{origin}: " if origin else ""
                explained = replace(found, cause=source.cause, explanation=f"{place}{source.explanation} {source.cure}")
                # Its first sentence says where the runs part. The rest is advice for when the source is not known.
                explained.notes.insert(0, re.split(r"(?<=\.) (?=[A-Z])", found.explanation)[0])
                return Verdict(False, explained, origin)
        return None

    def _origin(self, variants: dict[str, int], sites: list[str]) -> str | None:
        """The first site that changes the game when the source is freed there and at those before it."""

        def changes_game(at: int) -> bool:
            return bool(self._with(variants, sites[: at + 1]))

        at = bisect_left(range(len(sites) - 1), True, key=changes_game)
        # The last is not to blame if the source also acts where the tracer cannot see it.
        is_found = bool(sites) and (at < len(sites) - 1 or changes_game(at))
        return (sites[at] or None) if is_found and not self.runner.is_interrupted else None

    def _without_difference(self) -> Verdict:
        runs, notes = list(self.runner.made), []
        if len(runs) < 2:
            return Verdict(None, Difference(explanation="It was stopped before there were two runs to compare."))
        if all(run.status for run in runs):
            failure = f"Every run failed with status {runs[0].status}: {runs[0].last_words or 'it gave no reason'}"
            return Verdict(None, Difference(explanation=failure, notes=[f"If it reads input, give {option('input')}."]))
        if self.runner.is_interrupted:
            return Verdict(None, Difference(explanation="The runs agreed until they were interrupted."))
        if timed := self._doubt_about_time():
            doubt, is_branching = timed
            if is_branching or self.runner.is_interrupted:
                cure = "Count steps in place of time. If only times differ, print them to standard error."
                return Verdict(None, Difference(explanation=doubt, notes=[cure]))
            notes.append(doubt)
        if not any(run.has_draws for run in runs):
            unseen = f"The program made no draw that Reroll can see. {self.runner.runtime.unhooked}"
            raise RerollError(" ".join([unseen, *notes, f"If it reads input, give {option('input')}."]))
        if any(run.was_stopped for run in runs):
            notes.append("The runs were stopped, and are compared only as far as all of them got.")
        if errors := next(filter(None, (errors_difference(self.pinned, run) for run in self._untimed_runs())), None):
            notes.append(f"Standard error is not held against it, though {errors}.")
        if self.harmless:
            kind = "An unseeded draw" if self.harmless.cause in ("unseeded", "seed") else "A varying number of draws"
            site = next((side.site for side in (self.harmless.left, self.harmless.right) if side and side.site), None)
            notes.append(f"{kind}{f' at {site}' if site else ''} changed nothing in {len(runs)} runs.")
        return Verdict(True, Difference(notes=notes))

    def _doubt_about_time(self) -> tuple[str, bool] | None:
        """What another clock changes in the output, and whether it also changes which lines run."""
        for run in self.runner.made:
            timed = [source.name for source in self._freed(run) if source.may_be_printed]
            if timed and (shown := what_changes(self.pinned, run)):
                sites = run.sites.get("often") or [site for name in timed for site in run.sites.get(name, []) if site]
                read = f", which is read at {', '.join(sites[:4])}" if sites else ""
                branch = branch_on_time(self.runner, run)
                changes = f"it takes other branches ({branch}), and {shown}" if branch else shown
                doubt = (
                    f"With another clock{read}, {changes}. If that is more than a time, the game is not reproducible."
                )
                return doubt, bool(branch)
        return None
